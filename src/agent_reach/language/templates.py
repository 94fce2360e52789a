"""Answer templates: Jinja in a sandbox. Values are only ever data, so `{{…}}` inside one stays text."""

import re
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jinja2 import Environment, Template, nodes

_MOST_CHARS = 4_000_000


def check_template(source: str) -> None:
    from jinja2 import TemplateSyntaxError

    try:
        _compiled(source)
    except TemplateSyntaxError as error:
        raise ValueError(f"the template does not compile, at line {error.lineno}: {error.message}") from None


def render(source: str, values: Mapping[str, Any]) -> str:
    parts, length = [], 0
    for part in _compiled(source).generate(values):
        parts.append(part)
        if (length := length + len(part)) > _MOST_CHARS:
            raise ValueError(f"it gives more than {_MOST_CHARS:,} characters")
    return "".join(parts).strip()


def parse_condition(source: str) -> "nodes.Template":
    """Unlike compiling, this works nothing out."""
    return sandbox().parse("{{" + _bare(source) + "}}")


def check_condition(source: str) -> set[str]:
    """The names that a condition reads. Raises `ValueError`."""
    from jinja2 import TemplateSyntaxError, meta

    try:
        _condition(source)
        return meta.find_undeclared_variables(parse_condition(source))
    except TemplateSyntaxError as error:
        raise ValueError(f"the condition {source!r} does not compile: {error.message}") from None
    except (RecursionError, SyntaxError):
        raise ValueError("the condition is nested too deeply") from None


def holds(source: str, values: Mapping[str, Any]) -> bool:
    """Raises `ValueError` where the condition cannot be decided, as when a value that it reads is absent."""
    try:
        return bool(_condition(source)(values))
    except Exception as error:  # a user's expression may raise anything
        raise ValueError(f"the condition {source!r} cannot be decided: {error}") from None


@lru_cache(maxsize=4096)
def _condition(source: str) -> Callable[[Mapping[str, Any]], Any]:
    return sandbox().compile_expression(_bare(source), undefined_to_none=False)


def _bare(source: str) -> str:
    """`{{step_1.n}} > 2`, `'{{step_1.s}}' == 'a'` and `{{ step_1.n > 2 }}` mean what they would without braces."""
    return re.sub(r"""(['"]?)\{\{(.*?)\}\}\1""", r"(\2)", source)


@lru_cache(maxsize=4096)
def _compiled(source: str) -> "Template":
    return sandbox().from_string(source)


@cache
def sandbox() -> "Environment":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    class DataFirst(ImmutableSandboxedEnvironment):
        def getattr(self, obj: Any, attribute: str) -> Any:
            """`output.items` is the field of that name, not the dict's method."""
            return obj[attribute] if isinstance(obj, dict) and attribute in obj else super().getattr(obj, attribute)

    environment = DataFirst(
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: "-" if value is None else value,
    )
    environment.filters["money"] = lambda amount: f"{float(amount):,.2f}"
    return environment
