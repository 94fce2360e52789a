"""What waits for a person, and their decisions. Each decision gives the run's result once it ends or next waits."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from agent_reach.contracts.model import Model
from agent_reach.contracts.references import known_so_far
from agent_reach.contracts.result import Result
from agent_reach.contracts.run import InboxItem, Run
from agent_reach.contracts.schema import Schema, with_defaults
from agent_reach.contracts.token import ADMIN, APPROVER
from agent_reach.errors import NoSuchRunError
from agent_reach.execution.decisions import inbox_item
from agent_reach.execution.pins import pinned
from agent_reach.server.api.paging import Page, Paging
from agent_reach.server.api.shapes import Body, Id, Ops, Words
from agent_reach.server.operations import Operations

router = APIRouter(prefix="/v1", tags=["inbox"])


class OpenStep(Model):
    step_id: int
    skill: str
    description: str
    writes: bool
    arguments: dict[str, Any]
    input_schema: Schema | None


class Waiting(InboxItem):
    may_decide: bool
    steps: list[OpenStep] = Field(description="Those to be approved, or those whose outcome is in doubt.")
    candidates: list[str] = Field(description="What may be chosen, as `agent/skill`.")


class Reason(Body):
    reason: Words | None = None


class Approval(Reason):
    edits: dict[str, Any] | None = Field(default=None, description="`{step_id: {argument: value}}`")
    seen: Id | None = Field(default=None, description="The `proposal` that was shown. Nothing runs if it has changed.")


class Settlement(Reason):
    step_id: int | None = None
    happened: bool
    output: dict[str, Any] | None = None
    retry: bool = False


class Choice(Body):
    choice: int | Id = Field(description="A candidate's name, or its number from 1.")


class Answer(Body):
    text: Words


@router.get("/inbox")
async def inbox(ops: Ops, paging: Paging) -> Page[Waiting]:
    """Oldest first: one's own, and for an approver those that they may decide. A page may be short."""
    user_id = None if ops.principal.has(APPROVER) else ops.user.id
    runs = await ops.door.runtime.listing.waiting(paging.limit + 1, paging.place, user_id)
    page = paging.page(runs, lambda run: (run.created_at, run.run_id))
    return Page(items=[_waiting(run, ops) for run in page.items if ops.may_see(run)], next=page.next)


@router.get("/inbox/{run_id}")
async def get_waiting(run_id: Id, ops: Ops) -> Waiting:
    """One run's item, however long the inbox is."""
    if (run := await ops.record(run_id)).waits_for is None:
        raise NoSuchRunError(f"Run {run_id} is not in the inbox: its status is {run.result.status}.")
    return _waiting(run, ops)


@router.post("/runs/{run_id}/approve")
async def approve(run_id: Id, ops: Ops, body: Approval | None = None) -> Result:
    return await ops.approve(run_id, **dict(body or {}))


@router.post("/runs/{run_id}/reject")
async def reject(run_id: Id, ops: Ops, body: Reason | None = None) -> Result:
    return await ops.reject(run_id, **dict(body or {}))


@router.post("/runs/{run_id}/cancel")
async def cancel(run_id: Id, ops: Ops, body: Reason | None = None) -> Result:
    return await ops.cancel(run_id, **dict(body or {}))


@router.post("/runs/{run_id}/choose")
async def choose(run_id: Id, body: Choice, ops: Ops) -> Result:
    return await ops.choose(run_id, body.choice)


@router.post("/runs/{run_id}/settle")
async def settle(run_id: Id, body: Settlement, ops: Ops) -> Result:
    return await ops.settle(run_id, **dict(body))


@router.post("/runs/{run_id}/resume")
async def resume(run_id: Id, ops: Ops) -> Result:
    return await ops.resume(run_id)


@router.post("/runs/{run_id}/answer")
async def answer(run_id: Id, body: Answer, ops: Ops) -> Result:
    return await ops.answer(run_id, body.text)


def _waiting(run: Run, ops: Operations) -> Waiting:
    if run.waits_for in ("choice", "sign_in"):
        may_decide = ops.owns(run) or (run.waits_for == "choice" and ops.principal.has(ADMIN))
    else:
        may_decide = ops.may_decide(run)
    candidates = [f"{one.agent_id}/{one.skill}" for one in run.unsettled.candidates] if run.unsettled else []
    return Waiting(**dict(inbox_item(run)), may_decide=may_decide, steps=_open_steps(run), candidates=candidates)


def _open_steps(run: Run) -> list[OpenStep]:
    known, ended, found = pinned(run), run.ended, []
    for step in run.plan.steps if run.pins else ():
        skill, outcome = known.offer_for(step).skill, ended.get(step.step_id)
        in_doubt = outcome is not None and outcome.is_in_doubt
        if in_doubt or (run.waits_for == "approval" and outcome is None and step.step_id not in run.memos):
            planned = with_defaults(known_so_far(step, run.kept_outputs), skill.input_schema)
            about = {"skill": skill.name, "description": skill.description, "input_schema": skill.input_schema}
            values = {"writes": skill.effect == "write", "arguments": outcome.arguments if outcome else planned}
            found.append(OpenStep.model_validate({"step_id": step.step_id, **about, **values}))
    return found
