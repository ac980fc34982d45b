"""Polars, with lazy queries and with repeated texts as an enumeration."""

from typing import Any

import polars as pl

from harness.job import Job
from harness.timing import Task


def csv(_: Job) -> Task[Any]:
    return Task(lambda: pl.read_csv("rows.csv"), lambda t: t["price"].sum())


def parquet(_: Job) -> Task[Any]:
    return Task(lambda: pl.read_parquet("t.parquet"), lambda t: t["price"].sum())


def write(_: Job) -> Task[Any]:
    t = pl.read_parquet("t.parquet")
    return Task(lambda: t.write_csv("out.csv"), lambda _: pl.read_csv("out.csv")["price"].sum())


def patterns(_: Job) -> Task[Any]:
    note = pl.col("note").str
    query = (
        pl.read_parquet("t.parquet")
        .lazy()
        .select(word=note.extract(" (a[a-h]+)"), loud=note.to_uppercase())
    )
    return Task(
        query.collect, lambda t: t["word"].null_count() + t["loud"].str.starts_with("B").sum()
    )


def windows(_: Job) -> Task[Any]:
    price, units = pl.col("price"), pl.col("units")
    query = _orders().select(
        share=price / price.sum().over("shop"), so_far=units.cum_sum().over("shop")
    )
    return Task(query.collect, lambda t: (t["share"] * t["so_far"]).sum())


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
