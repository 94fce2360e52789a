"""The console in Chromium, on the example shop with a scripted model. The server is mounted under a prefix."""

import asyncio
import re
import shutil
import sqlite3
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field

import pytest
import pytest_asyncio
import uvicorn
from playwright.async_api import async_playwright, expect
from starlette.applications import Starlette
from starlette.routing import Mount

from agent_reach import AgentNode, ReachCenter, Reply, Skill, User
from agent_reach.answers.layout import aligned
from agent_reach.center.intake import opened
from agent_reach.cli.setup import EXAMPLE
from agent_reach.contracts.result import Status
from agent_reach.contracts.run import Caller
from agent_reach.server import ReachServer
from agent_reach.server.process import listening
from agent_reach.testing import ScriptedModel, tool_call
from benchmarks.model_scenarios import SCENARIOS

pytestmark = pytest.mark.asyncio(loop_scope="module")

PATIENCE_MS = 90_000
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
LONG_ID = 2**53 + 1


class HeldModel(ScriptedModel):
    """It writes nothing while `may_begin` is clear, and does not end what it has written while `may_end` is."""

    def __init__(self):
        super().__init__()
        self.may_begin, self.may_end = asyncio.Event(), asyncio.Event()
        self.may_begin.set()
        self.may_end.set()

    async def complete(self, prompt, on_text=None):
        if on_text:
            await self.may_begin.wait()
        completion = await super().complete(prompt, on_text)
        if on_text and not completion.message.calls:
            await self.may_end.wait()
        return completion


class Depot:
    """An agent whose `wait` waits for `release`, and whose `ship` loses its outcome if the parcel is "lost"."""

    def __init__(self):
        self.shipped, self.release, self.is_locked = [], asyncio.Event(), False
        schema = {"parcel": "string", "boxes": "integer", "ledger": "integer", "urgent": "boolean"}
        skills = [Skill(name=name, description=name, effect="read", cache_s=0) for name in ("echo", "wait", "crash")]
        skills.append(Skill(name="ship", description="Ship a parcel", effect="write", input_schema=schema))
        self.node = AgentNode(agent_id="depot", skills=skills, handler=self.handle, timeout_ms=PATIENCE_MS)

    async def handle(self, context, payload):
        payload.pop("user_input", None)
        if context["skill"] == "crash":
            return Reply.failed("the depot is shut")
        if context["skill"] == "wait":
            await self.release.wait()
        if context["skill"] == "ship" and self.is_locked:
            return Reply(status="needs_input", fault="sign_in", message="the token has expired")
        if context["skill"] == "ship":
            self.shipped.append(payload)
            return Reply.unknown("the line dropped") if payload["parcel"] == "lost" else {"answer": "Shipped."}
        return {"answer": payload.get("text", "ready"), "value": 1}


class Relay:
    """Stands between the browser and the server, so that a test can cut every connection."""

    def __init__(self, port):
        self._port, self._writers = port, set()

    async def pass_on(self, reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
        await asyncio.gather(self._copy(reader, far_writer), self._copy(far_reader, writer))

    def cut(self):
        for writer in self._writers:
            writer.transport.abort()

    async def _copy(self, reader, writer):
        self._writers.add(writer)
        with closing(writer), suppress(ConnectionError):
            while chunk := await reader.read(65536):
                writer.write(chunk)
        self._writers.discard(writer)


@dataclass
class Site:
    server: ReachServer
    model: HeldModel
    depot: Depot
    folder: object
    relay: Relay
    url: str
    browser: object

    @property
    def center(self):
        return self.server.door.center

    def run(self, user_id, *steps, **options):
        plan = {"steps": [{"step_id": n, **step} for n, step in enumerate(steps, 1)]}
        return self.center.run(plan, user=User(id=user_id), **options)

    def sql(self, statement):
        with closing(sqlite3.connect(self.folder / ".reach/shop.db")) as connection:
            return connection.execute(statement).fetchall()

    async def token(self, user_id, role):
        return await self.server.door.access.tokens.issue(User(id=user_id, roles=[role]))


@asynccontextmanager
async def mounted(server):
    host = Starlette(routes=[Mount("/reach", server)])
    engine = uvicorn.Server(uvicorn.Config(host, lifespan="off", log_config=None, timeout_graceful_shutdown=1))
    with listening("127.0.0.1", 0) as listener:
        async with server.lifespan():
            serving = asyncio.create_task(engine.serve([listener]))
            yield listener.getsockname()[1]
            engine.should_exit = True
            await serving


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def site(tmp_path_factory, chromium):
    folder, model, depot = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("console") / "shop"), HeldModel(), Depot()
    with (folder / "config/settings.yaml").open("a") as settings:
        settings.write("inbox: [failed]\n")
    center = ReachCenter.from_project(folder, llm=model)
    await center.register(depot.node)
    server = ReachServer(center, {"drain_s": 1})
    expect.set_options(timeout=PATIENCE_MS)
    async with mounted(server) as port, async_playwright() as playwright:
        relay = Relay(port)
        async with (
            await asyncio.start_server(relay.pass_on, "127.0.0.1", 0) as front,
            await playwright.chromium.launch(executable_path=chromium) as browser,
        ):
            url = f"http://127.0.0.1:{front.sockets[0].getsockname()[1]}/reach/"
            yield Site(server, model, depot, folder, relay, url, browser)


