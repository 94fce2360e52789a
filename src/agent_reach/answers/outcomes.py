"""The reply to a run whose steps have ended, or wait for approval."""

import re
from collections.abc import Sequence
from typing import Any

from agent_reach.answers.layout import inline, labelled, laid_out, table
from agent_reach.answers.replies import field_label, say, skill_label, titled
from agent_reach.contracts.agent import Offer
from agent_reach.contracts.model import Language
from agent_reach.contracts.plan import Step
from agent_reach.contracts.references import Reference, ancestry, known_so_far, look_up, references_in
from agent_reach.contracts.result import Outcome
from agent_reach.contracts.run import Run
from agent_reach.contracts.schema import fields_of, with_defaults
from agent_reach.gateway.permissions import bound
from agent_reach.language.templates import render
from agent_reach.registry.registry import Registry

_AGGREGATES = re.compile(r"\|\s*(sum|length|count|max|min)\b")


def final_answer(run: Run, registry: Registry) -> tuple[str, dict[int, str]]:
    """The answer, and the fault of each template that could not be used for it."""
    writer = _Writer(run, registry)
    opening = [say(run.language, f"{run.ending}_unwound")] if run.ending else []
    return "\n\n".join([*opening, *writer.paragraphs()]), writer.faults


def proposal(run: Run, registry: Registry, due: Sequence[Step]) -> str:
    """What would run on approval, with every value that is known by now."""
    writer = _Writer(run, registry)
    troubles = [writer.trouble(writer.steps[o.step_id], o) for o in run.counted if o.status != "ok"]
    steps = (step for step in due if writer.can_still_run(step) and step.step_id not in run.memos)
    opening = "needs_more_approval" if any(outcome.wrote for outcome in run.result.outcomes) else "needs_approval"
    opening = say(run.language, "changed" if run.consent else opening)
    return "\n".join([*filter(None, troubles), opening, *map(writer.proposed, steps)])


def _age(seconds: float, language: Language) -> str:
    unit, length = ("hours", 3600) if seconds >= 7200 else ("minutes", 60) if seconds >= 120 else ("seconds", 1)
    return say(language, unit, count=max(1, round(seconds / length)))


def _speaker(step: Step, outcome: Outcome | None, registry: Registry) -> Offer:
    """The skill whose wording fits the step's output. A fallback may have answered through an unlike one."""
    offer = registry.offer_for(step)
    if outcome is None or not outcome.fallback or step.for_each:
        return offer
    if any(twin.agent_id == outcome.fallback for twin in registry.stand_ins(offer, exact=True)):
        return offer
    return registry.catch_all(outcome.fallback, outcome.arguments) or offer


