import json

from agent_reach import AgentNode, ReachCenter, Skill
from tests.llm.asking import CITY
from tests.llm.server import ModelServer, Say, refuse


async def test_a_handlers_question_outlasts_a_busy_server_that_has_no_json_schema():
    async def handler(context, payload):
        return (await context["reach"].model.ask("correction", "Capital of France?", schema=CITY, fault="none")).data

    def rule(body):
        return "json_schema" in str(body) and refuse("This response_format type is unavailable now")

    with ModelServer(refuse("Loading model", 503), Say('<think>Easy.</think>{"city": "Paris"}'), rule=rule) as server:
        async with ReachCenter(llm={"model": "mock", "base_url": server.url}) as center:
            skills = [Skill(name="capital", description="capital", effect="read")]
            await center.register(AgentNode(agent_id="atlas", handler=handler, skills=skills))
            result = await center.run({"goal": "capital", "steps": [{"step_id": 1, "skill": "capital"}]})
    assert (result.status, result.model_calls, result.tokens) == ("done", 1, 18)
    assert "Paris" in result.final_answer


async def test_a_tie_is_put_to_the_model_that_the_routing_settings_name(tmp_path):
    with ModelServer(Say('{"skill": "south/south_stock"}')) as server:
        settings = {"llm": {"model": "large", "base_url": server.url}, "routing": {"domain_classify_model": "tiny"}}
        (tmp_path / "config").mkdir()
        (tmp_path / "config/settings.json").write_text(json.dumps(settings))
        async with ReachCenter.from_project(tmp_path) as center:
            for side in ("north", "south"):
                about = f"Count the stock in the {side} warehouse"
                skills = [Skill(name=f"{side}_stock", description=about, effect="read")]
                await center.register(AgentNode(agent_id=side, skills=skills, handler=lambda *_: {"count": 1}))
            result = await center.route("Count the stock in the warehouse")
    assert (result.status, result.plan.steps[0].skill) == ("done", "south_stock")
    assert [request["model"] for request in server.requests] == ["tiny"]
