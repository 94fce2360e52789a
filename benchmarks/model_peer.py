"""The example shop as LangGraph's supervisor over ReAct agents: the same agents, on the very same connectors.

The supervisor has its default settings, so it hands off to one agent at a time. Every other doubt goes its way: it
makes no mistake, calls tools in parallel, knows the schemas without asking, adds up amounts in its head, finds the last
query's rows in the sandbox, and has no checkpoints, traces or approvals.
"""

import asyncio
import json
import re
from collections import defaultdict, deque
from itertools import count, groupby
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import StructuredTool
from langgraph_supervisor import create_supervisor

from agent_reach.agents.coder.inputs import inputs_of
from agent_reach.contracts.schema import fields_of
from agent_reach.gateway.tool import Call
from benchmarks import model_scenarios as scenarios

_REFERENCE = re.compile(r"\{\{step_(\d+)\.(\w+)\}\}")
_ids = count()


def _step(skill, after=None, **args):
    return {"skill": skill, "args": args, "after": after}


def _reply(outputs):
    return scenarios.compensation(json.dumps(outputs, ensure_ascii=False))


PATHS = {
    "ranking": [_step("execute_sql", sql=scenarios.RANKING_SQL)],
    "stock": [_step("execute_sql", sql=scenarios.STOCK_SQL), _step("run_python", 1, code=scenarios.STOCK_CODE)],
    "trend": [_step("execute_sql", sql=scenarios.TREND_SQL), _step("run_python", 1, code=scenarios.TREND_CODE)],
    "company": [_step("graph_kg_cypher", cypher=scenarios.CYPHER)],
    "goal": [_step("vec_kg_search", query=scenarios.SCENARIOS["goal"].text)],
    "abilities": [],
    "contract": [_step("vec_kg_search", query=scenarios.SCENARIOS["contract"].text)],
    "complaint": [
        *(_step(skill, **args) for skill, args in scenarios.COMPLAINT_READS),
        {"skill": "send_reply", "args": _reply, "after": 2},
    ],
}


class Scripted(BaseChatModel):
    speaker: str
    peer: Any

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, *arguments, **options):
        raise NotImplementedError

    async def _agenerate(self, *arguments, **options):
        return ChatResult(generations=[ChatGeneration(message=await self.peer.turn(self.speaker))])


class Peer:
    def __init__(self, center):
        tools = {node.agent_id: node.handler.tools for node in center.agents if node.handler.tools}
        self._owners = {name: agent_id for agent_id, own in tools.items() for name in own}
        agents = [
            create_agent(Scripted(speaker=name, peer=self), [self._tool(one) for one in own.values()], name=name)
            for name, own in tools.items()
        ]
        model = Scripted(speaker="supervisor", peer=self)
        self._graph = create_supervisor(agents, model=model).compile()

    async def answer(self, text, steps, delay_s):
        """Its model calls, and what its tools gave."""
        self._steps = [step for step in steps if step["skill"] in self._owners]
        self._turns, self._outputs, self._calls, self._delay_s = self._script(), {}, 0, delay_s
        await self._graph.ainvoke({"messages": [{"role": "user", "content": text}]})
        assert not any(self._turns.values()), text
        assert self._outputs.keys() == {step["skill"] for step in self._steps}, text
        return self._calls, self._outputs

    async def turn(self, speaker):
        self._calls += 1
        made = self._turns[speaker].popleft()
        await asyncio.sleep(self._delay_s)
        calls = [{"id": f"call_{next(_ids)}", "name": s["skill"], "args": self._arguments(s["args"])} for s in made]
        return AIMessage("" if calls else json.dumps(self._outputs, ensure_ascii=False), tool_calls=calls)

    def _script(self):
        """An agent hands back only when another is needed, and each call goes in the first turn that it can."""
        turns = defaultdict(deque)
        for agent, own in groupby(enumerate(self._steps, 1), key=lambda entry: self._owners[entry[1]["skill"]]):
            depths, layers = {}, defaultdict(list)
            for number, step in own:
                needs = [step.get("after"), *(int(n) for n, _ in _REFERENCE.findall(str(step["args"])))]
                depths[number] = 1 + max(depths.get(one, 0) for one in needs)
                layers[depths[number]].append(step)
            turns["supervisor"].append([_step(f"transfer_to_{agent}")])
            turns[agent] += [*layers.values(), []]
        turns["supervisor"].append([])
        return turns

    def _arguments(self, args):
        def value(given):
            found = _REFERENCE.fullmatch(str(given))
            return self._outputs[self._steps[int(found[1]) - 1]["skill"]][found[2]] if found else given

        return args(self._outputs) if callable(args) else {name: value(given) for name, given in args.items()}

    def _tool(self, tool):
        async def run(**arguments):
            self._outputs[tool.skill.name] = output = await (python if "code" in arguments else sent)(tool, arguments)
            return json.dumps(output, ensure_ascii=False)

        async def python(tool, arguments):
            rows = {"output": self._outputs["execute_sql"], "task": "", "skill": "execute_sql"}
            with tool.connector.job(inputs_of([rows])[0]) as job:
                return await sent(tool, arguments | {"job": job.handle})

        return as_tool(tool, run)


def as_tool(tool, run):
    schema = tool.skill.input_schema or {"type": "object", "properties": {}}
    return StructuredTool(name=tool.skill.name, description=tool.skill.description, args_schema=schema, coroutine=run)


async def sent(tool, arguments):
    """Straight to the connector, past the gateway's checks."""
    arguments = dict.fromkeys(fields_of(tool.skill.input_schema)) | arguments
    reply = await tool.connector.send(Call(arguments, tool.timeout_s, writes=tool.skill.effect == "write"))
    assert reply.status == "ok", reply.message
    return reply.output
