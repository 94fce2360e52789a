"""Lists the chains that the schemas allow."""

from collections.abc import Iterator, Sequence

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.case import Finding
from agent_reach.contracts.schema import fields_of
from agent_reach.learning.chains import gaps, links_to, named
from agent_reach.planning.supply import Supply

_NONE = (
    "No skill's output fits another's input, so each request takes one skill. "
    "To chain two, give an output field the name and type of the other's argument."
)


def surveyed(offers: Sequence[Offer], supply: Supply) -> Iterator[Finding]:
    yield from gaps(offers, supply)
    links = [link for o in offers for name in fields_of(o.skill.input_schema) for link in links_to(o, name, supply)]
    for link in links:
        output = ".".join(link.path)
        yield Finding(
            level="ok",
            check="chains",
            skills=[named(link.source), named(link.target)],
            message=f"{link.source.name}.{output} → {link.target.name}({link.argument})",
            data={"output": output, "argument": link.argument},
        )
    if not links:
        yield Finding(level="ok", check="chains", skills=[], message=_NONE)
