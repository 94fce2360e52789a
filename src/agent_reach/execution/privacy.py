"""What of a run may be stored and traced: marked values are masked, and outputs that are not to be kept left out."""

from collections.abc import Iterator, Mapping
from typing import Any

from agent_reach.answers.replies import say
from agent_reach.contracts.plan import Step
from agent_reach.contracts.references import dependencies, references_in
from agent_reach.contracts.result import Outcome
from agent_reach.contracts.run import Run
from agent_reach.contracts.skill import Skill
from agent_reach.masking import Masker, marked, redacted
from agent_reach.registry.registry import Registry

NOT_KEPT = "not kept"


def with_marks(run: Run, registry: Registry) -> Run:
    """Notes the values that schemas mark, so that they are masked wherever else they turn up."""
    hidden, ended = dict[str, str](), run.ended
    for step in run.result.plan.steps if run.result.plan else ():
        if (offer := registry.find(step)) and offer.has_marks:
            outcome, skill = ended.get(step.step_id), offer.skill
            for name, value in (outcome.arguments if outcome else step.params).items():
                origin = step.origins.get(name)
                if not (outcome and name in outcome.transient_arguments) and (outcome or not _refers(value)):
                    found = dict(marked({name: value}, skill.input_schema))
                    hidden |= found
                    if found and origin and origin.kind == "request":  # as it was typed
                        hidden[origin.detail] = min(found.values())
            if outcome and not outcome.transient:
                for output in (
                    *outcome.choices,
                    *(outcome.output.get("items", ()) if step.for_each else [outcome.output]),
                ):
                    hidden |= marked(output, skill.output_schema)
    return run.but(hidden=run.hidden | hidden) if hidden else run


def without_marked(outcome: Outcome, step: Step, skill: Skill) -> Outcome:
    schema = skill.output_schema
    whole = {"properties": {"items": {"items": schema}}} if step.for_each else schema
    changes = {"output": redacted(outcome.output, whole), "choices": [redacted(row, schema) for row in outcome.choices]}
    return outcome.model_copy(update=changes | {"arguments": redacted(outcome.arguments, skill.input_schema)})


def tainted(outcome: Outcome, step: Step, earlier: Mapping[int, Outcome]) -> Outcome:
    if not (sources := {number for number, before in earlier.items() if before.transient}):
        return outcome
    names = [name for name in step.params if any(each.step_id in sources for each in references_in(step, name))]
    return outcome.model_copy(update={"transient_arguments": [name for name in names if name in outcome.arguments]})


def as_stored(run: Run) -> Run:
    if not any(outcome.transient or outcome.transient_arguments for outcome in run.result.outcomes):
        return run
    stored = run.with_outcomes({number: outcome_as_stored(outcome) for number, outcome in run.ended.items()})
    if any(outcome.transient for outcome in run.result.outcomes) and run.waits_for != "approval":
        return stored.but(final_answer=say(run.language, "answer_not_kept", status=run.result.status.value))
    return stored


def outcome_as_stored(outcome: Outcome) -> Outcome:
    changes: dict[str, Any] = {"output": {}, "choices": []} if outcome.transient else {}
    if outcome.transient_arguments:
        changes["arguments"] = outcome.arguments | dict.fromkeys(outcome.transient_arguments, f"[{NOT_KEPT}]")
        taken = [outcome.arguments[name] for name in outcome.transient_arguments if name in outcome.arguments]
        changes["message"] = Masker(known=dict(marked(taken, None, NOT_KEPT)))(outcome.message)
    return outcome.model_copy(update=changes) if changes else outcome


def transient_values(run: Run) -> Iterator[tuple[str, str]]:
    for outcome in run.result.outcomes:
        if outcome.transient:
            yield from marked(outcome.output, None, NOT_KEPT)


def to_recover(run: Run) -> Run:
    """A stored run lacks the outputs that are not kept. A read is made again; a write's must come from a person.

    A step that lacked its user's token is also tried again.
    """
    ended = run.ended
    for number, outcome in run.ended.items():
        if outcome.sign_in:
            del ended[number]
        elif outcome.transient and outcome.status == "ok":
            if not outcome.wrote:
                del ended[number]
            elif is_needed(run, number) and not run.ending:
                message = say(run.language, "output_not_kept")
                ended[number] = outcome.model_copy(update={"status": "unknown_outcome", "message": message})
    return run.with_outcomes(ended)


def is_needed(run: Run, step_id: int) -> bool:
    ended = run.ended
    return any(step_id in dependencies(step) for step in run.plan.steps if step.step_id not in ended)


def _refers(value: Any) -> bool:
    return isinstance(value, str) and "{{" in value
