# The mean held-out log density of real responses, by five-fold cross-validation on at most 1500
# rows. mgcv fits its sinh-arcsinh model, to the log of a positive response. gamlss fits the Box-Cox
# t to a positive response, and otherwise Johnson's SU. If that fails it fits a lognormal or a
# normal of constant scale. The others have smooth terms in the location and the scale.
# The mixture keeps 1000 draws.
#
#   Rscript tests/benchmarks/held-out.R

library(bayesieve)
library(gamlss)
source("tests/benchmarks/helpers.R")

read_columns <- function(package, name, columns) {
  objects <- new.env()
  data(list = name, package = package, envir = objects)
  data <- na.omit(objects[[name]][columns])
  set.seed(1)
  stats::setNames(data[head(sample(nrow(data)), 1500), ], c("y", columns[-1]))
}

data_sets <- list(
  mcycle = read_columns("MASS", "mcycle", c("accel", "times")),
  geyser = read_columns("MASS", "geyser", c("waiting", "duration")),
  Boston = read_columns("MASS", "Boston", c("crim", "lstat", "dis")),
  GAGurine = read_columns("MASS", "GAGurine", c("GAG", "Age")),
  faithful = read_columns("datasets", "faithful", c("eruptions", "waiting")),
  airquality = read_columns("datasets", "airquality", c("Ozone", "Temp", "Wind")),
  quakes = read_columns("datasets", "quakes", c("depth", "long", "lat")),
  flchain = read_columns("survival", "flchain", c("lambda", "age", "sex")),
  rent = read_columns("gamlss.data", "rent", c("R", "Fl", "A")),
  dbbmi = read_columns("gamlss.data", "dbbmi", c("bmi", "age"))
)

list_terms <- function(data, smoother) {
  names <- names(data)[-1]
  ifelse(vapply(data[-1], is.factor, TRUE), names, sprintf("%s(%s)", smoother, names))
}

score_gamlss <- function(train, test, family, has_scale_terms = TRUE) {
  terms <- list_terms(train, "pb")
  fit <- do.call("gamlss", list(
    reformulate(terms, "y"), if (has_scale_terms) reformulate(terms) else ~1,
    family = family, data = train, trace = FALSE
  ))
  capture.output(
    parameters <- gamlss::predictAll(fit, test[-1], data = train)
  )
  do.call(paste0("d", family), c(list(test$y, log = TRUE), parameters[fit$parameters]))
}

# Each returns the log densities of the rows `test`.
scorers <- list(
  mixture = function(train, test, is_positive) {
    fit <- bayes_density(y ~ ., train, control = sampler_control(draws = 1000, threads = 1))
    dpredictive(test, fit, log = TRUE)
  },
  mgcv = function(train, test, is_positive) {
    if (is_positive) train$y <- log(train$y)
    terms <- list_terms(train, "s")
    fit <- mgcv::gam(
      list(reformulate(terms, "y"), reformulate(terms), ~1, ~1), mgcv::shash(), train
    )
    link <- predict(fit, test)
    y <- if (is_positive) log(test$y) else test$y
    scale <- 0.01 + exp(link[, 2])
    z <- (y - link[, 1]) / (scale * exp(link[, 4]))
    score <- exp(link[, 4]) * asinh(z) - link[, 3]
    dnorm(sinh(score), log = TRUE) + log(cosh(score) / (scale * sqrt(1 + z^2))) - is_positive * y
  },
  gamlss = function(train, test, is_positive) {
    families <- if (is_positive) c("BCTo", "LOGNO") else c("JSU", "NO")
    tryCatch(
      score_gamlss(train, test, families[1]),
      error = \(error) tryCatch(score_gamlss(train, test, families[2], FALSE), error = \(error) NA)
    )
  }
)

score_data_set <- function(data) {
  fold <- rep_len(1:5, nrow(data))
  vapply(scorers, function(score_rows) {
    set.seed(1)
    scores <- lapply(1:5, function(index) {
      suppressWarnings(score_rows(data[fold != index, ], data[fold == index, ], all(data$y > 0)))
    })
    mean(unlist(scores))
  }, 0)
}

scores <- do.call(rbind, parallel::mclapply(data_sets, score_data_set, mc.preschedule = FALSE))
results <- data.frame(
  data = names(data_sets), n = vapply(data_sets, nrow, 0), mixture = scores[, "mixture"],
  gain_over_mgcv = scores[, "mixture"] - scores[, "mgcv"],
  gain_over_gamlss = scores[, "mixture"] - scores[, "gamlss"]
)
save_results(results, "held-out")
