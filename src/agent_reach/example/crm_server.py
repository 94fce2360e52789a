"""An invented CRM behind OAuth client credentials, on this machine only: `python crm_server.py [--port N]`."""

import argparse
import base64
import json
import os
import re
import secrets
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote

CLIENT_ID = "shop"
SCOPE = "balance.read"
TOKEN_LIFE_S = 300

# As many old systems do, it gives numbers as text, and nothing in place of a zero.
BALANCES = {
    "C001": ("1280.50", "3200"),
    "C002": ("", "150"),
    "C003": ("66.00", ""),
    "C004": ("15200.00", "9800"),
    "C005": ("4310.25", "2750"),
    "C006": ("920.00", "4100"),
    "C007": ("", ""),
    "C008": ("8.80", "60"),
}


class Crm(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port: int, secret: str) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.secret = secret
        self.expiries: dict[str, float] = {}


class Handler(BaseHTTPRequestHandler):
    server: Crm

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        form = dict(parse_qsl(self.rfile.read(min(int(length), 4096) if length.isdecimal() else 0).decode("latin-1")))
        if self.path != "/oauth/token":
            self._answer(404, {"error": "not_found"})
        elif not self._is_the_client():
            self._answer(401, {"error": "invalid_client"})
        elif form.get("grant_type") != "client_credentials":
            self._answer(400, {"error": "unsupported_grant_type"})
        elif form.get("scope", SCOPE) != SCOPE:
            self._answer(400, {"error": "invalid_scope"})
        else:
            token = secrets.token_urlsafe()
            self.server.expiries[token] = time.monotonic() + TOKEN_LIFE_S
            self._answer(200, {"access_token": token, "token_type": "Bearer", "expires_in": TOKEN_LIFE_S})

    def do_GET(self) -> None:
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.server.expiries.get(token, 0) <= time.monotonic():
            self._answer(401, {"error": "invalid_token"})
        elif not (found := re.fullmatch(r"/customers/([^/]+)/balance", self.path)):
            self._answer(404, {"error": "not_found"})
        elif found[1] not in BALANCES:
            self._answer(200, {"code": 1404, "msg": "no such customer"})
        else:
            balance, points = BALANCES[found[1]]
            data = {"customer_id": found[1], "balance": balance, "points": points}
            self._answer(200, {"code": 0, "msg": "ok", "data": data})

    def _is_the_client(self) -> bool:
        try:
            pair = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        except ValueError:
            return False
        return secrets.compare_digest(unquote(pair).encode(), f"{CLIENT_ID}:{self.server.secret}".encode())

    def _answer(self, status: int, body: dict[str, Any]) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="by default, any that is free")
    port, given = parser.parse_args().port, os.environ.get("SHOP_CRM_SECRET")
    try:
        crm = Crm(port, given or secrets.token_hex(16))
    except (OSError, OverflowError) as error:
        parser.error(f"cannot listen on port {port} ({error}); choose another")
    secret = "" if given else f" SHOP_CRM_SECRET={crm.secret}"
    print("The CRM is running; Ctrl-C stops it. Where you run `reach`:")
    print(f"  export SHOP_CRM_URL=http://127.0.0.1:{crm.server_port}{secret}", flush=True)
    with crm, suppress(KeyboardInterrupt):
        crm.serve_forever()


if __name__ == "__main__":
    main()
