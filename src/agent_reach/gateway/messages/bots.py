"""The group bots of DingTalk, Feishu and WeCom. Each reports its errors inside an HTTP 200."""

import base64
import hmac
import re
from dataclasses import dataclass
from typing import Any, ClassVar

from agent_reach.gateway.http.layout import as_body
from agent_reach.gateway.http.reading import Reading
from agent_reach.gateway.messages.markup import Format, one_line
from agent_reach.gateway.messages.posting import Post, Service
from agent_reach.gateway.messages.template import Template
from agent_reach.gateway.tool import Call, ToolError

EVERYONE = "all"
_MOBILE = re.compile(r"1\d{10}|\+\d[\d-]{6,}")
_TITLE_CHARS = 30


@dataclass(frozen=True)
class Bot(Service):
    formats: ClassVar[tuple[Format, ...]] = ("text", "markdown")

    body: Template
    subject: Template
    markdown: bool
    mentions: tuple[str, ...]

    def check_mentions(self) -> None:
        """Raises `ValueError` for one that the service would ignore."""

    @property
    def mobiles(self) -> list[str]:
        return [name for name in self.mentions if _MOBILE.fullmatch(name)]

    @property
    def users(self) -> list[str]:
        return [name for name in self.mentions if name != EVERYONE and name not in self.mobiles]

    def _title(self, call: Call) -> str:
        return one_line(self.subject.text(call.arguments))

    def _text(self, call: Call) -> str:
        title, body = self._title(call), self.body.text(call.arguments)
        if not (title or body):
            raise ToolError("nothing was sent, as its template gave no text", fault="request")
        return f"### {title}\n\n{body}" if title and self.markdown else f"{title}\n{body}".strip()


class DingTalk(Bot):
    reading = Reading(success={"errcode": 0}, message="errmsg", busy={"errcode": [-1, 130101, 410100]})

    def post(self, call: Call, secret: str, now: float) -> Post:
        text = self._text(call)
        title = self._title(call) or text.partition("\n")[0].lstrip("#> ")[:_TITLE_CHARS]
        if named := " ".join(f"@{name}" for name in (*self.mobiles, *self.users)):  # they must be in the text too
            text += f"\n\n{named}"
        kind, content = ("markdown", {"title": title, "text": text}) if self.markdown else ("text", {"content": text})
        at = {"atMobiles": self.mobiles, "atUserIds": self.users, "isAtAll": EVERYONE in self.mentions}
        body = as_body({"msgtype": kind, kind: content, "at": at})
        if not secret:
            return Post(body)
        timestamp = str(round(now * 1000))
        sign = _signed(secret, f"{timestamp}\n{secret}")
        return Post(body, query={"timestamp": timestamp, "sign": sign}, signature=sign)


class Feishu(Bot):
    formats = ("text",)
    reading = Reading(success={"code": 0}, message="msg", busy={"code": 11232})

    def check_mentions(self) -> None:
        if self.mobiles:
            raise ValueError("Feishu mentions nobody by phone number; give the member's open ID (ou_…)")

    def post(self, call: Call, secret: str, now: float) -> Post:
        named = " ".join(f'<at user_id="{name}">{name}</at>' for name in self.mentions)
        message: dict[str, Any] = {"msg_type": "text", "content": {"text": f"{self._text(call)}\n{named}".strip()}}
        if secret:
            timestamp = str(int(now))
            message |= {"timestamp": timestamp, "sign": _signed(f"{timestamp}\n{secret}", "")}
        return Post(_within(20_000, as_body(message), "Feishu"), signature=message.get("sign", ""))


class WeCom(Bot):
    """It has no signature: the key in its URL is all."""

    reading = Reading(success={"errcode": 0}, message="errmsg", busy={"errcode": [-1, 45009, 45033]})

    def check_mentions(self) -> None:
        if self.markdown and len(self.users) < len(self.mentions):
            raise ValueError("WeCom's markdown mentions only user IDs; give those, or use `format: text`")

    def post(self, call: Call, secret: str, now: float) -> Post:
        text = self._text(call)
        if self.markdown:
            text = f"{text}\n{' '.join(f'<@{name}>' for name in self.users)}".strip()
            _within(4096, text.encode(), "WeCom")
            return Post(as_body({"msgtype": "markdown", "markdown": {"content": text}}))
        _within(2048, text.encode(), "WeCom")
        users = [*self.users, "@all"] if EVERYONE in self.mentions else self.users
        content = {"content": text, "mentioned_list": users, "mentioned_mobile_list": self.mobiles}
        return Post(as_body({"msgtype": "text", "text": content}))


BOTS: dict[str, type[Bot]] = {"dingtalk": DingTalk, "feishu": Feishu, "wecom": WeCom}


def _signed(key: str, text: str) -> str:
    return base64.b64encode(hmac.digest(key.encode(), text.encode(), "sha256")).decode()


def _within(most_bytes: int, content: bytes, service: str) -> bytes:
    if len(content) > most_bytes:
        cause = f"the message has {len(content)} bytes, and {service} takes {most_bytes}; shorten it"
        raise ToolError(f"nothing was sent: {cause}", fault="request")
    return content
