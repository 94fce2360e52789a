"""`reach serve` and `reach node`, each a process with a copy of the project, and so a data folder, of its own."""

import shutil
import sys
from pathlib import Path

import httpx2

from drills.servers.process import Server

_UNCOPIED = shutil.ignore_patterns("__pycache__", ".reach")


class _Ours(Server):
    def __init__(self, project, variables=None):
        """The project's settings can read `variables`."""
        super().__init__()
        self._project, self._variables = Path(project), dict(variables or {})

    def prepare(self):
        shutil.copytree(self._project, self.home / "project", ignore=_UNCOPIED)

    def environment(self):
        return self._variables

    def reach(self, *arguments):
        return [sys.executable, "-m", "agent_reach", *arguments, "--project", str(self.home / "project")]


class ReachServe(_Ours):
    """Its settings can read its own address in `REACH_ADVERTISE_URL`."""

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def command(self):
        return self.reach("serve", "--port", str(self.port))

    def environment(self):
        return {"REACH_ADVERTISE_URL": self.url} | super().environment()

    def answers(self):
        try:
            return httpx2.get(f"{self.url}/readyz", timeout=3, trust_env=False, verify=False).status_code == 200
        except httpx2.TransportError:
            return False

    def issue(self, user, *roles):
        """A new token."""
        command = self.reach("token", "issue", user, "--role", ",".join(roles))
        return self.run(command).strip()


class ReachNode(_Ours):
    """It listens nowhere, so ask a server whether it has joined."""

    def __init__(self, project, agent, *options, variables=None):
        super().__init__(project, variables)
        self._arguments = agent, *options

    def command(self):
        return self.reach("node", *self._arguments)

    def answers(self):
        return True
