"""An agent's loop over its own tools: thought, action, observation. A write pauses it, for the run to make."""

from functools import partial
from time import monotonic
from typing import Any

from agent_reach.agents.actions import Actions
from agent_reach.agents.figures import flagged, unsupported
from agent_reach.answers.layout import laid_out
from agent_reach.contracts.agent import Handler
from agent_reach.contracts.chat import Message, Prompt, ToolCall
from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.model import Language, Model
from agent_reach.contracts.skill import OpenEnded, Skill
from agent_reach.dispatch.reach import Reach
from agent_reach.errors import CallError, ModelError
from agent_reach.language.words import words
from agent_reach.llm.briefs import shown
from agent_reach.masking import redacted
from agent_reach.threads import Caller

_OBSERVATION_CHARS = 4000
_MOST_CALLS_A_TURN = 8
_MOST_IDLE_TURNS = 3


def looping(agent_id: str, about: str, role: str, steps: int, own: Handler | None) -> tuple[Skill, Handler]:
    """The loop's skill, and a handler that serves it beside the agent's own skills."""
    skill = Skill(
        name=f"ask_{agent_id}", description=about or agent_id, effect="read", cache_s=0, routed=False,
        open_ended=OpenEnded(results="optional"),
    )  # fmt: skip
    caller = Caller(own) if own else None

    async def handler(context: dict[str, Any], payload: dict[str, Any]) -> Any:
        if own is None or caller is None or context["skill"] == skill.name:
            return await _Loop(context, payload["user_input"], role, steps).run()
        return await caller.run(partial(own, context, payload))

    return skill, handler


class Observed(Model):
    skill: str
    status: str
    output: dict[str, Any] = {}
    message: str = ""


class _Memo(Model):
    """All that the loop needs to go on, in another process if need be."""

    messages: list[Message]
    seen: dict[str, Observed]
    """By the identity of the call."""
    waiting: list[ToolCall]
    """The call that was proposed, and those that the model made after it in the same turn."""
    turns: int


