"""NumPy."""

from typing import Any

import numpy as np

from harness.job import Job
from harness.timing import Task


def cellwise(_: Job) -> Task[Any]:
    m = np.load("m.npy")
    return Task(lambda: (np.tanh(m) * np.exp(-(m**2) / 2) + np.sqrt(np.abs(m))).sum(), float)


def product(_: Job) -> Task[Any]:
    m = np.load("m.npy")
    return Task(lambda: m @ m, _norm)


def descent(job: Job) -> Task[Any]:
    x, amount = np.load("x.npy"), np.load("amount.npy")

    def work() -> Any:
        weights = np.zeros(job["width"])
        for _ in range(job["steps"]):
            weights -= 0.05 * (x.T @ (x @ weights - amount)) / len(x)
        return weights

    return Task(work, _norm)


def _norm(array: Any) -> float:
    return float(np.linalg.norm(array))
