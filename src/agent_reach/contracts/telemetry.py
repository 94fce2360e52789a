"""The `server.telemetry` settings."""

from typing import Literal

from pydantic import Field, SecretStr

from agent_reach.contracts.model import Declared


class TelemetrySettings(Declared):
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    otlp_endpoint: str | None = Field(default=None, pattern=r"^https?://[^\s/]+(/\S*)?$")
    """A collector's OTLP/HTTP address, with or without `/v1/traces`."""
    otlp_headers: dict[str, SecretStr] = {}
    service_name: str | None = None
    content: bool = False
    """Whether spans hold requests, arguments, outputs and answers, which are masked in any case."""