@dataclass
class Visits:
    """Opens pages, and notes all that they complain of or ask for."""

    site: Site
    expected: str = r"401.*/v1/me$"
    """The complaints that a test causes. A page learns from a 401 that nobody is signed in."""
    complaints: list = field(default_factory=list)
    requests: list = field(default_factory=list)

    async def __call__(self, user_id, role="user", at="", **options):
        context = await self.site.browser.new_context(**{"locale": "en-GB", "reduced_motion": "reduce"} | options)
        context.set_default_timeout(PATIENCE_MS)
        page = await context.new_page()
        page.on("console", lambda message: self.complaints.append(f"{message.text} {message.location['url']}"))
        page.on("pageerror", lambda error: self.complaints.append(error.stack))
        page.on("request", lambda request: self.requests.append(request))
        await page.goto(self.site.url + (f"console/#/{at}" if at else ""))
        if user_id:
            await sign_in(page, (await self.site.token(user_id, role))[0])
            await expect(page.get_by_role("navigation")).to_be_visible()
        return page


@pytest_asyncio.fixture(loop_scope="module")
async def visit(site):
    agents = {agent.agent_id for agent in site.center.agents}
    yield (visits := Visits(site))
    for context in site.browser.contexts:
        await context.close()
    # The site is shared, so the next test must find the same agents and an empty inbox.
    for added in {agent.agent_id for agent in site.center.agents} - agents:
        await site.center.unregister(added)
    for item in await site.center.inbox():
        await site.center.cancel(item.run_id)
    assert [one for one in visits.complaints if not re.search(visits.expected, one)] == []
    assert [one.url for one in visits.requests if not one.url.startswith(site.url)] == []


async def sign_in(page, secret):
    await page.locator("input[type=password]").fill(secret)
    await page.keyboard.press("Enter")


async def ask(page, text):
    await page.locator(".composer textarea").fill(text)
    await page.keyboard.press("Enter")
    return page.locator(".turn").last


def press(within, name):
    return within.get_by_role("button", name=name, exact=True).click()


async def go(page, name):
    await page.get_by_role("navigation").get_by_role("link", name=name).click()


def ship(parcel, **more):
    return {"skill": "ship", "params": {"parcel": parcel, **more}}


