from agent_reach.server.door import Door, Part


def part(door: Door) -> Part:
    return Part()


def log_as_json() -> None:
    """For `reach serve`: from now on every log line is JSON, and the first gives the version."""
