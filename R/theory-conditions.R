#' Which consistency theorems cover a prior
#'
#' Checks the sufficient conditions of Walker and Hjort (2001) and of Ghosal, Ghosh and Ramamoorthi
#' (1997), and says what follows for the tempered posterior, the ordinary posterior and the
#' predictive density. Each condition `"holds"`, `"fails"` or `"cannot be decided"`.
#'
#' No finite sum shows that a series converges, so a condition on a plain function cannot be
#' decided. Give a [polynomial_sequence()] or a [geometric_sequence()] for an exact result.
#'
#' The conditions are sufficient, not necessary. One that fails leaves consistency open, and does
#' not show inconsistency. The theorems are for a fixed prior, so they do not cover a centre or
#' scale that is learned from the data.
#'
#' @param prior A prior.
#' @returns An object that prints. Its `conditions` is a data frame with columns `condition`,
#'   `statement` and `answer`. Its `consistent` is `TRUE` or `NA` for each of `tempered`,
#'   `ordinary`, and `predictive`, which is that of the ordinary posterior. `assumes` is what the
#'   truth must satisfy.
#' @inherit bayes_density references
#' @examples
#' check_consistency(polya_tree(polynomial_sequence(1, 3)))
#' check_consistency(exponential_series(polynomial_sequence(1, -2)))
#' check_consistency(hierarchical_prior(smooth_space(2, 1, 10)))
#' @export
check_consistency <- function(prior) {
  prior <- validate_prior(prior, example = "polya_tree()")
  result <- evaluate_conditions(prior)
  consistent <- c(
    tempered = result$tempered, ordinary = result$ordinary,
    predictive = result$ordinary || isTRUE(result$predictive)
  )
  structure(
    list(
      prior = format(prior), conditions = do.call(rbind, result$conditions),
      consistent = consistent | NA, assumes = result$assumes
    ),
    class = "bayesieve_consistency"
  )
}

#' @export
print.bayesieve_consistency <- function(x, ...) {
  conditions <- x$conditions
  lines <- paste0(format(conditions$answer), "  ", conditions$statement)
  names(lines) <- conditions$condition
  write_fields(paste("Sufficient conditions for:", x$prior), lines)
  verdicts <- ifelse(is.na(x$consistent), "not decided by these conditions", "consistent")
  names(verdicts) <- c(
    "Tempered posterior and its predictive", "Ordinary posterior", "Ordinary predictive"
  )
  write_fields("\nIn Hellinger distance:", verdicts)
  writeLines(c("", strwrap(paste0("This assumes that ", x$assumes, "."))))
  if (any(conditions$answer == "fails")) {
    writeLines("A sufficient condition that fails does not show inconsistency.")
  }
  if (any(conditions$answer == "cannot be decided" & startsWith(conditions$statement, "sum of"))) {
    writeLines("polynomial_sequence() and geometric_sequence() make conditions on sums decidable.")
  }
  invisible(x)
}

# Returns a list of `conditions`; whether they show the `tempered` and `ordinary` posteriors to be
# consistent, and perhaps the ordinary `predictive` alone; and what that `assumes`. NA stands for
# "cannot be decided".
evaluate_conditions <- function(prior) {
  UseMethod("evaluate_conditions")
}

new_condition_row <- function(condition, statement, holds) {
  answer <- c("fails", "holds", "cannot be decided")[match(holds, c(FALSE, TRUE, NA))]
  data.frame(condition, statement, answer)
}

new_kl_condition_row <- function(holds) {
  statement <- "every Kullback-Leibler neighbourhood of the truth has prior mass"
  new_condition_row("Condition (A)", statement, holds)
}

# A sequence grows as k^exponent * ratio^k. Both are NA if that is not known.
get_sequence_growth <- function(sequence) {
  default <- c(exponent = 0, ratio = 1) * if (is_number(sequence)) 1 else NA
  as.list(attr(sequence, "growth") %||% default)
}

# Whether the sum of k^index_power * term^power is finite.
is_summable <- function(growth, power = 1, index_power = 0) {
  ratio <- growth$ratio^power
  ratio < 1 | (ratio == 1 & growth$exponent * power + index_power < -1)
}

#' @export
evaluate_conditions.default <- function(prior) {
  list(
    conditions = list(new_kl_condition_row(NA)), tempered = NA, ordinary = NA,
    assumes = paste(
      "the data are independent. The tempered posterior is consistent at any truth that meets (A)"
    )
  )
}

#' @export
evaluate_conditions.bayesieve_comb_prior <- function(prior) {
  list(
    conditions = list(new_kl_condition_row(TRUE)), tempered = TRUE, ordinary = NA,
    assumes = "the truth is uniform"
  )
}

