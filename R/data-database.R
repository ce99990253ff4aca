# Summarises a lazy dbplyr table with a fixed number of aggregate queries. A `source` is that table
# with the columns `value`, optionally `weight`, and `group1`, `group2` and so on. A table of cells
# has the groups, the `lower` and `upper` value, and the totals of summarise_totals().

pilot_row_count <- 1e5
max_exact_cell_count <- 1e5
max_histogram_cell_count <- 5e5
max_tie_count <- 2000
# The ties are counted among all rows up to this many, and beyond it in the bins that stand out.
max_scanned_tie_rows <- 2e6

is_lazy_table <- function(x) {
  inherits(x, "tbl_lazy")
}

# `value`, `weights` and `subset` are quosures, and `groups` are column names.
build_source <- function(data, value, groups, weights, subset) {
  data <- dplyr::ungroup(data)
  if (!rlang::quo_is_null(subset)) data <- dplyr::filter(data, !!conform_expression(subset))
  columns <- c(list(value = value), if (!rlang::quo_is_null(weights)) list(weight = weights))
  columns <- lapply(columns, conform_expression)
  columns[paste0("group", seq_along(groups), recycle0 = TRUE)] <- rlang::syms(groups)
  # Later expressions would see the results of earlier ones, if those had the final names.
  names <- utils::tail(make.unique(c(colnames(data), names(columns)), "_"), length(columns))
  data <- dplyr::transmute(data, !!!stats::setNames(columns, names))
  data <- dplyr::select(data, !!!stats::setNames(rlang::syms(names), names(columns)))
  if (is.null(columns$weight)) {
    data
  } else {
    dplyr::filter(data, is.na(.data$weight) | .data$weight != 0)
  }
}

# SQL divides integers without a remainder, and has no I().
conform_expression <- function(code) {
  if (rlang::is_quosure(code)) {
    return(rlang::quo_set_expr(code, conform_expression(rlang::quo_get_expr(code))))
  }
  if (!is.call(code)) {
    return(code)
  }
  code <- as.call(lapply(code, conform_expression))
  if (rlang::is_call(code, "/")) code[[2]] <- rlang::expr(1.0 * (!!code[[2]]))
  if (rlang::is_call(code, "I", 1)) rlang::call2("(", code[[2]]) else code
}

list_group_columns <- function(table) {
  grep("^group", colnames(table), value = TRUE)
}

# Counts may arrive as 64-bit integers.
collect_table <- function(query) {
  table <- as.data.frame(dplyr::collect(query))
  is_wide <- vapply(table, inherits, NA, "integer64") & !names(table) %in% list_group_columns(table)
  replace(table, is_wide, lapply(table[is_wide], as.double))
}

# For each distinct combination of the `keys`: the `size` in rows, and any other aggregates in
# `...`. With weights, it also has their `total`, and the statistics that check and classify them.
summarise_totals <- function(source, keys, ...) {
  totals <- rlang::exprs(
    total = sum(.data$weight * 1.0, na.rm = TRUE),
    square = sum(.data$weight * 1.0 * .data$weight, na.rm = TRUE),
    min_weight = min(.data$weight, na.rm = TRUE),
    fraction = max(.data$weight - floor(.data$weight), na.rm = TRUE),
    unweighted = sum(ifelse(is.na(.data$weight), 1L, 0L), na.rm = TRUE),
    above_10 = sum(ifelse(.data$weight >= 10, 1L, 0L), na.rm = TRUE),
    above_100 = sum(ifelse(.data$weight >= 100, 1L, 0L), na.rm = TRUE)
  )
  if (!"weight" %in% colnames(source)) totals <- NULL
  summarise_counts(source, keys, ..., !!!totals)
}

# dplyr::count() would leave a lazy table grouped, in some versions of dbplyr.
summarise_counts <- function(source, keys = character(), ...) {
  grouped <- dplyr::group_by(source, !!!rlang::syms(keys))
  dplyr::summarise(grouped, size = dplyr::n(), ..., .groups = "drop")
}

