"""What the forecasting peers share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from harness.timing import Task


def each(figure: Callable[[Any], float]) -> Task[float]:
    """Fits every series, and adds up a figure of each fit."""
    series = np.load("series.npy")
    return Task(lambda: sum(map(figure, series)), float)
