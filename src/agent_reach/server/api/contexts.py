"""The caller's own conversations. Two users who give the same id have two."""

from datetime import datetime

from fastapi import APIRouter

from agent_reach.contracts.context import Context
from agent_reach.contracts.model import Model
from agent_reach.contracts.token import ADMIN
from agent_reach.server.api.paging import Page, Paging
from agent_reach.server.api.shapes import Id, Ops
from agent_reach.server.refusals import RefusalError

router = APIRouter(prefix="/v1/contexts", tags=["contexts"])


class ContextSummary(Model):
    context_id: str
    updated_at: datetime


class Forgotten(Model):
    runs: int


@router.get("")
async def list_contexts(ops: Ops, paging: Paging) -> Page[ContextSummary]:
    found = await ops.door.runtime.listing.contexts(paging.limit + 1, paging.place, ops.user.id)
    summaries = [ContextSummary(context_id=context_id, updated_at=time) for time, context_id in found]
    return paging.page(summaries, lambda one: (one.updated_at, one.context_id))


@router.get("/{context_id:path}")
async def get_context(context_id: Id, ops: Ops) -> Context:
    """What its next request would find."""
    await _check_exists(context_id, ops)
    return await ops.door.center.context(context_id, ops.user)


@router.delete("/{context_id:path}")
async def forget(context_id: Id, ops: Ops, user: Id | None = None) -> Forgotten:
    """With its runs and their traces. Those are the audit trail, so it takes an admin, who names the `user`."""
    ops.principal.require(ADMIN)
    await _check_exists(context_id, ops, user)
    return Forgotten(runs=await ops.door.center.forget(context_id=context_id, user=user or ops.user))


async def _check_exists(context_id: str, ops: Ops, user_id: str | None = None) -> None:
    user_id = user_id or ops.user.id
    if not await ops.door.runtime.listing.runs(1, user_id=user_id, context_id=context_id):
        raise RefusalError(404, f"{user_id} has no context {context_id!r}.")
