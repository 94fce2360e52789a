from agent_reach.server.door import Door, Part


def part(door: Door) -> Part:
    return Part()
