"""Who is told, and at which address."""

from collections.abc import Iterable, Sequence

from agent_reach.contracts.notices import ApproversChannel, Channel
from agent_reach.contracts.plan import Step
from agent_reach.contracts.run import Run
from agent_reach.contracts.token import ADMIN, APPROVER
from agent_reach.contracts.user import User
from agent_reach.execution.approval import lacking
from agent_reach.execution.pins import pinned

Addressee = tuple[str, str | None]
"""A tool, and the address to give it, if it takes one."""


def approvers(
    run: Run, channels: Sequence[ApproversChannel], people: Sequence[User], *, self_approval: bool
) -> list[Addressee]:
    """`people` has one entry for each issued token."""
    steps, known, needed = _at_issue(run), pinned(run), list[str]()
    # A review has no steps, nor a plan to look in.
    while steps and (roles := lacking(run, steps, known, User(id="", roles=needed))):
        needed += roles
    may_be_own = self_approval or run.waits_for in ("answer", "crashes", "restored")
    deciding = {
        person.id
        for person in people
        if {APPROVER, ADMIN} & set(person.roles)
        and (may_be_own or not (run.user and run.user.id == person.id))
        and not (steps and lacking(run, steps, known, person))
    }
    concerned = (one for one in channels if not one.roles or set(one.roles) & set(needed or [APPROVER]))
    return _addressees(concerned, [[person for person in people if person.id == one] for one in sorted(deciding)])


def requester(run: Run, channels: Sequence[Channel], people: Sequence[User]) -> list[Addressee]:
    user = run.user
    return _addressees(channels, [[*(one for one in people if one.id == user.id), user]] if user else [])


def _at_issue(run: Run) -> list[Step]:
    """The steps whose rules say who may decide."""
    if run.waits_for == "approval":
        return run.open_steps
    return run.doubted_steps if run.waits_for in ("unknown_outcome", "failed_undo") else []


def _addressees(channels: Iterable[Channel], persons: Sequence[Sequence[User]]) -> list[Addressee]:
    """Each person is given as all that is known of them, the latest last."""
    found: list[Addressee] = []
    for channel in channels:
        if channel.to is None:
            found.append((channel.tool, None))
            continue
        for records in persons:
            given = (one.id if channel.to == "id" else one.attributes.get(channel.to) for one in reversed(records))
            if address := next(filter(None, given), None):
                found.append((channel.tool, str(address)))
    return list(dict.fromkeys(found))
