"""The `llm` settings."""

import os
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, SecretStr, model_validator

from agent_reach.contracts.model import Declared

_VARIABLES = {"base_url": "REACH_LLM_BASE_URL", "model": "REACH_LLM_MODEL", "api_key": "REACH_LLM_API_KEY"}


class Price(Declared):
    """Of a million tokens, in whatever currency the budget is in."""

    input: NonNegativeFloat = 0
    output: NonNegativeFloat = 0


class Endpoint(Declared):
    """One model on one server."""

    model: str = Field(min_length=1)
    provider: Literal["openai", "anthropic"] = "openai"
    """`openai` stands for any server that speaks its chat protocol."""
    base_url: str | None = None
    api_key: SecretStr | None = None
    timeout_s: PositiveFloat = 60
    window: PositiveInt | None = None
    """In tokens. A longer prompt is trimmed, since some servers drop its start silently."""
    max_tokens: PositiveInt = 2048
    stream: bool = True
    extra_body: dict[str, Any] = {}
    """Sent with every request, as `enable_thinking: false` is to DashScope."""
    price: Price = Field(default_factory=Price)


class ModelBudget(Declared):
    """For one run."""

    calls: PositiveInt = 30
    tokens: PositiveInt = 200_000
    cost: PositiveFloat | None = None


class LlmSettings(Endpoint):
    strong: Endpoint | None = None
    """For hard work, and for work at which `model` has failed. A bare name is another model of the same server."""
    budget: ModelBudget = Field(default_factory=ModelBudget)
    max_replans: int = Field(default=2, ge=0)
    review: Literal["doubt", "always"] = "doubt"
    """When the supervisor asks the model whether a plan of the model's has answered the request."""

    @model_validator(mode="before")
    @classmethod
    def _strong_inherits(cls, data: Any) -> Any:
        if not isinstance(data, dict) or not isinstance(strong := data.get("strong"), str | dict):
            return data
        strong = {"model": strong} if isinstance(strong, str) else strong
        elsewhere = any(strong.get(key, data.get(key)) != data.get(key) for key in ("base_url", "provider"))
        shared = ("timeout_s",) if elsewhere else Endpoint.model_fields.keys() - {"price", "window"}
        return data | {"strong": {key: data[key] for key in shared if key in data} | strong}

    @model_validator(mode="after")
    def _cost_has_a_price(self) -> Self:
        if self.budget.cost and not (self.price.input or self.price.output):
            raise ValueError("`budget.cost` needs `price`, that of a million input and output tokens")
        return self


def with_environment(written: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """The variables win over a file. A key in the file is for the file's server, and is sent to no other."""
    given = {key: value for key, name in _VARIABLES.items() if (value := os.environ.get(name))}
    written = dict(written or {})
    if given.get("base_url", written.get("base_url")) != written.get("base_url") and "base_url" in written:
        written.pop("api_key", None)
    return written | given if written or given.keys() - {"api_key"} else None
