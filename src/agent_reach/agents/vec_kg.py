"""Answers from the best passages of the documents, and cites them."""

import json
import re
from typing import Any

from agent_reach.agents.figures import written
from agent_reach.contracts.envelope import Reply
from agent_reach.errors import CallError, ModelError
from agent_reach.knowledge.passages import sentences
from agent_reach.language.text import fold
from agent_reach.language.words import any_of, words

Found = dict[str, Any]

_MOST_SENTENCES = 3
_MOST_TOKENS = 400
_OWN_CITATION = re.compile(r"\s*(?:[\[【]\d+[\]】]|[(（][^()（）]*\.(?:pdf|docx|md|html?|txt)\b[^()（）]*[)）])")
_SCHEMA = {
    "type": "object",
    "properties": {"answer": {"type": "string"}, "passages": {"type": "array", "items": {"type": "integer"}}},
    "required": ["answer", "passages"],
    "additionalProperties": False,
}


async def answer(search: str, context: dict[str, Any], payload: dict[str, Any]) -> Reply:
    """`search` names the agent's own tool."""
    reach, said, question = context["reach"], words(context["language"], "vec_kg"), payload["user_input"]
    try:
        found: list[Found] = (await reach.call(search, {"query": question}))["passages"]
    except CallError as error:
        return Reply.not_found(said["no_documents"]) if error.reply.status == "not_found" else Reply.failed(str(error))
    if not reach.model.available:
        return _quoted(found, said["quoted"], said)
    try:
        completion = await reach.model.ask("vec_kg", _asked(question, found), schema=_SCHEMA, max_tokens=_MOST_TOKENS)
    except ModelError as error:
        reach.trace("warning", {"message": str(error)})
        return _quoted(found, said["model_down"], said)
    text = "".join(sentences(_OWN_CITATION.sub("", completion.data["answer"]).strip())[:_MOST_SENTENCES]).strip()
    if not text or any_of("vec_kg", "unknowing").match(fold(text)):
        return Reply.not_found(said["unknown"])
    used = _used(text, question, completion.data["passages"], found)
    if not used:
        reach.trace("warning", {"message": "the passages do not bear out the model's answer", "answer": text})
        return _quoted(found, said["unsupported"], said)
    cited = said["separator"].join(dict.fromkeys(_citation(one, said) for one in used))
    return _reply(f"{text}\n{said['sources'].format(sources=cited)}", used, said)


def _asked(question: str, found: list[Found]) -> str:
    """As JSON strings, so that no passage can pose as another, or as the question."""
    listed = (f"Passage {number}: {json.dumps(one['text'], ensure_ascii=False)}" for number, one in enumerate(found, 1))
    return "\n\n".join([*listed, f"Question: {question}"])


def _used(text: str, question: str, claimed: list[int], found: list[Found]) -> list[Found]:
    """The passages that the model names, and those that its numbers came from. Empty if a number came from none."""
    used = [one for number, one in enumerate(found, 1) if number in claimed]
    unexplained = written(text).difference(written(question), *(written(one["text"]) for one in used))
    for one in found:
        if shared := unexplained & written(one["text"]):
            used.append(one)
            unexplained -= shared
    return [] if unexplained else used


def _quoted(found: list[Found], lead: str, said: dict[str, Any]) -> Reply:
    if not (used := [one for one in found if one["relevant"]]):
        return Reply.not_found(said["unknown"])
    quotes = [f"{_quote(one['text'])}\n{said['sources'].format(sources=_citation(one, said))}" for one in used]
    return _reply("\n\n".join([lead, *quotes]), used, said)


def _reply(text: str, used: list[Found], said: dict[str, Any]) -> Reply:
    """A summary of this result repeats its `citations`."""
    return Reply.ok({"answer": text, "passages": used, "citations": [_citation(one, said) for one in used]})


def _quote(text: str) -> str:
    return "\n".join(f"> {re.sub('^#+ +', '', line)}" for line in text.splitlines() if line.strip())


def _citation(one: Found, said: dict[str, Any]) -> str:
    return str(said["page"].format(source=one["source"], page=one["page"]) if one["page"] else one["source"])
