# Reads a table of several variables. A column's description has its `levels` if it is categorical,
# and otherwise its `unit`, `domain`, `rounding` and `transform`. Numbers that take two values are
# categorical, and their `gap` is the distance between those. A numeric column with `atoms` is also
# a factor, whose last level is the continuous part. At an atom its number is missing.

max_table_column_count <- 60
max_factor_level_count <- 200

is_joint_input <- function(x) {
  NCOL(x) > 1 && !inherits(x, c("Surv", "bayesieve_intervals", "table"))
}

# A plain data frame with unique names, in which text is a factor.
parse_table <- function(x, arg, call) {
  check_requirement(is.data.frame(x) || is.matrix(x), x, "a data frame or a matrix", arg, call)
  x <- as.data.frame(x)
  columns <- Map(as.list(x), names(x), f = function(column, name) {
    load_class_methods(column, call)
    if (inherits(column, "POSIXlt")) column <- as.POSIXct(column)
    if (!is.atomic(column) || NCOL(column) > 1) {
      raise_error(
        "The column {.var {name}} must be a vector, not {.obj_type_friendly {column}}.", call
      )
    }
    dim(column) <- NULL
    if (is.character(column)) factor(column) else column
  })
  invalid <- unique(names(x)[duplicated(names(x)) | names(x) %in% c("", NA)])
  if (length(invalid) > 0) {
    raise_error("Each column of {.arg {arg}} needs its own name, unlike {.val {invalid}}.", call)
  }
  new_data_frame(columns, nrow(x))
}

check_table_width <- function(x, call) {
  if (ncol(x) > max_table_column_count) {
    raise_error(c(
      "{.arg x} has {ncol(x)} columns, and the limit is {max_table_column_count}.",
      i = "Choose some, or reduce them with {.fn prcomp}."
    ), call)
  }
}

# The `row_id` and `weight` of the rows that are fitted, their `weight_type`, and the numbers of
# observations that are present and missing.
select_table_rows <- function(table, arguments, call) {
  is_empty <- find_empty_rows(table)
  rows <- list(row_id = seq_len(nrow(table)))
  rows$weight <- parse_weights(arguments$weights, replace(rows$row_id, is_empty, NA), call)
  if (any(is_empty) && !arguments$na.rm) {
    raise_error(c(
      "{.arg x} has {sum(is_empty)} row{?s} in which every entry is missing.",
      i = "Use {.code na.rm = TRUE} to drop {cli::qty(sum(is_empty))}{?it/them}."
    ), call)
  }
  rows <- lapply(rows, `[`, !is_empty & (rows$weight %||% 1) > 0)
  is_cross_table <- !any(vapply(table, is.numeric, TRUE))
  weight_type <- resolve_weight_type(arguments$weight_type, rows, call, is_cross_table)
  count <- if (identical(weight_type, "frequency")) sum(rows$weight) else length(rows$row_id)
  rows <- apply_weight_type(rows, weight_type, call)
  rows <- new_table(row_id = rows$row_id, weight = rows$weight %||% rep(1, length(rows$row_id)))
  if (identical(weight_type, "sampling")) {
    keys <- c(table[rows$row_id, sort(names(table), method = "radix")], list(rows$weight))
    rows <- resample_light_rows(vec_slice(rows, order(rank_distinct_rows(keys))))
  }
  c(rows, list(weight_type = weight_type, observation_count = count, missing_count = sum(is_empty)))
}

