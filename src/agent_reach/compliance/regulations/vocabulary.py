"""The preset rules: what things are called, and what a phrase requires."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import regex
from pydantic import Field, StringConstraints, ValidationError, field_validator

from agent_reach.compliance.regulations.documents import read_data
from agent_reach.compliance.regulations.wording import pattern, plain
from agent_reach.contracts.compliance import Form, Kind, RuleText
from agent_reach.contracts.model import Declared, problems
from agent_reach.errors import ComplianceError
from agent_reach.language.text import fold, has_han

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Term(Declared):
    names: list[Name] = Field(min_length=1)
    """What a regulation or a record may call it."""
    kind: Literal["field", "quantity", "role", "table", "topic", "process"] = "field"
    form: Form | None = None
    labels: list[Name] = []
    """What only a record calls it."""
    translations: list[Name] = []
    """Labels that hold only for a regulation in the other language, which draws its lines elsewhere."""


class Preset(Declared):
    says: list[Name] = Field(min_length=1)
    required_element: Name
    validation_rule: RuleText = "must_exist"
    kind: Kind | None = None
    labels: list[Name] = []
    form: Form | None = None

    @field_validator("says", mode="before")
    @classmethod
    def _one_or_many(cls, said: object) -> object:
        return [said] if isinstance(said, str) else said


class _File(Declared):
    terms: list[Term] = []
    rules: list[Preset] = []


class Vocabulary:
    """Of two entries with one name, the earlier holds."""

    def __init__(self, rule_files: Sequence[Path] = ()) -> None:
        files = [*(_read(Path(path)) for path in rule_files), _ours()]
        self._terms: dict[str, Term] = {}
        self._processes: dict[str, Term] = {}
        for term in (term for file in files for term in file.terms):
            for name in term.names:
                (self._processes if term.kind == "process" else self._terms).setdefault(_key(name), term)
        rules = [(said, rule) for file in reversed(files) for rule in reversed(file.rules) for said in rule.says]
        self.rules = {" ".join(plain(said).lower().split()).rstrip("。."): rule for said, rule in rules}
        self.phrases = regex.compile(
            r"(?<![a-z])(?=[a-z])\L<said>(?![a-z])|(?![a-z])\L<said>", regex.I, said=self.rules
        )

    def term(self, name: str) -> Term | None:
        """With every label of it among its `names`."""
        if term := self._find(name, has_han(name)):
            return term
        if (owned := pattern("of").fullmatch(name)) and (
            term := self._find(f"{owned['owner']} {owned['head']}", has_han(name))
        ):
            return term
        bare = pattern("valued").fullmatch(name)
        return self._find(bare["name"], has_han(name)) if bare else None

    def labelled(self, label: str) -> list[str]:
        """The names of what a record labels so."""
        terms = (term for term in self._terms.values() if _key(label) in map(_key, term.labels))
        return next((term.names for term in terms), [])

    def process(self, name: str) -> Term | None:
        return self._processes.get(_key(name))

    def process_in(self, name: str) -> str:
        """The process that a name starts with, as it is written there."""
        return next((name[:end].strip() for end in range(min(len(name), 30), 1, -1) if self.process(name[:end])), "")

    def head(self, name: str) -> Term | None:
        """The term that a name ends with."""
        ends = (name[at:] for at in range(len(name)) if not (at and name[at - 1].isascii() and name[at - 1].isalpha()))
        return next((term for end in ends if (term := self._terms.get(_key(end)))), None)

    def _find(self, name: str, in_chinese: bool) -> Term | None:
        key = _key(name)
        if term := self._terms.get(key):
            across = [label for label in term.translations if has_han(label) != in_chinese]
            return term.model_copy(update={"names": [*term.names, *term.labels, *across]})
        for cut in range(2, min(len(key), 30)):
            if (process := self._processes.get(key[:cut])) and (base := self._terms.get(key[cut:])):
                pairs = ((one, other) for one in process.names for other in base.names)
                names = [
                    joined(*pair) for pair in pairs if has_han(pair[0]) <= has_han(pair[1]) and _go_together(*pair)
                ]
                return base.model_copy(update={"names": names})
        return None


def joined(qualifier: str, head: str) -> str:
    return f"{qualifier}{'' if has_han(qualifier + head) else ' '}{head}"


def _go_together(qualifier: str, head: str) -> bool:
    """An abbreviation, such as EO, is at home in both languages."""
    return has_han(qualifier) == has_han(head) or qualifier.isupper()


def _key(name: str) -> str:
    return "".join(fold(name).replace("-", " ").split()).rstrip(".")


@cache
def _ours() -> _File:
    return _read(Path(__file__).with_name("presets.toml"))


def _read(path: Path) -> _File:
    try:
        return _File.model_validate(read_data(path))
    except ValidationError as error:
        raise ComplianceError(f"{path.name}: {problems(error)[0]}") from None
    except ValueError as error:
        raise ComplianceError(f"{path.name}: {error}") from None
