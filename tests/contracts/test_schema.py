import pytest
from pydantic import ValidationError

from agent_reach import Skill
from agent_reach.contracts.schema import Checker, expand


@pytest.mark.parametrize("name", ["order_id", "type", "description", "properties", "required"])
def test_the_short_form_takes_any_field_name(name):
    expanded = {"type": "object", "properties": {name: {"type": "string"}}}
    assert expand({name: "string"}) == expand({name: {"type": "string"}}) == expand(expanded) == expanded


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"a": "str"}, "did you mean 'string'"),
        ({"a": {"type": "string", "patern": "x"}}, "did you mean 'pattern'"),
        ({"a": {"type": "string", "pattern": "("}}, "a.pattern"),
        ({"a": {"minimum": "low"}}, "a.minimum"),
        ({"a": 5}, "write a type"),
    ],
)
def test_a_faulty_schema_is_refused_with_its_field(schema, words):
    with pytest.raises(ValidationError, match=words):
        Skill(name="s", description="", input_schema=schema)


def test_a_pattern_that_backtracks_without_end_just_fails():
    assert not Checker({"pattern": r"^(?=a)(a+)+\1$"}).accepts("a" * 60 + "!")
