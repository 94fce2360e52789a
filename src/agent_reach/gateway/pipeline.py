"""The way that every tool call goes: check the input, call under a time-out, check the output."""

import asyncio
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.schema import fields_of
from agent_reach.errors import suggest
from agent_reach.gateway.tool import HAS_HAPPENED, MAY_HAVE_HAPPENED, Call, Tool, ToolError

_FAULTS_SHOWN = 3
_CAUSE_CHARS = 600


async def call_tool(tool: Tool, arguments: Mapping[str, Any], *, idempotency_key: str | None = None) -> Reply:
    """Every fault comes back as a failed reply."""
    try:
        call = Call(_checked_input(tool, arguments), tool.timeout_s, tool.skill.effect == "write", idempotency_key)
        reply = await _send(tool, call)
        _check_output(tool, call, reply)
    except ToolError as error:
        return Reply.failed(f"{tool.skill.name}: {_presentable(str(error), tool.connector.secrets)}")
    return reply


def _checked_input(tool: Tool, given: Mapping[str, Any]) -> dict[str, Any]:
    schema = tool.skill.input_schema or {}
    fields = fields_of(schema)
    arguments = {name: field["default"] for name, field in fields.items() if "default" in field} | dict(given)
    if not schema.get("additionalProperties") and (unknown := sorted(arguments.keys() - fields.keys())):
        raise ToolError(f"unknown argument {unknown[0]!r}: {suggest(unknown[0], fields)}")
    try:
        faults = _first(tool.inputs.faults(arguments))
    except ValueError as error:
        faults = f"they are not JSON ({error})"
    if faults:
        raise ToolError(f"invalid arguments: {faults}")
    return arguments


async def _send(tool: Tool, call: Call) -> Reply:
    try:
        async with asyncio.timeout(call.timeout_s):
            return await tool.connector.send(call)
    except TimeoutError:
        doubt = MAY_HAVE_HAPPENED if call.writes else ""
        raise ToolError(f"timed out after {call.timeout_s:g} s{doubt}") from None
    except ToolError:
        raise
    except Exception as error:  # drivers raise what they like, and a secret may be in it
        raise ToolError(f"{type(error).__name__}: {error}") from None


def _check_output(tool: Tool, call: Call, reply: Reply) -> None:
    if reply.status == "ok" and not tool.outputs.accepts(reply.output):
        subject = HAS_HAPPENED if call.writes else "the reply"
        raise ToolError(f"{subject} does not fit output_schema: {_first(tool.outputs.faults(reply.output))}")


def _first(faults: Iterable[str]) -> str:
    return "; ".join(islice(faults, _FAULTS_SHOWN))


def _presentable(cause: str, secrets: Iterable[str]) -> str:
    """Cut only after the secrets are gone, or half of one could stay."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        cause = cause.replace(secret, "[secret]")
    line = " ".join(cause[: 10 * _CAUSE_CHARS].split())
    return line if len(line) <= _CAUSE_CHARS else f"{line[:_CAUSE_CHARS]}…"
