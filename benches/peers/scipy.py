"""SciPy's linkage and bootstrap."""

from typing import Any

import numpy as np
from scipy import stats
from scipy.cluster.hierarchy import linkage

from harness.job import Job
from harness.timing import Task


def bootstrap(job: Job) -> Task[Any]:
    x, options = np.load("x.npy"), {"n_resamples": job["times"], "batch": 100, "rng": 0}
    return Task(
        lambda: stats.bootstrap([x], np.median, method="percentile", **options),
        lambda found: found.standard_error,
    )


def ward(_: Job) -> Task[Any]:
    return heights(linkage, "ward")


def complete(_: Job) -> Task[Any]:
    return heights(linkage, "complete")


def heights(link: Any, method: str) -> Task[Any]:
    x = np.load("x.npy")
    return Task(lambda: link(x, method), lambda merges: merges[:, 2].sum())
