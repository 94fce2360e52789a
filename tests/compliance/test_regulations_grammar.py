"""clauses.txt holds many wordings of each demand, under a heading of `kind | labels that it must have | rule`."""

import re
from pathlib import Path

import pytest

from agent_reach.compliance.regulations.clauses import Clause
from agent_reach.compliance.regulations.requirements import requirements_of
from agent_reach.compliance.regulations.statements import findings_of
from agent_reach.compliance.regulations.vocabulary import Vocabulary

VOCABULARY = Vocabulary()
GROUPS = [group.splitlines() for group in Path(__file__).with_name("clauses.txt").read_text("utf-8").split("\n\n")]
CASES = [(text, heading.removeprefix("# ")) for heading, *texts in GROUPS for text in texts]


def read(text):
    clause = Clause("1", [text])
    return requirements_of(clause, findings_of(clause, VOCABULARY), VOCABULARY)


@pytest.mark.parametrize(("text", "heading"), [case for case in CASES if case[1] != "manual"])
def test_a_demand_is_read_the_same_however_it_is_worded(text, heading):
    kind, labels, rule = heading.split(" | ")
    found = read(text)
    assert [(one.kind, one.validation_rule) for one in found] == [(kind, rule)]
    assert found[0].labels == [] if labels == "-" else set(labels.split(", ")) <= set(found[0].labels)


@pytest.mark.parametrize("text", [text for text, heading in CASES if heading == "manual"])
def test_a_demand_that_no_page_can_settle_goes_to_a_person(text):
    assert read(text)[-1].kind == "manual"


@pytest.mark.parametrize("modal", ["应", "应当", "必须", "须", "需要", "must", "is required to"])
def test_one_word_for_must_reads_as_another(modal):
    def gist(text):
        return [(one.kind, one.labels, one.validation_rule) for one in read(text)]

    any_modal = re.compile(r"\bshall\b" if modal.isascii() else "(?<![不少])(?:应当?|必?须)")
    texts = [text for text, _ in CASES if any_modal.search(text)]
    assert [text for text in texts if gist(any_modal.sub(modal, text)) != gist(text)] == []


@pytest.mark.parametrize(
    ("text", "own", "others"),
    [
        ("The record shall give the batch ID.", {"lot no", "load number", "批次号"}, {"serial number", "batch size"}),
        ("记录应有灭菌批号。", {"灭菌批次号", "load number"}, {"批号", "生产批号"}),
        ("The preparer shall sign.", {"prepared by", "编制"}, {"approved by", "reviewed by", "operator"}),
        ("记录应有批准人签名。", {"approved by", "批准"}, {"审核", "编制", "prepared by"}),
        ("It shall bear the company seal.", {"公章", "盖章"}, {"QA", "质检"}),
    ],
)
def test_labels_take_in_a_records_own_words_but_not_another_things(text, own, others):
    [only] = read(text)
    assert own <= set(only.labels)
    assert not others & set(only.labels)


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("The production lot shall be filled in.", "batch_number"),
        ("The date of run shall be documented.", "date"),
        ("The date packed shall be entered.", "date"),
        ("记录应填写投料批次。", "batch_number"),
        ("The lot status shall be recorded.", None),
        ("记录应填写审批编号。", None),
    ],
)
def test_a_fields_name_says_what_its_value_must_be(text, form):
    assert [(one.kind, one.form) for one in read(text)] == [("field", form)]
