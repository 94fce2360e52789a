"""The settings, and the connections that tools share."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from agent_reach import extras
from agent_reach.contracts.llm import with_environment
from agent_reach.errors import ConfigError
from agent_reach.gateway.http.client import HttpClient
from agent_reach.gateway.http.credentials import Credential
from agent_reach.gateway.sql.database import Database
from agent_reach.gateway.sql.engines import EXTRAS
from agent_reach.knowledge.library import Knowledge
from agent_reach.project.documents import read_text
from agent_reach.project.environment import substitute
from agent_reach.project.findings import Catalog, Findings, Place
from agent_reach.project.settings import DatabaseSettings, Settings, locate_model
from agent_reach.threads import detached

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class Resources:
    root: Path
    data_dir: Path
    settings: Settings
    databases: Catalog[Database]
    credentials: Catalog[Credential]
    http: HttpClient
    _shared: dict[object, Any] = field(default_factory=dict)

    def shared(self, key: object, make: Callable[[], T]) -> T:
        if key not in self._shared:
            self._shared[key] = make()
        return cast(T, self._shared[key])

    @property
    def knowledge(self) -> Knowledge:
        settings = self.settings
        return self.shared(Knowledge, lambda: Knowledge(settings.knowledge, self.data_dir, settings.router_model))

    async def prepare(self) -> None:
        """Make each SQLite file that has a seed and does not exist yet. Raises `ConfigError`."""
        for name, database in self.databases.loaded.items():
            if (seed := self.settings.databases[name].seed) and database.file and not database.file.exists():
                await _seed(database.file, self.root / seed, self.databases.places[name])

    async def close(self) -> None:
        for each in self._shared.values():
            if hasattr(each, "close"):
                await each.close()
        await self.http.close()
        for database in self.databases.loaded.values():
            await detached(database.close)


async def _seed(file: Path, script: Path, place: Place) -> None:
    from agent_reach.gateway.sql.seed import seed_database

    try:
        await detached(lambda: seed_database(file, read_text(script)))
    except (sqlite3.Error, OSError, ValueError) as error:
        raise ConfigError(
            f"{place.at('seed')}: {script.name} could not make {file}: {error}; correct that and start again"
        ) from None


def load_resources(document: dict[str, Any] | None, place: Place, data_dir: Path) -> Resources:
    """`document` is `None` when the settings could not be read."""
    root, readable = place.findings.root, document is not None
    databases = Catalog[Database]("database", f"{place.file} under `databases`", complete=readable)
    credentials = Catalog[Credential]("credential", f"{place.file} under `credentials`", complete=readable)
    document = dict(document or {})
    declared = _entries(document, "databases", DatabaseSettings, databases, place)
    credentials.loaded = _entries(document, "credentials", Credential, credentials, place)
    for name, entry in declared.items():
        with databases.places[name].checking(""):
            if database := _open_database(entry, databases.places[name]):
                databases.loaded[name] = database
    llm = _llm(document.pop("llm", None), place)
    document = substitute(document, place) | {"llm": llm}
    settings = (None if place.lacks else place.validate(Settings, document)) or Settings()
    model = locate_model(settings.router_model, root)
    if checks := settings.compliance:
        files = {"rules": [str(root / name) for name in checks.rules], "font": checks.font and str(root / checks.font)}
        settings = settings.model_copy(update={"compliance": checks.model_copy(update=files)})
    settings = settings.model_copy(
        update={"databases": declared, "credentials": credentials.loaded, "router_model": model}
    )
    return Resources(root, data_dir, settings, databases, credentials, HttpClient(settings.limits.http_reply_bytes))


def _llm(written: Any, place: Place) -> Any:
    """The product works with no model, so a variable that is not set takes only the model away."""
    own = Place(Findings(place.findings.root), place.file, "llm")
    written = substitute(written, own)
    if own.lacks:
        written, missing = None, own.lacks[0]
        if not with_environment(None):
            place.notice("llm", f"there is no model, because of {missing}")
    return with_environment(written) if isinstance(written, dict | None) else written


def _entries(
    document: dict[str, Any], section: str, model: type[M], catalog: Catalog[Any], place: Place
) -> dict[str, M]:
    """Take a section out of the document. Its entries load apart, so that one can be lacking and the others work."""
    entries = document.pop(section, None) or {}
    if not isinstance(entries, dict):
        place.fault(section, f"write each {catalog.kind} on its own line, as `name: value`")
        catalog.complete = False
        return {}
    valid = {}
    for name, written in entries.items():
        own = catalog.places[str(name)] = place.within(f"{section}.{name}")
        written = substitute(written, own)
        if not own.lacks and (entry := own.validate(model, written)):
            valid[str(name)] = entry
    return valid


def _open_database(entry: DatabaseSettings, place: Place) -> Database | None:
    root = place.findings.root
    try:
        database = Database(entry.url, root, read_url=entry.read_url, idempotency_table=entry.idempotency_table)
    except ImportError as error:
        extra = EXTRAS.get(error.name or "")
        remedy = extras.remedy(extra) if extra else "install it, or name another"
        place.lack("", f"the database driver {error.name or error} is not installed; {remedy}")
        return None
    if entry.seed is not None:
        with place.checking("seed"):
            if database.file is None:
                raise ValueError("only a SQLite database can be seeded; remove `seed`")
            if not database.file.exists():
                read_text(root / entry.seed)
    elif database.file and not database.file.is_file():
        place.fault("", f"the file {database.file} does not exist; correct the path, or give a `seed` that makes it")
    return database
