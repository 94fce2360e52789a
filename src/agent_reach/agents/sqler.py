"""Answers an open question over a database: the model writes one SELECT, and the gateway checks and runs it."""

import json
import re
from dataclasses import dataclass
from typing import Any

from agent_reach.answers.layout import aligned
from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.model import Language
from agent_reach.dispatch.reach import Reach
from agent_reach.errors import CallError
from agent_reach.language.words import LANGUAGES, words
from agent_reach.llm import briefs
from agent_reach.llm.extraction import code_in

_DIALECTS = {"sqlite": "SQLite", "postgres": "PostgreSQL", "mysql": "MySQL"}
_VERDICT = re.compile(r"\W*(NO_ANSWER|READ_ONLY)\b")
_ROWS_SHOWN, _CELL_CHARS = 30, 120
_TURNS, _RESULTS_CHARS, _SQL_TOKENS = 2, 1500, 800


async def turned_off(file: str, context: dict[str, Any], payload: dict[str, Any]) -> Reply:
    return Reply.decline(_say(context["language"], "off", file=file))


@dataclass(frozen=True)
class Sqler:
    repairs: int

    async def answer(self, context: dict[str, Any], payload: dict[str, Any]) -> Reply:
        reach: Reach = context["reach"]
        language, question = context["language"], payload["user_input"]
        if not reach.model.available:
            return Reply.decline(_say(language, "no_model"))
        earlier = [turn["request"] for turn in context["history"]["turns"] if turn["request"]][-_TURNS:]
        try:
            schema = await reach.call("describe_schema", {"question": "\n".join([question, *earlier[-1:]])})
        except CallError as error:
            return Reply.refused(str(error))
        if not schema["tables"]:
            return Reply.decline(_say(language, "no_tables"))
        values: dict[str, Any] = schema | {"dialect": _DIALECTS[schema["dialect"]]}
        text, failures = _request(question, earlier, context), list[str]()
        for _ in range(self.repairs + 1):
            asked = "\n\n".join([text, *failures[-1:]])
            completion = await reach.model.ask("sqler", asked, strong=bool(failures), max_tokens=_SQL_TOKENS, **values)
            sql = code_in(completion.text)
            if verdict := _VERDICT.match(sql):
                if verdict[1] == "READ_ONLY":
                    return Reply.decline(_say(language, "read_only"))
                return Reply.not_found(_say(language, "no_answer"))
            try:
                if completion.cut:  # its first part may well run, and give a wrong answer
                    raise CallError("cut", Reply.refused("it is too long"))
                output = await reach.call("execute_sql", {"sql": sql})
            except CallError as error:
                if error.reply.status == "declined":  # a repair would make it a SELECT, and it would seem done
                    return Reply.decline(_say(language, "read_only"))
                if error.reply.fault != "request":
                    return Reply.failed(str(error))
                cause = error.reply.message.removeprefix("execute_sql: ")
                reach.trace("note", {"sql": sql, "refused": cause})
                failures.append(f"This query failed:\n{sql}\nError: {cause}\nWrite a corrected query.")
            else:
                return Reply.ok(output | {"answer": _worded(output, language)})
        return Reply.refused(_say(language, "gave_up", cause=cause))


def _request(question: str, earlier: list[str], context: dict[str, Any]) -> str:
    lines = [f"Earlier question: {request}" for request in earlier]
    if turns := context["history"]["turns"]:
        lines += [sql for language in LANGUAGES if (sql := _sql_in(turns[-1]["answer"] or "", language))]
    if outputs := [result["output"] for result in context["results"] if result["output"]]:
        lines.append(f"Data from earlier steps: {briefs.shown(outputs, _RESULTS_CHARS)}")
    return "\n".join([*lines, f"Question: {question}"])


def _sql_in(answer: str, language: Language) -> str:
    """History cuts a long answer, and with it the query."""
    return "" if answer.endswith("…") else answer.partition(_say(language, "sql"))[2].strip()


def _worded(output: dict[str, Any], language: Language) -> str:
    rows, shown = output["rows"], output["rows"][:_ROWS_SHOWN]
    if rows:
        lines = aligned([list(rows[0]), *([_cell(value) for value in row.values()] for row in shown)])
    else:
        lines = [_say(language, "no_rows")]
    if output["truncated"]:
        lines.append(_say(language, "cut", shown=len(shown), count=len(rows)))
    elif len(rows) > len(shown):
        lines.append(_say(language, "more", count=len(rows) - len(shown)))
    return "\n".join([*lines, "", _say(language, "sql"), output["sql"]])


def _cell(value: Any) -> str:
    if isinstance(value, float):
        value = float(f"{value:.13g}")  # a sum of floats ends in noise
    text = "-" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _CELL_CHARS else text[: _CELL_CHARS - 1] + "…"


def _say(language: Language, key: str, **values: object) -> str:
    return str(words(language, "sqler")[key]).format(**values)
