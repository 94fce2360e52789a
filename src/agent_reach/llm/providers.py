from agent_reach.contracts.chat import ChatModel
from agent_reach.contracts.llm import Endpoint


def connect(endpoint: Endpoint) -> ChatModel:
    """Reaches nothing, and imports nothing heavy."""
    raise NotImplementedError
