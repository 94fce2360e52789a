from dataclasses import dataclass
from datetime import datetime

import pytest

from agent_reach.contracts.skill import Skill
from agent_reach.planning.arguments import Reader, Reading

NOW = datetime(2025, 6, 18, 9)  # a Wednesday


@dataclass
class Outcome:
    reading: Reading
    unread: list[str]

    @property
    def values(self):
        return {name: found.value for name, found in self.reading.values.items()}

    @property
    def certain(self):
        return not (self.unread or self.reading.doubts or self.reading.refused)


@pytest.fixture(scope="session")
def read():
    """Reads a text for a skill with these inputs. `beside` holds the inputs of another registered skill."""

    def run(text, inputs, description="Look things up", *, beside=None, **declared):
        skill = Skill(name="skill", description=description, input_schema=inputs, **declared)
        reader = Reader([skill, Skill(name="other", description="Something else", input_schema=beside)])
        request = reader.scan(text, NOW)
        reading = reader.read(request, skill)
        return Outcome(reading, [phrase.text for phrase in reader.unread(request, [(skill, reading)])])

    return run
