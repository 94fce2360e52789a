from agent_reach.contracts.chat import ToolSpec
from agent_reach.llm.spelling_out import _call_schema


def test_the_schema_that_a_server_enforces_has_no_pattern_but_keeps_a_field_of_that_name():
    fields = {"order_id": {"type": "string", "pattern": r"^T\d{5}$"}, "pattern": {"type": "string"}}
    schema = _call_schema(ToolSpec(name="find", description="", parameters={"properties": fields}))
    assert schema["properties"]["arguments"]["properties"] == {name: {"type": "string"} for name in fields}
