# An atom is a value with a point mass. The atoms' probabilities are independent of the continuous
# part, in the prior and in the likelihood, so the two are fitted separately.

max_atom_count <- 10

# For each of `x`, the index of the greatest of the sorted `values` that is not above it, allowing
# for a run of floating-point errors of size `noise`.
find_nearest_values <- function(x, values, noise) {
  findInterval(x + 32 * noise, values)
}

# The index of each atom among the `points`, or NA.
match_atoms <- function(atoms, points, noise) {
  if (length(atoms) == 0 || nrow(points) == 0) {
    return(rep(NA_integer_, length(atoms)))
  }
  index <- find_nearest_values(atoms, points$value, noise)
  index[index == 0] <- NA
  replace(index, which(atoms - points$value[index] > 32 * noise), NA)
}

remove_atoms <- function(points, atoms, noise) {
  index <- match_atoms(atoms, points, noise)
  if (all(is.na(index))) points else vec_slice(points, -index[!is.na(index)])
}

parse_atoms <- function(atoms, frame, call) {
  atoms <- sort(unique(as_numbers(atoms, frame$unit, "atoms", call)), na.last = TRUE)
  limits <- frame$truncation_limits
  is_observable <- is.finite(atoms) & atoms >= limits[1] & atoms <= limits[2]
  if (!all(is_observable) || length(atoms) > max_atom_count) {
    raise_error(
      "{.arg atoms} must be at most {max_atom_count} finite values that could be observed.", call
    )
  }
  atoms
}
