"""The model's three jobs in planning: to break a tie, to write a plan, and to review how one went."""

from collections.abc import Sequence
from typing import Literal

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.chat import Message, Prompt
from agent_reach.errors import PlanError
from agent_reach.llm.counsel import RunCounsel
from agent_reach.llm.extraction import object_in
from agent_reach.planning.model.briefing import Briefing, skill_line
from agent_reach.planning.model.drafts import Draft, read_draft


async def break_tie(counsel: RunCounsel, text: str, offers: Sequence[Offer]) -> Offer | Literal["unclear", "none"]:
    named = {f"{offer.agent_id}/{offer.name}": offer for offer in offers}
    schema = {"type": "object", "properties": {"skill": {"enum": [*named, "unclear", "none"]}}, "required": ["skill"]}
    lines = ["Skills:", *(skill_line(name, offer) for name, offer in named.items()), "", f"Request: {text}"]
    choice = (await counsel.on("classify").ask("tiebreak", "\n".join(lines), schema=schema)).data["skill"]
    return named.get(choice) or ("unclear" if choice == "unclear" else "none")


async def write_plan(counsel: RunCounsel, briefing: Briefing, *, hard: bool) -> Draft:
    """Raises `ModelError`, or `PlanError` if the plan is still at fault after its one repair round."""
    return await _drafted("planner", counsel, briefing, strong=hard)


async def review(counsel: RunCounsel, briefing: Briefing) -> Draft:
    """A draft with no new step means that the model is finished."""
    return await _drafted("supervisor", counsel, briefing, strong=True)


async def _drafted(purpose: str, counsel: RunCounsel, briefing: Briefing, *, strong: bool) -> Draft:
    system = Message(role="system", content=counsel.instructions(purpose, first=briefing.first_id))
    messages = [system, Message(role="user", content=briefing.text())]
    prompt = Prompt(purpose=purpose, messages=messages, reply_schema=briefing.reply_schema())
    first = await counsel.unchecked(prompt, strong=strong)
    try:
        return read_draft(object_in(first.text), briefing)
    except PlanError as error:
        counsel.emit("repair", {"purpose": purpose, "message": str(error)})
        correction = Message(role="user", content=counsel.instructions("correction", fault=error))
    again = prompt.model_copy(update={"messages": [*messages, first.message, correction]})
    return read_draft(object_in((await counsel.unchecked(again, strong=True)).text), briefing)
