# What a parallel worker needs in order to call the user's functions.
#
# A closure is serialised with its enclosing environments, up to the global one. So only a variable
# that is bound from there on is exported. Exporting a closure's own variable would overwrite a
# global of the same name.

# The `globals` and `packages` that the functions in the list `objects` use, at any depth.
find_worker_dependencies <- function(objects) {
  bindings <- list()
  # Holding the visited objects keeps their addresses distinct.
  visited <- list()
  pending <- list(objects)
  while (length(pending) > 0) {
    object <- pending[[1]]
    pending <- pending[-1]
    address <- rlang::obj_address(object)
    if (is.list(object)) {
      pending <- c(pending, Filter(is.recursive, unclass(object)))
    } else if (has_user_bindings(object) && !address %in% names(visited)) {
      visited[[address]] <- object
      found <- list_bindings(object)
      bindings <- c(bindings, found)
      pending <- c(pending, list(lapply(found, `[[`, "value")))
    }
  }
  collect_dependencies(bindings)
}

# Whether `object` is a closure or an environment that does not belong to a package.
has_user_bindings <- function(object) {
  env <- if (typeof(object) == "closure") environment(object) else object
  is.environment(env) && !isNamespace(env) &&
    (is.function(object) || !identical(env, topenv(env)))
}

collect_dependencies <- function(bindings) {
  globals <- Filter(function(binding) binding$is_global, bindings)
  names(globals) <- vapply(globals, `[[`, "", "name")
  list(
    globals = lapply(globals[!duplicated(names(globals))], `[[`, "value"),
    packages = unique(unlist(lapply(bindings, `[[`, "package")))
  )
}

list_bindings <- function(object) {
  if (is.environment(object)) {
    names <- ls(object, all.names = TRUE)
    env <- object
  } else {
    names <- globals::findGlobals(object, dotdotdot = "return", method = "liberal")
    names <- union(names, intersect("...", all.names(body(object))))
    env <- environment(object)
  }
  do.call(c, lapply(names, find_bindings, env))
}

# The first binding of `name` from `env` on. A call skips variables that are not functions, so the
# first function of that name is included too.
find_bindings <- function(name, env) {
  bindings <- list()
  is_on_search_path <- FALSE
  while (!identical(env, emptyenv())) {
    is_on_search_path <- is_on_search_path || identical(env, globalenv())
    if (exists(name, env, inherits = FALSE)) {
      binding <- read_binding(name, env, is_on_search_path)
      if (is.function(binding$value)) {
        return(c(bindings, list(binding)))
      }
      if (length(bindings) == 0) bindings <- list(binding)
    }
    env <- parent.env(env)
  }
  bindings
}

# Reading forces a promise, which a worker could not evaluate without the caller's globals. One that
# fails, such as a missing argument, is left for the function itself to report.
read_binding <- function(name, env, is_on_search_path) {
  code <- if (name == "...") quote(list(...)) else as.name(name)
  is_package <- identical(env, baseenv()) || startsWith(environmentName(env), "package:")
  list(
    name = name, value = tryCatch(eval(code, env), error = function(error) NULL),
    is_global = is_on_search_path && !is_package,
    package = if (is_package) sub("^package:", "", environmentName(env))
  )
}
