import pytest

from agent_reach import AgentNode, CaseError, ReachCenter, RunError, Skill

SLANG = "brolly or shades, call me on 13800138000"


async def test_a_taught_case_is_masked_survives_a_restart_and_can_be_removed(tmp_path, travel):
    async with ReachCenter(data_dir=tmp_path) as center:
        await center.register(travel)
        assert (await center.match(SLANG)).skill is None
        assert (await center.teach([{"text": SLANG, "skill": "weather"}])).adopted
        assert (await center.match(SLANG)).skill == "weather"
    async with ReachCenter(data_dir=tmp_path) as center:
        await center.register(travel)
        assert (await center.match(SLANG)).skill == "weather"
        [case] = await center.cases()
        assert (case.text, case.source) == ("brolly or shades, call me on [phone]", "teach")
        await center.remove_cases([case.case_id])
        assert (await center.match(SLANG)).skill is None


async def test_a_calibration_survives_a_restart_and_out_of_scope_is_still_refused(tmp_path, travel, trials):
    wrong = [{"text": f"how do I train my {pet} to sit", "skill": None} for pet in ("dog", "cat", "pony")]
    async with ReachCenter(data_dir=tmp_path) as center:
        await center.register(travel)
        calibration = await center.calibrate(trials + wrong, max_wrong=0.1)
        assert calibration.guaranteed
        before = await center.evaluate(trials + wrong)
    async with ReachCenter(data_dir=tmp_path) as center:
        await center.register(travel)
        assert await center.evaluate(trials + wrong) == before
        assert round(before.routed * len(trials)) == calibration.routed - calibration.wrong
        match = await center.match("tell me a joke")
        assert match.skill is None
        assert match.candidates


async def test_a_calibration_is_made_again_for_another_encoder(tmp_path, travel, trials):
    digests = []
    for model in (None, None, "Xenova/all-MiniLM-L6-v2"):
        async with ReachCenter(data_dir=tmp_path, router_model=model) as center:
            await center.register(travel)
            if not digests:
                await center.teach([{"text": SLANG, "skill": "weather"}])
                await center.calibrate(trials)
            assert (await center.match(SLANG)).candidates[0][0] == "weather"
            digests.append((await center.runtime.teacher.store.lessons()).digest)
    assert digests[0] == digests[1] != digests[2]


async def test_too_few_cases_promise_nothing(center, travel, trials):
    await center.register(travel)
    calibration = await center.calibrate(trials[::9])
    assert not calibration.guaranteed
    assert "too few" in calibration.message


async def test_cases_that_make_the_router_worse_are_held_back(center, travel, trials):
    await center.register(travel)
    await center.calibrate(trials)
    poison = [
        {"text": f"will it rain in {city} tomorrow", "skill": "hotel"} for city in ("Bonn", "Cork", "Nice", "Bern")
    ]
    assert not (await center.teach(poison)).adopted
    assert (await center.match("will it rain in Bonn tomorrow")).skill == "weather"
    assert sum(not case.adopted for case in await center.cases()) == 4


async def test_a_choice_runs_the_request_and_is_learned(center):
    for name in ("east", "west"):
        skills = [Skill(name="stock", description="查询仓库的库存")]
        await center.register(AgentNode(agent_id=name, skills=skills, handler=lambda *_, name=name: {"answer": name}))
    waiting = await center.route("看看仓库还有多少库存")
    assert waiting.status == "ambiguous"
    with pytest.raises(RunError, match="Choose from"):
        await center.choose(waiting.run_id, "stock")
    result = await center.choose(waiting.run_id, "west/stock")
    assert (result.run_id, result.final_answer) == (waiting.run_id, "west")
    assert [(case.source, case.agent_id) for case in await center.cases()] == [("choice", "west")]
    assert (await center.route("看看仓库还有多少库存")).final_answer == "west"
    with pytest.raises(RunError, match="done"):
        await center.choose(waiting.run_id, 1)


async def test_feedback_corrects_a_run(center, travel):
    await center.register(travel)
    text = "find a hotel room for my hamster"
    run = await center.route(text)
    assert run.final_answer == "hotel"
    await center.feedback(run.run_id, None)
    assert (await center.route(text)).status == "no_route"
    await center.feedback(run.run_id, True)
    assert [(case.skill, case.source) for case in await center.cases()] == [("hotel", "feedback")]


async def test_one_bad_case_stores_none(center, travel):
    await center.register(travel)
    with pytest.raises(CaseError, match="case 2: unknown skill 'hotle': did you mean 'hotel'"):
        await center.teach([{"text": "a", "skill": "hotel"}, {"text": "b", "skill": "hotle"}])
    assert await center.cases() == []


async def test_the_doctor_finds_each_kind_of_fault(center, travel):
    await center.register(travel)
    assert await center.examine() == []
    rows = {"type": "object", "required": ["rows"], "properties": {"rows": {"type": "array", "items": "object"}}}
    skills = [
        Skill(name="hotels", description="Find hotel rooms in a city", effect="read"),
        Skill(name="mute", description="", effect="read"),
        Skill(name="wordy", description="Converts currencies. " * 30, effect="read"),
        Skill(name="total", description="Sum invoices", input_schema=rows),
    ]
    await center.register(AgentNode(agent_id="more", skills=skills, handler=print))
    found = "\n".join(f"{' '.join(finding.skills)} {finding.message}" for finding in await center.examine())
    for words in ("more/hotels too alike", "mute the description is empty", "wordy the description is too long"):
        assert words in found
    assert "total nothing can supply 'rows'" in found
    assert "total it declares no `effect`" in found


async def test_an_evaluation_counts_the_cases_that_were_taught(shop):
    cases = [{"text": "包裹卡在中转站了", "skill": "order_status"}, {"text": "讲个笑话", "skill": None}]
    await shop.teach(cases[:1])
    assert (await shop.evaluate(cases)).seen == 1
