"""The one way that a model is asked: within the budget, masked, under the policy, checked and traced."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from itertools import count
from time import monotonic
from typing import Any

from agent_reach.contracts.chat import Completion, Message, Prompt
from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.llm import ModelBudget
from agent_reach.contracts.model import Language
from agent_reach.contracts.result import Result
from agent_reach.contracts.schema import Checker, Schema
from agent_reach.contracts.scope import Emit
from agent_reach.contracts.settings import RetryPolicy
from agent_reach.contracts.skill import Skill
from agent_reach.errors import ModelError
from agent_reach.llm.extraction import object_in
from agent_reach.llm.instructions import instructions
from agent_reach.llm.models import Models, Served, Tier
from agent_reach.masking import Masker
from agent_reach.masking.veil import Veil
from agent_reach.policy.policy import Policy, Target

_COMPLETING = Skill.model_construct(name="complete", description="", effect="read")
_MOST_RETRIES = 2
"""Fewer than for a tool: a person is waiting, and most requests have a model-free form to fall back on."""
_LANGUAGES = {"zh": "Chinese", "en": "English"}


@dataclass
class Meter:
    """What one run has spent. A call counts from when it is made, so calls in parallel cannot pass the limit."""

    model_calls: int = 0
    tokens: int = 0
    cost: float = 0

    @classmethod
    def of(cls, result: Result) -> "Meter":
        return cls(result.model_calls, result.tokens, result.cost)

    def spend_call(self, budget: ModelBudget) -> None:
        spent = {"model calls": self.model_calls, "tokens": self.tokens, "in cost": self.cost}
        for (what, used), limit in zip(spent.items(), (budget.calls, budget.tokens, budget.cost), strict=True):
            if limit and used >= limit:
                raise ModelError(f"the run has used its budget of {limit:g} {what}; `llm.budget` sets it")
        self.model_calls += 1


@dataclass(frozen=True)
class RunCounsel:
    models: Models
    policy: Policy
    meter: Meter
    masker: Callable[[], Masker]
    """As it is at the time, since a run learns which values are sensitive as it goes."""
    emit: Emit
    deadline: float
    """On the monotonic clock."""
    today: date
    language: Language
    tier: Tier = "small"

    @property
    def available(self) -> bool:
        return bool(self.models.tiers)

    def on(self, tier: Tier) -> "RunCounsel":
        return replace(self, tier=tier)

    def instructions(self, name: str, /, **values: Any) -> str:
        always = {"today": self.today.isoformat(), "language": _LANGUAGES[self.language]}
        return instructions(name, self.models.prompts, always | values)

    async def ask(
        self,
        name: str,
        text: str,
        /,
        *,
        schema: Schema | None = None,
        strong: bool = False,
        speaks: bool = False,
        max_tokens: int | None = None,
        **values: Any,
    ) -> Completion:
        system = Message(role="system", content=self.instructions(name, **values))
        messages = [system, Message(role="user", content=text)]
        prompt = Prompt(purpose=name, messages=messages, reply_schema=schema, max_tokens=max_tokens)
        return await self.complete(prompt, strong=strong, speaks=speaks)

    async def complete(self, prompt: Prompt, *, strong: bool = False, speaks: bool = False) -> Completion:
        """A reply that does not fit its schema is asked for once more, of the strong model."""
        completion = await self.unchecked(prompt, strong=strong, speaks=speaks)
        if prompt.reply_schema is None:
            return completion
        data, fault = _checked(completion, prompt.reply_schema)
        if fault:
            correction = Message(role="user", content=self.instructions("correction", fault=fault))
            again = prompt.model_copy(update={"messages": [*prompt.messages, completion.message, correction]})
            completion = await self.unchecked(again, strong=True, speaks=speaks)
            data, fault = _checked(completion, prompt.reply_schema)
        if fault:
            raise ModelError(f"the model's reply could not be used: {fault}")
        return completion.model_copy(update={"data": data})

    async def unchecked(self, prompt: Prompt, *, strong: bool = False, speaks: bool = False) -> Completion:
        """From the model that is asked for or, if that one fails, from the other."""
        if not self.available:
            raise ModelError("no model is configured; set REACH_LLM_BASE_URL and REACH_LLM_MODEL, or `llm`")
        tiers, tier = self.models.tiers, "strong" if strong else self.tier
        first, other = tiers[tier], tiers["small" if tiers[tier] is tiers["strong"] else "strong"]
        try:
            return await self._from(first, prompt, speaks)
        except ModelError:
            if other is first or monotonic() >= self.deadline:
                raise
            return await self._from(other, prompt, speaks)

    async def _from(self, served: Served, prompt: Prompt, speaks: bool) -> Completion:
        self.meter.spend_call(self.models.settings.budget)
        veil, started = Veil(self.masker()), monotonic()
        covered = prompt.model_copy(update={"messages": [_through(veil.cover, one) for one in prompt.messages]})
        answers: list[Completion] = []

        async def attempt(_timeout_s: float) -> Reply:
            on_text = veil.lifting(_speaking(self.emit)) if speaks else None
            try:
                answers.append(await served.model.complete(covered, on_text))
            except ModelError as error:
                return Reply(status="failed", message=str(error), fault=error.fault, retry_after_s=error.retry_after_s)
            if on_text:
                on_text("")
            return Reply(status="ok")

        name, ours = served.model.name, self.policy.settings
        retry = RetryPolicy(max_retries=min(ours.max_retries, _MOST_RETRIES), backoff_ms=ours.backoff_ms)
        target = Target(f"model {name}", _COMPLETING, served.endpoint.timeout_s, self.deadline, self.emit, retry=retry)
        reply = await self.policy.apply(target, attempt)
        told = {"purpose": prompt.purpose, "model": name, "duration_ms": round((monotonic() - started) * 1000, 2)}
        if reply.status != "ok":
            self.emit("model", told | {"status": "failed", "message": reply.message})
            raise ModelError(f"model {name}: {reply.message}")
        completion, price = answers[-1], served.endpoint.price
        tokens = {"input_tokens": completion.input_tokens, "output_tokens": completion.output_tokens}
        cost = (completion.input_tokens * price.input + completion.output_tokens * price.output) / 1e6
        self.meter.tokens += sum(tokens.values())
        self.meter.cost += cost
        self.emit("model", told | {"status": "ok", **tokens, "cost": cost})
        return completion.model_copy(update={"message": _through(veil.lift, completion.message)})


def _speaking(emit: Emit) -> Callable[[str], None]:
    """`first` tells a listener to start over: an attempt before this one may have broken off."""
    pieces = count()
    return lambda text: emit("text", {"text": text, "first": next(pieces) == 0})


def _through(change: Callable[[Any], Any], message: Message) -> Message:
    """Reasoning is left as the model wrote it: that holds only stand-ins, and a provider may have signed it."""
    calls = [call.model_copy(update={"arguments": change(call.arguments)}) for call in message.calls]
    return message.model_copy(update={"content": change(message.content), "calls": calls})


def _checked(completion: Completion, schema: Schema) -> tuple[dict[str, Any], str | None]:
    if (data := object_in(completion.text)) is None:
        return {}, "it was cut off at its length limit" if completion.cut else "it is not a JSON object"
    return data, next(_checker(json.dumps(schema)).faults(data), None)


@lru_cache(maxsize=256)
def _checker(schema: str) -> Checker:
    return Checker(json.loads(schema))
