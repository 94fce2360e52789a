"""E-mail addresses, also as people write them to get past a filter."""

import re
from collections.abc import Iterator
from functools import cache

from agent_reach.masking.spans import Span

_LOCAL = r"A-Za-z0-9À-ɏ._%+\-"
_PART = r"[A-Za-z0-9À-ɏ-]++"
_DOT = r"(?:\.|[ ]?[(\[](?i:dot)[)\]][ ]?)"
_COMMON = r"(?i:com|net|org|edu|gov|cn)(?![A-Za-z])"

# A match starts only where a name does, and gives back nothing of it: the scan is linear.
_ADDRESS = rf"""
    (?<![{_LOCAL}])(?:[A-Za-z]')?
    (?:
        [{_LOCAL}]++
        (?:
            (?:@|[ ]?[(\[](?i:at)[)\]][ ]?) (?:{_PART}{_DOT}){{1,8}}[A-Za-z]{{2,}}
          | (?:[ ]?@[ ]?|\#) (?:{_PART}[.。]){{1,8}}{_COMMON}
        )
      | [A-Za-z0-9._+-]++%40(?:{_PART}\.){{1,8}}[A-Za-z]{{2,}}
    )
"""
HINTS = ("@", "＠", "%40", "(at)", "[at]", "（at）", "#", "＃")
"""In lower case. A text with none of these holds no address."""


def addresses(text: str) -> Iterator[Span]:
    for found in _address().finditer(text):
        yield found.start(), found.end(), "email"


@cache
def _address() -> re.Pattern[str]:
    return re.compile(_ADDRESS, re.VERBOSE | re.ASCII)
