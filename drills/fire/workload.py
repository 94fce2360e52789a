"""The seeded mix of requests. Each has a number, which its calls carry to the target."""

from itertools import count
from random import Random

from drills.fire.evidence import Request

AGENTS = ("desk", "depot", "courier")
_READS = {
    "desk": ("account_balance", "A", ["What is the balance of account {}?"]),
    "depot": ("item_stock", "S", ["Check the stock of item {}", "查询商品{}的库存"]),
    "courier": ("track_parcel", "P", ["Where is parcel {}?", "包裹{}到哪了"]),
}
_WRITES = {"idempotent write": ["put"], "other write": ["post"], "two writes": ["put", "post"]}
_MIX = {"read": 30, "chain": 12, "follow-up": 12, "remember": 14, "background": 10}
_MIX |= {"idempotent write": 8, "other write": 9, "two writes": 5}
_NOTEBOOKS = 4
"""So few contexts that several servers write to one at once."""


class Workload:
    def __init__(self, seed, first_number):
        self._random, self._numbers = Random(seed), count(first_number)

    def draw(self):
        """Requests to be sent one after the other."""
        kind, agent = self._random.choices(list(_MIX), list(_MIX.values()))[0], self._random.choice(AGENTS)
        if kind != "follow-up":
            return [self.make(kind, agent)]
        return [first := self.make("read", agent), self.make(kind, agent, first.context_id)]

    def make(self, kind, agent, context_id=None):
        number, (skill, letter, phrases) = next(self._numbers), _READS[agent]
        if kind == "remember":
            return Request(number, kind, agent, (f"{agent}_note",), context_id=f"notes-{number % _NOTEBOOKS}")
        if kind in _WRITES:
            skills = tuple(f"{agent}_{verb}" for verb in _WRITES[kind])
            return Request(number, kind, agent, skills, background=self._random.random() < 0.25)
        if kind == "chain":
            text = f"What is the balance of card K{number}?"
            return Request(number, kind, "desk", ("card_account", "account_balance"), text)
        phrase = self._random.choice(["What about {}?", "那{}呢"] if kind == "follow-up" else phrases)
        text, context_id = phrase.format(f"{letter}{number}"), context_id or f"talk-{number}"
        return Request(number, kind, agent, (skill,), text, context_id, background=kind == "background")
