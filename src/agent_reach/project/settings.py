"""`config/settings.yaml`."""

from pathlib import Path
from typing import Any

from pydantic import Field, model_validator

from agent_reach.contracts.model import Declared
from agent_reach.contracts.server import ServerSettings
from agent_reach.contracts.settings import CenterSettings
from agent_reach.gateway.http.credentials import Credential


class DatabaseSettings(Declared):
    """A bare string stands for `{url: that string}`."""

    url: str = Field(repr=False)
    read_url: str | None = Field(default=None, repr=False)
    idempotency_table: str | None = None
    seed: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, data: Any) -> Any:
        return {"url": data} if isinstance(data, str) else data


class Settings(CenterSettings):
    databases: dict[str, DatabaseSettings] = {}
    credentials: dict[str, Credential] = {}
    server: ServerSettings = Field(default_factory=ServerSettings)


def locate_model(name: str | None, root: Path) -> str | None:
    """A folder of the project, as an absolute path. Any other name is a hub's, or a URL."""
    if name and (name.startswith(("./", "../")) or (root / name).is_dir()):
        return str((root / name).resolve())
    return name or None
