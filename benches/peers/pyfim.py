"""Borgelt's miners, from Python lists that are made beforehand."""

from typing import Any

import fim
import pandas as pd

from harness.job import Job
from harness.timing import Task


def rules(job: Job) -> Task[Any]:
    baskets = _baskets()
    # Mode "o" takes a rule's support to be that of both its sides, as the others do.
    options = {"target": "r", "supp": -job["least"], "conf": 60.1, "zmin": 2, "mode": "o"}
    return Task(lambda: fim.eclat(baskets, **options), len)


def itemsets(job: Job) -> Task[Any]:
    baskets = _baskets()
    return Task(lambda: fim.fpgrowth(baskets, supp=-job["least"]), len)


def _baskets() -> Any:
    return pd.read_parquet("t.parquet").groupby("user").item.agg(list).tolist()
