# Draws of a distribution given covariates. src/conditional/likelihood.h defines the predictors. The
# posterior has the design's `plan`, the `layout` of the coefficients, a column of `coefficients`
# for each draw, the response's `transform`, and the values of its `atoms`.

# For counts, the mixture describes a latent variable, whose cell around a whole number is that
# count.
get_latent_support <- function(domain) {
  get_support(domain) + c(-0.5, 0.5) * is_integer_domain(domain)
}

# For each predictor a matrix, `draws` by rows of `design`.
compute_predictors <- function(layout, design, coefficients) {
  global_ends <- cumsum(layout$global_counts)
  local_ends <- cumsum(layout$local_counts)
  level_starts <- max(global_ends) + design$level * max(local_ends)
  lapply(seq_along(global_ends), function(predictor) {
    count <- layout$global_counts[predictor]
    values <- layout$offsets[predictor] + crossprod(
      coefficients[global_ends[predictor] - count + seq_len(count), , drop = FALSE],
      t(design$global[, seq_len(count), drop = FALSE])
    )
    count <- layout$local_counts[predictor]
    for (column in seq_len(count)) {
      index <- level_starts + local_ends[predictor] - count + column
      values <- values + t(coefficients[index, , drop = FALSE] * design$local[, column])
    }
    values
  })
}

# The `weights`, `means` and `sds` of the components on the real line, and the `probabilities` of
# the atoms and then the continuous part. Each has a row for each pair of a draw and a row of
# `design`.
compute_row_mixtures <- function(posterior, design, draws = seq_len(get_draw_count(posterior))) {
  layout <- posterior$layout
  predictors <- compute_predictors(layout, design, posterior$coefficients[, draws, drop = FALSE])
  predictors <- matrix(unlist(predictors), ncol = length(predictors))
  first <- 3 * seq_len(layout$component_count - 1)
  select <- function(index) cbind(0, predictors[, index, drop = FALSE])
  exponentiate <- function(values) exp(clamp_values(values, c(-150, 150)))
  scale <- exponentiate(predictors[, 2])
  atom_odds <- exponentiate(select(3 * layout$component_count - 1 + seq_len(layout$atom_count)))
  list(
    weights = prop.table(exponentiate(select(first + 2)), 1),
    means = predictors[, 1] + scale * select(first), sds = scale * exponentiate(select(first + 1)),
    probabilities = prop.table(cbind(atom_odds[, -1, drop = FALSE], 1), 1)
  )
}

# The `posterior` and `atoms` of one variable, at the one row of `design`.
condition_posterior <- function(posterior, design) {
  mixtures <- compute_row_mixtures(posterior, design)
  draw_count <- get_draw_count(posterior)
  components <- do.call(cbind, mixtures[c("weights", "means", "sds")])
  order <- c(t(matrix(seq_len(ncol(components)), ncol = 3)))
  values <- t(cbind(matrix(NA, draw_count, length(mixture_hyperparameters)), components[, order]))
  result <- new_mixture_posterior(
    list(values = c(values), lengths = rep(nrow(values), draw_count)), posterior$sampling,
    posterior$transform, posterior$threads
  )
  class(result) <- c("bayesieve_conditioned", class(result))
  if (is_integer_domain(posterior$domain)) {
    result <- new_latent_posterior(
      "discretised", result, posterior$domain,
      cells = list(location = 0, scale = 1), is_smooth = FALSE
    )
  }
  probabilities <- mixtures$probabilities
  list(posterior = result, atoms = list(
    value = posterior$atoms, probability = probabilities[, -ncol(probabilities), drop = FALSE],
    continuous_probability = probabilities[, ncol(probabilities)]
  ))
}

# A conditioned mixture has no hyperparameters of its own.
#' @export
get_posterior_parameters.bayesieve_conditioned <- function(posterior) {
  matrix(0, get_draw_count(posterior), 0)
}

