from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field, field_validator

from agent_reach.contracts.model import Declared
from agent_reach.contracts.settings import Approval, Limits, RoutingSettings


class Options(Declared):
    data_dir: Path | None = None
    router_model: str | None = None
    fallback_agent_id: str | None = None
    approval: Approval = "risky"
    routing: RoutingSettings = Field(default_factory=RoutingSettings)
    limits: Limits = Field(default_factory=Limits)
    timezone: str | None = None

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"unknown time zone {name!r}: use an IANA name, such as Asia/Shanghai") from None

    def local(self, now: datetime | None) -> datetime:
        """`now`, or the present, on the project's clock. A naive time is taken to be on it already."""
        zone = ZoneInfo(self.timezone) if self.timezone else None
        if now is None:
            return datetime.now(zone).astimezone(zone)
        return now.astimezone(zone) if zone and now.tzinfo else now
