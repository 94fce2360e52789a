"""What the words around a value say about it."""

from collections.abc import Sequence

from agent_reach.language.text import has_han
from agent_reach.planning.arguments.profile import Field, Profile
from agent_reach.planning.arguments.request import Request
from agent_reach.planning.arguments.tokens import Token
from agent_reach.planning.moods import meanings_of

_ROLES = {"origin": {"origin"}, "target": {"target"}, "low": {"origin"}, "high": {"target"}}
_MOVES = frozenset({"origin", "target"})
DENIALS = frozenset({"negation", "exception"})


def weight(field: Field, token: Token) -> float:
    shared = field.keys & token.keys
    return max(map(field.cues.__getitem__, shared)) if shared else 0.0


def evidence(request: Request, field: Field, start: int, end: int) -> float:
    """How strongly the neighbouring words point at a field: about 1 for its name just before the value."""
    before, after = request.before(start, 5), request.after(end, 3)
    score = max(_nearness(field, before), 0.9 * _nearness(field, after))
    if before and (-1, before[0].text) in field.contexts:
        score += 0.4
    if after and (1, after[0].text) in field.contexts:
        score += 0.15
    if field.role and field.shape != "number":
        if said := next((token.parts & _MOVES for token in _leading(before) if token.parts & _MOVES), None):
            score += 1.0 if said & _ROLES[field.role] else -1.0
        elif after and "target" in after[0].parts and field.role == "origin":
            score += 0.6
    return score


def _leading(before: Sequence[Token]) -> Sequence[Token]:
    """The words that introduce a value: "to", "to the", "to account"."""
    if len(before) > 1 and (before[0].parts == {"filler"} or before[0].is_glossed):
        return before[:2]
    return before[:1]


def _nearness(field: Field, tokens: Sequence[Token]) -> float:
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


def denial(request: Request, field: Field, start: int, end: int) -> Token | None:
    """The negation or exception that governs a value, if any."""
    content = 0
    for token in request.before(start, 6):
        if token.parts & DENIALS:
            return token
        if "only" in token.parts or "opener" in token.parts:
            break
        content += token.is_content and not weight(field, token)
        # "Not located in Oslo" denies the city, but "haven't received T1" does not deny the order.
        if content > (field.shape not in ("id", "pattern")) or "value" in token.parts:
            break
    following = request.after(end, 3)
    for place, token in enumerate(following):
        if "excepted" in token.parts and ("negation" not in token.parts or place == len(following) - 1):
            return token
        if "attributive" not in token.parts and not (has_han(token.text) and token.is_content):
            break
    return None


def is_left(request: Request, profile: Profile, field: Field, start: int) -> bool:
    """Whether a value is where something comes from, and the write has a field only for where it goes."""
    if not profile.writes or field.role:
        return False
    marks = [token for token in _leading(request.before(start, 2)) if token.parts & {"origin", "leaving"}]
    if not marks or (-1, marks[0].text) in field.contexts or profile.purpose.parts & {"origin", "leaving"}:
        return False
    meanings = meanings_of(profile.purpose.text)
    if meanings & {"delete", "cancel"}:
        return False
    return "leaving" in marks[0].parts or "target" in profile.purpose.parts or "change" in meanings


def is_region_code(request: Request, start: int, end: int) -> bool:
    """Whether a name is like the "OR" of "Portland, OR": two letters after a known value and a comma."""
    return end - start == 2 and request.text.endswith(", ", 0, start) and start - 2 in request.known_ends


def are_listed(request: Request, field: Field, end: int, start: int) -> bool:
    """Whether two values are items of one list: only "and", a comma or the field's own name lies between them."""
    if start - end > 30:
        return False
    return all(
        "joiner" in token.parts or token.text == "," or (token.is_content and weight(field, token) > 0)
        for token in request.within(end, start)
    )
