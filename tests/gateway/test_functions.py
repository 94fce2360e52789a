import asyncio
import textwrap
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_reach import User
from agent_reach.errors import ConfigError

IMPORTS = """
from __future__ import annotations
import enum, functools, threading
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, NotRequired, Optional, TypedDict
from pydantic import BaseModel, Field
from agent_reach import Reply, User
"""
QUOTE = '''
class Address(TypedDict):
    city: str
    floor: NotRequired[int]

@dataclass
class Line:
    sku: str
    to: Address

class Quote(BaseModel):
    total: Decimal
    day: date
    kinds: list[str]

def run(day: date, price: Annotated[Decimal, Field(gt=0)], lines: list[Line], /, *,
        speed: Optional[Literal["slow", "fast"]] = None, schema: Decimal = Decimal("0.1")) -> Quote:
    """Quote a price
    for an order.

    Args:
        day (date): the day
            of delivery
    """
    kinds = [type(each).__name__ for each in (day, price, lines[0], lines[0].to, speed, schema)]
    return Quote(total=price * 3 + schema, day=day, kinds=kinds)
'''


@pytest.fixture
def function(make_tool, tmp_path):
    async def make(source, **fields):
        (tmp_path / "desk.py").write_text(IMPORTS + textwrap.dedent(source))
        return await make_tool({}, **{"tool_type": "python", "function": "desk:run", "effect": "read"} | fields)

    return make


async def test_schemas_come_from_annotations_and_the_docstring(function):
    skill = (await function(QUOTE, effect=None)).skill
    fields = skill.input_schema["properties"]
    assert (skill.description, skill.effect) == ("Quote a price for an order.", "write")
    assert skill.input_schema["required"] == ["day", "price", "lines"]
    assert fields["day"] == {"type": "string", "format": "date", "description": "the day of delivery"}
    assert fields["price"] == {"type": "number", "exclusiveMinimum": 0}
    assert fields["speed"] == {"type": ["string", "null"], "enum": ["slow", "fast", None]}
    assert fields["schema"] == {"type": "number", "default": 0.1}
    assert fields["lines"]["items"]["properties"]["to"]["required"] == ["city"]
    assert list(skill.output_schema["properties"]) == ["total", "day", "kinds"]
    assert "$" not in str(skill)


async def test_arguments_arrive_as_their_types_and_decimals_stay_exact(function):
    tool, lines = await function(QUOTE), [{"sku": "A", "to": {"city": "杭州"}}]
    kinds = ["date", "Decimal", "Line", "dict", "NoneType", "Decimal"]
    assert (await tool(day="2024-05-01", price=0.1, lines=lines)).output == {
        "total": 0.4,
        "day": "2024-05-01",
        "kinds": kinds,
    }
    assert (await tool(day="2024-02-30", price=1, lines=lines)).fault == "request"


@pytest.mark.parametrize("text", [":param int n: how many", "Parameters\n----------\nn : int\n    how many"])
async def test_other_styles_of_docstring_are_read(function, text):
    skill = (await function(f"def run(n: int):\n    {f'Count.{chr(10) * 2}{text}'!r}")).skill
    assert (skill.description, skill.input_schema["properties"]["n"]["description"]) == ("Count.", "how many")


async def test_the_files_own_fields_win(function):
    inputs = {"n": {"default": 2, "maximum": 5}}
    tool = await function(
        "def run(n: int) -> int:\n    'Twice.'\n    return 2 * n", description="翻倍", input_schema=inputs
    )
    assert (tool.skill.description, tool.skill.input_schema["properties"]["n"]["type"]) == ("翻倍", "integer")
    assert ((await tool()).output, (await tool(n=6)).fault) == ({"value": 4}, "request")


