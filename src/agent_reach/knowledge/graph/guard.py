"""Whether a query only reads the graph. A read-only connection would still read and write files."""

from agent_reach.knowledge.graph.tokens import CypherError, Token, keyword_at, text_at, tokenize, with_depth

MAX_CHARS = 4000
MAX_DEPTH = 10


def _set(names: str) -> frozenset[str]:
    return frozenset(names.upper().split())


_FIRST = _set("match optional with unwind return")
_REFUSED = _set("create insert merge set delete detach remove foreach drop alter load copy install uninstall")
_REFUSED |= _set("attach export import call use show terminate grant deny revoke")
_BEFORE_A_BRACKET = _set("match where with unwind return and or xor not in by distinct case when then else contains")
_FUNCTIONS = _set(
    """count sum avg min max collect stdev percentilecont percentiledisc exists all any none single coalesce nullif
    label labels type id elementid keys properties nodes rels relationships length size head last tail reverse
    startnode endnode start_node end_node shortestpath allshortestpaths isempty
    lower upper tolower toupper trim ltrim rtrim left right substring split string_split concat starts_with ends_with
    regexp_matches list_contains list_distinct list_sort list_concat abs ceil floor round sign sqrt log exp pow
    cast tostring tointeger tofloat toboolean to_string to_int64 to_double date datetime timestamp date_part"""
)
"""Listed, since a server may have any function installed. Those that make a value of any size are left out."""


def reading_only(query: str) -> list[Token]:
    """The tokens of one statement that only reads. Run these, and not the text that came. Raises `CypherError`."""
    if len(query) > MAX_CHARS:
        raise CypherError(f"the query is longer than {MAX_CHARS} characters; shorten it")
    tokens = tokenize(query)
    while tokens and tokens[-1].text == ";":
        tokens.pop()
    for at, depth in with_depth(tokens):
        word = keyword_at(tokens, at)
        if tokens[at].text == ";":
            raise CypherError("there are several statements; write one")
        if word in _REFUSED:
            raise CypherError(f"{word} is not allowed: a query may only read the graph, with MATCH and RETURN")
        if depth > MAX_DEPTH:
            raise CypherError(f"brackets are nested more than {MAX_DEPTH} deep; simplify the query")
        if (name := tokens[at].name) is not None and text_at(tokens, at + 1) == "(":
            known = name.upper() in _FUNCTIONS or word in _BEFORE_A_BRACKET
            if not known or text_at(tokens, at - 1) == ".":
                raise CypherError(f"the function {name} is not allowed; do without it")
    if keyword_at(tokens, 0) not in _FIRST or all(keyword_at(tokens, at) != "RETURN" for at in range(len(tokens))):
        raise CypherError("this is no Cypher query; start with MATCH and end with RETURN")
    return tokens
