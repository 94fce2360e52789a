"""The settings that code and `config/settings.yaml` share."""

from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pydantic import Field, ValidationInfo, field_validator

from agent_reach.contracts.cluster import ClusterSettings, checked_url
from agent_reach.contracts.compliance import ComplianceSettings
from agent_reach.contracts.knowledge import KnowledgeSettings
from agent_reach.contracts.llm import LlmSettings
from agent_reach.contracts.model import Declared
from agent_reach.errors import suggest

Approval = Literal["risky", "always", "never"]
_SCHEMES = {"store_url": ("postgresql", "postgres", "postgresql+psycopg"), "context_store_url": ("redis", "rediss")}


class RoutingSettings(Declared):
    similarity_top_k: int = Field(default=3, ge=1)
    """How many skills the second stage offers as candidates."""
    min_confidence_threshold: float | None = Field(default=None, ge=0, le=1)
    """The least probability at which a request is routed. `None` leaves it to the router."""
    enable_domain_fallback: bool = True
    """Whether the second stage may look beyond the likeliest domain."""
    domain_fallback_limit: int = Field(default=3, ge=1)
    """How many domains it may look in."""
    domain_classify_model: str | None = None
    """The model, on the server of `llm`, that breaks ties."""


class RetryPolicy(Declared):
    max_retries: int = Field(default=5, ge=0)
    backoff_ms: float = Field(default=500, ge=0)
    """The first pause is from this to twice this, and each later one doubles."""


class PolicySettings(RetryPolicy):
    breaker_failures: int = Field(default=10, ge=1)
    probe_after_s: float = Field(default=30, gt=0)
    max_in_flight: int = Field(default=100, ge=1)
    max_queued: int = Field(default=1000, ge=0)


class Limits(Declared):
    max_request_chars: int = Field(default=4000, ge=1)
    max_plan_steps: int = Field(default=100, ge=1)
    max_map_items: int = Field(default=20, ge=1)
    max_hops: int = Field(default=8, ge=0)
    tool_timeout_s: float = Field(default=15, gt=0)
    run_deadline_s: float = Field(default=120, gt=0)
    approval_ttl_s: float = Field(default=72 * 3600, gt=0)
    context_ttl_s: float = Field(default=1800, gt=0)
    cache_s: float = Field(default=60, ge=0)
    sql_rows: int = Field(default=200, ge=1)
    analysis_rows: int = Field(default=20_000, ge=1)
    http_reply_bytes: int = Field(default=10_000_000, ge=1)


class CenterSettings(Declared):
    routing: RoutingSettings = Field(default_factory=RoutingSettings)
    limits: Limits = Field(default_factory=Limits)
    policy: PolicySettings = Field(default_factory=PolicySettings)
    llm: LlmSettings | None = None
    knowledge: KnowledgeSettings = Field(default_factory=KnowledgeSettings)
    timezone: str | None = None
    approval: Approval = "risky"
    self_approval: bool = True
    """Whether a person may approve or settle a run of their own."""
    fallback_agent_id: str | None = None
    router_model: str | None = None
    retention_days: float | None = Field(default=None, gt=0)
    """How long a run that has ended is kept. `None` keeps it for ever."""
    masking: dict[str, str] = {}
    """Further kinds of personal data, each with its pattern."""
    inbox: list[Literal["failed", "no_route"]] = []
    """Results that also go to the inbox, for a person to answer."""
    store_url: str | None = Field(default=None, repr=False)
    """Of PostgreSQL. With none, the store and the journal are SQLite files in the data folder."""
    context_store_url: str | None = Field(default=None, repr=False)
    """Of Redis."""
    cluster: ClusterSettings = Field(default_factory=ClusterSettings)
    compliance: ComplianceSettings | None = None
    """A server offers compliance checks only if this is given."""

    @field_validator("store_url", "context_store_url")
    @classmethod
    def _is_a_server(cls, url: str | None, info: ValidationInfo) -> str | None:
        return checked_url(url, *_SCHEMES[info.field_name or ""]) if url and url.strip() else None

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return ZoneInfo(name).key if name else None
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"unknown time zone {name!r}: {suggest(str(name), available_timezones())}") from None

    @field_validator("masking")
    @classmethod
    def _valid_patterns(cls, rules: dict[str, str]) -> dict[str, str]:
        for kind, pattern in rules.items():
            import regex

            try:
                if not kind.isidentifier() or regex.compile(pattern).search(""):
                    raise ValueError(f"{kind}: name the kind with one word, and give a pattern that needs some text")
            except regex.error as error:
                raise ValueError(f"{kind}: the pattern is not valid: {error}") from None
        return rules

    @property
    def shares_store(self) -> bool:
        """Other machines may be using it."""
        return self.store_url is not None

    def local(self, now: datetime | None) -> datetime:
        """`now`, or the present, on the project's clock. A naive time is taken to be on it already."""
        zone = ZoneInfo(self.timezone) if self.timezone else None
        if now is None:
            return datetime.now(zone).astimezone(zone)
        if not isinstance(now, datetime):
            raise TypeError(f"`now` is a datetime, not {type(now).__name__}.")
        return now.astimezone(zone) if zone and now.tzinfo else now
