"""`python -m drills.crash` prints what it counted, and exits 1 if a promise was broken."""

import argparse
import asyncio
import json
import sys
import tempfile
from collections import Counter
from random import Random

from agent_reach.answers.layout import aligned
from drills.crash.plans import expected, plan_of
from drills.crash.target import Target

PATIENCE_S = 120


class Drill:
    def __init__(self, options, folder, port, target):
        self.options, self.target = options, target
        self.orders = {"folder": folder, "port": port, "seed": options.seed, "without_intents": options.without_intents}
        self.plans = {run: plan_of(options.seed, run) for run in range(options.runs)}
        self.ids, self.results, self.events = {}, {}, Counter()
        self.random = Random(options.seed)

    async def life(self, runs, *, kill, settlements=None):
        """One process. The kill comes a random time after a random call reaches the target."""
        pipe = asyncio.subprocess.PIPE
        worker = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "drills.crash.worker", stdin=pipe, stdout=pipe
        )
        orders = self.orders | {"runs": [(run, self.ids.get(run)) for run in runs], "settlements": settlements or {}}
        worker.stdin.write(json.dumps(orders).encode() + b"\n")
        killing = asyncio.create_task(self.kill(worker)) if kill else None
        try:
            while (line := await asyncio.wait_for(worker.stdout.readline(), PATIENCE_S)).endswith(b"\n"):
                self.hear(json.loads(line))
            if await worker.wait() > 0:
                sys.exit("The worker failed by itself: a run was lost, or it met the error above.")
        finally:
            if killing:
                killing.cancel()
            if worker.returncode is None:
                worker.kill()
        await asyncio.sleep(0.1)  # what had reached the target still lands

    async def kill(self, worker):
        calls, delay = len(self.target.inputs) + self.random.randint(1, 60), self.random.uniform(0, 0.05)
        while len(self.target.inputs) < calls:
            await asyncio.sleep(0.002)
        await asyncio.sleep(delay)
        if worker.returncode is None:
            worker.kill()
            self.events["kills"] += 1

    def hear(self, report):
        self.events[report["event"]] += 1
        if report["event"] == "accepted":
            self.ids[report["run"]] = report["run_id"]
        elif report["event"] == "ended":
            self.results[report["run"]] = report["result"]

    def outcomes(self, *statuses):
        return [(run, o) for run, result in self.results.items() for o in result["outcomes"] if o["status"] in statuses]

    async def run(self):
        while open_runs := [run for run in self.plans if run not in self.results]:
            await self.life(open_runs, kill=True)
        ledger, unknown = self.target.ledger, self.outcomes("unknown_outcome")
        wanted = {run: expected(plan) for run, plan in self.plans.items()}
        excused = {run for run, outcome in unknown if outcome["skill"] == "post"}
        counts = {
            "runs": len(self.results),
            "kills": self.events["kills"],
            "idempotent writes resent after they had landed": self.target.resent,
            "runs held after three crashes, and resumed": self.events["stalled"],
            "runs done": sum(result["status"] == "done" for result in self.results.values()),
            "runs left unknown_outcome": len(excused),
        }
        faults = {
            "done writes missing from the ledger": sum(
                o["skill"] != "look" and not ledger[run, o["step_id"]] for run, o in self.outcomes("ok")
            ),
            "runs not done, with no interrupted plain write": sum(
                result["status"] != ("unknown_outcome" if run in excused else "done")
                for run, result in self.results.items()
            ),
            "idempotent writes or reads left unknown": sum(outcome["skill"] != "post" for _, outcome in unknown),
        }
        settlements = {}
        for run, outcome in unknown:  # as a person would, by looking in the ledger
            step = outcome["step_id"]
            settlements.setdefault(run, []).append(
                (step, {"value": wanted[run][step][1]} if ledger[run, step] else None)
            )
        await self.life(list(settlements), kill=False, settlements=settlements)
        writes = [
            (run, s["step_id"]) for run, plan in self.plans.items() for s in plan["steps"] if s["skill"] != "look"
        ]
        return counts | {"writes": len(writes)}, faults | {
            "effects doubled": sum(count > 1 for count in ledger.values()),
            "runs lost or replaced": sum(self.results[run]["run_id"] != self.ids.get(run) for run in self.plans),
            "values at the wrong step": sum(inputs != wanted[run][step][0] for run, step, inputs in self.target.inputs)
            + sum(o["output"] != {"value": wanted[run][o["step_id"]][1]} for run, o in self.outcomes("ok")),
            "writes missing after settling": sum(not ledger[write] for write in writes),
        }


async def main(options):
    target = Target(options.seed)
    async with await asyncio.start_server(target.serve, "127.0.0.1", 0) as server:
        with tempfile.TemporaryDirectory() as folder:
            counts, faults = await Drill(options, folder, server.sockets[0].getsockname()[1], target).run()
    rows = [(name, str(count), "") for name, count in counts.items()]
    print("\n".join(aligned(rows + [(name, str(n), "BROKEN" if n else "holds") for name, n in faults.items()])))
    return any(faults.values())


parser = argparse.ArgumentParser(prog="python -m drills.crash")
parser.add_argument("--runs", type=int, default=200)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--without-intents", action="store_true", help="switch the intent record off; the drill must fail")
sys.exit(asyncio.run(main(parser.parse_args())))