async def test_a_request_is_asked_edited_approved_traced_and_rated(site, visit):
    asker, approver = await visit("ann"), await visit("boss", "approver", "inbox")
    await expect(approver.get_by_text("Nothing is waiting")).to_be_visible()
    turn = await ask(asker, "Refund order T10086 because the screen is scratched")
    await expect(turn.locator(".node")).to_have_attribute("data-status", "needs_approval")
    await expect(turn).to_contain_text("Someone else must decide this")
    await expect(turn.get_by_role("button", name="Approve")).to_have_count(0)

    await expect(approver.locator(".tally")).to_have_text("1")
    await approver.get_by_text("Edit the arguments").click()
    await approver.get_by_role("textbox", name=re.compile("^reason")).fill(MARKUP)
    await approver.get_by_label("Reason (optional").fill("photos checked")
    await press(approver, "Approve with edits")
    await expect(approver.locator(".item")).to_contain_text("has been requested for order T10086")
    await expect(approver.locator(".tally")).to_be_hidden()
    assert site.sql("SELECT reason FROM refunds WHERE order_id = 'T10086'") == [(MARKUP,)]

    await expect(turn.locator(".answer")).to_contain_text("has been requested for order T10086")
    await expect(asker.locator("#announcer")).to_contain_text("Done: Refund")
    await turn.get_by_role("link", name="Trace").click()
    await expect(asker.locator("li[data-kind=decision]")).to_contain_text("by bossphotos checked")
    await expect(asker.locator("li[data-kind=step] tbody tr")).to_have_text(
        [re.compile("order_idT10086the request"), f"reason{MARKUP}an edit boss"]
    )
    await press(asker, "Good")
    await press(asker, "Wrong")
    await asker.get_by_label("It should have gone to").select_option("refund_status")
    await press(asker, "Correct")
    await expect(asker.locator("li[data-kind=rating]")).to_contain_text(["good answer", "wrong route", "refund_status"])


async def test_markup_in_a_request_and_in_a_tools_output_stays_text(site, visit):
    rows = [["名称", "note", "total"], ["星河手机", MARKUP, "3999.00"], ["e\u0301clair 🍰", "two words", "5.50"]]
    text = "\n".join([f"</p>{MARKUP}", *aligned(rows), "  indented"])
    plan = {"goal": MARKUP, "steps": [{"step_id": 1, "skill": "echo", "params": {"text": text, MARKUP: 1}}]}
    await site.center.run(plan, MARKUP, User(id=MARKUP))
    page = await visit(MARKUP, at="runs")
    await page.get_by_role("link", name=MARKUP).click()
    await expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    await expect(page.locator(".answer :is(th, td)")).to_have_text([cell for row in rows for cell in row])
    assert await page.locator(".answer p").all_text_contents() == [f"</p>{MARKUP}", "  indented"]
    await expect(page.locator("li[data-kind=step]")).to_contain_text(MARKUP)
    assert await page.locator("b, img[src=x]").count() == 0

    await page.get_by_title("Go on with this conversation").click()
    await expect(page.locator(".turn .answer")).to_contain_text(MARKUP)
    turn = await ask(page, f"Where is order T10086? {MARKUP}")
    await expect(turn.locator(".answer")).to_be_visible()
    await expect(page.locator(".request")).to_have_text([MARKUP, f"Where is order T10086? {MARKUP}"])
    assert await page.locator("b, img[src=x]").count() == 0

    visit.expected += "|TrustedHTML"
    assert await page.evaluate("() => { try { document.body.innerHTML = '<b>' } catch (error) { return error.name } }")


async def test_an_agents_moves_and_words_show_as_they_come_and_its_plan_gains_a_step(site, visit):
    look, reply = {"order_id": "T10083"}, {"order_id": "T10083", "message": "Sorry for the delay."}
    moves = [tool_call("order_delay", look, thought="How late was it?"), tool_call("send_reply", reply)]
    site.model.add(planner=SCENARIOS["complaint"].turns["planner"], react=[*moves, "I have apologised to Bob."])
    page = await visit("cat", "approver")
    turn = await ask(page, SCENARIOS["complaint"].text)
    await expect(turn.locator(".node")).to_contain_text(["send_reply", "ask_support_agent"])
    await expect(turn.locator(".edge.after")).to_have_count(1)
    await expect(turn.locator(".moves li")).to_contain_text(["ThoughtHow late", "Actionorder_delay", "days_late"])

    site.model.may_end.clear()
    try:
        await press(turn, "Approve")
        await expect(turn.locator(".node[data-status=running]")).to_contain_text("ask_support_agent")
    finally:
        site.model.may_end.set()
    await expect(turn.locator(".answer")).to_contain_text("I have apologised to Bob.")
    assert site.sql("SELECT message FROM replies") == [("Sorry for the delay.",)]


