knitr::knit_hooks$set(margins = function(before, options) {
  if (before) par(mar = c(4, 4, 1.5, 1), mfrow = options$margins, font.main = 1, cex.main = 1)
})
knitr::opts_chunk$set(
  collapse = TRUE, comment = "#>", fig.width = 7, fig.height = 3.4, dpi = 80, margins = c(1, 1)
)
options(digits = 3, width = 90)
set.seed(1)
