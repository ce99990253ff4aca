fit_table_quickly <- function(x, ..., draws = 400) {
  control <- sampler_control(draws = draws, threads = 1)
  withr::with_seed(1, suppressWarnings(
    bayes_density(x, ..., control = control),
    classes = "bayesieve_unconverged"
  ))
}

# Two normal clusters with correlation 0.6, of shares 0.6 and 0.4. The factor depends on the
# cluster.
sample_cluster_table <- function(n) {
  withr::with_seed(n, {
    is_second <- runif(n) < 0.4
    a <- rnorm(n)
    data.frame(
      a = a + 6 * is_second, b = 0.6 * a + 0.8 * rnorm(n) - 3 * is_second,
      g = factor(ifelse(runif(n) < 0.2 + 0.6 * is_second, "u", "v"))
    )
  })
}

compute_cluster_density <- function(rows) {
  compute_part <- function(a, b, p) {
    dnorm(a) * dnorm(b, 0.6 * a, 0.8) * ifelse(rows$g == "u", p, 1 - p)
  }
  0.6 * compute_part(rows$a, rows$b, 0.2) + 0.4 * compute_part(rows$a - 6, rows$b + 3, 0.8)
}

# What a saved fit must give in every later release.
read_joint_results <- function(fit) {
  rows <- fit$arguments$x[1:3, ]
  list(
    band = predict(fit, rows), clusters = find_clusters(fit),
    marginal = density_draws(get_marginal(fit, 1), rows[[1]]),
    conditional = density_draws(get_conditional(fit, rows[1, 1, drop = FALSE]), rows)
  )
}
