# Converts format 3 to format 4.

migrate_format_3 <- function(fit) {
  fit$format <- 4L
  fit$data_limits <- c(-Inf, Inf)
  if (!is.null(fit$preprocessing$heaping)) fit$preprocessing$heaping$discount <- 1
  fit$posterior <- migrate_solution(fit$posterior)
  fit
}

# Format 3 had one mode, with one grid or proposal. For counts and angles, the `draws` of a
# posterior are another posterior.
migrate_solution <- function(posterior) {
  if (inherits(posterior, "bayesieve_latent")) {
    posterior$draws <- migrate_solution(posterior$draws)
  }
  old <- posterior[["solution"]]
  if (!is.null(old)) {
    posterior$solution <- list(
      modes = list(old[["mode"]]), seed = old[["seed"]],
      local_grids = if (!is.null(old[["grid"]])) list(old[["grid"]]),
      proposal = if (!is.null(old[["proposal"]])) new_proposal(list(old$proposal))
    )
  }
  posterior
}
