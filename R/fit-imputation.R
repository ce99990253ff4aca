#' Fill in the missing entries of a table
#'
#' Multiple imputation. Each completed table takes one posterior draw, and samples each row's
#' missing entries given its observed ones. Analyse each table, and pool the results by Rubin's
#' rules, as `mice::pool()` does. That assumes that entries are missing at random.
#'
#' @inheritParams get_marginal
#' @param times The number of tables.
#' @returns A list of data frames, with every row of the input. Only counts are rounded.
#' @examples
#' tables <- impute_missing(bayes_density(airquality[c("Ozone", "Temp")]))
#' sapply(tables, function(table) mean(table$Ozone))
#' @export
impute_missing <- function(fit, times = 5) {
  fit <- validate_joint_fit(fit)
  draw_count <- get_draw_count(fit$posterior)
  check_count(times, 1, 1e5)
  table <- fit$arguments$x
  incomplete <- which(find_incomplete_rows(table))
  rows <- encode_table(vec_slice(table, incomplete), fit$columns, "x", NULL)
  lapply(sample.int(draw_count, times, replace = times > draw_count), function(draw) {
    completed <- sample_joint_rows(fit$posterior, fit$columns, rows, rep(draw, length(incomplete)))
    for (name in names(table)) {
      is_missing <- is.na(table[[name]][incomplete])
      if (any(is_missing)) table[[name]][incomplete[is_missing]] <- completed[[name]][is_missing]
    }
    table
  })
}
