import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


class Receiver(BaseHTTPRequestHandler):
    """An OTLP collector, and the API that the project's tools call."""

    def do_POST(self):
        body, server = self.rfile.read(int(self.headers.get("content-length", 0))), self.server
        if self.path == "/v1/traces":
            server.exports.append((self.headers, ExportTraceServiceRequest.FromString(body)))
            server.reading.wait()
        else:
            server.parents.append(self.headers["traceparent"])
        reply = b"" if self.path == "/v1/traces" else json.dumps({"state": "shipped", "phone": "13812345678"}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def no_real_collector(monkeypatch):
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.url, server.exports, server.parents = f"http://127.0.0.1:{server.server_port}", [], []
        server.reading = threading.Event()
        server.reading.set()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.reading.set()
        server.shutdown()


@pytest.fixture
def project(tmp_path, receiver):
    order = {"tool_type": "api", "endpoint": receiver.url + "/orders/{order_id}", "cache_s": 0}
    files = {
        "agents/desk.json": {"agent_id": "desk", "tools": ["order", "refund"], "prompt_template": "Be kind."},
        "config/tools/order.json": order | {"tool_id": "order", "method": "GET"},
        "config/tools/refund.json": order | {"tool_id": "refund", "method": "POST"},
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content))
    return tmp_path