# Terms for C++, one for each of `rows`, which have the columns of build_row_terms() and
# locate_row_atoms(). `row` indexes the design, from one.
build_conditional_terms <- function(transform, domain, rows, row = seq_len(nrow(rows))) {
  if (is_integer_domain(domain)) {
    radius <- 0.5 * (rows$lower == rows$upper)
    rows[c("lower", "upper")] <- list(rows$lower - radius, rows$upper + radius)
  }
  terms <- transform_intervals(transform, rows)
  # An atom's own value is not read, and may lie where the transform is infinite.
  terms[rows$is_atom, c("lower", "upper")] <- list(0, 0)
  vctrs::vec_cbind(terms, new_table(
    row = row - 1L, is_continuous = !rows$is_atom, first_atom = rows$first_atom - 1L,
    end_atom = rows$last_atom
  ))
}

# The terms that divide by the probability of the limits of `rows`.
build_limit_terms <- function(transform, domain, rows, row = seq_len(nrow(rows))) {
  limits <- new_table(
    lower = rows$limit_lower, upper = rows$limit_upper, weight = -rows$weight,
    is_atom = logical(nrow(rows)), first_atom = rows$limit_first_atom,
    last_atom = rows$limit_last_atom
  )
  build_conditional_terms(transform, domain, limits, row)
}

# What turns the log likelihood of each of `terms` into that of its row on the data's scale.
compute_term_log_jacobians <- function(transform, domain, rows, terms) {
  values <- double(nrow(rows))
  if (is_integer_domain(domain)) {
    return(values)
  }
  points <- which(rows$lower == rows$upper & !rows$is_atom)
  x <- rows$lower[points]
  side <- 1 + (terms$upper[points] == Inf)
  values[points] <- ifelse(
    terms$lower[points] == terms$upper[points],
    apply_transform_with_jacobian(transform, clamp_values(x, transform$interior))$log_jacobian,
    -log(abs(transform$interior - transform$support))[side]
  )
  values
}

# A matrix, `draws` by `terms`, of log likelihoods on the real line.
evaluate_conditional_terms <- function(posterior, design, terms,
                                       draws = seq_len(get_draw_count(posterior))) {
  cpp_evaluate_conditional_terms(
    list(design = design, terms = terms, layout = posterior$layout),
    posterior$coefficients[, draws, drop = FALSE], use_portable_routines()
  )
}

# One value for each row of `design` from one `draw`, within the `limits` of that row.
sample_conditional_values <- function(posterior, design, draw, limits) {
  mixtures <- compute_row_mixtures(posterior, design, draw)
  transform <- posterior$transform
  image <- transform_intervals(transform, vctrs::vec_cbind(limits, weight = 1))
  # Reflected so that the range is in the lower tail, where its probability is accurate.
  sign <- ifelse(image$lower > mixtures$means, -1, 1)
  endpoint_cdfs <- lapply(image[1:2], \(z) stats::pnorm(sign * (z - mixtures$means) / mixtures$sds))
  atom_count <- length(posterior$atoms)
  observable <- locate_limit_atoms(limits, posterior$atoms)
  atom_masses <- mixtures$probabilities[, seq_len(atom_count), drop = FALSE]
  masses <- cbind(
    mixtures$probabilities[, atom_count + 1] * mixtures$weights *
      abs(endpoint_cdfs$upper - endpoint_cdfs$lower),
    atom_masses * (col(atom_masses) >= observable$first & col(atom_masses) <= observable$last)
  )
  choice <- max.col(masses / stats::rexp(length(masses)), "first")
  component_count <- ncol(mixtures$means)
  index <- cbind(seq_along(choice), pmin(choice, component_count))
  p <- endpoint_cdfs$lower[index] + stats::runif(length(choice)) *
    (endpoint_cdfs$upper - endpoint_cdfs$lower)[index]
  z <- mixtures$means[index] + sign[index] * mixtures$sds[index] * stats::qnorm(p)
  values <- sample_boundary_values(transform, z)
  if (is_integer_domain(posterior$domain)) values <- floor(values + 0.5)
  is_atom <- choice > component_count
  replace(values, is_atom, posterior$atoms[choice[is_atom] - component_count])
}

# The preimages of `z`, which are uniform within a boundary interval.
sample_boundary_values <- function(transform, z) {
  edges <- apply_transform(transform, transform$interior)
  values <- invert_transform(transform, clamp_values(z, edges))
  side <- (z < edges[1]) + 2 * (z > edges[2])
  index <- which(side > 0)
  widths <- (transform$support - transform$interior)[side[index]]
  replace(values, index, transform$interior[side[index]] + widths * stats::runif(length(index)))
}
