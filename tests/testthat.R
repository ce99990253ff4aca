library(testthat)
library(bayesieve)

test_check("bayesieve")
