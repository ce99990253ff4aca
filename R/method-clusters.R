#' Find clusters
#'
#' A cluster is the mass under one mode of the density, so a skewed or curved cluster is one however
#' many components it takes, and unimodal data have one.
#'
#' In each draw, two modes stay apart if \eqn{m (1 - r^{e / 2})^2 \ge 1 + \sqrt n / 4} for both.
#' Here \eqn{n} is the sample size, \eqn{m} the mode's part of it, and \eqn{r} the density at the
#' saddle between them over that at the mode. The exponent \eqn{e} is the larger of one and
#' the log ratio of their heights. For a table the density is that of the transformed columns,
#' and \eqn{r} is multiplied by the affinity of the two modes' probabilities for each factor. A
#' long, thin cluster with few rows along it, such as a ring of 200, may still be divided.
#'
#' `find_clusters()` takes, among the partitions of 100 draws, the one with the least expected
#' variation of information (Wade and Ghahramani, 2018). It then averages each row's membership of
#' those clusters over the draws.
#'
#' @param fit A fit from [bayes_density()], of a table or of one variable under any prior.
#' @param newdata The rows or values to assign. The default is the fitted ones.
#' @param draws The number of partitions, at most the fit's number of draws.
#' @returns `find_clusters()` gives a data frame with a row for each input row: its `cluster`,
#'   numbered from the largest, and the `probability` of that assignment. `sample_partitions()`
#'   gives an integer matrix of labels, draws by rows, as the salso and mcclust packages take. A row
#'   with nothing observed is `NA` in both.
#' @references Wade, S. and Ghahramani, Z. (2018). Bayesian cluster analysis: point estimation and
#'   credible balls. *Bayesian Analysis*, 13, 559--626.
#' @examples
#' fit <- bayes_density(iris[1:4])
#' table(find_clusters(fit)$cluster, iris$Species)
#'
#' # The posterior of the number of clusters
#' table(apply(sample_partitions(fit), 1, max))
#' @export
find_clusters <- function(fit, newdata = NULL) {
  fitted <- build_membership_source(fit, NULL, 100)
  if (is.null(newdata)) check_has_rows(fit, "`find_clusters()` without `newdata`")
  target <- if (is.null(newdata)) fitted else build_membership_source(fit, newdata, 100)
  weights <- fitted$weights
  if (!any(weights > 0)) raise_error("{.arg fit} has no data, so it has no clusters.")
  # A systematic sample, in which each row counts by its weight.
  counts <- diff(c(0, floor(cumsum(weights) / sum(weights) * 2000 + 0.5)))
  rows <- which(counts > 0)
  memberships <- lapply(seq_len(fitted$draw_count), fitted$compute_memberships, rows)
  maps <- match_consensus_clusters(memberships, counts[rows])
  rows <- which(target$is_present)
  probabilities <- 0
  for (draw in seq_along(maps)) {
    probabilities <- probabilities + target$compute_memberships(draw, rows) %*% maps[[draw]] /
      length(maps)
  }
  cluster <- max.col(probabilities, "first")
  result <- new_table(
    cluster = cluster, probability = pmin(probabilities[cbind(seq_along(rows), cluster)], 1)
  )
  vec_slice(result, match(seq_along(target$is_present), rows))
}

#' @rdname find_clusters
#' @export
sample_partitions <- function(fit, draws = 200) {
  check_count(draws, 1, 1e6)
  source <- build_membership_source(fit, NULL, draws)
  check_has_rows(fit, "`sample_partitions()`")
  if (draws > source$draw_count) {
    raise_error("{.arg draws} is {draws}, but the fit has {source$draw_count}.")
  }
  check_memory(draws * length(source$is_present) / 2, "Ask for fewer {.arg draws}.", environment())
  rows <- which(source$is_present)
  partitions <- matrix(NA_integer_, draws, length(source$is_present))
  for (draw in seq_len(draws)) {
    probabilities <- source$compute_memberships(draw, rows)
    labels <- max.col(probabilities / stats::rexp(length(probabilities)), "first")
    partitions[draw, rows] <- match(labels, unique(labels))
  }
  partitions
}

