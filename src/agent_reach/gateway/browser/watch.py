"""Notices when a page's navigation goes wrong, so that a call ends at once and with the cause."""

from __future__ import annotations

import asyncio
from http import HTTPStatus
from typing import TYPE_CHECKING

from agent_reach.contracts.envelope import Reply
from agent_reach.gateway.browser.gate import Gate
from agent_reach.gateway.browser.hosts import Hosts, address_of, shown
from agent_reach.policy.faults import of_status

if TYPE_CHECKING:
    from playwright.async_api import Page, Request, Response

_REFUSALS_SHOWN = 5


class Watch:
    """It only explains. The gate is what keeps a page from other hosts."""

    def __init__(self, hosts: Hosts, gate: Gate) -> None:
        self.fault: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._hosts, self._gate = hosts, gate
        self._refused: list[str] = []

    @property
    def hint(self) -> str:
        return f" (not in `hosts`, so not loaded: {', '.join(self._refused)})" if self._refused else ""

    def follow(self, page: Page) -> None:
        page.on("request", self._requested)
        page.on("response", self._answered)
        page.on("requestfailed", self._failed)
        page.on("crash", lambda _: self._end(Reply.unavailable("the page crashed")))

    def _requested(self, request: Request) -> None:
        if (address := address_of(request.url)) is None or self._hosts.allows(address):
            return
        if _moves_the_page(request):
            self._end(Reply.refused(f"the page led to {shown(address)}, which is not in `hosts`"))
        elif shown(address) not in self._refused and len(self._refused) < _REFUSALS_SHOWN:
            self._refused.append(shown(address))

    def _answered(self, response: Response) -> None:
        if response.status < HTTPStatus.BAD_REQUEST or not _moves_the_page(response.request):
            return
        address = address_of(response.url)
        message = f"{shown(address) if address else 'the site'} answered HTTP {response.status}"
        if response.status == HTTPStatus.NOT_FOUND:
            self._end(Reply.not_found(message))
        else:
            self._end(of_status(response.status, message, response.headers.get("retry-after")))

    def _failed(self, request: Request) -> None:
        address = address_of(request.url)
        # A navigation is "aborted" when another replaces it, or when it ends in a 204 or a download.
        if address is None or not _moves_the_page(request) or request.failure == "net::ERR_ABORTED":
            return
        if cause := self._gate.unreachable.get(address):
            self._end(Reply(status="failed", message=f"cannot connect to {shown(address)}: {cause}", fault="unsent"))
        elif "ERR_CERT_" in str(request.failure):
            self._end(Reply.failed(f"the certificate of {shown(address)} is not trusted ({request.failure})"))
        else:
            self._end(Reply.unavailable(f"the exchange with {shown(address)} broke off ({request.failure})"))

    def _end(self, reply: Reply) -> None:
        if not self.fault.done():
            self.fault.set_result(reply)


def _moves_the_page(request: Request) -> bool:
    return request.is_navigation_request() and request.frame.parent_frame is None
