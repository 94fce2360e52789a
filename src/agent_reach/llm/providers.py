"""A model on a server. It learns what the server takes from what the server refuses."""

import os
from contextlib import aclosing
from dataclasses import replace
from secrets import token_hex

from cachetools import LRUCache

from agent_reach.contracts.chat import ChatModel, Completion, OnText, Prompt
from agent_reach.contracts.llm import Endpoint
from agent_reach.errors import ModelError
from agent_reach.llm import anthropic_wire, openai_wire
from agent_reach.llm.calls import turns
from agent_reach.llm.completions import completion_of
from agent_reach.llm.exchange import DONE, Exchange, Json, RefusedError
from agent_reach.llm.forms import Forms, after_refusal, is_particular, is_too_long, window_in
from agent_reach.llm.speech import OPEN, Speech
from agent_reach.llm.spelling_out import with_schema, with_tools
from agent_reach.llm.window import prompt_size, trimmed
from agent_reach.llm.wire import Draft, Wire
from agent_reach.policy.model_faults import Server

_WIRES: dict[str, Wire] = {"openai": openai_wire, "anthropic": anthropic_wire}
_MOST_FORMS = 10
_TELLING_SIZE = 200
"""Below this, a server's count is mostly of its chat template."""
_MOST_DENSITY = 3


def connect(endpoint: Endpoint) -> ChatModel:
    """Reaches nothing, and imports nothing heavy."""
    return RemoteModel(endpoint)


