import shutil
import subprocess

import pytest

from tests.node.wire import ROOT


@pytest.fixture(scope="session")
def node_js(tmp_path_factory):
    """A copy of the Node.js example, with its one package."""
    if not shutil.which("npm"):
        pytest.skip("Node.js is not installed")
    folder = shutil.copytree(ROOT / "examples/node-js", tmp_path_factory.mktemp("node") / "example")
    options = ("--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline")
    subprocess.run(["npm", "install", *options], cwd=folder, check=True, timeout=300)
    return folder
