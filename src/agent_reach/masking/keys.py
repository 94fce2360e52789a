"""Keys, tokens and passwords: known by their own form, or by the words before them."""

import re
from collections.abc import Iterator
from functools import cache

from agent_reach.masking.labels import compiled, label, linked, words
from agent_reach.masking.spans import Span

_SECRET_CHARS = 6
_SURELY_NO_WORD_CHARS = 20

HINTS = (
    *("-----begin", "eyj", "bearer", "basic ", "://", "key=", "sig=", "sign=", "signature=", "hook", "sec"),
    *("sk-", "k_live_", "k_test_", "whsec_", "xox", "xapp-", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
    *("glpat-", "hf_", "npm_", "pypi-", "akia", "asia", "akid", "ltai", "aiza", "ya29.", "sg.", "reach_"),
)
"""In lower case. A text with none of these, and no label, holds no key."""

# Each branch starts only where a token does, and gives back nothing that it has read: the scan is linear.
# A possessive group is also atomic, or Python before 3.11.5 keeps what its failed last round has read.
_FORMED = r"""
    (-----BEGIN[ A-Z]{0,20}PRIVATE[ ]KEY[ A-Z]{0,6}----- (?>[\s!-,.-~]++|-(?!----))*+ (?:-----END[ A-Z]{0,40}-----)?)
  | (?<![\w-])(
        eyJ[\w-]{8,}+ (?:\.[\w-]*+){1,3} \.[\w-]++
      | eyJ[\w-]{8,}+ \.eyJ[\w-]++
      | sk-(?=[\w-]{0,60}[0-9A-Z])[\w-]{16,}+
      | (?:[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|pypi-Ag|AIza|ya29\.)[\w-]{16,}+
      | reach_[\w-]{43}(?![\w-])
      | whsec_[\w+/=]{16,}+
      | (?:hf|npm)_[A-Za-z0-9]{30,}+
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b
      | (?:LTAI|AKID)[A-Za-z0-9]{12,}+
      | SG\.[\w-]{16,}+\.[\w-]{16,}+
      | SEC[0-9a-f]{64}\b
    )
  | \b(?i:bearer)[ ]{1,3}((?=[\w.~+/-]{20}|[A-Za-z_.~+/-]{0,20}\d)[\w.~+/-]{6,}(?<!\.)=*+)
  | \b(?i:authorization)["']?[:=][ ]?["']?(?i:basic)[ ]([\w+/]{4,}+=*+)
  | ://[^\s:/@]{0,64}:([^\s/]{1,128})(?=@)
  | [?&](?i:key|sig|sign|signature)=([\w%+/=.~-]{12,}+)
  | (?:/bot/v2/hook/|hooks\.slack\.com/services/|/api/webhooks/)([\w/-]{16,}+)
"""
_VALUE = (
    r"""(?:\\?["“「](?P<double>[^"“”「」\n]{1,200}?)\\?["”」]|['‘`](?P<single>[^'‘’`\n]{1,200})['’`]|(?P<bare>%s))"""
)
_IN_A_QUERY = r"[!-%'-~]++"
_IN_A_TEXT = r"[!-~０-９Ａ-Ｚａ-ｚ]++"
_PLACEHOLDER = re.compile(r"\[[a-z]+\]|\$?\{.*|<[\w -]+>|\*+|\W*")
_WORD = re.compile(r"[A-Z]?[a-z]+(?:['-][a-z]+)*")
_SENTENCE_GOES_ON = re.compile(r"[ ]+[A-Za-z]")


def formed_keys(text: str) -> Iterator[Span]:
    for found in _formed().finditer(text):
        yield *found.span(found.lastindex or 0), "key"


def labelled_keys(text: str) -> Iterator[Span]:
    for found in _labelled().finditer(text):
        group = found.lastgroup or 0
        start, value = found.start(group), found[group]
        if group in ("bare", "query"):
            value = value.rstrip(""".,;:)}"'""")
        kind = "password" if found["password"] or group == "query" else "secret"
        if is_key(value, kind) and (group != "bare" or _is_meant(value, found)):
            yield start, start + len(value), "key"


def is_key(value: str, kind: str | None) -> bool:
    """Whether a value that is called a password or a secret is one."""
    return (kind == "password" or len(value) >= _SECRET_CHARS) and not _PLACEHOLDER.fullmatch(value)


def _is_meant(value: str, found: re.Match[str]) -> bool:
    """In "the password is wrong" and "password reset", what follows is a word of the sentence."""
    if found["sign"] == "=" or len(value) >= _SURELY_NO_WORD_CHARS:
        return True
    if not (found["sign"] or found["link"]):
        if not found[0][0].isascii() and found.string[found.start("bare") - 1] != " ":
            return len(value) >= _SECRET_CHARS
        return len(value) >= _SECRET_CHARS and any(map(str.isdigit, value))
    if not _WORD.fullmatch(value):
        return not (value.isdigit() and len(value) < 3) and not _remark().fullmatch(value)
    goes_on = not found["sign"] and _SENTENCE_GOES_ON.match(found.string, found.end())
    return bool(found["password"] or found["sign"]) and not goes_on and not _remark().fullmatch(value)


@cache
def _formed() -> re.Pattern[str]:
    return re.compile(_FORMED, re.VERBOSE | re.ASCII)


@cache
def _labelled() -> re.Pattern[str]:
    name = f"(?:(?P<password>{label('password')})|{label('secret')})"
    sign = r"""(?:\\?["'])?[ \t]{0,3}(?P<sign>[:=：＝])"""
    link = f"(?P<link>{linked()})(?!(?<=[A-Za-z])[A-Za-z])"
    joint = rf"(?:{link}|(?<=[一-鿿])|(?=[ ]|\\?[\"']?[:=：＝]))(?:{sign})?[ \t]{{0,3}}"
    in_query = rf"[?&]\w{{0,20}}?{words('password', 'secret')}=(?P<query>{_IN_A_QUERY})"
    return compiled(f"{in_query}|{name}{joint}{_VALUE % _IN_A_TEXT}")


@cache
def _remark() -> re.Pattern[str]:
    return compiled(words("remark"))
