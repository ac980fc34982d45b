"""Plain Python."""

from typing import Any

from harness.job import Job
from harness.timing import Task


def calls(job: Job) -> Task[int]:
    return Task(lambda: _fibonacci(job["n"]), float)


def loop(job: Job) -> Task[float]:
    def work() -> float:
        position, speed = 1.0, 0.0
        for _ in range(job["n"]):
            speed -= 0.001 * position
            position += 0.001 * speed
            if position < 0:
                position, speed = -position, -speed
        return position

    return Task(work, float)


def records(job: Job) -> Task[float]:
    def work() -> float:
        totals: dict[str, float] = {}
        for i in range(job["n"]):
            sale: dict[str, Any] = {"shop": f"shop{i % 500}", "units": i % 7, "price": 2.5}
            key = sale["shop"].upper()
            if key not in totals:
                totals[key] = 0
            totals[key] += sale["units"] * sale["price"]
        return totals["SHOP7"] + len(totals)

    return Task(work, float)


def page(job: Job) -> Task[str]:
    def work() -> str:
        text = ""
        for i in range(job["n"]):
            text += f"{i},shop{i % 500}\n"
        return text

    return Task(work, len)


def _fibonacci(n: int) -> int:
    return n if n < 2 else _fibonacci(n - 1) + _fibonacci(n - 2)
