"""`chat`: talks, says what this project can do, and sums up other agents' results."""

from typing import Any

from agent_reach.agents.figures import flagged, unsupported
from agent_reach.answers.layout import laid_out
from agent_reach.answers.replies import listed, skill_label
from agent_reach.contracts.chat import Message, Prompt
from agent_reach.contracts.model import Language
from agent_reach.dispatch.reach import Reach
from agent_reach.errors import ModelError
from agent_reach.language.words import words
from agent_reach.llm.briefs import shown

_MOST_SKILLS = 40
_RESULTS_CHARS = 6000
_WORKINGS = ("sql", "code", "cypher")
"""How an agent got its result, which is no part of the result."""


async def chat(context: dict[str, Any], payload: dict[str, Any]) -> dict[str, Any]:
    answer = await (_sum_up if context["results"] else _talk)(context, payload["user_input"])
    return {"answer": answer} if isinstance(answer, str) else answer


async def _talk(context: dict[str, Any], text: str) -> str:
    reach: Reach = context["reach"]
    language, sentences = context["language"], words(context["language"], "chat")
    usable = [s for s in reach.skills() if reach.model.available or not (s.open_ended and s.open_ended.needs_model)]
    labels = list(dict.fromkeys(skill_label(skill, language) for skill in usable if skill.name != context["skill"]))
    labels[_MOST_SKILLS:] = [sentences["more"].format(count=len(labels) - _MOST_SKILLS)] * (len(labels) > _MOST_SKILLS)
    plain = "\n".join([sentences["abilities"], *(f"- {label}" for label in labels)])
    if not reach.model.available:
        return plain
    messages = [Message(role="system", content=reach.model.instructions("chat", skills=labels))]
    for turn in (turn for turn in context["history"]["turns"] if turn["request"] and turn["answer"]):
        messages += [Message(role="user", content=turn["request"]), Message(role="assistant", content=turn["answer"])]
    prompt = Prompt(purpose="chat", messages=[*messages, Message(role="user", content=text)])
    try:
        return (await reach.model.complete(prompt, speaks=True)).text.strip() or plain
    except ModelError as error:
        return f"{plain}\n{sentences['model_lost'].format(reason=error)}"


async def _sum_up(context: dict[str, Any], task: str) -> str | dict[str, Any]:
    reach: Reach = context["reach"]
    language, sentences, results = context["language"], words(context["language"], "chat"), context["results"]
    outputs = [_essence(result["output"]) for result in results]
    lines = [
        f"Result of {result['task'] or result['skill']}: {shown(output, _RESULTS_CHARS // len(results))}"
        for result, output in zip(results, outputs, strict=True)
    ]
    try:
        summary = (await reach.model.ask("summary", "\n".join([*lines, "", f"Task: {task}"]), speaks=True)).text.strip()
        if not summary:
            raise ModelError("it said nothing")
    except ModelError as error:
        as_they_are = (_worded(result["output"], language) for result in results)
        return "\n\n".join([*as_they_are, sentences["not_summed_up"].format(reason=error)])
    sources = [task, [(result["task"], result["arguments"]) for result in results], outputs]
    summary = flagged(summary, numbers := unsupported(summary, sources), reach, language)
    cited = [source for result in results for source in result["output"].get("citations", ())]
    summary += "\n" + sentences["sources"].format(sources=listed(language, list(dict.fromkeys(cited)))) if cited else ""
    return {"answer": summary, "unsupported_numbers": numbers}


def _essence(output: dict[str, Any]) -> dict[str, Any]:
    """An answer beside rows only lays those rows out."""
    return {n: v for n, v in output.items() if n not in _WORKINGS and not (n == "answer" and output.get("rows"))}


def _worded(output: dict[str, Any], language: Language) -> str:
    return output["answer"] if isinstance(output.get("answer"), str) else laid_out(output, None, language)
