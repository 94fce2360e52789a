"""OpenAI's chat completions, for chat front ends."""

from starlette.routing import request_response

from agent_reach.server.door import Door, Part
from agent_reach.server.faces import face
from agent_reach.server.openai.routes import Completions


def part(door: Door) -> Part:
    completions = Completions(door)
    return Part(
        [
            face("/v1/models", request_response(completions.models), "GET"),
            face("/v1/models/{model}", request_response(completions.models), "GET"),
            face("/v1/chat/completions", request_response(completions.create), "POST"),
        ]
    )
