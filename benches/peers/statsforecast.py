"""statsforecast."""

from typing import Any

import numpy as np
from statsforecast.models import ARIMA, AutoARIMA, AutoETS

from harness.job import Job
from harness.timing import Task
from peers.series import each


def arima(_: Job) -> Task[float]:
    return each(lambda y: ARIMA(order=(2, 0, 1)).fit(y).model_["loglik"])


def auto_arima(_: Job) -> Task[float]:
    """Scored on the second half, where no residual is lost to a difference."""

    def error(y: Any) -> Any:
        model = AutoARIMA(season_length=12, approximation=len(y) > 150).fit(y)
        return np.mean(model.model_["residuals"][len(y) // 2 :] ** 2)

    return each(error)


def ets(_: Job) -> Task[float]:
    return each(lambda y: np.sum(AutoETS(12, "AAA", damped=False).fit(y).model_["residuals"] ** 2))
