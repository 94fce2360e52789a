"""The documents that `vec_kg` and search tools look in."""

from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request

from agent_reach.contracts.knowledge import MOST_HITS, Hit, Ingested, Source
from agent_reach.contracts.plan import new_id
from agent_reach.contracts.token import ADMIN
from agent_reach.knowledge.library import Knowledge
from agent_reach.server.api.paging import Page, Paging
from agent_reach.server.api.shapes import ADMIN_ONLY, BYTES, Id, Ops, Words, check_file_name
from agent_reach.server.refusals import RefusalError
from agent_reach.threads import detached

router = APIRouter(prefix="/v1", tags=["documents"])


@router.get("/documents")
async def list_documents(ops: Ops, paging: Paging) -> Page[Source]:
    """Those that the caller's roles allow; an admin sees all."""
    sources, held = await ops.door.center.knowledge.sources(), set(ops.user.roles)
    allowed = [one for one in sources if not one.roles or held & set(one.roles) or ops.principal.has(ADMIN)]
    return paging.page_of_all(allowed, lambda source: source.source_id)


@router.get("/passages")
async def search(ops: Ops, q: Words, k: Annotated[int, Query(ge=1, le=MOST_HITS)] = 2) -> Page[Hit]:
    return Page(items=await ops.door.admit(lambda: ops.door.center.knowledge.search(q, k, user=ops.user)))


@router.put("/documents/{name}", dependencies=ADMIN_ONLY, openapi_extra=BYTES)
async def upload(
    name: str,
    request: Request,
    ops: Ops,
    collection: Id | None = None,
    role: Annotated[list[Id] | None, Query()] = None,
) -> Ingested:
    """The body is the file. It replaces an earlier upload of that name, unless it cannot be read."""
    check_file_name(name)
    path, content = ops.door.runtime.folder / "uploads" / name, await request.body()
    if mirror := ops.door.center.knowledge.mirror:
        return await ops.door.admit(lambda: mirror.upload(name, content, collection, role))
    return await ops.door.admit(lambda: _stored(ops.door.center.knowledge, path, content, collection, role))


async def _stored(
    knowledge: Knowledge, path: Path, content: bytes, collection: str | None, roles: list[str] | None
) -> Ingested:
    before = await detached(partial(_replace, path, content))
    report = await knowledge.ingest(path, collection=collection, roles=roles)
    if not report or report[0].status == "skipped":
        await detached(partial(_replace, path, before))
        raise RefusalError(
            422, report[0].message if report else f"{path.name} is not a kind of document that can be read."
        )
    return report[0]


@router.delete("/documents/{source_id:path}", dependencies=ADMIN_ONLY, status_code=204)
async def remove(source_id: str, ops: Ops) -> None:
    knowledge, folder = ops.door.center.knowledge, ops.door.runtime.folder
    if knowledge.mirror and await knowledge.mirror.delete(source_id):
        return
    if source_id not in {source.source_id for source in await knowledge.sources()}:
        raise RefusalError(404, f"There is no document {source_id[:200]!r}.")
    await knowledge.remove(source_id)
    if (path := folder.parent / source_id).parent == folder / "uploads":
        await detached(partial(_replace, path, None))


def _replace(path: Path, content: bytes | None) -> bytes | None:
    """Gives what the file held. `None` stands for no file."""
    before = path.read_bytes() if path.is_file() else None
    if content is None:
        path.unlink(missing_ok=True)
    else:
        path.parent.mkdir(exist_ok=True)
        (fresh := path.with_name(f".{new_id()}")).write_bytes(content)
        fresh.replace(path)
    return before
