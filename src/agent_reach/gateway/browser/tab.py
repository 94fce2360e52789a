"""What each kind of step does to a page."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from agent_reach.gateway.browser.steps import Step
from agent_reach.gateway.browser.text_selector import showing
from agent_reach.gateway.tool import ToolError

if TYPE_CHECKING:
    from playwright.async_api import Dialog, Locator, Page

_TALLEST_PX = 10_000
_VALUES = """(elements, [attribute, most]) => JSON.stringify([elements].flat().map(element =>
    attribute ? element.getAttribute(attribute)
    : element.matches("input, textarea, select") ? element.value
    : (element.innerText ?? element.textContent).trim()
)).slice(0, most + 1)"""


class Tab:
    """Its waits have no end of their own: the call's deadline cancels them."""

    def __init__(self, page: Page, most_chars: int) -> None:
        self._page = page
        self._most_chars = most_chars
        self._confirms = False
        page.set_default_timeout(0)
        page.on("dialog", self._answer)

    async def open(self, url: str, acting: Callable[[], None]) -> None:
        acting()
        await self._page.goto(url)

    async def fill(self, step: Step, text: str, acting: Callable[[], None]) -> None:
        field = await self._ready(step)
        tag = await field.evaluate("element => (element.control ?? element).localName")
        if tag == "input" and ("\n" in text or "\r" in text):  # typing one can submit the form
            raise ToolError("the field takes one line, and the value has a line break", fault="request")
        acting()
        await (field.select_option(text) if tag == "select" else field.fill(text))

    async def click(self, step: Step, acting: Callable[[], None]) -> None:
        target = await self._ready(step)
        self._confirms = step.confirm
        acting()
        await target.click()
        await self._page.wait_for_load_state()

    async def wait(self, step: Step) -> None:
        await self._locate(step).filter(visible=True).first.wait_for()

    async def read(self, step: Step) -> Any:
        found = self._locate(step)
        text = await (found.evaluate_all if step.every else found.evaluate)(_VALUES, [step.attribute, self._most_chars])
        if len(text.encode(errors="replace")) > self._most_chars:
            raise ToolError(f"the text is over {self._most_chars} bytes; read less, or raise limits.http_reply_bytes")
        values = json.loads(text)
        return values if step.every else values[0]

    async def screenshot(self, hidden: list[Step]) -> bytes:
        return await self._page.screenshot(
            full_page=True,
            clip={"x": 0, "y": 0, "width": _TALLEST_PX, "height": _TALLEST_PX},
            mask=[self._locate(step) for step in hidden],
            mask_color="gray",
        )

    async def _ready(self, step: Step) -> Locator:
        """Waiting apart from acting tells an element that never came from an action that may have happened."""
        found = self._locate(step)
        await found.wait_for()
        await found.and_(self._page.locator(":not(:disabled)")).wait_for()
        return found

    def _locate(self, step: Step) -> Locator:
        found = self._page.locator(step.within or step.selector)
        if step.text is not None:
            found = found.locator(showing(step.text))
        return found.locator(step.selector) if step.within else found

    async def _answer(self, dialog: Dialog) -> None:
        with suppress(Exception):  # the page may have closed
            await (dialog.accept() if self._confirms or dialog.type == "beforeunload" else dialog.dismiss())
