"""The handler: write the code, run it, and have it repaired if it fails."""

from dataclasses import dataclass
from typing import Any

from agent_reach.agents.coder.inputs import inputs_of, is_cut, is_empty
from agent_reach.contracts.chat import Completion
from agent_reach.contracts.envelope import Reply
from agent_reach.dispatch.reach import Reach
from agent_reach.gateway.sandbox.connector import TOOL, Job, SandboxConnector
from agent_reach.gateway.sandbox.job import Outcome
from agent_reach.gateway.tool import ToolError
from agent_reach.language.words import words
from agent_reach.llm.extraction import code_in
from agent_reach.threads import detached


@dataclass(frozen=True)
class Coder:
    connector: SandboxConnector
    repairs: int

    async def handle(self, context: dict[str, Any], payload: dict[str, Any]) -> Reply:
        reach, results, say = context["reach"], context["results"], words(context["language"], "coder")
        if cut := await detached(lambda: [result for result in results if is_cut(result["output"])]):
            return Reply.refused(say["truncated"].format(step=cut[0]["step_id"], skill=cut[0]["skill"]))
        if results and all(is_empty(result["output"]) for result in results):
            return Reply.not_found(say["no_data"])
        if not reach.model.available:
            return Reply.refused(say["no_model"])
        try:
            await self.connector.sandbox.prepare()
        except ToolError as error:
            return Reply.refused(say["no_sandbox"].format(cause=error))
        inputs, preview = await detached(lambda: inputs_of(results))
        request = f"Task: {payload['user_input']}"
        request = f"Variables, already loaded:\n{preview}\n\n{request}" if inputs else request
        code = error_text = ""
        with self.connector.job(inputs) as job:
            for attempt in range(1 + self.repairs):
                failed = reach.model.instructions("coder_repair", code=code, error=error_text) if attempt else ""
                text = f"{request}\n\n{failed}".strip()
                reply = await reach.model.ask("coder", text, strong=attempt > 0, has_data=bool(inputs))
                code = code_in(reply.text)
                if not (error_text := await _error_of(reply, code, job, reach)):
                    return Reply.ok(await _output(job.outcome, code, reach, say))
        return Reply.refused(say["failed"].format(tries=1 + self.repairs, error=" ".join(error_text.split())))


async def _error_of(reply: Completion, code: str, job: Job, reach: Reach) -> str:
    if reply.cut and reply.text.count("```") < 2:  # half a program may well run, and give half an answer
        return "The code was cut off at the length limit. It must be shorter."
    await reach.call(TOOL, {"job": job.handle, "code": code})
    if job.outcome.error or job.outcome.printed or job.outcome.products:
        return job.outcome.error
    return "The code printed nothing, and made no chart or CSV file within the limits."


async def _output(outcome: Outcome, code: str, reach: Reach, say: dict[str, Any]) -> dict[str, Any]:
    files = [await reach.attach(one.name, one.content, one.media_type) for one in outcome.products]
    names = [file.name for file in files]
    warnings = [say["cut"]] if outcome.cut else []
    warnings += [say["left_out"].format(names=", ".join(outcome.left_out))] if outcome.left_out else []
    warnings += [say["glyphs"].format(characters=outcome.missing_glyphs)] if outcome.missing_glyphs else []
    for warning in warnings:
        reach.trace("warning", {"message": warning})
    lines = [outcome.printed, say["attached"].format(names=", ".join(names)) if names else "", *warnings]
    output = {"answer": "\n".join(filter(None, lines)), "code": code, "files": names}
    return output | {"truncated": True} if outcome.cut else output
