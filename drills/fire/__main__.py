"""`python -m drills.fire` prints what it counted, and exits 1 if a promise was broken."""

import argparse
import asyncio
import json
import shutil
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from random import Random
from time import monotonic

from agent_reach.answers.layout import aligned
from drills.fire.client import Client
from drills.fire.evidence import Evidence
from drills.fire.faults import FAULTS, Faults
from drills.fire.judge import judge
from drills.fire.rig import rig
from drills.fire.traffic import Traffic, within
from drills.servers.process import NotInstalledError
from drills.servers.together import interrupt_once

_FAULT_S = 25
"""About the longest that a fault lasts, over which its part of the requests is spread."""
_LEAST_PER_FAULT = 55
_BEGAN = monotonic()


def say(words):
    print(f"{monotonic() - _BEGAN:4.0f} s  {words}", file=sys.stderr, flush=True)


async def drill(running, options):
    client = Client({name: server.url for name, server in running.servers.items()}, running.token, options.seed)
    traffic, random, faults = Traffic(client, running.target, options.seed), Random(options.seed), []
    async with client.http:
        if not await within(120, traffic.is_in_service):
            raise RuntimeError("The nodes did not come into service.")
        for place, name in enumerate(random.sample(options.faults, len(options.faults))):
            share = max(2, (options.requests - len(traffic.requests)) // (len(options.faults) - place + 1))
            await traffic.rush(len(traffic.requests) + round(share * random.uniform(0.4, 0.7)))
            say(f"{name}, after {len(traffic.requests)} requests")
            async with traffic.trickling(len(traffic.requests) + share // 2 + 12, _FAULT_S / (share // 2)):
                faults.append(await Faults(running, traffic, random).inflict(name))
        await traffic.rush(options.requests)
        await traffic.finish()
        say("reading everything back")
        return Evidence(traffic.requests, faults, *await read_back(running, client, traffic.requests, random))


async def read_back(running, client, requests, random):
    async def get(path):
        return await client.send(random.choice(client.rotation), "GET", path)

    stored = {run_id: await get(f"runs/{run_id}") for request in requests for run_id in request.results}
    notebooks = {request.context_id for request in requests if request.kind == "remember"}
    remembered = {name: (await get(f"contexts/{name}") or {}).get("remembered", {}) for name in notebooks}
    return await running.target.calls(), stored, remembered


def report(faults, counts, breaches):
    rows = [("fault", "victim", "hit", "down", "takeover", "recovery")]
    for one in faults:
        spans = (one.over - one.struck or None, one.takeover_s, one.recovered - one.over)
        rows.append((one.name, one.process or "", str(one.hit), *("" if s is None else f"{s:.1f} s" for s in spans)))
    totals = [(name, str(count), "") for name, count in counts.items()]
    if takeovers := [fault.takeover_s for fault in faults if fault.takeover_s is not None]:
        totals.append(("longest takeover", f"{max(takeovers):.1f} s", ""))
    for name, cases in breaches.items():
        totals.append((name, str(len(cases)), f"BROKEN: {', '.join(map(str, cases[:5]))}" if cases else "holds"))
    print(*aligned(rows), "", *aligned(totals), sep="\n")


def main(options):
    say("starting four services, three servers, three nodes and the target")
    with rig() as running:
        evidence, breaches = None, {}
        try:
            evidence = asyncio.run(drill(running, options))
            counts, breaches = judge(evidence)
            report(evidence.faults, counts, breaches)
        finally:
            if not evidence or any(breaches.values()) or options.keep:
                keep(running, evidence, options.keep)
    say("all stopped")
    return any(breaches.values())


def keep(running, evidence, folder):
    folder = folder or Path(tempfile.mkdtemp(prefix="reach-drill-"))
    folder.mkdir(parents=True, exist_ok=True)
    for name, server in running.processes.items():
        shutil.copy(server.home / "log", folder / f"{name}.log")
    if evidence:
        (folder / "evidence.json").write_text(json.dumps(asdict(evidence)))
    say(f"the logs{' and the evidence' if evidence else ''} are in {folder}")


parser = argparse.ArgumentParser(prog="python -m drills.fire")
parser.add_argument("--requests", type=int, default=2000)
parser.add_argument("--seed", type=int, default=1, help="of the requests, and of the faults' order, places and victims")
parser.add_argument(
    "--faults", nargs="*", choices=FAULTS, default=list(FAULTS), metavar="FAULT", help=", ".join(FAULTS)
)
parser.add_argument("--keep", type=Path, metavar="DIR", help="for the logs and the evidence, even if it passes")
given = parser.parse_args()
if not (least := _LEAST_PER_FAULT * len(given.faults) + 10) <= given.requests <= 50_000:
    parser.error(f"with these faults, --requests is from {least} to 50000")
interrupt_once()
try:
    sys.exit(main(given))
except KeyboardInterrupt:
    sys.exit(130)
except (NotInstalledError, RuntimeError) as error:
    sys.exit(str(error))
