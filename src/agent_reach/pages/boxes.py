"""How boxes on a page lie to each other."""

from collections.abc import Iterable

from agent_reach.contracts.page import Box


def middle(box: Box) -> float:
    return (box.top + box.bottom) / 2


def centre(box: Box) -> float:
    return (box.left + box.right) / 2


def gap_across(a: Box, b: Box) -> float:
    """Negative by as much as they overlap."""
    return max(a.left, b.left) - min(a.right, b.right)


def gap_down(a: Box, b: Box) -> float:
    return max(a.top, b.top) - min(a.bottom, b.bottom)


def holds(outer: Box, inner: Box, margin: float = 0) -> bool:
    """Whether the centre of one lies in the other."""
    return (
        outer.left - margin <= centre(inner) <= outer.right + margin
        and outer.top - margin <= middle(inner) <= outer.bottom + margin
    )


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*((b.left, b.top, b.right, b.bottom) for b in boxes), strict=True)
    return Box(left=min(lefts), top=min(tops), right=max(rights), bottom=max(bottoms))
