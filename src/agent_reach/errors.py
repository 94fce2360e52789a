"""Misuse, as opposed to a run that fails: that is a `Result` with a status, never an exception."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, Literal


class ReachError(Exception):
    """The base of all our errors. The message says what is wrong, where, and what to do."""


class CallError(ReachError):
    """A handler's `reach.call` gave no output. `reply` is the `Reply` that came instead."""

    def __init__(self, message: str, reply: Any) -> None:
        super().__init__(message)
        self.reply = reply


class CaseError(ReachError, ValueError):
    """Labelled requests cannot be read, or name a skill that is not registered."""


class ComplianceError(ReachError, ValueError):
    """A record or a regulation cannot be checked as it is."""


class ConfigError(ReachError, ValueError):
    """A setting, project file, skill or agent cannot be used as it is written."""


class EncoderError(ReachError):
    """A text encoder cannot be downloaded, converted or loaded."""


class KnowledgeError(ReachError):
    """The document store or the graph cannot be opened, or was given something that it cannot take."""


class MissingExtraError(ConfigError, ImportError):
    """A feature needs an extra that is not installed."""


class ModelError(ReachError):
    """The model gave no usable reply. `fault` says, as a `Reply`'s does, whether trying again may help."""

    def __init__(
        self,
        message: str,
        fault: Literal["request", "passing", "unsent"] = "request",
        retry_after_s: float | None = None,
    ) -> None:
        super().__init__(message)
        self.fault = fault
        self.retry_after_s = retry_after_s


class PlanError(ReachError, ValueError):
    """A plan was refused before anything ran."""


class RequestError(ReachError, ValueError):
    """A request is empty or too long."""


class RunError(ReachError):
    """A run does not exist, or is not in the state that the call needs."""


class NoSuchRunError(RunError):
    """There is no such run, or no such file of one."""


class NotAllowedError(RunError):
    """This person may not do that."""


class StoreError(ReachError):
    """The data folder cannot be opened or written."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest known one, or else a few to choose from."""
    names = sorted(set(known))
    if nearest := get_close_matches(word.strip().lower(), names, n=1) or get_close_matches(word, names, n=1):
        return f"did you mean {nearest[0]!r}?"
    if not names:
        return "none is defined."
    return f"use one of {', '.join(names[:20])}{', …' if len(names) > 20 else '.'}"
