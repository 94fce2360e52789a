"""Prometheus metrics, on a registry of their own."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import get_args

from cachetools import LRUCache
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from starlette.responses import Response

from agent_reach.contracts.result import Status
from agent_reach.contracts.run import Run, Wait
from agent_reach.errors import StoreError
from agent_reach.events import Entry
from agent_reach.server.door import Door

_SECONDS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120)
_MOST_NAMED = 500
"""Nodes choose their own names, so only so many skills get series of their own."""
_MOST_TIMED = 10_000


class Metrics:
    def __init__(self, door: Door) -> None:
        self._door, self._registry = door, CollectorRegistry()
        self._named: set[tuple[str, str]] = set()
        self._began: LRUCache[str, datetime] = LRUCache(_MOST_TIMED)
        self._inbox: dict[str, int] | None = None
        self._runs = self._counter("runs", "Runs that ended or came to a wait.", "status")
        self._run_s = self._histogram("run", "From a request or a decision to the next result.")
        self._steps = self._counter("steps", "Steps that ended.", "agent", "skill", "status")
        self._step_s = self._histogram("step", "A step, with its retries and fallback.", "agent", "skill")
        self._calls = self._counter("model_calls", "Calls of a model.", "model", "status")
        self._call_s = self._histogram("model_call", "A call of a model, with its retries.", "model")
        self._tokens = self._counter("model_tokens", "Tokens of calls that succeeded.", "model", "direction")
        self._cost = self._counter("model_cost", "In the currency of `llm.price`.", "model")
        self._decisions = self._counter("decisions", "What people, or time, decided.", "decision")
        self._mishaps = self._counter("mishaps", "Retries, fallbacks, alerts and recoveries.", "kind")
        for status in set(Status) - {Status.RUNNING, Status.STALLED}:
            self._runs.labels(status.value)
        ProcessCollector(registry=self._registry)
        self._registry.register(self)

    def note(self, run: Run, entries: Sequence[Entry]) -> None:
        for entry in entries:
            kind, data = entry.kind, entry.data
            if kind == "step":
                names = self._names(data["agent_id"] or "", data["skill"])
                self._steps.labels(*names, data["status"]).inc()
                if data["duration_ms"]:
                    self._step_s.labels(*names).observe(data["duration_ms"] / 1000)
            elif kind == "model":
                self._calls.labels(data["model"], data["status"]).inc()
                self._call_s.labels(data["model"]).observe(data["duration_ms"] / 1000)
                self._cost.labels(data["model"]).inc(max(0, data.get("cost", 0)))
                for direction in ("input", "output"):
                    self._tokens.labels(data["model"], direction).inc(max(0, data.get(f"{direction}_tokens", 0)))
            elif kind == "decision":
                self._decisions.labels(data["decision"]).inc()
            elif kind in ("retry", "fallback", "alert", "recovered"):
                self._mishaps.labels(kind).inc()
        if entries and entries[0].kind != "rating":
            self._note_run(run, entries[0], entries[-1])

    async def page(self, accept: str) -> Response:
        self._inbox = None
        with suppress(StoreError):  # the other figures are most wanted just then
            self._inbox = await self._door.runtime.listing.inbox_sizes()
        encode, media_type = choose_encoder(accept)
        return Response(encode(self._registry), headers={"Content-Type": media_type})

    def collect(self) -> Iterator[Metric]:
        """The gauges, as they are at the scrape."""
        door, policy = self._door, self._door.runtime.policy
        yield GaugeMetricFamily("reach_load", "Runs being planned or under way.", door.load)
        yield GaugeMetricFamily("reach_capacity", "The load at which runs are refused.", door.settings.limits.runs)
        yield GaugeMetricFamily("reach_agents", "Registered agents.", len(door.center.agents))
        yield GaugeMetricFamily("reach_agents_down", "Agents whose healthcheck fails.", len(policy.down))
        inbox = GaugeMetricFamily("reach_inbox_items", "What waits for a person.", labels=["kind"])
        for kind in get_args(Wait) if self._inbox is not None else ():
            inbox.add_metric([kind], (self._inbox or {}).get(kind, 0))
        yield inbox
        breakers = GaugeMetricFamily("reach_breakers_open", "Skills whose breaker is open.", labels=["agent"])
        for node in door.center.agents:
            opened = sum(policy.vitals(node.agent_id, skill.name).breaker_open for skill in node.skills)
            breakers.add_metric([node.agent_id], opened)
        yield breakers
        nodes = GaugeMetricFamily("reach_nodes", "Connected nodes of each remote agent.", labels=["agent"])
        for agent_id, count in door.replicas.items():
            nodes.add_metric([agent_id], count)
        yield nodes

    def _note_run(self, run: Run, first: Entry, last: Entry) -> None:
        if last.kind != "result":
            self._began.setdefault(run.run_id, first.time)
            return
        began, decision = self._began.pop(run.run_id, first.time), first.data.get("decision")
        if decision not in ("shown", "dismissed"):  # these repeat the result that there was
            self._runs.labels(last.data["status"]).inc()
        if decision is None:  # or it ended at a word, with no work to time
            self._run_s.observe((last.time - began).total_seconds())

    def _names(self, agent_id: str, skill: str) -> tuple[str, str]:
        if len(self._named) < _MOST_NAMED:
            self._named.add((agent_id, skill))
        return (agent_id, skill) if (agent_id, skill) in self._named else ("other", "other")

    def _counter(self, name: str, about: str, *labels: str) -> Counter:
        return Counter(f"reach_{name}", about, labels, registry=self._registry)

    def _histogram(self, name: str, about: str, *labels: str) -> Histogram:
        return Histogram(f"reach_{name}_seconds", about, labels, registry=self._registry, buckets=_SECONDS)
