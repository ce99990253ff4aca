# Regenerates the Rcpp exports, man/ and NAMESPACE. Run it from the package's directory.

# roxygen2 resolves links only in a loaded package, and needs none of its compiled code.
load_without_compiling <- function(path) {
  suppressWarnings(
    pkgload::load_all(path, compile = FALSE, helpers = FALSE, attach_testthat = FALSE, quiet = TRUE)
  )$env
}

Rcpp::compileAttributes()
roxygen2::roxygenise(load_code = load_without_compiling)
