# Draws of a function of a latent continuous variable. Their `draws` are the posterior of that
# variable, which also supplies the parameters. A subclass implements evaluate_draws().

new_latent_posterior <- function(class, latent, domain, ..., notes = NULL) {
  description <- latent$description
  description$notes <- c(description$notes, notes)
  new_posterior(c(class, "latent"), latent, latent$sampling, domain, ..., description = description)
}

# `latent` is a posterior with one draw.
replace_latent_draw <- function(posterior, latent) {
  posterior$draws <- latent
  posterior$sampling$draw_count <- 1
  posterior
}

#' @export
slice_draws.bayesieve_latent <- function(posterior, index) {
  posterior$draws <- select_draws(posterior$draws, index)
  posterior
}

#' @export
average_draws.bayesieve_latent <- function(posterior, index, weights) {
  replace_latent_draw(posterior, average_draws(posterior$draws, index, weights))
}

#' @export
get_exact_mean.bayesieve_latent <- function(posterior) {
  mean <- get_exact_mean(posterior$draws)
  if (!is.null(mean)) replace_latent_draw(posterior, mean)
}

#' @export
get_posterior_parameters.bayesieve_latent <- function(posterior) {
  get_posterior_parameters(posterior$draws)
}

#' @export
get_weighted_parameters.bayesieve_latent <- function(posterior) {
  get_weighted_parameters(posterior$draws)
}

#' @export
compute_exact_marginals.bayesieve_latent <- function(posterior) {
  compute_exact_marginals(posterior$draws)
}
