"""The base of every contract, and its validation errors put into words."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from agent_reach.errors import suggest

Language = Literal["zh", "en"]


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Declared(Model):
    """A model that people write by hand, so a misspelt key gets the name that was meant."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known = {field.alias or name for name, field in cls.model_fields.items()}
            for key in data:
                if key not in known:
                    raise ValueError(f"unknown key {key!r}: {suggest(str(key), known)}")
        return data


def problems(error: ValidationError) -> list[str]:
    """Each fault as `field: what is wrong`."""
    lines = []
    for fault in error.errors(include_url=False, include_input=False):
        message = "is required; add it" if fault["type"] == "missing" else fault["msg"].removeprefix("Value error, ")
        field = ".".join(str(part) for part in fault["loc"])
        lines.append(f"{field}: {message}" if field else message)
    return lines
