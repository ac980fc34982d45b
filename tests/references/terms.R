# The figures of tests/scripts/learned_terms.mls. Run it from the project's root.
library(splines)
cars <- read.csv("src/library/datasets/mtcars.csv")
new <- data.frame(wt = c(0.5, 1.513, 3.1, 5.424, 8), hp = 120)
say <- function(x) cat("[", paste(signif(unname(x), 10), collapse = ", "), "]\n", sep = "")
for (formula in list(
  mpg ~ ns(wt, df = 1),
  mpg ~ ns(wt, df = 2),
  mpg ~ ns(wt, df = 5) + hp,
  mpg ~ ns(log(wt), knots = c(0.9, 1.2)),
  mpg ~ bs(wt, df = 5),
  mpg ~ poly(wt, 4)
)) {
  fit <- lm(formula, cars)
  print(formula)
  say(coef(fit))
  say(predict(fit, new))
}
say(coef(lm(mpg ~ sin(2 * pi * hp / 90) + cos(2 * pi * hp / 90) + sin(4 * pi * hp / 90) + cos(4 * pi * hp / 90), cars)))
say(tapply(cars$mpg, cut(cars$wt, c(-Inf, quantile(cars$wt, 1:2 / 3), Inf)), mean))
