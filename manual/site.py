"""The site: a copy of docs/, built by Zensical."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from manual.links import CONFIG, target_of
from manual.pages import Page, pages

BUILD = "build/manual"
_FETCHED = re.compile(r"""(?:\bsrc=|<link\b[^>]*\bhref=|\burl\(|@import )["']?((?:https?:)?//[^"')\s>]+)""")


def build(root: Path) -> list[str]:
    """Gives the faults."""
    folder = root / BUILD
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(root / "docs", folder / "docs")
    shutil.copy(root / CONFIG, folder)
    for page in pages(root):
        if page.name.startswith("docs/"):
            (folder / page.name).write_text(self_contained(page), encoding="utf-8")
    if subprocess.run([sys.executable, "-m", "zensical", "build", "--strict"], cwd=folder).returncode:
        return ["Zensical refused the site; its warnings are above"]
    return fetches(folder / "site")


def self_contained(page: Page) -> str:
    """A link that leaves docs/ would be dead on the site, so there it gives the file's path."""
    text = page.text
    for _, link in page.links():
        if (target := target_of(page, link)) and not target.is_relative_to(page.root / "docs"):
            path = target.relative_to(page.root).as_posix()
            text = re.sub(rf"\[([^\[\]]*)\]\({re.escape(link)}\)", rf"\1 (`{path}` in the repository)", text)
    return text


def fetches(site: Path) -> list[str]:
    return [
        f"{path.relative_to(site)} would fetch {url}; keep a copy in docs/"
        for path in sorted([*site.rglob("*.html"), *site.rglob("*.css")])
        for url in _FETCHED.findall(path.read_text(encoding="utf-8"))
    ]
