"""The keywords of `ReachCenter`, checked."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from agent_reach.contracts.chat import ChatModel
from agent_reach.contracts.llm import with_environment
from agent_reach.contracts.model import problems
from agent_reach.contracts.settings import CenterSettings
from agent_reach.errors import ConfigError


def configured(given: Mapping[str, Any], llm: Any) -> tuple[CenterSettings, dict[str, ChatModel]]:
    """The settings, and the model objects that stand for `llm.model` and `llm.strong`."""
    models: dict[str, ChatModel] = {}
    if llm is None:
        llm = with_environment(None)
    elif isinstance(llm, str):
        llm = (with_environment({"model": llm}) or {}) | {"model": llm}
    elif isinstance(llm, ChatModel | Mapping):
        written = dict(llm) if isinstance(llm, Mapping) else {"model": llm}
        models = {key: model for key in ("model", "strong") if isinstance(model := written.get(key), ChatModel)}
        llm = written | {key: model.name for key, model in models.items()}
    try:
        present = {name: value for name, value in {**given, "llm": llm or None}.items() if value is not None}
        return CenterSettings.model_validate(present), models
    except ValidationError as error:
        raise ConfigError("; ".join(problems(error))) from None
