"""Serves jobs for one module. Each runs in a fork, which shares only the imports."""

import importlib
import os
import pickle
import resource
import sys
from types import ModuleType

from harness.job import Job
from harness.timing import Failure, Outcome, Task, parse


def serve(name: str) -> None:
    # Libraries print and warn; the answers keep the real output to themselves.
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    try:
        module = importlib.import_module(name)
    except Exception as error:
        module, absence = None, Failure(str(error), isinstance(error, ImportError))
    while job := pickle.load(sys.stdin.buffer):
        if module is None:
            pickle.dump([absence], answers)
        elif (child := os.fork()) == 0:
            pickle.dump(run(module, job), answers)
            os._exit(0)
        elif status := os.waitpid(child, 0)[1]:
            pickle.dump([Failure(f"ended with status {status}")], answers)


def run(module: ModuleType, job: Job) -> list[Outcome]:
    os.chdir(job.folder)
    try:
        made = getattr(module, job.name)(job)
        lines = [task.report(job.repeats) for task in ([made] if isinstance(made, Task) else made)]
    except Exception as error:
        return [Failure(repr(error))]
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return [parse(line, megabytes) for line in lines]


if __name__ == "__main__":
    serve(sys.argv[1])
