"""The model, the list of skills and the file store, as one step's handler gets them."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.chat import Counsel
from agent_reach.contracts.file import File
from agent_reach.execution.work import Work
from agent_reach.gateway.permissions import denial


@dataclass(frozen=True)
class StepFacilities:
    work: Work
    step_id: int

    @property
    def request(self) -> str:
        """With whatever task a person's own plan gave this step."""
        own = (step for step in self.work.run.plan.steps if step.step_id == self.step_id and not step.by_model)
        return "\n".join([self.work.run.request, *(str(step.params.get("user_input", "")) for step in own)])

    def counsel(self, deadline: float) -> Counsel:
        return self.work.counsel(deadline, self.step_id)

    def offers(self) -> Sequence[Offer]:
        return [offer for offer in self.work.registry.every_offer if not denial(offer, self.work.run.user)]

    async def attach(self, name: str, content: bytes, media_type: str) -> File:
        file = await self.work.services.files.put(self.work.run.run_id, name, content, media_type)
        self.work.files.setdefault(self.step_id, []).append(file)
        return file
