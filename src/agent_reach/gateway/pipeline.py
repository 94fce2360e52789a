"""The way that every tool call goes: check the input, call under the policy, normalise and check the output.

Dispatch has checked the permission and the cache by now, as it does for a handler.
"""

from functools import partial
from itertools import islice
from typing import Any

from agent_reach.contracts.envelope import Envelope, Reply
from agent_reach.contracts.schema import fields_of
from agent_reach.contracts.scope import Emit
from agent_reach.errors import suggest
from agent_reach.gateway.normalisers import conformed
from agent_reach.gateway.redaction import presentable
from agent_reach.gateway.tool import Call, Tool, ToolError
from agent_reach.policy.policy import Policy, Target

_FAULTS_SHOWN = 3


async def call_tool(tool: Tool, envelope: Envelope, policy: Policy, target: Target) -> Reply:
    """Every fault comes back as a reply."""
    try:
        arguments = _checked_input(tool, envelope)
    except ToolError as error:
        reply = _shown(error.reply, tool)
    else:
        writes, key = tool.skill.effect == "write", envelope.idempotency_key
        call = partial(
            Call,
            arguments,
            writes=writes,
            idempotency_key=key,
            user=envelope.user,
            whole=envelope.whole,
            traceparent=envelope.traceparent,
        )
        reply = await policy.apply(target, lambda timeout_s: _attempt(tool, call(timeout_s), target.emit))
    if reply.status in ("failed", "unknown_outcome"):
        return reply.model_copy(update={"message": f"{tool.skill.name}: {reply.message}"})
    return reply


def _checked_input(tool: Tool, envelope: Envelope) -> dict[str, Any]:
    schema = tool.skill.input_schema or {}
    fields = fields_of(schema)
    given = {name: value for name, value in envelope.payload.items() if name in fields or name != "user_input"}
    arguments = {name: field["default"] for name, field in fields.items() if "default" in field} | given
    if not schema.get("additionalProperties") and (unknown := sorted(arguments.keys() - fields.keys())):
        raise ToolError(f"unknown argument {unknown[0]!r}: {suggest(unknown[0], fields)}", fault="request")
    try:
        faults = "; ".join(islice(tool.inputs.faults(arguments), _FAULTS_SHOWN))
    except ValueError as error:
        faults = f"they are not JSON ({error})"
    if faults:
        raise ToolError(f"invalid arguments: {faults}", fault="request")
    return arguments


async def _attempt(tool: Tool, call: Call, emit: Emit) -> Reply:
    try:
        reply = conformed(await tool.connector.send(call), tool.skill, tool.outputs, emit)
    except ToolError as error:
        reply = error.reply
    except Exception as error:  # drivers raise what they like, at any point
        reply = Reply.unknown(f"{type(error).__name__}: {error}")
    if not tool.skill.keep and reply.status in ("failed", "unknown_outcome") and reply.fault != "unsent":
        return reply.model_copy(update={"message": "the call failed, and what its target said is not kept"})
    return _shown(reply, tool)  # here, since the policy traces and keeps the cause


def _shown(reply: Reply, tool: Tool) -> Reply:
    if not reply.message:
        return reply
    return reply.model_copy(update={"message": presentable(reply.message, tool.connector.secrets())})
