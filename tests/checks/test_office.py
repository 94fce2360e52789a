import asyncio
import sqlite3
from contextlib import closing

import pypdfium2
import pytest

from agent_reach import ComplianceError, ReachCenter, RunError, User
from agent_reach.checks import Checks
from agent_reach.compliance import checker
from agent_reach.compliance.contract import from_payload
from agent_reach.contracts.compliance import CheckRequest, CheckResult, Extracted, Requirement
from agent_reach.contracts.page import Box, Line, Mark, Reading
from agent_reach.errors import NoSuchRunError, NotAllowedError
from agent_reach.wire.v1 import compliance_pb2
from tests.checks.papers import GOOD, MANUAL, REQUIREMENTS, record, rules

ANN, BOB = User(id="ann"), User(id="bob")


@pytest.fixture
async def center(tmp_path):
    async with ReachCenter(data_dir=tmp_path / "data", self_approval=False) as started:
        yield started


@pytest.fixture
async def checks(center):
    async with Checks.on(center) as started:
        yield started


@pytest.fixture
def reads(monkeypatch):
    """Each page that the Checker reads, and whether precisely."""
    made, read = [], checker._read
    monkeypatch.setattr(checker, "_read", lambda given: made.append((given["number"], given["precise"])) or read(given))
    return made


async def check(checks, pdf, regulation, user=ANN):
    return await checks.finished(await checks.submit(pdf, await checks.regulation(regulation), user))


@pytest.mark.parametrize("model", [CheckRequest, CheckResult, Requirement, Extracted, Reading, Line, Mark, Box])
def test_the_proto_file_has_each_field_that_the_agents_exchange(model):
    fields = set(getattr(compliance_pb2, model.__name__).DESCRIPTOR.fields_by_name)
    assert fields == model.model_fields.keys() - {"decided_by", "decided_at", "comment"}


async def test_a_long_record_goes_in_parts_and_each_page_is_read_once_for_all_clauses(center, checks, reads, tmp_path):
    many = [REQUIREMENTS[1] | {"clause_id": f"2.{n}"} for n in range(120)]
    pdf = record(tmp_path / "{{step_1.x}}.pdf", *[[]] * 51, GOOD)
    done = await check(checks, pdf, rules(tmp_path / "{{step_9.y}}.json", *many))
    assert [(one.status, one.evidence_page) for one in done.results] == [("pass", 52)] * 122
    assert [one.clause_id for one in done.results] == [one.clause_id for one in done.regulation.requirements]
    assert sorted(reads) == [(number, False) for number in range(1, 53)]
    steps = (await center.result(done.run_id)).plan.steps
    assert [(s.params["first"], s.params["last"]) for s in steps if s.skill == "read_record"] == [(1, 50), (51, 52)]
    assert (
        max(len(event.model_dump_json()) for event in await center.events(done.run_id) if event.kind == "call") < 2500
    )


async def test_a_repeated_request_is_worked_once(checks, reads, tmp_path):
    pdf, regulation = record(tmp_path / "a.pdf", GOOD), rules(tmp_path / "r.json")
    first, second = await asyncio.gather(check(checks, pdf, regulation), check(checks, pdf, regulation))
    assert first == second == await check(checks, pdf, regulation)
    assert (await check(checks, pdf, regulation, BOB)).check_id != first.check_id
    assert reads == [(1, False)]


async def test_a_fail_stands_only_after_a_second_reading(checks, monkeypatch, tmp_path):
    read = checker._read

    def misread(given):
        reading = read(given)
        wrong = [line.model_copy(update={"text": line.text.replace("122.0", "112.0")}) for line in reading.lines]
        return reading if given["precise"] else reading.model_copy(update={"lines": wrong, "by_ocr": True})

    monkeypatch.setattr(checker, "_read", misread)
    regulation = rules(tmp_path / "r.json")
    assert (await check(checks, record(tmp_path / "a.pdf", GOOD), regulation)).verdict == "pass"
    cold = record(tmp_path / "b.pdf", [GOOD[0], "Sterilization temperature: 118.0 °C"])
    assert [one.status for one in (await check(checks, cold, regulation)).results] == ["pass", "fail"]


async def test_a_checker_that_fails_gives_an_error_for_a_person_and_is_tried_anew(checks, monkeypatch, tmp_path):
    pdf, regulation = record(tmp_path / "a.pdf", GOOD), rules(tmp_path / "r.json")
    with monkeypatch.context() as patch:
        patch.setattr(checker, "_judge", lambda *_: 1 / 0)
        broken = await check(checks, pdf, regulation)
    assert (broken.verdict, broken.unsettled) == ("review", [1, 2])
    assert all(one.status == "error" and "division" in one.error_message for one in broken.results)
    assert (await check(checks, pdf, regulation)).verdict == "pass"


