"""The part of Jinja that a stranger may use. The sandbox guards the server's data, but not its time or memory."""

from collections.abc import Callable

from jinja2 import TemplateSyntaxError, nodes

from agent_reach.language.templates import parse_condition, sandbox

_MOST_CHARS = 2000
_MOST_SUMS = 10
_PLAIN = (
    *(nodes.Output, nodes.TemplateData, nodes.Name, nodes.Const, nodes.Getattr, nodes.Getitem, nodes.Slice),
    *(nodes.If, nodes.CondExpr, nodes.Compare, nodes.Operand, nodes.And, nodes.Or, nodes.Not),
    *(nodes.Neg, nodes.Sub, nodes.Div, nodes.Keyword),
)
_TESTS = {"defined", "undefined", "none", "number", "string", "true", "false"}
_FILTERS = {
    *("abs", "capitalize", "count", "default", "first", "float", "int", "join", "last", "length", "lower", "max"),
    *("min", "money", "round", "sum", "title", "trim", "upper"),
}


def check_answer(source: str) -> None:
    _check(source, sandbox().parse)


def check_when(source: str) -> None:
    _check(source, parse_condition)


def _check(source: str, parse: Callable[[str], nodes.Template]) -> None:
    """Raises `ValueError`. Nothing is compiled, since that works out constants such as `9 ** 9 ** 9`."""
    if len(source) > _MOST_CHARS:
        raise ValueError(f"it is longer than {_MOST_CHARS:,} characters")
    try:
        tree = parse(source)
        every = list(tree.find_all(nodes.Node))
    except (TemplateSyntaxError, RecursionError) as error:
        raise ValueError(f"it does not compile: {error}") from None
    if sum(isinstance(node, nodes.Add) for node in every) > _MOST_SUMS:
        raise ValueError(f"it has more than {_MOST_SUMS} additions")
    if fault := next(filter(None, map(_fault, every)), None):
        raise ValueError(fault)


def _fault(node: nodes.Node) -> str | None:
    if isinstance(node, nodes.For):
        return _loop_fault(node)
    if isinstance(node, nodes.Filter):
        return _filter_fault(node)
    if isinstance(node, nodes.List | nodes.Tuple):
        is_plain = all(isinstance(item, nodes.Const) or getattr(item, "ctx", "") == "store" for item in node.items)
        return None if is_plain else "it builds a list of more than constants"
    if isinstance(node, nodes.Add):
        return "it adds what it has joined" if _joins(node) else None
    if isinstance(node, nodes.Test):
        return None if node.name in _TESTS else f"it uses the test {node.name}"
    if isinstance(node, nodes.Mul):  # text times an integer repeats the text
        return None if _is_float(node.left) or _is_float(node.right) else "it multiplies without `| float` on one side"
    return None if isinstance(node, _PLAIN) else f"it uses Jinja's {type(node).__name__}"


def _loop_fault(loop: nodes.For) -> str | None:
    if loop.recursive or loop.find(nodes.For):
        return "it has a loop within a loop"
    own = {"loop", *(name.name for name in loop.find_all(nodes.Name) if name.ctx == "store")}
    inside = (*loop.body, *([loop.test] if loop.test else ()))
    read = {name.name for part in inside for name in (part, *part.find_all(nodes.Name)) if isinstance(name, nodes.Name)}
    return f"its loop reads {min(read - own)}, which is not the loop's item" if read - own else None


def _filter_fault(node: nodes.Filter) -> str | None:
    if node.name not in _FILTERS or node.dyn_args or node.dyn_kwargs:
        return f"it uses the filter {node.name}"
    if node.name == "join" and (_joins(node) or node.find(nodes.Add)):
        return "it joins what it has joined or added"
    given = [*node.args, *(keyword.value for keyword in node.kwargs)]
    if node.name != "default" and not all(map(_is_small, given)):
        return f"it gives {node.name} more than a short text or a number up to 20"
    return None


def _joins(node: nodes.Node) -> bool:
    return any(inner.name == "join" for inner in node.find_all(nodes.Filter))


def _is_small(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Const) and (len(node.value) if isinstance(node.value, str) else node.value or 0) <= 20


def _is_float(node: nodes.Node) -> bool:
    if isinstance(node, nodes.Filter):
        return node.name == "float" and not (node.args or node.kwargs)
    return isinstance(node, nodes.Const) and isinstance(node.value, float)