# The first rows' `size`, their numbers of distinct `cell_count` and `group_count`, and the 15 inner
# `quantiles` of their distinct values, which no atom can make equal.
query_pilot <- function(source) {
  groups <- list_group_columns(source)
  rows <- utils::head(dplyr::filter(source, !is.na(.data$value)), pilot_row_count)
  cells <- summarise_counts(rows, c(groups, "value"))
  tiles <- dplyr::group_by(dplyr::mutate(cells, tile = dplyr::ntile(.data$value, 16)), .data$tile)
  tiles <- collect_table(dplyr::summarise(
    tiles,
    cell_count = dplyr::n(), row_count = sum(.data$size, na.rm = TRUE),
    edge = min(.data$value, na.rm = TRUE)
  ))
  combinations <- summarise_counts(rows, groups)
  list(
    size = sum(tiles$row_count), cell_count = sum(tiles$cell_count),
    group_count = collect_table(summarise_counts(combinations))$size,
    quantiles = sort(tiles$edge)[-1]
  )
}

# The cells of the distinct values, or NULL if there are too many.
query_exact_cells <- function(source) {
  query <- summarise_totals(source, c(list_group_columns(source), "value"))
  cells <- collect_table(utils::head(query, max_exact_cell_count + 1))
  if (nrow(cells) <= max_exact_cell_count) {
    cells$lower <- cells$upper <- cells$value
    cells[names(cells) != "value"]
  }
}

# Bins are uniform in sign(u) log(1 + |u|), with u = (value - centre) / scale. So they resolve any
# tail, and with the centre at zero, any number of orders of magnitude.
choose_bin_map <- function(pilot) {
  quantiles <- pilot$quantiles[is.finite(pilot$quantiles)]
  magnitudes <- sort(abs(quantiles[quantiles != 0]))
  centre <- stats::median(c(quantiles, if (length(quantiles) == 0) 0))
  scale <- c(Filter(\(x) isTRUE(x > 0), stats::IQR(quantiles)), 1)[1]
  if (prod(range(sign(quantiles), sign(centre))) >= 0 && isTRUE(magnitudes[1] < abs(centre) / 3)) {
    centre <- 0
    scale <- max(magnitudes[1] * 1e-20, 1e-100)
  }
  offsets <- (range(quantiles, centre + scale) - centre) / scale
  if (centre == 0) offsets <- range(abs(offsets[2]), magnitudes / scale)
  span <- max(diff(sign(offsets) * log1p(abs(offsets))), 0.5)
  list(centre = centre, scale = scale, resolution = max(800 / sqrt(pilot$group_count), 80) / span)
}

# The index of each value's bin. A `factor` that is a power of two divides the bins exactly.
build_bin_expression <- function(map, factor = 1) {
  offset <- rlang::expr((.data$value - !!map$centre))
  distance <- rlang::expr(log(1 + abs(!!offset) * !!(1 / map$scale)))
  rlang::expr(floor(sign(!!offset) * !!distance * !!map$resolution * !!factor))
}

# The rows in the bins of some `cells`. The test of their range spares most rows the logarithm. Its
# margin covers the digits that a literal loses.
filter_bins <- function(source, map, cells, factor = 1) {
  limits <- as.double(range(cells$lower, cells$upper))
  limits <- limits + c(-1e-6, 1e-6) * abs(limits)
  dplyr::filter(
    source, .data$value >= !!limits[1], .data$value <= !!limits[2],
    !!build_bin_expression(map, factor) %in% !!unique(cells$bin)
  )
}

query_histogram <- function(source, map, factor, call) {
  query <- summarise_totals(
    dplyr::mutate(source, bin = !!build_bin_expression(map, factor)),
    c(list_group_columns(source), "bin"),
    lower = min(.data$value, na.rm = TRUE), upper = max(.data$value, na.rm = TRUE)
  )
  cells <- collect_table(utils::head(query, max_histogram_cell_count + 1))
  if (nrow(cells) > max_histogram_cell_count) {
    raise_rows_needed("A fit with this many groups", call)
  }
  cells
}

