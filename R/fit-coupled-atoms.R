# Atoms whose likelihood does not factorise from that of the continuous part: those that a censored
# interval contains, and all atoms under truncation limits that differ by row.
#
# The continuous part is fitted to the rows conditionally on their not being atoms. A censored row
# counts by its element of `continuous_shares`, the estimated probability of that, whose
# uncertainty is ignored. The `proportions` of the atoms and of the continuous part, which is last,
# are then drawn from their exact posterior given each draw of the continuous part.

# Jeffreys' prior for the proportions.
atom_prior_count <- 0.5
max_atom_iteration_count <- 12

# The parameters of the proportions' Dirichlet posterior, if the likelihood factorises.
compute_atom_shapes <- function(observations, power) {
  weights <- observations$atoms$weight
  atom_prior_count + power * c(weights, observations$total_weight - sum(weights))
}

has_coupled_atoms <- function(observations) {
  nrow(observations$atoms) > 0 &&
    (has_row_limits(observations) || length(find_ambiguous_rows(observations)) > 0)
}

# The indices of the frame's censored rows that may be atoms.
find_ambiguous_rows <- function(observations) {
  if (nrow(observations$atoms) == 0 || !has_intervals(observations$frame)) {
    return(integer())
  }
  atoms <- locate_row_atoms(observations)
  which(atoms$first_atom <= atoms$last_atom & !atoms$is_atom)
}

# Returns the `posterior`, and the `observations` that it was fitted to. The fit is repeated until
# the probabilities change by much less than their sampling error.
fit_continuous_part <- function(prior, observations, power, control, call) {
  ambiguous <- find_ambiguous_rows(observations)
  if (length(ambiguous) == 0) {
    posterior <- fit_on_domain(prior, observations, power, control, call)
    return(list(posterior = posterior, observations = observations))
  }
  weights <- get_row_weights(observations$frame)
  exact_weight <- sum(observations$points$weight) + 1
  initial_probability <- exact_weight / (exact_weight + sum(observations$atoms$weight) + 1)
  probabilities <- replace(rep(1, length(weights)), ambiguous, initial_probability)
  for (iteration in seq_len(if (power > 0) max_atom_iteration_count else 1)) {
    observations <- apply_row_probabilities(observations, probabilities)
    posterior <- fit_on_domain(prior, observations, power, control, call)
    probabilities[ambiguous] <- estimate_row_probabilities(
      observations, power, posterior, ambiguous
    )
    change <- sum(weights * abs(probabilities - observations$continuous_shares))
    if (change < 0.1 * sqrt(sum(weights[ambiguous]))) break
  }
  list(posterior = posterior, observations = observations)
}

# `probabilities` has an element for each row of the frame, or is NULL.
apply_row_probabilities <- function(observations, probabilities) {
  if (is.null(probabilities)) {
    return(observations)
  }
  frame <- observations$frame
  rows <- new_intervals(frame$lower, frame$upper, get_row_weights(frame) * probabilities)
  intervals <- aggregate_intervals(vec_slice(rows, rows$lower < rows$upper & rows$weight > 0))
  if (has_sampling_weights(frame)) intervals <- resample_light_rows(intervals)
  observations$intervals <- clip_intervals(intervals, observations$truncation_limits)
  observations$continuous_shares <- probabilities
  observations
}

estimate_row_probabilities <- function(observations, power, posterior, ambiguous) {
  mean <- compute_posterior_mean(posterior)
  terms <- merge_atom_terms(build_atom_terms(observations))
  mode <- fit_proportion_mode(build_proportion_model(terms, observations, power, mean))$mode
  proportions <- compute_proportions(rbind(mode))
  rows <- build_atom_terms(observations, ambiguous, with_limits = FALSE)
  log_continuous <- compute_relative_log_masses(mean, rows, observations)
  log_total <- add_atom_masses(log_continuous, proportions, rows$first_atom, rows$last_atom)
  drop(proportions[length(proportions)] * exp(log_continuous - log_total))
}

