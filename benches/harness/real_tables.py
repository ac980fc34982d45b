"""Real tables, each with a target, out of the packages that bundle them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd
import statsmodels.datasets
from sklearn.datasets import load_diabetes

from harness.job import BENCHES


@dataclass(frozen=True)
class Source:
    read: Callable[[], Any]
    target: str
    classes: bool = False
    # Identifiers, and columns that give the target away.
    left_out: Iterable[str] = ()

    def load(self) -> tuple[Any, Any]:
        """The inputs, with texts as categories, and the target, with classes as codes."""
        table = self.read().drop(columns=list(self.left_out)).dropna(subset=self.target)
        inputs = table.reset_index(drop=True)
        target = inputs.pop(self.target)
        inputs = inputs.astype(dict.fromkeys(inputs.select_dtypes(object), "category"))
        inputs.columns = [f"x{place}" for place in range(inputs.shape[1])]
        return inputs, pd.factorize(target, sort=True)[0] if self.classes else target.to_numpy()


def _built_in(name: str) -> Callable[[], Any]:
    return partial(pd.read_csv, BENCHES.parent / "src" / "library" / "datasets" / f"{name}.csv")


def _islp(name: str) -> Callable[[], Any]:
    def read() -> Any:
        # Importing the package would need PyTorch.
        package = find_spec("ISLP")
        if package is None or package.origin is None:
            raise SystemExit("the package ISLP is not installed: see benches/README.md")
        return pd.read_csv(Path(package.origin).parent / "data" / f"{name}.csv")

    return read


def _statsmodels(name: str) -> Callable[[], Any]:
    return lambda: getattr(statsmodels.datasets, name).load_pandas().data


TABLES = {
    "Auto": Source(_islp("Auto"), "mpg", left_out=["name"]),
    "Bikeshare": Source(_islp("Bikeshare"), "bikers", left_out=["casual", "registered"]),
    "Boston": Source(_islp("Boston"), "medv"),
    "Caravan": Source(_islp("Caravan"), "Purchase", classes=True),
    "Carseats": Source(_islp("Carseats"), "Sales"),
    "College": Source(_islp("College"), "Private", classes=True),
    "Credit": Source(_islp("Credit"), "Balance", left_out=["ID"]),
    "Default": Source(_islp("Default"), "default", classes=True),
    "Hitters": Source(_islp("Hitters"), "Salary"),
    "NYSE": Source(_islp("NYSE"), "log_volume", left_out=["date", "train"]),
    "OJ": Source(_islp("OJ"), "Purchase", classes=True),
    "Wage": Source(_islp("Wage"), "wage", left_out=["logwage"]),
    "anes96": Source(_statsmodels("anes96"), "PID", classes=True),
    "breast_cancer": Source(_built_in("breast_cancer"), "diagnosis", classes=True),
    "diabetes": Source(lambda: load_diabetes(as_frame=True).frame, "target"),
    "digits": Source(_built_in("digits"), "digit", classes=True),
    "fair": Source(_statsmodels("fair"), "affairs"),
    "modechoice": Source(_statsmodels("modechoice"), "choice", True, left_out=["individual"]),
    "penguins": Source(_built_in("penguins"), "body_mass"),
    "randhie": Source(_statsmodels("randhie"), "mdvis"),
}
