# Runs tasks on the user's future::plan(). The package never sets one.

# No plan can have been set before future is loaded, which takes longer than a typical fit.
has_parallel_plan <- function() {
  isNamespaceLoaded("future") && !inherits(future::plan(), "sequential")
}

# As lapply(), for a function `f` of this package that uses R's generator only under its own seed.
# `user_objects` hold the user's functions that it may call.
map_tasks <- function(tasks, f, ..., user_objects = list()) {
  if (length(tasks) < 2 || !has_parallel_plan()) {
    return(lapply(tasks, f, ...))
  }
  dependencies <- find_worker_dependencies(user_objects)
  settings <- list(options = options("bayesieve.portable"), generator = RNGkind())
  results <- withr::with_preserve_seed(future.apply::future_lapply(
    tasks, run_worker_task, f, list(...), settings,
    future.globals = dependencies$globals, future.packages = c("bayesieve", dependencies$packages),
    future.seed = NULL
  ))
  for (result in results) if (inherits(result, "error")) stop(result)
  results
}

# An error is returned, so that the caller gets the first one in the order of the tasks.
run_worker_task <- function(task, f, arguments, settings) {
  withr::local_options(c(settings$options, cli.progress_show_after = Inf))
  # The plan sets the number of cores.
  thread_limit <- cpp_set_thread_limit(1)
  withr::defer(cpp_set_thread_limit(thread_limit))
  withr::local_seed(
    1,
    .rng_kind = settings$generator[1], .rng_normal_kind = settings$generator[2],
    .rng_sample_kind = settings$generator[3]
  )
  tryCatch(rlang::exec(f, task, !!!arguments), error = identity)
}
