"""Keeps this folder's catalog in step with the uploads in a shared store.

Whatever takes something from a reader (a deletion, a new version, a move, other roles) is applied before each search.
Reading and encoding a new upload is slow, and goes on in the background.
"""

import asyncio
import json
import logging
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from agent_reach.contracts.knowledge import DEFAULT_COLLECTION, Ingested
from agent_reach.contracts.token import ADMIN
from agent_reach.errors import KnowledgeError, ReachError, StoreError
from agent_reach.knowledge import intake
from agent_reach.knowledge.archive import Archive
from agent_reach.knowledge.catalog import Catalog, Entry
from agent_reach.knowledge.documents import read_pages
from agent_reach.knowledge.library import check_collection
from agent_reach.store.uploads import Shelf, Upload, UploadStore
from agent_reach.threads import detached

PREFIX = ".reach/uploads/"
"""Begins an upload's id on every server, whatever its data folder is called."""

_FILLING_S = 5
_log = logging.getLogger(__name__)


class Mirror:
    def __init__(self, archive: Archive, store: UploadStore, data_dir: Path) -> None:
        self._archive, self._store, self._data_dir = archive, store, data_dir
        self._turn = asyncio.Lock()
        self._stamps: frozenset[str] = frozenset()
        self._lacking: dict[str, Upload] = {}
        self._filling: asyncio.Task[None] | None = None

    async def catch_up(self) -> None:
        """Raises `StoreError` sooner than show a document under roles that may have changed."""
        await self._trim()
        if self._lacking:
            if self._filling is None or self._filling.done():
                self._filling = asyncio.create_task(self._fill())
            await asyncio.wait([self._filling], timeout=_FILLING_S)
            await self._trim()

    async def upload(self, name: str, content: bytes, collection: str | None, roles: Sequence[str] | None) -> Ingested:
        """Raises `KnowledgeError` if it cannot be read, with nothing changed."""
        check_collection(collection, roles)
        entry, message = await detached(partial(self._read, name, content))
        await self._trim()
        before, known = await detached(partial(self._known, name))
        if collection is None and name not in self._lacking and before:
            collection = before.collection
        if roles is None and (own := known.get(collection or DEFAULT_COLLECTION)):
            await self._store.restrict_if_open(collection or DEFAULT_COLLECTION, own)
        upload = Upload(name, await self._store.put(name, content, collection, roles), entry.digest)
        await self._trim()
        await self._add(upload, entry)
        status = "unchanged" if before == upload else "replaced" if before else "added"
        return Ingested(source_id=entry.id, status=status, passages=len(entry.passages), message=message)

    async def delete(self, source_id: str) -> bool:
        """False if it is not an upload."""
        if (name := source_id.removeprefix(PREFIX)) == source_id or Path(name).name != name:
            return False
        await self._trim()
        if name not in self._lacking and not (await detached(partial(self._known, name)))[0]:
            return False
        await self._store.put(name, None, None, None)
        await self._trim()
        return True

    def close(self) -> None:
        if self._filling:
            self._filling.cancel()

    async def _trim(self) -> None:
        if await self._store.stamps() != self._stamps:
            await asyncio.shield(self._trim_anew())  # a thread that outlived its turn could apply older roles

    async def _trim_anew(self) -> None:
        async with self._turn:
            if (shelf := await self._store.shelf()).stamps == self._stamps:
                return
            lacking, guarded = await detached(partial(self._apply, shelf))
            self._lacking = {upload.name: upload for upload in lacking}
            for collection, roles in guarded.items():
                await self._store.restrict_if_open(collection, roles)
            self._stamps = shelf.stamps

    def _apply(self, shelf: Shelf) -> tuple[list[Upload], dict[str, list[str]]]:
        """The uploads that are not here, and the collections that are restricted here and open in the store."""
        with self._archive.catalog() as catalog, catalog.transaction():
            stale = [
                one for one in shelf.uploads if not catalog.holds(PREFIX + one.name, one.digest or "", one.collection)
            ]
            for upload in stale:
                catalog.drop(PREFIX + upload.name)
                (self._data_dir / "uploads" / Path(upload.name).name).unlink(missing_ok=True)  # from before a move
            roles = {name: _restrict(catalog, name, shared) for name, shared in shelf.roles.items()}
        guarded = {name: own for name, own in roles.items() if own and not shelf.roles[name]}
        return [upload for upload in stale if upload.digest], guarded

    async def _fill(self) -> None:
        with suppress(StoreError):  # the next look begins again
            while upload := next(iter(self._lacking.values()), None):
                if (content := await self._store.content(upload)) is None:
                    return await self._trim()
                try:
                    await self._add(upload, (await detached(partial(self._read, upload.name, content)))[0])
                except ReachError as error:
                    _log.warning("The upload %s is not searched on this server: %s", upload.name, error)
                    if self._lacking.get(upload.name) == upload:
                        del self._lacking[upload.name]
        return None

    async def _add(self, upload: Upload, entry: Entry) -> None:
        async def add() -> None:
            async with self._turn:
                if self._lacking.get(upload.name) == upload:  # it may have changed while it was being read
                    await detached(partial(self._archive.put, [entry], upload.collection))
                    del self._lacking[upload.name]

        await asyncio.shield(add())

    def _read(self, name: str, content: bytes) -> tuple[Entry, str]:
        try:
            with tempfile.TemporaryDirectory(prefix=".upload-", dir=self._data_dir) as folder:
                (path := Path(folder, Path(name).name)).write_bytes(content)
                digest, pages = intake.digest_of(path), read_pages(path)
        except (OSError, ValueError) as error:
            raise KnowledgeError(f"{name} cannot be put in {self._data_dir}: {error}; check the disk") from None
        return intake.entry_of(self._archive, PREFIX + name, path, digest, pages, is_file=False)

    def _known(self, name: str) -> tuple[Upload | None, dict[str, list[str]]]:
        with self._archive.catalog() as catalog:
            rows = catalog.run("SELECT collection, digest FROM sources WHERE id = ?", PREFIX + name)
            return next((Upload(name, *row) for row in rows), None), catalog.collections()


def _restrict(catalog: Catalog, collection: str, shared: list[str]) -> list[str]:
    """Roles that were given on this machine guard its own files too, so the store's can only narrow them."""
    note, own = f"shared roles of {collection}", catalog.collections().get(collection, [])
    others = "SELECT 1 FROM sources WHERE collection = ? AND instr(id, ?) != 1 LIMIT 1"
    roles = shared or own
    if shared and own and json.dumps(own) != catalog.noted(note) and catalog.value(others, collection, PREFIX):
        roles = sorted(set(own) & set(shared)) or [ADMIN]
    if shared and roles != shared:
        _log.warning("The collection %r has files of this machine's own, so here its roles are %s.", collection, roles)
    catalog.restrict(collection, roles)
    catalog.note(note, json.dumps(shared))
    return roles
