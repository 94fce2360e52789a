import asyncio

import pytest

from agent_reach import ConfigError, ReachCenter


def check(folder, text):
    agent = folder / "agents/coupon.yaml"
    agent.write_text(agent.read_text("utf-8") + f"healthcheck: {text}\n", "utf-8")


async def test_a_failing_healthcheck_names_its_cause_and_takes_the_agent_out_until_it_passes(shop_folder, sql):
    async with ReachCenter.from_project(shop_folder):
        sql("ALTER TABLE coupons RENAME TO elsewhere")
    check(shop_folder, "{tool: customer_coupons, args: {customer_id: C001}}")
    cause = "customer_coupons: database error: no such table: coupons"
    async with ReachCenter.from_project(shop_folder, policy={"probe_after_s": 0.05}) as center:
        assert any(cause in notice for notice in center.notices)
        assert any(finding.level == "problem" and cause in finding.message for finding in await center.examine())
        assert (await center.match("张三有哪些优惠券")).skill is None
        result = await center.route("张三有哪些优惠券")
        assert (result.status, cause in result.final_answer) == ("no_route", True)
        assert (await center.route("订单T10086到哪了")).status == "done"
        sql("ALTER TABLE elsewhere RENAME TO coupons")
        async with asyncio.timeout(60):
            while any(cause in notice for notice in center.notices):
                await asyncio.sleep(0.05)
        assert (await center.route("张三有哪些优惠券")).status == "done"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("customer_coupon", "did you mean"), ("customer_coupons", "under `args`"), ("refund_apply", "plain read")],
)
def test_a_healthcheck_that_could_not_work_is_refused(shop_folder, text, cause):
    check(shop_folder, text)
    with pytest.raises(ConfigError, match=f"coupon.yaml: healthcheck: .*{cause}"):
        ReachCenter.from_project(shop_folder)


async def test_an_agent_that_registers_later_is_checked_and_its_fallback_answers(center, offer):
    calls = []
    agent = {"healthcheck": "look", "fallback_agent_id": "spare_agent"}
    await offer("look", lambda *_: calls.append(1) or {}["key"], effect="read", agent=agent)
    await offer("spare", lambda *_: {})
    result = await center.run({"steps": [{"step_id": 1, "skill": "look"}]})
    assert (result.outcomes[0].fallback, calls) == ("spare_agent", [1])
