# The "seed" attribute that stats::simulate() documents. `seed` is the user's argument, and has been
# set already.
describe_seed <- function(seed) {
  if (!is.null(seed)) {
    return(structure(seed, kind = as.list(RNGkind())))
  }
  if (!exists(".Random.seed", globalenv(), inherits = FALSE)) stats::runif(1)
  get(".Random.seed", globalenv())
}
