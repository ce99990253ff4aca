# Bounds on packing numbers. The finite spaces get ten seconds each. They are binary codes, and
# Sloane's graphs of codes that correct one deletion or one transposition. `known` is the optimum.
#
#   Rscript tests/benchmarks/packings.R

library(bayesieve)
source("tests/benchmarks/helpers.R")

list_words <- function(length) as.matrix(expand.grid(rep(list(0:1), length)))

# Two words are at distance 1 if `corrupt(word)` gives them a common result, and otherwise at 2.
build_confusion_distances <- function(length, corrupt) {
  results <- apply(list_words(length), 1, corrupt, simplify = FALSE)
  incidence <- table(rep(seq_along(results), lengths(results)), unlist(results))
  (2 - (tcrossprod(incidence) > 0)) * (1 - diag(length(results)))
}

delete_bit <- function(word) vapply(seq_along(word), \(i) paste(word[-i], collapse = ""), "")

transpose_bits <- function(word) {
  swap <- function(i) paste(replace(word, i + 0:1, word[i + 1:0]), collapse = "")
  c(paste(word, collapse = ""), vapply(seq_len(length(word) - 1), swap, ""))
}

measure_finite <- function(name, distances, eps, known) {
  data.frame(space = name, packing_number(finite_space(distances), eps, time_limit = 10)[-1], known)
}

measure_family <- function(name, ...) {
  space <- parameter_space(name, ...)
  data.frame(space = paste(name, "at 0.02"), packing_number(space, 0.02)[-1], known = NA)
}

save_results(rbind(
  measure_finite("length 8, distance 3", dist(list_words(8), "manhattan"), 3, 20),
  measure_finite("length 8, distance 4", dist(list_words(8), "manhattan"), 4, 16),
  measure_finite("length 9, distance 4", dist(list_words(9), "manhattan"), 4, 20),
  measure_finite("1dc.256", build_confusion_distances(8, delete_bit), 2, 30),
  measure_finite("1dc.512", build_confusion_distances(9, delete_bit), 2, 52),
  measure_finite("1tc.256", build_confusion_distances(8, transpose_bits), 2, 63),
  measure_family("norm", mean = c(0, 4), sd = c(0.5, 2)),
  measure_family("gamma", shape = c(1, 6), rate = c(0.5, 3)),
  measure_family("beta", shape1 = c(0.5, 5), shape2 = c(0.5, 5)),
  measure_family("weibull", shape = c(1, 3), scale = c(0.5, 2))
), "packings")
