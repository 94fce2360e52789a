"""The `knowledge` settings, what a search gives, and what ingesting reports."""

from typing import Literal
from urllib.parse import urlsplit

from pydantic import SecretStr, field_validator

from agent_reach.contracts.model import Declared, Model

DEFAULT_COLLECTION = "default"
MOST_HITS = 50


class KnowledgeSettings(Declared):
    url: str | None = None
    """Of a Milvus server. With none, Milvus Lite runs in the data folder."""
    token: SecretStr | None = None

    @field_validator("url")
    @classmethod
    def _is_a_server(cls, url: str | None) -> str | None:
        if url and ((parts := urlsplit(url)).scheme not in ("http", "https") or not parts.hostname or parts.username):
            raise ValueError("write it as http://host:19530, with `user:password` or a key under `token`")
        return url or None


class Hit(Model):
    source_id: str
    """The `id` of a text, or the path of a file."""
    text: str
    name: str
    """What to cite: the file's name, or the `id`."""
    page: int | None
    collection: str
    score: float
    """It orders the hits of one search, and means nothing beyond it."""
    relevant: bool
    """Whether it shares enough words or meaning with the query to be shown with no model to judge it."""


class Source(Model):
    source_id: str
    collection: str
    roles: list[str]
    passages: int


class Ingested(Model):
    """What became of one file."""

    source_id: str
    status: Literal["added", "replaced", "unchanged", "dropped", "skipped"]
    passages: int = 0
    message: str = ""
