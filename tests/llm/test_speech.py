import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_reach.llm.speech import Speech
from tests.llm.asking import FIND, ask, called
from tests.llm.server import Say


@pytest.mark.parametrize("step", [1, 4])
async def test_thinking_is_not_streamed_as_the_answer(serve, stream, step):
    _, model = serve(Say("\n<think>Hmm, 2 < 3.</think>\n\nIt shipped.", step=step))
    pieces = []
    completion = await model.complete(ask(), pieces.append)
    assert (completion.message.reasoning, completion.text) == ("Hmm, 2 < 3.", "It shipped.")
    assert "".join(pieces) == "It shipped."


async def test_after_a_closing_tag_with_no_opening_only_what_follows_is_the_answer(serve, stream):
    _, model = serve(*[Say("Let me see.</think>It shipped.")] * 2, Say("No thought."))
    assert (await model.complete(ask())).text == "It shipped."
    for reasoning, text in (("Let me see.", "It shipped."), ("", "No thought.")):
        pieces = []
        completion = await model.complete(ask(), pieces.append)
        assert (completion.message.reasoning, completion.text, "".join(pieces)) == (reasoning, text, text)


async def test_thinking_that_is_cut_off_is_no_answer_and_no_call(serve, stream):
    _, model = serve(Say('<think>Perhaps {"name": "find", "arguments": {}}', cut=True))
    pieces = []
    completion = await model.complete(ask(tools=[FIND]), pieces.append)
    assert (completion.text, called(completion), completion.cut, pieces) == ("", [], True, [])


@pytest.mark.parametrize("text", ['{"quote": "a </think> b"}', "End it with `</think>` alone."])
async def test_a_quoted_tag_is_part_of_the_answer(serve, stream, text):
    _, model = serve(Say(text))
    pieces = []
    assert (await model.complete(ask(), pieces.append)).text == "".join(pieces) == text


@given(st.text("ab <>{[`\n好"), st.booleans(), st.booleans(), st.integers(1, 9))
def test_however_it_is_split_the_pieces_add_up_to_the_answer(answer, thinks, tools, step):
    text, pieces = ("<think>so</think>" if thinks else "") + answer, []
    speech = Speech(pieces.append, tools=tools, thinks_first=False)
    for start in range(0, len(text), step):
        speech.feed(text[start : start + step], after_thinking=False)
    speech.finish(answer.strip())
    assert "".join(pieces) == answer.strip()
    assert all(pieces)
