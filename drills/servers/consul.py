"""Consul's development agent. It keeps nothing, so after a restart everything has to register again."""

import json
from urllib.request import ProxyHandler, build_opener

from drills.servers.process import Server, free_port, program


class Consul(Server):
    def __init__(self, token=None):
        """With `token`, it refuses whoever does not show that."""
        super().__init__()
        self.token, self.url = token, f"http://127.0.0.1:{self.port}"

    def prepare(self):
        ports = {"http": self.port, "server": free_port(), "serf_lan": free_port()}
        settings = {
            "ports": ports | {"serf_wan": -1, "dns": -1, "grpc": -1},
            "disable_update_check": True,
            "connect": {"enabled": False},
            "log_level": "warn",
        }
        if self.token:
            tokens = {"master": self.token, "agent": self.token}
            settings["acl"] = {"enabled": True, "default_policy": "deny", "tokens": tokens}
        (self.home / "consul.json").write_text(json.dumps(settings))

    def command(self):
        addresses = ["-bind=127.0.0.1", "-client=127.0.0.1"]
        return [program("consul"), "agent", "-dev", "-node=reach", *addresses, "-config-file=consul.json"]

    def answers(self):
        try:
            return bool(self.get("health/service/consul?passing"))
        except OSError:
            return False

    def get(self, path):
        opener = build_opener(ProxyHandler({}))
        opener.addheaders = [("X-Consul-Token", self.token or "")]
        with opener.open(f"{self.url}/v1/{path}", timeout=10) as response:
            return json.load(response)
