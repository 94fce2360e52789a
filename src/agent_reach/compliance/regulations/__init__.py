"""Reads a regulation into requirements."""

from collections.abc import Sequence
from functools import partial
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory

from agent_reach.compliance.regulations import exchange
from agent_reach.compliance.regulations.clauses import Clause, clauses_of
from agent_reach.compliance.regulations.counsel import advice
from agent_reach.compliance.regulations.exchange import export
from agent_reach.compliance.regulations.requirements import MAX_REQUIREMENTS, requirements_of
from agent_reach.compliance.regulations.sentences import Finding, Unread
from agent_reach.compliance.regulations.statements import findings_of
from agent_reach.compliance.regulations.vocabulary import Vocabulary
from agent_reach.compliance.regulations.word_numbers import type_numbers
from agent_reach.contracts.chat import Counsel
from agent_reach.contracts.compliance import Regulation, Requirement
from agent_reach.contracts.model import Language
from agent_reach.errors import ComplianceError, KnowledgeError
from agent_reach.knowledge.documents import read_pages
from agent_reach.language.text import language_of
from agent_reach.threads import detached

__all__ = ["export", "read_regulation"]

MAX_CHARS = 500_000


async def read_regulation(path: Path, counsel: Counsel | None = None, rule_files: Sequence[Path] = ()) -> Regulation:
    """A regulation, or requirements that were exported or written by hand. Raises `ComplianceError`."""
    path = Path(path)
    vocabulary = await detached(partial(Vocabulary, rule_files))
    try:
        if path.suffix.lower() in exchange.SUFFIXES:
            requirements, language = await detached(partial(exchange.imported, path, vocabulary))
            read_by = "person"
        else:
            requirements, read_by = await _read(path, counsel, vocabulary)
            language = None
        if not requirements:
            raise ValueError("it has no clauses")
        if len(requirements) > MAX_REQUIREMENTS:
            raise ValueError(f"it gives more than {MAX_REQUIREMENTS:,} requirements; split it")
    except KnowledgeError as error:
        raise ComplianceError(str(error).replace("[knowledge]", "[compliance]")) from None
    except ValueError as error:
        raise ComplianceError(f"{path.name}: {error}") from None
    about = {"name": path.stem, "digest": await detached(partial(_digest, path)), "read_by": read_by}
    return Regulation.model_validate(
        about | {"language": language or _language(requirements), "requirements": requirements}
    )


async def _read(path: Path, counsel: Counsel | None, vocabulary: Vocabulary) -> tuple[list[Requirement], str]:
    clauses = await detached(partial(_clauses, path, vocabulary))
    unread = [one for _, findings in clauses for one in findings if isinstance(one, Unread)]
    better = await advice(unread, counsel, vocabulary) if counsel and counsel.available else {}

    def gathered() -> list[Requirement]:
        requirements = []
        for clause, findings in clauses:
            found = [new for one in findings for new in (better.get(one, [one]) if isinstance(one, Unread) else [one])]
            requirements += requirements_of(clause, found, vocabulary)
        return requirements

    return await detached(gathered), "model" if better else "presets"


def _clauses(path: Path, vocabulary: Vocabulary) -> list[tuple[Clause, list[Finding]]]:
    pages = read_pages(path, unwrap=False)
    if sum(len(page.text) for page in pages) > MAX_CHARS:
        raise ValueError(f"it has more than {MAX_CHARS:,} characters; split it")
    if path.suffix.lower() == ".docx":
        with TemporaryDirectory() as folder:
            copy = Path(folder, path.name)
            pages = read_pages(copy) if type_numbers(path, copy) else pages
    return [(clause, findings_of(clause, vocabulary)) for clause in clauses_of([page.text for page in pages])]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _language(requirements: list[Requirement]) -> Language:
    languages = [language_of(one.clause_text or one.required_element) for one in requirements]
    return "zh" if 2 * languages.count("zh") >= len(languages) else "en"
