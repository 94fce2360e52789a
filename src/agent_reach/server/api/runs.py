"""Submitting, finding and following runs."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from fastapi import APIRouter, Header, Query, Response
from pydantic import Field, model_validator

from agent_reach.contracts.event import Event
from agent_reach.contracts.explanation import Explanation
from agent_reach.contracts.model import Model
from agent_reach.contracts.result import Result, Status
from agent_reach.contracts.run import RunSummary, Wait
from agent_reach.contracts.token import ADMIN
from agent_reach.errors import NoSuchRunError
from agent_reach.events import Trace
from agent_reach.gateway.permissions import denial
from agent_reach.server.api.paging import Page, Paging
from agent_reach.server.api.shapes import Body, Id, Ops, Words, file_headers
from agent_reach.server.api.streams import STREAM, streamed
from agent_reach.server.refusals import RefusalError

router = APIRouter(prefix="/v1", tags=["runs"])
_MOST_SEQ = 2**31 - 1


class Submission(Body):
    input: str | None = Field(default=None, description="A request, in Chinese or English.")
    plan: dict[str, Any] | None = Field(default=None, description="A plan, in place of `input`.")
    context_id: Id | None = None
    background: bool = Field(default=False, description="Answer 202 as soon as the run is stored.")
    stream: bool = Field(default=False, description="Answer with server-sent events.")

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        if (self.input is None) == (self.plan is None):
            raise ValueError("give either `input` or `plan`")
        return self


class RunView(Result):
    request: str
    requester: str | None
    created_at: datetime
    waits_for: Wait | None


class Question(Body):
    input: str


class Feedback(Body):
    route: Literal["right", "wrong"] | None = None
    skill: Id | None = Field(default=None, description="The skill that a wrong route should have taken.")
    clause: int | None = Field(default=None, ge=1, le=1000)
    answer: Literal["good", "bad"] | None = None
    comment: Words | None = None


class Receipt(Model):
    taught: bool
    message: str = ""


@router.post("/runs", response_model=Result, responses={200: STREAM, 202: {"model": Result}})
async def submit(body: Submission, ops: Ops, idempotency_key: Annotated[Id | None, Header()] = None) -> Response:
    """Waits until the run ends or needs a person. A run that goes wrong is still a 200: see its `status`."""
    how: dict[str, Any] = {"key": idempotency_key, "background": "here" if body.stream else body.background}
    if body.plan is None:
        result = await ops.ask(body.input or "", body.context_id, **how)
    else:
        result = await ops.run(body.plan, body.context_id, **how)
    if body.stream:
        return streamed(ops, await ops.record(result.run_id), -1, is_submitter=True)
    status = 202 if result.status is Status.RUNNING else 200
    return Response(result.model_dump_json(), status, media_type="application/json")


@router.get("/runs")
async def list_runs(
    ops: Ops,
    paging: Paging,
    status: Status | None = None,
    context_id: Id | None = None,
    q: Annotated[Id | None, Query(description="Words of the masked request, or the start of an id.")] = None,
) -> Page[RunSummary]:
    """The caller's own, newest first. An admin sees everyone's."""
    user_id = None if ops.principal.has(ADMIN) else ops.user.id
    found = await ops.door.runtime.listing.runs(
        paging.limit + 1, paging.place, user_id=user_id, context_id=context_id, status=status, words=q
    )
    return paging.page(found, lambda run: (run.created_at, run.run_id))


@router.get("/runs/{run_id}")
async def get_run(run_id: Id, ops: Ops, wait: Annotated[float, Query(ge=0, le=120)] = 0) -> RunView:
    """With `wait`, it gives a running run that many seconds to end or to need a person."""
    run = await ops.awaited(run_id, wait)
    about = {"request": run.request, "requester": run.user and run.user.id, "created_at": run.created_at}
    return RunView.model_validate(dict(run.result) | about | {"waits_for": run.waits_for})


@router.get("/runs/{run_id}/events")
async def get_events(run_id: Id, ops: Ops, paging: Paging) -> Page[Event]:
    """The masked trace."""
    await ops.record(run_id)
    events = (await ops.door.runtime.runs.progress(run_id, paging.seq, paging.limit + 1))[1]
    return paging.page(events, lambda event: str(event.seq))


@router.get("/runs/{run_id}/stream", response_class=Response, responses={200: STREAM})
async def follow(
    run_id: Id,
    ops: Ops,
    after: Annotated[int, Query(ge=-1, le=_MOST_SEQ)] = -1,
    last_event_id: Annotated[int | None, Header(ge=-1, le=_MOST_SEQ)] = None,
) -> Response:
    """Its events after that `seq`, until it ends or needs a person."""
    return streamed(ops, await ops.record(run_id), after if last_event_id is None else last_event_id)


@router.post("/runs/{run_id}/feedback")
async def rate(run_id: Id, body: Feedback, ops: Ops) -> Receipt:
    """A rating is added to the run's trace. An admin's rating of the route also teaches the router."""
    run, center = await ops.record(run_id), ops.door.center
    if not (body.route or body.answer or body.comment):
        raise RefusalError(422, "Rate the `route` or the `answer`, or give a `comment`.")
    receipt = Receipt(taught=False)
    if body.route and ops.principal.has(ADMIN) and (body.route == "right" or "skill" in body.model_fields_set):
        teaching = await ops.door.admit(
            lambda: center.feedback(run_id, body.route == "right" or body.skill, body.clause)
        )
        receipt = Receipt(taught=teaching.adopted, message=teaching.message)
    trace = Trace.of(run)
    trace.emit("rating", body.model_dump(exclude_none=True) | {"by": ops.user.id})
    await ops.door.runtime.runs.append(run, trace.drain())
    return receipt


@router.post("/plans")
async def explain(body: Question, ops: Ops) -> Explanation:
    """The scores and the model-free plan for a request. It runs nothing."""
    runtime = ops.door.runtime
    explanation = await ops.door.admit(lambda: ops.door.center.explain(body.input))
    offers = map(runtime.registry.find, explanation.plan.steps)
    # Its arguments may be known values, which are that skill's data.
    steps = [
        s for s, offer in zip(explanation.plan.steps, offers, strict=True) if offer and not denial(offer, ops.user)
    ]
    return explanation.model_copy(update={"plan": explanation.plan.model_copy(update={"steps": steps})})


@router.get("/files/{file_id}", response_class=Response, responses={200: {"content": {"image/png": {}}}})
async def get_file(file_id: Id, ops: Ops) -> Response:
    """A chart, or another file that a step made."""
    try:
        stored = await ops.door.runtime.services.files.get(file_id)
        await ops.record(stored.run_id)
    except NoSuchRunError:
        raise NoSuchRunError(f"There is no file {file_id!r} that {ops.user.id} may see.") from None
    is_picture = stored.file.media_type in ("image/png", "image/jpeg")  # any other kind might run as a page of ours
    headers = file_headers(stored.file.name, inline=is_picture)
    return Response(stored.content, 200, headers, stored.file.media_type if is_picture else "application/octet-stream")
