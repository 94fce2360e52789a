import json
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest


class Handler(BaseHTTPRequestHandler):
    """`server.reply` gives JSON, or the status, headers and body, or `None` to drop the connection."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        request = SimpleNamespace(
            method=self.command,
            path=self.path,
            query=dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True)),
            headers=dict(self.headers),
            body=self.rfile.read(int(self.headers.get("Content-Length", 0))),
            port=self.client_address[1],
        )
        self.server.seen.append(request)
        if (reply := self.server.reply(request)) is None:
            self.close_connection = True
            return
        status, headers, content = reply if isinstance(reply, tuple) else (200, {}, reply)
        content = json.dumps(content).encode() if isinstance(content, dict | list) else content
        whole = isinstance(content, bytes)
        self.send_response(status)
        for name, value in (({"Content-Length": len(content)} if whole else {"Connection": "close"}) | headers).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            for chunk in [content] if whole else content:
                self.wfile.write(chunk)

    do_GET = do_POST = do_DELETE = answer  # noqa: N815

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, address)


@pytest.fixture
def serve():
    servers = []

    def start(reply=(200, {}, b"{}"), tls=None):
        server = Server(("127.0.0.1", 0), Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.seen, server.url = [], f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        server.reply = reply if callable(reply) else lambda _: reply
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def http_tool(make_tool):
    def make(endpoint, settings=None, **fields):
        return make_tool(settings or {}, tool_type="api", endpoint=endpoint, **fields)

    return make