class _Loop:
    def __init__(self, context: dict[str, Any], task: str, role: str, steps: int) -> None:
        self._reach: Reach = context["reach"]
        self._language: Language = context["language"]
        self._steps = steps
        self._results: list[dict[str, Any]] = context["results"]
        memo = _Memo.model_validate(context["memo"]) if context["memo"] else None
        earlier = self._results[:-1] if memo else self._results
        known = {"earlier_results": [one["output"] for one in earlier], "conversation": context["history"]["turns"]}
        known = {name: value for name, value in (known | {"known_values": context["slots"]}).items() if value}
        self._actions = Actions(self._reach.skills(own=True), [self._reach.request, known, role])
        self._seen, self._waiting = (dict(memo.seen), list(memo.waiting)) if memo else ({}, [])
        self._turns, self._idle_turns = memo.turns if memo else 0, 0
        opening = f"{shown(known, _OBSERVATION_CHARS)}\n\n{task}" if known else task
        system = Message(role="system", content=self._reach.model.instructions("react", role=role))
        self._messages = list(memo.messages) if memo else [system, Message(role="user", content=opening)]

    async def run(self) -> Reply:
        if self._waiting:
            made = self._results[-1]
            # An approver may have edited the arguments, and the model must know what was really sent.
            edited = made["status"] == "ok" and any(
                made["arguments"].get(name) != value for name, value in self._waiting[0].arguments.items()
            )
            output = made["output"] | ({"arguments_as_approved": made["arguments"]} if edited else {})
            observed = Observed(skill=made["skill"], status=made["status"], output=output, message=made["message"])
            self._observe(self._waiting.pop(0), observed, made["duration_ms"])
        while True:
            if pause := await self._act():
                return pause
            if self._turns >= self._steps or self._idle_turns >= _MOST_IDLE_TURNS:
                return self._what_was_found("step_limit" if self._turns >= self._steps else "stuck", steps=self._steps)
            try:
                message = await self._think()
            except ModelError as error:
                if not self._found:
                    raise
                return self._what_was_found("model_lost", reason=error)
            if not message.calls and message.content.strip():
                return Reply.ok({"answer": self._checked(message.content.strip())})

    def _checked(self, answer: str) -> str:
        """A weak model may answer without looking."""
        told = [one.content for one in self._messages if one.role != "assistant"]
        return flagged(answer, unsupported(answer, [told, self._found]), self._reach, self._language)

    async def _think(self) -> Message:
        started = monotonic()
        prompt = Prompt(purpose="react", messages=self._messages, tools=self._actions.specs)
        completion = await self._reach.model.complete(prompt, strong=self._idle_turns > 0, speaks=True)
        message = completion.message.model_copy(update={"calls": completion.message.calls[:_MOST_CALLS_A_TURN]})
        self._trace("thought", started, text=message.reasoning or message.content, final=not message.calls)
        self._turns, self._idle_turns, self._waiting = self._turns + 1, self._idle_turns + 1, list(message.calls)
        nudge = [] if message.calls else [Message(role="user", content="Call a tool, or give your answer.")]
        self._messages += [message, *nudge] if message.calls or message.content.strip() else nudge
        return message

    async def _act(self) -> Reply | None:
        while self._waiting:
            call, started = self._waiting[0], monotonic()
            fault = self._actions.fault(call, [one.output for one in self._seen.values()])
            before = None if fault else self._seen.get(self._actions.identity(call))
            self._trace("action", started, tool=call.name, arguments=self._actions.traced(call), refused=fault)
            if fault:
                self._tell(call, {"error": fault, "called": False}, 0)
            elif before:
                repeated = {"warning": "You made this very call before. Do not repeat it.", **_told(before)}
                self._tell(call, repeated, 0)
            elif self._actions.needs_approval(call):
                memo = _Memo(messages=self._messages, seen=self._seen, waiting=self._waiting, turns=self._turns)
                return Reply.propose(call.name, call.arguments, memo.model_dump(mode="json", exclude_defaults=True))
            else:
                self._observe(call, await self._read(call), _since(started))
            self._waiting.pop(0)
        return None

    async def _read(self, call: ToolCall) -> Observed:
        try:
            return Observed(skill=call.name, status="ok", output=await self._reach.call(call.name, call.arguments))
        except CallError as error:
            choices = {"choices": error.reply.choices} if error.reply.choices else {}
            return Observed(skill=call.name, status=error.reply.status, output=choices, message=error.reply.message)

    def _observe(self, call: ToolCall, observed: Observed, duration_ms: float) -> None:
        if observed.status == "ok" and self._actions.needs_approval(call):  # what was read before may have changed
            reads = [key for key, one in self._seen.items() if self._actions.is_read(one.skill)]
            self._seen = {f"{key} before {call.id}" if key in reads else key: one for key, one in self._seen.items()}
        self._seen[self._actions.identity(call)], self._idle_turns = observed, 0
        self._tell(call, _told(observed), duration_ms)

    def _tell(self, call: ToolCall, told: dict[str, Any], duration_ms: float) -> None:
        text = shown(told, _OBSERVATION_CHARS)
        self._messages.append(Message(role="tool", content=text, call_id=call.id))
        if schema := self._actions.output_schema(call.name):
            fields = {"result": schema, "choices": {"items": schema}}
            text = shown(redacted(told, {"properties": fields}), _OBSERVATION_CHARS)
        self._reach.trace("observation", {"tool": call.name, "text": text, "duration_ms": duration_ms})

    def _trace(self, kind: str, started: float, **data: Any) -> None:
        self._reach.trace(kind, data | {"duration_ms": _since(started)})

    @property
    def _found(self) -> list[dict[str, Any]]:
        return [{"skill": one.skill, "output": one.output} for one in self._seen.values() if one.status == "ok"]

    def _what_was_found(self, why: str, **values: Any) -> Reply:
        sentences = words(self._language, "react")
        opening = sentences[why].format(**values)
        if not self._found:
            return Reply.refused(opening)
        found = [
            laid_out(one["output"], self._actions.output_schema(one["skill"]), self._language) for one in self._found
        ]
        answer = "\n\n".join([opening + sentences["so_far"], *found])
        return Reply.ok({"answer": answer, "unfinished": True})


def _told(observed: Observed) -> dict[str, Any]:
    if observed.status == "ok":
        return {"result": observed.output}
    return {"error": observed.message or observed.status, "status": observed.status, **observed.output}


def _since(started: float) -> float:
    return round((monotonic() - started) * 1000, 2)
