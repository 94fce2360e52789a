"""What reaches the trace, the history, the log and the disk."""

import asyncio
import logging
import random
import subprocess
import sys

import pytest

from agent_reach import ConfigError, ReachCenter, Reply, User


def chain(*skills, goal=""):
    steps = [{"step_id": n, "skill": skill, "params": params} for n, (skill, params) in enumerate(skills, 1)]
    return {"goal": goal, "steps": steps}


def on_disk(folder, word):
    return [path.name for path in folder.glob("*.db*") if word.encode() in path.read_bytes()]


async def shown(center, result):
    context = await center.context(result.context_id)
    summary = [context.turns, context.finished, context.topic, await center.replay(result.run_id)]
    return f"{await center.events(result.run_id)}{await center.runs(1)}{summary}"


async def test_generated_personal_data_reaches_the_caller_and_no_trace_history_or_log(center, offer, caplog):
    caplog.set_level(logging.DEBUG, "agent_reach")
    await offer("echo", lambda _, payload: {"answer": payload["text"]}, effect="read")
    await offer("broken", lambda _, payload: {}[payload["text"]])
    chance = random.Random(5)
    for _ in range(40):
        values = [f"1{chance.randint(3, 9)}{chance.randrange(10**9):09}", f"u{chance.randrange(10**6)}@example.com"]
        text = chance.choice(["电话{}，邮箱{}谢谢", "Call {} or write to {}."]).format(*values)
        plan = chain(("echo", {"text": text}), ("broken", {"text": "{{step_1.answer}}"}), goal=text)
        result = await center.run(plan, "c1")
        assert text in result.final_answer
        everything = await shown(center, result) + caplog.text
        assert [value for value in values if value in everything] == []


async def test_marked_fields_and_a_projects_own_rules_are_masked_and_still_pass_between_steps(offer):
    person = {"passport": {"type": "string", "sensitive": "passport"}}
    pay = {"salary": {"type": "number", "sensitive": "salary"}, "grade": {"type": "string", "sensitive": True}}
    async with ReachCenter(masking={"badge": r"\bEMP-\d{4}\b"}) as center:
        skill = {"input_schema": person, "output_schema": pay, "answer": "{{ salary | money }} for EMP-0042"}
        await offer("look", lambda *_: {"salary": 98765.0, "grade": "Q"}, on=center, **skill)
        await offer("tax", lambda _, payload: {"seen": payload["gross"]}, on=center)
        steps = ("look", {"passport": "E1234567"}), ("tax", {"gross": "{{step_1.salary}}"}), ("look", {})
        result = await center.run(chain(*steps, goal="工号EMP-0042的护照是E1234567"), "c1")
        everything = await shown(center, result)
    assert (result.outputs[2], "98,765.00" in result.final_answer) == ({"seen": 98765}, True)
    assert [word for word in ("E1234567", "98765", "98,765", "'Q'", "EMP-0042") if word in everything] == []
    assert "工号[badge]的护照是[passport]" in everything


def test_a_rule_that_is_no_pattern_is_refused():
    with pytest.raises(ConfigError, match="masking: badge: the pattern is not valid"):
        ReachCenter(masking={"badge": "("})


async def test_an_output_that_is_not_kept_reaches_the_write_and_the_caller_and_no_file(tmp_path, offer):
    sent = []
    async with ReachCenter(data_dir=tmp_path) as center:
        await offer("chart", lambda *_: {"patient_id": "P-rare-disease"}, effect="read", keep=False, on=center)
        await offer("refer", lambda _, payload: sent.append(payload["about"]) or {}, effect="write", on=center)
        waiting = await center.run(chain(("chart", {}), ("refer", {"about": "{{step_1.patient_id}}"})), "c1")
        result = await center.approve(waiting.run_id)
        assert (result.outputs[1], sent) == ({"patient_id": "P-rare-disease"}, ["P-rare-disease"])
        alone = await center.run(chain(("chart", {})), "c1")
        assert ("rare" in alone.final_answer, "not kept" in (await center.result(alone.run_id)).final_answer) == (
            True,
            True,
        )
        assert on_disk(tmp_path, "rare-disease") == []


