# Finds the modes of a log density on unconstrained coordinates, by Newton's method from many
# starting points. Those come from a broad reference distribution, from scans along each axis, and
# from exchanges of two coordinates of a known mode.

# A mode is negligible if its log mass is this far below the largest.
negligible_log_mass <- 15
max_mode_count <- 300
max_scanned_mode_count <- 3

# A search has a `target`, a `reference`, the first `start` and initial `scales` of Newton's method,
# and the `modes` found so far. Its `groups` label the coordinates that have the same range.
search_modes <- function(search) {
  dimension <- length(search$start)
  search$modes <- add_starting_points(search, rbind(search$start), 1)
  if (length(search$modes) > 0) {
    search$reference <- add_mode_kernels(search$reference, search$modes[[1]], c(4, 30), 0.15)
  }
  z <- sample_reference(search$reference, 100 * dimension)
  starts <- select_starting_points(search$target, z, 12 * dimension)
  search$modes <- add_starting_points(search, starts, 2 * (dimension - 1))
  search$modes <- expand_modes(search)
  search
}

# The best `count` rows of `z`, after a random ascent that takes each into its own mode's basin.
# Each step changes one coordinate, by a fraction of its difference between two rows of `z`.
select_starting_points <- function(target, z, count) {
  values <- pmax(target(z), -Inf, na.rm = TRUE)
  best <- utils::head(order(-values), count)
  state <- list(z = z[best, , drop = FALSE], value = values[best])
  for (axis in rep(seq_len(ncol(z)), if (ncol(z) > 1) 8 else 0)) {
    trial <- state$z
    differences <- sample(z[, axis], count) - sample(z[, axis], count)
    trial[, axis] <- trial[, axis] + differences * 2^stats::runif(count, -6, 0)
    value <- target(trial)
    state <- accept_trials(state, list(z = trial, value = value), value - state$value)
  }
  state$z[order(-state$value), , drop = FALSE]
}

# Tempering explores the space independently of the search. Adds its `particles`, and any new modes
# that they lead to.
add_tempered_modes <- function(search) {
  search$particles <- run_tempering(search$target, search$reference)
  if (!is.null(search$particles)) {
    search$modes <- add_starting_points(search, subsample_rows(search$particles, 60))
    search$modes <- expand_modes(search)
  }
  search
}

# Searches from each mode that is not negligible, including those that this finds.
expand_modes <- function(search) {
  scan_count <- 0
  while (length(search$modes) %in% seq_len(max_mode_count - 1)) {
    log_masses <- vapply(search$modes, estimate_log_mass, 0)
    is_pending <- !vapply(search$modes, \(mode) isTRUE(mode$is_expanded), TRUE) &
      log_masses > max(log_masses) - negligible_log_mass
    if (!any(is_pending)) break
    index <- which(is_pending)[which.max(log_masses[is_pending])]
    search$modes[[index]]$is_expanded <- TRUE
    location <- search$modes[[index]]$location
    starts <- list_exchanged_points(location, search$groups)
    is_dominant <- all(log_masses[index] > log_masses[-index] + 1)
    if (is_dominant || scan_count < max_scanned_mode_count * (length(location) > 1)) {
      scan_count <- scan_count + 1
      maxima <- lapply(seq_along(location), \(axis) find_axis_maxima(search, location, axis))
      starts <- do.call(rbind, c(list(starts), maxima))
    }
    search$modes <- add_starting_points(search, starts)
  }
  search$modes
}

# Returns the modes, with any new ones that the rows of `starts` lead to. After the first
# `forced_count`, a row is skipped if the density increases monotonically from it to a known mode.
add_starting_points <- function(search, starts, forced_count = 0) {
  modes <- search$modes
  values <- if (nrow(starts) > 0) search$target(starts)
  for (row in which(is.finite(values))) {
    if (length(modes) >= max_mode_count) break
    start <- starts[row, ]
    if (row > forced_count && length(modes) > 0) {
      profile <- evaluate_segment(search$target, start, modes[[find_nearest_mode(modes, start)]])
      if (all(profile > cummax(profile) - 0.05)) next
    }
    mode <- find_mode(search$target, start, search$scales, \(mode) is_known_mode(modes, mode))
    if (!is.null(mode)) modes <- merge_mode(search, modes, c(mode, list(start = start)))
  }
  modes
}

