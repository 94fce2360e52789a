"""What the site's generator does not check: links outside docs/, to files that are not pages, and the nav."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from manual.pages import Page, pages

CONFIG = "manual/zensical.toml"


def faults(root: Path) -> list[str]:
    known = {page.path: page for page in pages(root)}
    broken = [
        f"{page.name}:{line}: {unquote(link)}: {fault}"
        for page in known.values()
        for line, link in page.links()
        if (fault := _fault(page, link, known))
    ]
    return [*broken, *_nav_faults(root)]


def target_of(page: Page, link: str) -> Path | None:
    """`None` for a link to another site."""
    parts = urlsplit(link)
    if parts.scheme or parts.netloc:
        return None
    return (page.path.parent / unquote(parts.path)).resolve() if parts.path else page.path


def _fault(page: Page, link: str, known: dict[Path, Page]) -> str | None:
    if (target := target_of(page, link)) is None:
        return None
    if link.startswith("/") or not target.is_relative_to(page.root):
        return "write a relative link that stays in the repository"
    if not target.exists():
        return "no such file"
    anchor = unquote(urlsplit(link).fragment)
    if anchor and (target not in known or anchor not in known[target].anchors):
        return "no such heading"
    return None


def _nav_faults(root: Path) -> Iterator[str]:
    listed = set(_leaves(tomllib.loads((root / CONFIG).read_text(encoding="utf-8"))["project"]["nav"]))
    present = {page.name.removeprefix("docs/") for page in pages(root) if page.name.startswith("docs/")}
    yield from (f"docs/{name}: not in the nav; add it to {CONFIG}" for name in sorted(present - listed))
    yield from (f"{CONFIG}: the nav lists docs/{name}: no such file" for name in sorted(listed - present))


def _leaves(nav: str | list | dict) -> Iterator[str]:
    if isinstance(nav, str):
        yield nav
    else:
        for entry in nav.values() if isinstance(nav, dict) else nav:
            yield from _leaves(entry)
