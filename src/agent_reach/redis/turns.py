"""Evenly spaced turns, for a rate limit that all servers keep together."""

from agent_reach.redis.link import NOW, Link

_RESERVE = f"""{NOW}
local wait = math.max((redis.call('GET', KEYS[1]) or 0) - now, 0)
if wait <= tonumber(ARGV[2]) then
    local ahead = wait + ARGV[1]
    redis.call('SET', KEYS[1], string.format('%.6f', now + ahead), 'PX', math.ceil(ahead * 1000) + 1000)
end
return tostring(wait)
"""


async def reserve(link: Link, kind: str, name: str, interval_s: float, longest_s: float) -> float:
    """The seconds until the next turn, which is taken unless that is more than `longest_s`. Raises `StoreError`."""
    return float(await link.run(_RESERVE, [link.key("turn", kind, name)], interval_s, longest_s))
