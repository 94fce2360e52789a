"""Results, routes, plans and events as lines for people."""

import json
from collections.abc import Mapping
from typing import Any

from agent_reach.cli.terminal import show
from agent_reach.contracts.event import Event
from agent_reach.contracts.explanation import Route
from agent_reach.contracts.plan import Plan
from agent_reach.contracts.result import Result, Status

_INDENT = " " * 9


def show_result(result: Result) -> None:
    show(result.final_answer)
    colour = {Status.DONE: "green", Status.FAILED: "red"}.get(result.status, "yellow")
    show(f"[{result.status}] run {result.run_id[:8]}", f"dim {colour}")


def route_lines(route: Route) -> list[str]:
    return _headed(
        "route",
        f"{route.text} → {route.verdict}",
        "domains: " + ", ".join(f"{name} {probability:.2f}" for name, probability in route.domains.items()),
        "skills:  " + ", ".join(f"{one.skill} {one.probability:.2f}" for one in route.candidates),
        *([f"dropped: {', '.join(route.dropped)}"] if route.dropped else []),
    )


def plan_lines(plan: Plan) -> list[str]:
    steps = [
        f"{step.step_id}. {step.skill}({', '.join(f'{name}={_json(value)}' for name, value in step.params.items())})"
        for step in plan.steps
    ]
    gaps = {"missing": plan.missing, "unread": plan.unread, "in doubt": plan.doubts}
    notes = [f"{name}: {', '.join(items)}" for name, items in gaps.items() if items]
    return _headed("plan", "certain" if plan.certain else "not certain", *steps, *notes)


def event_lines(event: Event, width: int | None) -> list[str]:
    """`width` cuts long values; `None` shows them whole."""
    data = event.data
    if event.kind == "route":
        return route_lines(Route.model_validate(data))
    if event.kind == "plan":
        return plan_lines(Plan.model_validate(data))
    if event.kind == "step":
        return _step_lines(event.step_id, data, width)
    if event.kind == "step_started":
        return _headed(f"step {event.step_id}", f"{data['skill']} sent to {data['agent_id']}")
    if event.kind in ("thought", "action", "observation"):
        said = f"{data.get('tool')}({_json(data.get('arguments'))})" if event.kind == "action" else data.get("text", "")
        return _headed(
            event.kind.replace("observation", "observed"),
            f"{shortened(str(said), width)}  ({data.get('duration_ms', 0):.1f} ms)",
        )
    if event.kind == "result":
        return _headed("result", data["status"], *data["answer"].splitlines())
    return _headed(event.kind, "  ".join(f"{name}={_json(value)}" for name, value in data.items() if value))


def replay_lines(replay: Mapping[str, Any]) -> list[str]:
    lines = _headed("request", replay["request"] or "(a plan)")
    for outcome in replay["outcomes"]:
        given = ", ".join(f"{name}={shortened(_json(value), 60)}" for name, value in outcome["arguments"].items())
        call = f"{outcome['skill']}({given})"
        ending = outcome["message"] or shortened(_json(outcome["output"]), 200)
        lines += _headed(f"step {outcome['step_id']}", call, f"{outcome['status']}: {ending}")
    lines += _headed("then", *replay["recorded_answer"].splitlines() or [""])
    if replay["answer"] not in (None, "", replay["recorded_answer"]):
        lines += _headed("now", *replay["answer"].splitlines())
    return lines + _headed("differs", *replay["differences"] or ["nowhere in routing or plan"])


def shortened(text: str, width: int | None) -> str:
    text = " ".join(text.split())
    return text if width is None or len(text) <= width else text[: width - 1] + "…"


def _step_lines(step_id: int | None, data: Mapping[str, Any], width: int | None) -> list[str]:
    lines = [f"{data['skill']} {data['status']} in {data['duration_ms']:.1f} ms"]
    for name, value in data["arguments"].items():
        origin = data["origins"][name]
        source = origin["detail"] if origin["kind"] == "step" else f"{origin['kind']} {origin['detail']}".strip()
        lines.append(f"{name} = {shortened(_json(value), width and width // 2)} ← {source}")
    if data["output"]:
        lines.append(f"→ {shortened(_json(data['output']), width)}")
    if data["message"]:
        lines.append(f"! {data['message']}")
    return _headed(f"step {step_id}", *lines)


def _headed(heading: str, first: str, *rest: str) -> list[str]:
    return [f"{heading:<8} {first}", *(_INDENT + line for line in rest)]


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
