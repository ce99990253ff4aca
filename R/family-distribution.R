# A distribution is what a user supplies as a centre, a truth, an element of a finite space or an
# argument of a divergence. Parsed, it is a list of:
#
# * the density `d`, and whichever of `p`, `q` and `r` were given;
# * the `domain`, and `is_type_declared`, which is FALSE if its type is the default;
# * for a fit, the `atoms`, and `breaks` at which a quadrature should split.

# `name` refers to `x` in messages. `domain` supplies a support and type that `x` does not declare.
parse_distribution <- function(x, name, call, domain = new_domain()) {
  UseMethod("parse_distribution")
}

#' @export
parse_distribution.default <- function(x, name, call, domain = new_domain()) {
  if (is.function(x)) x <- list(d = x)
  if (!is.list(x) || !is.function(x[["d"]])) {
    raise_error(c(
      "{name} must be a distribution, not {describe_value(x)}.",
      i = "Give a density function, a {.fn family_member}, or a list with a density {.code d}."
    ), call)
  }
  support <- x[["support"]] %||% get_support(domain)
  check_range(support, "support", call)
  is_type_declared <- !is.null(x[["discrete"]])
  type <- if (is_type_declared) as_domain_type(isTRUE(x[["discrete"]])) else domain$type
  c(
    Filter(is.function, x[intersect(c("d", "p", "q", "r"), names(x))]),
    list(domain = new_domain(type, support[1], support[2]), is_type_declared = is_type_declared)
  )
}

# The domain that the `support` and `discrete` arguments of an exported function describe.
parse_domain <- function(support, discrete, call) {
  if (!is.null(support)) check_range(support, call = call)
  check_flag(discrete, call = call)
  replace_support(new_domain(as_domain_type(discrete)), support %||% c(-Inf, Inf))
}

has_cdf_and_quantile <- function(distribution) {
  !is.null(distribution[["p"]]) && !is.null(distribution[["q"]])
}

# A matrix, distributions by points, of `evaluate(distribution)`.
map_distributions <- function(distributions, x, evaluate) {
  t(matrix(vapply(distributions, evaluate, double(length(x))), length(x)))
}

# A distribution that has a `domain` is not called outside it.
compute_log_densities <- function(distributions, x, name, call = NULL) {
  map_distributions(distributions, x, function(distribution) {
    domain <- distribution[["domain"]]
    if (is.null(domain)) {
      return(call_log_density(distribution$d, x, name, call))
    }
    is_inside <- x >= domain$lower & x <= domain$upper
    values <- call_log_density(distribution$d, x[is_inside], name, call)
    replace(rep(-Inf, length(x)), is_inside, values)
  })
}

# A density table on panels that suit all `distributions`, of which at most `max_search_count` are
# used to locate the mass. NULL if that search finds none.
tabulate_distributions <- function(distributions, domain, name, call, hints = NULL,
                                   max_search_count = Inf) {
  searched <- subsample_rows(distributions, max_search_count)
  compute_log_sum <- \(x) compute_log_column_sums(compute_log_densities(searched, x, name, call))
  peak <- locate_mass(compute_log_sum, domain, hints)
  if (!is.null(peak)) {
    tabulate_densities(domain, \(x) compute_log_densities(distributions, x, name, call), peak)
  }
}
