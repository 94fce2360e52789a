import pytest

from agent_reach import AgentNode, Skill

SKILLS = {
    "weather": ("Tell the weather forecast for a city", "will it rain in {} tomorrow"),
    "hotel": ("Find a hotel room in a city", "I need a hotel room in {}"),
    "train": ("Show train departures to a city", "when is the next train to {}"),
}
CITIES = ["Oslo", "Lima", "Cairo", "Perth", "Quito", "Delhi", "Hanoi", "Turin", "Porto"]
CITIES += ["Osaka", "Leeds", "Basel", "Ghent", "Lyon", "Riga", "Sofia", "Tunis", "Accra"]


@pytest.fixture
def travel():
    skills = [Skill(name=name, description=text, effect="read") for name, (text, _) in SKILLS.items()]
    return AgentNode(agent_id="travel", skills=skills, handler=lambda context, _: {"answer": context["skill"]})


@pytest.fixture
def trials():
    return [{"text": text.format(city), "skill": name} for name, (_, text) in SKILLS.items() for city in CITIES]
