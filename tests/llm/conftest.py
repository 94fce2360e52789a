from contextlib import AsyncExitStack

import pytest

from agent_reach.contracts.llm import Endpoint
from agent_reach.llm.providers import connect
from tests.llm.server import ModelServer


@pytest.fixture(params=[True, False], ids=["streamed", "whole"])
def stream(request):
    return request.param


@pytest.fixture(params=["openai", "anthropic"])
def provider(request):
    return request.param


@pytest.fixture
async def serve(request, monkeypatch):
    """Gives a mock server and a model on it, of the `provider` and `stream` that the test asks for."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    chosen = getattr(request.node, "callspec", None)
    chosen = {
        name: value for name, value in (chosen.params if chosen else {}).items() if name in ("provider", "stream")
    }
    async with AsyncExitStack() as stack:

        def start(*replies, rule=None, key=None, path="/v1", **settings):
            server = stack.enter_context(ModelServer(*replies, rule=rule, key=key))
            model = connect(Endpoint(**{"model": "mock", "base_url": server.origin + path} | chosen | settings))
            stack.push_async_callback(model.close)
            return server, model

        yield start
