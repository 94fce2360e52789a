"""`center.knowledge`."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from agent_reach import extras
from agent_reach.contracts.knowledge import MOST_HITS, Hit, Ingested, KnowledgeSettings, Source
from agent_reach.contracts.user import User
from agent_reach.errors import KnowledgeError
from agent_reach.threads import detached

if TYPE_CHECKING:
    from agent_reach.knowledge.archive import Archive
    from agent_reach.knowledge.catalog import Catalog
    from agent_reach.knowledge.mirror import Mirror
    from agent_reach.store.uploads import UploadStore

T = TypeVar("T")
Progress = Callable[[int, int], None]
"""Is told how many files are done, and of how many."""

_QUERY_CHARS = 2000
_TEXTS_AT_ONCE = 32
_log = logging.getLogger(__name__)


def check_collection(collection: str | None, roles: Sequence[str] | None) -> None:
    if (collection is not None or roles is not None) and not (collection or "").strip():
        raise KnowledgeError("name the collection: roles belong to one, and its name cannot be blank")


class Knowledge:
    """Every method raises `KnowledgeError`.

    With no `collection`, a new source goes to `default` and a known one stays where it is. `roles` replace those of
    the collection; with none given it keeps its own, and an empty list opens it to everyone.
    """

    def __init__(self, settings: KnowledgeSettings, data_dir: Path, router_model: str | None) -> None:
        """Opens nothing, and imports nothing heavy."""
        self._settings, self._data_dir, self._router_model = settings, data_dir, router_model
        self._seeding = asyncio.Lock()
        self._seeded: set[Path] = set()
        self.mirror: Mirror | None = None
        """Of the uploads, in a server that shares its store."""

    async def add_texts(
        self, texts: Iterable[Mapping[str, Any]], *, collection: str | None = None, roles: Sequence[str] | None = None
    ) -> None:
        """Each is `{"id", "text"}`, and replaces what had that id."""
        from agent_reach.knowledge import intake

        checked = intake.checked_texts(texts)
        await self._restrict(collection, roles)
        for start in range(0, len(checked), _TEXTS_AT_ONCE):
            await detached(
                partial(intake.add_texts, self._archive, checked[start : start + _TEXTS_AT_ONCE], collection)
            )

    async def ingest(
        self,
        *paths: Path | str,
        collection: str | None = None,
        roles: Sequence[str] | None = None,
        drop_deleted: bool = False,
        progress: Progress | None = None,
    ) -> list[Ingested]:
        """Files, and folders with all below them. One that gives no text is reported, and the others are ingested."""
        from agent_reach.knowledge import intake

        given = [Path(path).expanduser().resolve() for path in paths]  # noqa: ASYNC240 - it reads no file
        files, report = await detached(partial(intake.files_in, given)), []
        await self._restrict(collection, roles)
        for done, file in enumerate(files):
            if progress:
                progress(done, len(files))
            report.append(await detached(partial(intake.add_file, self._archive, file, self._root, collection)))
        if progress:
            progress(len(files), len(files))
        if drop_deleted:
            report += await detached(partial(intake.drop_deleted, self._archive, given, self._root, files))
        return report

    async def seed(self, folder: Path, collection: str | None = None) -> None:
        """Ingest a folder, unless that has been done to its end before."""
        from agent_reach.knowledge.intake import source_id

        async with self._seeding:
            if folder in self._seeded:
                return
            note = f"seeded {source_id(folder, self._root)}"
            if not await self._in_catalog(lambda catalog: catalog.noted(note)):
                for file in await self.ingest(folder, collection=collection):
                    if file.message:
                        _log.warning("seeding from %s: %s", folder, file.message)
                await self._in_catalog(lambda catalog: catalog.note(note, "yes"))
            self._seeded.add(folder)

    async def search(
        self, text: str, k: int = 2, *, user: User | None = None, collections: Sequence[str] = ()
    ) -> list[Hit]:
        """The best passages, best first, among the collections that the user's roles allow."""
        from agent_reach.knowledge.intake import storable

        if not isinstance(text, str) or not text.strip():
            raise KnowledgeError("there is nothing to search for; give some words")
        if not isinstance(k, int) or not 1 <= k <= MOST_HITS:
            raise KnowledgeError(f"k must be from 1 to {MOST_HITS}, not {k!r}")
        query, roles = storable(text.strip()[:_QUERY_CHARS]), user.roles if user else []
        await self.catch_up()
        return await detached(partial(self._archive.search, query, k, roles, _listed(collections)))

    async def sources(self) -> list[Source]:
        """All of them, whatever their roles."""
        await self.catch_up()
        return await self._in_catalog(lambda catalog: catalog.sources())

    async def remove(self, *source_ids: str) -> None:
        def drop(catalog: "Catalog") -> None:
            with catalog.transaction():
                for key in dict.fromkeys(source_ids):
                    if catalog.drop(key) is None:
                        raise KnowledgeError(f"there is no source {key!r}, so none was removed; see `reach sources`")

        await self._in_catalog(drop)

    async def index(self) -> None:
        """Bring the vector index up to date, which the next search would otherwise wait for.

        If another process has the embedded index, this is left to that one's next search.
        """
        await detached(self._archive.index)

    @contextmanager
    def sharing(self, store: "UploadStore") -> Iterator[None]:
        """Meanwhile `search` and `sources` take in the store's uploads, and raise `StoreError` while it is away."""
        from agent_reach.knowledge.mirror import Mirror

        self.mirror = mirror = Mirror(self._archive, store, self._data_dir)
        try:
            yield
        finally:
            self.mirror = None
            mirror.close()

    async def catch_up(self) -> None:
        if self.mirror:
            await self.mirror.catch_up()

    async def close(self) -> None:
        if archive := self.__dict__.pop("_archive", None):
            await detached(archive.close)

    @cached_property
    def _archive(self) -> "Archive":
        from agent_reach.knowledge.archive import Archive

        if lack := extras.lacking("knowledge"):
            raise KnowledgeError(lack)
        return Archive(self._settings, self._data_dir / "knowledge", self._router_model)

    @cached_property
    def _root(self) -> Path:
        return self._data_dir.absolute().parent.resolve()

    async def _restrict(self, collection: str | None, roles: Sequence[str] | None) -> None:
        """Before any source is stored, so that none is ever open to more people than was meant."""
        check_collection(collection, roles)
        if collection and roles is not None:
            await self._in_catalog(lambda catalog: catalog.restrict(collection, _listed(roles)))

    async def _in_catalog(self, work: Callable[["Catalog"], T]) -> T:
        archive = self._archive

        def within() -> T:
            with archive.catalog() as catalog:
                return work(catalog)

        return await detached(within)


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
