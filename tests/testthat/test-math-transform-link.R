link_cases <- list(
  unbounded = list(range = c(-Inf, Inf), link = identity, derivative = \(x) x^0),
  lower_bound = list(range = c(-2, Inf), link = \(x) log(x + 2), derivative = \(x) 1 / (x + 2)),
  upper_bound = list(range = c(-Inf, 3), link = \(x) -log(3 - x), derivative = \(x) 1 / (3 - x)),
  bounded = list(
    range = c(-2, 3), link = \(x) qlogis((x + 2) / 5), derivative = \(x) 5 / (x + 2) / (3 - x)
  )
)

for (name in names(link_cases)) {
  test_that(paste("the link, its inverse and its Jacobian have their closed forms:", name), {
    case <- link_cases[[name]]
    x <- c(-1.999, -0.5, 0, 1.2, 2.999)
    z <- apply_link(x, case$range[1], case$range[2])
    expect_equal(z, case$link(x))
    expect_equal(
      invert_link(z, case$range[1], case$range[2]),
      list(x = x, log_jacobian = -log(case$derivative(x)))
    )
    expect_equal(apply_link(case$range, case$range[1], case$range[2]), c(-Inf, Inf))
    expect_equal(invert_link(c(-Inf, Inf), case$range[1], case$range[2])$x, case$range)
  })
}

test_that("a value outside the range maps to an infinity, and not to NaN", {
  expect_equal(apply_link(c(-1, 2), 0, 1), c(-Inf, Inf))
})

test_that("the logit's log Jacobian does not underflow", {
  expect_equal(invert_link(c(-1000, 1000), 0, 2)$log_jacobian, rep(log(2) - 1000, 2))
})

test_that("each value may have its own upper bound", {
  upper <- c(1, 2, 8)
  expect_equal(apply_link(upper / 4, 0, upper), rep(qlogis(0.25), 3))
  expect_equal(
    invert_link(rep(qlogis(0.25), 3), 0, upper),
    list(x = upper / 4, log_jacobian = log(upper * 3 / 16))
  )
})
