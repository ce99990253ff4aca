# Chooses the kind of fit that a formula and a prior ask for.

# `model` and `arguments` hold only the `rows` of the data or the `design`.
fit_formula_rows <- function(model, arguments, design, rows, call) {
  if (!is.null(model$main_terms) || identical(arguments$prior$space$family$builtin, "multinom")) {
    arguments <- convert_categorical_arguments(arguments, call)
  } else if (!is.null(model$terms)) {
    arguments <- rescale_group_weights(arguments, model$covariates, call)
  }
  if (!is.null(design)) {
    frame <- build_frame_from_arguments(arguments, call)
    arguments$effective_size <- estimate_effective_size(design, rows, frame, model$covariates)
  }
  if (is.null(model$terms)) {
    fit_density(model$name, arguments, call)
  } else if (!is.null(model$main_terms)) {
    fit_regression(model, arguments, call)
  } else {
    fit_conditional(model, arguments, call)
  }
}
