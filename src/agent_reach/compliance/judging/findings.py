"""What one place in a record says about a requirement."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from agent_reach.compliance.judging.sheet import Cell, Sheet
from agent_reach.contracts.page import Box
from agent_reach.pages.boxes import around

Weight = Literal["breach", "evidence", "doubt", "hint", "gap", "miss"]
"""
- `breach` fails the requirement, whatever else is found.
- `doubt` needs a person, whatever evidence there is; `hint` only where there is none.
- `gap` is a place left empty, or a denial. Alone it fails, and beside evidence it needs a person.
- `miss` is no evidence, but shows a person why not.
"""


@dataclass(frozen=True)
class Finding:
    weight: Weight
    reason: str
    """A key of `reasons` in judging.toml."""
    page: int
    region: Box
    text: str = ""
    value: str = ""


def finding(weight: Weight, reason: str, sheet: Sheet, cells: Sequence[Cell], *boxes: Box, value: str = "") -> Finding:
    here = [cell for cell in dict.fromkeys(cells) if cell.page == sheet.number]
    region = around([*(cell.box for cell in here), *boxes])
    return Finding(weight, reason, sheet.number, region, " ".join(cell.raw for cell in here if cell.sure), value)
