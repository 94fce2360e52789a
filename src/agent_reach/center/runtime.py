"""The parts of a started center. Importing this module is what loads the store and the scheduler."""

import asyncio
import tempfile
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Self

from agent_reach.center.desk import Desk
from agent_reach.center.health import Health
from agent_reach.center.intake import opened
from agent_reach.center.interpreter import Interpreter
from agent_reach.center.planners import Planners
from agent_reach.center.sharing import shared_parts
from agent_reach.center.teacher import Teacher
from agent_reach.contracts.chat import Counsel
from agent_reach.contracts.model import Language
from agent_reach.contracts.run import Caller, InboxItem
from agent_reach.contracts.settings import CenterSettings
from agent_reach.execution.decisions import Decisions, inbox_item
from agent_reach.execution.engine import Engine
from agent_reach.execution.feed import Feed
from agent_reach.execution.journal import Place
from agent_reach.execution.leases import Leases
from agent_reach.execution.owners import LockFiles, Owners
from agent_reach.execution.queue import Queue
from agent_reach.execution.retention import Retention
from agent_reach.execution.runner import Runner
from agent_reach.execution.tokens import Tokens
from agent_reach.execution.watch import watch
from agent_reach.execution.work import Services
from agent_reach.knowledge.library import Knowledge
from agent_reach.llm.counsel import Meter
from agent_reach.llm.models import Models
from agent_reach.masking import Masker
from agent_reach.policy.policy import Policy
from agent_reach.registry.registry import Registry
from agent_reach.store.cases import CaseStore
from agent_reach.store.database import Database, open_database
from agent_reach.store.effects import EffectStore
from agent_reach.store.files import FileStore
from agent_reach.store.leases import LeaseStore
from agent_reach.store.listing import Listing
from agent_reach.store.runs import RunStore


@dataclass(frozen=True)
class Runtime:
    desk: Desk
    runner: Runner
    decisions: Decisions
    runs: RunStore
    teacher: Teacher
    policy: Policy
    retention: Retention
    health: Health
    knowledge: Knowledge
    database: Database
    folder: Path

    @property
    def services(self) -> Services:
        return self.runner.services

    @property
    def registry(self) -> Registry:
        """As it is now."""
        return self.services.registry()

    @property
    def listing(self) -> Listing:
        return Listing(self.database)

    async def inbox(self) -> list[InboxItem]:
        await self.decisions.expire(datetime.now(UTC))
        return [inbox_item(run) for run in await self.listing.waiting()]

    def counsel(self, language: Language) -> Counsel:
        deadline = monotonic() + self.services.settings.limits.run_deadline_s
        return self.services.counsel(Meter(), dict, lambda *_: None, deadline, language)

    @classmethod
    async def open(
        cls,
        settings: CenterSettings,
        data_dir: Path | None,
        registry: Callable[[], Registry],
        cleanup: AsyncExitStack,
        *,
        recovers: bool,
        models: Models,
        knowledge: Knowledge | None,
    ) -> Self:
        folder = data_dir or Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="reach-")))
        database = await open_database(folder, settings.store_url, settings.cluster)
        cleanup.push_async_callback(database.close)
        cleanup.push_async_callback(models.close)
        if knowledge is None:
            knowledge = Knowledge(settings.knowledge, folder, settings.router_model)
            cleanup.push_async_callback(knowledge.close)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        location = settings.store_url or folder.resolve()
        engine = Engine(Place(location, settings.cluster, takes_tickets=settings.shares_store and recovers))
        leases = await _leases(database, engine, settings, cleanup) if settings.shares_store else None
        owners: Owners = leases or LockFiles(folder)
        if not leases:
            cleanup.push_async_callback(owners.close)
        cleanup.push_async_callback(engine.close)
        masker, tokens = Masker(settings.masking), Tokens()
        runs, cases = RunStore(database, masker), CaseStore(database)
        planners = Planners(settings, cases)
        cleanup.callback(planners.close)
        shared = await shared_parts(settings, database, runs, registry, cleanup)
        contexts, policy, dispatcher = shared.contexts, shared.policy, shared.dispatcher
        conversation_of = partial(contexts.conversation_of, agent=lambda agent_id: registry().agent(agent_id))
        services = Services(
            settings,
            registry,
            dispatcher,
            runs,
            EffectStore(database, runs),
            engine,
            conversation_of,
            tokens,
            owners.me,
            recovers,
            models,
            policy,
            FileStore(database),
            Feed(runs),
        )
        runner = Runner(services, owners)
        cleanup.push_async_callback(runner.close)
        decisions = Decisions(runner)
        cleanup.callback(asyncio.create_task(watch(runner, decisions, owners)).cancel)
        if leases:
            runner.enqueue = (queue := Queue(runner, leases)).put
            if recovers:
                cleanup.push_async_callback(_stop, asyncio.create_task(queue.serve()))
        teacher = Teacher(settings, planners, cases)
        desk = Desk(settings, Interpreter(settings, planners, policy), contexts, runner, decisions, teacher)
        retention = Retention(database, engine, settings, contexts.store)
        if recovers:
            cleanup.callback(asyncio.create_task(retention.keep_pruning()).cancel)
            cleanup.callback(asyncio.create_task(teacher.keep_up()).cancel)
        health = Health(
            registry,
            dispatcher,
            policy,
            lambda: conversation_of(opened("", Caller(), "")[0]),
            settings.policy.probe_after_s,
        )
        cleanup.callback(health.close)
        return cls(desk, runner, decisions, runs, teacher, policy, retention, health, knowledge, database, folder)


async def _leases(database: Database, engine: Engine, settings: CenterSettings, cleanup: AsyncExitStack) -> Leases:
    leases = Leases(LeaseStore(database), settings.cluster.takeover_s, engine.executor)
    await leases.renew()
    cleanup.push_async_callback(leases.close)
    cleanup.push_async_callback(_stop, asyncio.create_task(leases.keep_renewing()))
    return leases


async def _stop(task: "asyncio.Task[None]") -> None:
    task.cancel()
    await asyncio.wait((task,))
