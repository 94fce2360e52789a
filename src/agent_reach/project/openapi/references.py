"""`$ref`, within a document and into the files beside it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from agent_reach.errors import suggest
from agent_reach.project.documents import read_document


@dataclass(frozen=True)
class Node:
    """A part of a document, with the file that its references start from. A part of the wrong kind reads as empty."""

    value: Any
    file: Path
    documents: dict[Path, dict[str, Any]]
    name: str = ""
    """The last word of the reference that led here."""

    @classmethod
    def open(cls, file: Path) -> Self:
        document = read_document(file)
        return cls(document, file, {file: document})

    @property
    def fields(self) -> dict[Any, Any]:
        return self.value if isinstance(self.value, dict) else {}

    def text(self, key: str) -> str:
        return value if isinstance(value := self.fields.get(key), str) else ""

    def __getitem__(self, key: Any) -> "Node":
        """Raises `ValueError` for a reference that leads nowhere."""
        return self._at(self.fields.get(key))

    def each(self, key: str) -> list["Node"]:
        listed = self.fields.get(key)
        return [self._at(item) for item in listed] if isinstance(listed, list) else []

    def _at(self, value: Any) -> "Node":
        node, seen = Node(value, self.file, self.documents), set()
        while reference := node.text("$ref"):
            if (node.file, reference) in seen:
                raise ValueError(f"$ref {reference!r} leads back to itself; point it at a definition")
            seen.add((node.file, reference))
            node = node._followed(reference)
        return node

    def _followed(self, reference: str) -> "Node":
        parts = urlsplit(reference)
        if parts.scheme or parts.netloc:
            raise ValueError(f"$ref {reference!r} is not fetched; save that file beside this one, and refer to it")
        file = (self.file.parent / unquote(parts.path)).resolve() if parts.path else self.file
        if file not in self.documents:
            try:
                self.documents[file] = read_document(file)
            except ValueError as error:
                raise ValueError(f"$ref {reference!r}: {error}") from None
        value: Any = self.documents[file]
        name = file.stem
        for part in unquote(parts.fragment).split("/")[1:]:
            name = part.replace("~1", "/").replace("~0", "~")
            pairs = value.items() if isinstance(value, dict) else enumerate(value if isinstance(value, list) else ())
            holder = value if isinstance(value, dict) and name in value else {str(key): item for key, item in pairs}
            if name not in holder:
                raise ValueError(f"$ref {reference!r}: there is no {name!r}; define it, or {suggest(name, holder)}")
            value = holder[name]
        beside = {key: item for key, item in self.fields.items() if key != "$ref"}
        return Node(value | beside if beside and isinstance(value, dict) else value, file, self.documents, name)
