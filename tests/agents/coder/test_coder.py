import io
import json

import pytest
from PIL import Image

from agent_reach.errors import ConfigError, ModelError
from agent_reach.testing import ScriptedModel


async def test_a_request_with_its_own_numbers_costs_one_model_call(coder):
    bench = await coder()
    result = await bench.run("print('After 2 years:')\nnp.float64(1000) * 1.5**2")
    assert result.final_answer == "After 2 years:\n2250.0"
    assert result.outputs[1]["code"].endswith("1.5**2")
    assert result.model_calls == 1


async def test_the_code_gets_every_row_while_the_prompt_and_its_call_do_not(coder):
    bench, rows = await coder(), [{"sku": f"item-{n}", "price": n} for n in range(1000)]
    result = await bench.run("df['price'].sum()", given=[{"rows": rows, "truncated": False}])
    assert result.outputs[2]["answer"] == "499500"
    asked = bench.model.prompts[0].messages[-1].content
    assert all(part in asked for part in ("1000 rows", '"price" int', "item-2"))
    assert "item-3" not in asked
    (call,) = [event.data for event in await bench.center.events(result.run_id) if event.kind == "call"]
    assert call["arguments"]["code"] == "df['price'].sum()"
    assert "item-" not in json.dumps(call)


async def test_values_keep_their_types_in_variables_and_in_files(coder):
    rows = [
        {"id": "007", "big": 2**60 + 1, "day": "2026-01-31", "price": 1, "paid": True, "note": "NA"},
        {"id": "010", "big": None, "day": "2026-02-01", "price": 2.5, "paid": None},
    ]
    script = """
for t in (df1, pd.read_json('/data/df1.json', orient='table')):
    print(t.id.tolist(), t.day.dt.month.tolist(), t.price.sum(), t.paid.sum(), t.note[0])
print(df1.big[0], df2.x[0], data['rate'])"""
    answer = await (await coder()).answer(script, given=[{"rows": rows}, {"items": [{"x": 5}]}, {"rate": 0.1}])
    assert answer.splitlines() == [*["['007', '010'] [1, 2] 3.5 1 NA"] * 2, f"{2**60 + 1} 5 0.1"]


@pytest.mark.parametrize("wrap", [lambda cut: cut, lambda cut: {"items": [cut]}], ids=["plain", "for each"])
async def test_a_cut_result_is_refused_before_any_model_call(coder, wrap):
    bench = await coder()
    result = await bench.run(given=[wrap({"rows": [{"n": 1}], "truncated": True})])
    assert "step 1 (source) was cut short" in result.outcomes[1].message
    assert not bench.model.prompts


async def test_no_rows_are_nothing_to_analyse(coder):
    bench = await coder()
    result = await bench.run(given=[{"rows": [], "truncated": False, "sql": "SELECT 1 WHERE 0"}])
    assert result.outcomes[1].status == "not_found"
    assert not bench.model.prompts


async def test_an_error_goes_to_the_strong_model_with_its_line_and_leaves_no_chart(coder):
    bench = await coder(strong=(strong := ScriptedModel("df['price'][0]", name="strong")))
    result = await bench.run("plt.plot([1]); plt.show()\ndf['cost']", given=[{"rows": [{"price": 3}]}])
    assert result.outputs[2]["answer"] == "3"
    assert "KeyError: 'cost'\nat line 2: df['cost']" in strong.prompts[0].messages[-1].content
    assert len(bench.model.prompts) == 1
    assert not result.files


async def test_repairs_are_limited_and_silence_is_an_error(coder):
    bench = await coder(repairs=1)
    result = await bench.run("x = 1", "print(", "print('never asked for')")
    assert (result.status, result.model_calls) == ("failed", 2)
    assert "printed nothing" in bench.model.prompts[1].messages[-1].content
    assert "SyntaxError" in result.final_answer


async def test_without_a_model_it_says_why_not(coder):
    assert "REACH_LLM_MODEL" in (await (await coder(with_model=False)).run()).final_answer
    assert "it is down" in (await (await coder()).run(ModelError("it is down"))).final_answer


async def test_each_chart_is_attached_once_whether_saved_shown_or_left_open(coder):
    script = """
plt.plot([1, 2]); plt.savefig('/mnt/data/saved.jpg'); plt.show()
plt.bar(['a'], [1]); plt.show()
plt.figure()
pd.DataFrame({'a': [1, 2]}).plot()"""
    bench = await coder()
    result = await bench.run(script)
    assert result.final_answer == "Attached: saved.png, chart1.png, chart2.png"
    pictures = [await bench.center.file(file.file_id) for file in result.files]
    assert [Image.open(io.BytesIO(one)).format for one in pictures] == ["PNG"] * 3
    assert len(set(pictures)) == 3
    assert max(len(event.model_dump_json()) for event in await bench.center.events(result.run_id)) < len(pictures[0])


TWO_TITLES = """
import warnings; warnings.filterwarnings('ignore')
plt.style.use('ggplot'); plt.rcParams['font.sans-serif'] = ['SimHei']
for title in ('销售趋势', '趋势销售'):
    plt.title(title); plt.show()"""


@pytest.mark.parametrize("has_font", [True, False])
async def test_a_chinese_title_has_real_glyphs_or_a_clear_warning(coder, has_font):
    bench = await coder() if has_font else await coder(fonts=[])
    result = await bench.run(TWO_TITLES, task="生成销售趋势图")
    first, second = [Image.open(io.BytesIO(await bench.center.file(file.file_id))).tobytes() for file in result.files]
    assert (first != second) == has_font  # boxes look alike
    assert ("“销售趋势”" in result.final_answer and "fonts-wqy-microhei" in result.final_answer) != has_font
    if not has_font:
        assert any("fonts-wqy-microhei" in finding.message for finding in await bench.center.examine())


async def test_a_font_folder_that_is_not_there_is_a_fault_of_the_file(coder):
    with pytest.raises(ConfigError, match=r"fonts.*is not a folder"):
        await coder(fonts=["typefaces"])