async def test_reviews_wait_in_the_inbox_until_each_is_settled_and_the_report_says_by_whom(center, checks, tmp_path):
    regulation = rules(tmp_path / "r.json", MANUAL, MANUAL | {"clause_id": "10"})
    done = await check(checks, record(tmp_path / "a.pdf", GOOD), regulation)
    assert [(item.kind, item.run_id) for item in await center.inbox()] == [("review", done.review_run_id)]
    with pytest.raises(NotAllowedError):
        await checks.settle(done.check_id, 3, ANN, passed=True)
    with pytest.raises(RunError, match="Those that are: 3, 4"):
        await checks.settle(done.check_id, 1, BOB, passed=False)
    settling = (checks.settle(done.review_run_id, n, BOB, passed=n == 3, comment="seen") for n in (3, 4, 4))
    assert sum(isinstance(end, RunError) for end in await asyncio.gather(*settling, return_exceptions=True)) == 1
    settled = await checks.store.get(done.check_id)
    assert [(one.status, one.decided_by) for one in settled.results[2:]] == [("pass", "bob"), ("fail", "bob")]
    assert (settled.verdict, await center.inbox()) == ("fail", [])
    with pypdfium2.PdfDocument(await checks.report(settled)) as report:
        assert "bob" in "".join(page.get_textpage().get_text_bounded() for page in report)


async def test_forgetting_a_user_removes_their_records_but_not_one_that_another_has_checked(center, checks, tmp_path):
    own, shared = record(tmp_path / "a.pdf", GOOD), record(tmp_path / "b.pdf", GOOD, [])
    regulation = rules(tmp_path / "r.json", MANUAL)
    gone, *_, kept = [
        await check(checks, pdf, regulation, by) for pdf, by in ((own, ANN), (shared, ANN), (shared, BOB))
    ]
    await center.forget(user=ANN)
    with pytest.raises(NoSuchRunError):
        await checks.store.get(gone.check_id)
    with closing(sqlite3.connect(tmp_path / "data/reach.db")) as connection:
        for table in ("papers", "readings"):
            assert not connection.execute(f"SELECT 1 FROM {table} WHERE digest = ?", [gone.record]).fetchall()
    assert (await checks.picture(kept, 2)).startswith(b"\x89PNG")


async def test_a_record_past_a_limit_is_refused_before_anything_is_kept(tmp_path):
    limits = {"max_pages": 1, "max_bytes": 1_000_000}
    (tmp_path / "big.pdf").write_bytes(bytes(1_000_001))
    async with ReachCenter(compliance=limits) as center, Checks.on(center) as checks:
        regulation = await checks.regulation(rules(tmp_path / "r.json"))
        for path, cause in ((record(tmp_path / "a.pdf", [], []), "pages"), (tmp_path / "big.pdf", "1 MB")):
            with pytest.raises(ComplianceError, match=cause):
                await checks.submit(path, regulation)
        assert await checks.store.latest(5, None, None) == []


async def test_a_check_runs_on_postgresql(store_url, tmp_path):
    async with ReachCenter(store_url=store_url) as center, Checks.on(center) as checks:
        done = await check(checks, record(tmp_path / "a.pdf", GOOD), rules(tmp_path / "r.json", MANUAL))
        assert (await checks.settle(done.check_id, 3, BOB, passed=True)).verdict == "pass"
        assert await center.forget(user=ANN)
        assert await checks.store.latest(5, None, None) == []


async def test_a_record_that_has_gone_from_the_store_is_not_kept_as_broken(checks, tmp_path, monkeypatch):
    pdf, regulation = record(tmp_path / "a.pdf", GOOD), await checks.regulation(rules(tmp_path / "r.json"))
    with monkeypatch.context() as patch:
        patch.setattr("agent_reach.store.papers._put", lambda *_, **__: None)
        with pytest.raises(ComplianceError, match="removed from the store"):
            await checks.finished(await checks.submit(pdf, regulation))
    assert (await checks.finished(await checks.submit(pdf, regulation))).verdict == "pass"


async def test_a_record_that_was_forgotten_can_be_checked_again(center, checks, tmp_path):
    pdf, regulation = record(tmp_path / "a.pdf", GOOD), await checks.regulation(rules(tmp_path / "r.json"))
    await checks.finished(await checks.submit(pdf, regulation, ANN))
    await center.forget(user=ANN)
    again = await checks.finished(await checks.submit(pdf, regulation, ANN))
    assert (again.verdict, await checks.store.latest(5, None, None)) == ("pass", [again])


async def test_two_people_who_check_one_record_at_once_have_it_read_once(checks, reads, tmp_path):
    pdf, regulation = record(tmp_path / "a.pdf", GOOD), await checks.regulation(rules(tmp_path / "r.json"))
    begun = await asyncio.gather(*(checks.submit(pdf, regulation, by) for by in (ANN, BOB)))
    assert [(await checks.finished(one)).verdict for one in begun] == ["pass", "pass"]
    assert reads == [(1, False)]


def test_a_checker_can_neither_settle_a_review_nor_name_an_impossible_page():
    said = {"clause_id": "1", "required_element": "date", "status": "pass"}
    assert from_payload(CheckResult, said | {"decided_by": "ann", "of_a_later_version": 1}) == CheckResult(**said)
    with pytest.raises(ValueError, match="out of range"):
        from_payload(CheckResult, said | {"evidence_page": -1})
