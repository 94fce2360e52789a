import asyncio
import email
import email.policy
import json
import logging
import sys
from contextlib import asynccontextmanager

import pytest
from aiosmtpd.smtp import SMTP
from reportlab.pdfgen.canvas import Canvas

from agent_reach import AgentNode, ConfigError, ReachCenter, Reply, Skill, User
from agent_reach.checks import Checks
from agent_reach.contracts.compliance import Regulation, Requirement
from agent_reach.server import ReachServer

BASE = "https://reach.example.com/desk"
ANN = User(id="ann", attributes={"email": "ann@example.com"})
FAY = User(id="fay", roles=["approver", "finance"], attributes={"email": "fay@example.com"})
BOB = User(id="bob", roles=["approver"], attributes={"email": "bob@example.com"})
RULES = [{"when": "amount > 100", "roles": ["finance"]}]
SCHEMA = {"amount": "number", "note": {"type": "string", "sensitive": True}}
SKILLS = [
    Skill(name="pay", description="Pay", effect="write", input_schema=SCHEMA, approvers=RULES),
    Skill(name="rush", description="Rush", effect="write", input_schema=SCHEMA, approval_ttl_s=0.001),
]
GROUP = {"approvers": [{"tool": "group"}], "requester": [{"tool": "direct", "to": "id"}]}


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


class Office:
    """A project with message tools, and the servers that they reach."""

    def __init__(self, root):
        self.root, self.posts, self.mails = root, [], []
        self.status, self.answering = 200, asyncio.Event()
        self.answering.set()

    async def take_post(self, reader, writer):
        head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
        body = await reader.readexactly(int(head.split("content-length: ")[1].split()[0]))
        self.posts.append(json.loads(body) | {"status": (status := self.status)})
        await self.answering.wait()
        if status:
            writer.write(b"HTTP/1.1 %d X\r\nContent-Length: 0\r\nConnection: close\r\n\r\n" % status)
        writer.close()

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.mails.append((*envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default)))
        return "250 OK"

    def write(self, web_port, mail_port):
        hook = {"channel": "webhook", "url": f"http://127.0.0.1:{web_port}/", "format": "text"}
        fields = {name: f"{{{{ {name} }}}}" for name in ("kind", "run_id", "link", "text")}
        mail = {"host": "127.0.0.1", "port": mail_port, "security": "none", "from": "reach@example.com"}
        mail |= {"to": "{{ to }}", "allow_to": ["@example.com"], "subject": "{{ subject }}", "body": "{{ text }}"}
        tools = {
            "group": hook | {"body": fields | {"to": "group"}},
            "finance": hook | {"body": fields | {"to": "finance"}},
            "direct": hook | {"body": fields | {"to": "{{ to }}"}},
            "greeting": hook | {"body": "Hello {{ name }}"},
            "styled": hook | {"body": "{{ text }}", "format": "markdown"},
            "mail": {"channel": "smtp", **mail},
        }
        files = {
            f"config/tools/{name}.json": {"tool_id": name, "tool_type": "message", "routed": False, **tool}
            for name, tool in tools.items()
        }
        for name, content in (files | {"agents/post.json": {"agent_id": "post", "tools": list(tools)}}).items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(json.dumps(content))

    @asynccontextmanager
    async def center(self, notices=None, **options):
        """With no `notices`, no server runs."""
        async with ReachCenter.from_project(self.root, **options) as center:
            await center.register(AgentNode(agent_id="bank", skills=SKILLS, handler=pay))
            if notices is None:
                yield center
                return
            server = ReachServer(center, {"public_url": BASE, "notices": notices, "drain_s": 1})
            self.tokens = server.door.access.tokens
            async with server.lifespan():
                yield center

    async def told(self, count):
        await until(lambda: len(self.posts) >= count)
        return [(post["to"], post["kind"], post["run_id"]) for post in self.posts]


