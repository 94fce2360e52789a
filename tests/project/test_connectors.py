"""A package adds a tool type, as the manual shows it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

MANUAL = (Path(__file__).parents[2] / "docs/tools/connectors.md").read_text(encoding="utf-8")


def test_an_installed_package_adds_a_tool_type(write, tmp_path):
    code, tool = (re.search(f"```{kind}\n(.*?)```", MANUAL, re.DOTALL)[1] for kind in ("python", "yaml"))
    site = tmp_path / "site"
    (info := site / "acme_reach-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme-reach\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[agent_reach.connectors]\ndisk = acme_reach:DiskToolFile\n")
    (site / "acme_reach.py").write_text(code)
    plan = json.dumps({"steps": [{"step_id": 1, "skill": "free_space"}]})
    root = write(
        {"config/tools/disk.yaml": tool, "agents/ops.yaml": "agent_id: ops\ntools: [free_space]", "p.json": plan}
    )
    path = os.pathsep.join(filter(None, (str(site), os.environ.get("PYTHONPATH"))))
    command = [sys.executable, "-m", "agent_reach", "run", "p.json", "--json"]
    printed = subprocess.check_output(command, cwd=root, env=os.environ | {"PYTHONPATH": path})
    assert json.loads(printed)["outputs"]["1"]["free_bytes"] > 0
