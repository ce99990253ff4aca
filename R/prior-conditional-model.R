# The prior on the coefficients of a conditional mixture, in the form that C++ reads.

# For each kind of predictor: the highest `tier` of columns that it reads, and for its intercept,
# its linear and its smooth coefficients, the `scale` of their sds and the `lower` and `upper`
# exponents of src/conditional/prior.h. A small lower exponent favours no effect, so the shape of
# the distribution is the same everywhere unless the data say otherwise.
get_predictor_priors <- function() {
  new_row <- function(tier, scale, lower, upper) {
    list(tier = tier, scale = scale, lower = lower, upper = upper)
  }
  list(
    location = new_row(3, c(3, 0.5, 0.3), c(0, 1, 0.5), c(0, 1, 1)),
    scale = new_row(2, c(2.5, 0.2, 0.1), c(0, 0.7, 0.5), c(0, 2, 2)),
    component_mean = new_row(1, c(1.5, 0.5, 0.2), c(1, 0.5, 0.5), c(1, 1, 1.5)),
    component_sd = new_row(0, c(0.7, 0.1, 0.1), c(0, 0.5, 0.5), c(0, 2, 2)),
    component_weight = new_row(1, c(1.5, 0.4, 0.15), c(2, 0.5, 0.5), c(3, 2, 2)),
    atom = new_row(2, c(4, 1, 0.3), c(0, 1, 0.5), c(0, 2, 2))
  )
}

# Returns the `layout`, the `prior`, and for each coefficient its `predictor` and its `column` in
# the plan.
build_conditional_prior <- function(plan, component_count, atom_count) {
  priors <- get_predictor_priors()
  priors <- priors[c(1:2, rep(3:5, component_count - 1), rep(6, atom_count))]
  columns <- plan$columns
  list_columns <- function(is_local) {
    lapply(unname(priors), \(x) which(columns$is_local == is_local & columns$tier <= x$tier))
  }
  global <- list_columns(FALSE)
  local <- list_columns(TRUE)
  column <- c(unlist(global), rep(unlist(local), plan$level_count))
  predictor <- c(
    rep(seq_along(priors), lengths(global)),
    rep(rep(seq_along(priors), lengths(local)), plan$level_count)
  )
  part <- 1 + (columns$term[column] > 0) + (columns$rank[column] > 0)
  key <- (predictor * (max(columns$term) + 1) + columns$term[column]) * 3 + part
  block_keys <- sort(unique(key))
  get_setting <- function(name) vapply(priors, `[[`, double(3), name)[cbind(part, predictor)]
  first <- match(block_keys, key)
  list(
    layout = list(
      component_count = component_count, atom_count = atom_count, level_count = plan$level_count,
      global_counts = lengths(global), local_counts = lengths(local),
      offsets = double(length(priors))
    ),
    prior = list(
      precision = (get_setting("scale") * columns$sd[column])^-2,
      block = match(key, block_keys) - 1L, lower_exponent = get_setting("lower")[first],
      upper_exponent = get_setting("upper")[first], floor = double(length(first))
    ),
    predictor = predictor, column = column
  )
}

# The rows of the frame as the likelihood reads them, sorted and without duplicates. `pattern` is
# the index of each row's covariates, and is a column of the result.
build_conditional_rows <- function(observations, pattern) {
  rows <- vctrs::vec_cbind(
    build_row_terms(observations), locate_row_atoms(observations), pattern = pattern
  )
  order <- order(pattern, rows$lower, rows$upper)
  rows <- vec_slice(rows, order)
  index <- compute_row_index(observations)[order]
  if (!is.null(observations$heaped_intervals)) {
    is_point <- index <= nrow(observations$points)
    rows[is_point, ] <- move_to_heaped_intervals(rows[is_point, ], observations$heaped_intervals)
  } else if (!is.null(observations$grids)) {
    rows <- divide_rows(rows, index, build_point_parts(observations, "grids"))
    rows$row <- NULL
  }
  group <- vctrs::vec_rank(rows[names(rows) != "weight"], ties = "dense")
  weight <- sum_by_group(rows$weight, group)
  rows <- vec_slice(rows, match(seq_along(weight), group))
  rows$weight <- weight
  bin_conditional_rows(rows, observations$domain)
}

# Many sorted, disjoint values that share their covariates and limits are counted in bins.
bin_conditional_rows <- function(rows, domain) {
  is_plain <- rows$is_value & !rows$is_atom
  keys <- c("pattern", "limit_lower", "limit_upper", "limit_first_atom", "limit_last_atom")
  group <- vctrs::vec_rank(rows[is_plain, keys], ties = "dense")
  indices <- Filter(
    \(index) length(index) > 2 * max_unbinned_count && !has_overlaps(vec_slice(rows, index)),
    split(which(is_plain), replace(group, tabulate(group)[group] <= 2 * max_unbinned_count, NA))
  )
  if (length(indices) == 0) {
    return(rows)
  }
  binned <- lapply(unname(indices), function(index) {
    values <- vec_slice(rows, index)
    bins <- cpp_bin_values(compute_midpoints(values), values$weight, 0, 3 * default_bin_fraction)
    result <- vec_slice(values, bins$first)
    result$upper <- values$upper[bins$last]
    if (is_integer_domain(domain)) {
      radius <- (bins$first < bins$last) / 2
      result[c("lower", "upper")] <- list(result$lower - radius, result$upper + radius)
    } else if (!has_intervals(values)) {
      result[c("lower", "upper")] <- bins[c("lower", "upper")]
    }
    replace(result, c("weight", "is_value"), list(bins$weight, bins$first == bins$last))
  })
  rows <- vec_rbind(vec_slice(rows, -unlist(indices, use.names = FALSE)), !!!binned)
  vec_slice(rows, order(rows$pattern, rows$lower))
}

# The tempered terms of `rows`: one for each, and then those of their truncation limits.
build_tempered_terms <- function(transform, domain, rows, power) {
  terms <- build_conditional_terms(transform, domain, rows, rows$pattern)
  limits <- build_limit_terms(transform, domain, rows, rows$pattern)
  # A limit on a bound matters only if it excludes an atom there.
  is_active <- limits$lower > -Inf | limits$upper < Inf | limits$first_atom > 0
  terms <- vec_rbind(terms, vec_slice(limits, is_active))
  terms$weight <- power * terms$weight
  terms
}
