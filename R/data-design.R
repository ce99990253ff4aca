# The design of a conditional mixture. Each term gives linear columns, and a term with one numeric
# vector also gives smooth ones. A term with factors repeats its columns for each level.
#
# The set of factors with the most levels is the grouping. Its terms' columns are `local`: they are
# stored once, with each row's `level`. All others are `global`. A column's `tier` rises with its
# roughness, and a predictor reads the columns up to some tier.

max_design_column_count <- 400
max_grouping_size <- 5000
# Fewer levels are faster as global columns.
min_grouping_size <- 7

# Returns what build_design() needs. `weights` has an element for each row of `covariates`.
plan_design <- function(terms, covariates, weights, call) {
  membership <- attr(terms, "factors") > 0
  variables <- lapply(seq_len(ncol(membership)), \(term) unname(which(membership[, term])))
  level_counts <- vapply(covariates, nlevels, 0)
  variables <- add_marginal_terms(variables, which(level_counts == 0))
  sizes <- vapply(variables, \(index) prod(pmax(level_counts[index], 1)), 0)
  largest <- variables[[which.max(sizes)]]
  grouping <- if (max(sizes) >= min_grouping_size) largest[level_counts[largest] > 0]
  check_design_size(max(sizes), max_grouping_size, "levels in one term", call)
  numeric_count <- sum(level_counts == 0)
  check_design_size(numeric_count, 50, "numeric covariates", call)
  basis_size <- min(max(8 + 1.5 * log2(sum(weights) / 100), 12), 24, max(64 / numeric_count, 3))
  plan <- list(
    variables = variables, grouping = grouping, level_count = prod(level_counts[grouping]),
    encoders = lapply(covariates, build_encoder, weights, round(basis_size)),
    # The largest rank of a smooth column in each tier.
    tier_ranks = c(0, if (numeric_count <= 3) c(3, 7) else c(1, 3), Inf)
  )
  is_global <- vapply(variables, \(index) !is_local_term(plan, index), TRUE)
  check_design_size(sum(sizes[is_global]), max_design_column_count, "columns", call)
  columns <- list_design_columns(plan, vec_slice(covariates, 1))$table
  check_design_size(sum(!columns$is_local), max_design_column_count, "columns", call)
  check_not_aliased(plan, covariates, call)
  c(plan, list(columns = vec_slice(columns, order(columns$is_local, columns$tier))))
}

# Numeric columns are centred, so a product spans the user's term only with the terms below it.
add_marginal_terms <- function(variables, numerics) {
  for (numeric in numerics) variables <- unique(c(variables, lapply(variables, setdiff, numeric)))
  variables[lengths(variables) > 0]
}

check_design_size <- function(size, limit, noun, call) {
  if (size > limit) {
    raise_error(c(
      "The formula gives {format_number(size, 7)} {noun}, and the limit is {limit}.",
      i = "Remove a covariate or an interaction, or merge rare levels."
    ), call)
  }
}

check_not_aliased <- function(plan, covariates, call) {
  is_vector <- vapply(covariates, \(x) !is.factor(x) && !is.matrix(x), TRUE)
  if (sum(is_vector) < 2 || nrow(covariates) <= 2 * sum(is_vector)) {
    return(invisible())
  }
  columns <- scale(vapply(covariates[is_vector], as.double, double(nrow(covariates))))
  decomposition <- svd(columns, nu = 0)
  is_null <- decomposition$d < 1e-8 * decomposition$d[1]
  if (any(is_null)) {
    loadings <- rowSums(abs(decomposition$v[, is_null, drop = FALSE]))
    names <- colnames(columns)[loadings > 1e-4] # nolint: object_usage_linter.
    raise_error(c(
      "The covariates {.var {names}} are aliased: one is a linear function of the others.",
      i = "Remove one from the formula."
    ), call)
  }
}

is_local_term <- function(plan, index) {
  factors <- Filter(\(i) !is.null(plan$encoders[[i]]$level_count), index)
  length(factors) > 0 && identical(factors, plan$grouping)
}

# The `global` and `local` matrices, and the zero-based `level` of each row.
build_design <- function(plan, covariates) {
  columns <- list_design_columns(plan, covariates)
  order <- order(columns$table$is_local, columns$table$tier)
  is_local <- columns$table$is_local[order]
  list(
    global = columns$values[, order[!is_local], drop = FALSE],
    local = columns$values[, order[is_local], drop = FALSE],
    level = compute_level_index(covariates[plan$grouping], nrow(covariates)) - 1L
  )
}

compute_level_index <- function(factors, row_count) {
  combine <- function(index, factor) (index - 1L) * nlevels(factor) + as.integer(factor)
  Reduce(combine, factors, rep(1L, row_count))
}

# The `values` of all columns, and a `table` that describes them. The intercept is term zero.
list_design_columns <- function(plan, covariates) {
  row_count <- nrow(covariates)
  encoded <- Map(apply_encoder, plan$encoders, covariates)
  terms <- lapply(seq_along(plan$variables), function(term) {
    index <- plan$variables[[term]]
    is_factor <- vapply(covariates[index], is.factor, TRUE)
    numerics <- index[!is_factor]
    linear <- lapply(encoded[numerics], `[[`, "linear")
    values <- Reduce(multiply_columns, linear, matrix(1, row_count))
    table <- new_table(rank = double(ncol(values)), sd = rep(1, ncol(values)))
    if (length(numerics) == 1) {
      sds <- plan$encoders[[numerics]]$sds
      ranks <- utils::head(seq_along(sds), if (any(is_factor)) 3 else Inf)
      values <- cbind(values, encoded[[numerics]]$smooth[, ranks, drop = FALSE])
      # Curves that differ by level shape the location and the scale alone.
      table <- vec_rbind(table, new_table(rank = ranks + 3 * any(is_factor), sd = sds[ranks]))
    }
    is_local <- is_local_term(plan, index)
    if (any(is_factor) && !is_local) {
      factors <- covariates[index[is_factor]]
      levels <- seq_len(prod(vapply(factors, nlevels, 0)))
      indicators <- outer(compute_level_index(factors, row_count), levels, `==`)
      values <- multiply_columns(indicators, values)
      table <- vctrs::vec_rep_each(table, length(levels))
    }
    list(values = values, table = vctrs::vec_cbind(table, term = term, is_local = is_local))
  })
  table <- vec_rbind(
    new_table(rank = 0, sd = 1, term = 0, is_local = FALSE), !!!lapply(terms, `[[`, "table")
  )
  table$tier <- findInterval(table$rank, plan$tier_ranks, left.open = TRUE)
  list(values = do.call(cbind, c(1, lapply(terms, `[[`, "values"))), table = table)
}

# Every product of a column of `left` and one of `right`. The first varies fastest.
multiply_columns <- function(left, right) {
  left[, rep(seq_len(ncol(left)), ncol(right)), drop = FALSE] *
    right[, rep(seq_len(ncol(right)), each = ncol(left)), drop = FALSE]
}
