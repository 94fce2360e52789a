"""Servers on one PostgreSQL: what a second one adds, and what a run costs as the store grows."""

import json
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

import httpx2
import psycopg

from agent_reach.store import tables
from benchmarks.figure import Figure
from drills.servers.ours import ReachServe
from drills.servers.sql import Postgres

TOKEN = "benchmark"
CAP, WAIT_S, RUNS = 8, 1.0, 160
SIZES, ROUNDS, EACH, IDLE_S = (10_000, 100_000), 5, 20, 10
KINDS = ("a read", "an approved write", "a background read")
_SKILLS = [
    {"name": name, "description": name, "effect": effect} for name, effect in (("look", "read"), ("pay", "write"))
]
_PROJECT = {
    "config/settings.yaml": f"store_url: ${{STORE}}\ncluster: {{background_runs: {CAP}}}\n",
    "agents/books.json": json.dumps({"agent_id": "books", "handler": "books:handle", "skills": _SKILLS}),
    "books.py": "import asyncio\nasync def handle(context, payload):\n"
    "    await asyncio.sleep(payload['wait_s'])\n    return {'answer': 'done'}\n",
}


def measure():
    counting = "-c", "shared_preload_libraries=pg_stat_statements"
    with Postgres(*counting) as postgres, tempfile.TemporaryDirectory() as project:
        for name, text in _PROJECT.items():
            Path(project, name).parent.mkdir(exist_ok=True)
            Path(project, name).write_text(text)
        yield from _scaling(postgres.new_database(), project)
        with ExitStack() as stack:
            yield from _growing([_Site(stack, postgres.new_database(), project) for _ in SIZES])


class _Site:
    def __init__(self, stack, url, project):
        server = stack.enter_context(ReachServe(project, {"STORE": url, "REACH_API_TOKEN": TOKEN}))
        headers = {"Authorization": f"Bearer {TOKEN}"}
        self._http = stack.enter_context(
            httpx2.Client(base_url=server.url, headers=headers, timeout=60, trust_env=False)
        )
        self.sql = stack.enter_context(psycopg.connect(url, autocommit=True)).execute
        self.sql("CREATE EXTENSION IF NOT EXISTS pg_stat_statements")

    def submit(self, skill, wait_s=0, **body):
        plan = {"steps": [{"step_id": 1, "skill": skill, "params": {"wait_s": wait_s}}]}
        return self._http.post("/v1/runs", json={"plan": plan, **body}).raise_for_status().json()

    def run(self, kind):
        if kind == "a read":
            result = self.submit("look")
        elif kind == "an approved write":
            result = self._http.post(f"/v1/runs/{self.submit('pay')['run_id']}/approve", json={}).json()
        else:
            self.submit("look", background=True)
            return self.finish()
        assert result["status"] == "done", result
        return None

    def finish(self, pause_s=0.01):
        while self.sql("SELECT count(*) AS benchmark FROM reach.runs WHERE status = 'running'").fetchone()[0]:
            time.sleep(pause_s)

    def counted(self):
        """The server's statements so far, with BEGIN and COMMIT, and the clock."""
        ours = "dbid = (SELECT oid FROM pg_database WHERE datname = current_database()) AND query !~ 'benchmark'"
        (calls,) = self.sql(f"SELECT sum(calls) AS benchmark FROM pg_stat_statements WHERE {ours}").fetchone()
        return float(calls), time.perf_counter()

    def grow(self, size):
        """With copies of the runs that it has made, with their events and intents."""
        (made,) = self.sql("SELECT count(*) FROM reach.runs").fetchone()
        fresh = {name: f"md5({name} || n)" for name in ("run_id", "key", "context_id")}
        for table in (tables.runs, tables.events, tables.effects):
            names = [column.name for column in table.columns]
            copies = ", ".join(fresh.get(name, name) for name in names)
            source = f"reach.{table.name}, generate_series(1, {-(-size // made)}) n"
            self.sql(f"INSERT INTO reach.{table.name} ({', '.join(names)}) SELECT {copies} FROM {source}")
        self.sql("VACUUM ANALYZE")


def _scaling(url, project):
    with ExitStack() as stack:
        sites, rates = [], []
        for _ in range(2):
            sites.append(_Site(stack, url, project))
            for site in sites:
                site.run("an approved write")
            time.sleep(3)  # until it listens to the queue
            began = datetime.now(UTC)
            for _ in range(RUNS):  # all to the first, so that it is the queue that shares them
                sites[0].submit("look", WAIT_S, background=True)
            sites[0].finish(0.2)
            query = "SELECT count(*), max(updated_at) FROM reach.runs WHERE status = 'done' AND created_at > %s"
            done, ended = sites[0].sql(query, [began]).fetchone()
            assert done == RUNS
            rates.append(done / (ended - began).total_seconds())
    detail = f"{rates[1]:.1f} and {rates[0]:.1f} runs a second; {CAP} at once on each, waiting {WAIT_S:g} s"
    yield Figure("two servers / one", rates[1] / rates[0], least=1.7, detail=detail)


def _growing(sites):
    for site, size in zip(sites, SIZES, strict=True):
        for kind in KINDS * 4:
            site.run(kind)
        site.grow(size)
    sites[0].sql("CHECKPOINT")
    before = [site.counted() for site in sites]
    time.sleep(IDLE_S)
    idle = [(site.counted()[0] - calls) / IDLE_S for site, (calls, _) in zip(sites, before, strict=True)]
    yield Figure("statements a second, one idle server", idle[1], detail=f"{idle[0]:.1f} at {SIZES[0]:,} runs")
    (held,) = sites[1].sql("SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database()").fetchone()
    yield Figure("connections, one lightly used server", held)
    for kind in KINDS:
        rounds = [[_round(site, kind, rate) for site, rate in zip(sites, idle, strict=True)] for _ in range(ROUNDS)]
        for index, (name, unit) in enumerate([("statements", ""), ("latency", " ms")]):
            small, large = (median(one[size][index] for one in rounds) for size in (0, 1))
            detail = f"{large:.1f}{unit} at {SIZES[1]:,} runs; {small:.1f}{unit} at {SIZES[0]:,}"
            yield Figure(f"{name} of {kind}, large store / small", large / small, most=1.2, detail=detail)


def _round(site, kind, idle_rate):
    """Statements a run, less those of an idle server, and the median time."""
    (calls, began), times = site.counted(), []
    for _ in range(EACH):
        started = time.perf_counter()
        site.run(kind)
        times.append(time.perf_counter() - started)
    time.sleep(2.2 if "background" in kind else 0.2)  # what is cleared away afterwards counts too
    after, ended = site.counted()
    return (after - calls - idle_rate * (ended - began)) / EACH, median(times) * 1000
