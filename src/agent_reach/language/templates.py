"""Answer templates: Jinja in a sandbox. Values are only ever data, so `{{…}}` inside one stays text."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jinja2 import Environment, Template


def check_template(source: str) -> None:
    from jinja2 import TemplateSyntaxError

    try:
        _compiled(source)
    except TemplateSyntaxError as error:
        raise ValueError(f"the template does not compile, at line {error.lineno}: {error.message}") from None


def render(source: str, values: Mapping[str, Any]) -> str:
    return _compiled(source).render(values).strip()


@lru_cache(maxsize=4096)
def _compiled(source: str) -> "Template":
    return _environment().from_string(source)


@cache
def _environment() -> "Environment":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    environment = ImmutableSandboxedEnvironment(
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: "-" if value is None else value,
    )
    environment.filters["money"] = lambda amount: f"{float(amount):,.2f}"
    return environment