#' @export
evaluate_conditions.bayesieve_parameter_prior <- function(prior) {
  is_given <- inherits(prior, "bayesieve_given_prior")
  is_proper <- is.finite(get_log_normaliser(prior)$value)
  list(
    conditions = list(
      new_kl_condition_row(if (is_given) NA else TRUE),
      new_condition_row("Proper prior", "the prior has a finite integral", is_proper),
      new_condition_row(
        "Theorem 3", "the maximised likelihood ratio grows more slowly than any exponential", NA
      )
    ),
    tempered = !is_given && is_proper, ordinary = NA,
    assumes = paste(
      "the truth is a member within the space, at which the Kullback-Leibler divergence is",
      "continuous"
    )
  )
}

#' @export
evaluate_conditions.bayesieve_polya_tree <- function(prior) {
  a <- prior$arguments[["a"]]
  depth <- prior$arguments$depth
  growth <- if (is.null(depth)) {
    get_sequence_growth(a %||% polynomial_sequence(1e-3, 3))
  } else {
    list(exponent = 0, ratio = Inf)
  }
  has_kl_support <- is_summable(growth, -0.5)
  grows_eightfold <- growth$ratio > 8 | (growth$ratio == 8 & growth$exponent >= 0)
  list(
    conditions = list(
      new_condition_row(
        "Kraft", "sum of 1 / a_k is finite, so the tree has a density", is_summable(growth, -1)
      ),
      new_condition_row("Condition (B)", "sum of 1 / sqrt(a_k) is finite", has_kl_support),
      new_condition_row("Growth 8^k", "a_k grows at least as 8^k", grows_eightfold)
    ),
    # The identity that extends the result to the ordinary predictive needs fixed shapes.
    tempered = has_kl_support, ordinary = grows_eightfold,
    predictive = has_kl_support && !is.null(a),
    assumes = if (is.null(depth)) {
      "the truth has a finite Kullback-Leibler divergence from the centre"
    } else {
      paste0(
        "the truth is a constant times the centre within each cell of level ", depth,
        ", where the tree stops"
      )
    }
  )
}

#' @export
evaluate_conditions.bayesieve_exponential_series <- function(prior) {
  tau <- prior$arguments$tau
  growth <- if (is.function(tau)) get_sequence_growth(tau) else list(exponent = 0, ratio = 0)
  # The maxima of the j-th basis function and of its derivative grow as these powers of j.
  index_powers <- list(legendre = c(0.5, 2.5), cosine = 0:1)[[prior$arguments$basis]]
  is_finite <- is_summable(growth, 1, index_powers)
  list(
    conditions = list(
      new_condition_row("Values", "sum of tau_j sup |phi_j| is finite", is_finite[1]),
      new_condition_row("Slopes", "sum of tau_j sup |phi_j'| is finite", is_finite[2])
    ),
    tempered = is_finite[1], ordinary = all(is_finite),
    assumes = if (is.numeric(tau)) {
      sprintf("the truth is in the family of these %d terms", length(tau))
    } else {
      "the log of the truth over the centre is bounded and continuous"
    }
  )
}

#' @export
evaluate_conditions.bayesieve_hierarchical_prior <- function(prior) {
  eps <- get_sequence_growth(prior$eps)
  lambda <- get_sequence_growth(prior$lambda)
  space <- prior$space
  is_infinite <- is.infinite(prior$level_count)
  eps_vanishes <- is_infinite & (eps$ratio < 1 | eps$exponent < 0)
  # log D(eps) grows as eps^-alpha, or as log(1 / eps), or is bounded.
  alpha <- if (inherits(space, "bayesieve_smooth_space")) 1 / (space$r + space$m) else 0
  has_sublinear_entropy <- inherits(space, "bayesieve_finite_space") |
    (eps$ratio == 1 & -eps$exponent * alpha < 1)
  # The level whose eps is n^-order must have a weight that is not exponentially small in n.
  has_weight_at_order <- function(order) {
    eps_vanishes & alpha * order < 1 & (lambda$ratio == 1 | eps$ratio < 1 | -eps$exponent > order)
  }
  is_eps_summable <- is_infinite & is_summable(eps, 1, 0.5)
  has_subexponential_weights <- is_infinite & lambda$ratio == 1 & has_sublinear_entropy
  list(
    conditions = list(
      new_condition_row("Theorem 8.4.1", "sum of sqrt(j) eps_j is finite", is_eps_summable),
      new_condition_row(
        "(8.24)", "lambda_j / D(eps_j) falls more slowly than any exponential",
        has_subexponential_weights
      ),
      new_condition_row(
        "Remark 8.4.1", "the same along a subsequence, with log D(eps) below eps^(-2/3)",
        has_weight_at_order(1.5)
      ),
      new_condition_row(
        "In probability", "the remark's weaker form, with log D(eps) below eps^-2",
        has_weight_at_order(0.5)
      )
    ),
    tempered = eps_vanishes & alpha == 0,
    ordinary = (is_eps_summable & has_subexponential_weights) | has_weight_at_order(1.5),
    assumes = paste(
      "the truth is in the space, and for the tempered posterior that Kullback-Leibler divergence",
      "is continuous there"
    )
  )
}
