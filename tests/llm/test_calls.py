import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_reach.llm.calls import calls_in
from tests.llm.asking import FIND, answered, ask, called
from tests.llm.server import Events, Raw, Say, chunk

T1, T2 = ("find", {"id": "T1"}), ("find", {"id": "T2"})
WRITTEN = '{"name": "find", "arguments": {"id": "T1"}}'


def part(name=None, arguments=None, **rest):
    return {"function": {"name": name, "arguments": arguments}, **rest}


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([part("find", '{"id"', index=0, id="a"), part("", ':"T1"}', index=0, id="")], [T1]),
        ([part("find", '{"id"', index=0, id="a"), part("find", ':"T1"}', index=0, id="a")], [T1]),
        ([part("find", '{"id"', index=0, id="a"), part(None, ':"T1"}', index=0, id="b")], [T1]),
        ([part("find", '{"id":"T1"}', index=0, id="a"), part("find", '{"id":"T2"}', index=0, id="b")], [T1, T2]),
        ([part("find", '{"id":"T1"}', index=0), part("find", "", index=0), part(None, '{"id":"T2"}')], [T1, T2]),
        ([part("find", '{"id":"T1"}', index=0, id="a"), part("find", '{"id":"T2"}', index=1, id="a")], [T1, T2]),
        (
            [part("find", index=n, id=f"c{n}") for n in (0, 1)]
            + [part(None, f'{{"id":"T{n + 1}"}}', index=n) for n in (1, 0)],
            [T1, T2],
        ),
        ([part("find", {"id": "T1"}, index=0), part("find", {"id": "T2"}, index=0)], [T1, T2]),
    ],
    ids=["empty", "repeated", "new id", "index 0", "no id", "one id", "interleaved", "objects"],
)
async def test_streamed_calls_are_told_apart(serve, parts, expected):
    _, model = serve(Events([*(chunk(tool_calls=[one]) for one in parts), chunk("stop"), "[DONE]"]), Say("Done."))
    completion = await model.complete(ask(tools=[FIND]))
    assert called(completion) == expected
    assert (await model.complete(ask(*answered(completion), tools=[FIND]))).text == "Done."


async def test_whole_calls_with_no_id_objects_for_arguments_and_a_plain_stop_are_run(serve, stream):
    message = {"content": None, "tool_calls": [part(*T1, index=0), part(*T2, index=0)]}
    _, model = serve(Raw({"choices": [{"message": message, "finish_reason": "stop"}]}), Say("Done."))
    completion = await model.complete(ask(tools=[FIND]))
    assert called(completion) == [T1, T2]
    assert (await model.complete(ask(*answered(completion), tools=[FIND]))).text == "Done."


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (Say(f"<tool_call>\n{WRITTEN}\n</tool_call>"), [T1]),
        (Say(f"<tool_call>{WRITTEN}</tool_call>\n<tool_call>[{WRITTEN}]"), [T1, T1]),
        (Say(f"```json\n{WRITTEN}\n```"), [T1]),
        (Say(f"[{WRITTEN}, {WRITTEN}]"), [T1, T1]),
        (Say('{"name":"x","args":"string"}'), [("x", "string")]),
        (Say('{"name":"find","arguments":{"id":"T'), [("find", '{"name":"find","arguments":{"id":"T')]),
        (Say("<tool_call>find it</tool_call>"), [("", "find it")]),
        (Say(calls=[("find", '{"id": "T')], cut=True), [("find", '{"id": "T')]),
        (Say(calls=[("find", "")], cut=True), [("find", "")]),
        (Say(calls=[("find", "")]), [("find", {})]),
        (Say(calls=[("find", ["T1"])]), [("find", ["T1"])]),
        (Say(calls=[("find", '{"id": NaN}')]), [("find", '{"id": NaN}')]),
        (Say(calls=[("find", json.dumps('{"id": "T1"}'))]), [T1]),
    ],
)
async def test_an_odd_call_is_never_the_answer_and_leaves_a_valid_history(serve, stream, reply, expected):
    _, model = serve(reply, Say("Done."))
    pieces = []
    completion = await model.complete(ask(tools=[FIND]), pieces.append)
    assert (called(completion), completion.text, pieces) == (expected, "", [])
    assert (await model.complete(ask(*answered(completion), tools=[FIND]))).text == "Done."


async def test_anthropics_cut_call_is_not_taken_for_a_whole_one(serve, stream):
    _, model = serve(Say(calls=[("find", '{"id": "T' if stream else {})], cut=True), Say("Done."), provider="anthropic")
    completion = await model.complete(ask(tools=[FIND]))
    assert completion.cut
    assert not isinstance(completion.message.calls[0].arguments, dict)
    assert (await model.complete(ask(*answered(completion), tools=[FIND]))).text == "Done."


@pytest.mark.parametrize(
    "text", ['{"name": "张三", "age": 30}', "Use {braces} [1] and `a < b`.", "```sql\nSELECT 1\n```"]
)
async def test_an_answer_that_only_looks_like_a_call_stays_an_answer(serve, stream, text):
    _, model = serve(Say(text))
    pieces = []
    completion = await model.complete(ask(tools=[FIND]), pieces.append)
    assert (completion.text, "".join(pieces), called(completion)) == (text, text, [])


async def test_a_call_written_after_the_tools_are_withdrawn_is_not_the_answer(serve, stream):
    _, model = serve(Say(calls=[T2]), Say(WRITTEN))
    pieces = []
    completion = await model.complete(ask(*answered(await model.complete(ask(tools=[FIND])))), pieces.append)
    assert (called(completion), completion.text, pieces) == ([T1], "", [])


async def test_a_call_left_unanswered_and_a_result_with_no_call_are_mended(serve, provider):
    _, model = serve(Say(calls=[T1, T2]), Say("Done."))
    message, first, _ = answered(await model.complete(ask(tools=[FIND])))
    stray = first.model_copy(update={"call_id": "gone"})
    assert (await model.complete(ask(stray, message, first, tools=[FIND]))).text == "Done."


async def test_tools_may_have_names_that_providers_refuse(serve, provider, stream):
    names = ["查询订单", "查询客户", "crm.find", "crm_find", "x" * 70, "x" * 71]
    tools = [FIND.model_copy(update={"name": name}) for name in names]
    server, model = serve(lambda body: Say(calls=[(t.get("function", t)["name"], {}) for t in body["tools"]]))
    completion = await model.complete(ask(tools=tools))
    assert [call.name for call in completion.message.calls] == names
    assert "查询订单" in str(server.requests[0]["tools"])
    await model.complete(ask(*answered(completion), tools=tools))


@given(st.dictionaries(st.text(), st.integers() | st.text()), st.data())
def test_a_written_call_is_read_whole_or_not_as_an_object(arguments, data):
    text = json.dumps({"name": "find", "arguments": arguments}, ensure_ascii=False)
    assert [call.arguments for call in calls_in(f"<tool_call>{text}</tool_call>", ["find"])[1]] == [arguments]
    words, [call] = calls_in("<tool_call>" + text[: data.draw(st.integers(0, len(text) - 1))], ["find"])
    assert (words, type(call.arguments)) == ("", str)


@given(st.lists(st.sampled_from([*'{}[]":, 1', "<tool_call>", '"name"', '"find"', '"args"', '{"name":"find"', "```"])))
def test_any_text_is_either_left_alone_or_gives_calls(pieces):
    words, calls = calls_in("".join(pieces), ["find"])
    assert calls or words == "".join(pieces)
    assert "<tool_call>" not in words
