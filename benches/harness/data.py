"""Seeded data. Arrays are written as .npy and tables as .parquet, unless they are named .csv."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import signal

from harness.job import Job

Data = Mapping[str, NDArray[Any] | pd.DataFrame]


def write(job: Job) -> list[None]:
    made: Data = globals()[job.code[0]](np.random.default_rng(job["seed"]), job)
    for name, value in made.items():
        if not isinstance(value, pd.DataFrame):
            np.save(name, np.ascontiguousarray(value, dtype=float))
        elif name.endswith(".csv"):
            value.to_csv(name, index=False)
        else:
            value.to_parquet(f"{name}.parquet")
    return []


def vectors(random: Generator, job: Job) -> Data:
    x, y = random.normal(size=(2, job["n"]))
    ids = random.integers(job["n"] // 100, size=job["n"])
    return {"x": x, "y": y, "ids": ids, "gaps": np.where(y > 1.5, np.nan, x)}


def matrices(random: Generator, job: Job) -> Data:
    return {"m": random.normal(size=(job["n"], job.sizes.get("width", 50)))}


def labelled(random: Generator, job: Job) -> Data:
    """Overlapping classes, and an amount that is linear in the inputs."""
    n, width, classes = job["n"], job.sizes.get("width", 20), job.sizes.get("classes", 3)
    label = random.integers(classes, size=n)
    centres = random.normal(size=(classes, width)) * 2 / np.sqrt(width)
    x = centres[label] + random.normal(size=(n, width))
    return {"x": x, "label": label, "amount": x @ centres[0] + random.normal(size=n)}


def curved(random: Generator, job: Job) -> Data:
    """An amount with bends, a step and an interaction, in two halves: to learn from, and fresh."""
    x = random.normal(size=(2, job["n"], job["width"]))
    a, b, c, d = np.moveaxis(x[..., :4], -1, 0)
    amount = np.sin(2 * a) + b * c + (d > 0.5) + random.normal(size=a.shape)
    return {"x": x[0], "amount": amount[0], "fresh_x": x[1], "fresh_amount": amount[1]}


def labelled_file(random: Generator, job: Job) -> Data:
    made = labelled(random, job)
    table = pd.DataFrame(made["x"]).round(4).add_prefix("x")
    return {"rows.csv": table.assign(kind=_named("kind", np.asarray(made["label"])))}


def clouds(random: Generator, job: Job) -> Data:
    """`k` round clouds, some of which touch."""
    label = random.integers(job["k"], size=job["n"])
    centres = random.uniform(-12, 12, (job["k"], job["width"])) * np.sqrt(3 / job["width"])
    return {"x": centres[label] + random.normal(size=(job["n"], job["width"])), "label": label}


def orders(random: Generator, job: Job) -> Data:
    """A long table of numbers and repeated texts, and the table of shops that it refers to."""
    n, shops = job["n"], job["n"] // 20
    t = pd.DataFrame(
        {
            "city": _named("city", random.integers(20, size=n)),
            "shop": random.integers(shops, size=n),
            "price": random.uniform(1, 100, n).round(2),
            "units": random.integers(1, 10, size=n),
        }
    )
    places = pd.DataFrame({"shop": random.permutation(shops), "area": random.random(shops)})
    return {"t": t, "shops": places}


def orders_file(random: Generator, job: Job) -> Data:
    return {"rows.csv": orders(random, job)["t"]}


def ids_file(random: Generator, job: Job) -> Data:
    ids = _named("order-", random.permutation(job["n"]))
    return {"rows.csv": pd.DataFrame({"id": ids, "price": random.integers(100, size=job["n"])})}


def sales(random: Generator, job: Job) -> Data:
    """Orders with a date, and with two text columns in which nearly every cell differs."""
    n = job["n"]
    words = ["".join(word) for word in random.choice(list("abcdefgh"), (500, 5))]
    t = pd.DataFrame(orders(random, job)["t"]).assign(
        id=_named("k", random.permutation(n)),
        note=[" ".join(note) for note in random.choice(words, (n, 4)).tolist()],
        when=np.datetime64("2015-01-01", "ms") + random.integers(3000, size=n).astype("m8[D]"),
    )
    return {"t": t}


def seasonal(random: Generator, job: Job) -> Data:
    """Rows of monthly values: a level, a drift, a season and ARMA noise."""
    steps = np.arange(job["n"])
    shocks = random.normal(size=(job.sizes.get("count", 1), job["n"]))
    noise = signal.lfilter([1, 0.4], [1, -0.6, 0.2], shocks)
    return {"series": 100 + 0.05 * steps + 4 * np.sin(steps * np.pi / 6) + noise}


def stationary(random: Generator, job: Job) -> Data:
    shocks = random.normal(size=(job["count"], job["n"]))
    return {"series": 10 + signal.lfilter([1, 0.4], [1, -0.6, 0.2], shocks)}


def ratings(random: Generator, job: Job) -> Data:
    """Up to 30 items for each of `n` users, who prefer popular ones and those of their circle."""
    users, items = job["n"], job.sizes.get("items", job["n"] // 2)
    user = np.repeat(np.arange(users), 30)
    offset = np.where(random.random(len(user)) < 0.6, user % 10 * (items // 10), 0)
    item = (offset + (items * random.random(len(user)) ** 4).astype(int)) % items
    t = pd.DataFrame({"user": user, "item": np.unique(item, return_inverse=True)[1]})
    t = t.drop_duplicates(ignore_index=True)
    return {"t": t.assign(rating=random.integers(1, 6, size=len(t)))}


def survey(random: Generator, job: Job) -> Data:
    """Everybody answers every question, mostly as their kind of person does."""
    n, questions = job["n"], job["questions"]
    usual = (random.random((3, questions)) < 0.25)[random.integers(3, size=n)]
    answer = np.where(random.random((n, questions)) < 0.8, usual, random.integers(3, size=(n, 1)))
    item = 3 * np.arange(questions) + answer
    return {"t": pd.DataFrame({"user": np.repeat(np.arange(n), questions), "item": item.ravel()})}


def examples(random: Generator, job: Job) -> Data:
    """Ten noisy patterns, which serve as rows, as images and as sequences."""
    label = random.integers(10, size=job["n"])
    patterns = random.normal(size=(10, job["side"], job["side"]))
    x = 0.5 * patterns[label] + random.normal(size=(job["n"], job["side"], job["side"]))
    return {"x": x, "label": label}


def _named(prefix: str, numbers: NDArray[Any]) -> list[str]:
    return [f"{prefix}{number}" for number in numbers.tolist()]