# For each draw's `memberships`, a matrix of the share of each of its clusters that lies in each
# cluster of the consensus. Those are in decreasing order of size.
match_consensus_clusters <- function(memberships, weights) {
  weights <- prop.table(weights)
  stacked <- weights * do.call(cbind, memberships)
  compute_entropy <- function(p) -sum(p[p > 0] * log(p[p > 0]))
  candidates <- lapply(memberships, max.col, "first")
  losses <- vapply(candidates, function(labels) {
    2 * compute_entropy(rowsum(stacked, labels)) / length(memberships) -
      compute_entropy(rowsum(weights, labels))
  }, 0)
  labels <- candidates[[which.min(losses)]]
  maps <- lapply(
    memberships, \(probabilities) prop.table(t(rowsum(weights * probabilities, labels)) + 1e-12, 1)
  )
  probabilities <- Reduce(`+`, Map(`%*%`, memberships, maps))
  sizes <- rowsum(weights, max.col(probabilities, "first"))
  kept <- as.integer(rownames(sizes))[order(-sizes)]
  lapply(maps, \(map) map[, kept, drop = FALSE])
}

compute_min_prominence <- function(fit) {
  size <- max(fit$total_weight, 1)
  (1 + 0.25 * sqrt(size)) / size
}

# The `draw_count`, which rows are present, their `weights`, and `compute_memberships(draw, rows)`,
# which gives a matrix, rows by that draw's clusters, of probabilities.
build_membership_source <- function(fit, newdata, max_draw_count, call = caller_env()) {
  if (!is_joint_fit(fit)) {
    return(build_interval_source(validate_fit(fit, call = call), newdata, max_draw_count, call))
  }
  fit <- validate_joint_fit(fit, call = call)
  table <- parse_joint_rows(newdata %||% fit$arguments$x, fit, "newdata", call)
  encoded <- encode_table(table, fit$columns, "newdata", call)
  posterior <- subsample_joint_draws(fit$posterior, max_draw_count)
  is_present <- !find_empty_rows(table) & encoded$log_jacobian > -Inf
  list(
    draw_count = get_draw_count(posterior), is_present = is_present,
    weights = get_input_weights(fit, is_present),
    compute_memberships = function(draw, rows) {
      cpp_compute_joint_memberships(
        posterior, slice_encoded_rows(encoded, rows), draw - 1L, compute_min_prominence(fit),
        use_portable_routines()
      )
    }
  )
}

get_input_weights <- function(fit, is_present) {
  ifelse(is_present, as.double(fit$arguments[["weights"]] %||% 1), 0)
}

# Cells that resolve the bulk, any small and distant peak, and the valleys between.
build_cell_edges <- function(fit) {
  if (is_circular_domain(fit$domain)) {
    return(seq(fit$domain$lower, fit$domain$upper, length.out = 361))
  }
  quantiles <- approximate_quantiles(fit, stats::ppoints(200))
  edges <- sort(c(stats::approx(quantiles, n = 800)$y, build_fit_grid(fit)))
  if (is_integer_domain(fit$domain)) edges <- c(round(edges[1]) - 1, round(edges)) + 0.5
  scale <- stats::IQR(unique(quantiles))
  edges[c(TRUE, diff(edges) > 1e-7 * scale)]
}

# For one variable, a cluster is an interval, and a censored value divides by probability.
build_interval_source <- function(fit, newdata, max_draw_count, call) {
  rows <- parse_endpoints(extract_single_column(newdata %||% fit$arguments[["x"]]), fit$unit, call)
  is_circular <- is_circular_domain(fit$domain)
  edges <- build_cell_edges(fit)
  draws <- subsample_rows(seq_len(get_draw_count(fit$posterior)), max_draw_count)
  cdf <- evaluate_fit(fit, edges[-c(1, length(edges))], "cdf")[draws, , drop = FALSE]
  masses <- pmax(cbind(cdf, 1) - cbind(0, cdf), 1e-300)
  cells <- lapply(rows[c("lower", "upper")], function(x) {
    findInterval(
      if (is_circular) wrap_values(fit$domain, x) else x, edges, all.inside = TRUE, left.open = TRUE
    )
  })
  limits <- get_input_limits(fit$domain)
  is_present <- (
    rows$upper >= limits[1] & rows$lower <= limits[2] & rows$lower < Inf & rows$upper > -Inf
  ) %in% TRUE
  list(
    draw_count = length(draws), is_present = is_present,
    weights = get_input_weights(fit, is_present),
    compute_memberships = function(draw, rows) {
      labels <- cpp_label_basins(
        masses[draw, ] / diff(edges), masses[draw, ], compute_min_prominence(fit), is_circular
      )
      members <- outer(labels, unique(labels), `==`)
      totals <- apply(rbind(0, members * masses[draw, ]), 2, cumsum)
      first <- cells$lower[rows]
      probabilities <- totals[cells$upper[rows] + 1, , drop = FALSE] - totals[first, , drop = FALSE]
      prop.table(pmax(probabilities, 0) + 1e-200 * members[first, , drop = FALSE], 1)
    }
  )
}