# The description of a categorical column, or NULL. `rows` are those that are fitted.
describe_levels <- function(column, name, rows, call) {
  values <- column[rows][!is.na(column[rows])]
  levels <- sort(unique(values))
  if (length(levels) < 2) {
    raise_error(c(
      "The column {.var {name}} has {if (length(levels) == 0) 'no values' else 'only one value'}.",
      i = "Remove it from the table."
    ), call)
  }
  if (!is.factor(column) && !is.logical(column)) {
    numbers <- as_numbers(utils::head(levels, 3), get_unit(column), name, call)
    is_binary <- length(numbers) == 2 && all(is.finite(numbers))
    return(if (is_binary) list(levels = levels, gap = diff(numbers)))
  }
  if (length(levels) > min(max_factor_level_count, max(length(values) - 1, 2))) {
    raise_error(c(
      "The column {.var {name}} has {length(levels)} levels in {length(values)} rows. A factor
       needs fewer levels than rows, and at most {max_factor_level_count}.",
      i = "If it is an identifier, remove it. If it holds numbers or dates, convert it."
    ), call)
  }
  # A level whose rows have no weight is still a level.
  list(levels = sort(unique(column)))
}

is_categorical <- function(columns) {
  vapply(columns, \(column) !is.null(column$levels), TRUE)
}

# `table` has the numeric columns of the fitted rows. A density needs them to span every dimension.
check_table_rank <- function(table, call) {
  if (nrow(table) <= ncol(table)) {
    raise_error(
      "{.arg x} has {ncol(table)} numeric columns, and needs more rows than that,
       not {nrow(table)}.",
      call
    )
  }
  values <- stats::na.omit(vapply(table, as.double, double(nrow(table))))
  if (vctrs::vec_unique_count(values) <= ncol(table) + 1) {
    if (ncol(table) > 2) check_table_rank(table[-which.max(colSums(is.na(table)))], call)
    return(invisible())
  }
  scores <- apply(values, 2, function(x) {
    deviations <- x - stats::median(x)
    deviations / max(stats::median(abs(deviations[deviations != 0])), 1e-300, na.rm = TRUE)
  })
  # Each row has unit length, so that an outlier cannot make two columns look proportional.
  scores <- cbind(scores, 1) / sqrt(1 + rowSums(scores^2))
  decomposition <- svd(scale(scores, FALSE, pmax(sqrt(colSums(scores^2)), 1e-300)), nu = 0)
  loadings <- decomposition$v[seq_along(table), decomposition$d < 1e-5, drop = FALSE]
  names <- names(table)[rowSums(abs(loadings)) > 1e-3]
  if (length(names) > 1) {
    raise_error(c(
      "The columns {.var {names}} have no joint density: one is a linear function of the others.",
      i = "Remove one of them."
    ), call)
  }
}

# The element of a `support` or `rounding` for each column. One that has no names applies to all.
expand_column_setting <- function(setting, names, arg, call) {
  if (is.list(setting) && is.null(names(setting)) && length(setting) == length(names)) {
    names(setting) <- names
  }
  if (!is.list(setting) && is.null(names(setting))) {
    return(stats::setNames(rep(list(setting), length(names)), names))
  }
  unknown <- setdiff(rlang::names2(setting), names)
  if (length(unknown) > 0) {
    raise_error(
      "{.arg {arg}} must be named by the columns of {.arg x}, unlike {.val {unknown}}.", call
    )
  }
  as.list(setting)
}

# The mean `value` and the `variance` on the real line of each row of the observations' frame, over
# the cell that it stands for. An exact tie gets the gap to its neighbour as its cell.
compute_cell_moments <- function(observations, transform) {
  points <- observations$points
  is_recorded <- lengths(observations[c("heaped_intervals", "grids")]) > 0
  cells <- build_point_parts(observations, c("heaps", "grids")[is_recorded]) %||%
    vctrs::vec_cbind(build_point_intervals(observations), point = seq_len(nrow(points)))
  ties <- which(cells$lower == cells$upper & points$count[cells$point] > 1)
  radius <- compute_nearest_gaps(points$value, cells$point[ties]) / 2
  cells$lower[ties] <- pmax(cells$lower[ties] - radius, transform$support[1])
  cells$upper[ties] <- pmin(cells$upper[ties] + radius, transform$support[2])
  is_exact <- cells$lower == cells$upper
  widths <- (cells$upper - cells$lower)[!is_exact]
  z <- matrix(0, nrow(cells), 3)
  z[is_exact, ] <- apply_transform(
    transform, clamp_values(cells$lower[is_exact], transform$interior)
  )
  nodes <- cells$lower[!is_exact] + outer(widths, (1 + sqrt(0.6) * -1:1) / 2)
  z[!is_exact, ] <- apply_transform(transform, c(nodes))
  average <- function(values) {
    sum_by_group(cells$weight * values %*% c(5, 8, 5) / 18, cells$point) /
      sum_by_group(cells$weight, cells$point)
  }
  means <- average(z)
  variances <- average((z - means[cells$point])^2) * (sum_by_group(1 - is_exact, cells$point) > 0)
  # The index of an atom is beyond the points, and gives NA.
  index <- compute_row_index(observations)
  list(value = means[index], variance = replace(variances[index], index > length(means), 0))
}

