"""fastcluster, without the matrix of distances where it can do without."""

from typing import Any

import fastcluster

from harness.job import Job
from harness.timing import Task
from peers.scipy import heights


def ward(_: Job) -> Task[Any]:
    return heights(fastcluster.linkage_vector, "ward")


def complete(_: Job) -> Task[Any]:
    return heights(fastcluster.linkage, "complete")
