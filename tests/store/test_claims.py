import asyncio
import time

import pytest

from agent_reach import Reply, Skill
from agent_reach.contracts.envelope import Envelope
from agent_reach.store.claims import ClaimStore
from agent_reach.store.database import open_database

IDS = dict.fromkeys(("context_id", "trace_id", "source_agent_id", "idempotency_key"), "x")
ENVELOPE = Envelope(message_id="m", target_agent_id="depot", skill="ship", payload={}, ttl=60, **IDS)
RECEIPT = Reply.ok({"receipt": 7})


@pytest.fixture(params=["sqlite", "postgresql"])
async def claims(request, tmp_path):
    url = request.getfixturevalue("store_url") if request.param == "postgresql" else None
    database = await open_database(tmp_path, url)
    yield ClaimStore(database)
    await database.close()


def offer(claims, timeout_s=600, **skill):
    return claims.offer(ENVELOPE, Skill(name="ship", description="Ship", **skill), "digest", "server", timeout_s)


async def is_granted(claims, ticket, agent_id="depot"):
    return (await claims.claim("m", agent_id, f"node {ticket}", ticket, "digest")).left_s > 0


async def test_one_of_many_claims_is_granted_and_another_later_only_if_the_write_is_idempotent(claims):
    assert not await is_granted(claims, "early")
    await offer(claims)
    assert not await is_granted(claims, "stranger", "other")
    granted = await asyncio.gather(*(is_granted(claims, str(n)) for n in range(12)))
    assert sum(granted) == 1
    assert await is_granted(claims, winner := str(granted.index(True)))
    assert (await claims.withdraw("m")).holder == f"node {winner}"
    await offer(claims)
    assert not await is_granted(claims, "next")
    await offer(claims, idempotent=True)
    assert await is_granted(claims, "next")


async def test_none_is_granted_past_the_deadline_or_once_it_is_withdrawn(claims):
    await offer(claims, timeout_s=-1)
    assert not await is_granted(claims, "late")
    await offer(claims)
    assert (await claims.withdraw("m")).holder is None
    assert not await is_granted(claims, "unwanted")


@pytest.mark.parametrize("keep", [True, False])
async def test_the_first_reply_is_given_again_if_it_may_be_kept_and_until_it_is_pruned(claims, keep):
    await offer(claims, keep=keep)
    await is_granted(claims, "first")
    for agent_id, reply in [("other", Reply.failed("forged")), ("depot", RECEIPT), ("depot", Reply.failed("again"))]:
        await claims.answer("m", agent_id, reply)
    assert await claims.late() == []
    await claims.prune(time.time())
    ruling = await claims.claim("m", "depot", "node", "first", "digest")
    assert (ruling.left_s, ruling.reply) == (0, RECEIPT if keep else None)
    await claims.prune(time.time() + 1300)
    assert (await claims.standing("m")).holder is None
