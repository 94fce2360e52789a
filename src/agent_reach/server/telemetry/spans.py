"""A run's events as spans, in OpenTelemetry's conventions for generative AI.

A run is cut into stretches, each ending with a `result`. The first is the root, and the later ones are its children.
So no span stays open while a run waits, and every id follows from the events alone.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from agent_reach.events import Entry, span_id

_WORKFLOW = "agent-reach"
_FAULTS = ("failed", "unknown_outcome", "partial")
_PLAIN = ("decision", "verdict", "attempt", "after_s", "age_s", "state", "agent_id", "skill", "status", "crashed")
"""The fields that hold no content, in the events that are the runtime's own."""
_HANDLERS_EVENTS = ("thought", "action", "observation", "note")
_LONGEST = 8000


@dataclass(frozen=True)
class Moment:
    name: str
    time: datetime
    attributes: dict[str, Any]


@dataclass
class Span:
    span_id: str
    parent_id: str | None
    name: str
    start: datetime
    end: datetime
    attributes: dict[str, Any]
    is_client: bool = False
    moments: list[Moment] = field(default_factory=list)


@dataclass(frozen=True)
class Outlook:
    """What the events do not say."""

    is_tool: Callable[[str, str], bool]
    """Given an agent and its skill."""
    providers: Mapping[str, str]
    """By the model's name."""
    content: bool


def stretches_of(entries: Sequence[Entry], outlook: Outlook) -> list[list[Span]]:
    """The spans of each stretch that has ended. The first span of all is the root."""
    stretches: list[list[Span]] = []
    reader, pending = _Reader(entries, outlook), list[Entry]()
    for entry in entries:
        if entry.kind != "rating":
            pending.append(entry)
        if entry.kind == "result":
            stretches.append(reader.stretch(pending))
            pending = []
    return stretches


