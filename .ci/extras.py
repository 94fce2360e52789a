"""Run where the wheel has no extras: each feature that needs one must name the command that installs it."""

import json
import subprocess
import sys
from importlib.metadata import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

SETTINGS, AGENT, TOOL = "config/settings.yaml", "agents/a.yaml", "config/tools/t.yaml"
ASK = ["ask", "hello"]
HANDLER = {
    "h.py": "from agent_reach import AgentNode, Skill\n"
    "def h(context, payload): return {}\n"
    "agent = AgentNode(agent_id='a', handler=h, skills=[Skill(name='greet', description='Say hello')])\n",
    AGENT: "{agent_id: a, handler: 'h:h', skills: [{name: greet, description: Say hello}]}",
}
PAGE = "{tool_id: t, tool_type: browser, effect: read, hosts: ['127.0.0.1:1'], steps: [{open: 'http://127.0.0.1:1'}]}"
USES = {
    "a2a": (ASK, {AGENT: "{agent_id: a, a2a: {url: 'http://127.0.0.1:1'}}"}),
    "browser": (
        ASK,
        HANDLER | {TOOL: PAGE},
    ),
    "coder": (ASK, {AGENT: "{agent_id: a, builtin: coder}"}),
    "compliance": (["demo", "compliance"], {}),
    "graph": (ASK, {AGENT: "{agent_id: a, builtin: graph_kg}"}),
    "knowledge": (["search", "leave"], HANDLER),
    "mcp": (ASK, {AGENT: "{agent_id: a, mcp: {command: 'true'}}"}),
    "mysql": (ASK, {SETTINGS: "databases: {d: 'mysql://127.0.0.1:1/d'}"}),
    "node": (["node", "h:agent", "--url", "ws://127.0.0.1:1"], HANDLER),
    "plot": (
        ["eval", "c.jsonl", "--plot", "p.png"],
        HANDLER | {"c.jsonl": json.dumps({"text": "hi", "skill": "greet"})},
    ),
    "rabbitmq": (["node", "h:agent", "--url", "amqp://127.0.0.1:1"], HANDLER),
    "redis": (ASK, HANDLER | {SETTINGS: "context_store_url: redis://127.0.0.1:1"}),
    "server": (["serve", "--port", "0"], HANDLER),
}
SERVED = {
    "otel": (
        ["serve", "--port", "0"],
        HANDLER | {SETTINGS: "server: {telemetry: {otlp_endpoint: 'http://127.0.0.1:1'}}"},
    )
}
"""These are reached only once `server` is installed."""
BROUGHT = {"postgres"}
"""DBOS installs this one's driver in any case."""


def fault(extra, words, files):
    with TemporaryDirectory() as project:
        for name, text in files.items():
            Path(project, name).parent.mkdir(parents=True, exist_ok=True)
            Path(project, name).write_text(text, encoding="utf-8")
        command = ["env", "REACH_NODE_TOKEN=t", sys.executable, "-m", "agent_reach", *words]
        done = subprocess.run(command, cwd=project, capture_output=True, text=True, timeout=300)
    if done.returncode != 2 or f'pip install ".[{extra}]"' not in done.stderr or "Traceback" in done.stderr:
        return f"{extra}: `reach {' '.join(words)}` exited with {done.returncode}:\n{done.stdout}{done.stderr}"
    return None


if untried := set(metadata("agent-reach-runtime").get_all("Provides-Extra")) - {*USES, *SERVED, *BROUGHT}:
    sys.exit(f"No use of these extras is listed: {sorted(untried)}")
uses = SERVED if "--with-server" in sys.argv else USES
sys.exit("\n".join(filter(None, (fault(extra, *use) for extra, use in uses.items()))) or None)
