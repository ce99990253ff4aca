#' The highest-density region
#'
#' Finds the smallest set that holds a given probability under the estimated distribution, which is
#' the posterior mean. It is a prediction region for a new value, and has several pieces if the
#' density has several high modes.
#'
#' Atoms enter first, the most probable first, and each is a piece of zero length. For atoms and
#' counts the region may hold more than `probability`. Where the density is flat, the part nearest
#' the median is taken. With a `period`, a piece across the wrap point ends beyond the support.
#'
#' For a table the region is where [dpredictive()] is at least the `threshold`. That is a quantile
#' of the density at 4000 simulated rows, which are the same on every call. The standard error of
#' the region's probability is 0.003 at 0.95, and 0.008 at 0.5.
#'
#' @param fit A fit of one variable or of a table. For a fit with covariates, use
#'   [get_conditional()] first.
#' @param probability One or more probabilities, strictly between 0 and 1.
#' @returns For one variable, a data frame with a row for each piece: the region's `probability`,
#'   and the piece's `lower` and `upper` endpoint, which it includes. For a table, a data frame of
#'   each `probability` and its `threshold`.
#' @examples
#' find_hdr(bayes_density(faithful$eruptions), c(0.5, 0.95))
#'
#' joint <- bayes_density(faithful)
#' faithful[dpredictive(faithful, joint) < find_hdr(joint, 0.99)$threshold, ]
#' @export
find_hdr <- function(fit, probability = 0.95) {
  fit <- if (is_joint_fit(fit)) validate_joint_fit(fit) else validate_fit(fit)
  is_valid <- is.numeric(probability) && length(probability) > 0 &&
    isTRUE(all(probability > 0 & probability < 1))
  check_requirement(is_valid, probability, "between 0 and 1", "probability", environment())
  if (is_joint_fit(fit)) {
    densities <- compute_joint_predictive(fit, sample_threshold_rows(fit), FALSE)
    threshold <- stats::quantile(densities, 1 - probability, names = FALSE, type = 1)
    return(data.frame(probability, threshold))
  }
  estimate <- average_fit(fit)
  grid <- tabulate_cdf(estimate, choose_initial_edges(fit, max(probability)))
  median <- approximate_quantiles(fit, 0.5)
  regions <- lapply(probability, function(probability) {
    vctrs::vec_cbind(probability = probability, find_region(estimate, grid, median, probability))
  })
  region <- vec_rbind(!!!regions)
  region[2:3] <- lapply(region[2:3], apply_unit, fit$unit)
  region
}

sample_threshold_rows <- function(fit) {
  withr::with_seed(1, sample_joint_predictive(fit, 4000))
}

# The cells between these hold little probability, and are narrow where the density is low.
choose_initial_edges <- function(fit, probability) {
  limit <- stats::qnorm(min(1 - probability, 1e-3) / 100)
  edges <- approximate_quantiles(fit, c(stats::ppoints(48), stats::pnorm(-12:12 / 12 * limit)))
  edges <- edges[is.finite(edges)]
  support <- get_support(fit$domain)
  edges <- c(edges, seq(min(edges), max(edges), length.out = 24), support[is.finite(support)])
  if (is_integer_domain(fit$domain)) c(edges, edges - 1) else edges
}

# The sorted edges `x` and the continuous part's `cdf` there, added to any in `grid`. On the
# integers a cell excludes its lower edge.
tabulate_cdf <- function(estimate, x, grid = NULL) {
  if (is_integer_domain(estimate$domain)) x <- round(x)
  x <- setdiff(x, grid$x)
  cdf <- evaluate_posterior(estimate$posterior, x, "cdf")[1, ]
  grid <- vec_rbind(grid, new_table(x = x, cdf = cdf * estimate$atoms$continuous_probability))
  vec_slice(grid, order(grid$x))
}

# The `lower` and `upper` endpoints of the region's pieces.
find_region <- function(estimate, grid, median, probability) {
  masses <- estimate$atoms$probability[1, ]
  order <- order(-masses)
  index <- order[cumsum(masses[order]) - masses[order] < probability]
  atoms <- new_table(lower = estimate$atoms$value[index], upper = estimate$atoms$value[index])
  remaining <- probability - sum(masses)
  pieces <- if (remaining > 0) find_continuous_region(estimate, grid, median, remaining)
  is_covered <- vapply(atoms$lower, \(x) any(pieces$lower <= x & x <= pieces$upper), NA)
  pieces <- vec_rbind(pieces, vec_slice(atoms, !is_covered))
  vec_slice(pieces, order(pieces$lower))
}

# Takes cells in order of their mean density, and divides those at the region's boundary.
find_continuous_region <- function(estimate, grid, median, probability) {
  domain <- estimate$domain
  for (iteration in 1:40) {
    widths <- diff(grid$x)
    masses <- diff(grid$cdf)
    # Rounding keeps floating-point error from breaking up a flat density.
    order <- order(-signif(masses / widths, 6), abs(grid$x[-1] - widths / 2 - median))
    is_inside <- logical(length(order))
    is_inside[order] <- cumsum(masses[order]) - masses[order] < probability * (1 - 1e-12)
    changes <- diff(c(FALSE, is_inside, FALSE))
    cells <- c(
      which(changes[-1] != 0), which(changes[-length(changes)] != 0), order[sum(is_inside)]
    )
    min_widths <- if (is_integer_domain(domain)) 1 else 1e-12 * abs(grid$x[cells])
    is_coarse <- masses[cells] > 1e-4 *
      clamp_values(probability, c(1e-3, 0.1)) & widths[cells] > min_widths
    cells <- unique(cells[is_coarse])
    if (length(cells) == 0 || iteration == 40) break
    grid <- tabulate_cdf(estimate, grid$x[cells] + outer(widths[cells], 1:3 / 4), grid)
  }
  pieces <- if (is_integer_domain(domain)) {
    new_table(lower = grid$x[changes == 1] + 1, upper = grid$x[changes == -1])
  } else {
    merge_level_pieces(grid, is_inside)
  }
  if (is_circular_domain(domain)) merge_wrapped_pieces(pieces, domain) else pieces
}

merge_wrapped_pieces <- function(pieces, domain) {
  last <- nrow(pieces)
  if (last == 1 || pieces$lower[1] > domain$lower || pieces$upper[last] < domain$upper) {
    return(pieces)
  }
  pieces$upper[last] <- pieces$upper[1] + get_period(domain)
  vec_slice(pieces, -1)
}

# Pieces that only a negligible dip in the density separates become one, of the same total length.
merge_level_pieces <- function(grid, is_inside) {
  widths <- diff(grid$x)
  densities <- diff(grid$cdf) / widths
  plateau <- cumsum(densities < 0.999 * min(densities[is_inside]))
  vec_rbind(!!!lapply(unname(split(which(is_inside), plateau[is_inside])), function(cells) {
    limits <- grid$x[range(cells) + 0:1]
    gaps <- setdiff(min(cells):max(cells), cells)
    # A gap closes from the side that has less of the region.
    fractions <- cumsum(widths[cells])[findInterval(gaps, cells)] / sum(widths[cells])
    new_table(
      lower = limits[1] + sum(widths[gaps] * (1 - fractions)),
      upper = limits[2] - sum(widths[gaps] * fractions)
    )
  }))
}
