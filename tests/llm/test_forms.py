import pytest

from agent_reach.errors import ModelError
from tests.llm.asking import CITY, FIND, answered, ask, called
from tests.llm.server import Raw, Say, refuse

PARIS = '{"city": "Paris"}'


def form(body):
    return body.get("response_format", {}).get("type")


def without_tools(body):
    return "tools" in body and refuse("registry.ollama.ai/library/smol:latest does not support tools")


@pytest.mark.parametrize(
    ("refused", "tried"),
    [
        ((), ["json_schema"]),
        (("json_schema",), ["json_schema", "json_object"]),
        (("json_schema", "json_object"), ["json_schema", "json_object", None]),
    ],
)
async def test_a_schema_takes_the_first_form_that_the_server_has(serve, stream, refused, tried):
    server, model = serve(
        Say(PARIS), rule=lambda body: form(body) in refused and refuse("This response_format type is unavailable now")
    )
    for _ in range(2):
        assert (await model.complete(ask(reply_schema=CITY))).text == PARIS
    assert list(map(form, server.requests)) == [*tried, tried[-1]]
    assert ("city" in str(server.requests[-1]["messages"])) == bool(refused)


async def test_a_server_that_ignores_the_schema_is_then_told_it_in_words(serve):
    server, model = serve(Say("It is Paris."), Say(PARIS))
    for _ in range(2):
        await model.complete(ask(reply_schema=CITY))
    assert ["city" in str(body["messages"]) for body in server.requests] == [False, True]


async def test_one_refused_schema_does_not_cost_the_others_their_form(serve, provider):
    odd = CITY | {"minProperties": 1}

    def rule(body):
        given = body.get("response_format") or body.get("output_config")
        return "minProperties" in str(given) and refuse("Invalid schema: minProperties is not permitted")

    server, model = serve(Say(PARIS), rule=rule)
    for schema in (odd, odd, CITY):
        await model.complete(ask(reply_schema=schema))
    assert ["json_schema" in str(body) for body in server.requests] == [True, False, False, True]


@pytest.mark.parametrize(
    ("parameter", "reply"),
    [
        ("stream_options", refuse("Unrecognized request argument supplied: stream_options")),
        ("stream_options", Raw({"detail": [{"loc": ["body", "stream_options"], "msg": "Extra inputs"}]}, 422)),
        ("max_tokens", refuse("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")),
        ("stream", refuse("Your organization must be verified to stream this model.")),
        ("tools", refuse("tools param requires --jinja flag", 500)),
        ("tools", refuse('"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set')),
    ],
)
async def test_a_refused_parameter_is_left_out_from_then_on(serve, parameter, reply):
    server, model = serve(Say("hi"), rule=lambda body: body.get(parameter) and reply)
    for _ in range(2):
        assert (await model.complete(ask(tools=[FIND]))).text == "hi"
    assert [bool(body.get(parameter)) for body in server.requests] == [True, False, False]
    assert server.requests[-1].get("max_completion_tokens" if parameter == "max_tokens" else "max_tokens") == 2048


@pytest.mark.parametrize(
    "reply",
    [
        refuse("Input data may contain inappropriate content."),
        refuse("Unsupported value: 'temperature'"),
        refuse("max_tokens is too large: 2048"),
        refuse("The tools and max_tokens exceed the context length, which is not supported"),
        Raw({"detail": [{"loc": ["top_k"], "msg": "not permitted", "input": {"tools": 1, "response_format": 1}}]}, 422),
    ],
)
@pytest.mark.parametrize("options", [{"tools": [FIND]}, {"reply_schema": CITY}])
async def test_an_unrelated_refusal_changes_no_form(serve, reply, options):
    server, model = serve(reply, Say(PARIS))
    with pytest.raises(ModelError):
        await model.complete(ask(**options))
    await model.complete(ask(**options))
    first, second = server.requests
    assert first == second


async def test_a_form_is_remembered_only_once_it_has_worked(serve):
    server, model = serve(refuse("response_format is unavailable"), refuse("down", 503), Say(PARIS))
    with pytest.raises(ModelError):
        await model.complete(ask(reply_schema=CITY))
    await model.complete(ask(reply_schema=CITY))
    assert form(server.requests[-1]) == "json_schema"


async def test_without_native_tools_the_caller_sees_no_difference(serve, stream):
    call = '{"thought": "I must look.", "name": "查询订单", "arguments": {"id": "T1"}}'
    server, model = serve(Say(call), Say('{"answer": "It has shipped."}'), Say("Plainly."), rule=without_tools)
    tools, pieces = [FIND.model_copy(update={"name": "查询订单"})], []
    first = await model.complete(ask(tools=tools), pieces.append)
    assert (first.text, called(first)) == ("I must look.", [("查询订单", {"id": "T1"})])
    second = await model.complete(ask(*answered(first, "on its way"), tools=tools), pieces.append)
    assert (second.text, called(second), pieces) == ("It has shipped.", [], ["It has shipped."])
    assert (await model.complete(ask(*answered(first, "on its way")))).text == "Plainly."
    assert len(server.requests) == 4
    for body in server.requests[2:]:
        assert [message["role"] for message in body["messages"]] == ["system", "user", "assistant", "user"]
        assert "T1" in body["messages"][2]["content"]
        assert "on its way" in body["messages"][3]["content"]


@pytest.mark.parametrize(
    "text", ['{"name":"x","args":"string"}', '{"thought": "I will lo', '{"name":"find","args":[1]}']
)
async def test_a_bad_call_in_json_is_not_an_answer(serve, stream, text):
    _, model = serve(Say(text), rule=without_tools)
    completion = await model.complete(ask(tools=[FIND]))
    assert completion.text == ""
    assert not isinstance(completion.message.calls[0].arguments, dict)


@pytest.mark.parametrize("native", [True, False])
async def test_a_schema_beside_tools_leaves_the_model_free_to_call_them(serve, native):
    server, model = serve(Say(PARIS if native else f'{{"answer": {PARIS}}}'), rule=None if native else without_tools)
    completion = await model.complete(ask(tools=[FIND], reply_schema=CITY))
    assert completion.text.replace(" ", "") == '{"city":"Paris"}'
    assert "city" in server.requests[-1]["messages"][0]["content"]
    assert form(server.requests[-1]) == (None if native else "json_schema")


@pytest.mark.parametrize(
    ("reasoning", "complaint"),
    [("Hmm.", "property 'reasoning_content' is unsupported"), ("", "Missing `reasoning_content` field")],
)
async def test_reasoning_is_sent_or_withheld_as_the_server_demands(serve, reasoning, complaint):
    def rule(body):
        sent = [("reasoning_content" in one) for one in body["messages"] if one["role"] == "assistant"]
        return sent == [bool(reasoning)] and refuse(complaint)

    _, model = serve(Say(calls=[("find", {})], reasoning=reasoning), Say("Done."), rule=rule)
    first = await model.complete(ask(tools=[FIND]))
    assert (await model.complete(ask(*answered(first), tools=[FIND]))).text == "Done."