async def test_a_models_answer_shows_before_it_has_ended(site, visit):
    page = await visit("dan")
    site.model.add(chat=["I can look up orders, and much more besides."])
    site.model.may_begin.clear()
    site.model.may_end.clear()
    try:
        turn = await ask(page, SCENARIOS["abilities"].text)
        await expect(turn.locator(".node")).to_have_attribute("data-status", "running")  # so the page is listening
        site.model.may_begin.set()
        await expect(turn.locator(".draft")).to_contain_text("I can look up orders")
    finally:
        site.model.may_begin.set()
        site.model.may_end.set()
    await expect(turn.locator(".answer")).to_contain_text("much more besides.")
    await expect(turn.locator(".draft")).to_have_count(0)


async def test_the_graph_fills_in_live_and_a_cut_connection_loses_no_event(site, visit):
    visit.expected += "|net::ERR_"
    steps = [
        {"skill": "echo"},
        {"skill": "wait", "params": {"amount": "{{step_1.value}}"}},
        {"skill": "echo", "when": "step_2.value == 2"},
        {"skill": "echo", "after": [1, 2]},
    ]
    run = await site.run("eve", *steps, background=True)
    page = await visit("eve", at=f"runs/{run.run_id}")
    await expect(page.locator(".node .state")).to_contain_text(["Done", "Running", "Pending", "Pending"])
    await expect(page.locator(".edge text")).to_have_text(["amount", "only if", "after", "after"])
    async with page.expect_request(lambda request: int(request.headers.get("last-event-id", -1)) > 0):
        site.relay.cut()
    site.depot.release.set()
    await expect(page.locator(".node .state")).to_contain_text(["Done", "Done", "Skipped", "Done"])
    await expect(page.locator("li[data-kind=result]")).to_be_visible()
    shown = await page.locator(".timeline > li").evaluate_all("rows => rows.map(row => row.dataset.kind)")
    assert shown == [event.kind for event in await site.center.events(run.run_id)]


async def test_a_notices_link_leads_through_signing_in_to_the_decision_by_keyboard_alone(site, visit):
    visit.expected += "|401.*/v1/session$"
    run = await site.run("fay", ship("P1"))
    page = await visit(None, at=f"runs/{run.run_id}")
    await sign_in(page, "not-a-token")
    await expect(page.get_by_role("alert")).to_contain_text("not valid")
    await sign_in(page, (await site.token("boss", "approver"))[0])
    await expect(reason := page.get_by_label("Reason (optional")).to_be_visible()
    for _ in range(30):
        if not await reason.evaluate("input => input === document.activeElement"):
            await page.keyboard.press("Tab")
    await page.keyboard.type("out of stock")
    for key in ("Tab", "Tab", "Enter"):
        await page.keyboard.press(key)
    await expect(page.locator(".answer")).to_contain_text("rejected, and nothing was changed. Reason: out of stock")
    await expect(page.locator(".outcome")).to_be_focused()
    assert {"parcel": "P1"} not in site.depot.shipped


async def test_edits_keep_their_types_and_outlast_an_expired_session(site, visit):
    visit.expected += "|401"
    run = await site.run("gus", ship("P2", boxes=1, ledger=LONG_ID))
    page, (secret, token) = await visit(None, at=f"runs/{run.run_id}"), await site.token("boss", "approver")
    await sign_in(page, secret)
    await page.get_by_text("Edit the arguments").click()
    await expect(page.get_by_label("ledger")).to_have_value(str(LONG_ID))
    await page.get_by_label("boxes").fill("three")
    await press(page, "Approve with edits")
    await expect(page.get_by_role("alert")).to_contain_text("boxes must be a number")
    await page.get_by_label("boxes").fill("3")
    await page.get_by_label("ledger").fill(str(LONG_ID + 2))
    await page.get_by_label("urgent").select_option(label="true")

    await site.server.door.access.tokens.revoke(token.token_id)
    await expect(page.get_by_text("Your session has ended")).to_be_visible()
    await sign_in(page, (await site.token("boss", "approver"))[0])
    async with page.expect_request("**/approve") as sent:
        await press(page, "Approve with edits")
    await expect(page.locator(".answer")).to_have_text("Shipped.")
    assert (await sent.value).post_data_json["seen"] == run.proposal
    assert site.depot.shipped[-1] == {"parcel": "P2", "boxes": 3, "ledger": LONG_ID + 2, "urgent": True}

    await press(page, "Sign out")
    await expect(page.get_by_text("Sign in to ask")).to_be_visible()