class RemoteModel:
    def __init__(self, endpoint: Endpoint) -> None:
        self.name = endpoint.model
        self._endpoint = endpoint
        self._wire = _WIRES[endpoint.provider]
        self._exchange: Exchange | None = None
        self._forms = Forms(stream=endpoint.stream)
        self._particular: LRUCache[str, Forms] = LRUCache(256)
        """For the schemas and tools that the server refused, though it takes others."""
        self._window = endpoint.window
        self._density = 1.0
        """The server's tokens for each that we estimate."""
        self._thinks_first = False

    async def complete(self, prompt: Prompt, on_text: OnText | None = None) -> Completion:
        """One attempt. A request that is refused for its form costs nothing, and is put again in the next form."""
        exchange = self._exchange = self._exchange or _exchange(self._endpoint, self._wire)
        prompt = prompt.model_copy(update={"messages": [one for turn in turns(prompt.messages) for one in turn]})
        forms = first = (self._particular.get(_shape(prompt)) if self._particular else None) or self._forms
        particular = forms is not self._forms
        may_call = bool(prompt.tools) or any(message.calls for message in prompt.messages)
        for _ in range(_MOST_FORMS):
            body, size = self._request(prompt, forms)
            in_json = bool(prompt.tools) and not forms.native_tools
            speech = on_text and Speech(on_text, tools=may_call, thinks_first=self._thinks_first)
            try:
                draft = await self._read(exchange, body, size, None if in_json else speech)
            except RefusedError as refusal:
                forms = self._next(forms, body, size, refusal, exchange.server)
                particular = particular or is_particular(refusal.said)
                continue
            if draft is None:
                continue
            if forms != first and particular:
                self._particular[_shape(prompt)] = forms
            elif forms != first:
                self._forms = forms
            completion = completion_of(draft, prompt, size, lambda: token_hex(5)[:9], in_json=in_json)
            self._learn(draft, completion, body, size)
            if speech and not completion.message.calls:
                speech.finish(completion.text)
            return completion
        raise ModelError(f"{exchange.server.shown} refused the request in every form; check `llm.extra_body`")

    async def close(self) -> None:
        if self._exchange:
            await self._exchange.close()

    def _request(self, prompt: Prompt, forms: Forms) -> tuple[Json, int]:
        """The body, and an estimate of its tokens."""
        limit = prompt.max_tokens or self._endpoint.max_tokens
        sent = self._worded(prompt, forms)
        size = prompt_size(sent)
        if self._window:
            window, reply = int(self._window / self._density), int(min(limit, self._window // 4) / self._density)
            if size + reply > window:
                sent = self._worded(trimmed(prompt, size + reply - window, reply), forms)
                size = prompt_size(sent)
            limit = max(min(limit, self._window - round(size * self._density)), 1)
        body = {"model": self.name, **self._wire.body(sent, forms, limit)}
        for key, value in self._endpoint.extra_body.items():
            body[key] = body[key] | value if isinstance(value, dict) and isinstance(body.get(key), dict) else value
        return body, size

    def _worded(self, prompt: Prompt, forms: Forms) -> Prompt:
        # Anthropic takes calls in the history only beside their tools.
        if not forms.native_tools or (self._wire is anthropic_wire and not prompt.tools):
            if prompt.tools:
                return with_tools(prompt)
            prompt = with_tools(prompt)
        if prompt.reply_schema is None:
            return prompt
        if prompt.tools:  # a server that enforced the schema would leave the model no way to call them
            return with_schema(prompt).model_copy(update={"reply_schema": None})
        return prompt if forms.schema == "json_schema" else with_schema(prompt)

    async def _read(self, exchange: Exchange, body: Json, size: int, speech: Speech | None) -> Draft | None:
        """`None` if the prompt turns out to be longer than the server has read."""
        draft, server, untrimmed = Draft(), exchange.server, self._window is None
        async with aclosing(exchange.events(body)) as events:
            async for event in events:
                if untrimmed and event.get("system_fingerprint") == "fp_ollama":
                    self._window, untrimmed = await exchange.ollama_window(), False
                    if size * self._density > self._window * 0.75:
                        return None
                known = len(draft.text)
                try:
                    self._wire.read(draft, event)
                except (AttributeError, LookupError, TypeError, ValueError):
                    raise server.unreadable(b"") from None
                draft.ended |= event == DONE
                if speech and body["stream"] and len(draft.text) > known and not draft.ended:
                    speech.feed(draft.text[known:], after_thinking=bool(draft.reasoning))
        if not draft.ended:
            raise server.broke_off("the stream ended before the reply did")
        if not draft.begun:
            raise server.unreadable(b"")
        if draft.declined:
            raise ModelError("the provider's content filter declined the request; reword it")
        return draft

    def _next(self, forms: Forms, body: Json, size: int, refusal: RefusedError, server: Server) -> Forms:
        """Raises the `ModelError` if there is nothing else to try."""
        if is_too_long(refusal.said) and (window := window_in(refusal.said)):
            if self._window is None or window < self._window:
                self._window = window
                return forms
            if self._density < _MOST_DENSITY and size > _TELLING_SIZE:
                self._density *= 1.5
                return forms
        if onward := after_refusal(forms, body, refusal.status, refusal.said):
            return onward
        error = server.refusal(refusal.status, refusal.said, refusal.retry_after)
        raise (ModelError(f"{error}; set `llm.window`") if is_too_long(refusal.said) else error) from None

    def _learn(self, draft: Draft, completion: Completion, body: Json, size: int) -> None:
        enforced = body.get("response_format", {}).get("type") == self._forms.schema == "json_schema"
        if enforced and completion.text and "{" not in completion.text and not draft.cut:  # taken, and ignored
            self._forms = replace(self._forms, schema="json_object")
        if size > _TELLING_SIZE and draft.input_tokens > size / 2:  # some servers leave out what they had cached
            self._density = min(max(draft.input_tokens / size, 1), _MOST_DENSITY)
        unopened = not draft.reasoning and not draft.text.lstrip().startswith(OPEN)
        self._thinks_first = unopened and bool(completion.message.reasoning)


def _exchange(endpoint: Endpoint, wire: Wire) -> Exchange:
    url = endpoint.base_url or wire.HOME
    key = endpoint.api_key.get_secret_value() if endpoint.api_key else ""
    at_home = url.rstrip("/").removesuffix("/v1") == wire.HOME.removesuffix("/v1")
    if at_home and not (key := key or os.environ.get(wire.KEY_VARIABLE, "")):
        raise ModelError(f"{url} needs an API key; set REACH_LLM_API_KEY, or REACH_LLM_BASE_URL for another server")
    settings = {
        "url_setting": "REACH_LLM_BASE_URL or `llm.base_url`",
        "key_setting": "REACH_LLM_API_KEY or `llm.api_key`",
    }
    server = Server.at(url, wire.path(url), endpoint.model, key, **settings)
    return Exchange(server, wire.headers(server.key))


def _shape(prompt: Prompt) -> str:
    return repr((prompt.reply_schema, prompt.tools))
