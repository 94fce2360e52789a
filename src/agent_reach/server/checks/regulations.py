"""The regulations that records are checked against. Every user may read them."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from agent_reach.contracts.compliance import Regulation
from agent_reach.contracts.model import Language, Model
from agent_reach.contracts.token import APPROVER
from agent_reach.server.api.paging import Page, Paging
from agent_reach.server.api.shapes import BYTES, Id, Ops
from agent_reach.server.checks.arrivals import taken_in
from agent_reach.store.regulations import Found

router = APIRouter(prefix="/v1", tags=["compliance"])

_MOST_VERSION = 2**31 - 1
Version = Annotated[int | None, Query(ge=1, le=_MOST_VERSION, description="The latest, unless this is given.")]


class RegulationSummary(Model):
    name: str
    version: int
    language: Language
    requirements: int


@router.put("/regulations/{name}", openapi_extra=BYTES)
async def upload_regulation(name: str, request: Request, ops: Ops) -> Regulation:
    """The body is a regulation, or exported requirements, and `name` its file's. The reply says how it is kept."""
    ops.principal.require(APPROVER)
    checks = ops.door.require_checks()
    return await taken_in(ops.door, request, name, lambda path: checks.regulation(path, ops.user))


@router.get("/regulations")
async def list_regulations(ops: Ops, paging: Paging) -> Page[RegulationSummary]:
    """By name, and the latest version first."""
    kept = [
        RegulationSummary(name=one.name, version=one.version, language=one.language, requirements=len(one.requirements))
        for one in await ops.door.require_checks().regulations.all()
    ]
    return paging.page_of_all(kept, lambda one: f"{one.name}\0{_MOST_VERSION - one.version:010}")


@router.get("/regulations/{name:path}")
async def get_regulation(name: Id, ops: Ops, version: Version = None) -> Regulation:
    return await ops.door.require_checks().regulations.get(name, version)


@router.get("/clauses")
async def search_clauses(q: Id, ops: Ops, paging: Paging) -> Page[Found]:
    """The regulations' clauses that hold these words."""
    found = await ops.door.require_checks().regulations.search(q)
    page = paging.page_of_all(list(enumerate(found)), lambda pair: f"{pair[0]:09}")
    return Page(items=[clause for _, clause in page.items], next=page.next)