async def test_such_a_read_is_made_again_after_a_wait(center, offer):
    reads, got = [], []
    await offer("chart", lambda *_: reads.append(1) or {"n": 7}, effect="read", keep=False)
    await offer("pay", lambda *_: Reply.unknown("no reply"), effect="write")
    await offer("tell", lambda _, payload: got.append(payload["n"]) or {}, effect="read")
    plan = chain(("chart", {}), ("pay", {}), ("tell", {"n": "{{step_1.n}}", "after": "{{step_2}}"}))
    lost = await center.approve((await center.run(plan)).run_id)
    assert ((await center.settle(lost.run_id, happened=True)).status, len(reads), got) == ("done", 2, [7])


async def test_such_a_write_stops_for_a_person_after_a_crash(tmp_path, offer):
    program = """if True:
        import asyncio, os, sys
        from agent_reach import *
        async def main():
            skills = [Skill(name="issue", description="", effect="write", keep=False), Skill(name="use", description="", effect="read")]
            center = ReachCenter(data_dir=sys.argv[1], approval="never")
            for skill, handler in zip(skills, (lambda *_: {"pin": "pin-4711"}, lambda *_: os.kill(os.getpid(), 9))):
                await center.register(AgentNode(agent_id=f"{skill.name}_agent", skills=[skill], handler=handler))
            await center.start()
            await center.run({"steps": [{"step_id": 1, "skill": "issue"}, {"step_id": 2, "skill": "use", "params": {"pin": "{{step_1.pin}}"}}]})
        asyncio.run(main())
    """  # noqa: E501
    await asyncio.to_thread(subprocess.run, [sys.executable, "-c", program, tmp_path], check=False)
    assert on_disk(tmp_path, "pin-4711") == []
    async with ReachCenter(data_dir=tmp_path) as center:
        await offer("issue", lambda *_: pytest.fail("sent twice"), effect="write", keep=False, on=center)
        await offer("use", lambda _, payload: {"used": payload["pin"]}, effect="read", on=center)
        [run] = await center.runs()
        assert (await center.result(run.run_id)).status == "unknown_outcome"
        assert (await center.settle(run.run_id, happened=True, output={"pin": "1"})).outputs[2] == {"used": "1"}


MARK = {"type": "string", "sensitive": True}


@pytest.mark.parametrize(
    ("schema", "output"),
    [
        ({"pin": MARK}, {"items": [{"pin": "Zq-hush"}]}),
        ({"card": {"anyOf": [{"properties": {"pin": MARK}}, {"type": "null"}]}}, {"card": {"pin": "Zq-hush"}}),
        ({"type": "object", "additionalProperties": MARK}, {"any": "Zq-hush"}),
    ],
)
async def test_a_mark_holds_in_any_shape_of_output_and_through_a_nested_call(center, offer, schema, output):
    async def outer(context, _):
        return await context["reach"].call("look")

    await offer("look", lambda *_: output, output_schema=schema)
    await offer("outer", outer)
    for skill in ("look", "outer"):
        result = await center.run(chain((skill, {})), "c1")
        assert (result.outputs[1], "hush" in await shown(center, result)) == (output, False)


async def test_a_mark_holds_on_a_value_from_the_user_or_from_a_reference(center, offer):
    await offer("look", lambda *_: {"pay": "Zq-hush"}, effect="read")
    await offer("put", lambda *_: {}, effect="write", input_schema={"pay": MARK, "ssn": MARK}, from_user={"ssn": "ssn"})
    user = User(id="ada", attributes={"ssn": "Xy-hush"})
    waiting = await center.run(chain(("look", {}), ("put", {"pay": "{{step_1.pay}}"})), user=user)
    await center.approve(waiting.run_id)
    assert "hush" not in str(await center.events(waiting.run_id))


async def test_an_error_that_repeats_a_token_or_an_unkept_value_is_stored_without_it(tmp_path, offer):
    def refuse(context, payload):
        raise ValueError(f"{payload['code']} is no good for {context['user'].token.get_secret_value()}")

    async with ReachCenter(data_dir=tmp_path, approval="never") as center:
        await offer("issue", lambda *_: {"code": "Zq-hush"}, effect="read", keep=False, on=center)
        await offer("redeem", refuse, effect="write", on=center)
        plan = chain(("issue", {}), ("redeem", {"code": "{{step_1.code}}"}))
        result = await center.run(plan, user=User(id="ada", token="Xy-hush"))
        assert ("is no good" in result.final_answer, on_disk(tmp_path, "hush")) == (True, [])
