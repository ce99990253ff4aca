# Values that were recorded on several grids.

# Divides each point's weight among the grids that hold it, in proportion to their probabilities of
# giving it. Returns the rows of `build_table()` for each grid's observations.
map_grids <- function(observations, build_table) {
  grids <- observations$grids
  if (is.null(grids)) {
    return(build_table(observations))
  }
  points <- observations$points
  step <- observations$rounding$width
  exposures <- cpp_compute_grid_exposures(points$value, step, grids)
  finest_exposure <- step * max(1 - sum(grids$probability), 0)
  exposures <- asplit(cbind(ifelse(rowSums(exposures) > 0, finest_exposure, 1), exposures), 2)
  widths <- c(step, grids$width)
  exposures <- Map(scale_extreme_exposures, exposures, pmax(widths / 2, step), list(points))
  total_exposure <- Reduce(`+`, exposures)
  tables <- Map(function(exposure, width) {
    points$weight <- points$weight * as.vector(exposure / total_exposure)
    observations$points <- vec_slice(points, points$weight > 0)
    observations$rounding$width <- width
    if (nrow(observations$points) > 0) build_table(observations)
  }, exposures, widths)
  do.call(vec_rbind, tables)
}

# At the two extreme points the density is far from level, so each grid's exposure there is scaled
# by the rate of other values within its `radius`.
scale_extreme_exposures <- function(exposure, radius, points) {
  for (index in c(1, nrow(points))) {
    is_near <- abs(points$value - points$value[index]) <= 1.001 * radius
    other_count <- sum(points$count[is_near]) - points$count[index]
    exposure[index] <- exposure[index] * if (radius > 0) (other_count + 0.01) / radius else 1
  }
  exposure
}
