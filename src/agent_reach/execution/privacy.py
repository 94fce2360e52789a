"""What of a run may be stored and traced: marked values are masked, and outputs that are not to be kept left out."""

from collections.abc import Mapping
from typing import Any

from agent_reach.answers.replies import say
from agent_reach.contracts.agent import Offer
from agent_reach.contracts.plan import Step
from agent_reach.contracts.references import dependencies, known_so_far, references_in
from agent_reach.contracts.result import Outcome
from agent_reach.contracts.run import Run
from agent_reach.masking import marked, redacted
from agent_reach.registry.registry import Registry

NOT_KEPT = "not kept"


def with_marks(run: Run, registry: Registry) -> Run:
    """Notes the values that schemas mark, so that they are masked wherever else they turn up."""
    hidden, ended = dict[str, str](), run.ended
    for step in run.result.plan.steps if run.result.plan else ():
        if (offer := registry.find(step)) and offer.has_marks:
            outcome = ended.get(step.step_id)
            arguments = outcome_as_stored(outcome).arguments if outcome else known_so_far(step, run.kept_outputs)
            for name, value in arguments.items():
                found, origin = dict(marked({name: value}, offer.whole_input)), step.origins.get(name)
                hidden |= {text: kind for text, kind in found.items() if "{{" not in text and NOT_KEPT not in text}
                if found and origin and origin.kind == "request":  # as it was typed
                    hidden[origin.detail] = min(found.values())
            for output in (outcome.output, *outcome.choices) if outcome and not outcome.transient else ():
                hidden |= marked(output, offer.skill.output_schema)
    return run.but(hidden=run.hidden | hidden) if hidden else run


def without_marked(outcome: Outcome, offer: Offer) -> Outcome:
    schema = offer.skill.output_schema
    changes = {
        "output": redacted(outcome.output, schema),
        "choices": [redacted(row, schema) for row in outcome.choices],
    }
    return outcome.model_copy(update=changes | {"arguments": redacted(outcome.arguments, offer.whole_input)})


def abridged(output: dict[str, Any], most_rows: int) -> dict[str, Any]:
    """For the trace, of an output that was read whole for analysis."""
    if isinstance(rows := output.get("rows"), list) and len(rows) > most_rows:
        return output | {"rows": rows[:most_rows], "rows_not_traced": len(rows) - most_rows}
    return output


def tainted(outcome: Outcome, step: Step, earlier: Mapping[int, Outcome]) -> Outcome:
    if not (sources := {number for number, before in earlier.items() if before.transient}):
        return outcome
    names = [name for name in step.params if any(each.step_id in sources for each in references_in(step, name))]
    return outcome.model_copy(update={"transient_arguments": [name for name in names if name in outcome.arguments]})


def as_stored(run: Run) -> Run:
    if not any(outcome.transient or outcome.transient_arguments for outcome in run.result.outcomes):
        return run
    stored = run.with_outcomes({number: outcome_as_stored(outcome) for number, outcome in run.ended.items()})
    if run.has_unkept_output and run.waits_for != "approval":
        return stored.but(final_answer=say(run.language, "answer_not_kept", status=run.result.status.value))
    return stored


def outcome_as_stored(outcome: Outcome) -> Outcome:
    changes: dict[str, Any] = {"output": {}, "choices": []} if outcome.transient else {}
    if outcome.transient_arguments:
        changes["arguments"] = outcome.arguments | dict.fromkeys(outcome.transient_arguments, f"[{NOT_KEPT}]")
    return outcome.model_copy(update=changes) if changes else outcome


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