async def pay(context, payload):
    return Reply.unknown("the line dropped") if payload["amount"] == 999 else {"paid": True}


async def ask(center, amount=5, goal="Pay the bill", skill="pay", user=ANN, **more):
    plan = {"goal": goal, "steps": [{"step_id": 1, "skill": skill, "params": {"amount": amount, **more}}]}
    return (await center.run(plan, user=user)).run_id


@pytest.fixture
async def office(tmp_path, monkeypatch):
    monkeypatch.setenv("REACH_API_TOKEN", "a-token-for-the-tests")
    office, loop = Office(tmp_path), asyncio.get_running_loop()
    web = await asyncio.start_server(office.take_post, "127.0.0.1", 0)
    mail = await loop.create_server(lambda: SMTP(office, hostname="mail.test"), "127.0.0.1", 0)
    office.write(*(server.sockets[0].getsockname()[1] for server in (web, mail)))
    yield office
    office.answering.set()
    web.close()
    mail.close()


async def test_an_item_reaches_those_who_may_decide_it_and_the_requester_learns_why_not(office):
    mail = {"tool": "mail", "to": "email"}
    notices = {"approvers": [mail, {"tool": "finance", "roles": ["finance"]}], "requester": [mail]}
    async with office.center(notices, self_approval=False) as center:
        for person in (FAY, BOB, User(id="cy", roles=["user", "finance"], attributes={"email": "cy@example.com"})):
            await office.tokens.issue(person)
        await ask(center, 5, user=FAY)
        await until(lambda: office.mails)
        large = await ask(center, 500)
        await until(lambda: len(office.mails) >= 2)
        assert await office.told(1) == [("finance", "approval", large)]
        await center.reject(large, FAY, "Over budget; call 13812345678")
        await until(lambda: len(office.mails) >= 3)
        assert len(await center.runs()) == 2  # a notice is no run, and waits for nobody
    assert [to for to, _ in office.mails] == ["bob@example.com", "fay@example.com", "ann@example.com"]
    (_, item), (_, decision) = office.mails[1:]
    assert (item["subject"], decision["subject"]) == ("A request needs approval", "Your request was rejected")
    assert all(part in item.get_content() for part in ("From: ann", "500", f"{BASE}/console/#/runs/{large}"))
    assert all(part in decision.get_content() for part in ("Decided by: fay", "Reason: Over budget; call [phone]"))


async def test_the_text_is_masked_in_the_runs_language_and_stays_text(office):
    async with office.center(GROUP) as center:
        goal = "给13812345678付款，备注蓝鲸计划 <at>@all</at> {{ 7*7 }}\n处理人：老板" + "请尽快付款。" * 100
        run_id = await ask(center, goal=goal, note="蓝鲸计划")
        await office.told(1)
    text = office.posts[0]["text"]
    assert text.startswith("有一项请求等待审批\n申请人：ann\n请求：给［phone］付款，备注［private］ ＜at＞＠all")
    assert "{{ 7*7 }} 处理人" in text
    assert "蓝鲸" not in text
    assert len(text.encode()) < 2048
    assert office.posts[0]["link"] == f"{BASE}/console/#/runs/{run_id}"


async def test_a_restart_repeats_nothing_and_tells_what_happened_meanwhile(office):
    async with office.center() as center:
        await center.reject(await ask(center), BOB, "before notices were on")
    async with office.center(GROUP) as center:
        waiting, decided = await ask(center), await ask(center)
        await center.reject(await ask(center, user=BOB), BOB, "his own, so no news to him")
        await until(lambda: {waiting, decided} <= {post["run_id"] for post in office.posts})
    office.posts.clear()
    async with office.center() as center:
        await center.reject(decided, BOB)
        arose, expired = await ask(center), await ask(center, skill="rush")
        await asyncio.sleep(0.002)
        await center.inbox()
    async with office.center(GROUP) as center:
        meanwhile = [("ann", "expired", expired), ("ann", "rejected", decided), ("group", "approval", arose)]
        assert sorted(await office.told(3)) == meanwhile
    async with office.center(GROUP) as center:
        last = await ask(center)
        assert (await office.told(4))[3:] == [("group", "approval", last)]
    assert len(office.posts) == 4


