"""Runs the suite that the options name, in the Python that has the peers."""

import sys

from harness import main, options, report, wide
from harness.contestants import Contestants

chosen = options.parse()
contestants = Contestants(chosen.mls.resolve(), chosen.threads, chosen.repeats, chosen.seed)
report.machine(contestants)
sizes = [chosen.size] if chosen.size else ["small", "large"]
suite = {"main": main.run, "wide": wide.run}[chosen.suite]
faults = suite(contestants, chosen.only, sizes, not chosen.no_peers)
contestants.close()
for fault in faults:
    print(f"- **{fault}**")
sys.exit(1 if faults else 0)
