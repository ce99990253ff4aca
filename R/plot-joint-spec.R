# What a plot shows of a joint fit. A spec has `panels`, each with its `row` and `column` variables,
# and tables that refer to a `panel` by index: `points`, `contours` and the marginal `curves`.

max_plotted_variable_count <- 6

build_joint_spec <- function(fit, type, variables, mass, level, call = caller_env()) {
  check_level(level, call = call)
  mass <- as_probabilities(mass, "mass", call)
  names <- choose_plotted_variables(fit, variables, call)
  marginals <- lapply(rlang::set_names(names), \(name) get_marginal(fit, name))
  values <- lapply(fit$arguments$x[names], \(x) as_numbers(x, get_unit(x)))
  ranges <- Map(choose_column_range, marginals, values)
  pairs <- which(lower.tri(diag(length(names)), diag = length(names) != 2), arr.ind = TRUE)
  panels <- new_table(row = names[pairs[, 1]], column = names[pairs[, 2]])
  bind_panels <- function(is_selected, build_table) {
    vec_rbind(!!!lapply(which(is_selected), function(panel) {
      vctrs::vec_cbind(build_table(panels$column[panel], panels$row[panel]), panel = panel)
    }))
  }
  marks <- build_row_marks(fit, type)
  is_pair <- panels$row != panels$column
  fit$posterior <- subsample_joint_draws(fit$posterior, 200)
  list(
    panels = panels, ranges = ranges, units = lapply(marginals, `[[`, "unit"),
    points = bind_panels(is_pair, function(x, y) {
      stats::na.omit(
        vctrs::vec_cbind(marks, x = values[[x]][marks$row], y = values[[y]][marks$row])
      )
    }),
    contours = bind_panels(
      is_pair, \(x, y) build_contours(get_marginal(fit, c(x, y)), ranges, mass)
    ),
    curves = bind_panels(
      !is_pair, \(x, y) build_marginal_curve(marginals[[x]], ranges[[x]], level)
    ),
    groups = levels(marks$group)
  )
}

choose_plotted_variables <- function(fit, variables, call) {
  numerics <- names(fit$columns)[!is_categorical(fit$columns)]
  names <- if (is.null(variables)) {
    utils::head(numerics, max_plotted_variable_count)
  } else {
    match_variables(variables, fit, "variables", call)
  }
  if (length(names) == 0 || !all(names %in% numerics)) {
    raise_error(c(
      "A plot shows numeric columns with more than two values.",
      i = "For the levels of another, use {.code predict(get_marginal(fit, name))}."
    ), call)
  }
  names
}

# That of the marginal's plot, with all the data unless they lie far beyond it.
choose_column_range <- function(marginal, values) {
  limits <- choose_fit_range(marginal)
  far_limits <- limits + c(-0.5, 0.5) * diff(limits)
  range(limits, values[which(values > far_limits[1] & values < far_limits[2])])
}

# At most a few thousand fitted rows, with the `group` that colours each.
build_row_marks <- function(fit, type) {
  rows <- subsample_rows(fit$rows, 3000)
  if (type == "density") {
    return(
      new_table(
        row = rows, group = factor(rep("", length(rows))), is_uncertain = logical(length(rows))
      )
    )
  }
  clusters <- find_clusters(fit, vec_slice(fit$arguments$x, rows))
  new_table(row = rows, group = factor(clusters$cluster), is_uncertain = clusters$probability < 0.9)
}

# The boundaries of the smallest regions that hold each `mass`, for a fit of two columns.
build_contours <- function(fit, ranges, mass) {
  axes <- lapply(ranges[names(fit$columns)], \(range) seq(range[1], range[2], length.out = 90))
  # An atom's probability is not a density, so the contours describe only the continuous part.
  drop_atom_values <- function(table) {
    Map(\(x, column) replace(x, x %in% column$atoms, NA), table, fit$columns)
  }
  density <- dpredictive(expand.grid(axes, KEEP.OUT.ATTRS = FALSE), fit)
  density[!stats::complete.cases(expand.grid(drop_atom_values(axes)))] <- NA
  sample <- sample_threshold_rows(fit)
  sample <- sample[stats::complete.cases(drop_atom_values(sample)), ]
  heights <- stats::quantile(dpredictive(sample, fit), 1 - mass, names = FALSE)
  lines <- grDevices::contourLines(axes[[1]], axes[[2]], matrix(density, 90), levels = heights)
  vec_rbind(
    new_table(x = double(), y = double(), line = integer()),
    !!!Map(\(line, index) data.frame(x = line$x, y = line$y, line = index), lines, seq_along(lines))
  )
}

# A marginal density, scaled to the height of a panel whose axis has the variable's `range`.
build_marginal_curve <- function(marginal, range, level) {
  curve <- predict_curve(
    marginal, seq(range[1], range[2], length.out = 200), "density", level, "pointwise"
  )
  height <- min(max(curve$upper), 1.6 * max(curve$estimate))
  curve[-1] <- lapply(curve[-1], \(y) range[1] + diff(range) * pmin(y / height, 1))
  curve
}
