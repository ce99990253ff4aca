# Distributions of a response given covariates. A truth has `covariates(n)`, a `support`, and the
# functions `r(data)`, `d(y, row)` and `p(y, row)`.

new_conditional_truth <- function(covariates, family, get_parameters, support = c(-Inf, Inf)) {
  call_family <- \(kind, first, data) do.call(
    paste0(kind, family), c(list(first), get_parameters(data))
  )
  list(
    covariates = covariates, support = support, r = \(data) call_family("r", nrow(data), data),
    d = \(y, row) call_family("d", y, row), p = \(y, row) call_family("p", y, row)
  )
}

# Two normals, the first of weight `w`, and Student's t with a location and a scale.
rpair <- function(n, w, m1, s1, m2, s2) ifelse(runif(n) < w, rnorm(n, m1, s1), rnorm(n, m2, s2))
dpair <- function(y, w, m1, s1, m2, s2) w * dnorm(y, m1, s1) + (1 - w) * dnorm(y, m2, s2)
ppair <- function(y, w, m1, s1, m2, s2) w * pnorm(y, m1, s1) + (1 - w) * pnorm(y, m2, s2)
rstudent <- function(n, m, s, df) m + s * rt(n, df)
dstudent <- function(y, m, s, df) dt((y - m) / s, df) / s
pstudent <- function(y, m, s, df) pt((y - m) / s, df)

sample_uniforms <- function(count) \(n) as.data.frame(matrix(runif(n * count), n))
sample_levels <- function(count) \(n) data.frame(g = factor(rep_len(seq_len(count), n)))

conditional_truths <- list(
  logistic_curve = new_conditional_truth(sample_uniforms(1), "norm", function(z) {
    list(3 * plogis(10 * z$V1 - 4), 0.4)
  }),
  funnel = new_conditional_truth(\(n) data.frame(V1 = rlnorm(n, 0, 0.6)), "student", function(z) {
    list(z$V1, 0.3 * z$V1, 4)
  }),
  gumbel_like = new_conditional_truth(sample_uniforms(2), "pair", function(z) {
    mean <- cos(4 * z$V1) + z$V2^2
    list(0.75, mean, 0.3, mean + 0.55, 0.55)
  }),
  crossing = new_conditional_truth(sample_uniforms(1), "pair", function(z) {
    list(0.6, 3 * z$V1 - 1, 0.25, 1 - z$V1, 0.35)
  }),
  switch = new_conditional_truth(sample_uniforms(1), "pair", function(z) {
    list(plogis(5 - 9 * z$V1), 0, 0.6, 2.5, 0.3)
  }),
  income = new_conditional_truth(
    \(n) cbind(sample_uniforms(1)(n), sample_levels(3)(n)), "gamma",
    \(z) list(c(2, 3, 5)[z$g], exp(-sin(3 * z$V1))), c(0, Inf)
  ),
  proportion = new_conditional_truth(sample_uniforms(2), "beta", function(z) {
    mean <- plogis(2 * z$V1 - 3 * z$V2^2)
    list(12 * mean, 12 * (1 - mean))
  }, c(0, 1)),
  three_arms = new_conditional_truth(sample_levels(3), "gamma", function(z) {
    list(c(1.5, 3, 6)[z$g], c(1, 1.5, 3)[z$g])
  }, c(0, Inf)),
  twelve_groups = new_conditional_truth(sample_levels(12), "student", function(z) {
    list(cos(3 * 1:12)[z$g], exp(sin(5 * 1:12) / 4)[z$g] / 2, 6)
  })
)
