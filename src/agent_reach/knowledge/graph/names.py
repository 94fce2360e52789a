"""The entities that a name or a text stands for."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from agent_reach.knowledge.graph.facts import UNLABELLED, Node, spelling
from agent_reach.language.text import HAN

_WITHIN_A_WORD = re.compile(f"[^\\W{HAN}]{{2}}")


class Names:
    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nodes = list({node.key: node for node in nodes}.values())
        self._named: dict[str, list[Node]] = defaultdict(list)
        self._by_id: dict[str, list[Node]] = defaultdict(list)
        for node in self.nodes:
            for name in {spelling(name) for name in (node.name, *node.aliases)} - {""}:
                self._named[name].append(node)
            if "id" in node.properties:
                self._by_id[str(node.properties["id"])].append(node)

    def called(self, name: str) -> list[Node]:
        """A node's own name wins over another's alias."""
        found = self._named.get(spelling(name), [])
        return [node for node in found if node.key[1] == spelling(name)] or found

    def meant_by(self, end: Node) -> list[Node]:
        """The labelled nodes that the end of an edge may mean, by their id, name or an alias."""
        for found in (self._by_id.get(end.name, []), self.called(end.name)):
            labelled = [node for node in found if node.label != UNLABELLED or "id" in node.properties]
            if fitting := [node for node in labelled if end.label == UNLABELLED or node.key[0] == end.key[0]]:
                return fitting
        return []

    def within(self, text: str) -> list[Node]:
        """In the order of the text. A name within a longer name, or within a word, does not count."""
        plain, reached = spelling(text), 0
        found: dict[tuple[str, str], Node] = {}
        spans = self._automaton.find_matches_as_indexes(plain, overlapping=True) if self._named else []
        for _, start, end in sorted(spans, key=lambda span: (span[1], -span[2])):
            if start >= reached and stands_alone(plain, start, end):
                reached = end
                found |= {node.key: node for node in self.called(plain[start:end])}
        return list(found.values())

    @cached_property
    def _automaton(self) -> Any:
        from ahocorasick_rs import AhoCorasick, Implementation

        return AhoCorasick(list(self._named), implementation=Implementation.ContiguousNFA)


def stands_alone(text: str, start: int, end: int) -> bool:
    return not any(at and _WITHIN_A_WORD.match(text, at - 1) for at in (start, end))
