# The figures in tests/scripts/regression.mls. Run with Rscript.
show <- function(label, x) cat(label, format(unname(x), digits = 10, trim = TRUE), "\n")
cars <- mtcars

cells <- lm(mpg ~ factor(cyl) * factor(gear), cars)
cat("empty cell", names(which(is.na(coef(cells)))), "\n")
show("r2, sigma, F", c(summary(cells)$r.squared, sigma(cells), summary(cells)$fstatistic[1]))
new <- data.frame(cyl = c(4, 8, 8), gear = c(5, 3, 4))
show("predictions", suppressWarnings(predict(cells, new)))

weighted <- lm(mpg ~ wt + factor(carb), cars, weights = as.numeric(carb != 8))
show("a level of weight 0", coef(weighted))

big <- transform(cars, big = cyl == 8)
show("nested logistic", coef(glm(am ~ factor(cyl) + big, binomial, big)))
nested <- transform(cars, engine = factor(cyl), size = factor(ifelse(cyl == 8, "big", paste0("v", vs))))
growing <- step(lm(qsec ~ 1, nested), ~ engine + size + wt, direction = "forward", trace = 0)
show("forward AIC of qsec", AIC(growing))
cat("left out", names(which(is.na(coef(growing)))), "\n")

carb <- lm(mpg ~ wt, cars, weights = carb)
band <- predict(carb, data.frame(wt = c(3, 2)), interval = "prediction", weights = c(1, 4))
show("weighted lower", band[, "lwr"])

centred <- summary(lm(mpg ~ factor(cyl) + wt, cars))
show("centred", c(centred$r.squared, centred$adj.r.squared, centred$fstatistic[1]))
origin <- summary(lm(mpg ~ wt - 1, cars))
show("uncentred", c(origin$r.squared, origin$adj.r.squared, origin$fstatistic[1]))

# Firth's estimates straight from their definition, by a general optimiser.
firth <- function(x, y) {
  k <- nlevels(y) - 1
  parts <- function(b) {
    odds <- exp(cbind(0, x %*% matrix(b, ncol = k)))
    p <- odds / rowSums(odds)
    terms <- lapply(seq_along(y), function(i) {
      q <- p[i, -1]
      kronecker(diag(q, k) - tcrossprod(q), tcrossprod(x[i, ]))
    })
    list(loglik = sum(log(p[cbind(seq_along(y), y)])), information = Reduce(`+`, terms))
  }
  objective <- function(b) with(parts(b), -loglik - determinant(information)$modulus / 2)
  b <- numeric(k * ncol(x))
  control <- list(reltol = 1e-16, maxit = 5000, ndeps = rep(1e-5, length(b)))
  b <- optim(b, objective, method = "BFGS", control = control)$par
  show("Firth's estimates", b)
  show("standard errors", sqrt(diag(solve(parts(b)$information))))
}
firth(cbind(1, iris$Petal.Length[1:100]), droplevels(iris$Species[1:100]))
firth(cbind(1, iris$Petal.Length), iris$Species)
