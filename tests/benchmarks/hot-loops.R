# The time of the samplers' innermost loops, as a multiple of the processor's limit. The limit is
# the time that a loop's multiplications alone would take, at the measured peak rate of
# multiply-adds. It needs AVX2. Tables have four columns, and the conditional mixture has two
# components and eight coefficients for each predictor.
#
#   Rscript tests/benchmarks/hot-loops.R

source("tests/benchmarks/helpers.R")
Sys.setenv(PKG_CPPFLAGS = paste0("-std=c++17 -I", shQuote(normalizePath("src"))))
Rcpp::sourceCpp("tests/benchmarks/hot-loops.cpp")

# For one vector of rows, as counted in src/simd/.
multiplication_counts <- list(
  univariate = c(
    compute_densities = 18, compute_probabilities = 36, sum_weighted_logs = 12, combine_vectors = 4,
    add_point_densities = 10, sum_point_scores = 5, add_cell_probabilities = 18
  ),
  joint = c(compute_scale_mixtures = 58, add_weighted_moments = 19),
  conditional = c(
    compute_row_log_densities = 107, add_matrix_product = 8, add_transposed_product = 8
  )
)

times <- time_routines()
counts <- unlist(unname(multiplication_counts))
save_results(data.frame(
  sampler = rep(names(multiplication_counts), lengths(multiplication_counts)), loop = names(counts),
  multiplications = counts, nanoseconds = times[names(counts)],
  over_limit = times[names(counts)] / (counts * times[["peak"]])
), "hot-loops")