# Two maxima with no minimum between them are one mode.
merge_mode <- function(search, modes, mode) {
  if (mode$diverged) {
    widths <- measure_half_widths(search$target, mode, search$scales)
    mode$covariance_factor <- diag(widths, length(widths))
  }
  if (length(modes) > 0) {
    index <- find_nearest_mode(modes, mode$location)
    known <- modes[[index]]
    profile <- evaluate_segment(search$target, mode$location, known)
    if (min(profile) >= min(mode$value, known$value) - 0.05) {
      if (mode$value > known$value + 0.1) modes[[index]] <- mode
      return(modes)
    }
  }
  c(modes, list(mode))
}

find_nearest_mode <- function(modes, location) {
  which.min(vapply(modes, function(mode) {
    min(sum((location - mode$location)^2 / rowSums(mode$covariance_factor^2)), Inf, na.rm = TRUE)
  }, 0))
}

is_known_mode <- function(modes, point) {
  if (length(modes) == 0) {
    return(FALSE)
  }
  known <- modes[[find_nearest_mode(modes, point$location)]]
  known$converged && point$value < known$value + 0.1 &&
    sum(whiten_points(known, rbind(point$location))^2) < 1
}

# The log density from `start` to `mode`. Steps are short at both endpoints, for narrow modes.
evaluate_segment <- function(target, start, mode) {
  fractions <- c(0, 0.002, 0.03, 0.12, 0.3, 0.5, 0.7, 0.88, 0.97)
  points <- outer(fractions, mode$location - start) + rep(start, each = length(fractions))
  c(pmax(target(points), -Inf, na.rm = TRUE), mode$value)
}

# A permutation of a mixture's labels leads from one mode to another.
list_exchanged_points <- function(location, groups) {
  pairs <- which(outer(groups, groups, `==`) & upper.tri(diag(length(groups))), arr.ind = TRUE)
  points <- matrix(rep(location, each = nrow(pairs)), nrow(pairs), length(location))
  points[cbind(rep(seq_len(nrow(pairs)), 2), c(pairs))] <- location[c(pairs[, 2:1])]
  points
}

# The highest local maxima on the line through `location` along `axis`, a row each. The scan is
# refined while the maxima are so many that it may not resolve them.
find_axis_maxima <- function(search, location, axis) {
  build_points <- function(values) {
    points <- matrix(rep(location, each = length(values)), length(values), length(location))
    points[, axis] <- values
    points
  }
  evaluate <- \(values) pmax(search$target(build_points(values)), -Inf, na.rm = TRUE)
  for (count in max(2048 / length(location)^2, 256) * 4^(0:2)) {
    nodes <- list_reference_nodes(search$reference[[axis]], count)
    values <- evaluate(nodes)
    inner <- seq_along(nodes)[-c(1, length(nodes))]
    neighbours <- cbind(values[inner - 1], values[inner + 1])
    peaks <- inner[values[inner] > neighbours[, 1] & values[inner] >= neighbours[, 2] &
      values[inner] > pmin(neighbours[, 1], neighbours[, 2]) + 1e-3]
    if (length(peaks) < count / 24) break
  }
  if (length(peaks) == 0) {
    return(NULL)
  }
  maxima <- refine_maxima(evaluate, nodes[peaks - 1], nodes[peaks], nodes[peaks + 1], values[peaks])
  count <- max(sum(maxima$value > max(maxima$value) - negligible_log_mass), 4)
  build_points(maxima$x[utils::head(order(-maxima$value), count)])
}

# Golden-section search in all brackets at once. `value` is the function at `x`.
refine_maxima <- function(evaluate, lower, x, upper, value) {
  for (iteration in 1:10) {
    is_above <- upper - x > x - lower
    trial <- x + 0.382 * (ifelse(is_above, upper, lower) - x)
    trial_value <- evaluate(trial)
    is_better <- trial_value > value
    endpoint <- ifelse(is_better, x, trial)
    lower <- ifelse(is_above == is_better, endpoint, lower)
    upper <- ifelse(is_above == is_better, upper, endpoint)
    x <- ifelse(is_better, trial, x)
    value <- pmax(value, trial_value)
  }
  list(x = x, value = value)
}
