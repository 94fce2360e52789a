"""A schema in the few words that a model is shown."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from sqlglot import Dialect, exp

from agent_reach.gateway.sql.catalog import Catalog, Column, Relation
from agent_reach.gateway.sql.categories import MOST_VALUES
from agent_reach.gateway.sql.relevance import terms

_COMMENT_CHARS = 200
_FEWEST_COLUMNS = 4


def annotated(catalog: Catalog, notes: Mapping[str, str]) -> Catalog:
    """A note on `table` or `table.column` takes the place of the database's comment."""

    def noted(table: Relation) -> Relation:
        columns = (replace(one, comment=notes.get(f"{table.name}.{one.name}", _cut(one))) for one in table.columns)
        return replace(table, comment=notes.get(table.name, _cut(table)), columns=tuple(columns))

    return replace(catalog, relations={name: noted(table) for name, table in catalog.relations.items()})


def described(relation: Relation, dialect: str) -> str:
    columns = ", ".join(_column(column, dialect) for column in relation.columns)
    return f"{_name(relation.name, dialect)}({columns}){_remark(relation.comment)}"


def fitted(relations: Iterable[Relation], dialect: str, question: str, most_chars: int) -> list[Relation]:
    """As many as fit, in their order. A very wide table keeps its keys and the columns that the question names."""
    kept, left, asked = [], most_chars, terms(question)
    for relation in relations:
        wanted = sorted(
            relation.columns,
            key=lambda one: (not (one.is_key or one.refers_to), -len(terms(f"{one.name} {one.comment}") & asked)),
        )
        slim = relation
        while len(described(slim, dialect)) > most_chars // 3 and len(wanted) > _FEWEST_COLUMNS:
            wanted = wanted[: len(wanted) * 9 // 10]
            names = {one.name for one in wanted}
            slim = replace(relation, columns=tuple(one for one in relation.columns if one.name in names))
        if (size := len(described(slim, dialect)) + 1) <= left:
            kept.append(slim)
            left -= size
    return kept


def _column(column: Column, dialect: str) -> str:
    text = f"{_name(column.name, dialect)} {column.type}".strip() + (" PK" if column.is_key else "")
    if column.refers_to:
        text += " -> " + ".".join(_name(part, dialect) for part in column.refers_to)
    if 0 < len(column.values) <= MOST_VALUES:
        text += f" [{' '.join('|'.join(exp.Literal.string(value).sql(dialect) for value in column.values).split())}]"
    return text + _remark(column.comment)


def _name(name: str, dialect: str) -> str:
    """Quoted where a query would have to quote it."""
    reserved = name.upper() in Dialect.get_or_raise(dialect).tokenizer_class.KEYWORDS
    plain = re.fullmatch(r"[^\W\d]\w*", name) and not reserved and (dialect != "postgres" or name == name.lower())
    return name if plain else exp.to_identifier(name, quoted=True).sql(dialect)


def _remark(comment: str) -> str:
    return f" /* {' '.join(comment.split())} */" if comment else ""


def _cut(part: Relation | Column) -> str:
    return part.comment[:_COMMENT_CHARS]
