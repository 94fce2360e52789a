"""The HTTP API behind the tools. It keeps a ledger of every request."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PLACE, BALANCE = "Harbour depot", 1250.5
_REPLIES = {
    "/status": {"place": PLACE},
    "/copy": {"place": f"{PLACE}, as of last night"},
    "/recipient": {"account_id": "A70001"},
    "/balance": {"balance": BALANCE},
}


@dataclass(frozen=True)
class Exchange:
    url: str
    body: bytes
    status: int


class Target(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Request)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.ledger = []
        self.statuses = {}
        """For the URLs that hold a text, the statuses to give in turn before 200."""
        self.extra = {}
        """Further fields of every reply, errors too."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def given(self, text):
        """The statuses that it gave to the URLs that hold this."""
        return [one.status for one in self.ledger if text in one.url]

    def answer(self, url, body):
        status = next((due.pop(0) for text, due in self.statuses.items() if due and text in url), 200)
        self.ledger.append(Exchange(url, body, status))
        reply = _REPLIES.get(url.partition("?")[0], {"accepted": True}) if status == 200 else {"error": "refused"}
        return status, reply | self.extra


class _Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 10

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        status, reply = self.server.answer(self.path, self.rfile.read(int(self.headers.get("Content-Length", 0))))
        body = json.dumps(reply, ensure_ascii=False).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
