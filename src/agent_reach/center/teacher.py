"""Teaching, calibrating and examining the router. One change is made at a time, and requests go on meanwhile."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from agent_reach.center.planners import Planners
from agent_reach.contracts.case import Calibration, Case, Evaluation, Finding, Source, Teaching
from agent_reach.contracts.event import Event
from agent_reach.contracts.explanation import routes_in
from agent_reach.contracts.run import Run
from agent_reach.contracts.settings import CenterSettings
from agent_reach.errors import CaseError, ReachError
from agent_reach.learning.cases import Cases, load
from agent_reach.masking import Masker
from agent_reach.registry.registry import Registry
from agent_reach.store.cases import CaseStore
from agent_reach.threads import detached

if TYPE_CHECKING:
    from agent_reach.learning.judgement import Judgement
    from agent_reach.learning.lessons import Fitted

_GLANCE_S = 2


class Teacher:
    def __init__(self, settings: CenterSettings, planners: Planners, store: CaseStore) -> None:
        self._settings = settings
        self._planners = planners
        self.store = store
        self._mask = Masker(settings.masking)
        self._changing = asyncio.Lock()

    async def teach(self, cases: Cases, registry: Registry, source: Source = "teach") -> Teaching:
        new = {case.text: case for case in await self._masked(cases, registry)}
        async with self._changing:
            lessons = await self.store.lessons()
            taught = (*(case for case in lessons.taught if case.text not in new), *new.values())
            fitted = await self._planners.fit(registry, replace(lessons, taught=taught))
            loss = await self._loss(registry, fitted)
            await self.store.teach(list(new.values()), source, adopted=loss <= 0)
            if loss > 0:
                message = (
                    f"Stored {len(new)} case(s), and held them back: with them the router does worse on the "
                    f"calibration cases, by {loss} route(s). Check their labels, or calibrate on newer cases."
                )
                return Teaching(cases=len(new), adopted=False, message=message)
            if fitted.lessons.calibration:
                await self.store.calibrate(fitted.lessons, with_cases=False)
            self._planners.adopt(registry, fitted)
        return Teaching(cases=len(new), adopted=True, message=f"Learned {len(new)} case(s).")

    async def keep_up(self) -> None:
        """Learn what other processes on the store are taught."""
        seen = None
        while True:
            await asyncio.sleep(_GLANCE_S)
            with suppress(ReachError):
                if (stamp := await self.store.stamp()) != seen:
                    async with self._changing:
                        await self._planners.catch_up()
                    seen = stamp

    async def learn_from(self, run: Run, registry: Registry) -> None:
        """Of a run that a person has just approved."""
        from agent_reach.learning.plans import case_of

        if case := case_of(run, registry):
            with suppress(ReachError):  # the run is done, whatever becomes of its lesson
                await self.teach([case], registry, "plan")

    async def calibrate(self, cases: Cases, max_wrong: float, registry: Registry) -> Calibration:
        if not 0 < max_wrong < 1:
            raise CaseError(f"max_wrong is a share between 0 and 1, such as 0.05; not {max_wrong}.")
        trials = tuple(await self._masked(cases, registry))
        async with self._changing:
            lessons = replace(await self.store.lessons(), trials=trials, max_wrong=max_wrong)
            fitted = await self._planners.fit(registry, lessons)
            found = fitted.lessons.calibration
            if found is None:
                message = "Too few cases: each is an example or was taught, so none can judge the router."
                return Calibration(
                    threshold=None, max_wrong=max_wrong, guaranteed=False, cases=0, routed=0, wrong=0, message=message
                )
            await self.store.calibrate(fitted.lessons, with_cases=True)
            self._planners.adopt(registry, fitted)
        notes = [found.message]
        if left_out := len(trials) - found.cases:
            notes.append(f"{left_out} case(s) were left out, being examples or taught.")
        if self._settings.routing.min_confidence_threshold is not None:
            notes.append("It is not in use while `routing.min_confidence_threshold` is set.")
        return found.model_copy(update={"message": " ".join(notes)})

    async def feedback(
        self, events: Sequence[Event], skill: str | bool | None, clause: int | None, registry: Registry
    ) -> Teaching:
        routes = routes_in(events)
        if not routes:
            raise CaseError("That run was not routed, so there is nothing to learn from it.")
        if clause is None and len(routes) == 1:
            clause = 1
        if clause is None or not 1 <= clause <= len(routes):
            listed = "; ".join(f"{number}: {route.text}" for number, route in enumerate(routes, 1))
            raise CaseError(f"Say which clause is meant. {listed}")
        route, agent_id = routes[clause - 1], None
        if skill is True and route.verdict == "ambiguous":
            raise CaseError("That request was ambiguous. Name the skill that it needed.")
        if skill is True and route.verdict == "routed":
            skill, agent_id = route.candidates[0].skill, route.candidates[0].agent_id
        case = Case(text=route.text, skill=skill if isinstance(skill, str) else None, agent_id=agent_id)
        return await self.teach([case], registry, "feedback")

    async def remove(self, case_ids: Sequence[int]) -> None:
        async with self._changing:
            if unknown := set(case_ids) - {case.case_id for case in await self.store.all()}:
                raise CaseError(f"There is no case {min(unknown)}. `reach cases` lists them.")
            await self.store.remove(case_ids)
            self._planners.forget()

    async def evaluate(self, cases: Cases, registry: Registry) -> Evaluation:
        from agent_reach.learning.judgement import evaluation

        loaded = await detached(lambda: load(cases, registry, self._settings.limits.max_request_chars))
        fitted = await self._planners.current(registry)
        learned = {example.text for offer in registry.offers for example in offer.skill.examples}
        learned |= {case.text for case in fitted.lessons.taught}
        seen = sum(case.text in learned or self._mask(case.text) in learned for case in loaded)
        return evaluation(await self._judged(fitted, loaded)).model_copy(update={"seen": seen})

    async def examine(self, registry: Registry) -> list[Finding]:
        from agent_reach.embedding.encoders import load_encoders
        from agent_reach.learning.doctor import examine

        planner = (await self._planners.current(registry)).planner
        model, now = self._settings.router_model, self._settings.local(None)
        return await detached(lambda: examine(registry.offers, planner, load_encoders(model), now))

    async def _masked(self, cases: Cases, registry: Registry) -> list[Case]:
        def work() -> list[Case]:
            loaded = load(cases, registry, self._settings.limits.max_request_chars)
            return [
                case.model_copy(update={"text": self._mask(case.text), "args": self._mask(case.args)})
                for case in loaded
            ]

        return await detached(work)

    async def _loss(self, registry: Registry, fitted: "Fitted") -> int:
        """How much worse than the current fit this one does on the calibration cases."""
        if not fitted.lessons.calibration:
            return 0
        from agent_reach.learning.judgement import merit

        before = await self._judged(await self._planners.current(registry), fitted.trials)
        return merit(before) - merit(await self._judged(fitted, fitted.trials))

    async def _judged(self, fitted: "Fitted", cases: Sequence[Case]) -> "list[Judgement]":
        from agent_reach.learning.judgement import judge

        return await detached(lambda: judge(fitted.planner, cases, self._settings.local(None)))
