import pytest
from rich.cells import cell_len

from agent_reach import ConfigError


@pytest.fixture
def answer(center, offer):
    async def run(output, goal="show it", **skill):
        await offer("thing", lambda *_: output, **skill)
        result = await center.run({"goal": goal, "steps": [{"step_id": 1, "skill": "thing", "params": {"key": "K7"}}]})
        assert result.status == "done"
        return result.final_answer

    return run


async def test_a_template_is_chosen_by_language_and_shows_labels(answer):
    skill = {
        "answer": {"zh": "{{ key }}：{{ state }}", "en": "{{ key }} is {{ state }} ({{ output.state }})"},
        "output_schema": {"state": {"labels": {2: ["已支付", "paid"]}}},
    }
    assert await answer({"state": 2}, **skill) == "K7 is paid (2)"
    assert await answer({"state": 2}, goal="看看", **skill) == "K7：已支付"


async def test_an_outputs_text_is_not_a_template(answer):
    assert await answer({"note": "{{ 7 * 7 }}"}, answer="{{ note }}") == "{{ 7 * 7 }}"


@pytest.mark.parametrize("template", ["{{ absent }}", "{{ key.__class__.__mro__ }}", "{{ 1 / 0 }}"])
async def test_a_template_that_fails_costs_only_the_wording(center, answer, template):
    assert await answer({"n": 5}, answer=template) == "thing (key: K7)\nn: 5"
    [run] = await center.runs()
    assert "warning" in [event.kind for event in await center.events(run.run_id)]


async def test_a_template_that_does_not_compile_is_refused_at_registration(answer):
    with pytest.raises(ConfigError, match="skill 'thing', answer"):
        await answer({}, answer="{{ oops")


async def test_a_template_does_not_count_rows_that_were_cut(answer):
    text = await answer({"rows": [{"n": 1}], "truncated": True}, answer="{{ rows | length }} in all")
    assert "in all" not in text
    assert "there are more" in text


async def test_columns_line_up_with_chinese(answer):
    lines = (await answer({"rows": [{"名称": "星河手机", "n": "@"}, {"名称": "pen", "n": "@"}]})).splitlines()
    assert len({cell_len(line[: line.index("@")]) for line in lines[2:]}) == 1
