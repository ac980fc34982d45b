# The figures from R in tests/scripts/series.mls and in the tests of the series kernels. Run with Rscript.
show <- function(label, x) cat(label, format(unname(x), digits = 12, trim = TRUE), "\n")
# Level stationarity, with the short lag rule.
kpss <- function(x) {
  n <- length(x)
  lags <- trunc(4 * (n / 100)^0.25)
  covariances <- acf(x, lags, "covariance", plot = FALSE)$acf
  long_run <- covariances[1] + 2 * sum((1 - 1:lags / (lags + 1)) * covariances[-1])
  sum(cumsum(x - mean(x))^2) / n^2 / long_run
}

m <- arima(log(AirPassengers), c(0, 1, 1), c(0, 1, 1))
ahead <- predict(m, 24)
show("airline", c(coef(m), sqrt(diag(vcov(m))), AIC(m)))
show("its last forecast", exp(ahead$pred[24] + qnorm(c(0.025, 0.5, 0.975)) * ahead$se[24]))
m <- arima(Nile, c(1, 0, 0), xreg = as.numeric(time(Nile) >= 1899))
show("with an input", c(coef(m), predict(m, 2, newxreg = c(1, 1))$pred))
dates <- seq(as.Date("1949-01-01"), by = "month", length.out = 147)
air <- data.frame(days = as.numeric(dates), month = format(dates, "%m"), y = c(AirPassengers, NA, NA, NA))
show("tsreg", exp(predict(lm(log(y) ~ days + month, air), air[145:147, ], interval = "prediction")))
show("acf, pacf", c(acf(Nile, 2, plot = FALSE)$acf, pacf(Nile, 2, plot = FALSE)$acf))
show("Ljung-Box, KPSS", c(Box.test(Nile, 10, "Ljung")$statistic, kpss(as.numeric(Nile))))
with(decompose(AirPassengers), show("decomposition", c(trend[7], seasonal[1])))

deaths <- USAccDeaths
show("kernel, acf", acf(deaths, plot = FALSE)$acf[c(2, 19)])
show("kernel, pacf", pacf(deaths, plot = FALSE)$acf[c(2, 18)])
with(Box.test(diff(deaths), 5, "Ljung"), show("kernel, Ljung-Box", c(statistic, p.value)))
show("kernel, KPSS", kpss(deaths[1:40]))
with(decompose(deaths), show("kernel, additive", c(trend[c(7, 66)], seasonal[1:2])))
show("kernel, multiplicative", decompose(deaths, "multiplicative")$seasonal[1:2])
show("kernel, STL", stl(deaths, 11)$time.series[c(1, 30, 72), 1:2])

reference <- function(label, x, order, seasonal, inputs = NULL) {
  past <- inputs[1:72]
  m <- arima(x, order, seasonal, xreg = past, kappa = 1e9)
  m$call$xreg <- past
  ahead <- predict(m, 14, newxreg = inputs[73:86])
  show(label, c(coef(m), sqrt(diag(vcov(m))), logLik(m), AIC(m), BIC(m), m$sigma2))
  show("its forecasts", c(ahead$pred[c(1, 14)], ahead$se[c(1, 14)]))
}
x <- deaths - 9000
reference("kernel, airline", x, c(0, 1, 1), c(0, 1, 1))
reference("kernel, gaps and a drift", replace(x, c(1, 6, 31, 32, 72), NA), c(1, 0, 0), c(1, 1, 0), 1:86)
reference("kernel, a mean and an input", x, c(1, 0, 1), c(0, 0, 0), cos(2 * pi * 0:85 / 12))