class _Reader:
    def __init__(self, entries: Sequence[Entry], outlook: Outlook) -> None:
        self._outlook, self._run_id = outlook, entries[0].run_id if entries else ""
        self._request = next((entry.data for entry in entries if entry.kind == "request"), {})
        self._root, self._count = span_id(self._run_id, "run"), 0
        self._stepped: set[int] = set()
        self._last_result: Entry | None = None

    def stretch(self, entries: Sequence[Entry]) -> list[Span]:
        before, result, start = self._last_result, entries[-1], min(entry.time for entry in entries)
        attributes = self._operation("invoke_workflow", result.data) | {"gen_ai.workflow.name": _WORKFLOW}
        if self._outlook.content:
            attributes["gen_ai.input.messages"] = _message("user", self._request.get("text", ""))
            attributes["gen_ai.output.messages"] = _message("assistant", result.data["answer"], finish_reason="stop")
        own_id, parent_id = (self._next_id(), self._root) if before else (self._root, None)
        whole = Span(own_id, parent_id, f"invoke_workflow {_WORKFLOW}", start, result.time, attributes)
        spans, self._last_result = [whole], result
        if before:
            waited = {"agent_reach.run.id": self._run_id, "agent_reach.status": before.data["status"]}
            spans.append(Span(self._next_id(), self._root, "wait", min(before.time, start), start, waited))
        by_step: dict[int | None, list[Entry]] = defaultdict(list)
        for entry in entries[:-1]:
            by_step[entry.step_id].append(entry)
            if entry.kind == "step":
                spans += self._step(by_step.pop(entry.step_id), whole)
        for left in by_step.values():
            spans += self._within(left, whole)
        return spans

    def _step(self, entries: list[Entry], whole: Span) -> list[Span]:
        *inner, ended = entries
        data, step_id = ended.data, ended.step_id or 0
        if data["status"] == "skipped" and not inner:
            return self._within(entries, whole)
        # The id that its calls carried as their parent. A step that is made again needs another.
        own_id = self._next_id() if step_id in self._stepped else span_id(self._run_id, step_id)
        self._stepped.add(step_id)
        start = max(min(_start_of(ended), entries[0].time), whole.start)
        if self._outlook.is_tool(agent_id := data["agent_id"] or "", data["skill"]):
            name, attributes = f"execute_tool {data['skill']}", self._tool(data["skill"], agent_id, data)
        else:
            name, attributes = f"invoke_agent {agent_id}", self._operation("invoke_agent", data)
            attributes |= {"gen_ai.agent.id": agent_id, "gen_ai.agent.name": agent_id}
            attributes["agent_reach.skill"] = data["skill"]
            attributes |= self._content(data, {"arguments": "agent_reach.arguments", "output": "agent_reach.output"})
        span = Span(own_id, whole.span_id, name, start, ended.time, attributes | {"agent_reach.step.id": step_id})
        return [span, *self._within(inner, span)]

    def _within(self, entries: Sequence[Entry], parent: Span) -> list[Span]:
        spans, started = [], list[Entry]()
        for entry in entries:
            data = entry.data
            if entry.kind == "step_started":
                started.append(entry)
            elif entry.kind == "model":
                start, name = max(_start_of(entry), parent.start), f"chat {data['model']}"
                spans.append(Span(self._next_id(), parent.span_id, name, start, entry.time, self._chat(data), True))
            elif began := _beginning(entry, started):
                started.remove(began)
                skill = began.data["skill"]
                attributes = self._tool(skill, began.data["agent_id"], data) | {"agent_reach.purpose": entry.kind}
                name = f"execute_tool {skill}"
                spans.append(Span(self._next_id(), parent.span_id, name, began.time, entry.time, attributes))
            else:
                parent.moments.append(self._moment(entry))
        return spans

    def _tool(self, skill: str, agent_id: str, data: Mapping[str, Any]) -> dict[str, Any]:
        named = {"gen_ai.tool.name": skill, "gen_ai.tool.type": "function", "gen_ai.agent.name": agent_id}
        content = self._content(data, {"arguments": "gen_ai.tool.call.arguments", "output": "gen_ai.tool.call.result"})
        return self._operation("execute_tool", data) | named | content

    def _chat(self, data: Mapping[str, Any]) -> dict[str, Any]:
        attributes = self._operation("chat", data) | {
            "gen_ai.provider.name": self._outlook.providers.get(data["model"], "openai"),
            "gen_ai.request.model": data["model"],
            "agent_reach.purpose": data["purpose"],
        }
        attributes |= {f"gen_ai.usage.{key}": data[key] for key in ("input_tokens", "output_tokens") if key in data}
        return attributes | ({"agent_reach.cost": data["cost"]} if "cost" in data else {})

    def _operation(self, name: str, data: Mapping[str, Any]) -> dict[str, Any]:
        attributes = {
            "gen_ai.operation.name": name,
            "gen_ai.conversation.id": self._request.get("context_id", ""),
            "agent_reach.run.id": self._run_id,
            "agent_reach.status": data["status"],
        }
        attributes |= {"error.type": data["status"]} if data["status"] in _FAULTS else {}
        return attributes | self._content(data, {"message": "agent_reach.message"})

    def _content(self, data: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, str]:
        return {name: _text(data[key]) for key, name in names.items() if self._outlook.content and data.get(key)}

    def _moment(self, entry: Entry) -> Moment:
        plain = () if entry.kind in _HANDLERS_EVENTS else _PLAIN
        attributes = {key: entry.data[key] for key in plain if entry.data.get(key) is not None}
        attributes |= {"data": _text(entry.data)} if self._outlook.content else {}
        return Moment(f"agent_reach.{entry.kind}", entry.time, attributes)

    def _next_id(self) -> str:
        self._count += 1
        return span_id(self._run_id, f"span-{self._count}")


def _beginning(entry: Entry, started: Sequence[Entry]) -> Entry | None:
    """Of a call that is no step, and so has no duration of its own. An undo's event names the skill that it undid."""
    if entry.kind not in ("call", "precondition", "undo"):
        return None
    fitting = (one for one in reversed(started) if entry.kind == "undo" or one.data["skill"] == entry.data["skill"])
    return next(fitting, None)


def _start_of(entry: Entry) -> datetime:
    return entry.time - timedelta(milliseconds=entry.data["duration_ms"])


def _message(role: str, text: str, **more: str) -> str:
    parts = [{"type": "text", "content": text[:_LONGEST]}]
    return json.dumps([{"role": role, "parts": parts, **more}], ensure_ascii=False)


def _text(value: Any) -> str:
    return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str))[:_LONGEST]
