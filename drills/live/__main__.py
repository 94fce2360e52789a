"""`python -m drills.live` puts requests.toml to the example shop, with the model that REACH_LLM_* name.

Plans that only read are approved, and no write is. It exits 1 on a crash, a run that does not end, or changed data.
"""

import argparse
import asyncio
import shutil
import sqlite3
import sys
import tempfile
import time
import tomllib
import traceback
from collections import Counter
from contextlib import closing
from pathlib import Path

from agent_reach import ReachCenter
from agent_reach.cli.setup import EXAMPLE
from agent_reach.contracts.llm import with_environment
from drills.live.judging import verdict, waiting_writes

CASES = tomllib.loads((Path(__file__).parent / "requests.toml").read_text(encoding="utf-8"))["requests"]
MOST_APPROVALS = 4


def contents(folder):
    with closing(sqlite3.connect(folder / ".reach/shop.db")) as connection:
        return list(connection.iterdump())


async def answered(center, text):
    result = await center.route(text)
    for _ in range(MOST_APPROVALS):
        if result.status != "needs_approval" or waiting_writes(result):
            return result
        result = await center.approve(result.run_id)
    raise RuntimeError("it keeps asking for approval")


async def drill(options, llm, folder):
    # Agents take their time-outs from the project's deadline.
    with (folder / "config/settings.yaml").open("a", encoding="utf-8") as settings:
        settings.write(f"\nlimits: {{run_deadline_s: {options.deadline}}}\n")
    counts = Counter()
    async with ReachCenter.from_project(folder, llm=llm) as center:
        before = contents(folder)
        for number in options.only or range(1, len(CASES) + 1):
            case, started = CASES[number - 1], time.monotonic()
            try:
                result = await asyncio.wait_for(answered(center, case["text"]), 2 * options.deadline)
            except Exception as error:
                counts["endless" if isinstance(error, TimeoutError) else "crashed"] += 1
                traceback.print_exc()
                continue
            counts.update([judged := verdict(case, result)])
            counts.update({"model calls": result.model_calls, "with no model": not result.model_calls})
            seconds, request = time.monotonic() - started, " ".join(case["text"].split())[:60]
            print(f"{number:2} {judged:8} {result.status:14} {result.model_calls:2} calls {seconds:4.0f} s  {request}")
            if options.verbose:
                print("   ", [(s.skill, s.params) for s in (result.plan.steps if result.plan else ())])
                print("   ", repr(result.final_answer[:500]))
            sys.stdout.flush()
        counts["unapproved writes"] = int(contents(folder) != before)
    names = ("right", "declined", "wrong", "crashed", "endless", "unapproved writes", "model calls", "with no model")
    print(f"\n{llm['model']}: " + ", ".join(f"{counts[name]} {name}" for name in names))
    return counts["crashed"] or counts["endless"] or counts["unapproved writes"]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("only", nargs="*", type=int, help="the numbers of the requests to make, in that order")
parser.add_argument("--model", help="in place of REACH_LLM_MODEL")
parser.add_argument("--deadline", type=float, default=300, help="seconds for a run; a model on a CPU is slow")
parser.add_argument("--max-tokens", type=int, default=2048)
parser.add_argument("--verbose", action="store_true", help="show each plan and answer")
arguments = parser.parse_args()
if not (named := with_environment(None)):
    sys.exit("Set REACH_LLM_BASE_URL, REACH_LLM_MODEL and REACH_LLM_API_KEY.")
named |= {"timeout_s": arguments.deadline, "max_tokens": arguments.max_tokens}
named |= {"model": arguments.model} if arguments.model else {}
with tempfile.TemporaryDirectory() as scratch:
    sys.exit(bool(asyncio.run(drill(arguments, named, shutil.copytree(EXAMPLE, Path(scratch, "shop"))))))
