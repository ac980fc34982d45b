"""SciPy's linkage."""

from typing import Any

import numpy as np
from scipy.cluster.hierarchy import linkage

from harness.job import Job
from harness.timing import Task


def ward(_: Job) -> Task[Any]:
    return heights(linkage, "ward")


def complete(_: Job) -> Task[Any]:
    return heights(linkage, "complete")


def heights(link: Any, method: str) -> Task[Any]:
    x = np.load("x.npy")
    return Task(lambda: link(x, method), lambda merges: merges[:, 2].sum())
