"""The ways of putting a request to a server, and which to try when one is refused."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

_STATUSES = (400, 404, 422, 500, 501)
"""OpenRouter refuses a feature with 404, and llama.cpp with 500."""
_LACKS = re.compile(
    r"(not|n't) (currently |yet |be )?(support|allow|permit|available|implement|enabled|recogni)|unsupported"
    r"|unknown (field|param|arg|key|name)|unrecogni[sz]ed|unexpected|extra.(input|field|forbidden)|no endpoints"
    r"|unavailable|requires --|cannot use|must be verified|不支持"
)
_SCHEMA = re.compile(
    r"response.format|json.schema|json.object|output_config|structured output|grammar|invalid.{0,6}schema"
)
_TOOLS = re.compile(r"\btools\b|\btool.(choice|use|call)|function.call|工具")
_THIS_SCHEMA = re.compile(
    r"invalid.{0,6}schema|format\.schema|schema (is|contains)|\$ref|additionalprop|keyword|grammar"
)
_THIS_TOOL = re.compile(r"invalid schema for function|input_schema|function\.parameters")
_TOO_LONG = re.compile(r"context.(length|size|window)|prompt is too long|range of input length")
_WINDOW = re.compile(r"context (?:length|size|window)\D{0,12}(\d{3,})|> (\d{3,}) maximum|input length\D+1, ?(\d{3,})")


@dataclass(frozen=True)
class Forms:
    schema: Literal["json_schema", "json_object", "prompt"] = "json_schema"
    native_tools: bool = True
    stream: bool = True
    stream_options: bool = True
    limits: tuple[str, ...] = ("max_tokens", "max_completion_tokens")
    """The names for the limit on a reply's length that are not yet refused."""
    reasoning: Literal["as_given", "always", "never"] = "as_given"


def after_refusal(forms: Forms, body: dict[str, Any], status: int, said: str) -> Forms | None:
    """The next forms, if the server complains of one that `body` used."""
    said = said.lower()
    if status not in _STATUSES or is_too_long(said):
        return None
    lacks = bool(_LACKS.search(said))
    if "stream_options" in body and re.search(r"stream_options|include_usage", said):
        return replace(forms, stream_options=False)
    if lacks and forms.limits and forms.limits[0] in body and forms.limits[0] in said:
        return replace(forms, limits=forms.limits[1:])
    if lacks and body.get("stream") and re.search(r"\bstream(ing)?\b", said):
        return replace(forms, stream=False)
    if forms.reasoning == "as_given" and re.search(r"""reasoning_content|['"`.]reasoning\b""", said):
        return replace(forms, reasoning="always" if re.search(r"missing|passed back|required", said) else "never")
    if ("response_format" in body or "format" in body.get("output_config", ())) and _SCHEMA.search(said):
        plain = "response_format" in body and forms.schema == "json_schema"
        return replace(forms, schema="json_object" if plain else "prompt")
    if "tools" in body and ((lacks and _TOOLS.search(said) and "messages" not in said) or _THIS_TOOL.search(said)):
        return replace(forms, native_tools=False)
    return None


def is_particular(said: str) -> bool:
    """Whether a refusal is of one schema or tool, and says nothing of the others."""
    return bool(_THIS_SCHEMA.search(said.lower()) or _THIS_TOOL.search(said.lower()))


def is_too_long(said: str) -> bool:
    return bool(_TOO_LONG.search(said.lower()))


def window_in(said: str) -> int | None:
    found = _WINDOW.search(said.lower())
    return int(found[1] or found[2] or found[3]) if found else None
