# A `posterior` with one draw for each member of a finite set, and the members' posterior `weights`.
# NULL if the posterior is not on such a set.
get_weighted_members <- function(posterior) {
  UseMethod("get_weighted_members")
}

#' @export
get_weighted_members.default <- function(posterior) {
  NULL
}

#' @export
get_weighted_members.bayesieve_enumerated <- function(posterior) {
  list(posterior = posterior$elements, weights = posterior$weights)
}

#' @export
get_weighted_members.bayesieve_latent <- function(posterior) {
  members <- get_weighted_members(posterior$draws)
  if (is.null(members)) {
    return(NULL)
  }
  posterior$draws <- members$posterior
  posterior$sampling$draw_count <- length(members$weights)
  list(posterior = posterior, weights = members$weights)
}
