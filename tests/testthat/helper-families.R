dstudent <- function(x, location = 0, scale = 1, df, log = FALSE) {
  value <- dt((x - location) / scale, df, log = TRUE) - base::log(scale)
  if (log) value else exp(value)
}

# A built-in family as a user would write it, from R's density alone.
build_user_family <- function(name, parameters, fixed = list()) {
  builtin <- density_family(name, parameters, fixed = fixed)
  density <- if (name == "t") dstudent else get(paste0("d", name))
  support <- builtin$support_function %||% get_support(builtin$domain)
  is_discrete <- is_integer_domain(builtin$domain)
  density_family(density, builtin$parameters, support, is_discrete, builtin$fixed)
}

build_user_normal <- function() build_user_family("norm", NULL)

# The ratio of the prior densities at two parameter vectors, the rows of `data.frame(...)`.
compute_prior_ratio <- function(prior, ...) {
  densities <- prior_density(prior, data.frame(...))
  densities[1] / densities[2]
}
