"""`python -m benchmarks [PART ...]` prints each figure beside its target.

It exits 1 if a target is missed or a part fails. A part whose public set is absent is skipped.
"""

import argparse
import ast
import os
import platform
import signal
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.outcome import Outcome

TIMED = ("overhead", "steps", "waiting", "outage", "gateway", "model", "retrieval_scale", "throughput", "nodes")
TIMED += ("wire", "cluster", "compliance", "compliance_long")
COUNTED = ("routing", "routing_scale", "routing_memory", "planning", "arguments", "first_use", "masking", "sql_guard")
COUNTED += ("retrieval", "compliance_records")
PARTS = (*COUNTED, *TIMED)


def listed(parts):
    """Read, not imported: this process stays small, because a child's peak memory starts from its parent's size."""
    for part in parts:
        source = ast.parse(Path(__file__).with_name(f"{part}.py").read_bytes())
        yield f"  {part:20}{ast.get_docstring(source).splitlines()[0]}"


def chosen():
    groups = ["parts that count answers, memory or CPU time, and can share a machine:", *listed(COUNTED), ""]
    groups += ["parts that go by the clock, and need an idle one:", *listed(TIMED), ""]
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="\n".join([*groups, "REACH_BENCH_DATA names the folder of public sets; see docs/benchmarks.md."]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="by default, all")
    parts = parser.parse_args().parts
    if unknown := [part for part in parts if part not in PARTS]:
        parser.error(f"no part is named {', '.join(unknown)}; choose from {', '.join(PARTS)}")
    return parts or PARTS


def run(part):
    with subprocess.Popen([sys.executable, "-m", "benchmarks.part", part]) as process:
        try:
            return Outcome.of(process.wait())
        except KeyboardInterrupt:
            process.wait()  # Ctrl-C has reached the part too, which is stopping its servers.
            sys.exit(128 + signal.SIGINT)


def main():
    parts, ended, began = chosen(), {}, time.monotonic()
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n", flush=True)
    for part in parts:
        started, load = time.monotonic(), os.getloadavg()[0]
        ended[part] = run(part)
        seconds = time.monotonic() - started
        print(f"{part}: {ended[part].words} after {seconds:.0f} s, begun at a load of {load:.1f}\n", flush=True)
    for outcome in Outcome:
        if names := [part for part in ended if ended[part] is outcome]:
            print(f"{outcome.words}: {', '.join(names)}")
    print(f"{(time.monotonic() - began) / 60:.1f} minutes in all")
    return not set(ended.values()) <= {Outcome.DONE, Outcome.SKIPPED}


sys.exit(main())
