"""A program written against a release keeps working: the Python API, the commands, the routes and the files' keys."""

import pytest

from tests.released.surface import described, listed, surface


@pytest.fixture(scope="module")
def today():
    return surface()


def test_nothing_that_was_released_is_gone_or_changed(today):
    assert sorted(listed() - today) == []


def test_what_is_new_is_listed(today):
    assert sorted(today - listed()) == [], "Run `python -m tests.released.surface`, if these are meant to last."


@pytest.mark.parametrize(
    ("later", "breaks"),
    [
        (lambda text, user=None, key=None: None, False),
        (lambda text, user=None, *, key=None: None, False),
        (lambda text, key=None, user=None: None, True),
        (lambda text, user=None, *, key: None, True),
        (lambda text, *, user=None: None, True),
        (lambda text, user="ann": None, True),
        (lambda words, user=None: None, True),
        (lambda text, user: None, True),
        (lambda text: None, True),
    ],
)
def test_only_a_change_that_can_break_a_caller_loses_a_line(later, breaks):
    assert bool(set(described("ask", lambda text, user=None: None)) - set(described("ask", later))) == breaks
