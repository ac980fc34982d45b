"""The Python side of wide.toml: NumPy, SciPy, pandas and scikit-learn."""

import ast
import functools
import importlib
from collections.abc import Callable
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from harness.job import Job
from harness.timing import Task

PACKAGES = {
    "scipy": "special signal cluster.hierarchy",
    "sklearn": "cluster datasets decomposition discriminant_analysis feature_extraction"
    " linear_model metrics model_selection neighbors neural_network svm tree",
}
MODULES = {
    name.split(".")[-1]: importlib.import_module(f"{package}.{name}")
    for package, names in PACKAGES.items()
    for name in names.split()
}


def same(job: Job) -> list[Task[Any]]:
    return [Task(work, fingerprint) for work in _rows(job)]


def alike(job: Job) -> list[Task[Any]]:
    return [Task(work, lambda _: 0) for work in _rows(job)]


def fingerprint(value: object) -> float:
    """As `fingerprint` in timing.mls."""
    if isinstance(value, pd.DataFrame):
        return sum(fingerprint(column) for _, column in value.items())
    if isinstance(value, np.ndarray | pd.Series | pd.Index | list):
        cells = value.ravel() if isinstance(value, np.ndarray) else value
        first = zip(range(1000), cells, strict=False)
        return len(cells) + sum((1 + i % 7) * fingerprint(cell) for i, cell in first)
    if isinstance(value, str):
        return len(value)
    if isinstance(value, datetime):
        return (value - datetime(1970, 1, 1)).days
    number = float(np.asarray(value))
    return 0 if np.isnan(number) else abs(number)


def _rows(job: Job) -> list[Callable[[], Any]]:
    names = {"np": np, "pd": pd, "functools": functools, "random": np.random.default_rng(0)}
    names |= MODULES | job.sizes
    names |= {file.stem: np.load(file) for file in job.files(".npy")}
    names |= {file.stem: pd.read_parquet(file) for file in job.files(".parquet")}
    exec(job.code[0], names)
    return [_function(code, names) for code in job.code[1:]]


def _function(code: str, names: dict[str, Any]) -> Callable[[], Any]:
    """A function that runs the statements and gives the value of the last, as in mls."""
    *steps, last = [ast.unparse(statement) for statement in ast.parse(code).body]
    exec("\n".join(["def _row():", *steps, f"return {last}"]).replace("\n", "\n "), names)
    function: Callable[[], Any] = names["_row"]
    return function
