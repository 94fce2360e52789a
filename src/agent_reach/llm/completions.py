"""A provider's finished reply, as a `Completion`."""

from collections.abc import Callable

from agent_reach.contracts.chat import Completion, Message, Prompt, ToolCall
from agent_reach.llm.calls import arguments_of, calls_in, whole_characters, wire_name
from agent_reach.llm.speech import parted
from agent_reach.llm.spelling_out import read_reply
from agent_reach.llm.window import size_of, tokens_in
from agent_reach.llm.wire import Draft


def completion_of(draft: Draft, prompt: Prompt, size: int, new_id: Callable[[], str], *, in_json: bool) -> Completion:
    """`size` is the estimate of what was sent. With `in_json`, the tools were spelt out in the prompt."""
    thought, text = ("", draft.text.strip()) if draft.reasoning else parted(draft.text)
    text = whole_characters(text)
    # A model goes on calling the tools of its history after they are withdrawn.
    known = [*(tool.name for tool in prompt.tools), *(call.name for one in prompt.messages for call in one.calls)]
    names = {spelling: name for name in known for spelling in (wire_name(name), name)}
    text, calls = read_reply(text, list(names)) if in_json else calls_in(text, names)
    if draft.calls:
        calls = [
            ToolCall(id=one.id, name=one.name, arguments=arguments_of(one.arguments, cut=draft.cut))
            for one in draft.calls
        ]
    taken = {"", *(call.id for message in prompt.messages for call in message.calls)}
    for index, call in enumerate(calls):
        call_id = new_id() if call.id in taken else call.id
        calls[index] = ToolCall(id=call_id, name=names.get(call.name, call.name), arguments=call.arguments)
        taken.add(call_id)
    extras = {call.id: one.extra for call, one in zip(calls, draft.calls, strict=False) if one.extra}
    message = Message(
        role="assistant",
        content=text,
        calls=calls,
        reasoning=whole_characters(draft.reasoning or thought),
        provider=draft.provider | ({"extra_content": extras} if extras else {}),
    )
    written = draft.output_tokens or size_of([message]) + tokens_in(thought)
    return Completion(message=message, input_tokens=draft.input_tokens or size, output_tokens=written, cut=draft.cut)
