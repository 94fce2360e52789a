"""How a client that speaks in text answers a waiting run, and what it is told of one."""

import re
from dataclasses import dataclass
from typing import Any, Literal, get_args

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.model import Language
from agent_reach.contracts.result import Result, Status
from agent_reach.contracts.run import Run
from agent_reach.errors import NoSuchRunError
from agent_reach.language.text import fold
from agent_reach.language.words import in_every_language, words
from agent_reach.server.operations import Operations

Verb = Literal["approve", "reject", "cancel", "status"]

_LONGEST_REASON = 4000


@dataclass(frozen=True)
class Command:
    verb: Verb
    reason: str | None = None
    seen: str | None = None
    """The proposal that the person was shown. Without it, nothing is approved."""


def command_in(text: str, seen: str | None = None) -> Command | None:
    """Only a whole message is one: "yes, but only half" and "approve: if it is paid" approve nothing."""
    head, *reason = re.split("[:：]", text, maxsplit=1)
    word = fold(head[:100]).strip().rstrip(".。!！") if len(head) < 100 else ""
    for verb in get_args(Verb):
        if (word.rstrip("?？") if verb == "status" else word) in in_every_language("clients", verb):
            if not reason:
                return Command(verb, seen=seen)
            return Command(verb, reason[0].strip() or None, seen) if verb in ("reject", "cancel") else None
    return None


def phrase(language: Language, key: str, /, **values: Any) -> str:
    return str(words(language, "clients")[key]).format(**values)


async def own_run(ops: Operations, run_id: str) -> Run:
    """An approver sees other people's runs in the inbox, and never as part of a conversation."""
    if not ops.owns(run := await ops.record(run_id)):
        raise NoSuchRunError(f"There is no run {run_id[:64]!r} that {ops.user.id} may see.")
    return run


def may_approve(ops: Operations, run: Run) -> bool:
    return run.waits_for == "approval" and ops.may_decide(run)


async def obey(ops: Operations, run: Run, command: Command) -> Result:
    """The result afterwards. A command that cannot be obeyed changes nothing, and gives the result as it stands."""
    reason = command.reason and command.reason[:_LONGEST_REASON]
    if command.verb == "approve" and command.seen and may_approve(ops, run):
        return await ops.approve(run.run_id, reason=reason, seen=command.seen)
    if command.verb == "reject" and may_approve(ops, run):
        return await ops.reject(run.run_id, reason)
    if command.verb in ("reject", "cancel") and run.waits_for in ("approval", "sign_in"):
        return await ops.cancel(run.run_id, reason)
    if command.verb == "cancel" and run.result.status is Status.RUNNING:
        return await ops.cancel(run.run_id, reason)
    if run.waits_for == "sign_in" and ops.user.token:
        return await ops.resume(run.run_id)
    return run.result


def is_pending(run: Run) -> bool:
    """Whether its end is still to come, from something other than the requester's answer to a question."""
    return run.result.status in (Status.RUNNING, Status.STALLED) or run.awaits_decision


def page_of(run: Run, base_url: str) -> str:
    return f"{base_url}/console/#/runs/{run.run_id}"


def whereabouts(run: Run, base_url: str) -> list[str]:
    return [phrase(run.language, "in_the_inbox", link=page_of(run, base_url))] if run.awaits_decision else []


async def with_result(ops: Operations, result: Result) -> Run:
    """The stored run lacks the outputs that are not kept, and is not there at all if the store has failed."""
    try:
        run = await ops.record(result.run_id)
    except NoSuchRunError:
        return Run(request="", language="en", user=ops.user, created_at=ops.principal.token.created_at, result=result)
    is_current = (run.result.status, run.result.proposal) == (result.status, result.proposal)
    return run.model_copy(update={"result": result}) if is_current or result.status is Status.STALLED else run


def offered(ops: Operations) -> list[Offer]:
    """The skills that the caller may ask for."""
    return list(filter(ops.may_ask_for, ops.door.runtime.registry.every_offer))
