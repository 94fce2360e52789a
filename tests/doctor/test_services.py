"""The stores, the broker, Consul and the model: well, down, hung, and with a wrong password."""

import pytest
from sqlalchemy import make_url

from drills.servers.consul import Consul
from drills.servers.redis import Redis
from tests.doctor.findings import report
from tests.servers import started

PASSWORD = "hunter2-wrong"
AGENT = {"agent_id": "talk", "builtin": "chat"}


def everything_at(address):
    return {
        "store_url": f"postgresql://reach:{PASSWORD}@{address}/reach",
        "context_store_url": f"redis://:{PASSWORD}@{address}/0",
        "databases": {"sales": f"mysql+pymysql://reach:{PASSWORD}@{address}/sales"},
        "knowledge": {"url": f"http://{address}", "token": PASSWORD},
        "llm": {"model": "small", "base_url": f"http://{address}/v1", "api_key": PASSWORD},
        "server": {"broker": {"url": f"amqp://reach:{PASSWORD}@{address}/"}, "consul": {"url": f"http://{address}"}},
    }


async def test_servers_that_are_well_are_each_reached(
    project, api, store_url, postgresql, mariadb, redis_server, rabbitmq_server, consul_server
):
    found = await report(
        project(
            {
                "store_url": store_url,
                "context_store_url": redis_server.url,
                "databases": {"sales": str(postgresql), "stock": str(mariadb)},
                "llm": {
                    "model": "a",
                    "strong": "b",
                    "base_url": f"{api.url}/v1",
                    "api_key": "right-key",
                    "stream": False,
                },
                "server": {"broker": {"url": rabbitmq_server.url}, "consul": {"url": consul_server.url}},
            },
            agents=[AGENT],
        )
    )
    assert found.faults == []
    for name in ("the store", "the context store", "'sales'", "'stock'", "the broker", "Consul"):
        assert "reached" in found.said("stores", "ok", name)
    assert found.said("model", "ok") == ": model a: answered.\n: model b: answered."
    assert len(api.ledger) == 2, "one call for each model, and none for chat's read or the conversation"


async def test_having_no_model_and_no_server_is_no_fault(project):
    found = await report(folder := project(agents=[AGENT]))
    assert found.faults == []
    assert "No model is set" in found.said("model", "ok")
    assert not (folder / ".reach").exists()


@pytest.mark.parametrize(("state", "timeout_s"), [("down", 60), ("hung", 1)])
async def test_each_server_that_is_away_is_a_problem_and_the_other_checks_go_on(project, request, state, timeout_s):
    found = await report(project(everything_at(request.getfixturevalue(state)), agents=[AGENT]), timeout_s=timeout_s)
    for name in ("the store", "the context store", "'sales'", "the vector index", "the broker", "Consul"):
        assert any(remedy in found.said("stores", "problem", name).lower() for remedy in ("check", "start it")), name
    assert ("did not answer within 1 s" if state == "hung" else "refused") in found.said("model", "problem")
    assert found.said("examples", "ok")
    assert PASSWORD not in repr(found)


async def test_a_wrong_password_is_named_as_the_cause_and_never_shown(project, api, postgresql, rabbitmq_server):
    wrong = postgresql.set(username="nobody", password=PASSWORD).render_as_string(hide_password=False)
    with started(Redis("--requirepass", "another")) as redis, started(Consul(token="another")) as consul:
        settings = {
            "store_url": wrong,
            "context_store_url": redis.url.replace("://", f"://:{PASSWORD}@"),
            "databases": {"sales": {"url": wrong, "read_url": str(postgresql)}},
            "llm": {"model": "small", "base_url": f"{api.url}/v1", "api_key": PASSWORD},
            "server": {
                "broker": {"url": make_url(rabbitmq_server.url).set(password=PASSWORD).render_as_string(False)},
                "consul": {"url": consul.url, "token": PASSWORD},
            },
        }
        found = await report(project(settings, agents=[AGENT]))
    causes = {
        "the store": "password",
        "context": "password",
        "sales": "password",
        "broker": "REFUSED",
        "Consul": "token",
    }
    for name, cause in causes.items():
        assert cause in found.said("stores", "problem", name)
    assert "refused the API key" in found.said("model", "problem")
    assert PASSWORD not in repr(found)


async def test_files_that_are_no_databases_are_problems(project, tmp_path):
    (tmp_path / ".reach").mkdir()
    for name in (".reach/reach.db", "books.db"):
        (tmp_path / name).write_text("not a database " * 100)
    found = await report(project({"databases": {"books": "sqlite:///books.db"}}, agents=[AGENT]))
    assert "not a database" in found.said("stores", "problem", "the store")
    assert "not a database" in found.said("stores", "problem", "'books'")


async def test_an_encoder_that_is_away_stops_only_the_checks_of_routing(project, down):
    found = await report(project({"router_model": f"http://{down}/v1#model=small"}, agents=[AGENT]))
    assert down in found.said("examples", "problem")
    assert found.said("reads", "ok", "talk")
