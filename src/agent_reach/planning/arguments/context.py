"""What the words around a value say about it."""

from agent_reach.language.text import has_han
from agent_reach.planning.arguments.profile import Field
from agent_reach.planning.arguments.request import Request
from agent_reach.planning.arguments.tokens import Token

_ROLES = {"origin": {"origin"}, "target": {"target"}, "low": {"origin"}, "high": {"target"}}
_MOVES = frozenset({"origin", "target"})
DENIALS = frozenset({"negation", "exception"})


def weight(field: Field, token: Token) -> float:
    return max((field.cues.get(key, 0.0) for key in token.keys), default=0.0)


def evidence(request: Request, field: Field, start: int, end: int) -> float:
    """How strongly the neighbouring words point at a field: about 1 for its name just before the value."""
    before, after = list(request.before(start, 5)), list(request.after(end, 3))
    score = max(_nearness(field, before), 0.9 * _nearness(field, after))
    score += 0.4 * any((-1, token.text) in field.contexts for token in before[:1])
    score += 0.15 * any((1, token.text) in field.contexts for token in after[:1])
    if field.role:
        said = next((token.parts & _MOVES for token in _leading(before) if token.parts & _MOVES), None)
        if said:
            score += 1.0 if said & _ROLES[field.role] else -1.0
        elif after and "target" in after[0].parts and field.role == "origin":
            score += 0.6
    return score


def _leading(before: list[Token]) -> list[Token]:
    """The words that introduce a value: "to", "to the", "to account"."""
    if len(before) > 1 and (before[0].parts == {"filler"} or any(key[0] == "#" for key in before[0].keys)):
        return before[:2]
    return before[:1]


def _nearness(field: Field, tokens: list[Token]) -> float:
    best, closeness = 0.0, 1.0
    for token in tokens:
        if "value" in token.parts:
            break
        best = max(best, closeness * weight(field, token))
        closeness *= 0.9 if token.parts or "#id" in token.keys else 0.6
    return best


def label_before(request: Request, start: int) -> Token | None:
    """The noun that introduces a value: "order" in "order number is T1"."""
    for token in request.before(start, 4):
        if not ("link" in token.parts or token.keys & {"#id", "#name"} or token.text == "no."):
            return token if token.is_content else None
    return None


def denial(request: Request, field: Field | None, start: int, end: int) -> Token | None:
    """The negation or exception that governs a value, if any."""
    content = 0
    for token in request.before(start, 6):
        if token.parts & DENIALS:
            return token
        if "only" in token.parts or "opener" in token.parts:
            break
        content += token.is_content and not (field and weight(field, token))
        if content > 1 or "value" in token.parts:
            break
    following = list(request.after(end, 3))
    for place, token in enumerate(following):
        if "excepted" in token.parts and ("negation" not in token.parts or place == len(following) - 1):
            return token
        if "attributive" not in token.parts and not (has_han(token.text) and token.is_content):
            break
    return None


def are_listed(request: Request, field: Field, end: int, start: int) -> bool:
    """Whether two values are items of one list: only "and", a comma or the field's own name lies between them."""
    if start - end > 30:
        return False
    return all(
        "joiner" in token.parts or token.text == "," or (token.is_content and weight(field, token) > 0)
        for token in request.within(end, start)
    )
