"""What a row starts. All of it is stopped when the row ends."""

import json
import secrets
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import httpx2

from drills.checklist.model import Model
from drills.checklist.target import Target
from drills.servers.ours import ReachNode, ReachServe

PROJECT = Path(__file__).parent / "project"
_PATIENCE_S = 180


def until(condition, what, within_s=_PATIENCE_S):
    gives_up = time.monotonic() + within_s
    while not (found := condition()):
        if time.monotonic() > gives_up:
            raise TimeoutError(f"waited {within_s} s until {what}")
        time.sleep(0.1)
    return found


def reach_command(alterations):
    """The product as it is, unless there are some."""
    if not alterations:
        return [sys.executable, "-m", "agent_reach"]
    return [sys.executable, "-P", str(Path(__file__).with_name("alterations.py")), ",".join(alterations)]


class Stage(ExitStack):
    def __init__(self, options, removed):
        super().__init__()
        self.options, self.alterations = options, [removed] if removed else []
        self.target = self.enter_context(Target())

    def model(self):
        return self.enter_context(Model())

    def serve(self, *, model=None, tool_url=None, routes=True, **settings):
        """`settings` are those under `server`. With no `routes`, the project has no agent, and needs no encoder."""
        variables = {"DRILL_TARGET_URL": self.target.url, "DRILL_TOOL_URL": tool_url or self.target.url}
        variables |= {"REACH_LLM_BASE_URL": model.url, "REACH_LLM_MODEL": "scripted"} if model else {}
        server = Serve(variables, settings, self.alterations, routes)
        self.callback(server.http.close)
        return self.enter_context(server)

    def node(self, project, agent, token, *options, alterations=(), **variables):
        variables |= {"REACH_NODE_TOKEN": token, "DRILL_TARGET_URL": self.target.url}
        node = Node(project, agent, *options, variables=variables)
        node.alterations = [*self.alterations, *alterations]
        return self.enter_context(node)


class _Watched:
    def reach(self, *arguments):
        return [*reach_command(self.alterations), *arguments, "--project", str(self.home / "project")]

    @property
    def log(self):
        """Its standard output and error."""
        return (self.home / "log").read_text(encoding="utf-8", errors="replace")

    @property
    def is_alive(self):
        return self.process.poll() is None


class Node(_Watched, ReachNode):
    pass


class Serve(_Watched, ReachServe):
    """With an admin's client."""

    def __init__(self, variables, settings, alterations, routes):
        token = secrets.token_urlsafe(24)
        super().__init__(PROJECT, variables | {"REACH_API_TOKEN": token})
        self._settings, self.alterations, self._routes = settings, alterations, routes
        headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx2.Client(base_url=f"{self.url}/v1/", headers=headers, timeout=_PATIENCE_S, trust_env=False)

    def prepare(self):
        super().prepare()
        project = self.home / "project"
        with (project / "config/settings.yaml").open("a") as file:
            file.write(f"server: {json.dumps(self._settings)}\n")
        for path in [] if self._routes else list(project.glob("agents/*")) + list(project.glob("config/tools/*")):
            path.unlink()

    def send(self, method, path, **how):
        response = self.http.request(method, path, **how)
        if response.is_error:
            raise RuntimeError(f"{method} {path} answered {response.status_code} {response.text[:300]}")
        return response.json()

    def get(self, path, **params):
        return self.send("GET", path, params=params)

    def ask(self, text, **more):
        return self.send("POST", "runs", json={"input": text, **more})

    def call(self, skill, **params):
        """A plan of one step."""
        return self.send("POST", "runs", json={"plan": {"steps": [{"step_id": 1, "skill": skill, "params": params}]}})

    def loop(self, task, **more):
        """Straight to the ReAct loop of the agent `parcels`."""
        plan = {"goal": task, "steps": [{"step_id": 1, "skill": "ask_parcels"}]}
        return self.send("POST", "runs", json={"plan": plan, **more})

    def approved(self, result):
        if result["status"] != "needs_approval":
            return result
        return self.send("POST", f"runs/{result['run_id']}/approve", json={"seen": result["proposal"]})

    def events(self, result):
        return self.get(f"runs/{result['run_id']}/events", limit=200)["items"]

    def replicas(self, agent_id):
        return sum(one["replicas"] or 0 for one in self.get("agents")["items"] if one["agent_id"] == agent_id)

    def check(self, name, pdf, regulation):
        """A compliance check, once its steps have ended."""
        self.send("PUT", f"regulations/{name}.txt", content=regulation.encode())
        check = self.send("POST", "checks", params={"regulation": name, "name": f"{name}.pdf"}, content=pdf)
        until(lambda: self.get(f"runs/{check['run_id']}", wait=10)["status"] != "running", f"{name} is checked", 600)
        return self.get(f"checks/{check['check_id']}")
