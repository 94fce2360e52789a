"""Finds a skill's arguments in a request with no model, and says which words were left unread."""

from agent_reach.planning.arguments.reader import Reader
from agent_reach.planning.arguments.reading import Found, Phrase, Reading
from agent_reach.planning.arguments.request import Request

__all__ = ["Found", "Phrase", "Reader", "Reading", "Request"]
