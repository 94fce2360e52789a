"""The tool that runs code. A call names its job by a handle, so the trace has the code but no data and no pictures."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from agent_reach.contracts.envelope import Reply
from agent_reach.gateway.sandbox.bubblewrap import Sandbox
from agent_reach.gateway.sandbox.job import Input, Outcome
from agent_reach.gateway.tool import Call, Connector, ToolError

TOOL = "run_python"
INPUT_SCHEMA = {
    "type": "object",
    "properties": {"job": {"type": "string"}, "code": {"type": "string", "maxLength": 100_000}},
    "required": ["job", "code"],
}
_CHINESE_CHART = "plt.title('\\u9500\\u552e')"


@dataclass
class Job:
    inputs: Sequence[Input]
    handle: str = field(default_factory=lambda: secrets.token_hex(8))
    outcome: Outcome = field(default_factory=Outcome)
    """Of the latest call."""


class SandboxConnector(Connector):
    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self._jobs: dict[str, Job] = {}

    @contextmanager
    def job(self, inputs: Sequence[Input]) -> Iterator[Job]:
        job = Job(inputs)
        self._jobs[job.handle] = job
        try:
            yield job
        finally:
            del self._jobs[job.handle]

    async def send(self, call: Call) -> Reply:
        """Code that fails is no fault of the tool's, so that is an output too."""
        if (job := self._jobs.get(call.arguments["job"])) is None:
            raise ToolError("there is no such job; give the task to the agent, in words", fault="request")
        job.outcome = outcome = await self.sandbox.run(call.arguments["code"], job.inputs)
        names = [product.name for product in outcome.products]
        return Reply.ok({"printed": outcome.printed, "error": outcome.error, "files": names})

    async def warnings(self, *, writes: bool) -> list[str]:
        try:
            outcome = await self.sandbox.run(_CHINESE_CHART)
        except ToolError as error:
            return [f"it runs no code, because {error}."]
        if outcome.error:
            return [f"a trial chart failed; check the agent's `limits`. {outcome.error}"]
        if outcome.missing_glyphs:
            return ["no font has Chinese glyphs, so charts show boxes for them; run `apt install fonts-wqy-microhei`."]
        return []
