from agent_reach.contracts.chat import Message, Prompt, ToolSpec

FIND = ToolSpec(
    name="find",
    description="Find an order.",
    parameters={"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]},
)
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


def ask(*later, text="Where is T1?", **options):
    opening = [Message(role="system", content="Be brief."), Message(role="user", content=text)]
    return Prompt(purpose="test", messages=[*opening, *later], **options)


def answered(completion, result="shipped"):
    """The reply as it is after a restart, and a result for each of its calls."""
    message = Message.model_validate_json(completion.message.model_dump_json())
    return [message, *(Message(role="tool", call_id=call.id, content=result) for call in message.calls)]


def called(completion):
    return [(call.name, call.arguments) for call in completion.message.calls]
