"""LightGBM, whose default rate and sizes of trees are the ones that mls is given."""

from typing import Any

import numpy as np
from lightgbm import LGBMRegressor

from harness.job import Job
from harness.timing import Task
from peers.held_out import fitted, fitting, predicting


def boost(job: Job) -> Task[Any]:
    return fitting(_booster(job))


def boosted(job: Job) -> Task[Any]:
    return predicting(_booster(job))


def contributions(job: Job) -> Task[Any]:
    model, fresh = fitted(_booster(job)), np.load("fresh_x.npy")
    return Task(
        lambda: model.predict(fresh, pred_contrib=True), lambda parts: np.abs(parts[:, :-1]).mean()
    )


def _booster(job: Job) -> Any:
    return LGBMRegressor(n_estimators=job["trees"], n_jobs=job.threads, verbose=-1)
