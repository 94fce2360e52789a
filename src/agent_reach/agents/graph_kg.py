"""`graph_kg`: a question becomes Cypher, and its rows are the answer. The model never words that, so it loses none."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agent_reach.answers.layout import table
from agent_reach.answers.replies import listed
from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.model import Language
from agent_reach.dispatch.reach import Reach
from agent_reach.errors import CallError, ModelError
from agent_reach.knowledge.graph.schema import shown
from agent_reach.knowledge.graph.tokens import literal
from agent_reach.language.text import fold
from agent_reach.language.words import words
from agent_reach.llm.extraction import code_in

_EXAMPLES_SHOWN = 4
_PATHS_SHOWN = 20
_QUERY_TOKENS = 400


@dataclass(frozen=True)
class GraphAgent:
    agent_id: str
    notes: str
    examples: Sequence[tuple[str, str]]
    """Each a question and its Cypher."""
    repairs: int

    async def answer(self, context: dict[str, Any], payload: dict[str, Any]) -> Reply:
        try:
            return await self._answer(context["reach"], payload["user_input"], context["language"])
        except CallError as error:
            return Reply.failed(error.reply.message or str(error))

    async def _answer(self, reach: Reach, question: str, language: Language) -> Reply:
        said = words(language, "graph_kg")
        graph = await reach.call(f"{self.agent_id}_schema", {"text": question})
        if not graph["schema"]:
            return Reply.not_found(said["empty"])
        why = []
        if reach.model.available:
            try:
                found = await self._query(reach, question, graph)
            except ModelError as error:
                reach.trace("warning", {"message": str(error)})
                why = [said["no_query"].format(cause=error)]
            else:
                if found["rows"]:
                    return Reply.ok(found | {"answer": _rows_answer(found, language)})
                why = [said["no_rows"].format(cypher=found["cypher"])]
        if not (names := list(dict.fromkeys(entity["name"] for entity in graph["entities"]))):
            return Reply.not_found("\n".join([*why, said["no_entity"]]))
        found = await reach.call(f"{self.agent_id}_relations", {"names": names})
        if not found["rows"]:
            return Reply.not_found("\n".join([*why, said["no_relations"].format(names=listed(language, names))]))
        lines = [*why, said["relations"].format(names=listed(language, names)), *_path_lines(found["paths"], language)]
        lines += [said["truncated"].format(count=len(found["rows"]))] if found["truncated"] else []
        return Reply.ok(found | {"answer": "\n".join(lines)})

    async def _query(self, reach: Reach, question: str, graph: dict[str, Any]) -> dict[str, Any]:
        """Raises `ModelError` if the model writes no query that runs."""
        named = ", ".join(f"(:{shown(one['label'])} {{name: {literal(one['name'])}}})" for one in graph["entities"])
        asked = text = f"Entities: {named or 'none found'}\nQuestion: {question}"
        values = {"dialect": graph["dialect"], "graph": graph["schema"], "notes": self.notes}
        values["examples"] = _nearest(self.examples, question)
        faults: dict[str, str] = {}
        for attempt in range(self.repairs + 1):
            reply = await reach.model.ask("graph_kg", text, strong=attempt > 0, max_tokens=_QUERY_TOKENS, **values)
            if (cypher := code_in(reply.text).removeprefix("Cypher:").strip()) in faults:
                break
            try:
                found = await reach.call(f"{self.agent_id}_cypher", {"cypher": cypher})
            except CallError as error:
                if error.reply.fault != "request":
                    raise
                faults[cypher] = error.reply.message.removeprefix(f"{self.agent_id}_cypher: ")
                text = f"{asked}\nThis query failed: {cypher}\nError: {faults[cypher]}\nWrite a corrected query."
            else:
                reach.trace("note", {"cypher": found["cypher"], "turned": found["turned"]})
                return found
        raise ModelError(faults[cypher])


def _nearest(examples: Sequence[tuple[str, str]], question: str) -> list[tuple[str, str]]:
    """Those that share most pairs of characters with the question, in the project's order."""

    def pairs(text: str) -> set[str]:
        return {fold(text[at : at + 2]) for at in range(len(text) - 1)}

    asked = pairs(question)
    best = sorted(examples, key=lambda example: -len(asked & pairs(example[0])))[:_EXAMPLES_SHOWN]
    return [example for example in examples if example in best]


def _rows_answer(found: Mapping[str, Any], language: Language) -> str:
    said, paths = words(language, "graph_kg"), found["paths"]
    lines = [table([{name: _cell(value) for name, value in row.items()} for row in found["rows"]], None, language)]
    lines += [said["truncated"].format(count=len(found["rows"]))] if found["truncated"] else []
    lines += ["", said["evidence"], *_path_lines(paths[:_PATHS_SHOWN], language)] if paths else []
    lines += [said["more_paths"].format(count=len(paths) - _PATHS_SHOWN)] if len(paths) > _PATHS_SHOWN else []
    return "\n".join([*lines, "", said["cypher"].format(cypher=found["cypher"])])


def _cell(value: Any) -> Any:
    """A node is shown by its name, a relationship by its type, and a path by its hops."""
    if isinstance(value, list):
        return [_cell(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() >= {"start", "type", "end"}:
        return _hop(value)
    return value.get("name") or value.get("type") or json.dumps(value, ensure_ascii=False)


def _hop(hop: Mapping[str, Any]) -> str:
    return f"{hop['start']} -[{hop['type']}]-> {hop['end']}"


def _path_lines(paths: Sequence[Sequence[Mapping[str, str]]], language: Language) -> list[str]:
    cited, lines = words(language, "graph_kg")["source"], []
    for path in paths:
        sources = "; ".join(dict.fromkeys(hop["source"] for hop in path if hop["source"]))
        lines.append(f"- {', '.join(map(_hop, path))}{sources and cited.format(source=sources)}")
    return lines
