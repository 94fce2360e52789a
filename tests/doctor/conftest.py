import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from drills.servers.process import free_port


@pytest.fixture
def project(tmp_path):
    """Writes a project's files, each given as text or as its document."""

    def write(settings=None, *, agents=(), tools=(), **modules):
        files = {"config/settings.yaml": settings or {"timezone": "UTC"}}
        files |= {f"agents/{agent['agent_id']}.yaml": agent for agent in agents}
        files |= {f"config/tools/{tool['tool_id']}.yaml": tool for tool in tools}
        files |= {f"{name}.py": text for name, text in modules.items()}
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return tmp_path

    return write


@pytest.fixture
def down():
    """An address at which nothing listens."""
    return f"127.0.0.1:{free_port()}"


@pytest.fixture
def hung():
    """An address that takes connections, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture
def api():
    """A web API and a chat model. Its `ledger` has every request."""

    class Handler(BaseHTTPRequestHandler):
        def serve(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.ledger.append((self.command, self.path))
            status, body = 200, {"answer": "fine"}
            if self.path.startswith("/v1/"):
                body = {"choices": [{"message": {"role": "assistant", "content": "OK"}, "finish_reason": "stop"}]}
                status = 200 if self.headers["Authorization"] == "Bearer right-key" else 401
            elif self.path.startswith("/broken"):
                status = 503
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        do_GET = do_POST = do_DELETE = serve  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.ledger, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
