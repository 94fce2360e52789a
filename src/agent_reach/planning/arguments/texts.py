"""Bids for strings that no list or pattern describes: names, quoted text and free text."""

from collections.abc import Iterator
from dataclasses import replace

from agent_reach.language.text import has_han
from agent_reach.planning.actions import turn_in
from agent_reach.planning.arguments.bids import DECLARED, GUESSED, LEFT_OVER, LITERAL, MARKED, Bid, Scene
from agent_reach.planning.arguments.context import is_left, is_region_code, label_before, weight
from agent_reach.planning.arguments.mentions import Mention
from agent_reach.planning.arguments.profile import PEOPLE, PROSE, Field
from agent_reach.planning.arguments.reading import Found
from agent_reach.planning.arguments.request import text_end
from agent_reach.planning.arguments.tokens import Token


def text_bids(scene: Scene, field: Field) -> Iterator[Bid]:
    prose = bool(field.name_keys & PROSE or "#reason" in field.keys) and not field.known
    bids = [*_quoted(scene, field), *(_prose(scene, field) if prose else _names(scene, field))]
    kept = (bid for bid in bids if prose or not is_left(scene.request, scene.profile, field, bid.found.start))
    return (bid for bid in kept if field.accepts(bid.found.value))


def _found(scene: Scene, start: int, end: int, how: str) -> Found:
    return Found(scene.request.text[start:end], start, end, how)


def _free_text(scene: Scene, field: Field, start: int, end: int) -> Found:
    """Up to where the person turns back to the request. The rest is left unread."""
    text, is_reason = scene.request.folded[start:end], "#reason" in field.keys
    turn = turn_in(text, is_reason=is_reason) if is_reason or scene.profile.writes else None
    kept = text[:turn].rstrip(" ,;、")
    return _found(scene, start, start + len(kept or text), "text")


def _quoted(scene: Scene, field: Field) -> Iterator[Bid]:
    for quote in scene.of_kind("quote"):
        inner = scene.request.folded[quote.start + 1 : quote.end - 1].strip()
        if not any(inner in other.known for other in scene.profile.fields):
            score = scene.evidence(field, quote.start, quote.end) + 0.25 * field.required
            score += "#reason" in field.keys and any("because" in t.parts for t in scene.request.before(quote.start, 2))
            yield Bid(field, Found(quote.value, quote.start, quote.end, "text"), MARKED, score + 1)


def _prose(scene: Scene, field: Field) -> Iterator[Bid]:
    request, tokens = scene.request, scene.request.within(*scene.span)
    quoted = {quote.start for quote in scene.of_kind("quote")}
    if "#reason" in field.keys:
        for reason in scene.of_kind("reason"):
            if (start := reason.end - len(reason.value)) not in quoted:
                yield Bid(field, _free_text(scene, field, start, reason.end), MARKED, 1)
    stop = 0
    for index, token in enumerate(tokens[:-1]):
        linked = "link" in tokens[index + 1].parts or ("target" in tokens[index + 1].parts and token.text.isascii())
        labelled = linked and weight(field, token) >= 0.7
        topical = (
            "topic" in token.parts and "topic" not in tokens[index + 1].parts and field.keys & {"#query", "#title"}
        )
        first = index + 1 + labelled
        if index < stop or first >= len(tokens) or not (labelled or topical):
            continue
        stop = _before_next_field(scene, field, tokens, first, text_end(tokens, first))
        start, end = tokens[first - 1].end, tokens[stop].start if stop < len(tokens) else scene.span[1]
        value = request.text[start:end].strip(" :：,，")
        start = request.text.index(value, start)
        if value and start not in quoted:
            found = _free_text(scene, field, start, start + len(value))
            yield Bid(field, found, MARKED if labelled else GUESSED, 1, guess=not labelled and scene.profile.writes)
    if field.required and "#query" in field.keys and tokens:
        yield Bid(field, _found(scene, *scene.span, "text"), LEFT_OVER, 0, guess=scene.profile.writes)
    elif "#reason" in field.keys:
        yield from _unmarked_reason(scene, field, tokens)


def _unmarked_reason(scene: Scene, field: Field, tokens: tuple[Token, ...]) -> Iterator[Bid]:
    """In "refund T1, the screen is cracked" a clause that says nothing about the skill is probably the reason."""
    clause: list[Token] = []
    for token in (*tokens, None):
        if token and "pause" not in token.parts:
            clause.append(token)
            continue
        foreign = sum(len(each.text) for each in clause if each.is_content)
        about = any(each.keys & scene.profile.purpose.keys or each.parts & {"value", "opener"} for each in clause)
        if foreign >= 3 and not about and len(clause) < len(tokens) - 1:
            yield Bid(field, _found(scene, clause[0].start, clause[-1].end, "text"), LEFT_OVER, 0, guess=True)
        clause = []


def _before_next_field(scene: Scene, field: Field, tokens: tuple[Token, ...], first: int, stop: int) -> int:
    """A free text also ends where another field is named: "title is Printer jam, priority high"."""
    others = [other for other in scene.profile.fields if other is not field]
    for index in range(first + 1, stop - 1):
        if tokens[index].text == "," or "joiner" in tokens[index].parts:
            label = next((token for token in tokens[index + 1 : index + 4] if token.is_content), None)
            if label and any(weight(other, label) >= 0.7 for other in others):
                return index
    return stop


