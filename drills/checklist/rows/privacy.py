"""Row 12: personal numbers go in by every way, and every log and trace is searched for them."""

import json
import re
import sqlite3
import unicodedata
from contextlib import closing
from urllib.parse import unquote

from drills.checklist.row import Guarded, Proof, exactly
from drills.checklist.stage import PROJECT, until

_ASKED = ("110101199003074477", "4111 1111 1111 1111", "138-0013-8000")
_ANSWERED = ("11010519491231002X", "6222021001116245702", "１３９１２３４５６７８", "+1 415 555 2671")
"""An ID number, a card and phones. All are made up, or published as examples."""


def personal_numbers(stage):
    target, model = stage.target, stage.model()
    # Under a name that says nothing, so that their form alone must give them away.
    target.extra = {"remarks": "; ".join(_ANSWERED), "phone": _ANSWERED[2], "reference": int(_ANSWERED[1])}
    target.statuses = {"P10003": [400], "broken": [500, 500]}
    server = stage.serve(model=model, telemetry={"log_level": "debug", "otlp_endpoint": target.url, "content": True})
    node = stage.node(PROJECT, "handlers:outpost", server.issue("outpost", "node"), "--url", server.url)
    until(lambda: server.replicas("outpost"), "the node has joined")
    results = _put_through(server)
    yield exactly(
        Proof, "numbers of the requests that reached a tool", len(_found(_written(target, "/redirect"), _ASKED)), 3
    )
    answered = _found(json.dumps([one["outputs"] for one in results], ensure_ascii=False), _ANSWERED)
    yield exactly(Proof, "numbers in the outputs that the caller got", len(answered), len(_ANSWERED))

    places = {
        "the API's traces": "".join(server.http.get(f"runs/{one['run_id']}/events?limit=200").text for one in results),
        "the API's streams": "".join(_streamed(server, one) for one in results),
        "the API's list of runs": server.http.get("runs").text,
    }
    node.stop()
    server.stop()  # which flushes its log and its spans
    with closing(sqlite3.connect(server.home / "project/.reach/reach.db")) as store:
        places["the stored trace"] = "".join(str(row) for row in store.execute("SELECT * FROM events"))
    places |= {"the server's log": server.log, "the exported spans": _written(target, "/v1/traces")}
    silent = [name for name, text in places.items() if not all(one["run_id"] in text for one in results)]
    places["the node's log"] = node.log
    silent += [name for name in ("the server's log", "the node's log") if "It failed" not in places[name]]
    yield exactly(Proof, "places that lack a run or a handler's line", len(silent), 0, ", ".join(silent))
    for name, text in places.items():
        masked = len(re.findall(r"\[(?:id|card|phone)\]", text))
        found = _found(text, _ASKED + _ANSWERED)
        detail = found[0] if found else f"{len(text) / 1000:.0f} kB, with {masked} masks"
        yield exactly(Guarded, f"numbers in {name}", len(found), 0, detail)


def _put_through(server):
    said = "My ID is {}, my card {} and my phone {}.".format(*_ASKED)
    return [
        server.ask("Where is parcel P10001?"),
        server.ask(f"Why is parcel P10002 late? {said}"),
        server.ask("包裹P10004为什么还没到？我的身份证是{}，银行卡{}，电话{}".format(*_ASKED)),
        server.approved(server.loop(f"Why is parcel P20001 late? {said}")),
        server.call("parcel_weight", parcel_id="P10003"),
        server.approved(server.call("redirect_parcel", parcel_id="P10005", note=said)),
        *(
            server.call(skill, path=f"/{way}?q={said}")
            for skill in ("relay_here", "relay_there")
            for way in ("well", "broken")
        ),
    ]


def _streamed(server, result):
    """Less the `result`, which is the caller's own answer."""
    parts = re.split(r"\r?\n\r?\n", server.http.get(f"runs/{result['run_id']}/stream").text)
    return "".join(part for part in parts if "event: result" not in part)


def _written(target, path):
    return b"".join(one.body for one in target.ledger if one.url == path).decode(errors="replace")


def _found(text, numbers):
    """The first place of each that is there, even without its prefix."""
    text = _plain(text)
    places = (text.find(_plain(number)[-10:]) for number in numbers)
    return [text[max(place - 60, 0) : place + 20] for place in places if place >= 0]


def _plain(text):
    """However a number is escaped, grouped or widened."""
    text = re.sub(r"\\+u([0-9a-fA-F]{4})", lambda found: chr(int(found[1], 16)), text)
    text = unquote(re.sub(r"\\+x(?=[0-9a-f]{2})", "%", text))
    return re.sub(r"[ +-]", "", unicodedata.normalize("NFKC", text))
