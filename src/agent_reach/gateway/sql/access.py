"""The part of a database that a user's roles let them read."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from agent_reach.errors import suggest
from agent_reach.gateway.sql.catalog import Catalog, Column, Relation

ANY = "*"


@dataclass(frozen=True)
class Grant:
    only: tuple[str, ...] | None = None
    but: tuple[str, ...] = ()

    def allows(self, column: str) -> bool:
        return column not in self.but and (self.only is None or column in self.only)


Access = Mapping[str, Mapping[str, Grant]]
"""By role and then by table. `*` stands for everyone, and for every table that the role does not name."""

EVERYTHING: Access = {ANY: {ANY: Grant()}}


@dataclass(frozen=True)
class Sight:
    catalog: Catalog
    relations: Mapping[str, Relation]
    """Those that may be read, each with only the columns that may."""

    def hidden_columns(self, table: str) -> set[str]:
        return set(self.catalog.relations[table].column_names) - set(self.relations[table].column_names)

    def is_whole(self, table: str) -> bool:
        return table in self.relations and not self.hidden_columns(table)


def sight_of(catalog: Catalog, access: Access, roles: Iterable[str]) -> Sight:
    """Several roles add up."""
    held = [access[role] for role in {ANY, *roles} if role in access]
    readable = {
        (name, column)
        for name, relation in catalog.relations.items()
        for tables in held
        if (grant := tables.get(name) or tables.get(ANY))
        for column in relation.column_names
        if grant.allows(column)
    }

    def shown(column: Column) -> Column:
        return column if not column.refers_to or column.refers_to in readable else replace(column, refers_to=None)

    relations = {
        name: replace(relation, columns=columns)
        for name, relation in catalog.relations.items()
        if (columns := tuple(shown(column) for column in relation.columns if (name, column.name) in readable))
    }
    return Sight(catalog, relations)


def misnamed(catalog: Catalog, access: Access) -> Iterator[str]:
    """A misspelt exception would leave open what it was meant to hide."""
    everywhere = {name for relation in catalog.relations.values() for name in relation.column_names}
    for role, tables in access.items():
        for table, grant in tables.items():
            if table != ANY and table not in catalog.relations:
                yield f"access.{role}: there is no table {table!r}: {suggest(table, catalog.relations)}"
                continue
            known = everywhere if table == ANY else set(catalog.relations[table].column_names)
            for name in (*(grant.only or ()), *grant.but):
                if name not in known:
                    yield f"access.{role}.{table}: there is no column {name!r}: {suggest(name, known)}"
