"""The options of benches/run."""

import argparse
from pathlib import Path


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="benches/run", description="Times mls beside its peers, and prints a Markdown table."
    )
    add = parser.add_argument
    add("--suite", choices=["main", "wide"], default="main", help="default: main")
    add("--only", nargs="+", default=[], metavar="NAME", help="workloads; or groups, or row texts")
    add("--size", choices=["small", "large"], help="default: both")
    add("--seed", type=int, default=0, help="of the data; default: 0")
    add("--threads", type=_positive, default=2, help="for everyone; default: 2")
    add("--repeats", type=_positive, default=3, help="timed runs after the warm-up; default: 3")
    add("--mls", type=Path, metavar="PATH", help="default: a release build of this checkout")
    add("--python", metavar="PATH", help="one that has the peers; default: install them")
    add("--no-peers", action="store_true", help="time mls alone")
    chosen = parser.parse_args()
    if chosen.mls and not chosen.mls.is_file():
        parser.error(f"there is no file {chosen.mls}")
    return chosen


def _positive(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number from 1 up")
    return int(text)
