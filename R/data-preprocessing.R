# Preprocessing states how the values were recorded. It is detected once, from the counts of tied
# values and never from sampling weights, and is stored in the fit. src/ties/ has the model.
#
# * `noise`: the largest difference between values that is floating-point error;
# * `atoms`: the sorted values that have a point mass;
# * `rounding`: the finest grid, as data-rounding.R describes;
# * `grids`: the `width`, `origin` and `probability` of each coarser grid;
# * `copies`: see discount_copies();
# * `heaping`: the `intervals` that replace heaped points, the `radius` of their smoothing, and the
#   `discount` that divides every weight.
#
# The last three may be NULL.

new_preprocessing <- function(rounding, atoms = double(), noise = 0) {
  list(noise = noise, atoms = atoms, rounding = rounding)
}

# `distinct` comes from aggregate_frame(). `rounding` and `atoms` are the user's arguments.
detect_preprocessing <- function(frame, distinct, rounding = NULL, atoms = NULL,
                                 call = caller_env()) {
  UseMethod("detect_preprocessing", frame$domain)
}

#' @export
detect_preprocessing.bayesieve_continuous_domain <- function(frame, distinct, rounding = NULL,
                                                             atoms = NULL, call = caller_env()) {
  if (!is.null(rounding)) rounding <- parse_rounding(rounding, frame$unit, call)
  if (!is.null(atoms)) atoms <- parse_atoms(atoms, frame, call)
  noise <- if (identical(rounding$width, 0)) 0 else cpp_measure_noise(distinct$points$value)
  points <- remove_atoms(merge_noisy_points(distinct$points, noise), atoms, noise)
  recording <- cpp_fit_recording(
    points$value, points$count, if (is.null(atoms)) max_atom_count else 0, nrow(distinct$intervals)
  )
  recording <- restrict_recording(recording, points, frame)
  if (is.null(atoms)) recording$atoms <- add_initial_atom(recording, rounding, points, frame)
  points <- remove_atoms(points, recording$atoms, noise)
  preprocessing <- new_preprocessing(rounding, atoms %||% recording$atoms, noise)
  if (is.null(rounding)) preprocessing <- add_recording(preprocessing, recording, points)
  preprocessing$rounding$shift <- choose_rounding_shift(preprocessing, points, frame)
  if (is.null(rounding) && recording$cause %in% c("table", "heaps", "uneven copies")) {
    observations <- build_observations(frame, distinct, preprocessing)
    preprocessing$heaping <- spread_heaps(observations, keeps_weight = recording$cause == "table")
  }
  preprocessing
}

#' @export
detect_preprocessing.bayesieve_integer_domain <- function(frame, distinct, rounding = NULL,
                                                          atoms = NULL, call = caller_env()) {
  if (length(atoms) > 0 || isTRUE(rounding > 0)) {
    raise_error(c(
      "{.arg atoms} and {.arg rounding} do not apply to a discrete distribution, in which each whole
       number has its own probability.",
      i = "For counts that are known only to lie in a range, use {.fn interval_data}."
    ), call)
  }
  new_preprocessing(new_rounding(0, is_detected = FALSE))
}

# Replaces a cause of the ties that `frame` rules out, or whose likelihood it cannot express.
restrict_recording <- function(recording, points, frame) {
  has_limits <- !is.null(frame$row_limits)
  recording <- restrict_copies(recording, points, frame)
  if (recording$cause %in% c("heaps", "copies", "uneven copies") && frame$declares_counts) {
    recording$cause <- "table"
  } else if (recording$cause == "copies" && any(has_intervals(frame), has_limits)) {
    # Censored rows and limits must keep their weight relative to each value.
    recording$cause <- "uneven copies"
    recording$dispersion <- mean(points$count[!points$value %in% recording$atoms])
  } else if (has_limits && recording$cause == "none" && length(recording$grids$width) > 0) {
    # A row's weight cannot be divided among grids.
    recording$cause <- "table"
  }
  recording
}

restrict_copies <- function(recording, points, frame) {
  if (recording$cause %in% c("copies", "uneven copies") && !is.null(frame$pattern)) {
    copy_count <- estimate_copy_count(points, frame)
    if (copy_count < 2) recording$cause <- "heaps"
    recording$dispersion <- min(recording$dispersion, copy_count)
  }
  recording
}

