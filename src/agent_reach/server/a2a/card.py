"""The card lists the skills that its reader may use."""

from collections.abc import Sequence
from importlib.metadata import version

from a2a import types

from agent_reach.contracts.agent import Offer

_MOST_EXAMPLES = 10


def card_of(offers: Sequence[Offer], base_url: str) -> types.AgentCard:
    names = [offer.name for offer in offers]
    skills = [
        types.AgentSkill(
            id=offer.name if names.count(offer.name) == 1 else f"{offer.agent_id}/{offer.name}",
            name=offer.name,
            description=offer.skill.description or offer.name,
            tags=[offer.domain],
            examples=[example.text for example in offer.skill.examples[:_MOST_EXAMPLES]],
        )
        for offer in offers
    ]
    bearer = types.SecurityScheme(http_auth_security_scheme=types.HTTPAuthSecurityScheme(scheme="bearer"))
    return types.AgentCard(
        name="Agent-Reach",
        description="One front door for a team's agents, tools and data. Ask in Chinese or English.",
        version=version("agent-reach-runtime"),
        supported_interfaces=[
            types.AgentInterface(url=f"{base_url}/a2a", protocol_binding="JSONRPC", protocol_version=spoken)
            for spoken in ("1.0", "0.3")
        ],
        capabilities=types.AgentCapabilities(streaming=True),
        security_schemes={"token": bearer},
        security_requirements=[types.SecurityRequirement(schemes={"token": types.StringList()})],
        default_input_modes=["text/plain", "application/json"],
        default_output_modes=["text/plain", "application/json", "image/png"],
        skills=skills,
    )
