# The figures from R in tests/scripts/{supervised,decompositions}.mls and in the tests of the kernels
# regress, logistic and pca. Run with Rscript from the repository's root.
show <- function(label, x) cat(label, format(unname(x), digits = 11, trim = TRUE), "\n")
dataset <- function(name) read.csv(sprintf("src/library/datasets/%s.csv", name))
waves <- function(rows, columns) sin(outer((1:rows)^2, 1:columns))
figures <- function(m) {
  s <- summary(m)
  c(s$r.squared, s$adj.r.squared, s$sigma, s$fstatistic[1], logLik(m), AIC(m), BIC(m))
}

m <- lm(mpg ~ wt + hp, mtcars)
show("least squares", c(coef(summary(m))[, 1:2], figures(m)))
show("its confidence interval", predict(m, data.frame(wt = 2, hp = 90), interval = "confidence"))
penguins <- na.omit(subset(dataset("penguins"), sex != ""))
show("an interaction", coef(lm(body_mass ~ flipper_length * species, penguins))[c(1, 6)])
show("a log target", exp(predict(lm(log(mpg) ~ wt, mtcars), data.frame(wt = 3))))
show("backward selection", fitted(step(lm(mpg ~ ., mtcars), trace = 0))[1])
m <- lm(mpg ~ wt, mtcars)
show("leave-one-out r2", 1 - sum((resid(m) / (1 - hatvalues(m)))^2) / (31 * var(mtcars$mpg)))
cancer <- dataset("breast_cancer")
show("logistic", coef(glm(diagnosis == "malignant" ~ mean_radius + mean_texture, binomial, cancer)))
show("pca of iris", prcomp(dataset("iris")[1:4], scale. = TRUE)$sdev^2)
i <- 0:99
show("small variances", prcomp(cbind(sin(i) * 1e9, cos(3 * i), sin(i) * 1e9 + sin(7 * i)))$sdev^2)

all <- waves(40, 5)
x <- all[, 1:3]
y <- drop(all %*% c(1, -2, 0, 1, 0)) + 1
weights <- pmax(all[, 5] + 0.8, 0)
m <- lm(y ~ x, weights = weights)
show("kernel, weighted", c(coef(summary(m))[, 1:2], figures(m)))
show("its VIF", diag(solve(cov.wt(x, weights, cor = TRUE)$cor)))
show("its variances", predict(m, se.fit = TRUE, newdata = list(x = x))$se.fit[1:2]^2)
m <- lm(y ~ x - 1)
show("kernel, no intercept", c(coef(summary(m))[, 1:2], figures(m)))
m <- glm(all[, 1] + 1.5 * all[, 4] > 0.2 ~ x, binomial)
show("kernel, logistic", c(coef(summary(m))[, 1:2], logLik(m), AIC(m), m$null.deviance))
p <- prcomp(x + outer(0:39 %% 3, c(0.5, 0, -0.3)), scale. = TRUE)
show("kernel, pca, up to sign", c(p$sdev[1:2]^2, p$rotation[, 1], p$x[1, 1]))
