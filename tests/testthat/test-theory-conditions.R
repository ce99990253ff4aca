get_condition_answers <- function(prior) check_consistency(prior)$conditions$answer
get_consistency_flags <- function(prior) unname(check_consistency(prior)$consistent)

test_that("a tree's conditions are exact at their boundaries", {
  build_tree <- function(exponent) polya_tree(polynomial_sequence(1, exponent))
  expect_equal(get_condition_answers(build_tree(1)), rep("fails", 3))
  expect_equal(get_condition_answers(build_tree(2)), c("holds", "fails", "fails"))
  expect_equal(get_condition_answers(build_tree(2.01)), c("holds", "holds", "fails"))
  expect_equal(
    get_condition_answers(polya_tree(geometric_sequence(1, 7.9))), c("holds", "holds", "fails")
  )
  expect_equal(get_condition_answers(polya_tree(geometric_sequence(1, 8))), rep("holds", 3))
  expect_equal(get_condition_answers(polya_tree(5)), rep("fails", 3))
  expect_equal(get_consistency_flags(build_tree(3)), c(TRUE, NA, TRUE))
  expect_equal(get_consistency_flags(build_tree(2)), c(NA, NA, NA))
  expect_equal(get_consistency_flags(polya_tree()), c(TRUE, NA, NA))
  expect_match(check_consistency(polya_tree(1, 4))$assumes, "each cell of level 4")
})

test_that("a plain function is undecidable, and a failed condition is not inconsistency", {
  expect_equal(get_condition_answers(polya_tree(function(k) k^3)), rep("cannot be decided", 3))
  expect_equal(
    get_condition_answers(exponential_series(function(j) 2^-j)), rep("cannot be decided", 2)
  )
  expect_equal(get_condition_answers(dirichlet_mixture()), "cannot be decided")
  expect_output(print(check_consistency(polya_tree(5))), "not decided.*does not show inconsistency")
})

test_that("a series' two summability conditions depend on its basis", {
  get_series_answers <- function(exponent, basis) {
    get_condition_answers(exponential_series(polynomial_sequence(1, exponent), basis))
  }
  expect_equal(get_series_answers(-1.5, "legendre"), c("fails", "fails"))
  expect_equal(get_series_answers(-3.5, "legendre"), c("holds", "fails"))
  expect_equal(get_series_answers(-3.6, "legendre"), c("holds", "holds"))
  expect_equal(get_series_answers(-2, "cosine"), c("holds", "fails"))
  expect_equal(get_series_answers(-2.1, "cosine"), c("holds", "holds"))
  expect_equal(get_consistency_flags(exponential_series()), rep(TRUE, 3))
})

test_that("a hierarchy's conditions compare its level probabilities with the space's entropy", {
  box <- parameter_space("exp", rate = 1:2)
  expect_equal(
    get_condition_answers(hierarchical_prior(box)), c("holds", "fails", "holds", "holds")
  )
  expect_equal(
    get_condition_answers(hierarchical_prior(box, polynomial_sequence(1, -2))), rep("holds", 4)
  )
  slow_decay_prior <- hierarchical_prior(
    box, polynomial_sequence(1, -1), geometric_sequence(1, 0.5)
  )
  expect_equal(get_condition_answers(slow_decay_prior), c("fails", "fails", "fails", "holds"))
  expect_equal(get_condition_answers(hierarchical_prior(smooth_space(1, 1, 1)))[3], "holds")
  expect_equal(
    get_condition_answers(hierarchical_prior(smooth_space(1, 0.5, 1)))[3:4], c("fails", "holds")
  )
  expect_equal(get_condition_answers(hierarchical_prior(box, c(0.2, 0.1))), rep("fails", 4))
  expect_equal(
    get_condition_answers(hierarchical_prior(box, \(j) 2^-j)), rep("cannot be decided", 4)
  )
  expect_equal(get_consistency_flags(jeffreys_prior(box)), c(TRUE, NA, NA))
  expect_equal(get_consistency_flags(jeffreys_prior("exp")), c(NA, NA, NA))
})
