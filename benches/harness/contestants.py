"""Starts mls, Lua and the Python peers, one at a time and with the same number of threads."""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.job import BENCHES, Job
from harness.timing import Failure, Outcome, Task, parse

THREAD_VARIABLES = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"]


@dataclass
class Contestants:
    binary: Path
    threads: int
    repeats: int
    seed: int
    workers: dict[str, subprocess.Popen[bytes]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: self.threads])
        os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(self.threads)))
        # NumPy and SciPy each bring an OpenBLAS, whose idle threads would spin in the other's way.
        os.environ["OPENBLAS_THREAD_TIMEOUT"] = "18"

    @contextmanager
    def job(self, name: str, data: str | None, sizes: dict[str, int]) -> Iterator[Job]:
        """A job whose folder holds what the function `data` of harness/data.py makes."""
        with tempfile.TemporaryDirectory(prefix="mls-bench-") as folder:
            job = Job(name, Path(folder), sizes, self.repeats, self.threads)
            if data:
                order = replace(job, name="write", sizes={**sizes, "seed": self.seed}, code=[data])
                for outcome in self.python("harness.data", order):
                    if isinstance(outcome, Failure):
                        raise SystemExit(f"cannot make the data for {name}: {outcome.reason}")
            yield job

    def python(self, module: str, job: Job) -> list[Outcome]:
        """Times the tasks that the module's function of the job's name gives."""
        if module not in self.workers:
            command = [sys.executable, "-m", "harness.worker", module]
            pipe = subprocess.PIPE
            self.workers[module] = subprocess.Popen(command, cwd=BENCHES, stdin=pipe, stdout=pipe)
        worker = self.workers[module]
        assert worker.stdin and worker.stdout
        pickle.dump(job, worker.stdin)
        worker.stdin.flush()
        outcomes: list[Outcome] = pickle.load(worker.stdout)
        return outcomes

    def mls(self, job: Job, code: list[str]) -> list[Outcome]:
        """Runs code that calls `timing.report`, with the job's sizes and data as variables."""
        lines = [f'import "{name}.mls" as {name}' for name in ["timing", "workloads"]]
        lines += [f"{name} = {size}" for name, size in job.sizes.items()]
        lines += [f'{file.stem} = read_npy("{file.name}")' for file in job.files(".npy")]
        lines += [f'{file.stem} = read_parquet("{file.name}")' for file in job.files(".parquet")]
        for module in BENCHES.glob("*.mls"):
            shutil.copy(module, job.folder)
        (job.folder / "job.mls").write_text("\n".join(lines + code), encoding="utf-8")
        return reporting([*self.mls_command(), "job.mls"], job)

    def mls_command(self) -> list[str]:
        return [str(self.binary), "--threads", str(self.threads)]

    def close(self) -> None:
        for worker in self.workers.values():
            worker.communicate(pickle.dumps(None))


def reporting(command: list[str], job: Job) -> list[Outcome]:
    """Runs a program that times itself, and prints a line for each piece of work."""
    output, megabytes = _with_peak(command, job.folder)
    if isinstance(output, Failure):
        return [output]
    return [parse(line, megabytes) for line in output.splitlines()]


def whole(command: list[str], job: Job) -> Outcome:
    """Times a program from its start to its end. What it prints is its score."""
    output, megabytes = _with_peak(command, job.folder)
    if isinstance(output, Failure):
        return output
    task = Task(lambda: subprocess.check_output(command, cwd=job.folder), float)
    return parse(task.report(job.repeats), megabytes)


def _with_peak(command: list[str], folder: Path) -> tuple[str | Failure, float | None]:
    if not shutil.which(command[0]):
        return Failure(f"no program {command[0]}", is_missing_peer=True), None
    # A child of this process would count our memory as its own, so GNU time starts it.
    gauge = ["time", "--format=%M"] if shutil.which("time") else []
    done = subprocess.run(gauge + command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        return Failure(" ".join(done.stderr.split()), "ModuleNotFoundError" in done.stderr), None
    return done.stdout, int(done.stderr.split()[-1]) / 1024 if gauge else None
