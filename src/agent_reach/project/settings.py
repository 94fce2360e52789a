"""`config/settings.yaml`."""

from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pydantic import Field, field_validator, model_validator

from agent_reach.contracts.model import Declared
from agent_reach.contracts.settings import Approval, Limits, RoutingSettings
from agent_reach.errors import suggest
from agent_reach.gateway.http.credentials import Credential


class DatabaseSettings(Declared):
    """A bare string stands for `{url: that string}`."""

    url: str = Field(repr=False)
    seed: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, data: Any) -> Any:
        return {"url": data} if isinstance(data, str) else data


class Settings(Declared):
    databases: dict[str, DatabaseSettings] = {}
    credentials: dict[str, Credential] = {}
    routing: RoutingSettings = Field(default_factory=RoutingSettings)
    limits: Limits = Field(default_factory=Limits)
    timezone: str | None = None
    approval: Approval = "risky"
    fallback_agent_id: str | None = None
    router_model: str | None = None

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return ZoneInfo(name).key if name else None
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"unknown time zone {name!r}: {suggest(str(name), available_timezones())}") from None


def locate_model(name: str | None, root: Path) -> str | None:
    """A folder of the project, as an absolute path. Any other name is a hub's, or a URL."""
    if name and (name.startswith(("./", "../")) or (root / name).is_dir()):
        return str((root / name).resolve())
    return name or None
