"""The console's compliance checks, in Chromium."""

import os
import re

import pypdfium2
import pytest
from playwright.async_api import async_playwright, expect

PATIENCE_MS = 90_000
MARKUP = "<img src=x onerror=alert(1)><b>bold"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "locale": "zh-CN"}


@pytest.fixture
async def visit(chromium):
    expect.set_options(timeout=PATIENCE_MS)
    complaints = []
    async with async_playwright() as playwright, await playwright.chromium.launch(executable_path=chromium) as browser:

        async def open_page(running, user_id, role, at, **options):
            page = await browser.new_page(**{"locale": "en-GB", "reduced_motion": "reduce"} | options)
            page.set_default_timeout(PATIENCE_MS)
            page.on("console", lambda message: complaints.append(f"{message.text} {message.location['url']}"))
            page.on("pageerror", lambda error: complaints.append(error.stack))
            await page.goto(f"{running.url}/console/#/{at}")
            await page.locator("input[type=password]").fill(await running.token(user_id, role))
            await page.keyboard.press("Enter")
            await expect(page.get_by_role("navigation")).to_be_visible()
            return page

        yield open_page
    assert [one for one in complaints if not re.search(r"401.*/v1/me$|422.*name=notes", one)] == []


def press(within, name):
    return within.get_by_role("button", name=name, exact=True).click()


def give(page, label, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    return page.get_by_label(label, exact=True).set_input_files(file)


async def assert_fits(page, name):
    assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if folder := os.environ.get("REACH_SCREENSHOTS"):
        await page.screenshot(path=f"{folder}/{name}.png", full_page=True)


async def test_a_record_is_uploaded_watched_reviewed_in_the_inbox_and_reported(serve_checks, visit, rules, record):
    running = await serve_checks()
    meg = await visit(running, "meg", "approver", "checks")
    await give(meg, "Upload a regulation", "gmp.json", rules)
    await meg.get_by_text("Requirements: 4").click()
    await expect(meg.locator(".requirements li").last).to_contain_text("needs_review")
    await assert_fits(meg, "start")
    await meg.get_by_role("link", name="Inbox").click()

    ann = await visit(running, "ann", "user", "checks")
    await give(ann, "Record", "notes.pdf", b"no PDF")
    await expect(ann.get_by_label("Upload a regulation")).to_have_count(0)
    await press(ann, "Check")
    await expect(ann.get_by_role("alert")).to_contain_text("notes.pdf: ")
    await give(ann, "Record", f"{MARKUP}.pdf", record)
    await press(ann, "Check")
    await expect(ann.get_by_role("heading", level=1)).to_have_text(f"{MARKUP}.pdf")
    await expect(ann.locator(".steps [data-status=ok] .badge")).to_have_text(
        ["Read pages 1–2", *(f"Check 7.{n}" for n in range(1, 5)), "Sum up"]
    )
    await expect(ann.locator(".finding .badge")).to_have_text(["Pass", "Pass", "Needs review", "Needs review"])
    await expect(ann.get_by_role("button", name="Pass")).to_have_count(0)

    await (batch := ann.locator(".finding").first).locator("summary").click()
    region, paper = await batch.locator(".region").bounding_box(), await batch.locator("img").bounding_box()
    points = 595.3 / paper["width"]
    left, top = ((region[axis] - paper[axis]) * points for axis in "xy")
    assert left < 200 < left + region["width"] * points < 260
    assert 180 < top < 196 < top + region["height"] * points < 215
    await assert_fits(ann, "check")
    await press(batch, "Previous page")
    await expect(batch.get_by_role("img", name="Page 1")).to_be_visible()
    await expect(batch.locator(".region")).to_have_count(0)
    await press(batch, "Back to the evidence")
    await expect(batch.locator(".region")).to_be_visible()

    await expect(meg.locator(".item h2")).to_contain_text(MARKUP)
    await expect(review := meg.locator(".finding[open]")).to_contain_text("Staff shall keep <b>good</b> hygiene.")
    await expect(review.locator("img")).to_have_js_property("complete", True)
    await assert_fits(meg, "inbox")
    await press(review, "Pass")
    await expect(review).to_contain_text("suitably trained")
    await review.get_by_label("Comment").fill(MARKUP)
    await expect(meg.locator(".item .answer")).to_contain_text("3 passed, 0 failed, 1 to review")
    await press(review, "Fail")
    await expect(meg.locator(".item .badge")).to_have_text(["Done"])
    await expect(meg.locator(".tally")).to_be_hidden()
    await meg.get_by_role("link", name="Results and report").click()
    await expect(meg.locator(".heading .badge")).to_have_text("Fail")

    await expect(ann.locator(".finding .state")).to_have_text(["Pass", "Pass", "Passmeg", "Failmeg"])
    await expect(ann.locator(".decided .text")).to_have_text([MARKUP])
    async with ann.expect_download() as arriving:
        await press(ann, "Download the report")
    with pypdfium2.PdfDocument(await (await arriving.value).path()) as report:
        assert "meg" in " ".join(page.get_textpage().get_text_range() for page in report)
    await ann.get_by_role("link", name="← Checks").click()
    await expect(ann.locator(".runs li")).to_contain_text([f"Fail{MARKUP}.pdf"])


async def test_on_a_phone_in_chinese_a_comment_outlasts_a_colleagues_decision(serve_checks, visit, rules, record):
    running = await serve_checks()
    page, fay = await visit(running, "meg", "approver", "checks", **PHONE), await running.client("fay", "approver")
    await give(page, "上传法规", "gmp.json", rules)
    await expect(page.get_by_text("共 4 个核查项")).to_be_visible()
    await give(page, "记录", "一次性使用无菌注射器灭菌批记录（第二车间，四月十二日）.pdf", record)
    await assert_fits(page, "phone-start")
    await press(page, "开始核查")
    await expect(page.locator(".heading .badge")).to_have_text("待复核")
    await page.locator(".finding summary").first.click()
    await expect(page.locator(".region")).to_be_visible()
    await assert_fits(page, "phone-check")

    review_id = (await fay.get("/v1/inbox")).json()["items"][0]["run_id"]
    await page.goto(f"{running.url}/console/#/runs/{review_id}")  # where a notice leads
    await page.locator(".decision .finding[open]").get_by_label("复核意见").fill("已核对卫生记录")
    await fay.post(f"/v1/checks/{review_id}/reviews/4", json={"passed": True})
    await expect(page.locator(".finding .state").last).to_have_text("符合fay")
    await assert_fits(page, "phone-review")
    await press(page.locator(".finding[open]"), "符合")
    await expect(page.locator(".heading .badge")).to_have_text("已完成")
    assert (await fay.get(f"/v1/checks/{review_id}")).json()["results"][2]["comment"] == "已核对卫生记录"


async def test_a_server_without_checks_has_no_such_page(running, visit):
    page = await visit(running, "ann", "user", "checks")
    await expect(page.locator(".composer")).to_be_visible()
    await expect(page.get_by_role("link", name="Checks")).to_have_count(0)
