# An encoder maps one covariate to the columns of a design.

build_encoder <- function(column, weights, basis_size) {
  if (is.factor(column)) {
    return(list(level_count = nlevels(column)))
  }
  if (is.matrix(column)) {
    moments <- stats::cov.wt(column, weights, method = "ML")
    sds <- sqrt(diag(moments$cov))
    return(list(means = moments$center, scales = replace(sds, sds == 0, 1), sds = double()))
  }
  distinct <- aggregate_intervals(new_intervals(as.double(column), weight = weights))
  proportions <- prop.table(distinct$weight)
  encoder <- estimate_location_scale(distinct)
  compressed <- compress_outliers((distinct$lower - encoder$location) / encoder$scale)
  encoder$means <- sum(proportions * compressed)
  encoder$scales <- sqrt(sum(proportions * (compressed - encoder$means)^2))
  x <- (compressed - encoder$means) / encoder$scales
  c(encoder, build_smooth_basis(x, proportions, min(basis_size, length(x) - 2)))
}

# The identity within a few scales, and logarithmic beyond. One far value would otherwise fix a
# slope, and take all the knots.
compress_outliers <- function(x) {
  limit <- 6
  excess <- pmax(abs(x) - limit, 0)
  sign(x) * (pmin(abs(x), limit) + log1p(excess))
}

# The nonlinear part of a natural cubic spline at the sorted points `x`. The `rotation` makes its
# columns orthonormal under the weights `proportions`, and orthogonal to a line. A penalty on
# curvature then gives them independent `sds`, which decrease and whose squares sum to one.
build_smooth_basis <- function(x, proportions, size) {
  if (size < 1) {
    return(list(sds = double()))
  }
  # Knots are even in the mean of the value and its rank, so gaps and dense regions both get some.
  positions <- (x - x[1]) / diff(range(x)) + 2 * (seq_along(x) - 1) / (length(x) - 1)
  knots <- stats::approx(positions, x, seq(0, 3, length.out = size + 2), rule = 2)$y
  columns <- evaluate_cardinal_splines(knots, x)
  line <- cbind(1, x)
  projection <- crossprod(line * proportions, columns)
  gram <- crossprod((columns - line %*% projection) * sqrt(proportions))
  midpoints <- knots[-1] - diff(knots) / 2
  # Simpson's rule is exact for the square of a piecewise linear curvature.
  rule_weights <- c(c(diff(knots), 0) + c(0, diff(knots)), 4 * diff(knots)) / 6
  curvatures <- evaluate_cardinal_splines(knots, c(knots, midpoints), 2)
  root <- backsolve(chol(crossprod(curvatures * sqrt(rule_weights))), diag(size))
  eigen <- eigen(crossprod(root, gram %*% root), symmetric = TRUE)
  index <- which(eigen$values > 1e-12 * eigen$values[1])
  rotation <- sweep(root %*% eigen$vectors[, index], 2, sqrt(eigen$values[index]), `/`)
  list(
    knots = knots, rotation = rbind(-projection %*% rotation, rotation),
    sds = sqrt(prop.table(eigen$values[index]))
  )
}

# The natural splines that are one at an interior knot and zero at all other knots.
evaluate_cardinal_splines <- function(knots, x, derivative = 0) {
  columns <- vapply(seq_along(knots)[-c(1, length(knots))], function(index) {
    stats::splinefun(knots, seq_along(knots) == index, "natural")(x, derivative)
  }, x)
  matrix(columns, length(x))
}

# The `linear` and `smooth` columns of a numeric covariate.
apply_encoder <- function(encoder, column) {
  if (is.factor(column)) {
    return(NULL)
  }
  if (!is.matrix(column)) {
    column <- cbind(compress_outliers((as.double(column) - encoder$location) / encoder$scale))
  }
  linear <- t((t(column) - encoder$means) / encoder$scales)
  smooth <- if (length(encoder$sds) == 0) {
    matrix(0, nrow(linear), 0)
  } else {
    cbind(1, linear, evaluate_cardinal_splines(encoder$knots, c(linear))) %*% encoder$rotation
  }
  list(linear = linear, smooth = smooth)
}
