"""The few values of columns such as a status, which a model could not guess."""

from sqlalchemy import Connection, column, func, select, table

from agent_reach.gateway.sql.catalog import Column, Relation
from agent_reach.language.text import has_han, split_name
from agent_reach.language.words import in_every_language
from agent_reach.masking import mask

SAMPLE_ROWS = 1000
MOST_VALUES = 12

_VALUE_CHARS = 30
_MOST_DISTINCT_SHARE = 0.7


def categories(connection: Connection, relation: Relation) -> dict[str, tuple[str, ...]]:
    """By column, from the table's first rows. A view is left alone, since its first rows may take long."""
    names = [one.name for one in relation.columns if _may_be_category(one)]
    if relation.is_view or not names:
        return {}
    starts = (func.substr(column(name), 1, _VALUE_CHARS + 1) for name in names)
    rows = connection.execute(select(*starts).select_from(table(relation.name)).limit(SAMPLE_ROWS)).all()
    found = {}
    for name, cells in zip(names, zip(*rows, strict=True), strict=False):
        filled = [cell for cell in cells if cell and isinstance(cell, str)]
        values = sorted(set(filled))
        few = len(values) <= min(MOST_VALUES, len(filled) * _MOST_DISTINCT_SHARE)
        if few and all(len(value) <= _VALUE_CHARS for value in values) and mask({name: values}) == {name: values}:
            found[name] = tuple(values)
    return found


def _may_be_category(one: Column) -> bool:
    if not one.is_text or one.is_key or one.refers_to:
        return False
    words = split_name(one.name)
    if len(words) > 1 and words[-1] in in_every_language("sqler", "kinds"):
        words = words[-1:]  # `customer_type` is not a customer
    whole = "".join(words)
    return not any(
        word in words or whole.endswith(word) or (has_han(word) and word in whole + one.comment)
        for word in in_every_language("sqler", "personal")
    )
