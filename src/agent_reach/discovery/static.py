"""Servers at addresses that are known beforehand."""

from collections.abc import Iterable

from agent_reach.discovery import Member


class Static:
    """Nobody need register."""

    def __init__(self, urls: Iterable[str]) -> None:
        self._urls = list(dict.fromkeys(url.strip().rstrip("/") for url in urls))

    def register(self, member: Member, is_well: bool = True) -> None:
        pass

    def deregister(self, member: Member) -> None:
        pass

    def servers(self) -> list[str]:
        return list(self._urls)

    def close(self) -> None:
        pass
