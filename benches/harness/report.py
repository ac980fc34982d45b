"""Markdown: the machine, table rows and means."""

import os
import platform
import statistics
import subprocess
from pathlib import Path

from harness.contestants import Contestants
from harness.timing import Measurement, Outcome


def machine(contestants: Contestants) -> None:
    lines = Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines()
    facts = {key.strip(): fact.strip() for key, _, fact in (line.partition(":") for line in lines)}
    flags = facts.get("flags", facts.get("Features", "")).split()
    known = {"avx512f": "AVX-512", "avx2": "AVX2", "asimd": "NEON"}
    simd = next((name for flag, name in known.items() if flag in flags), "no wide SIMD")
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    version = subprocess.check_output([contestants.binary, "--version"], text=True).strip()
    print(
        f"{facts.get('model name', platform.machine())} ({simd}), {os.cpu_count()} cores,"
        f" {memory:.0f} GB, {platform.system()} {platform.release()}."
        f" {version} and Python {platform.python_version()}, with {contestants.threads} threads"
        f" and seed {contestants.seed}. A ratio is the peer's time over that of mls.\n"
    )


def heading(words: list[str], figures: list[str]) -> None:
    row(words + figures)
    print("|" + "---|" * len(words) + "--:|" * len(figures))


def row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def summary(subject: str, ratios: list[float]) -> None:
    if ratios:
        losses = sum(ratio < 1 for ratio in ratios)
        mean = times(statistics.geometric_mean(ratios))
        print(f"- {subject}: a geometric mean of {mean}; slower on {losses} of {len(ratios)} rows.")


def ratio(above: Outcome | None, below: Outcome | None) -> float | None:
    if isinstance(above, Measurement) and isinstance(below, Measurement):
        return above.seconds / below.seconds
    return None


def times(ratio: float | None) -> str:
    if ratio is None:
        return "-"
    return f"{ratio:,.{0 if ratio >= 10 else 1 if ratio >= 2 else 2}f}×"


def duration(outcome: Outcome) -> str:
    if not isinstance(outcome, Measurement):
        return "failed"
    units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")]
    scale, unit = next((unit for unit in units if outcome.seconds >= 0.9995 * unit[0]), units[-1])
    return f"{outcome.seconds / scale:.3g} {unit}"


def megabytes(outcome: Outcome | None) -> str:
    peak = outcome.megabytes if isinstance(outcome, Measurement) else None
    return "-" if peak is None else f"{peak:,.0f}"
