"""Asks the planner what a request means, given its context and which agents are well."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

from agent_reach.answers import notes
from agent_reach.answers.replies import say
from agent_reach.center.planners import Planners
from agent_reach.context.store import Recalled
from agent_reach.contracts.case import Case
from agent_reach.contracts.run import Run
from agent_reach.contracts.settings import CenterSettings
from agent_reach.dispatch.standby import out_of_service, passed_over
from agent_reach.language.text import has_han
from agent_reach.policy.policy import Policy
from agent_reach.registry.registry import Registry

if TYPE_CHECKING:
    from agent_reach.planning.dialogue.turn import Meaning
    from agent_reach.planning.planner import Planner, Understanding
    from agent_reach.routing.router import Router, Routing

T = TypeVar("T")


@dataclass(frozen=True)
class Interpreter:
    settings: CenterSettings
    planners: Planners
    policy: Policy
    scored: "dict[Router, dict[str, Any]] | None" = None

    def for_one_request(self) -> "Interpreter":
        """It scores no text twice."""
        return replace(self, scored={})

    async def match(self, text: str, registry: Registry) -> "Routing":
        now = self.settings.local(None)
        return await self.use(registry, (), lambda planner: planner.match(text, now))

    async def alone(
        self, text: str, now: datetime | None, registry: Registry, choices: Sequence[Case] = ()
    ) -> "Understanding":
        local = self.settings.local(now)
        return await self.use(registry, choices, lambda planner: planner.understand(text, local))

    async def in_context(self, run: Run, recalled: Recalled, registry: Registry) -> "Meaning":
        now, shown = self.settings.local(run.created_at), self.settings.approval != "never"

        def work(planner: "Planner") -> "Meaning":
            from agent_reach.planning.dialogue.turn import interpret

            return interpret(planner, registry, run.request, now, recalled, writes_are_shown=shown)

        return await self.use(registry, run.choices, work)

    def choice(self, text: str, last: Run) -> int | None:
        """The candidate that a reply such as "2" picks, counted from 1, if the last request was ambiguous."""
        if last.waits_for != "choice" or last.unsettled is None:
            return None
        from agent_reach.planning.dialogue.cues import chosen, has

        rows = [{"skill": one.skill, "agent": one.agent_id} for one in last.unsettled.candidates]
        row = chosen(text, rows) if len(text.split()) < 4 and not has("denials", text) else None
        return rows.index(dict(row)) + 1 if row else None

    def annotated(self, run: Run, meaning: "Meaning", recalled: Recalled, registry: Registry) -> Run:
        """The run, with what it changes in its context and what its reply must say of it."""
        from agent_reach.planning.dialogue import recall

        # A bare id is in no language.
        inherits = recalled.topic and not has_han(run.request) and len(run.request.split()) == 1
        language = recalled.topic.language if recalled.topic and inherits else run.language
        plan, lines = meaning.plan, list[str]()
        if meaning.verdict == "routed":
            lines += notes.carried_over(plan, registry, language)
            worded = [f for f in recalled.context.filters if f.name == recall.WHOLE and f not in meaning.withdrawn]
            given = [f for f in worded if any(recall.bears_on(f, step, registry) for step in plan.steps)]
            lines += notes.about_filters("from_filter", () if meaning.filters else given, registry, language)
        lines += notes.about_filters("filter_set", meaning.filters, registry, language)
        lines += notes.about_filters("filter_withdrawn", meaning.withdrawn, registry, language)
        if (lapsed := recalled.lapsed) and (lapsed.filters or lapsed.slots or lapsed.open_question):
            lines.append(say(language, "context_lapsed"))
            lines += notes.about_filters("filter_withdrawn", lapsed.filters, registry, language)
        changes = {"filters": meaning.filters, "withdrawn": meaning.withdrawn, "follows": meaning.follows}
        return run.model_copy(update=changes | {"notes": [*run.notes, *lines], "language": language})

    async def use(self, registry: Registry, choices: Sequence[Case], work: "Callable[[Planner], T]") -> T:
        from agent_reach.learning.choices import steered

        out, down = passed_over(registry, self.policy), out_of_service(registry, self.policy)

        def with_planner(planner: "Planner") -> T:
            if self.scored is not None:
                planner = copy(planner)
                planner.router = planner.router.remembering(self.scored.setdefault(planner.router, {}))
            return work(steered(planner, choices, out, down))

        return await self.planners.use(registry, with_planner)
