"""What known values cost the reading of a request."""

import random
import time
from datetime import UTC, datetime

from agent_reach import Skill
from agent_reach.planning.arguments import Reader
from benchmarks.figure import ratio

ROUNDS = 300
NOW = datetime(2025, 6, 18, tzinfo=UTC)
LANGUAGES = {
    "Chinese": ("帮我查一下{}上个月金额在150到500元的订单", "".join(map(chr, range(0x6C30, 0x6F00))), 4),
    "English": ("Show last month's orders of {} between 150 and 500 dollars", "abcdefghijklmnopqrstuvwxyz", 9),
}


def measure():
    for language, (template, alphabet, length) in LANGUAGES.items():
        chance = random.Random(0)
        names = ["".join(chance.choices(alphabet, k=length)).title() for _ in range(100_000)]
        few, many = timer(names[:100], template), timer(names, template)
        # In turns, so that the machine's load weighs on both alike.
        small, large = zip(*((few(name), many(name)) for name in chance.choices(names[:100], k=ROUNDS)), strict=True)
        yield ratio(f"reading with 100,000 known values / 100, {language}", large, small, most=1.2)


def timer(names, template):
    """Times the scan, the reading and the search for unread words."""
    day = {"type": "string", "format": "date"}
    fields = {"min_amount": "number", "max_amount": "number", "start_date": day, "end_date": day}
    schema = fields | {"customer": {"type": "string", "examples": names}}
    skill = Skill(name="orders", description="查询客户的订单 / List a customer's orders", input_schema=schema)
    reader = Reader([skill])

    def seconds(name):
        started = time.process_time()
        request = reader.scan(template.format(name), NOW)
        reading = reader.read(request, skill)
        reader.unread(request, [(skill, reading)])
        elapsed = time.process_time() - started
        assert reading.values["customer"].value == name
        return elapsed

    return seconds
