"""The part of a context that one agent may see."""

import copy
from collections.abc import Iterable
from typing import Any

from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.context import Context, Item, Turn
from agent_reach.contracts.run import Run
from agent_reach.masking import Masker


def view(context: Context, run: Run, agent: AgentNode, masker: Masker) -> dict[str, Any]:
    """`slots` and `history` for a handler that serves `run`."""

    def texts(items: Iterable[Item | None]) -> list[str]:
        return [item.text for item in items if item and item.run_id != run.run_id and _sees_whole(agent, item.agents)]

    confirmed = {name: slot.value for name, slot in context.slots.items() if _took_part(agent, slot.agents)}
    standing = [one for one in (*context.filters, *run.filters) if one not in run.withdrawn]
    confirmed |= {one.name: one.value for one in standing if _took_part(agent, [one.agent_id])}
    summary = {
        "goal": next(iter(texts([context.topic])), None),
        "confirmed_arguments": masker(
            confirmed | {n: f"[{s.kind}]" for n, s in context.slots.items() if s.kind and n in confirmed}
        ),
        "finished_steps": texts(context.finished),
        "open_items": texts(context.open_items),
        "open_questions": texts([context.open_question]),
    }
    turns = visible((turn for turn in context.turns if turn.run_id != run.run_id), agent)
    slots = copy.deepcopy(confirmed | context.remembered.get(agent.agent_id, {}))
    return {"slots": slots, "history": {"summary": summary, "turns": turns}}


def visible(turns: Iterable[Turn], agent: AgentNode) -> list[dict[str, Any]]:
    """An answer that other agents had a part in holds their outputs, and is left out."""
    return [
        {
            "request": turn.request if _sees_whole(agent, turn.agents) else turn.clauses.get(agent.agent_id),
            "answer": turn.answer if _sees_whole(agent, turn.agents) else None,
            "status": turn.status.value,
        }
        for turn in turns
        if _took_part(agent, turn.agents)
    ]


def _sees_whole(agent: AgentNode, agents: list[str]) -> bool:
    return agent.history == "all" or agents == [agent.agent_id]


def _took_part(agent: AgentNode, agents: list[str]) -> bool:
    return agent.history == "all" or agent.agent_id in agents
