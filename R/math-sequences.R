#' Sequences whose sums are known
#'
#' `polynomial_sequence()` is `scale * k^exponent`, and `geometric_sequence()` is `scale * ratio^k`,
#' for \eqn{k = 1, 2, \ldots}. They are accepted wherever a prior takes a function of an index. No
#' finite sum can show that a series converges, but for these [check_consistency()] decides it
#' exactly.
#'
#' @param scale,ratio Positive numbers.
#' @param exponent A number.
#' @returns A function of `k`.
#' @examples
#' cubes <- polynomial_sequence(1, 3)
#' cubes(1:4)
#' check_consistency(polya_tree(cubes))
#' @export
polynomial_sequence <- function(scale = 1, exponent) {
  check_positive(scale)
  check_number(exponent)
  new_sequence(substitute(scale * k^p, list(scale = scale, p = exponent)), exponent, 1)
}

#' @rdname polynomial_sequence
#' @export
geometric_sequence <- function(scale = 1, ratio) {
  check_positive(scale)
  check_positive(ratio)
  new_sequence(substitute(scale * ratio^k, list(scale = scale, ratio = ratio)), 0, ratio)
}

# The terms are proportional to k^exponent * ratio^k.
new_sequence <- function(body, exponent, ratio) {
  structure(
    rlang::new_function(formals(function(k) NULL), body, baseenv()),
    growth = c(exponent = exponent, ratio = ratio)
  )
}

# A prior takes a positive `sequence` as a function of the index, as its terms, or as one number.
evaluate_sequence <- function(sequence, index, arg, call) {
  if (is.function(sequence)) {
    terms <- lapply(as.double(index), sequence)
    invalid <- which(lengths(terms) != 1 | !vapply(terms, is.numeric, TRUE) | is.na(terms))[1]
    if (!is.na(invalid)) {
      raise_error(
        "{.arg {arg}} must return one number, not {describe_value(terms[[invalid]])} at
         {index[invalid]}.",
        call
      )
    }
    terms <- as.double(unlist(terms))
  } else {
    is_valid <- is.numeric(sequence) && !anyNA(sequence) && length(sequence) > 0
    check_requirement(is_valid, sequence, "a function or numbers", arg, call)
    if (length(sequence) > 1 && length(sequence) < max(index)) {
      raise_error(c(
        "{.arg {arg}} has {length(sequence)} terms, and more are needed.",
        i = "Give it as a function of the index."
      ), call)
    }
    terms <- as.double(sequence[pmin(index, length(sequence))])
  }
  check_positive_terms(terms, index, arg, call)
  terms
}

# A decreasing sequence may underflow to zero.
check_positive_terms <- function(terms, index, arg, call) {
  underflows <- terms == 0 & cummin(c(1, replace(terms, terms == 0, 1))[seq_along(terms)]) < 1e-100
  invalid <- which(terms <= 0 & !underflows)[1]
  if (!is.na(invalid)) {
    raise_error(
      "{.arg {arg}} must be positive, but its term {index[invalid]} is {terms[invalid]}.", call
    )
  }
}

# The sums of the terms after the 1024th, and of their squares. `compute_terms(k)` is interpolated
# between knots as a power of k, and extrapolated likewise.
compute_tail_sums <- function(compute_terms) {
  knots <- round(2^seq(10, 20, by = 0.25))
  values <- pmax(compute_terms(knots), 1e-150)
  decay <- -diff(log(values)) / diff(log(knots))
  last <- length(knots)
  if (decay[last - 1] <= 1 + 1e-4 && values[last] > 1e-30) {
    return(c(Inf, Inf))
  }
  vapply(1:2, function(order) {
    exponent <- 1 - order * decay
    growth <- exponent * diff(log(knots))
    interpolated <- diff(log(knots)) * ifelse(growth == 0, 1, expm1(growth) / growth)
    extrapolated <- 1 / max(-exponent[last - 1], 1e-4)
    sum(knots * values^order * c(interpolated, extrapolated)) - values[1]^order / 2
  }, 0)
}

sum_sequence <- function(sequence, arg, call) {
  compute_terms <- function(k) evaluate_sequence(sequence, k, arg, call)
  head <- compute_terms(1:1024)
  total <- sum(head, if (head[1024] > 1e-30 * head[1]) compute_tail_sums(compute_terms)[1])
  if (total == Inf) {
    raise_error(
      "{.arg {arg}} must have a finite sum, so it must decrease faster than {.code 1 / k}.", call
    )
  }
  total
}
