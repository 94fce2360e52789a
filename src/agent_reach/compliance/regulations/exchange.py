"""Requirements as files that a person can edit: JSON, YAML and CSV."""

import csv
import io
import json
from itertools import dropwhile
from pathlib import Path
from typing import Any

import regex
from pydantic import ValidationError

from agent_reach.compliance.regulations.documents import read_data
from agent_reach.compliance.regulations.requirements import MAX_REQUIREMENTS, completed
from agent_reach.compliance.regulations.vocabulary import Vocabulary
from agent_reach.contracts.compliance import Regulation, Requirement
from agent_reach.contracts.model import Language, problems
from agent_reach.errors import ComplianceError
from agent_reach.language.text import fold
from agent_reach.language.words import LANGUAGES
from agent_reach.sheets import read_sheet

SUFFIXES = (".json", ".yaml", ".yml", ".csv", ".xlsx")
_COLUMNS = list(Requirement.model_fields)
# A spreadsheet would run the first as a formula, and make 7.1 of 7.10 or a date of 3-1.
_NOT_TEXT = regex.compile(r"'|\s*[=+@＝＋－＠-]|[\t\r\n]|[\d.,/:%eE -]+$")
_BETWEEN_LABELS = regex.compile(r"(?<!\\)\|")


def export(regulation: Regulation, path: Path) -> None:
    """In the format that the suffix names."""
    path = Path(path)
    rows = [one.model_dump() for one in regulation.requirements]
    data = {"language": regulation.language, "requirements": rows}
    out, suffix = io.StringIO(), path.suffix.lower()
    if suffix == ".json":
        out.write(json.dumps(data, ensure_ascii=False, indent=2) + "\n")
    elif suffix in (".yaml", ".yml"):
        from ruamel.yaml import YAML

        yaml = YAML(typ="safe", pure=True)
        yaml.default_flow_style, yaml.width = None, 4096
        yaml.representer.sort_base_mapping_type_on_output = False
        yaml.dump(data, out)
    elif suffix == ".csv":
        out.write("\ufeff")
        csv.writer(out).writerows([_COLUMNS, *([_cell(row[column]) for column in _COLUMNS] for row in rows)])
    else:
        raise ComplianceError(f"{path.name}: requirements are exported as .json, .yaml or .csv; name one of those")
    try:
        path.write_bytes(out.getvalue().encode())
    except OSError as error:
        raise ComplianceError(f"{path}: it cannot be written ({error.strerror})") from None


def imported(path: Path, vocabulary: Vocabulary) -> tuple[list[Requirement], Language | None]:
    """With the language, if the file states it. Raises `ValueError`."""
    language = None
    if path.suffix.lower() in (".csv", ".xlsx"):
        rows = _sheet(path)
    else:
        data = read_data(path)
        if isinstance(data, dict):
            language, data = data.get("language"), data.get("requirements")
        if not isinstance(data, list):
            raise ValueError("it must be a list of requirements, or have one under `requirements`")
        if language not in (None, *LANGUAGES):
            raise ValueError("its `language` must be zh or en")
        rows = [(f"requirement {number}", row) for number, row in enumerate(data, 1)]
    if len(rows) > MAX_REQUIREMENTS:
        raise ValueError(f"it has more than {MAX_REQUIREMENTS:,} requirements; split it")
    return [_requirement(place, row, vocabulary) for place, row in rows], language


def _requirement(place: str, row: Any, vocabulary: Vocabulary) -> Requirement:
    if not isinstance(row, dict):
        raise ValueError(f"{place}: it must have `clause_id`, `required_element` and `validation_rule`")
    given = {
        key: value
        for key, value in row.items()
        if value is not None and not (isinstance(value, str) and not value.strip())
    }
    given |= {key: fold(given[key]).strip() for key in ("kind", "form") if isinstance(given.get(key), str)}
    if isinstance(given.get("labels"), str):
        given["labels"] = [label.strip().replace("\\|", "|") for label in _BETWEEN_LABELS.split(given["labels"])]
    try:
        requirement = Requirement.model_validate(given)
        requirement.model_dump_json()
        labels = [label for label in requirement.labels if label.strip()]
        return completed(requirement.model_copy(update={"labels": labels}), vocabulary)
    except ValidationError as error:
        raise ValueError(f"{place}: {problems(error)[0]}") from None
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def _sheet(path: Path) -> list[tuple[str, Any]]:
    if not (rows := read_sheet(path)):
        raise ValueError("it is empty")
    rows = list(dropwhile(lambda row: not {"clause_id", "required_element"} <= set(_names(row[1])), rows))  # titles
    names = _names(rows[0][1]) if rows else []
    if not names or any(names.count(name) > 1 for name in _COLUMNS):
        raise ValueError("a heading row must name each column once: clause_id, required_element, validation_rule")
    for number, cells in rows:
        if any(cell and not (at < len(names) and names[at]) for at, cell in enumerate(cells)):
            raise ValueError(f"row {number}: it has a cell in no named column; quote text that holds a comma")
    return [(f"row {number}", dict(zip(names, map(_text, cells), strict=False))) for number, cells in rows[1:]]


def _names(cells: list[str]) -> list[str]:
    return ["_".join(fold(cell.lstrip("\ufeff")).split()) for cell in cells]


def _cell(value: str | list[str] | None) -> str:
    text = " | ".join(label.replace("|", "\\|") for label in value) if isinstance(value, list) else value or ""
    return f"'{text}" if _NOT_TEXT.match(text) else text


def _text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.match(cell[1:]) else cell
