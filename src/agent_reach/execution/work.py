"""What the parts that work on one leg of a run share."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import count
from typing import TYPE_CHECKING, TypeVar

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.file import File
from agent_reach.contracts.model import Language
from agent_reach.contracts.plan import new_id
from agent_reach.contracts.run import Run
from agent_reach.contracts.scope import Conversation, Emit
from agent_reach.contracts.settings import CenterSettings
from agent_reach.dispatch.dispatcher import Dispatcher
from agent_reach.errors import StoreError
from agent_reach.events import SERVING, Serving, Trace
from agent_reach.execution.budget import Budget
from agent_reach.execution.engine import Engine
from agent_reach.execution.feed import Feed
from agent_reach.execution.privacy import as_stored, with_marks
from agent_reach.execution.tokens import Tokens
from agent_reach.llm.counsel import Meter, RunCounsel
from agent_reach.llm.models import Models
from agent_reach.masking import Masker
from agent_reach.policy.policy import Policy
from agent_reach.registry.registry import Registry
from agent_reach.store.database import InDoubtError
from agent_reach.store.effects import EffectStore
from agent_reach.store.files import FileStore
from agent_reach.store.runs import QUEUED, Also, RunStore

if TYPE_CHECKING:
    from agent_reach.execution.workflows import Workflows

T = TypeVar("T")

_RETRY_S = 0.5
_REPORT_S = 0.03
_log = logging.getLogger("agent_reach")


@dataclass(frozen=True)
class Services:
    settings: CenterSettings
    registry: Callable[[], Registry]
    dispatcher: Dispatcher
    runs: RunStore
    effects: EffectStore
    engine: Engine
    conversation_of: Callable[[Run], Conversation]
    tokens: Tokens
    owner: str
    recovers: bool
    """False in a short-lived process, which keeps no waiting run and takes over none unasked."""
    models: Models
    policy: Policy
    files: FileStore
    feed: Feed

    def counsel(
        self, meter: Meter, hidden: Callable[[], Mapping[str, str]], emit: Emit, deadline: float, language: Language
    ) -> RunCounsel:
        def masker() -> Masker:
            return Masker(
                self.settings.masking, hidden(), shortest=2
            )  # a stand-in is put back, so a chance match is harmless

        today = self.settings.local(None).date()
        return RunCounsel(self.models, self.policy, meter, masker, emit, deadline, today, language)


@dataclass
class Work:
    services: Services
    run: Run
    """As it stands now."""
    trace: Trace
    registry: Registry
    conversation: Conversation
    budget: Budget
    stored: asyncio.Event = field(default_factory=asyncio.Event)
    cancelled: asyncio.Event = field(default_factory=asyncio.Event)
    fault: str = ""
    """Why the store or the journal cannot be written, while it cannot."""
    writing: int = 0
    """Writes between their intent and their recorded reply."""
    unkept: dict[str, str] = field(default_factory=dict)
    """The texts of outputs that are not kept, and the user's token. They are masked in messages and events."""
    marked: dict[str, str] = field(default_factory=dict)
    """The sensitive values of calls that are no steps."""
    id: str = field(default_factory=new_id)
    calls: Iterator[int] = field(default_factory=count)
    closing: bool = False
    launching: bool = False
    is_followed: bool = False
    """Its caller has not waited for it, and reads its events as they come."""
    files: dict[int, list[File]] = field(default_factory=dict)
    storing: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Keeps the events in their order."""

    async def keep_reporting(self) -> None:
        """Store the trace as it grows, for those who follow the run."""
        grown = asyncio.Event()
        self.trace.on_entry, self.trace.on_text = grown.set, partial(self.services.feed.say, self.run.run_id)
        while await grown.wait():
            await asyncio.sleep(_REPORT_S)
            grown.clear()
            await asyncio.shield(self._report())

    async def _report(self) -> None:
        async with self.storing:
            if self.run.revision and (events := self.trace.drain()):
                try:
                    await self.services.runs.append(
                        with_marks(self.run, self.registry), events, self.marked | self.unkept
                    )
                except StoreError:
                    self.trace.put_back(events)

    async def hear_writes_out(self) -> None:
        """Even of a run that is no longer ours, since their replies are still to be recorded."""
        while self.writing:  # noqa: ASYNC110
            await asyncio.sleep(_REPORT_S)

    @cached_property
    def meter(self) -> Meter:
        return Meter.of(self.run.result)

    def hidden(self) -> dict[str, str]:
        user = self.run.user and self.services.tokens.user_of(self.run)
        token = {user.token.get_secret_value(): "key"} if user and user.token else {}
        of_run = self.conversation.marked() | with_marks(self.run, self.registry).hidden
        return of_run | self.marked | self.unkept | token

    def claim_task(self, step_id: int | None = None) -> None:
        """From here on, what the current task logs is of this run."""
        SERVING.set(Serving(self.trace.run_id, self.trace.trace_id, step_id, self.hidden))

    def counsel(self, deadline: float, step_id: int | None = None) -> RunCounsel:
        emit = partial(self.trace.emit, step_id=step_id)
        return self.services.counsel(self.meter, self.hidden, emit, deadline, self.run.language)

    @cached_property
    def analysed(self) -> set[int]:
        """The steps whose outputs go to a skill that must have them uncut."""
        steps = ((step, self.registry.find(step)) for step in self.run.plan.steps if step.uses)
        kinds = ((step, offer.skill.open_ended) for step, offer in steps if offer)
        return {used for step, kind in kinds if kind and kind.results == "required" for used in step.uses}

    def forget_plan(self) -> None:
        for name in ("may_write", "analysed"):
            self.__dict__.pop(name, None)

    @cached_property
    def may_write(self) -> bool:
        offers = map(self.registry.find, self.run.plan.steps)
        return any(offer is None or offer.skill.effect != "read" or self._may_propose(offer) for offer in offers)

    def _may_propose(self, offer: Offer) -> bool:
        loops = offer.skill.open_ended and not offer.skill.routed
        return bool(loops) and any(o.writes for o in self.registry.every_offer if o.agent_id == offer.agent_id)

    async def save(self, ticket: Also | None = None) -> None:
        """A run that was never stored fails at once: nothing of it can resume. With a `ticket`, it is queued."""
        async with self.storing:
            await self._save(ticket)

    async def _save(self, ticket: Also | None) -> None:
        spent = vars(self.meter) if "meter" in self.__dict__ else {}
        run = self.run.but(worked_s=self.budget.spent_s, hidden=self.run.hidden | self.marked, **spent)
        run = with_marks(run, self.registry)
        events, stored = self.trace.drain(), as_stored(run)

        owner, tries = QUEUED if ticket else self._owner, count()

        def once() -> Awaitable[Run]:
            return self.services.runs.save(stored, events, owner, ticket, self.unkept, again=next(tries) > 0)

        try:
            saved = await (self.patiently(once) if run.revision else once())
        except InDoubtError:  # it may be stored, and would then be run after its caller had heard that it failed
            saved = await self.patiently(once)
        self.run = saved if stored is run else run.but(revision=saved.revision)
        self.stored.set()

    @property
    def _owner(self) -> str | None:
        """Among servers, a waiting run is for the one that takes the decision, unless this one has its user's token."""
        services, run = self.services, self.run
        waits_here = services.recovers and (run.signed_in or not services.settings.shares_store)
        return services.owner if waits_here or not run.waits_for else None

    @asynccontextmanager
    async def engine(self) -> AsyncIterator["Workflows"]:
        async with AsyncExitStack() as stack:
            self.launching = True
            workflows = await self.patiently(lambda: stack.enter_async_context(self.services.engine.use()))
            with self.budget:  # the launch was no stall
                self.launching = False
            yield workflows

    async def patiently(self, call: Callable[[], Awaitable[T]]) -> T:
        """Try until the store is back. Meanwhile, whoever waits for the run is told that it is stalled."""
        while True:
            try:
                value = await call()
            except StoreError as error:
                if not self.fault:
                    _log.warning("Run %s is stalled: %s", self.run.run_id, error)
                self.fault = str(error)
                await asyncio.sleep(_RETRY_S)
            else:
                self.fault = ""
                return value
