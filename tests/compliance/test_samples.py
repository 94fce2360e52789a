from collections import Counter
from dataclasses import replace

import pypdfium2
import pytest

from agent_reach.compliance.samples import demo
from agent_reach.contracts.compliance import CheckResult
from agent_reach.errors import ComplianceError
from benchmarks.records.facts import BREAKS
from benchmarks.records.generator import Record, Truth, orders
from benchmarks.records.scoring import compared, figures, outcomes

TRUTH = {"1": Truth("batch", "pass", (1,)), "2": Truth("curve", "fail")}


def missed(*results, truth=TRUTH):
    given = [CheckResult(clause_id=c, required_element="x", status=s, evidence_page=p) for c, s, p in results]
    found = list(compared(Record("r", b"", "", truth), given))
    return [figure.name.strip() for figure in figures("set", found) if not figure.met]


def test_the_sample_has_two_digital_pages_and_a_scan(tmp_path):
    record, regulation = demo(tmp_path, "zh")
    with pypdfium2.PdfDocument(record) as document:
        first, second, third = (page.get_textpage().get_text_range() for page in document)
    assert ("灭菌批号" in first, "压力曲线图见附件" in second, third) == (True, True, "")
    assert "第四十七条 灭菌记录必须包含温度曲线图" in regulation.read_text(encoding="utf-8")


def test_a_sample_that_cannot_be_written_names_the_file(tmp_path):
    (tmp_path / "record.pdf").mkdir()
    with pytest.raises(ComplianceError, match=r"record\.pdf: it cannot be written"):
        demo(tmp_path, "en")


def test_the_same_seed_gives_the_same_record_and_another_seed_another():
    first, again, other = (orders("open", seed)[3].make() for seed in (1, 1, 2))
    assert first.name.endswith("scanned")
    assert first == again
    assert first.pdf != other.pdf


@pytest.mark.parametrize("which", ["open", "held_out", "unseen", "final"])
def test_each_readable_set_has_every_fault_both_digital_and_scanned(which):
    counts = Counter((fault, order.condition == "digital") for order in orders(which) for fault in order.faults)
    assert all(counts[fault, True] >= 2 and counts[fault, False] >= 1 for fault in BREAKS)


def test_the_unseen_set_has_the_same_mix_on_layouts_of_its_own():
    def mix(which):
        return Counter((order.language, order.condition, order.turn) for order in orders(which))

    assert (mix("unseen"), mix("unseen").total()) == (mix("open"), 30)
    layouts = {order.layout for order in orders("unseen")}
    assert len(layouts - {order.layout for order in orders("open") + orders("held_out")}) == 3


@pytest.mark.parametrize("number", range(0, 30, 5))
def test_an_unseen_record_fails_only_the_clauses_that_its_faults_break(number):
    order = replace(orders("unseen")[number], faults={"wrong_page", "no_stamp"}, names_page=True)
    truth = order.make().truth.values()
    assert sorted(one.element for one in truth) == sorted(set(BREAKS.values()))
    assert {one.element for one in truth if one.status == "fail"} == {"curve", "stamp"}
    assert all(one.pages for one in truth if one.status == "pass")


def test_scoring_misses_a_target_for_each_kind_of_mistake():
    assert missed(("1", "pass", 1), ("2", "fail", None)) == []
    assert "set: false passes" in missed(("1", "pass", 1), ("2", "pass", 2))
    assert missed(("1", "pass", 2), ("2", "fail", None)) == ["right evidence page, of right verdicts, %"]
    assert missed(("1", "pass", 1), ("2", "review", None)) == ["sent to review, %"]
    assert missed(("1", "pass", 1)) == ["errors", "right, of those decided, %"]


@pytest.mark.parametrize("status", ["pass", "fail", "error", "review"])
def test_an_unreadable_record_is_right_only_if_every_clause_goes_to_review(status):
    truth = dict.fromkeys("12", Truth("batch", "review"))
    assert bool(missed(("1", "review", 1), ("2", status, 1), truth=truth)) == (status != "review")


def test_scoring_the_product_against_a_wrong_truth_finds_a_false_pass():
    record = replace(orders("open")[0], faults=set()).make()
    clause = next(clause for clause, truth in record.truth.items() if truth.element == "batch")
    (outcome,) = outcomes([replace(record, truth={clause: Truth("batch", "fail")})])
    assert (outcome.status, outcome.pages, outcome.is_miss) == ("pass", (1,), True)
    assert not next(figures("set", [outcome])).met
