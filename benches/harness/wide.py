"""The wide suite: each row of wide.toml beside its Python counterpart, at two sizes."""

import math
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from harness import report
from harness.contestants import Contestants
from harness.job import BENCHES, Job
from harness.timing import Failure, Measurement, Outcome

FACTORS = {"small": 1, "large": 10}
SCORES = {"same": "timing.fingerprint", "alike": "fn(result) => 0"}

# mls, and the peer if there is one.
Pair = tuple[Outcome, Outcome | None]


def run(contestants: Contestants, only: list[str], sizes: list[str], has_peers: bool) -> list[str]:
    """Prints the table, and gives what went wrong."""
    groups = tomllib.loads((BENCHES / "wide.toml").read_text(encoding="utf-8"))
    faults: list[str] = []
    ratios: dict[str, list[float]] = {size: [] for size in sizes}
    headings = [heading for size in sizes for heading in [f"mls, {size}", "Ratio"]]
    report.heading(["Group", "Code"], [*headings, "Growth"])
    for name, whole in groups.items():
        group = whole | {kind: _chosen(name, whole.get(kind, {}), only) for kind in SCORES}
        if not any(group[kind] for kind in SCORES):
            continue
        results = {size: dict(_measure(contestants, group, size, has_peers)) for size in sizes}
        for code in results[sizes[0]]:
            cells = [name, f"`{code}`"]
            for size in sizes:
                ours, theirs = results[size][code]
                faults += [f"`{code}`, {size}: {fault}" for fault in _faults(ours, theirs)]
                ratio = report.ratio(theirs, ours)
                ratios[size] += [ratio] if ratio else []
                cells += [report.duration(ours), report.times(ratio)]
            growth = report.ratio(results[sizes[-1]][code][0], results[sizes[0]][code][0])
            report.row([*cells, report.times(growth if len(sizes) > 1 else None)])
    print()
    for size in sizes:
        report.summary(f"{size.capitalize()} inputs", ratios[size])
    return faults


def _chosen(group: str, rows: dict[str, str], only: list[str]) -> dict[str, str]:
    is_whole = not only or group in only
    return {code: peer for code, peer in rows.items() if is_whole or any(w in code for w in only)}


def _measure(
    contestants: Contestants, group: dict[str, Any], size: str, has_peers: bool
) -> Iterator[tuple[str, Pair]]:
    with contestants.job("wide", group["data"], {"n": group["n"] * FACTORS[size]}) as job:
        rows = [(code, SCORES[kind]) for kind in SCORES for code in group[kind]]
        calls = [f"timing.report(fn() {{ {c} }}, {score}, {job.repeats})" for c, score in rows]
        ours = _each(contestants.mls(job, [group["mls"], *calls]), len(rows))
        theirs = dict(_peers(contestants, group, job)) if has_peers else {}
    for (code, _), outcome in zip(rows, ours, strict=True):
        yield code, (outcome, theirs.get(code))


def _peers(
    contestants: Contestants, group: dict[str, Any], job: Job
) -> Iterator[tuple[str, Outcome]]:
    for kind in SCORES:
        if rows := {code: peer for code, peer in group[kind].items() if peer}:
            order = replace(job, name=kind, code=[group["python"], *rows.values()])
            outcomes = _each(contestants.python("peers.wide", order), len(rows))
            yield from zip(rows, outcomes, strict=True)


def _each(outcomes: list[Outcome], count: int) -> list[Outcome]:
    """One failure of the whole process stands for every row."""
    return outcomes if len(outcomes) == count else outcomes[-1:] * count


def _faults(ours: Outcome, theirs: Outcome | None) -> list[str]:
    if isinstance(ours, Measurement) and isinstance(theirs, Measurement):
        agree = math.isclose(ours.score, theirs.score, rel_tol=1e-6)
        return [] if agree else [f"the answers differ: {ours.score} and {theirs.score}"]
    return [outcome.reason for outcome in (ours, theirs) if isinstance(outcome, Failure)]
