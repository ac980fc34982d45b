"""pandas, with Arrow's reader for large files and with repeated texts as categories."""

from typing import Any

import pandas as pd

from harness.job import Job
from harness.timing import Task


def csv(job: Job) -> Task[Any]:
    options = {"engine": "pyarrow", "dtype_backend": "pyarrow"} if job["n"] > 10_000 else {}
    return Task(lambda: pd.read_csv("rows.csv", **options), lambda t: t.price.sum())


def groups(_: Job) -> Task[Any]:
    t = _orders()
    return Task(
        lambda: t.groupby(["city", "units"], observed=True).price.agg(["mean", "max", "size"]),
        lambda found: found["mean"].iloc[3] + found["max"].sum() + found["size"].iloc[-1],
    )


def join(job: Job) -> Task[Any]:
    t, shops = _orders(), pd.read_parquet("shops.parquet")
    return Task(
        lambda: t.merge(shops, on="shop").sort_values("area", kind="stable", ignore_index=True),
        lambda joined: joined.area[: job["n"] // 2].sum() + joined.price.mean(),
    )


def _orders() -> Any:
    t = pd.read_parquet("t.parquet", read_dictionary=["city"])
    return t.assign(city=t.city.cat.reorder_categories(sorted(t.city.cat.categories)))
