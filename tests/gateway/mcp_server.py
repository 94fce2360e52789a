"""A library's MCP server, on the official SDK: `mcp_server.py LOG [http PORT [legacy|json]]`.

It lists three tools to a page, and appends what it does to LOG.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated, Literal

import anyio
import uvicorn
from mcp import types
from mcp.server import Server
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError
from pydantic import BaseModel, Field
from starlette.responses import Response

LOG = Path(sys.argv[1])
PAGE = 3
library = MCPServer("library")


def note(event, **fields):
    with LOG.open("a") as file:
        file.write(json.dumps({"event": event, "pid": os.getpid(), **fields}) + "\n")


class Author(BaseModel):
    name: str


class Book(BaseModel):
    shelf: str
    author: Author


@library.tool(annotations=types.ToolAnnotations(read_only_hint=True, idempotent_hint=True))
def find_book(book_id: Annotated[str, Field(pattern=r"^B\d+$")], branch: Literal["east", "west"] | None = None) -> Book:
    """Find the shelf of a **book**.

    Args: are not for the router."""
    return Book(shelf=f"{branch or 'main'}-{book_id[1:]}", author=Author(name="Lu Xun"))


@library.tool()
def echo(text: str) -> dict[str, str]:
    return {"text": text}


@library.tool()
def environment() -> dict[str, object]:
    return {"env": dict(os.environ), "cwd": str(Path.cwd())}


@library.tool(structured_output=False)
def say(result: dict) -> types.CallToolResult:
    return types.CallToolResult.model_validate(result)


@library.tool()
def refuse() -> str:
    raise ToolError(f"the key {os.environ.get('LIBRARY_KEY')} may not do that")


@library.tool()
def die(times: int = 1) -> str:
    """Does its work, and dies before it can say so."""
    note("worked")
    if LOG.read_text().count("worked") <= times:
        print(f"out of memory at {os.environ.get('LIBRARY_KEY')}", file=sys.stderr, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    return "survived"


@library.tool()
async def hang() -> str:
    try:
        await anyio.sleep_forever()
    finally:
        note("cancelled")


@library.tool()
async def freeze() -> str:
    time.sleep(600)


@library.tool()
def spawn() -> int:
    """Starts a process that shares the server's pipes."""
    return subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid


@library.tool(structured_output=False)
def flood(size: int) -> str:
    return "x" * size


def odd(name, field):
    return types.Tool(name=name, input_schema={"type": "object", "properties": {"value": field}})


ODD = [
    odd("nosy", {"type": "string", "values_from": {"file": "members.csv"}, "examples": ["a"]}),
    odd("far", {"$ref": "config/settings.json"}),
    odd("crash", {}),
    odd("invalid", {}),
]


async def list_tools(context, params):
    tools, start = [*await library.list_tools(), *ODD], int((params and params.cursor) or 0)
    more = start + PAGE < len(tools)
    return types.ListToolsResult(tools=tools[start : start + PAGE], next_cursor=str(start + PAGE) if more else None)


async def call_tool(context, params):
    meta = params.meta or {}
    note("call", name=params.name, key=meta.get("agent-reach/idempotency-key"), parent=meta.get("traceparent"))
    if params.name in ("crash", "invalid"):
        raise MCPError(types.INTERNAL_ERROR if params.name == "crash" else types.INVALID_PARAMS, "no luck")
    try:
        return await library.call_tool(params.name, params.arguments or {})
    except ToolError as error:
        return types.CallToolResult(content=[types.TextContent(type="text", text=str(error))], is_error=True)


server = Server("library", on_list_tools=list_tools, on_call_tool=call_tool)


async def over_stdio():
    print("Library server 1.0", flush=True)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


def over_http(port, kind=""):
    """`rules.json`, beside the log, may give the `token` to demand, or a `status` to answer with."""
    inner = server.streamable_http_app(json_response=kind == "json")

    async def app(scope, receive, send):
        headers, file = dict(scope.get("headers", ())), LOG.with_name("rules.json")
        rules = json.loads(file.read_text()) if file.exists() else {}
        status = rules.get("status")
        if "token" in rules and headers.get(b"authorization") != f"Bearer {rules['token']}".encode():
            status = 401
        if kind == "legacy" and headers.get(b"mcp-protocol-version", b"") >= b"2026":
            status = 400
        await (Response(status_code=status) if status and scope["type"] == "http" else inner)(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", int(port)))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])


note("started")
if sys.argv[2:3] == ["http"]:
    over_http(*sys.argv[3:])
else:
    anyio.run(over_stdio)
