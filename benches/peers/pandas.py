"""pandas, with Arrow's reader for large files and with repeated texts as categories."""

from typing import Any

import pandas as pd

from harness.job import Job
from harness.timing import Task


def csv(job: Job) -> Task[Any]:
    options = {"engine": "pyarrow", "dtype_backend": "pyarrow"} if job["n"] > 10_000 else {}
    return Task(lambda: pd.read_csv("rows.csv", **options), lambda t: t.price.sum())


def parquet(_: Job) -> Task[Any]:
    return Task(
        lambda: pd.read_parquet("t.parquet", dtype_backend="pyarrow"), lambda t: t.price.sum()
    )


def write(_: Job) -> Task[Any]:
    t = _orders()
    return Task(
        lambda: t.to_csv("out.csv", index=False), lambda _: pd.read_csv("out.csv").price.sum()
    )


def patterns(_: Job) -> Task[Any]:
    note = pd.read_parquet("t.parquet", dtype_backend="pyarrow").note.str
    return Task(
        lambda: (note.extract(" (?P<word>a[a-h]+)").word, note.upper()),
        lambda made: made[0].isna().sum() + made[1].str.startswith("B").sum(),
    )


def windows(_: Job) -> Task[Any]:
    t = _orders()

    def work() -> Any:
        shops = t.groupby("shop", sort=False)
        return t.price / shops.price.transform("sum"), shops.units.cumsum()

    return Task(work, lambda made: (made[0] * made[1]).sum())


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