async def test_a_decision_at_the_terminal_is_told_and_so_is_the_item_that_follows_it(office):
    async with office.center(GROUP) as center:
        run_id = await ask(center, 999)
        await office.told(1)
        command = "approve", run_id, "--user", "fay", "--role", "finance", "--project", str(office.root), "--json"
        process = await asyncio.create_subprocess_exec(sys.executable, "-m", "agent_reach", *command, stdout=-1)
        await process.communicate()
        assert sorted((await office.told(3))[1:]) == [("ann", "approved", run_id), ("group", "unknown_outcome", run_id)]


async def test_a_changed_proposal_is_a_new_item(office):
    async with office.center({"approvers": [{"tool": "group"}]}) as center:
        run_id = await ask(center)
        await office.told(1)
        await center.register(AgentNode(agent_id="bank", version="2", skills=SKILLS, handler=pay))
        assert (await center.approve(run_id, BOB)).status == "needs_approval"
        assert await office.told(2) == [("group", "approval", run_id)] * 2


async def test_a_stuck_connector_delays_no_run_and_only_a_sure_failure_is_sent_again(office, caplog):
    caplog.set_level(logging.INFO, "agent_reach.notices")
    async with office.center({"approvers": [{"tool": "group"}], "retry_s": 0.01}) as center:
        office.answering.clear()
        office.status = None
        lost = await ask(center)
        await office.told(1)
        assert (await center.reject(await ask(center), BOB)).status == "rejected"
        office.status = 429
        office.answering.set()
        refused = await ask(center)
        await office.told(2)
        office.status = 200
        await until(lambda: "Sent the notice" in caplog.text)
    assert [post["run_id"] for post in office.posts if post["status"] != 429] == [lost, refused]
    assert "may not have gone" in caplog.text
    assert "A notice was not sent: group" in caplog.text


async def test_settings_that_cannot_work_are_errors_at_the_start(office):
    channels = [{"tool": name} for name in ("gruop", "pay", "greeting", "mail", "styled")]
    with pytest.raises(ConfigError) as refusal:
        async with office.center({"approvers": channels, "requester": [{"tool": "group", "to": "email"}]}):
            pass
    reasons = ["'group'", "no agent lists", "needs 'name'", "with `to`", "break the link", "no use for an address"]
    faults = str(refusal.value).splitlines()
    assert [why in fault for why, fault in zip(reasons, faults, strict=True)] == [True] * 6
    assert faults[0].startswith("server.notices.approvers.0: ")
    with pytest.raises(ConfigError, match="public_url"):
        async with ReachServer(ReachCenter(), {"notices": GROUP}).lifespan():
            pass


async def test_a_review_reaches_the_approvers_and_its_verdict_the_requester(office):
    requirement = Requirement(clause_id="7.3", required_element="hygiene", validation_rule="needs_review")
    regulation = Regulation(name="gmp", digest="0" * 64, language="en", requirements=[requirement])
    canvas = Canvas(str(record := office.root / "batch.pdf"))
    canvas.drawString(72, 720, "Sterilization record of disposable syringes")
    canvas.save()
    async with office.center(GROUP) as center, Checks.on(center) as checks:
        check = await checks.finished(await checks.submit(record, regulation, ANN))
        await office.told(1)
        await checks.settle(check.check_id, 1, BOB, passed=False, comment="No log")
        review_id = check.review_run_id
        assert await office.told(2) == [("group", "review", review_id), ("ann", "reviewed", review_id)]
    assert "batch.pdf" in office.posts[0]["text"]
    assert "Decided by: bob\nClause 7.3 failed.\nReason: No log" in office.posts[1]["text"]
