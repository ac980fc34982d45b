"""The main suite: runs each workload at each size, judges the answers, and prints the table."""

import sys
from dataclasses import dataclass

from harness import report
from harness.contestants import Contestants, reporting, whole
from harness.job import BENCHES, Job
from harness.timing import Failure, Measurement, Outcome
from harness.workloads import PEER_NAMES, WORKLOADS, Workload


@dataclass(frozen=True)
class Heat:
    """One workload at one size."""

    workload: Workload
    ours: Outcome
    # By name, the usual one first.
    peers: dict[str, Outcome]

    def usual(self) -> Outcome | None:
        return next(iter(self.peers.values()), None)

    def fastest(self) -> tuple[str, Outcome | None]:
        """Of the peers whose answer is as good as that of mls."""
        equals = {
            name: peer
            for name, peer in self.peers.items()
            if isinstance(peer, Measurement) and not self._shortfall(peer, self.ours)
        }
        return min(equals.items(), key=lambda entry: entry[1].seconds, default=("-", None))

    def faults(self) -> list[str]:
        faults = [
            f"{name} failed: {outcome.reason}"
            for name, outcome in {"mls": self.ours, **self.peers}.items()
            if isinstance(outcome, Failure) and not outcome.is_missing_peer
        ]
        shortfall = self._shortfall(self.ours, self.usual())
        return faults + ([f"mls is behind the usual peer {shortfall}"] if shortfall else [])

    def notes(self) -> list[str]:
        return [
            f"{name} does not count as fastest, being behind mls {shortfall}"
            for name, peer in self.peers.items()
            if (shortfall := self._shortfall(peer, self.ours))
        ]

    def _shortfall(self, one: Outcome, other: Outcome | None) -> str | None:
        quality = self.workload.quality
        if not isinstance(one, Measurement) or not isinstance(other, Measurement):
            return None
        is_behind = quality.is_behind(one.score, other.score)
        return f"in {quality.measure}: {one.score:.6g} to {other.score:.6g}" if is_behind else None


def run(contestants: Contestants, only: list[str], sizes: list[str], has_peers: bool) -> list[str]:
    """Prints the table, and gives what went wrong."""
    if unknown := [name for name in only if name not in WORKLOADS]:
        raise SystemExit(f"there is no workload {unknown[0]}; they are {', '.join(WORKLOADS)}")
    heats: dict[str, list[Heat]] = {size: [] for size in sizes}
    report.heading(
        ["Work", f"{sizes[-1].capitalize()} input", "Usual peer", "Fastest peer"],
        [f"{size.capitalize()}: {to}" for size in sizes for to in ["usual", "fastest"]]
        + ["Time", "MB", "Usual peer's MB"],
    )
    for name in only or WORKLOADS:
        for size in sizes:
            heats[size].append(_heat(contestants, WORKLOADS[name], size, has_peers))
        _print_row([heats[size][-1] for size in sizes], sizes[-1])
    print()
    _print_summary(heats)
    return [
        f"{heat.workload.title}, {size}: {fault}"
        for size in sizes
        for heat in heats[size]
        for fault in heat.faults()
    ]


def _heat(contestants: Contestants, workload: Workload, size: str, has_peers: bool) -> Heat:
    with contestants.job(workload.work, workload.data, getattr(workload, size)) as job:
        ours = _ours(contestants, workload, job)
        peers = workload.peers.split() if has_peers else []
        theirs = {PEER_NAMES.get(p, p): _theirs(contestants, p, workload, job) for p in peers}
    return Heat(workload, ours, theirs)


def _ours(contestants: Contestants, workload: Workload, job: Job) -> Outcome:
    if workload.is_whole_process:
        return whole([*contestants.mls_command(), f"{BENCHES}/scripts/{job.name}.mls"], job)
    inputs = [*job.sizes, *(file.stem for file in job.files(".npy") + job.files(".parquet"))]
    code = [
        f"task = workloads.bench_{job.name}({{{', '.join(inputs)}}})",
        f"timing.report(task.work, task.score, {job.repeats})",
    ]
    return contestants.mls(job, code)[-1]


def _theirs(contestants: Contestants, peer: str, workload: Workload, job: Job) -> Outcome:
    if workload.is_whole_process:
        program, suffix = ("lua", "lua") if peer == "lua" else (sys.executable, "py")
        return whole([program, f"{BENCHES}/scripts/{job.name}.{suffix}"], job)
    if peer == "lua":
        arguments = [f"{BENCHES}/peers/language.lua", job.name, str(job["n"]), str(job.repeats)]
        return reporting(["lua", *arguments], job)[-1]
    return contestants.python(f"peers.{peer}", job)[-1]


def _print_row(heats: list[Heat], last_size: str) -> None:
    last = heats[-1]
    sizes: dict[str, int] = getattr(last.workload, last_size)
    ratios = [
        report.ratio(p, heat.ours) for heat in heats for p in (heat.usual(), heat.fastest()[1])
    ]
    report.row(
        [
            last.workload.title,
            ", ".join(f"{name} {size:,}" for name, size in sizes.items()),
            next(iter(last.peers), "-"),
            " / ".join(dict.fromkeys(heat.fastest()[0] for heat in heats)),
            *map(report.times, ratios),
            report.duration(last.ours),
            report.megabytes(last.ours),
            report.megabytes(last.usual()),
        ]
    )


def _print_summary(heats: dict[str, list[Heat]]) -> None:
    for size, row in heats.items():
        for peer, pick in [("usual", Heat.usual), ("fastest", lambda heat: heat.fastest()[1])]:
            ratios = [ratio for heat in row if (ratio := report.ratio(pick(heat), heat.ours))]
            report.summary(f"{size.capitalize()} inputs, against the {peer} peer", ratios)
    missing: dict[str, str] = {}
    for size, row in heats.items():
        for heat in row:
            for note in heat.notes():
                print(f"- {heat.workload.title}, {size}: {note}.")
            for name, outcome in heat.peers.items():
                if isinstance(outcome, Failure) and outcome.is_missing_peer:
                    missing[name] = outcome.reason
    for name, reason in missing.items():
        print(f"- {name} is missing, and took no part: {reason}.")
