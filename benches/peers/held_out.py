"""Tasks for any model with scikit-learn's methods, scored on rows that it has not seen."""

from typing import Any

import numpy as np

from harness.timing import Task


def fitted(model: Any) -> Any:
    return model.fit(np.load("x.npy"), np.load("amount.npy"))


def fitting(model: Any) -> Task[Any]:
    x, amount = np.load("x.npy"), np.load("amount.npy")
    return Task(lambda: model.fit(x, amount), lambda m: _error(m.predict(np.load("fresh_x.npy"))))


def predicting(model: Any) -> Task[Any]:
    model, fresh = fitted(model), np.load("fresh_x.npy")
    return Task(lambda: model.predict(fresh), _error)


def _error(predicted: Any) -> float:
    return float(np.mean((predicted - np.load("fresh_amount.npy")) ** 2))
