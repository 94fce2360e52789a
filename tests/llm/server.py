"""A model server on loopback that speaks OpenAI's protocol or Anthropic's, and is as strict about history as they are.

with ModelServer(Say("hello"), Say(calls=[("find", {"id": 1})])) as server:
    model = connect(Endpoint(model="mock", base_url=server.url))
"""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    """A reply, streamed in pieces of `step` characters if the request asks for a stream."""

    text: str = ""
    calls: list = field(default_factory=list)
    """Each is (name, arguments). Arguments that are a string go as they are."""
    reasoning: str = ""
    reasoning_field: str = "reasoning_content"
    cut: bool = False
    usage: tuple | None = (11, 7)
    step: int = 3
    extra: dict = field(default_factory=dict)


@dataclass
class Raw:
    """A body as it is: JSON, or else text."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Events:
    """A stream as it is. With `hang`, only keep-alive lines follow, until the client leaves."""

    events: list
    hang: bool = False


def refuse(message, status=400, **headers):
    return Raw({"error": {"message": message}}, status, {k.replace("_", "-"): v for k, v in headers.items()})


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


class ModelServer(ThreadingHTTPServer):
    """Gives `replies` in turn, the last one again and again. One that is callable is given the request's body.

    `rule(body)` is asked first, and a reply from it uses up no turn.
    """

    def __init__(self, *replies, rule=None, key=None):
        super().__init__(("127.0.0.1", 0), _Request)
        self.replies, self.rule, self.key = list(replies), rule, key
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"
        self.requests, self.headers, self.ports = [], [], set()
        self.pages = {}
        self.left = threading.Event()
        self.stopping = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def reply_to(self, path, headers, body):
        self.requests.append(body)
        self.headers.append(headers)
        given = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        if path not in ("/v1/chat/completions", "/v1/messages", "/v1/embeddings"):
            return Raw("404 page not found", 404)
        if self.key and given != self.key:
            return refuse(f"Incorrect API key provided: {given}", 401)
        check = {"/v1/messages": _anthropic_fault, "/v1/chat/completions": _openai_fault}.get(path)
        if fault := check and check(body):
            return refuse(fault)
        if reply := self.rule and self.rule(body):
            return reply
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        return reply(body) if callable(reply) else reply


class _Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self._raw(Raw(self.server.pages[self.path]) if self.path in self.server.pages else Raw("not found", 404))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.ports.add(self.client_address[1])
        reply = self.server.reply_to(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        if isinstance(reply, Say):
            reply = (_anthropic if self.path == "/v1/messages" else _openai)(reply, body)
        (self._raw if isinstance(reply, Raw) else self._events)(reply)

    def _raw(self, reply):
        text = isinstance(reply.body, str)
        data = (reply.body if text else json.dumps(reply.body)).encode()
        kind = "text/html" if text else "application/json"
        self._head(reply.status, {"Content-Type": kind, "Content-Length": len(data), **reply.headers})
        self.wfile.write(data)

    def _events(self, reply):
        self._head(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        try:
            for event in reply.events:
                name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
                self._chunk(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n")
            while reply.hang and not self.server.stopping.wait(0.01):
                self._chunk(": keep-alive\n\n")
            self._chunk("")
        except ConnectionError:
            self.server.left.set()

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _chunk(self, text):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(text.encode()), text.encode()))

    def log_message(self, *arguments):
        pass


def _pieces(text, say):
    return [text[start : start + say.step] for start in range(0, len(text), say.step)]


def _written(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def _openai(say, body):
    finish = "length" if say.cut else "tool_calls" if say.calls else "stop"
    usage = say.usage and {"prompt_tokens": say.usage[0], "completion_tokens": say.usage[1]}
    calls = [
        {"id": f"call_{n}", "type": "function", "function": {"name": name, "arguments": _written(arguments)}}
        for n, (name, arguments) in enumerate(say.calls)
    ]
    if not body.get("stream"):
        message = {"role": "assistant", "content": say.text or None, "tool_calls": calls or None}
        message |= {say.reasoning_field: say.reasoning} if say.reasoning else {}
        return Raw({"choices": [{"index": 0, "message": message, "finish_reason": finish}], "usage": usage} | say.extra)
    events = [chunk(role="assistant", content="")]
    events += [chunk(**{say.reasoning_field: piece}) for piece in _pieces(say.reasoning, say)]
    events += [chunk(content=piece) for piece in _pieces(say.text, say)]
    for n, call in enumerate(calls):
        events.append(chunk(tool_calls=[call | {"index": n, "function": call["function"] | {"arguments": ""}}]))
        for piece in _pieces(call["function"]["arguments"], say):
            events.append(chunk(tool_calls=[{"index": n, "function": {"arguments": piece}}]))
    events.append(chunk(finish))
    if usage and body.get("stream_options"):
        events.append({"choices": [], "usage": usage})
    return Events([*(event | say.extra for event in events), "[DONE]"])


def _anthropic(say, body):
    reason = "max_tokens" if say.cut else "tool_use" if say.calls else "end_turn"
    read, written = say.usage or (0, 0)
    blocks = [{"type": "thinking", "thinking": say.reasoning, "signature": "signed"}] if say.reasoning else []
    blocks += [{"type": "text", "text": say.text}] if say.text else []
    blocks += [{"type": "tool_use", "id": f"toolu_{n}", "name": c[0], "input": c[1]} for n, c in enumerate(say.calls)]
    message = {"type": "message", "role": "assistant", "content": [], "usage": {"input_tokens": read}}
    if not body.get("stream"):
        usage = {"input_tokens": read, "output_tokens": written}
        return Raw(message | {"content": blocks, "stop_reason": reason, "usage": usage})
    events = [{"type": "message_start", "message": message}, {"type": "ping"}]
    for index, block in enumerate(blocks):
        parts = {name: block[name] for name in ("thinking", "signature", "text", "input") if name in block}
        empty = {name: {} if name == "input" else "" for name in parts}
        events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
        for name, value in parts.items():
            kind, key = ("input_json_delta", "partial_json") if name == "input" else (f"{name}_delta", name)
            for piece in _pieces(_written(value), say):
                events.append({"type": "content_block_delta", "index": index, "delta": {"type": kind, key: piece}})
        events.append({"type": "content_block_stop", "index": index})
    events.append({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": written}})
    return Events([*events, {"type": "message_stop"}])


def _name_fault(names):
    return next((f"Invalid name {name!r}" for name in names if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name)), None)


def _is_object(text):
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


def _openai_fault(body):
    waiting, names = [], [tool["function"]["name"] for tool in body.get("tools", ())]
    for message in body["messages"]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return "messages with role 'tool' must be a response to a preceding message with 'tool_calls'"
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        for call in message.get("tool_calls", ()):
            if not call["id"] or call["id"] in waiting or not _is_object(call["function"]["arguments"]):
                return "invalid tool call in messages"
            waiting.append(call["id"])
            names.append(call["function"]["name"])
    if body.get("response_format", {}).get("type") == "json_object" and "json" not in str(body["messages"]).lower():
        return "'messages' must contain the word 'json' in some form"
    return "'tool_calls' must be followed by tool messages" if waiting else _name_fault(names)


def _anthropic_fault(body):
    waiting, used = [], []
    for number, message in enumerate(body["messages"]):
        blocks = message["content"]
        if message["role"] != ("user", "assistant")[number % 2] or not blocks:
            return "messages: roles must alternate, and have content"
        if [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"] != waiting:
            return "messages: each tool_use must have its tool_result in the next message"
        if any(block.get("text") == "" or block.get("signature", "signed") != "signed" for block in blocks):
            return "messages: a block is empty, or has a bad signature"
        calls = [block for block in blocks if block["type"] == "tool_use"]
        waiting, used = [call["id"] for call in calls], used + calls
    if len({call["id"] for call in used}) < len(used) or not all(isinstance(call["input"], dict) for call in used):
        return "messages: tool_use ids must be unique, and each input an object"
    if waiting or (used and "tools" not in body) or "max_tokens" not in body:
        return "a tool_result, tools or max_tokens is missing"
    return _name_fault([one["name"] for one in (*used, *body.get("tools", ()))])
