"""statsmodels."""

from typing import Any

import numpy as np
from statsmodels.genmod.families import Poisson
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import OLS
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.holtwinters import ExponentialSmoothing

from harness.job import Job
from harness.timing import Task
from peers.series import each


def regress(_: Job) -> Task[Any]:
    x, amount = np.insert(np.load("x.npy"), 0, 1, axis=1), np.load("amount.npy")
    return Task(lambda: OLS(amount, x, hasconst=True).fit(method="qr"), lambda m: m.ssr / len(x))


def glm(_: Job) -> Task[Any]:
    x, count = np.insert(np.load("x.npy"), 0, 1, axis=1), np.load("label.npy")
    return Task(
        lambda: GLM(count, x, Poisson(), hasconst=True).fit(),
        lambda m: np.mean(m.resid_response**2),
    )


def arima(_: Job) -> Task[float]:
    options = {"order": (2, 0, 1), "concentrate_scale": True}
    return each(lambda y: ARIMA(y, **options).fit(low_memory=True, cov_type="none").llf)


def ets(_: Job) -> Task[float]:
    options = {"trend": "add", "seasonal": "add", "seasonal_periods": 12}
    return each(lambda y: ExponentialSmoothing(y, **options).fit(use_brute=False).sse)
