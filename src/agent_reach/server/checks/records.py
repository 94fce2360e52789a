"""Checking a record, and settling its reviews. A check is named by its own id, its run's or its review's."""

from datetime import datetime
from pathlib import PurePath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field, StrictBool

from agent_reach.contracts.compliance import Check, CheckResult, PageCounts, Regulation
from agent_reach.contracts.model import Model
from agent_reach.contracts.result import Status
from agent_reach.contracts.run import Run
from agent_reach.contracts.token import ADMIN, APPROVER
from agent_reach.errors import NoSuchRunError, RunError
from agent_reach.server.api.paging import Page, Paging
from agent_reach.server.api.shapes import BYTES, Body, Id, Ops, Words, file_headers
from agent_reach.server.checks.arrivals import taken_in
from agent_reach.server.checks.regulations import Version
from agent_reach.server.operations import Operations

router = APIRouter(prefix="/v1", tags=["compliance"])


class _About(Model):
    check_id: str
    created_at: datetime
    user_id: str | None
    record_name: str
    status: Status = Field(description="Of its steps.")
    verdict: Literal["pass", "fail", "review"] | None = Field(description="Once its steps are done.")


class CheckSummary(_About):
    regulation: str
    version: int


class CheckView(_About):
    record: str = Field(description="The SHA-256 of the PDF.")
    regulation: Regulation
    pages: PageCounts
    results: list[CheckResult]
    run_id: str | None
    review_run_id: str | None
    open_reviews: list[int] = Field(description="The numbers, from 1, of the results that wait in the inbox.")
    may_settle: bool


class Ruling(Body):
    passed: StrictBool
    comment: Words = ""


@router.post("/checks", status_code=202, openapi_extra=BYTES)
async def submit_check(
    request: Request,
    ops: Ops,
    regulation: Id,
    version: Version = None,
    name: Annotated[str, Query(description="The record's file name.")] = "record.pdf",
) -> CheckView:
    """The body is the PDF. Follow `run_id` to see the steps. The same request again gives the same check."""
    checks = ops.door.require_checks()
    kept = await checks.regulations.get(regulation, version)
    return await _view(await taken_in(ops.door, request, name, lambda path: checks.submit(path, kept, ops.user)), ops)


@router.get("/checks")
async def list_checks(ops: Ops, paging: Paging) -> Page[CheckSummary]:
    """Newest first: one's own, and for an approver those that have had a review. A page may be short."""
    user_id = None if ops.principal.has(APPROVER) else ops.user.id
    found = await ops.door.require_checks().store.latest(paging.limit + 1, paging.place, user_id)
    page = paging.page(found, lambda check: (check.created_at, check.check_id))
    visible = (check for check in page.items if check.run_id and _may_see(check, ops))
    return Page(items=[await _summary(check, ops) for check in visible], next=page.next)


@router.get("/checks/{check_id}")
async def get_check(check_id: Id, ops: Ops) -> CheckView:
    """While it runs, `results` are those that have been reached."""
    return await _view(await _visible(check_id, ops), ops)


@router.get(
    "/checks/{check_id}/pages/{number}", response_class=Response, responses={200: {"content": {"image/png": {}}}}
)
async def get_page(check_id: Id, number: int, ops: Ops) -> Response:
    """The upright page at 150 dots an inch. A result's `region` is in points, of which an inch has 72."""
    check = await _visible(check_id, ops)
    picture = await ops.door.admit(lambda: ops.door.require_checks().picture(check, number))
    return Response(picture, 200, file_headers(f"page-{number}.png", inline=True), "image/png")


@router.get("/checks/{check_id}/report", response_class=Response, responses={200: {"content": {"application/pdf": {}}}})
async def get_report(check_id: Id, ops: Ops) -> Response:
    """As the check stands now, with who settled each review."""
    if not (check := await _visible(check_id, ops)).is_complete:
        raise RunError(f"The check of {check.record_name} has not ended, so it has no report.")
    report = await ops.door.admit(lambda: ops.door.require_checks().report(check))
    name = f"{PurePath(check.record_name).stem}-report.pdf"
    return Response(report, 200, file_headers(name, inline=False), "application/pdf")


@router.post("/checks/{check_id}/reviews/{number}")
async def settle_review(check_id: Id, number: int, body: Ruling, ops: Ops) -> CheckView:
    """Decides one of `open_reviews`, for good. The last takes the check out of the inbox."""
    ops.principal.require(APPROVER)
    check = await _visible(check_id, ops)
    return await _view(await ops.door.require_checks().settle(check.check_id, number, ops.user, **dict(body)), ops)


def _may_see(check: Check, ops: Operations) -> bool:
    is_reviewer = check.review_run_id is not None and ops.principal.has(APPROVER)
    return check.user_id == ops.user.id or ops.principal.has(ADMIN) or is_reviewer


async def _visible(any_id: str, ops: Operations) -> Check:
    try:
        if _may_see(check := await ops.door.require_checks().store.get(any_id), ops):
            return check
    except NoSuchRunError:
        pass
    raise NoSuchRunError(f"There is no check {any_id[:64]!r} that {ops.user.id} may see.")


async def _run(run_id: str | None, ops: Operations) -> Run | None:
    try:
        return (await ops.door.runtime.runs.get(run_id)).run if run_id else None
    except NoSuchRunError:
        return None


async def _standing(check: Check, ops: Operations) -> tuple[Check, dict[str, Any]]:
    """Its steps may have ended since it was read, so it is given again."""
    if not check.review_run_id:
        run = await _run(check.run_id, ops)
        status = run.result.status if run else Status.FAILED if check.run_id else Status.RUNNING
        if status is not Status.DONE:
            return check, {"status": status, "verdict": None}
        check = await ops.door.require_checks().store.get(check.check_id)
    return check, {"status": Status.DONE, "verdict": check.verdict}


async def _summary(check: Check, ops: Operations) -> CheckSummary:
    check, standing = await _standing(check, ops)
    about = check.model_dump(include=set(_About.model_fields))
    return CheckSummary(**about, **standing, regulation=check.regulation.name, version=check.regulation.version)


async def _view(check: Check, ops: Operations) -> CheckView:
    check, standing = await _standing(check, ops)
    review = await _run(check.review_run_id, ops)
    waiting = review if review and review.waits_for else None
    own = {"open_reviews": check.unsettled if waiting else [], "may_settle": bool(waiting and ops.may_decide(waiting))}
    return CheckView.model_validate(dict(check) | standing | own)
