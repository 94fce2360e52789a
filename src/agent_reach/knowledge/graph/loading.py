"""Files into a graph. One that cannot be read is reported, and changes nothing."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from agent_reach.contracts.chat import Counsel
from agent_reach.contracts.model import Model
from agent_reach.errors import KnowledgeError, ModelError
from agent_reach.knowledge.graph.extraction import extract
from agent_reach.knowledge.graph.facts import Facts
from agent_reach.knowledge.graph.merging import check_ends, merged
from agent_reach.knowledge.graph.names import Names
from agent_reach.knowledge.graph.store import Outline, Store
from agent_reach.knowledge.graph.tables import SUFFIXES, read_table
from agent_reach.threads import detached


class Loaded(Model):
    file: str
    nodes: int = 0
    relations: int = 0
    dropped: int = 0
    """Relations that the model gave, and the text did not bear out."""
    error: str | None = None


async def load(store: Store, paths: Iterable[Path], root: Path, model: Callable[[], Counsel] | None) -> list[Loaded]:
    """Tables go first, so that the model is shown their labels and their names are known."""
    paths, reports = list(dict.fromkeys(paths)), {}
    tables: dict[Path, Facts] = {}
    for path in (path for path in paths if path.suffix.lower() in SUFFIXES):
        try:
            tables[path] = await detached(partial(read_table, path))
        except ValueError as error:
            reports[path] = Loaded(file=str(path), error=str(error))
    reports |= await detached(partial(_put, store, tables, root))
    for path in (path for path in paths if path not in reports):
        try:
            facts, dropped = await _read_document(path, model, await detached(store.outline))
        except (ValueError, OSError, ModelError, KnowledgeError) as error:
            reports[path] = Loaded(file=str(path), error=str(error))
        else:
            report = (await detached(partial(_put, store, {path: facts}, root)))[path]
            reports[path] = report.model_copy(update={"dropped": dropped})
    return [reports[path] for path in paths]


def _put(store: Store, files: dict[Path, Facts], root: Path) -> dict[Path, Loaded]:
    names = Names([*store.outline().names.nodes, *(node for facts in files.values() for node in facts.nodes)])
    reports, sound = {}, {}
    for path, facts in files.items():
        try:
            check_ends(facts, names)
        except ValueError as error:
            reports[path] = Loaded(file=str(path), error=str(error))
        else:
            sound[_key(path, root)], own = facts, merged([facts])
            reports[path] = Loaded(file=str(path), nodes=len(own.nodes), relations=len(own.edges))
    if sound:
        store.put(sound)
    return reports


def _key(path: Path, root: Path) -> str:
    """Within the project it is relative, so that the folder can be moved."""
    whole = path.resolve()
    return (whole.relative_to(root) if whole.is_relative_to(root) else whole).as_posix()


async def _read_document(path: Path, model: Callable[[], Counsel] | None, outline: Outline) -> tuple[Facts, int]:
    from agent_reach.knowledge.documents import read_pages

    pages = await detached(partial(read_pages, path))
    if model is None or not model().available:
        raise ValueError("only a model can read a document into the graph; configure `llm`, or give a CSV file")
    cited = [(f"{path.name} p.{page.number}" if page.number else path.name, page.text) for page in pages]
    facts, dropped = await extract(cited, model, outline.schema, outline.names)
    if not facts.edges:
        raise ValueError(f"the model found no relation that the text bears out ({dropped} dropped)")
    return facts, dropped
