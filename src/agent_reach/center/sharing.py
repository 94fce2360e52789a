"""The parts whose state several servers may share."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass

from agent_reach.context.contexts import Contexts
from agent_reach.contracts.settings import CenterSettings
from agent_reach.dispatch.dispatcher import Dispatcher
from agent_reach.masking import Masker
from agent_reach.policy.policy import Policy
from agent_reach.registry.registry import Registry
from agent_reach.store.database import Database
from agent_reach.store.runs import RunStore


@dataclass(frozen=True)
class Shared:
    contexts: Contexts
    policy: Policy
    dispatcher: Dispatcher


async def shared_parts(
    settings: CenterSettings,
    database: Database,
    runs: RunStore,
    registry: Callable[[], Registry],
    cleanup: AsyncExitStack,
) -> Shared:
    contexts = Contexts(database, settings.limits, Masker(settings.masking))
    runs.on_save.append(contexts.record)
    policy = Policy(settings.policy)
    return Shared(contexts, policy, Dispatcher(settings.limits, registry, policy))
