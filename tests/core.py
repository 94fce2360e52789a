"""`pytest --core` runs the tests that need no extra and no other program: only the package and the `test` group."""

import pytest

_CORE = [
    "answers",
    "center",
    "contracts",
    "dispatch",
    "execution",
    "language",
    "learning",
    "llm",
    "masking",
    "planning",
    "policy",
    "registry",
    "routing",
]
"""Folders and files under tests/."""


def pytest_addoption(parser):
    parser.addoption("--core", action="store_true", help="run only the tests that need no extra and no server")


@pytest.hookimpl(tryfirst=True)
def pytest_ignore_collect(collection_path, config):
    if not config.option.core:
        return None
    core = [config.rootpath / "tests" / name for name in _CORE]
    wanted = any(collection_path.is_relative_to(path) or path.is_relative_to(collection_path) for path in core)
    return None if wanted else True
