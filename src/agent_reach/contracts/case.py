from agent_reach.contracts.model import Model


class Case(Model):
    """A request, and the skill that should take it."""

    text: str
    skill: str | None
    """`None`: no skill should."""
    agent_id: str | None = None
    """Which agent's, where several offer the skill. `None`: any of them."""
