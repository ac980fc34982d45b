"""Polars, with lazy queries and with repeated texts as an enumeration."""

from typing import Any

import polars as pl

from harness.job import Job
from harness.timing import Task


def csv(_: Job) -> Task[Any]:
    return Task(lambda: pl.read_csv("rows.csv"), lambda t: t["price"].sum())


def groups(_: Job) -> Task[Any]:
    price = pl.col("price")
    figures = {"mean": price.mean(), "top": price.max(), "n": pl.len()}
    query = _orders().group_by("city", "units").agg(**figures).sort("city", "units")
    return Task(query.collect, lambda found: found["mean"][3] + found["top"].sum() + found["n"][-1])


def join(job: Job) -> Task[Any]:
    query = _orders().join(pl.read_parquet("shops.parquet").lazy(), on="shop").sort("area")
    return Task(query.collect, lambda t: t["area"][: job["n"] // 2].sum() + t["price"].mean())


def _orders() -> Any:
    t = pl.read_parquet("t.parquet")
    return t.cast({"city": pl.Enum(t["city"].unique().sort())}).rechunk().lazy()
