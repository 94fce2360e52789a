import os
import re
import sys
from pathlib import Path

import pytest

from tests.docs.terminal import Terminal


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The reader's working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def terminal(folder, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    shell = Terminal(monkeypatch)
    yield shell
    shell.close()


@pytest.fixture
def save(folder):
    """Writes a block under a name, by default the one in its first line. A block with neither is passed over."""

    def write(block, name=None):
        if named := name or next(iter(re.findall(r"\A(?:#|--) ([\w/]+\.\w+)\n", block.text)), None):
            (folder / named).parent.mkdir(parents=True, exist_ok=True)
            (folder / named).write_text(block.text, encoding="utf-8")

    return write
