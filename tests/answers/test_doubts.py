import pytest

DATE = {"type": "string", "format": "date"}
NAME = {"type": "string", "description": "客户", "examples": ["张三"]}


@pytest.mark.parametrize(
    ("inputs", "asked", "said", "mended"),
    [
        ({"day": DATE}, "List orders on 01/02/2024", ['"2024-01-02"', "YYYY-MM-DD"], "List orders on 2024-02-01"),
        ({"min_amount": "number"}, "查询订单，100欧元以上", ["“100”", "币种"], "查询订单，min_amount 100"),
        ({"customer_name": NAME}, "查询张三丰的订单", ["“张三丰”", "引号"], "查询客户“张三丰”的订单"),
    ],
)
async def test_a_doubt_gives_the_guess_and_a_remedy_that_works(center, offer, inputs, asked, said, mended):
    await offer("list_orders", lambda *_: {}, description="查询订单 / List orders", input_schema=inputs)
    reply = (await center.route(asked)).final_answer
    assert [words for words in said if words not in reply] == []
    assert (await center.route(mended)).plan.certain
