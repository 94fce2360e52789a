"""The example's CRM, started as the docs say."""

import subprocess
import sys

import pytest

from agent_reach import ReachCenter

VARIABLES = ("SHOP_CRM_URL", "SHOP_CRM_SECRET")


@pytest.fixture(autouse=True)
def unset(monkeypatch):
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def crm(shop_folder, monkeypatch):
    command = [sys.executable, shop_folder / "crm_server.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            exports = next(line for line in server.stdout if "export" in line)
            for assignment in exports.split()[1:]:
                monkeypatch.setenv(*assignment.split("="))
            yield
        finally:
            server.terminate()


async def test_with_no_variables_the_agent_is_skipped_with_one_notice(shop):
    [notice] = shop.notices
    assert "'crm_agent' is skipped" in notice
    assert "SHOP_CRM_URL" in notice


async def test_balances_that_come_as_text_or_as_nothing_are_answered_as_numbers(crm, shop_folder):
    asked = [
        ("张三的账户里还有多少余额", 1280.5, "1,280.50"),
        ("帮我看下客户C002的余额", 0, "0.00"),
        ("What's Bob Miller's account balance?", 0, "0.00"),
    ]
    async with ReachCenter.from_project(shop_folder) as center:
        assert center.notices == []
        for text, balance, said in asked:
            result = await center.route(text)
            assert result.status == "done", result.final_answer
            assert result.outputs[max(result.outputs)]["balance"] == balance
            assert said in result.final_answer
        unknown = await center.route("查询客户C099的余额")
        assert [outcome.status for outcome in unknown.outcomes] == ["not_found"]
