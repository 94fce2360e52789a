import pytest

from agent_reach.contracts.chat import Message, ToolCall
from agent_reach.errors import ModelError
from tests.llm.asking import FIND, ask
from tests.llm.server import Say, refuse


def history(turns, result):
    for n in range(turns):
        calls = [ToolCall(id=f"c{n}{side}", name="find", arguments={"id": f"T{n}"}) for side in "ab"]
        yield Message(role="assistant", calls=calls)
        yield from (Message(role="tool", call_id=call.id, content=f"row{n} {result}") for call in calls)


def characters(body):
    return str(body).count("货")


async def test_the_oldest_turns_go_each_with_its_results(serve, provider, stream):
    server, model = serve(Say("Done."), window=2000)
    await model.complete(ask(*history(20, "货" * 200), tools=[FIND]))
    [body] = server.requests
    assert all(kept in str(body) for kept in ("Be brief.", "Where is T1?", "row18", "row19"))
    assert "row0" not in str(body)
    assert 1000 < characters(body) <= 2000 - body["max_tokens"]


async def test_a_result_longer_than_the_window_is_cut_and_says_so(serve, provider):
    server, model = serve(Say("Done."), window=2000)
    await model.complete(ask(*history(1, "货" * 50_000), tools=[FIND]))
    assert 1000 < characters(server.requests[0]) < 1500
    assert str(server.requests[0]).count("was cut") == 2


async def test_a_request_that_cannot_fit_is_refused_not_cut(serve):
    server, model = serve(Say("Done."), window=2000)
    await model.complete(ask(text="货" * 1700))
    with pytest.raises(ModelError, match="too long for the model's window"):
        await model.complete(ask(text="货" * 2100))
    assert list(map(characters, server.requests)) == [1700]


@pytest.mark.parametrize("density", [1, 2])
@pytest.mark.parametrize(
    "said",
    [
        "This model's maximum context length is 3000 tokens. However, you requested 9000 tokens",
        "prompt is too long: 9000 tokens > 3000 maximum",
        "Range of input length should be [1, 3000]",
    ],
)
async def test_the_window_is_learnt_from_a_refusal(serve, said, density):
    server, model = serve(Say("Done."), rule=lambda body: characters(body) * density > 3000 and refuse(said))
    prompt = ask(*history(20, "货" * 200), tools=[FIND])
    await model.complete(prompt)
    server.requests.clear()
    await model.complete(prompt)
    assert len(server.requests) == 1


@pytest.mark.parametrize(("loaded", "window"), [([{"name": "mock:latest", "context_length": 2048}], 2048), ([], 4096)])
async def test_ollama_is_asked_its_window_and_no_answer_to_a_cut_prompt_is_used(serve, stream, loaded, window):
    ollama = {"system_fingerprint": "fp_ollama"}
    server, model = serve(Say("Guess.", extra=ollama), Say("Done.", extra=ollama))
    server.pages["/api/ps"] = {"models": loaded}
    pieces = []
    await model.complete(ask(*history(20, "货" * 200), tools=[FIND]), pieces.append)
    assert "".join(pieces) == "Done."
    assert window / 3 < characters(server.requests[1]) < window
