"""Runs the checks in their order. Each has a deadline, and one that breaks stops only those that need it."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial, reduce
from typing import TypeVar, get_args

from agent_reach.center.health import tool_warnings
from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.case import Checkup, Finding, Level
from agent_reach.doctor import chains, conversation, examples, reads, services
from agent_reach.doctor.discretion import discreet
from agent_reach.doctor.rehearsal import Rehearsal
from agent_reach.doctor.samples import Samples
from agent_reach.embedding.encoders import load_encoders
from agent_reach.errors import ConfigError, ReachError
from agent_reach.learning.doctor import faults_of_wording
from agent_reach.learning.lessons import fit
from agent_reach.planning.supply import Supply
from agent_reach.project.loader import Project, load_project
from agent_reach.registry.registry import Registry
from agent_reach.store.cases import Lessons
from agent_reach.threads import detached

T = TypeVar("T")

_FITTING_S = 900
"""The first fit also downloads the encoders."""


async def diagnose(path: str | os.PathLike[str], *, timeout_s: float = 60) -> list[Finding]:
    """All that `reach doctor` finds in a project folder, what is well included.

    `timeout_s` is the longest wait for any one answer. Raises `ConfigError` if the project's files have faults.
    """
    visit = _Visit(project := load_project(path), timeout_s)
    try:
        await visit.make()
    finally:
        with suppress(TimeoutError):
            await asyncio.wait_for(project.close(), timeout_s)
    checks, levels = get_args(Checkup), get_args(Level)
    findings = discreet(visit.findings, project, visit.agents)
    return sorted(findings, key=lambda finding: (checks.index(finding.check), levels.index(finding.level)))


class _Visit:
    def __init__(self, project: Project, timeout_s: float) -> None:
        self._project, self._settings, self._timeout_s = project, project.settings, timeout_s
        self.findings: list[Finding] = []
        self.agents: Sequence[AgentNode] = ()

    async def make(self) -> None:
        with suppress(ConfigError):  # the agents' start reports it
            await self._project.resources.prepare()
        (found, lessons), registry = await asyncio.gather(
            services.reached(self._project, self._timeout_s), self._start()
        )
        self.findings += found
        if registry is None:
            return
        supply = Supply(registry.offers)
        await self._work_out("chains", lambda: chains.surveyed(registry.offers, supply))
        tried = await self._route(registry, lessons)
        samples = Samples(registry, supply, tried, self._settings.local(None))
        await asyncio.gather(
            self._record("stores", services.graphs_reached(self.agents, self._timeout_s), None),
            self._record("health", tool_warnings(self.agents), self._timeout_s),
            self._attempt("reads", self._rehearse(registry, samples), None),
        )

    async def _start(self) -> Registry | None:
        async def start() -> Registry:
            self.agents = await self._project.agents()
            return reduce(Registry.with_agent, self.agents, Registry())

        waits_s = self._timeout_s + self._settings.limits.tool_timeout_s  # so that a query's own fault comes first
        registry = await self._attempt("project", start(), waits_s)
        self.findings += [_of_project("note", notice) for notice in self._project.notices]
        if registry is None:
            self.findings.append(_of_project("note", "The agents did not start, so they are not checked yet."))
        elif not self.agents:
            self.findings.append(_of_project("warning", "There is no agent. Add a file to agents/."))
        else:
            counts = {"agents": len(self.agents), "skills": len(registry.offers)}
            message = "{agents} agent(s) with {skills} skill(s) have loaded.".format(**counts)
            self.findings.append(Finding(level="ok", check="project", skills=[], message=message, data=counts))
        return registry if registry and self.agents else None

    async def _route(self, registry: Registry, lessons: Lessons) -> list[examples.Tried]:
        settings, offers, now = self._settings, registry.offers, self._settings.local(None)
        fitted = await self._attempt("examples", detached(partial(fit, registry, lessons, settings)), _FITTING_S)
        if fitted is None:
            return []
        planner, encoders = fitted.planner, partial(load_encoders, settings.router_model)
        await self._work_out("skills", lambda: faults_of_wording(offers, planner, encoders(), now))
        tried = await self._attempt("examples", detached(partial(examples.tried, offers, planner, now)), _FITTING_S)
        await self._work_out("examples", lambda: examples.judged(offers, tried or [], planner, now))
        await self._work_out("examples", lambda: examples.held_out(offers, lessons.taught, encoders(), settings))
        return tried or []

    async def _rehearse(self, registry: Registry, samples: Samples) -> None:
        async with Rehearsal(self.agents, self._settings, self._timeout_s) as rehearsal:
            self.findings += await reads.healthchecks(self.agents, rehearsal)
            found, answered = await reads.sent(registry, samples, rehearsal)
            self.findings += found
            measuring = conversation.measured(samples.conversation(answered), rehearsal, self._timeout_s)
            await self._record("context", measuring, None)

    async def _work_out(self, check: Checkup, work: Callable[[], Iterable[Finding]]) -> None:
        await self._record(check, detached(lambda: list(work())), _FITTING_S)

    async def _record(self, check: Checkup, work: Awaitable[list[Finding]], within_s: float | None) -> None:
        self.findings.extend(await self._attempt(check, work, within_s) or ())

    async def _attempt(self, check: Checkup, work: Awaitable[T], within_s: float | None) -> T | None:
        """With no `within_s`, the work has deadlines of its own."""
        try:
            return await asyncio.wait_for(work, within_s)
        except TimeoutError:
            message = (
                f"This check did not end within {within_s or 0:g} s. Look for a server that hangs, or raise --timeout."
            )
        except ReachError as error:
            message = str(error)
        except Exception as error:  # a project's own connector may raise anything
            message = f"This check broke off ({type(error).__name__}: {error}). Mend that, and run it again."
        self.findings.append(Finding(level="problem", check=check, skills=[], message=message))
        return None


def _of_project(level: Level, message: str) -> Finding:
    return Finding(level=level, check="project", skills=[], message=message)
