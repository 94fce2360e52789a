"""What keeps a whole run short."""

import gc
from collections import Counter

import pytest

_KEY = "reach/seconds"
_LONG = 0.015
"""A file that took more than this share of the last run must not be left for the end, when other workers are idle."""
_seconds = Counter()


def pytest_collection():
    gc.disable()


def pytest_collection_finish():
    """Collecting has imported every library. Without this, each full garbage collection walks them all again."""
    gc.collect()
    gc.freeze()
    gc.enable()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Workers take the long files first. The other files, and the tests in every file, stay in their random order."""
    if seconds := getattr(config, "workerinput", {}).get(_KEY):
        least = _LONG * sum(seconds.values())
        long = {file: spent for file, spent in seconds.items() if spent > least}
        items.sort(key=lambda item: -long.get(_file(item), 0))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput[_KEY] = _remembered(node.config)


def pytest_runtest_logreport(report):
    _seconds[_file(report)] += report.duration


def pytest_terminal_summary(config):
    if config.pluginmanager.has_plugin("dsession") and hasattr(config, "cache"):
        config.cache.set(_KEY, _remembered(config) | _seconds)


def _remembered(config):
    return config.cache.get(_KEY, {}) if hasattr(config, "cache") else {}


def _file(test):
    return test.nodeid.partition("::")[0]
