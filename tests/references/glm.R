# The figures in tests/scripts/glm.mls and survival.mls. Run with Rscript.
suppressMessages({
  library(MASS)
  library(glmnet)
  library(survival)
})
show <- function(label, x) cat(label, ": [", paste(signif(unname(x), 10), collapse = ", "), "]\n", sep = "")
errors <- function(fit) sqrt(diag(vcov(fit)))
tight <- glm.control(epsilon = 1e-14, maxit = 200)
cars <- transform(mtcars, w = (0:31) %% 3, weeks = round(qsec))
new <- data.frame(wt = c(2, 4), hp = c(100, 250), cyl = c(4, 8), disp = c(100, 400))

report <- function(label, fit) {
  show(paste(label, "coef"), coef(fit))
  show(paste(label, "errors"), errors(fit))
  pearson <- sum(residuals(fit, "pearson")^2) / fit$df.residual
  show(paste(label, "deviance, null, dispersion"), c(deviance(fit), fit$null.deviance, pearson))
  show(paste(label, "loglik, aic"), c(logLik(fit), AIC(fit)))
}
band <- function(label, fit, reach) {
  at <- predict(fit, new, se.fit = TRUE)
  show(label, t(fit$family$linkinv(at$fit + outer(at$se.fit, c(0, -reach, reach)))))
}

counts <- glm(carb ~ wt + hp + offset(log(cyl)), poisson, cars, weights = w, control = tight)
report("poisson", counts)
band("poisson band", counts, qnorm(0.95))
report("poisson without an intercept", glm(carb ~ wt - 1, poisson, cars, control = tight))
amounts <- glm(mpg ~ wt + offset(-log(hp) / 4), Gamma("log"), cars, weights = w + 1, control = tight)
report("gamma", amounts)
band("gamma band", amounts, qt(0.975, 30))
spread <- glm.nb(hp ~ wt + offset(log(cyl)), cars, weights = w + 1, control = glm.control(1e-12, 200))
report("negative binomial", spread)
show("theta", spread$theta)

odds <- glm(am ~ wt + offset(hp / 100), binomial, cars, weights = w + 1, control = tight)
report("logistic", odds)
band("logistic band", odds, qnorm(0.975))

# glmnet divides the loss by the rows, and would standardise by the population sd.
penalized <- function(x, y, family, ridge, lasso) {
  fit <- glmnet(scale(x), y, family, alpha = lasso / (ridge + lasso), standardize = FALSE,
                lambda = (ridge + lasso) / nrow(x) * 2^(5:0), thresh = 1e-20, maxit = 1e8)
  predict(fit, scale(x), s = (ridge + lasso) / nrow(x), type = "response")
}
x <- as.matrix(cars[c("wt", "hp", "disp", "drat", "qsec")])
show("elastic net", penalized(x, cars$am, "binomial", 0.5, 1.5)[1:3])
show("multinomial lasso", penalized(as.matrix(iris[1:4]), iris$Species, "multinomial", 0, 2)[71, , 1])

curves <- survfit(Surv(weeks, am) ~ cyl, cars, conf.int = 0.9)
for (part in c("time", "n.risk", "n.event", "surv", "lower", "upper")) show(part, summary(curves)[[part]])
show("median and interval", summary(curves)$table[, 7:9])
rank <- survdiff(Surv(weeks, am) ~ cyl, cars)
show("log-rank", c(rank$chisq, rank$pvalue, rank$exp))
show("log-rank of combinations", survdiff(Surv(weeks, carb > 1) ~ am + vs, cars)$chisq)

hazards <- coxph(Surv(weeks, carb > 1) ~ wt + hp + factor(cyl), cars, control = coxph.control(1e-11))
show("cox coef", coef(hazards))
show("cox errors", errors(hazards))
show("cox loglik, concordance", c(hazards$loglik[2], hazards$concordance["concordance"]))
show("cox tests", c(2 * diff(hazards$loglik), hazards$wald.test, hazards$score))
show("cox survival", summary(survfit(hazards, new[1, ]))$surv)
