"""Puts texts and files into the archive. A source is stored whole or not at all, so being cut short loses nothing."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from agent_reach import extras
from agent_reach.contracts.knowledge import Ingested
from agent_reach.errors import KnowledgeError
from agent_reach.knowledge.archive import Archive
from agent_reach.knowledge.catalog import Entry
from agent_reach.knowledge.documents import MAX_BYTES, MAX_CHARS, SUFFIXES, Page, read_pages
from agent_reach.knowledge.passages import passages

_LEFT_BEHIND = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")
"""By editors, archivers and file browsers."""


def checked_texts(texts: Iterable[Mapping[str, Any]]) -> list[tuple[str, str]]:
    found: dict[str, str] = {}
    for number, given in enumerate(texts, 1):
        key, text = (given.get("id"), given.get("text")) if isinstance(given, Mapping) else (None, None)
        if not isinstance(key, str | int) or key == "" or not isinstance(text, str):
            raise KnowledgeError(f'text {number} must be {{"id": a name, "text": a string}}; nothing was added')
        if not text.strip() or len(text) > MAX_CHARS:
            raise KnowledgeError(f"text {key!r} must have from 1 to {MAX_CHARS:,} characters; nothing was added")
        if found.setdefault(storable(str(key)), storable(text)) != storable(text):
            raise KnowledgeError(f"two texts have the id {key!r}; give each its own. Nothing was added")
    return list(found.items())


def storable(text: str) -> str:
    """SQLite refuses a lone surrogate, which is how Python spells a file name that is not UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def add_texts(archive: Archive, texts: Sequence[tuple[str, str]], collection: str | None) -> None:
    entries = []
    for key, text in texts:
        digest = hashlib.sha256(text.encode()).hexdigest()
        with archive.catalog() as catalog:
            if catalog.holds(key, digest, collection):
                continue
        cut = passages([Page(number=None, text=text)])
        entries.append(Entry(key, key, digest, False, cut, archive.encode(cut)))
    archive.put(entries, collection)


def files_in(paths: Iterable[Path]) -> list[Path]:
    """A folder's links are not followed: one could lead to what its readers may not see."""
    found: list[Path] = []

    def unlisted(error: OSError) -> None:
        found.append(Path(error.filename))  # to be reported by name, as a file that cannot be read is

    for path in paths:
        if not path.exists():
            raise KnowledgeError(f"{path} does not exist; name a document or a folder of them")
        if not path.is_dir():
            found.append(path)
            continue
        for folder, folders, names in os.walk(path, onerror=unlisted):
            folders[:] = sorted(name for name in folders if not name.startswith(_LEFT_BEHIND))
            found += [Path(folder, name) for name in sorted(names) if not name.startswith(_LEFT_BEHIND)]
    return list(dict.fromkeys(found))


def source_id(path: Path, root: Path) -> str:
    """Relative inside the project, so that moving the project duplicates nothing."""
    return storable((path.relative_to(root) if path.is_relative_to(root) else path).as_posix())


def add_file(archive: Archive, path: Path, root: Path, collection: str | None) -> Ingested:
    key, name = source_id(path, root), storable(path.name)
    try:
        digest = digest_of(path)
        with archive.catalog() as catalog:
            held = catalog.holds(key, digest, collection)
    except ValueError as error:
        return Ingested(source_id=key, status="skipped", message=f"{name}: {error}")
    if held:
        return Ingested(source_id=key, status="unchanged", passages=held)
    try:
        pages = read_pages(path)
    except KnowledgeError as error:
        return Ingested(source_id=key, status="skipped", message=storable(str(error)))
    entry, message = entry_of(archive, key, path, digest, pages, is_file=True)
    status: Literal["replaced", "added"] = "replaced" if archive.put([entry], collection)[0] else "added"
    return Ingested(source_id=key, status=status, passages=len(entry.passages), message=message)


def entry_of(
    archive: Archive, key: str, path: Path, digest: str, pages: Sequence[Page], *, is_file: bool
) -> tuple[Entry, str]:
    """With a warning, if some of its pages are blank."""
    name, cut = storable(path.name), passages(pages, storable(path.stem))
    blank = ", ".join(str(page.number) for page in pages if not page.text)
    was_tried = path.suffix.lower() == ".pdf" and not extras.lacking("compliance")
    advice = "it is not legible; scan it again" if was_tried else "run OCR on it"
    message = f"{name}: no text on page {blank}; if it is scanned, {advice}" if blank else ""
    return Entry(key, name, digest, is_file, cut, archive.encode(cut)), message


def drop_deleted(archive: Archive, folders: Sequence[Path], root: Path, present: Sequence[Path]) -> list[Ingested]:
    kept = {source_id(path, root) for path in present}
    with archive.catalog() as catalog, catalog.transaction():
        gone = [
            source
            for source in catalog.sources(only_files=True)
            if source.source_id not in kept
            and any((root / source.source_id).is_relative_to(folder) for folder in folders)
            and _is_deleted(root / source.source_id)
        ]
        for source in gone:
            catalog.drop(source.source_id)
    return [Ingested(source_id=source.source_id, status="dropped", passages=source.passages) for source in gone]


def _is_deleted(path: Path) -> bool:
    """A file that merely cannot be reached is kept."""
    try:
        path.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def digest_of(path: Path) -> str:
    """Empty for what `read_pages` refuses unread. Raises `ValueError`."""
    try:
        if path.is_symlink() or not path.is_file():
            raise ValueError("it is a link, or cannot be opened as a file; name the document itself")
        if path.suffix.lower() not in SUFFIXES or path.stat().st_size > MAX_BYTES:
            return ""
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ValueError(f"it cannot be read ({error.strerror}); check its permissions") from None
