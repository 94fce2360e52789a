"""The example's sales templates, which need no model."""

import pytest

ROW = "SELECT quantity, amount FROM sales_data WHERE sales_id = ?"


@pytest.mark.parametrize(
    ("request_text", "sales_id", "after"),
    [
        ("新增销售记录：员工E03，客户C001，产品P003，数量2，日期2026-12-05", 241, [(2, 1798)]),
        ("Update sales record 27, quantity 1", 27, [(1, 1299)]),
        ("请删除销售记录37", 37, []),
    ],
)
async def test_a_sale_changes_only_once_approved(shop, sql, request_text, sales_id, after):
    before = sql(ROW, sales_id)
    held = await shop.route(request_text)
    assert (held.status, sql(ROW, sales_id)) == ("needs_approval", before)
    await shop.approve(held.run_id)
    assert sql(ROW, sales_id) == after != before


async def test_a_sale_is_looked_up_by_its_number(shop, sql):
    result = await shop.route("查一下销售记录42")
    assert [(result.outputs[1]["quantity"], result.outputs[1]["amount"])] == sql(ROW, 42)