class _Writer:
    def __init__(self, run: Run, registry: Registry) -> None:
        assert run.result.plan is not None
        self.language = run.language
        self.steps = {step.step_id: step for step in run.result.plan.steps}
        self.ended = {outcome.step_id: outcome for outcome in run.result.outcomes}
        self.offers = {n: _speaker(step, self.ended.get(n), registry) for n, step in self.steps.items()}
        self.ancestors = ancestry(run.result.plan)
        self.counted = run.counted
        self.outputs = run.kept_outputs
        self.user, self.run_id = run.user, run.run_id
        self.registry = registry
        self.faults: dict[int, str] = {}

    def paragraphs(self) -> list[str]:
        # A step that only supplied another says nothing, unless it changed something or the other did not succeed.
        supplying = set().union(*(self.ancestors[o.step_id] for o in self.ended.values() if o.status == "ok"))
        paragraphs = []
        for outcome in self.counted:
            step = self.steps[step_id := outcome.step_id]
            if outcome.status != "ok":
                paragraphs.append(self.trouble(step, outcome))
            elif not outcome.undo and (step.clause or step_id not in supplying or outcome.wrote):
                paragraphs.append(self._success(step, outcome))
            if outcome.undo:
                key = f"undo_{outcome.undo}"
                paragraphs.append(
                    say(self.language, key, title=self._as_sent(step, outcome), reason=outcome.undo_message)
                )
            if outcome.fallback:
                paragraphs.append(say(self.language, "by_fallback", agent=step.agent_id, fallback=outcome.fallback))
            if outcome.stale_s is not None:
                age = _age(outcome.stale_s, self.language)
                paragraphs.append(say(self.language, "stale", title=self._title(step), age=age))
        return [paragraph for paragraph in paragraphs if paragraph]

    def trouble(self, step: Step, outcome: Outcome) -> str:
        language, title = self.language, self._title(step)
        if outcome.status == "paused":
            return ""
        if outcome.status == "skipped":
            earlier = [self.ended[n].status for n in self.ancestors[step.step_id] if n in self.ended]
            if all(status == "ok" for status in earlier):
                return say(language, "not_due", title=title, reason=outcome.message)
            said_already = {"not_found", "needs_input"} & set(earlier) and not self.offers[step.step_id].writes
            return "" if said_already else say(language, "skipped", title=title)
        if outcome.status == "not_found":
            subject = self._subject(step)
            return outcome.message or say(language, "not_found", subject=subject or title)
        if outcome.sign_in:
            return say(language, "sign_in", title=title, reason=outcome.message).strip()
        if outcome.status == "needs_input":
            question = outcome.message or say(language, "which_one", subject=self._subject(step) or title)
            schema = self.offers[step.step_id].skill.output_schema
            return f"{question}\n{table(outcome.choices, schema, language)}" if outcome.choices else question
        if outcome.status == "unknown_outcome":
            key = f"{self.run_id}-{step.step_id}"
            return say(language, outcome.status, title=self._as_sent(step, outcome), reason=outcome.message, key=key)
        return say(language, outcome.status, title=title, reason=outcome.message)

    def can_still_run(self, step: Step) -> bool:
        earlier = (self.ended.get(ancestor) for ancestor in self.ancestors[step.step_id])
        return step.step_id not in self.ended and all(outcome is None or outcome.status == "ok" for outcome in earlier)

    def proposed(self, step: Step) -> str:
        offer, language = self.offers[step.step_id], self.language
        arguments = with_defaults(known_so_far(step, self.outputs), offer.skill.input_schema)
        arguments = bound(arguments, offer, self.user)
        title = self._titled(step, inline(arguments, offer.skill.input_schema, language))
        lines = [say(language, "proposed_write" if offer.writes else "proposed_read", number=step.step_id, title=title)]
        lines += self._sources(step)
        if step.when:
            lines.append(say(language, "proposed_when", condition=step.when))
        for key, name in (
            *(("proposed_call", callee.name) for callee in self.registry.callees(offer)),
            ("proposed_undo", offer.skill.compensate),
        ):
            if name:
                lines.append(
                    say(language, key, title=skill_label(self.registry.beside(offer, name).skill, language), name=name)
                )
        return "\n   ".join(lines)

    def _sources(self, step: Step) -> list[str]:
        """An id that was looked up means nothing to an approver without the name that it was looked up by."""
        fields, lines = fields_of(self.offers[step.step_id].skill.input_schema), []
        for name in step.params:
            for source in (self.steps[reference.step_id] for reference in references_in(step, name)):
                if source.step_id in self.ended and self._subject(source):
                    label = field_label(name, fields.get(name, {}), self.language)
                    lines.append(say(self.language, "proposed_source", name=label, title=self._title(source)))
        return list(dict.fromkeys(lines))

    def _success(self, step: Step, outcome: Outcome) -> str:
        if outcome.fallback and isinstance(outcome.output.get("answer"), str):
            return str(outcome.output["answer"])
        if not step.for_each:
            return "\n".join([self._worded(step, outcome, self._title(step)), *self._picks(step)])
        skill, name = self.offers[step.step_id].skill, step.for_each
        paragraphs = []
        for item, output in zip(outcome.arguments[name], outcome.output["items"], strict=True):
            one = outcome.model_copy(update={"arguments": outcome.arguments | {name: item}, "output": output})
            subject = inline({name: item}, skill.input_schema, self.language)
            missing = say(self.language, "not_found", subject=subject)
            paragraphs.append(self._worded(step, one, self._titled(step, subject)) if output else missing)
        return "\n".join(["\n\n".join(paragraphs) or say(self.language, "no_rows"), *self._picks(step)])

    def _picks(self, step: Step) -> list[str]:
        """Say so wherever the answer rests on the first of several hits."""
        chain = [self.steps[step_id] for step_id in self._chain(step)]
        notes = []
        for reference in (r for link in chain for name in link.params for r in references_in(link, name)):
            if "0" in reference.path and (source := self.ended.get(reference.step_id)):
                hits = look_up(Reference(reference.step_id, reference.path[: reference.path.index("0")]), source.output)
                if isinstance(hits, list) and len(hits) > 1:
                    title = self._title(self.steps[reference.step_id])
                    notes.append(say(self.language, "first_of", count=len(hits), title=title))
        return list(dict.fromkeys(notes))

    def _worded(self, step: Step, outcome: Outcome, title: str) -> str:
        skill, language = self.offers[step.step_id].skill, self.language
        text = self._from_template(step, outcome)
        if text is None and isinstance(outcome.output.get("answer"), str):
            text = outcome.output["answer"]
        if text is None:
            body = laid_out(outcome.output, skill.output_schema, language) or say(language, "finished")
            text = f"{title}\n{body}"
        if outcome.output.get("truncated") is True:
            text += "\n" + say(language, "truncated")
        return text

    def _from_template(self, step: Step, outcome: Outcome) -> str | None:
        template = self.offers[step.step_id].skill.answer
        if isinstance(template, dict):
            template = template.get(self.language)
        if not template:
            return None
        if outcome.output.get("truncated") is True and _AGGREGATES.search(template):
            self.faults[step.step_id] = "the answer template counts or sums rows, and the result was cut"
            return None
        values: dict[str, Any] = {"output": outcome.output, "args": outcome.arguments}
        for step_id in self._chain(step):
            skill, ended = self.offers[step_id].skill, outcome if step_id == step.step_id else self.ended[step_id]
            values |= labelled(ended.arguments, skill.input_schema, self.language)
            values |= labelled(ended.output, skill.output_schema, self.language)
        try:
            return render(template, values)
        except Exception as error:  # a user's template may raise anything, and the step has already succeeded
            self.faults[step.step_id] = f"the answer template failed: {error}"
            return None

    def _chain(self, step: Step) -> list[int]:
        return [*sorted(self.ancestors[step.step_id]), step.step_id]

    def _title(self, step: Step) -> str:
        return self._titled(step, self._subject(step))

    def _as_sent(self, step: Step, outcome: Outcome) -> str:
        """Whoever checks at the target needs the very arguments."""
        sent = {name: value for name, value in outcome.arguments.items() if name not in outcome.transient_arguments}
        return self._titled(step, inline(sent, self.offers[step.step_id].skill.input_schema, self.language))

    def _titled(self, step: Step, subject: str) -> str:
        return titled(self.language, skill_label(self.offers[step.step_id].skill, self.language), subject)

    def _subject(self, step: Step) -> str:
        """What the step is about: the values that the person gave, to it or to the steps that supply it."""
        parts = []
        for step_id in self._chain(step):
            source = self.steps[step_id]
            given = {name: value for name, value in source.params.items() if not references_in(source, name)}
            parts.append(inline(given, self.offers[step_id].skill.input_schema, self.language))
        return say(self.language, "pause").join(dict.fromkeys(filter(None, parts)))
