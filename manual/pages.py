"""The repository's Markdown, read as a git host reads it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

ROOT = Path(__file__).parent.parent
_PLACES = ("*.md", "docs/**/*.md", "deploy/**/*.md", "examples/**/*.md", "drills/**/*.md", "benchmarks/**/*.md")
_PARSER = MarkdownIt("commonmark").enable("table")
_HTML_LINK = re.compile(r"""\b(?:href|src)=["']([^"']+)""")


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str

    def __str__(self) -> str:
        return f"{self.page}:{self.line}"


@dataclass(frozen=True)
class Page:
    root: Path
    name: str
    """Its path from the root."""

    @property
    def path(self) -> Path:
        return self.root / self.name

    @cached_property
    def text(self) -> str:
        return self.path.read_text(encoding="utf-8")

    @cached_property
    def _tokens(self) -> list[Token]:
        return _PARSER.parse(self.text)

    def blocks(self, *languages: str) -> list[Block]:
        """Fenced blocks in these languages, or in any."""
        fences = (token for token in self._tokens if token.type == "fence")
        found = (Block(self.name, one.map[0] + 1, one.info.strip(), one.content) for one in fences)
        return [block for block in found if not languages or block.language in languages]

    def inline_code(self) -> list[Block]:
        return [Block(self.name, line, "", one.content) for line, one in self._inline() if one.type == "code_inline"]

    def links(self) -> Iterator[tuple[int, str]]:
        """Each with the line where its paragraph starts."""
        for line, token in self._inline():
            if token.type in ("link_open", "image"):
                yield line, str(token.attrs.get("href", token.attrs.get("src")))
            elif token.type in ("html_inline", "html_block"):
                yield from ((line, target) for target in _HTML_LINK.findall(token.content))

    @cached_property
    def anchors(self) -> set[str]:
        seen, anchors = Counter(), set()
        for opening, heading in zip(self._tokens, self._tokens[1:], strict=False):
            if opening.type == "heading_open":
                title = "".join(part.content for part in heading.children if part.type in ("text", "code_inline"))
                slug = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
                anchors.add(f"{slug}-{seen[slug]}" if seen[slug] else slug)
                seen[slug] += 1
        return anchors

    def _inline(self) -> Iterator[tuple[int, Token]]:
        line = 1
        for token in self._tokens:
            line = token.map[0] + 1 if token.map else line
            yield from ((line, part) for part in token.children or [token])


def pages(root: Path = ROOT) -> list[Page]:
    found = {path.relative_to(root) for place in _PLACES for path in root.glob(place)}
    ours = (path for path in found if not any(part.startswith(".") or part == "node_modules" for part in path.parts))
    return [Page(root, path.as_posix()) for path in sorted(ours)]