# The rows of `table` as src/mixture/joint/terms.h reads them, with each row's `log_jacobian`, which
# is -Inf outside the support. A column that `table` lacks is missing.
encode_table <- function(table, columns, arg, call) {
  parts <- Map(columns, names(columns), f = function(column, name) {
    values <- table[[name]] %||% rep(NA, nrow(table))
    if (is.null(column$levels)) {
      encode_numbers(as_numbers(values, column$unit, name, call), column)
    } else {
      encode_levels(values, column, name, arg, call)
    }
  })
  bind_rows <- function(field) {
    rows <- Filter(Negate(is.null), lapply(parts, `[[`, field))
    matrix(as.double(unlist(rows)), length(rows), nrow(table), byrow = TRUE)
  }
  values <- bind_rows("value")
  levels <- bind_rows("level") + compute_level_offsets(columns) - 1
  list(
    values = values, variances = array(0, dim(values)),
    levels = array(as.integer(replace(levels, is.na(levels), -1)), dim(levels)),
    weights = rep(1, nrow(table)), log_jacobian = colSums(bind_rows("log_jacobian"))
  )
}

# The number of levels of each column that has some, by name.
count_levels <- function(columns) {
  counts <- vapply(columns, \(x) length(x$levels) + length(x$atoms) + (length(x$atoms) > 0), 0L)
  counts[counts > 0]
}

compute_level_offsets <- function(columns) {
  cumsum(count_levels(columns)) - count_levels(columns)
}

encode_numbers <- function(x, column) {
  transform <- column$transform
  level <- replace(rep(length(column$atoms) + 1, length(x)), is.na(x), NA)
  for (index in seq_along(column$atoms)) {
    is_atom <- which(abs(x - column$atoms[index]) <= 1e-12 * abs(column$atoms[index]))
    level[is_atom] <- index
    x[is_atom] <- NA
  }
  is_present <- !is.na(x)
  points <- x[is_present]
  image <- apply_transform_with_jacobian(transform, clamp_values(points, transform$interior))
  is_outside <- !is.finite(image$z) | points != clamp_values(points, transform$support)
  log_jacobians <- ifelse(is_outside, -Inf, image$log_jacobian)
  list(
    value = replace(x, is_present, ifelse(is_outside, 0, clamp_values(image$z, c(-1e8, 1e8)))),
    level = if (length(column$atoms) > 0) level,
    log_jacobian = replace(double(length(x)), is_present, log_jacobians)
  )
}

# Each of two numbers stands for a cell as wide as their gap.
encode_levels <- function(values, column, name, arg, call) {
  if (is.null(column$gap)) {
    check_known_values(values, column$levels, name, arg, call)
    index <- match(as.character(values), as.character(column$levels))
    return(list(level = index, log_jacobian = double(length(index))))
  }
  x <- as_numbers(values, get_unit(column$levels), name, call)
  index <- floor((x - as.double(column$levels[1])) / column$gap + 1.5)
  list(level = clamp_values(index, 1:2), log_jacobian = log(index %in% c(1, 2, NA)))
}

slice_encoded_rows <- function(rows, index) {
  lapply(rows, \(part) if (is.matrix(part)) part[, index, drop = FALSE] else part[index])
}

find_empty_rows <- function(table) Reduce(`&`, lapply(table, is.na))
