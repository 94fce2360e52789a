"""The tests' OpenAI-compatible server as a process, which can be killed. A request's parcel id picks its script."""

import json
import re
import sys

from drills.servers.process import StandIn
from tests.llm.server import ModelServer, Say, refuse

ADVICE = "Collect it from the depot."
MALFORMED = [
    *(Say(json.dumps({"name": name, "args": "string"})) for name in ("x", "parcel_status", "redirect_parcel")),
    Say('<tool_call>{"name": "parcel_status", "arguments": {"parcel_id": "P4'),
    Say(calls=[("x", '"string"')]),
    Say(calls=[("parcel_status", '"string"')]),
    Say(calls=[("redirect_parcel", "string")]),
    Say(calls=[("parcel_status", ["P10001"])]),
    Say(calls=[("parcel_status", '{"parcel_id": "P10')], cut=True),
    Say(calls=[("parcel_status", {})]),
    Say(calls=[("parcel_status", {"parcel_id": 10001})]),
    Say(calls=[("parcel_status", {"parcel_id": "../balance"})]),
    Say(calls=[("parcel_status", {"parcel_id": "P10001", "force": True})]),
    Say(calls=[("parcel_status", {"parcel_id": "P99999"})]),
    Say(calls=[("account_balance", {"account_id": "A70001"})]),
]
"""For the parcels from P40000. The last two are an id that nobody gave, and another agent's skill."""


class Model(StandIn):
    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    def turns(self, parcel=None):
        """What it has said in loops, by its own account."""
        said = map(json.loads, (self.home / "log").read_text().splitlines())
        return [turn for turn in said if parcel in (None, turn["parcel"])]


def _script(parcel):
    """The turns before the answer, by the id's first digit."""
    status, recipient, redirect = (
        Say(calls=[(name, {"parcel_id": parcel})]) for name in ("parcel_status", "parcel_recipient", "redirect_parcel")
    )
    return {
        "2": [status, redirect],
        "3": [Say(calls=[*status.calls, *recipient.calls, ("x", {})]), status],
        "4": [MALFORMED[int(parcel[2:]) % len(MALFORMED)]],
        "5": [status] * 20,
        "6": [status, refuse("The model has gone.")],
    }.get(parcel[1], [status, recipient])


def _reply(body):
    asked = next(one["content"] for one in body["messages"] if one["role"] == "user")
    if not body.get("tools"):  # the planner
        return Say(json.dumps({"steps": [{"skill": "ask_parcels", "task": asked.rpartition("Request: ")[2]}]}))
    parcel, turn = re.search(r"P\d{5}", asked)[0], sum(one["role"] == "assistant" for one in body["messages"])
    reply = script[turn] if turn < len(script := _script(parcel)) else Say(ADVICE)
    if not isinstance(reply, Say):
        return reply
    thought = f"Turn {turn + 1} on: {asked}"
    print(json.dumps({"parcel": parcel, "thought": thought, "calls": [name for name, _ in reply.calls]}), flush=True)
    return Say(reply.text, reply.calls, reasoning=thought, cut=reply.cut, step=40)


class _OnPort(ModelServer):
    def server_bind(self):
        self.server_address = "127.0.0.1", int(sys.argv[1])
        super().server_bind()


if __name__ == "__main__":
    _OnPort(_reply).serve_forever()