# The censored intervals of the rows `ambiguous`, and then the rows' own limits that contain an
# atom. Each has its `coefficient` in the log likelihood, and its `continuous_coefficient` in that
# to which the continuous part was fitted.
build_atom_terms <- function(observations, ambiguous = find_ambiguous_rows(observations),
                             with_limits = has_row_limits(observations)) {
  frame <- observations$frame
  limits <- expand_row_limits(frame)
  atoms <- locate_row_atoms(observations)
  weights <- get_row_weights(frame)
  continuous_weights <- weights * (observations$continuous_shares %||% 1) * !atoms$is_atom
  censored <- new_table(
    lower = pmax(frame$lower, limits$lower), upper = pmin(frame$upper, limits$upper),
    first_atom = atoms$first_atom, last_atom = atoms$last_atom, coefficient = weights,
    continuous_coefficient = continuous_weights
  )
  truncation <- new_table(
    lower = limits$lower, upper = limits$upper, first_atom = atoms$limit_first_atom,
    last_atom = atoms$limit_last_atom, coefficient = -weights,
    continuous_coefficient = -continuous_weights
  )
  vec_rbind(
    vec_slice(censored, ambiguous),
    vec_slice(truncation, with_limits & truncation$first_atom <= truncation$last_atom)
  )
}

# Terms that contain the same atoms and have close endpoints are replaced by their mean.
merge_atom_terms <- function(terms) {
  endpoints <- list(terms$lower, terms$upper)
  distinct <- lapply(endpoints, function(x) sort(unique(x[is.finite(x)])))
  cell_count <- if (min(lengths(distinct)) > 16) 32 else 128
  cells <- Map(function(x, values) {
    findInterval(x, c(subsample_rows(values, cell_count), Inf))
  }, endpoints, distinct)
  group <- rank_distinct_rows(c(cells, terms[c("first_atom", "last_atom")], list(
    terms$coefficient > 0
  )))
  merged <- vec_slice(terms, match(seq_len(max(group, 0)), group))
  for (name in c("coefficient", "continuous_coefficient")) {
    merged[[name]] <- sum_by_group(terms[[name]], group)
  }
  for (name in c("lower", "upper")) {
    merged[[name]] <- sum_by_group(terms$coefficient * terms[[name]], group) / merged$coefficient
  }
  merged
}

# The continuous part's log probability of each term, given the `truncation_limits`, in each draw.
compute_relative_log_masses <- function(posterior, terms, observations) {
  compute_log_probabilities(as_evaluator(posterior), terms$lower, terms$upper) -
    compute_log_observable_mass(posterior, observations)
}

# The log probabilities of terms under whole distributions, draws by terms, from those under the
# continuous parts. Each term contains the atoms `first` to `last`.
add_atom_masses <- function(log_continuous, proportions, first, last) {
  atom_index <- seq_len(ncol(proportions) - 1)
  values <- log_continuous + log(proportions[, ncol(proportions)])
  index <- which(first <= last)
  contains <- outer(atom_index, first[index], `>=`) & outer(atom_index, last[index], `<=`)
  atom_masses <- proportions[, atom_index, drop = FALSE] %*% contains
  values[, index] <- log(exp(values[, index]) + atom_masses)
  values
}

# A row of `log_odds` holds the log of each atom's proportion over that of the continuous part.
compute_proportions <- function(log_odds) {
  odds <- exp(cbind(clamp_values(log_odds, c(-300, 300)), 0))
  odds / rowSums(odds)
}

# The unnormalised log posterior of log odds, with a row for each draw of `posterior`. It is
# relative to the likelihood to which the continuous part was fitted.
build_proportion_model <- function(terms, observations, power, posterior) {
  log_masses <- compute_relative_log_masses(posterior, terms, observations)
  offsets <- power * drop(log_masses %*% terms$continuous_coefficient)
  shapes <- compute_atom_shapes(observations, power)
  start <- log(shapes / shapes[length(shapes)])[-length(shapes)]
  # An interval or limit without an atom contributes a power of the continuous proportion.
  shapes[length(shapes)] <- shapes[length(shapes)] -
    power * (sum(terms$coefficient) + observations$total_weight * has_row_limits(observations))
  compute_log_density <- function(log_odds) {
    proportions <- compute_proportions(log_odds)
    log_totals <- add_atom_masses(log_masses, proportions, terms$first_atom, terms$last_atom)
    drop(log(proportions) %*% shapes + power * log_totals %*% terms$coefficient) - offsets
  }
  list(compute_log_density = compute_log_density, start = start)
}

