"""A small order portal on loopback, which notes every connection and request."""

import json
import threading
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

USER, PASSWORD = "clerk-ann", "p@ss w0rd/42"
HEAD = """<!doctype html><meta charset=utf-8><link rel=icon href="data:,">
<style>body { font: 18px sans-serif; margin: 2em } td { padding: .4em 1em; border-bottom: 1px solid #ccc }</style>"""
WAYS = ("image", "script", "frame", "fetch", "hop", "socket", "worker", "service", "beacon", "popup")
LEAKY = """<button onclick="leak()">Go</button><script>
const other = "http://OTHER/";
const ended = target => new Promise(end => target.onload = target.onerror = target.onmessage = end);
const added = (tag, way) =>
  ended(document.body.appendChild(Object.assign(document.createElement(tag), {src: other + way})));
const popup = async () => {
  const opened = open(other + "popup");
  for (;;) try { opened.document; await new Promise(end => setTimeout(end, 20)) } catch { return }
};
const service = async () => {
  await navigator.serviceWorker.register("/service.js");
  (await navigator.serviceWorker.ready).active.postMessage("");
  await ended(navigator.serviceWorker);
};
const call = async () => {
  const peer = new RTCPeerConnection({iceServers: [{urls: "stun:UDP"}]});
  peer.createDataChannel("");
  await peer.setLocalDescription();
  await new Promise(end => setTimeout(end, 500));
};
async function leak() {
  navigator.sendBeacon(other + "beacon");
  await Promise.allSettled([
    popup(), added("img", "image"), added("script", "script"), added("iframe", "frame"), fetch(other + "fetch"),
    fetch("/away"), ended(new WebSocket("ws://OTHER/socket")), ended(new Worker("/worker.js")), service(), call(),
  ]);
  document.body.insertAdjacentHTML("beforeend", "<p id=done>Tried</p>");
}</script>"""
PAGES = {
    "/login": """<h1>Order portal</h1><form method=post action=/login>
        <input id=user name=user> <input id=password name=password type=password> <button>Sign in</button></form>""",
    "/link": '<a href="http://OTHER/link">Elsewhere</a>',
    "/leaky": LEAKY,
    "/note": """<form method=post action=/note><input name=title><textarea name=body></textarea>
        <select name=kind><option>Plain<option value=u>Urgent</select><button>Save</button></form>""",
    "/worker.js": 'fetch("http://OTHER/worker").finally(() => postMessage(""))',
    "/service.js": 'onmessage = event => fetch("http://OTHER/service").finally(() => event.source.postMessage(""))',
    "/memory": "<p id=seen></p><script>seen.innerText = document.cookie + (localStorage.n ?? '') + '.';"
    "document.cookie = 'n=1'; localStorage.n = 1</script>",
}


class Site(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.other = self.udp = ""
        self.released = threading.Event()
        self.reset()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self):
        self.connections, self.paths, self.posts, self.orders = 0, [], [], ["A1", "A10", "drop", "fail", "hang"]

    def handle_error(self, request, client_address):
        """Browsers hang up as they like."""

    def stop(self):
        self.released.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def setup(self):
        self.server.connections += 1
        super().setup()

    def log_message(self, *_):
        pass

    def answer(self, body="", status=200, **headers):
        script = self.path.endswith(".js")
        body = body.replace("OTHER", self.server.other).replace("UDP", self.server.udp)
        content = (body if script else HEAD + body).encode()
        self.send_response(status)
        kind = "text/javascript" if script else "text/html"
        for name, value in {"Content-Type": kind, "Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def do_GET(self):
        url = urlsplit(self.path)
        self.server.paths.append(url.path)
        if url.path == "/away":
            self.answer(status=302, Location=f"http://{self.server.other}/hop")
        elif url.path.startswith("/status/"):
            self.answer("No", int(url.path.removeprefix("/status/")))
        elif url.path.startswith("/echo/"):
            seen = [[unquote(part) for part in url.path.split("/")[2:]], parse_qsl(url.query, keep_blank_values=True)]
            self.answer(f"<pre>{escape(json.dumps(seen))}</pre>")
        elif url.path == "/orders":
            self.answer(self.orders())
        else:
            self.answer(PAGES.get(url.path, "Nothing"))

    def orders(self):
        rows = "".join(
            f"<tr><td>{escape(order)}<td class=state>Shipped<td><a href=/orders/{index}>Details</a><td>"
            f"<form method=post action=/refund onsubmit=\"return confirm('Sure?')\">"
            f"<button name=row value={index}>Refund</button></form>"
            for index, order in enumerate(self.server.orders)
        )
        return f"<h1>Orders</h1><table>{rows}</table>"

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode(), keep_blank_values=True))
        self.server.paths.append(self.path)
        self.server.posts.append(form)
        order = self.server.orders[int(form["row"])] if "row" in form else None
        if self.path == "/login":
            welcome = f"<p id=hello>Hello {form['user']}, your password is {escape(form['password'])}</p>"
            self.answer(welcome + self.orders() if form == {"user": USER, "password": PASSWORD} else "Wrong")
        elif order == "hang":
            self.server.released.wait()
        elif order == "drop":
            self.close_connection = True
        else:
            self.answer("<p id=done>Done</p>", 503 if order == "fail" else 200)
