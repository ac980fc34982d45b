"""The rule by which everything is timed; timing.mls and peers/language.lua follow it too."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

Result = TypeVar("Result")

# Quick work is called again and again until this much time has passed.
LEAST_SECONDS = 0.005


@dataclass(frozen=True)
class Measurement:
    seconds: float
    score: float
    megabytes: float | None = None


@dataclass(frozen=True)
class Failure:
    reason: str
    is_missing_peer: bool = False


Outcome = Measurement | Failure


@dataclass(frozen=True)
class Task(Generic[Result]):
    """The work that is timed, and how good its result is."""

    work: Callable[[], Result]
    score: Callable[[Result], float]

    def report(self, repeats: int) -> str:
        """Warms up, and gives the median time and the score as a line for `parse`."""
        try:
            score = float(self.score(self.work()))
            return f"{statistics.median(self._seconds() for _ in range(repeats))} {score}"
        except Exception as error:
            return f"failed: {error!r}"

    def _seconds(self) -> float:
        calls, start = 0, time.perf_counter()
        while calls == 0 or time.perf_counter() - start < LEAST_SECONDS:
            self.work()
            calls += 1
        return (time.perf_counter() - start) / calls


def parse(line: str, megabytes: float | None = None) -> Outcome:
    try:
        seconds, score = line.replace("missing", "nan").split()
        return Measurement(float(seconds), float(score), megabytes)
    except ValueError:
        return Failure(line.removeprefix("failed: "))