# The `mode` of a model of one draw, and a `scale` whose crossproduct is the inverse curvature.
fit_proportion_mode <- function(model) {
  compute_loss <- function(log_odds) -model$compute_log_density(rbind(log_odds))
  mode <- stats::nlminb(model$start, compute_loss, lower = -50, upper = 50)$par
  curvature <- eigen(stats::optimHess(mode, compute_loss), symmetric = TRUE)
  list(mode = mode, scale = t(curvature$vectors) / sqrt(pmax(curvature$values, 0.05)))
}

# The log density of a model of all draws, as a function of standardised log odds.
build_standardised_model <- function(terms, observations, power, posterior) {
  mean <- compute_posterior_mean(posterior)
  laplace <- fit_proportion_mode(build_proportion_model(terms, observations, power, mean))
  model <- build_proportion_model(terms, observations, power, posterior)
  compute_log_odds <- function(z) z %*% laplace$scale + rep(laplace$mode, each = nrow(z))
  log_jacobian <- c(determinant(laplace$scale)$modulus)
  list(
    mean = mean, mode = laplace$mode, compute_log_odds = compute_log_odds,
    compute_log_density = function(z) model$compute_log_density(compute_log_odds(z)) + log_jacobian
  )
}

# Standardised log odds are proposed from independent t distributions.
sample_log_odds_proposals <- function(draw_count, atom_count) {
  matrix(stats::rt(draw_count * atom_count, 4), draw_count)
}

compute_log_proposal_density <- function(z) {
  rowSums(stats::dt(z, 4, log = TRUE))
}

# One Metropolis-Hastings chain for each draw, which alternates independent and random walk steps.
sample_coupled_proportions <- function(observations, power, posterior) {
  terms <- merge_atom_terms(build_atom_terms(observations))
  model <- build_standardised_model(terms, observations, power, posterior)
  draw_count <- get_draw_count(posterior)
  atom_count <- nrow(observations$atoms)
  z <- sample_log_odds_proposals(draw_count, atom_count)
  log_density <- model$compute_log_density(z)
  for (is_independent in rep(c(TRUE, FALSE), 10 + 4 * atom_count)) {
    proposal <- sample_log_odds_proposals(draw_count, atom_count)
    if (!is_independent) proposal <- z + proposal * 1.7 / sqrt(atom_count)
    proposed_log_density <- model$compute_log_density(proposal)
    log_ratio <- proposed_log_density - log_density +
      is_independent * (compute_log_proposal_density(z) - compute_log_proposal_density(proposal))
    accepted <- which(log(stats::runif(draw_count)) < log_ratio)
    z[accepted, ] <- proposal[accepted, ]
    log_density[accepted] <- proposed_log_density[accepted]
  }
  compute_proportions(model$compute_log_odds(z))
}

# The log of the model's integral, averaged over the draws, as a `value` and its `se`. That is
# importance sampling of the exact joint posterior, so the evidence does not depend on the
# probabilities.
integrate_coupled_proportions <- function(observations, power, posterior) {
  withr::local_seed(1)
  terms <- build_atom_terms(observations)
  merged <- merge_atom_terms(terms)
  model <- build_standardised_model(merged, observations, power, posterior)
  log_weights <- replicate(16, simplify = FALSE, {
    z <- sample_log_odds_proposals(get_draw_count(posterior), nrow(observations$atoms))
    model$compute_log_density(z) - compute_log_proposal_density(z)
  })
  integral <- estimate_log_mean(compute_log_column_sums(do.call(rbind, log_weights)) - log(16))
  at_mode <- vapply(list(terms, merged), function(terms) {
    mean_model <- build_proportion_model(terms, observations, power, model$mean)
    mean_model$compute_log_density(rbind(model$mode))
  }, 0)
  integral$value <- integral$value + at_mode[1] - at_mode[2]
  integral
}