async def test_the_inbox_settles_an_outcome_and_answers_a_failed_request(site, visit):
    lost = await site.center.approve((await site.run("hal", ship("lost"))).run_id)
    failed = await site.run("hal", {"skill": "crash"})
    page = await visit("boss", "approver", "inbox")
    doubt, question = (page.locator(".item", has_text=run.run_id[:8]) for run in (lost, failed))
    await question.get_by_label("Your answer").fill("It opens at nine.")
    await doubt.get_by_label("its output as JSON").fill('{"answer": "It was found."}')
    await press(doubt, "It happened")
    await expect(doubt.locator(".answer")).to_have_text("It was found.")
    await press(question, "Send the answer")
    await expect(question.locator(".badge")).to_have_text("Done")
    assert (await site.center.result(failed.run_id)).final_answer == "It opens at nine."
    assert site.depot.shipped.count({"parcel": "lost"}) == 1


async def test_a_dead_letter_is_dismissed_and_a_restored_run_offers_to_resume(site, visit):
    runs = site.center.runtime.runs
    for kind, status in [("dead_letter", Status.FAILED), ("restored", Status.STALLED)]:
        run = opened(f"an item of the kind {kind}", Caller(), kind)[0]
        await runs.save(run.but(status=status, waits_for=kind), [], None)
    page = await visit("boss", "approver", "inbox")
    letter, held = (page.locator(".item", has_text=f"the kind {kind}") for kind in ("dead_letter", "restored"))
    await expect(letter).to_contain_text("A message to a node was not delivered")
    await expect(held).to_contain_text("Held after a backup was restored")
    await expect(held.get_by_role("button", name="Resume")).to_be_visible()
    await press(letter, "Dismiss")
    await expect(letter.locator(".badge")).to_have_text("Failed")
    await press(held, "Cancel the run")
    await expect(held.locator(".badge")).to_have_text("Cancelled")


async def test_a_record_and_a_route_are_chosen_in_the_conversation(site, visit):
    page = await visit("max")
    turn = await ask(page, "王伟有哪些优惠券")
    await turn.get_by_role("button", name="2. C004").click()
    await expect(page.locator(".turn .badge")).to_have_text(["Needs input", "Done"])
    await turn.get_by_role("link", name="Trace").click()
    await expect(page.locator("li[data-kind=step]").last).to_contain_text("customer_idC004")

    for name in ("north", "south"):
        skill = Skill(name=name, description="Water the garden", examples=["Water the garden"], effect="read")
        await site.center.register(
            AgentNode(agent_id=name, skills=[skill], handler=lambda c, _: {"answer": c["skill"]})
        )
    await go(page, "Ask")
    turn = await ask(page, "Water the garden")
    await turn.get_by_role("button", name="south/south").click()
    await expect(turn.locator(".answer p").first).to_contain_text(re.compile("^south"))
    await expect(page.locator(".request")).to_have_text(["王伟有哪些优惠券", "2", "Water the garden"])


async def test_a_run_that_waits_for_its_requester_is_resumed(site, visit):
    site.depot.is_locked = True
    run = await site.center.approve((await site.run("ned", ship("P3"))).run_id)
    site.depot.is_locked = False
    page = await visit("ned", at=f"runs/{run.run_id}")
    await press(page, "Resume")
    await expect(page.locator(".answer")).to_have_text("Shipped.")


async def test_a_chart_is_shown_with_its_answer(site, visit):
    site.model.add(**SCENARIOS["trend"].turns)
    turn = await ask(await visit("ivy", "approver"), SCENARIOS["trend"].text)
    await expect(turn.locator(".edge.uses")).to_have_count(1)
    await press(turn, "Approve")
    assert await turn.locator(".chart img").evaluate("image => image.decode().then(() => image.naturalWidth)") > 400


