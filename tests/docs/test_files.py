"""Every YAML and JSON block is read by the code that would read it for a user. Its keys say what it is."""

import re

import pytest
from pydantic import ValidationError
from ruamel.yaml import YAML

from agent_reach.compliance.regulations.exchange import imported
from agent_reach.compliance.regulations.vocabulary import Vocabulary
from agent_reach.contracts.plan import Plan, Step
from agent_reach.project.agent_file import AgentFile
from agent_reach.project.builtins import builtin_model
from agent_reach.project.documents import read_document
from agent_reach.project.environment import substitute
from agent_reach.project.findings import Findings, Place
from agent_reach.project.settings import Settings
from agent_reach.project.tool_types import model_of
from manual.pages import Block, pages

NOT_PROJECT_FILES = {
    ("docs/protocol.md", '{"type"'): "frames, which tests/node/test_protocol.py holds to their schemas",
    ("docs/clients.md", '{"data"'): "a part of an A2A message; tests/server/test_a2a.py sends the like",
    ("docs/tools/connectors.md", "tool_id: free_space"): "its type comes from a package; test_projects.py installs it",
}
HOMES = (
    {},
    {"tool_id": "a", "tool_type": "api", "endpoint": "https://api.example.com"},
    {"agent_id": "a"},
    {"agent_id": "a", "builtin": "graph_kg"},
)
"""A fragment must fit the settings, a tool's file or an agent's."""
VARIABLES = {"REDIS_URL": "redis://", "STORE_URL": "postgresql://", "BROKER_URL": "amqp://", "URL": "https://"}
BLOCKS = [block for page in pages() for block in page.blocks("yaml", "yml", "json")]


def is_listed(block, page, start):
    return block.page == page and block.text.startswith(start)


def model_for(document):
    if "tool_id" in document:
        return model_of(document["tool_type"])
    if "agent_id" in document:
        return builtin_model(document["builtin"]) if "builtin" in document else AgentFile
    return Plan if "steps" in document else Step if "step_id" in document else Settings


@pytest.fixture
def load(folder, save, monkeypatch):
    def read(block):
        save(block, (path := folder / f"block.{block.language}").name)
        for name in re.findall(r"\$\{(\w+)\}", block.text):
            scheme = next((scheme for ending, scheme in VARIABLES.items() if name.endswith(ending)), "")
            monkeypatch.setenv(name, f"{scheme}example.com")
        if isinstance(YAML(typ="safe").load(block.text), list):
            return imported(path, Vocabulary())
        document = substitute(read_document(path), Place(Findings(folder), path.name))
        if document.keys() <= {"terms", "rules"}:
            return Vocabulary([path])
        faults = []
        for home in HOMES if model_for(document) is Settings and "settings.yaml" not in block.text else [{}]:
            try:
                return model_for(home | document).model_validate(home | document)
            except ValidationError as error:
                faults.append(str(error))
        raise AssertionError("\n".join(faults))

    return read


@pytest.mark.parametrize(
    "block", [block for block in BLOCKS if not any(is_listed(block, *key) for key in NOT_PROJECT_FILES)], ids=str
)
def test_a_block_loads(load, block):
    assert load(block)


@pytest.mark.parametrize(
    "text",
    [
        "server: {brokers: {url: amqp://a}}",
        "paging: {by: chapter}",
        "{tool_id: a, tool_type: sql, database: a, query: SELECT 1}",
        "{agent_id: a, builtin: coder, repair: 2}",
        "# config/settings.yaml\nhealthcheck: {tool: a}",
    ],
)
def test_a_wrong_block_does_not(load, text):
    with pytest.raises(AssertionError, match="validation error"):
        load(Block("docs/new.md", 1, "yaml", text))


def test_every_exception_is_still_needed():
    assert [key for key in NOT_PROJECT_FILES if not any(is_listed(block, *key) for block in BLOCKS)] == []