raise_rows_needed <- function(subject, call = caller_env()) {
  raise_error(c(
    "{subject} needs the rows of the data, and the database gives only their summary.",
    i = "Bring the table, or a sample of it, into memory with {.fn collect}."
  ), call)
}

# The cells of the values that are tied far more often than is typical of the `histogram`.
query_ties <- function(source, map, histogram) {
  bins <- sort(unique(histogram$bin))
  sizes <- sum_by_group(histogram$size, match(histogram$bin, bins))
  if (sum(sizes) > max_scanned_tie_rows) {
    typical <- stats::runmed(sizes, min(5, 2 * ((length(sizes) - 1) %/% 2) + 1), "constant")
    scores <- (sizes - typical) / sqrt(typical + 1 + (0.02 * typical)^2)
    bins <- bins[utils::head(order(-scores), min(sum(scores > 5), 500))]
    # A bin of one value is counted already.
    cells <- histogram[histogram$bin %in% bins & histogram$lower < histogram$upper, ]
    if (nrow(cells) == 0) {
      return(NULL)
    }
    source <- filter_bins(source, map, cells)
  }
  query <- summarise_totals(source, c(list_group_columns(source), "value"))
  query <- dplyr::arrange(dplyr::filter(query, .data$size > 1), dplyr::desc(.data$size))
  ties <- collect_table(utils::head(query, max_tie_count))
  # A fine grid ties every value, and the heaviest of those are no different from the rest.
  is_notable <- ties$size > 3 * if (nrow(ties) == max_tie_count) min(ties$size) else 0
  ties$lower <- ties$upper <- ties$value
  ties[is_notable & is.finite(ties$value), names(ties) != "value"]
}

# The cells of a histogram without its ties, and those of the ties. `check()` raises any error
# about their rows before the later queries.
query_binned_cells <- function(source, pilot, check, call) {
  map <- choose_bin_map(pilot)
  cells <- query_histogram(source, map, 1, call)
  check(cells)
  is_valid <- is.finite(cells$lower)
  finished <- cells[!is_valid, ]
  cells <- cells[is_valid, ]
  ties <- query_ties(source, map, cells)
  groups <- vctrs::vec_unique(cells[list_group_columns(cells)])
  find_groups <- \(cells) vctrs::vec_match(cells[names(groups)], groups)
  group_sizes <- sum_by_group(cells$size, find_groups(cells))
  factor <- 1
  for (level in 0:3) {
    cells <- subtract_ties(cells, ties)
    sizes <- cells$size * (cells$lower < cells$upper)
    bin <- match(cells$bin, unique(cells$bin))
    size_ratios <- pmax(
      sum_by_group(sizes, bin)[bin] / max(sum(group_sizes) / 100, 50),
      sizes / pmax(group_sizes[find_groups(cells)] / 25, 20)
    )
    oversized_bins <- if (level < 3) unique(cells$bin[size_ratios > 1])
    finished <- vec_rbind(finished, cells[!cells$bin %in% oversized_bins, ])
    if (length(oversized_bins) == 0) break
    subset <- filter_bins(source, map, cells[cells$bin %in% oversized_bins, ], factor)
    factor <- factor * 2^ceiling(log2(8 * max(size_ratios)))
    cells <- query_histogram(subset, map, factor, call)
  }
  vec_rbind(finished[names(finished) != "bin"], ties)
}

# Removes the rows of the `ties` from the `cells` that hold them.
subtract_ties <- function(cells, ties) {
  if (NROW(ties) == 0) {
    return(cells)
  }
  keys <- c(list_group_columns(cells), "lower", "upper")
  condition <- c(rep("==", length(keys) - 2), ">=", "<=")
  matches <- vctrs::vec_locate_matches(
    ties[keys], cells[keys],
    condition = condition, no_match = "drop"
  )
  columns <- intersect(c("size", "total", "square", "above_10", "above_100"), names(cells))
  index <- sort(unique(matches$haystack))
  removed <- rowsum(ties[matches$needles, columns, drop = FALSE], matches$haystack)
  cells[index, columns] <- cells[index, columns] - removed
  cells[cells$size > 0, ]
}
