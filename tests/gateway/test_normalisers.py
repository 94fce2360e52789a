from decimal import Decimal
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_reach import ReachCenter, Skill
from agent_reach.contracts.schema import Normaliser
from agent_reach.gateway.normalisers import NORMALISERS

CHAIN = {"steps": [{"step_id": 1, "skill": "a"}, {"step_id": 2, "skill": "b", "params": {"n": "{{step_1.n}}"}}]}


@pytest.mark.parametrize(
    ("name", "given_", "wanted"),
    [
        ("empty_to_zero", " ", 0),
        ("empty_to_zero", False, False),
        ("string_to_number", "¥1,299.50", 1299.5),
        ("string_to_number", "－１２", -12),
        ("string_to_number", "1,5", "1,5"),
        ("string_to_number", "NaN", "NaN"),
        ("string_to_boolean", "否", False),
        ("string_to_boolean", "Y", True),
        ("string_to_boolean", 2, 2),
        ("string_to_date", "2026年3月5日", "2026-03-05"),
        ("string_to_date", 20260305, "2026-03-05"),
        ("string_to_date", "03/05/2026", "03/05/2026"),
        ("timestamp_to_datetime", "1700000000000", "2023-11-14T22:13:20+00:00"),
        ("string_to_list", "a, b、c", ["a", "b", "c"]),
        ("single_to_list", {"a": 1}, [{"a": 1}]),
    ],
)
def test_a_value_is_changed_only_where_it_has_one_reading(name, given_, wanted):
    value = NORMALISERS[name](given_)
    assert (value, type(value)) == (wanted, type(wanted))


@given(
    st.sampled_from(get_args(Normaliser)),
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(),
)
def test_a_second_pass_changes_nothing(name, value):
    assert NORMALISERS[name](once := NORMALISERS[name](value)) == once


@given(st.decimals(-(10**12), 10**12, places=2))
def test_an_amount_keeps_its_digits(amount):
    assert Decimal(str(NORMALISERS["string_to_number"](f"{amount:,}"))) == amount


def test_an_unknown_normaliser_is_refused_with_the_nearest():
    with pytest.raises(ValueError, match="did you mean 'empty_to_zero'"):
        Skill(name="a", description="", output_schema={"n": {"type": "number", "normalizers": ["empty_to_0"]}})


async def test_a_changed_value_is_noted_in_the_trace(center, offer):
    field = {"type": "number", "normalizers": ["empty_to_zero", "string_to_number"]}
    schema = {"n": field, "rows": {"type": "array", "items": {"properties": {"m": field}}}}
    await offer("a", lambda *_: {"n": "", "rows": [{"m": 1}, {"m": "2.5"}]}, output_schema=schema)
    await offer("b", lambda _, payload: {"got": payload["n"]})
    result = await center.run(CHAIN)
    assert result.outputs == {1: {"n": 0, "rows": [{"m": 1}, {"m": 2.5}]}, 2: {"got": 0}}
    [noted] = [event.data["changes"] for event in await center.events(result.run_id) if event.kind == "normalised"]
    assert noted == [{"field": "n", "from": "", "to": 0}, {"field": "rows.1.m", "from": "2.5", "to": 2.5}]


@pytest.mark.parametrize(
    ("effect", "status", "calls", "passed"), [("read", "done", 2, [7]), ("write", "failed", 1, [])]
)
async def test_a_bad_output_is_read_again_and_a_write_is_not_resent(offer, effect, status, calls, passed):
    outputs, got = [{"n": ""}, {"n": 7}], []
    async with ReachCenter(approval="never", policy={"backoff_ms": 1}) as center:
        await offer(
            "a", lambda *_: outputs.pop(0), output_schema={"n": "number"}, effect=effect, idempotent=True, on=center
        )
        await offer("b", lambda _, payload: got.append(payload["n"]) or {}, on=center)
        result = await center.run(CHAIN)
    assert (result.status, 2 - len(outputs), got, result.outcomes[0].wrote) == (
        status,
        calls,
        passed,
        effect == "write",
    )
