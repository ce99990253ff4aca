# Schrijver's (1979) semidefinite bound on the size of an independent set: the largest sum of the
# entries of a matrix that is positive semidefinite and nonnegative, has trace one, and is zero
# on the edges. The alternating direction method of multipliers solves it.

# Beyond this, too few eigendecompositions fit in any useful time.
max_theta_vertex_count <- 1100

# Each iterate gives a valid bound. The search ends at `timeout` seconds, or once the bound is below
# `lower` + 1 or cannot fall to the next whole number.
compute_theta_bound <- function(is_adjacent, lower, timeout) {
  deadline <- proc.time()[["elapsed"]] + timeout
  count <- nrow(is_adjacent)
  edges <- which(is_adjacent & !diag(count))
  penalty <- count
  cone <- diag(1 / count, count)
  dual <- 0 * cone
  bound <- count
  while (count <= max_theta_vertex_count && bound >= lower + 1) {
    for (iteration in 1:5) {
      if (proc.time()[["elapsed"]] > deadline) {
        return(floor(bound))
      }
      primal <- constrain_theta_entries(cone + (dual + 1) / penalty, edges)
      previous <- cone
      cone <- remove_negative_eigenvalues(primal - dual / penalty)
      dual <- dual + penalty * (cone - primal)
    }
    bound <- min(bound, evaluate_theta_certificate(dual, edges))
    residuals <- c(
      norm(cone - primal, "F") / norm(cone, "F"),
      penalty * norm(cone - previous, "F") / norm(dual, "F")
    )
    if (isTRUE(residuals[1] < 1e-3 && floor(bound) < sum(primal) * (1 - 20 * residuals[1]))) break
    if (isTRUE(max(residuals) < 1e-7)) break
    penalty <- penalty * clamp_values((residuals[1] / (residuals[2] + 1e-12))^0.25, c(0.5, 2))
  }
  floor(bound)
}

# The nearest matrix that meets all the constraints but semidefiniteness.
constrain_theta_entries <- function(matrix, edges) {
  sorted <- sort(diag(matrix), decreasing = TRUE)
  diag(matrix) <- diag(matrix) - max((cumsum(sorted) - 1) / seq_along(sorted))
  matrix[edges] <- 0
  pmax(matrix, 0)
}

remove_negative_eigenvalues <- function(matrix) {
  decomposition <- eigen(matrix, symmetric = TRUE)
  is_positive <- decomposition$values > 0
  roots <- rep(sqrt(decomposition$values[is_positive]), each = nrow(matrix))
  tcrossprod(decomposition$vectors[, is_positive, drop = FALSE] * roots)
}

# If a symmetric matrix is at least one wherever there is no edge, then its largest eigenvalue is at
# least the size of any independent set.
evaluate_theta_certificate <- function(dual, edges) {
  matrix <- replace(pmax(-dual, 1), edges, -dual[edges])
  eigen(matrix, symmetric = TRUE, only.values = TRUE)$values[1] * (1 + 1e-9)
}