def _names(scene: Scene, field: Field) -> Iterator[Bid]:
    for mention in scene.of_kind("name", "code"):
        if bid := _name(scene, field, mention):
            yield bid
    tokens = scene.request.within(*scene.span)
    for index, token in enumerate(tokens[:-1]):
        leads = token.keys & field.keys or field.role in token.parts or "locative" in token.parts
        if leads and (bid := _introduced(scene, field, token, tokens[index + 1 : index + 9])):
            yield bid
    if not field.known and (field.required or "#place" in field.keys):
        yield from _left_over(scene, field, tokens)


def _left_over(scene: Scene, field: Field, tokens: tuple[Token, ...]) -> Iterator[Bid]:
    """The one Chinese word that the skill does not know, as in "杭州天气怎么样". Chinese has no capitals to go by."""
    spans = []
    for token in tokens:
        if token.is_content and not token.is_glossed and has_han(token.text):
            own = (at for at in range(len(token.text)) if token.text[at : at + 2] in scene.profile.keys)
            if (length := next(own, len(token.text))) >= 2:
                spans.append((token.start, token.start + length))
    if len(spans) == 1:
        yield Bid(field, _found(scene, *spans[0], "text"), LEFT_OVER, 0, guess=True)


def _name(scene: Scene, field: Field, mention: Mention) -> Bid | None:
    request, end = scene.request, mention.end
    tokens = request.within(mention.start, end)
    while tokens and not mention.weak and tokens[0].keys & field.name_keys:
        tokens = tokens[1:]  # "Customer Alan Poe"
    if all(token.keys & scene.profile.purpose.keys for token in tokens) or is_region_code(request, mention.start, end):
        return None
    start = tokens[0].start
    score, label = scene.evidence(field, start, end), label_before(request, start)
    if label and label.is_glossed and not weight(field, label) and score < 0.5:
        return None
    found = _found(scene, start, end, "name")
    if mention.kind == "code":
        return Bid(field, found, LITERAL, score - 0.5) if score >= 0.7 else None
    if not mention.weak:
        marked = label is not None and weight(field, label) >= 0.7
        return _capitalised(scene, field, found, score, marked=marked, guess=mention.guess)
    owns = any(token.parts - {"pause"} for token in request.after(end, 1))
    owns = owns or any("target" in token.parts for token in request.before(start, 1))
    if not field.keys & PEOPLE or not (score >= 0.7 or owns):
        return None
    # 张三丰 is not the known 张三, though 张三 may also be followed by a verb.
    longer = any(request.folded[start:cut] in field.known for cut in range(start + 2, end))
    return Bid(field, found, DECLARED if longer else GUESSED, score + 0.5, longer)


def _capitalised(scene: Scene, field: Field, found: Found, score: float, *, marked: bool, guess: bool) -> Bid | None:
    request, profile = scene.request, scene.profile
    lead = frozenset[str]().union(*(token.parts for token in request.before(found.start, 1)))
    personal, placed = bool(field.keys & PEOPLE), "locative" in lead
    score += 0.5 * (placed if "#place" in field.keys else personal and not placed)
    score += 0.5 * ("naming" in lead and "#name" in field.keys)
    folded = request.folded[found.start : found.end]
    if not personal and found.value.isupper() and folded in field.abbreviations:
        return Bid(field, replace(found, value=field.abbreviations[folded]), GUESSED, score + 0.3, guess=True)
    alone = sum(other.shape == "text" for other in profile.fields) == 1
    if score < 0.3 and (placed or (field.known and not (alone and field.required))):
        return None
    if personal and folded not in field.known and not guess and any(word in field.known for word in folded.split()):
        return Bid(field, found, DECLARED, score, guess=not marked)  # "Alan Poe" is not the known "Alan"
    # Beside a list, a name that only its position marks may be another spelling of a listed one.
    sure = marked or (not profile.writes and (personal or not field.known) and (score >= 0.5 or alone))
    return Bid(field, found, GUESSED, score + 0.1, guess or not sure)


def _introduced(scene: Scene, field: Field, label: Token, rest: tuple[Token, ...]) -> Bid | None:
    """The unknown words after a field's name, or after "from" or "to": "客户宏达贸易的订单", "city is oslo"."""
    moved = field.role in label.parts and has_han(label.text)
    placed = "#place" in field.keys and "locative" in label.parts and has_han(label.text) and not field.known
    named = label.is_content and (weight(field, label) >= 1 or (weight(field, label) >= 0.7 and has_han(label.text)))
    if not (moved or placed or named):
        return None
    linked = False
    while rest and ("link" in rest[0].parts or "#name" in rest[0].keys):
        linked, rest = linked or "link" in rest[0].parts, rest[1:]
    run = []
    for token in rest:
        if not token.is_content or (token.keys & scene.profile.keys and "#company" not in token.keys):
            break
        run.append(token)
    if not run or not 2 <= run[-1].end - run[0].start <= 40:
        return None
    following = rest[len(run)] if len(run) < len(rest) else None
    closed = following is None or "pause" in following.parts
    owns = following is not None and ("attributive" in following.parts or following.text == "'s")
    if not (linked or owns or not named or (closed and field.keys & PEOPLE and not has_han(run[0].text))):
        return None
    sure = (
        (linked and (closed or owns))
        or (field.keys & PEOPLE and not scene.profile.writes)
        or (moved and not field.known)
    )
    return Bid(field, _found(scene, run[0].start, run[-1].end, "name"), GUESSED, 1.0 * named + 0.5 * moved, not sure)
