import json
from contextlib import AsyncExitStack

import pytest

from agent_reach import AgentNode, ReachCenter, Skill
from agent_reach.testing import ScriptedModel


class Bench:
    """A project with a coder, whose model replies with the scripts that it is given."""

    def __init__(self, center, model, outputs):
        self.center, self.model, self._outputs = center, model, outputs

    async def run(self, *scripts, given=(), task="Work it out"):
        self.model.add(coder=[f"```python\n{one}\n```" if isinstance(one, str) else one for one in scripts])
        self._outputs[:] = given
        steps = [{"step_id": n, "skill": "source", "params": {"n": n}} for n in range(1, len(given) + 1)]
        steps.append({"step_id": len(steps) + 1, "skill": "coder", "uses": [step["step_id"] for step in steps]})
        return await self.center.run({"goal": task, "steps": steps})

    async def answer(self, *scripts, **options):
        result = await self.run(*scripts, **options)
        assert result.status == "done", result.final_answer
        return result.outcomes[-1].output["answer"]


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project/agents").mkdir(parents=True)
    return tmp_path / "project"


@pytest.fixture
async def coder(project):
    async with AsyncExitStack() as stack:

        async def start(*, with_model=True, strong=None, **fields):
            file = {"agent_id": "coder", "builtin": "coder", **fields}
            (project / "agents/coder.yaml").write_text(json.dumps(file))
            model, outputs = ScriptedModel(), []
            llm = {"model": model, "strong": strong} if strong else model
            center = await stack.enter_async_context(ReachCenter.from_project(project, llm=llm if with_model else None))
            source = Skill(name="source", description="source", effect="read", cache_s=0, input_schema={"n": "integer"})
            await center.register(
                AgentNode(agent_id="source", skills=[source], handler=lambda _, payload: outputs[payload["n"] - 1])
            )
            return Bench(center, model, outputs)

        yield start
