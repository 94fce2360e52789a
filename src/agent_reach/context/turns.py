"""What a run does to its context."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from agent_reach.contracts.context import Context, Item, Slot, Turn
from agent_reach.contracts.result import Outcome, Status
from agent_reach.contracts.run import Run
from agent_reach.language.text import split_name
from agent_reach.language.words import in_every_language
from agent_reach.masking import PRIVATE, Masker, text_of

_SLOTS = 24
_ITEMS = 5
_FILTERS = 12
_TEXT_CHARS = 200


def after(context: Context, run: Run, now: datetime, masker: Masker) -> Context:
    """A run is saved several times as it goes on, so this replaces what it said of the run before."""
    agents, status = agents_of(run), run.result.status
    masker = masker.knowing(run.hidden)
    own = turn_of(run, 0, masker)
    item = Item(run_id=run.run_id, text=own.request, agents=agents)
    known = next((turn.number for turn in context.turns if turn.run_id == run.run_id), None)
    number = known or (context.turn + 1 if run.revision <= 1 else None)
    changes: dict[str, Any] = {"updated_at": now}
    if number:
        turns = {turn.number: turn for turn in context.turns} | {number: own.model_copy(update={"number": number})}
        changes["turns"] = list(turns.values())[-2:]
    # A request that nothing could answer changes no subject, and neither does a late decision on an old run.
    if number and number >= context.turn and status is not Status.NO_ROUTE:
        asks = status in (Status.NEEDS_INPUT, Status.AMBIGUOUS)
        changes["open_question"] = item.model_copy(update={"text": own.answer[:_TEXT_CHARS]}) if asks else None
        if run.result.plan or asks:
            changes |= {"topic": item, "slots": _slots(context.slots, run, number)}
    if run.revision <= 1 or run.choices:
        replaced = {(one.agent_id, one.name) for one in (*run.withdrawn, *run.filters)}
        kept = [one for one in context.filters if (one.agent_id, one.name) not in replaced]
        changes["filters"] = [*kept, *run.filters][-_FILTERS:]
    is_open = status is Status.RUNNING or run.awaits_decision
    changes["open_items"] = _replacing(context.open_items, run, [item] if is_open else [])
    if run.result.outcomes:
        changes["finished"] = _replacing(context.finished, run, list(_finished(run, masker)))
    return context.model_copy(update=changes)


def turn_of(run: Run, number: int, masker: Masker) -> Turn:
    request = brief(run.request, masker)
    answer = PRIVATE if run.has_private_answer else brief(run.result.final_answer, masker, 2 * _TEXT_CHARS)
    fields = {"number": number, "run_id": run.run_id, "status": run.result.status, "agents": agents_of(run)}
    steps = run.result.plan.steps if run.result.plan else []
    clauses = {step.agent_id or "": brief(step.clause, masker) for step in steps[:_ITEMS] if step.clause}
    return Turn(request=request, answer=answer, clauses=clauses if len(agents_of(run)) > 1 else {}, **fields)


def agents_of(run: Run) -> list[str]:
    planned = (step.agent_id for step in (run.result.plan.steps if run.result.plan else ()))
    return sorted(filter(None, {*planned, *(outcome.fallback for outcome in run.result.outcomes)}))


def brief(text: str, masker: Masker, length: int = _TEXT_CHARS) -> str:
    """Masked first: half of a phone number would not be recognised."""
    masked: str = masker(text[: length + 300])
    return masked if len(masked) <= length else masked[: length - 1] + "…"


def is_identifier(name: str) -> bool:
    words = split_name(name)
    return len(words) > 1 and words[-1] in in_every_language("dialogue", "identifiers")


def _replacing(items: list[Item], run: Run, new: list[Item]) -> list[Item]:
    return [*(item for item in items if item.run_id != run.run_id), *new][-_ITEMS:]


def _finished(run: Run, masker: Masker) -> Iterator[Item]:
    agents = {step.step_id: step.agent_id or "" for step in run.plan.steps}
    for outcome in run.result.outcomes[-_ITEMS:]:
        if outcome.status == "ok" and outcome.undo != "undone":
            given = ", ".join(f"{name}={value}" for name, value in outcome.arguments.items() if _is_small(value))
            yield Item(
                run_id=run.run_id, text=brief(f"{outcome.skill}({given})", masker), agents=[agents[outcome.step_id]]
            )


def _slots(slots: Mapping[str, Slot], run: Run, turn: int) -> dict[str, Slot]:
    said: dict[str, list[tuple[Any, str]]] = {}
    given: dict[str, list[tuple[Any, str]]] = {}
    ended = run.ended
    for step in run.result.plan.steps if run.result.plan else ():
        outcome, agent = ended.get(step.step_id), step.agent_id or ""
        typed = {name: step.params[name] for name, origin in step.origins.items() if origin.kind != "step"}
        for name, value in ((outcome and outcome.arguments) or typed).items():
            if outcome and name in outcome.transient_arguments:
                continue
            if name in step.params and not (name in step.origins and step.origins[name].kind == "filter"):
                said.setdefault(name, []).append((value, agent))
        for name, value in _ids(outcome) if outcome and outcome.stale_s is None else ():
            given.setdefault(name, []).append((value, agent))
    if run.result.plan and not run.result.plan.certain:  # it may have named another, which "it" would now mean
        return {}
    found = {name: pairs for name, pairs in given.items() if name not in said} | said
    # Once another customer is named, by any of their fields, the last one's name must not stand beside the new id.
    changed = {_entity(n) for n, pairs in found.items() if n not in slots or pairs[0][0] != slots[n].value} - {None}
    kept = {name: slot for name, slot in slots.items() if name not in found and _entity(name) not in changed}
    for name, ((value, _), *rest) in found.items():
        if _is_small(value) and all(other == value for other, _ in rest):  # of several, "it" could be any
            earlier = slots[name].agents if name in slots and slots[name].value == value else []
            agents = sorted({*earlier, *(agent for _, agent in (*found[name], *given.get(name, ())))})
            kept[name] = Slot(value=value, turn=turn, agents=agents, kind=run.hidden.get(text_of(value)))
    return dict(list(kept.items())[-_SLOTS:])


def _ids(outcome: Outcome) -> Iterator[tuple[str, Any]]:
    lists = (value for value in outcome.output.values() if isinstance(value, list))
    for record in (outcome.output, *(row for rows in lists for row in rows[:2] if isinstance(row, dict))):
        yield from ((name, value) for name, value in record.items() if is_identifier(name) and value is not None)


def _entity(name: str) -> tuple[str, ...] | None:
    return tuple(split_name(name)[:-1]) if is_identifier(name) else None


def _is_small(value: Any) -> bool:
    return isinstance(value, str | int | float) and len(str(value)) <= _TEXT_CHARS
