"""The parts whose state several servers may share."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass

from agent_reach.context.contexts import Contexts
from agent_reach.context.in_redis import RedisContexts
from agent_reach.context.in_sql import SqlContexts
from agent_reach.context.store import ContextStore
from agent_reach.contracts.settings import CenterSettings
from agent_reach.dispatch.dispatcher import Dispatcher
from agent_reach.gateway.cache import NoCache, ReadCache, SharedCache
from agent_reach.masking import Masker
from agent_reach.policy.policy import Policy
from agent_reach.redis.link import Link
from agent_reach.redis.replies import Replies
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
    masker, link = Masker(settings.masking), None
    store: ContextStore
    cache: ReadCache
    if settings.context_store_url:
        link = await Link.open(settings.context_store_url)
        cleanup.push_async_callback(link.close)
        store = in_redis = RedisContexts(link, database, settings.limits, masker)
        runs.after_save.append(in_redis.record)
        cache = SharedCache(Replies(link))
    else:
        store = in_sql = SqlContexts(database, settings.limits, masker)
        runs.on_save.append(in_sql.record)
        cache = NoCache() if settings.shares_store else ReadCache()
    policy = Policy(settings.policy, link)
    return Shared(Contexts(store, database, masker), policy, Dispatcher(settings.limits, registry, policy, cache))