async def test_runs_are_paged_searched_and_filtered(site, visit):
    for number in range(32):
        await site.center.run({"goal": f"job {number}", "steps": [{"step_id": 1, "skill": "echo"}]}, user=User(id="jo"))
    page = await visit("jo", at="runs")
    await expect(rows := page.locator(".runs a")).to_have_count(30)
    await press(page, "Show more")
    await expect(rows).to_have_text([f"job {number}" for number in reversed(range(32))])
    await page.get_by_role("searchbox").fill("job 3")
    await expect(rows).to_have_text(["job 31", "job 30", "job 3"])
    await rows.first.click()
    await page.go_back()
    await expect(rows).to_have_count(3)
    await page.get_by_label("Status").select_option("failed")
    await expect(page.get_by_text("No run matches")).to_be_visible()

    visit.expected += "|404"
    await page.goto(f"{site.url}console/#/runs/{(await site.run('kim', {'skill': 'echo'})).run_id}")
    await expect(page.get_by_text("There is no such run")).to_be_visible()


async def test_every_view_fits_a_phone_in_chinese_and_the_switches_are_remembered(visit):
    page = await visit("lee", locale="zh-CN", **PHONE)

    async def assert_fits():
        assert await page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]

    turn = await ask(page, "查询客户张三的近期订单并汇总金额")
    await expect(turn.locator(".edge.value text")).to_have_text(["customer_id", "orders"])
    await expect(turn.locator(".answer")).to_contain_text("6,585.50")
    await assert_fits()
    await turn.get_by_role("link", name="追踪").click()
    await expect(page.locator(".origin[data-kind=step]")).to_have_text(["前序步骤"] * 2)
    await assert_fits()
    await go(page, "智能体")
    await expect(page.locator("tr", has_text="recent_orders")).to_contain_text(re.compile(r"未熔断[1-9].* ms"))
    await assert_fits()
    await go(page, "路由")
    await page.get_by_role("textbox").fill("订单T10086到哪了")
    await press(page, "试一试")
    await expect(page.locator(".scores li").first).to_have_text(re.compile(r"order_status[01]\.\d\d"))
    await expect(page.locator(".origins tbody")).to_contain_text("T10086请求原文")
    await assert_fits()

    await press(page, "切换浅色或深色外观")
    await press(page, "English")
    await page.reload()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Routing playground")
    await expect(page.locator("html")).to_have_css("color-scheme", "dark")


async def test_signing_in_through_a_provider_comes_back_to_the_same_page(site, visit):
    page = await visit(None, at="runs/abc")
    await expect(page.get_by_role("button", name="Sign in")).to_have_count(1)
    await page.route("**/auth/options", lambda route: route.fulfill(json={"oidc": True}))
    await page.route("**/auth/login?*", lambda route: route.fulfill(body="the provider"))
    await page.reload()
    await press(page, "Sign in with your company account")
    await expect(page).to_have_url(f"{site.url}auth/login?next=%23%2Fruns%2Fabc")


async def test_both_languages_have_the_same_phrases_with_the_same_blanks(visit):
    def blanks(words):
        return {k: blanks(v) if isinstance(v, dict) else set(re.findall(r"\{\w+\}", v)) for k, v in words.items()}

    page = await visit(None)
    english, chinese = [await page.evaluate(f"import('./js/words/{n}.js').then(m => m.default)") for n in ("en", "zh")]
    assert blanks(english) == blanks(chinese)


async def test_the_files_need_no_token_and_carry_a_strict_policy(site):
    async with await site.browser.new_context() as context:
        page, script = [await context.request.get(site.url + path) for path in ("", "console/js/main.js")]
        assert (page.url, script.headers["content-type"]) == (f"{site.url}console/", "text/javascript; charset=utf-8")
        policy = page.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert set(re.findall(r"(?<=\w )[^ ;]+", policy)) == {"'none'", "'self'", "'script'"}
        assert (await context.request.get(f"{site.url}console/..%2F__init__.py")).status == 404
