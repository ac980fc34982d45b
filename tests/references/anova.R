# The figures of tests/scripts/anova.mls. Run it from the project's root.
library(MASS)
library(survival)
cars <- read.csv("src/library/datasets/mtcars.csv")
say <- function(x) cat("[", paste(signif(unname(x), 10), collapse = ", "), "]\n", sep = "")
rss <- function(formula) deviance(lm(formula, cars, weights = disp))

say(anova(lm(qsec ~ factor(gear) * factor(vs), cars))$"Sum Sq")
say(anova(lm(log(mpg) ~ poly(hp, 2) + factor(cyl) * wt, cars, weights = disp))$"Sum Sq")
say(c(
  rss(log(mpg) ~ factor(cyl) * wt) - rss(log(mpg) ~ poly(hp, 2) + factor(cyl) * wt),
  rss(log(mpg) ~ poly(hp, 2) + wt) - rss(log(mpg) ~ poly(hp, 2) + factor(cyl) + wt)
))
say(anova(lm(mpg ~ hp, cars), lm(mpg ~ poly(hp, 2), cars), lm(mpg ~ poly(hp, 4), cars))$"Pr(>F)")
gamma <- function(formula) glm(formula, Gamma("log"), cars, control = list(epsilon = 1e-14))
say(anova(gamma(mpg ~ wt), gamma(mpg ~ wt + hp), test = "Chisq")$"Pr(>Chi)")
say(anova(glm.nb(hp ~ wt, cars), glm.nb(hp ~ wt + qsec, cars))$"LR stat.")
say(anova(coxph(Surv(qsec, am) ~ wt, cars), coxph(Surv(qsec, am) ~ wt + hp, cars))$Chisq)
