"""`python -m benchmarks [PART ...]` prints each figure beside its target, and exits 1 if one is missed."""

import importlib
import os
import platform
import sys

from agent_reach.answers.layout import aligned

PARTS = ("overhead", "gateway", "masking", "steps", "waiting", "outage", "arguments", "routing", "routing_scale")
PARTS += ("retrieval", "model", "throughput", "nodes", "wire", "cluster")
PARTS += ("compliance", "compliance_records", "compliance_long")

print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
missed = False
for part in sys.argv[1:] or PARTS:
    figures = list(importlib.import_module(f"benchmarks.{part}").measure())
    missed |= not all(figure.met for figure in figures)
    print("\n".join(aligned([(part, "measured", "target", "", ""), *(figure.row() for figure in figures)])), "\n")
sys.exit(missed)
