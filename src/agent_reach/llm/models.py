"""The models that a center has."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Self

from agent_reach.contracts.chat import ChatModel
from agent_reach.contracts.llm import Endpoint, LlmSettings
from agent_reach.llm.providers import connect

Tier = Literal["small", "strong", "classify"]


@dataclass(frozen=True)
class Served:
    model: ChatModel
    endpoint: Endpoint


@dataclass(frozen=True)
class Models:
    settings: LlmSettings
    tiers: Mapping[Tier, Served]
    """Empty where there is no model."""
    prompts: Mapping[str, str] = field(default_factory=dict)
    """The project's own, by name."""

    @classmethod
    def of(
        cls,
        settings: LlmSettings | None,
        given: Mapping[str, ChatModel],
        classifier: str | None,
        prompts: Mapping[str, str],
    ) -> Self:
        """`given` holds the objects that stand for `model` and `strong`, where the caller made its own."""
        if settings is None:
            return cls(LlmSettings(model="none"), {}, prompts)
        small = strong = classify = Served(given.get("model") or connect(settings), settings)
        if settings.strong:
            strong = Served(given.get("strong") or connect(settings.strong), settings.strong)
        if classifier == strong.endpoint.model:
            classify = strong
        elif classifier and classifier != settings.model and "model" not in given:
            endpoint = settings.model_copy(update={"model": classifier})
            classify = Served(connect(endpoint), endpoint)
        return cls(settings, {"small": small, "strong": strong, "classify": classify}, prompts)

    async def close(self) -> None:
        for model in {id(served.model): served.model for served in self.tiers.values()}.values():
            await model.close()