async def test_the_planner_fills_a_lone_record_and_the_user_comes_from_the_run(function):
    tool = await function('''
        class Refund(BaseModel):
            order_id: str = Field(pattern=r"T\\d+")
            amount: Decimal
            parent: Refund | None = None

        async def run(refund: Refund, user: User, idempotency_key: str):
            """Work out the refund for an order."""
            return {"said": f"{refund.order_id} {refund.amount!r} {user.id} {bool(idempotency_key)}"}
    ''')
    assert list(tool.skill.input_schema["properties"]) == ["order_id", "amount", "parent"]
    result = await tool.center.route("work out the refund for order T12, amount 19.99", user=User(id="ada"))
    assert list(result.outputs.values()) == [{"said": "T12 Decimal('19.99') ada True"}]
    assert "has none" in (await tool(order_id="T1", amount=1)).message


async def test_a_plain_function_runs_off_the_loop_and_a_decorated_one_is_awaited(function):
    assert (await (await function("def run(): return threading.get_ident()"))()).output[
        "value"
    ] != threading.get_ident()
    tool = await function("""
        async def inner(n: int = Field(default=3, ge=1)) -> list[int]: return [n]
        run = functools.wraps(inner)(lambda **named: inner(**named))
    """)
    assert (await tool()).output == {"items": [3]}


@pytest.mark.parametrize(
    ("body", "effect", "expected"),
    [
        ("return None", "read", ("not_found", None, False)),
        ("return Reply.decline('no')", "write", ("declined", None, False)),
        ("raise KeyError('x')", "write", ("failed", None, False)),
        ("raise SystemExit(1)", "read", ("failed", None, False)),
        ("raise ConnectionResetError", "write", ("unknown_outcome", "passing", False)),
        ("return {'n': object()}", "write", ("failed", None, True)),
        ("return {'n': 'many'}", "write", ("failed", None, True)),
    ],
)
async def test_each_ending_has_its_status(function, body, effect, expected):
    source = f"class Out(TypedDict):\n    n: int\ndef run() -> Out | Reply | None:\n    {body}"
    reply = await (await function(source, effect=effect))()
    assert (reply.status, reply.fault, reply.happened) == expected


async def test_a_read_whose_connection_broke_is_retried(function):
    tool = await function("""
        calls = []
        def run():
            calls.append(1)
            if len(calls) < 3:
                raise ConnectionError
            return len(calls)
    """)
    assert (await tool()).output == {"value": 3}


async def test_an_argument_stays_text(function):
    tool, texts = await function("def run(text: str) -> str: return text"), []
    pieces = st.lists(st.sampled_from(['"', "'", "../", "\n", "{{step_1.x}}", "=", "\\", "好", "1"])).map("".join)
    settings(max_examples=40)(given(pieces)(lambda text: texts.append(text)))()
    assert [(await tool(text=text)).output["value"] for text in texts] == texts


@pytest.mark.parametrize(
    ("source", "fields", "words"),
    [
        ("def runs(): ...", {}, "function: desk has no 'run': did you mean 'runs'"),
        ("1 / 0", {}, "function: importing desk failed at desk.py line"),
        ("import no_such_package", {}, "function: desk needs the package 'no_such_package'"),
        ("run = 1", {}, "not a function"),
        ("def run(): yield", {}, "generator"),
        ("def run(x: Missing): ...", {}, "'Missing' is not defined"),
        ("def run(x: threading.Thread): ...", {}, "annotations give no schema"),
        ("def run(order_id): ...", {"input_schema": {"orderid": "string"}}, "did you mean 'order_id'"),
        ("", {"function": "desk.run"}, "not module:function"),
    ],
)
async def test_a_function_that_cannot_be_used_is_explained(function, source, fields, words):
    with pytest.raises(ConfigError, match=words):
        await function(source, **fields)


async def test_a_function_that_keeps_hanging_is_refused_more_threads(function, monkeypatch):
    entered, released = threading.Event(), threading.Event()
    monkeypatch.setattr("agent_reach.threads.MAX_THREADS", 1)
    monkeypatch.setattr(threading, "hang", lambda: (entered.set(), released.wait()), raising=False)
    tool = await function("def run(): threading.hang()")
    first = asyncio.create_task(tool())
    try:
        await asyncio.to_thread(entered.wait)
        assert "earlier calls of it have not returned" in (await tool()).message
    finally:
        released.set()
    assert (await first).status == "ok"
