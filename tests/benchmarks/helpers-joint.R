# Known densities of several variables. Each has a sampler `r`, a density `d` of a matrix's rows,
# and the `support` of every column.

# A mixture of normals or of Student's t, with random centres and covariances.
new_cluster_truth <- function(seed, size, count, separation, df = Inf, is_shared = FALSE) {
  set.seed(seed)
  weights <- prop.table(rgamma(count, 4))
  centres <- replicate(count, rnorm(size, 0, separation / sqrt(size)), simplify = FALSE)
  sample_root <- function() chol(rWishart(1, 2 * size + 2, diag(size))[, , 1] / (2 * size + 2))
  roots <- replicate(count, sample_root(), simplify = FALSE)
  if (is_shared) roots <- rep(roots[1], count)
  sample_part <- function(n, centre, root) {
    scales <- if (is.finite(df)) sqrt(df / rchisq(n, df)) else 1
    t(centre + t(scales * matrix(rnorm(n * size), n, size) %*% root))
  }
  evaluate_part <- function(centre, root, x) {
    distances <- colSums(backsolve(root, t(x) - centre, transpose = TRUE)^2)
    radial <- stats::df(distances / size, size, df) / size / distances^(size / 2 - 1)
    radial * gamma(size / 2) / pi^(size / 2) / prod(diag(root))
  }
  list(
    r = \(n) do.call(rbind, Map(sample_part, c(rmultinom(1, n, weights)), centres, roots)),
    d = \(x) c(mapply(evaluate_part, centres, roots, MoreArgs = list(x)) %*% weights),
    support = c(-Inf, Inf)
  )
}

# Each column has the distribution `name`, whose parameters follow from the previous column.
new_chain_truth <- function(size, name, start, get_parameters, support = c(-Inf, Inf)) {
  call_family <- function(kind, x, previous) {
    do.call(
      paste0(kind, name), c(list(x), if (is.null(previous)) start else get_parameters(previous))
    )
  }
  list(
    r = function(n) {
      step <- function(previous, index) call_family("r", n, previous)
      do.call(cbind, Reduce(step, 2:size, call_family("r", n, NULL), accumulate = TRUE))
    },
    d = function(x) {
      factors <- lapply(1:size, \(j) call_family("d", x[, j], if (j > 1) x[, j - 1]))
      Reduce(`*`, factors)
    },
    support = support
  )
}

joint_truths <- list(
  normal3 = new_cluster_truth(1, 3, 1, 0),
  clusters2 = new_cluster_truth(2, 2, 4, 4),
  clusters4 = new_cluster_truth(3, 4, 3, 4),
  shared8 = new_cluster_truth(4, 8, 4, 4, is_shared = TRUE),
  student3 = new_cluster_truth(5, 3, 2, 5, df = 4),
  student6 = new_cluster_truth(6, 6, 1, 0, df = 7),
  wave2 = new_chain_truth(2, "norm", list(0, 1), \(x) list(sin(2 * x), 0.4)),
  funnel2 = new_chain_truth(2, "norm", list(0, 1), \(x) list(0, exp(x / 2))),
  gamma4 = new_chain_truth(4, "gamma", list(2, 1), \(x) list(1.5 + x, 1.5), c(0, Inf)),
  beta2 = new_chain_truth(2, "beta", list(2, 2), \(x) list(1 + 4 * x, 3 - 1.5 * x), 0:1)
)