# A copy has the covariates of its original. So copies inflate, by their number, the chi-squared
# statistic of any two adjacent values against the covariates. Heaps and peaks do not.
estimate_copy_count <- function(points, frame) {
  rank <- match(frame$lower, points$value)
  is_used <- !is.na(rank) & frame$lower == frame$upper
  rank <- rank[is_used]
  count <- (frame$count %||% rep(1, length(is_used)))[is_used]
  cell <- rank_distinct_rows(list((rank + 1) %/% 2, frame$pattern[is_used]))
  totals <- sum_by_group(count, cell)
  odd_counts <- sum_by_group(count * (rank %% 2), cell)
  pair <- vctrs::vec_rank((rank[match(seq_along(totals), cell)] + 1) %/% 2, ties = "dense")
  proportion <- (sum_by_group(odd_counts, pair) / sum_by_group(totals, pair))[pair]
  expected <- proportion * totals
  statistics <- sum_by_group((odd_counts - expected)^2 / (expected * (1 - proportion)), pair)
  ratios <- statistics / stats::qchisq(0.5, tabulate(pair) - 1)
  ratios <- ratios[is.finite(ratios)]
  if (length(ratios) == 0) Inf else stats::median(ratios)
}

# A rounded event at time zero has happened by then, so it is a point mass.
add_initial_atom <- function(recording, rounding, points, frame) {
  is_initial <- frame$is_survival && (rounding$width %||% recording$step) > 0 &&
    isTRUE(points$value[1] == 0 && frame$truncation_limits[1] == 0) && is.null(frame$row_limits)
  sort(union(recording$atoms, if (is_initial) 0))
}

add_recording <- function(preprocessing, recording, points) {
  cause <- recording$cause
  is_uneven <- cause == "uneven grid" || (cause %in% c("table", "heaps") && recording$step == 0) ||
    (length(recording$grids$width) == 0 && has_shared_cells(points, recording$step))
  preprocessing$rounding <- if (is_uneven) {
    estimate_uneven_rounding(points)
  } else {
    new_rounding(recording$step)
  }
  if (cause == "none" && length(recording$grids$width) > 0) {
    preprocessing$grids <- new_data_frame(recording$grids)
  }
  if (cause == "copies") preprocessing$copies <- Inf
  if (cause == "uneven copies") preprocessing$copies <- recording$dispersion
  preprocessing
}

# An event that a Surv records at a time has happened by that time.
choose_rounding_shift <- function(preprocessing, points, frame) {
  rounding <- preprocessing$rounding
  if (rounding$width == 0 || nrow(points) == 0) {
    NULL
  } else if (frame$is_survival) {
    c(-rounding$width / 2, 0)
  } else if (rounding$is_regular && is.null(c(preprocessing$grids, preprocessing$copies))) {
    detect_bound_shift(points, rounding$width, frame$truncation_limits)
  }
}

spread_heaps <- function(observations, keeps_weight) {
  points <- observations$points
  if (nrow(points) < 3) {
    return(NULL)
  }
  values <- shift_values(points$value, observations$rounding)
  limits <- observations$truncation_limits
  values[1] <- max(values[1], limits[1])
  cells <- cpp_spread_heaps(values, points$count, points$weight, limits[1], limits[2])
  # More rows do not reduce the bias of the spreading, so they must not narrow the band beyond it.
  weight <- min(sum(points$weight), if (!keeps_weight) cells$max_weight)
  list(
    radius = cells$radius, discount = sum(points$weight) / weight,
    intervals = new_intervals(cells$lower, cells$upper, cells$fraction * weight)
  )
}

# The named lines of print(). `unit` is that of differences.
describe_preprocessing <- function(preprocessing, total_weight, unit) {
  rounding <- preprocessing$rounding
  widths <- sort(c(rounding$width[rounding$width > 0], preprocessing$grids$width))
  grid <- if (!rounding$is_regular) {
    "uneven, to steps of about"
  } else if (rounding$width == 0) {
    ngettext(length(widths), "of some values, to a grid of", "of some values, to grids of")
  } else {
    ngettext(length(widths), "to a grid of", "to grids of")
  }
  radius <- if (is.null(preprocessing$copies)) preprocessing$heaping$radius
  c(
    Rounding = if (length(widths) > 0) {
      toString(c(
        paste(grid, cli::ansi_collapse(vapply(widths, format_value, "", unit, 3), last = " and ")),
        sprintf("with heaps spread by %s", format_value(as.double(radius), unit, 2)),
        if (rounding$is_detected) "found from the ties"
      ))
    },
    Heaps = if (!is.null(radius) && preprocessing$heaping$discount > 1) {
      sprintf("spreading limits the precision to that of %s values", format_number(total_weight, 2))
    },
    Copies = if (!is.null(preprocessing$copies)) {
      sprintf(
        "values repeat as copied rows do, and count as %s (to count every row, give `rounding`)",
        format_number(round(total_weight))
      )
    }
  )
}
