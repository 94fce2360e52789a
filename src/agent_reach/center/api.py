"""`ReachCenter`, the public face of the runtime."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from agent_reach.center.configuration import configured
from agent_reach.center.project_agents import ProjectAgents
from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.case import Calibration, Evaluation, Finding, StoredCase, Teaching
from agent_reach.contracts.chat import Counsel
from agent_reach.contracts.cluster import ClusterSettings
from agent_reach.contracts.compliance import ComplianceSettings
from agent_reach.contracts.context import Context
from agent_reach.contracts.event import Event
from agent_reach.contracts.explanation import Explanation
from agent_reach.contracts.knowledge import KnowledgeSettings
from agent_reach.contracts.model import Language
from agent_reach.contracts.plan import Plan
from agent_reach.contracts.replay import Replay
from agent_reach.contracts.result import Match, Result
from agent_reach.contracts.run import Background, Caller, InboxItem, RunSummary
from agent_reach.contracts.server import ServerSettings
from agent_reach.contracts.settings import Approval, CenterSettings, Limits, PolicySettings, RoutingSettings
from agent_reach.contracts.user import User
from agent_reach.errors import ReachError
from agent_reach.registry.registry import Registry

if TYPE_CHECKING:
    from agent_reach.center.runtime import Runtime
    from agent_reach.knowledge.library import Knowledge
    from agent_reach.learning.cases import Cases

Person = User | Mapping[str, Any] | str | None
"""A `User`, its fields, or just its id."""

_started: list["ReachCenter"] = []


class ReachCenter:
    """Routes requests to registered agents, runs them, and keeps their traces."""

    def __init__(
        self,
        *,
        data_dir: str | os.PathLike[str] | None = None,
        context_store_url: str | None = None,
        router_model: str | os.PathLike[str] | None = None,
        fallback_agent_id: str | None = None,
        llm: Any = None,
        approval: Approval = "risky",
        routing: RoutingSettings | Mapping[str, Any] | None = None,
        limits: Limits | Mapping[str, Any] | None = None,
        policy: PolicySettings | Mapping[str, Any] | None = None,
        timezone: str | None = None,
        masking: Mapping[str, str] | None = None,
        retention_days: float | None = None,
        inbox: Sequence[str] | None = None,
        knowledge: KnowledgeSettings | Mapping[str, Any] | None = None,
        self_approval: bool = True,
        recover: bool = True,
        store_url: str | None = None,
        cluster: ClusterSettings | Mapping[str, Any] | None = None,
        compliance: ComplianceSettings | Mapping[str, Any] | None = None,
    ) -> None:
        given = {
            "router_model": router_model and os.fspath(router_model),
            "fallback_agent_id": fallback_agent_id,
            "approval": approval,
            "routing": routing,
            "limits": limits,
            "policy": policy,
            "timezone": timezone,
            "masking": masking,
            "retention_days": retention_days,
            "inbox": inbox,
            "self_approval": self_approval,
            "knowledge": knowledge,
            "store_url": store_url,
            "context_store_url": context_store_url,
            "cluster": cluster,
            "compliance": compliance,
        }
        self._settings, self._models = configured(given, llm)
        self._data_dir = Path(data_dir).resolve() if data_dir else None
        self._recover = recover
        self._registry = Registry(fallback=fallback_agent_id)
        self._project: ProjectAgents | None = None
        self._runtime: Runtime | None = None
        self._cleanup = AsyncExitStack()

    @classmethod
    def from_project(cls, path: str | os.PathLike[str], **overrides: Any) -> Self:
        """A center for a project folder. `overrides` are keywords of `ReachCenter`, and win over its settings."""
        from agent_reach.project.loader import load_project

        project = load_project(os.fspath(path), overrides.get("data_dir"))
        settings = {name: getattr(project.settings, name) for name in CenterSettings.model_fields}
        center = cls(**{"data_dir": project.data_dir, **settings, **overrides})
        center._project = ProjectAgents(project, center.register)
        return center

    @property
    def agents(self) -> list[AgentNode]:
        return self._registry.agents

    @property
    def notices(self) -> list[str]:
        """What the project's files asked for and did not get, such as an optional agent that was skipped.

        It also names each agent whose healthcheck is failing.
        """
        down = self._runtime.policy.down if self._runtime else {}
        ailing = [f"agent {agent_id!r} fails its healthcheck: {cause}" for agent_id, cause in down.items()]
        return [*(self._project.notices if self._project else ()), *ailing]

    @property
    def is_started(self) -> bool:
        return self._runtime is not None

    @property
    def settings(self) -> CenterSettings:
        return self._settings

    @property
    def server_settings(self) -> ServerSettings:
        return self._project.project.settings.server if self._project else ServerSettings()

    @property
    def knowledge(self) -> "Knowledge":
        """The documents that `vec_kg` and search tools look in."""
        return self.runtime.knowledge

    def model(self, language: Language = "en") -> Counsel:
        """The model outside any run, with the budget and the deadline of one."""
        return self.runtime.counsel(language)

    async def start(self) -> None:
        if self._runtime is not None:
            return
        from agent_reach.center.runtime import Runtime
        from agent_reach.llm.models import Models

        settings, project = self._settings, self._project.project if self._project else None
        async with AsyncExitStack() as cleanup:
            if self._project:
                await self._project.start(cleanup)
            prompts = project.prompts if project else {}
            runtime = await Runtime.open(
                settings,
                self._data_dir,
                lambda: self._registry,
                cleanup,
                recovers=self._recover,
                models=Models.of(settings.llm, self._models, settings.routing.domain_classify_model, prompts),
                knowledge=project.resources.knowledge if project else None,
            )
            if self._recover:  # a short command checks only when it is about to route or run something
                await runtime.health.ready()
            self._runtime, self._cleanup = runtime, cleanup.pop_all()
        _started.append(self)

    async def close(self) -> None:
        """Release the data folder. Stored runs that are under way go on at the next start; the others fail."""
        if self._runtime is not None:
            self._runtime = None
            _started.remove(self)
            await self._cleanup.aclose()

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def register(self, agent: AgentNode) -> None:
        """Add an agent, or replace the one with its id. The next request is routed with the change."""
        replaced = next((known for known in self.agents if known.agent_id == agent.agent_id), None)
        self._registry = self._registry.with_agent(agent)
        if self._runtime and replaced:
            self._runtime.services.dispatcher.forget_replies()
            if replaced.handler is not agent.handler:
                self._runtime.policy.forget(agent.agent_id)

    async def unregister(self, agent_id: str) -> None:
        """The next request is routed without it. A stored run that needs it waits for it, as after a restart."""
        self._registry = self._registry.without(agent_id)
        if self._runtime:
            self._runtime.services.dispatcher.forget_replies()
            self._runtime.policy.forget(agent_id)

    async def match(self, text: str) -> Match:
        """The skill for a request, taken whole. Runs nothing."""
        await self.runtime.health.ready()
        return await self.runtime.desk.match(text, self._registry)

    async def plan(self, text: str, now: datetime | None = None) -> Plan:
        """The best plan for a request, even when it is not `certain`. Runs nothing."""
        return (await self.explain(text, now)).plan

    async def explain(self, text: str, now: datetime | None = None) -> Explanation:
        """The plan, with the scores behind it. Runs nothing."""
        await self.runtime.health.ready()
        return await self.runtime.desk.explain(text, now, self._registry)

    async def route(
        self,
        user_input: str,
        context_id: str | None = None,
        user: Person = None,
        *,
        idempotency_key: str | None = None,
        background: Background = False,
        learn: bool = True,
    ) -> Result:
        """Plan a request and run it, as far as it may go without a person.

        Submitting again under the same `idempotency_key` gives the first run's result. With `background`, the result
        comes as soon as the run is stored; `result` gives its end. Without `learn`, a reply that picks a
        candidate teaches nothing.
        """
        caller = Caller(
            context_id=context_id, user=self._noted(user), key=idempotency_key, background=background, learn=learn
        )
        await self.runtime.health.ready()
        return await self._after(await self.runtime.desk.route(user_input, caller, self._registry))

    async def run(
        self,
        plan: Plan | Mapping[str, Any],
        context_id: str | None = None,
        user: Person = None,
        *,
        idempotency_key: str | None = None,
        background: Background = False,
    ) -> Result:
        """Run a plan, skipping the router. One that is not valid raises `PlanError` before anything runs."""
        caller = Caller(context_id=context_id, user=self._noted(user), key=idempotency_key, background=background)
        await self.runtime.health.ready()
        return await self._after(await self.runtime.desk.run(plan, caller, self._registry))

    async def inbox(self) -> list[InboxItem]:
        """Everything that waits for a person, oldest first."""
        return await self.runtime.inbox()

    async def approve(
        self,
        run_id: str,
        by: Person = None,
        edits: Mapping[Any, Any] | None = None,
        reason: str | None = None,
        *,
        seen: str | None = None,
    ) -> Result:
        """Run a waiting plan. `edits` is `{step_id: {argument: value}}`, and `seen` the `proposal` that was shown."""
        result = await self._after(await self.runtime.decisions.approve(run_id, self._noted(by), edits, reason, seen))
        if result.plan and any(step.by_model for step in result.plan.steps):
            await self.runtime.teacher.learn_from((await self.runtime.runs.get(result.run_id)).run, self._registry)
        return result

    async def reject(self, run_id: str, by: Person = None, reason: str | None = None) -> Result:
        return await self.runtime.decisions.reject(run_id, _user(by), reason)

    async def cancel(self, run_id: str, by: Person = None, reason: str | None = None) -> Result:
        """Start no more steps, wait for the writes in flight, and undo those that were made."""
        return await self.runtime.decisions.cancel(run_id, _user(by), reason)

    async def settle(
        self,
        run_id: str,
        step_id: int | None = None,
        *,
        happened: bool,
        output: Mapping[str, Any] | None = None,
        retry: bool = False,
        by: Person = None,
        reason: str | None = None,
    ) -> Result:
        """Say whether a write of unknown outcome, or an undo that failed, has happened. The run then goes on.

        One that has not happened fails its step, unless `retry` asks for it to be sent again.
        """
        settling = self.runtime.decisions.settle(
            run_id, step_id, happened=happened, output=output, retry=retry, by=_user(by), reason=reason
        )
        return await self._after(await settling)

    async def resume(self, run_id: str, by: Person = None) -> Result:
        """Go on with a run that was held because it kept crashing its process or came back from a backup, whose process
        has died, or that waits for its user to sign in again: `by` is then that user, with a new `token`.
        """
        return await self._after(await self.runtime.decisions.resume(run_id, self._noted(by)))

    async def answer(self, run_id: str, text: str, by: Person = None) -> Result:
        """Answer, as a person, a failed or unrouted request that the `inbox` setting sent there."""
        return await self.runtime.decisions.answer(run_id, text, _user(by))

    async def choose(self, run_id: str, choice: int | str, by: Person = None, *, learn: bool = True) -> Result:
        """Go on with an `ambiguous` run, and learn from the choice: a candidate's name, or its number from 1."""
        run = (await self.runtime.runs.get(run_id)).run
        return await self._after(await self.runtime.desk.choose(run, choice, _user(by), self._registry, learn=learn))

    async def result(self, run_id: str) -> Result:
        """The run's result, once it ends or next needs a person."""
        return await self.runtime.runner.result(run_id)

    async def events(self, run_id: str) -> list[Event]:
        """The run's masked trace."""
        return await self.runtime.runs.events(run_id)

    async def file(self, file_id: str) -> bytes:
        """The content of one of a result's `files`."""
        return (await self.runtime.services.files.get(file_id)).content

    async def runs(self, limit: int = 20) -> list[RunSummary]:
        """The latest runs, newest first."""
        return await self.runtime.listing.runs(limit)

    async def context(self, context_id: str, user: Person = None) -> Context:
        """What the next request of this conversation would find."""
        return (await self.runtime.desk.contexts.store.recall((context_id, _id(user)), datetime.now(UTC))).context

    async def replay(self, run_id: str) -> Replay:
        """Step through a run's recorded outputs, calling nothing, and compare it with today's routing and plan."""
        from agent_reach.center.replaying import masked, replay

        run = (await self.runtime.runs.get(run_id)).run
        found = await replay(run, await self.events(run_id), self.runtime.desk.interpreter, self._registry)
        return masked(found, run, self.runtime.desk.contexts.masker)

    async def forget(self, *, context_id: str | None = None, user: Person = None) -> int:
        """Remove a context, or all of a user's, with their runs and traces. Gives the number of runs."""
        self.runtime.services.tokens.forget(_id(user) or "")
        return await self.runtime.retention.forget(context_id, _id(user))

    async def prune(self) -> int:
        """Remove the runs that ended more than `retention_days` ago, as a started center does every hour."""
        return await self.runtime.retention.prune()

    async def hold(self) -> list[str]:
        """After a backup is restored: hold every unfinished run that may write, for a person. Gives their ids."""
        from agent_reach.execution.restoring import hold

        return await hold(self.runtime.runs)

    async def teach(self, cases: "Cases") -> Teaching:
        """Learn from `{"text", "skill"}` cases, or a file of them. A `skill` of `None` means out of scope."""
        return await self.runtime.teacher.teach(cases, self._registry)

    async def calibrate(self, cases: "Cases", max_wrong: float = 0.05) -> Calibration:
        """Set the threshold so that, on traffic like `cases`, at most `max_wrong` of the routes taken are wrong."""
        return await self.runtime.teacher.calibrate(cases, max_wrong, self._registry)

    async def feedback(self, run_id: str, skill: str | bool | None, clause: int | None = None) -> Teaching:
        """Learn from a run: the skill that it needed, `None` for no skill, or `True` if it was routed rightly."""
        return await self.runtime.teacher.feedback(await self.events(run_id), skill, clause, self._registry)

    async def cases(self) -> list[StoredCase]:
        return await self.runtime.teacher.store.all()

    async def remove_cases(self, case_ids: Iterable[int]) -> None:
        await self.runtime.teacher.remove(list(case_ids))

    async def evaluate(self, cases: "Cases") -> Evaluation:
        """Measure routing on cases, learning nothing from them."""
        return await self.runtime.teacher.evaluate(cases, self._registry)

    async def examine(self) -> list[Finding]:
        """What `reach doctor` finds in the registered skills, their healthchecks and their tools' accounts."""
        findings = [*await self.runtime.health.examine(), *await self.runtime.teacher.examine(self._registry)]
        return sorted(findings, key=lambda finding: finding.level)

    @property
    def runtime(self) -> "Runtime":
        """For the server. Its parts are not public."""
        if self._runtime is None:
            raise ReachError("The center is not started. Use `async with ReachCenter() as center`, or `start()`.")
        return self._runtime

    def _noted(self, person: Person) -> User | None:
        self.runtime.services.tokens.note(user := _user(person))
        return user

    async def _after(self, result: Result) -> Result:
        """A write may have added a known value, such as a customer whom the very next request names."""
        if self._project and result.plan and self._runtime:
            steps = (step for step in result.plan.steps if step.step_id in result.outputs)
            if any(offer.writes for step in steps for offer in self._registry.named(step.skill)):
                await self._project.refresh()
        return result


async def register_agent(agent: AgentNode) -> None:
    """Register with the center that was started last."""
    if not _started:
        raise ReachError("No center is started. Call `await center.start()` first, or use `center.register(agent)`.")
    await _started[-1].register(agent)


def _id(person: Person) -> str | None:
    user = _user(person)
    return user.id if user else None


def _user(person: Person) -> User | None:
    if person is None or isinstance(person, User):
        return person
    return User(id=person) if isinstance(person, str) else User.model_validate(person)
