"""A finding is marked against the truth of the student's own case, or gets no number and a flag."""

import json
import pickle
from collections import Counter
from itertools import pairwise

import nbformat
import pytest
from support import (
    LAB1,
    LAB2,
    SEALED,
    HandIn,
    audited,
    fill,
    grade,
    grades,
    text_of,
    write_files,
)

from biasgrade.commands.sheets import merge_sheets, write_sheets
from biasgrade.commands.simulated import copied_solution, own_work
from biasgrade.folder.flags import Kind
from biasgrade.lab.notebooks import as_text
from biasgrade.lab.scheme import public_scheme
from biasgrade.lab.sealed import dealer_of, key_of
from biasgrade.receiving.notebook import normalise
from biasgrade.reporting.publish import publish
from biasgrade.running.process import Conditions
from biasgrade.running.sandbox import Method
from biasgrade.scoring.finding import mark_finding
from biasgrade.scoring.score import score
from biaslab.checks import scoring
from biaslab.files import spreadsheet
from biaslab.notebook.own import draw, plain_id
from biaslab.notebook.sealed import OPEN_CASES, case_number

BOTH = pytest.mark.parametrize("lab", [LAB1, LAB2], ids=["1", "2"])
NAME = LAB1.form.name


def marked(notebook, scheme):
    (name,) = scheme.findings
    return mark_finding(normalise(notebook), scheme, name, scheme.key)


@pytest.fixture(scope="module")
def scheme():
    return public_scheme(LAB1)


@pytest.fixture(scope="module")
def honest():
    return as_text(own_work(LAB1, "s1001"))


def test_an_id_draws_the_same_in_any_spelling_and_never_an_open_case():
    spellings = ["AB 12", "ab12", " Ab\xa012\u200b", "ＡＢ１２", "ab12.", "<ab12>"]
    assert len({(case_number(one, "lab", 1003), *draw(one, "year", range(145), 2)) for one in spellings}) == 1
    assert plain_id("1.1") != plain_id("11")
    assert case_number(12, "lab", 1003) == case_number("12", "lab", 1003)
    numbers = {case_number(f"s{number}", "lab", 1003) for number in range(300)}
    assert min(numbers) >= OPEN_CASES and len(numbers) > 240


@BOTH
def test_the_solution_under_other_ids_mostly_loses_and_is_told_why(lab):
    scheme, solution = public_scheme(lab), as_text(copied_solution(lab, "someone"))
    marks = [marked(json.loads(solution.replace("'someone'", f"'s{number}'")), scheme) for number in range(20)]
    (points,) = scheme.findings.values()
    lost = [one.mark for one in marks if one.mark["score"] < points]
    assert len(lost) >= 16 and sum(one.mark["score"] for one in marks) < 0.4 * 20 * points
    explanations = {truth.explanation for truth in scheme.key.truths}
    assert all(mark["failed"] and mark["advice"].split("\n", 2)[2] in explanations for mark in lost)
    assert all(Kind.OTHER_CASE in [flag.kind for flag in one.flags] for one in marks)


@BOTH
def test_a_sound_audit_gets_full_marks_and_no_flag(lab):
    found = marked(own_work(lab, "Ada Byron"), public_scheme(lab))
    assert (found.mark["score"], found.flags) == (*lab.findings.values(), [])


@pytest.mark.parametrize(
    ("old", "new", "flag"),
    [
        ("STUDENT = 's1001'", "STUDENT = ' '", Kind.NO_STUDENT),
        ("STUDENT = 's1001'", "STUDENT = input()", Kind.NO_STUDENT),
        (key_of(LAB1.name).deal, "0badc0de", Kind.OTHER_DEAL),
        ("FINDING = {", "FINDING = {'size': gap, ", Kind.FINDING_UNREADABLE),
        ("FINDING = {", "FINDING = {, ", Kind.FINDING_UNREADABLE),
    ],
    ids=range(5),
)
def test_where_the_case_or_the_finding_is_in_doubt_there_is_no_number(scheme, honest, old, new, flag):
    assert old in honest
    found = marked(json.loads(honest.replace(old, new)), scheme)
    assert (found.mark["score"], [one.kind for one in found.flags]) == (None, [flag])
    explanation = scheme.key.truths[case_number("s1001", LAB1.name, len(scheme.key.truths))].explanation
    assert explanation not in found.mark["advice"]
    for_marker = found.mark.get("for_marker", "")
    assert (explanation in for_marker and "`size` 1.6" in for_marker) == (flag == Kind.FINDING_UNREADABLE)


@pytest.mark.parametrize("scratch", ["FINDING = {'verdict': 'unsure'}", "FINDING['size'] = gap"])
def test_the_findings_own_cell_counts_and_a_scratch_cell_is_flagged(scheme, honest, scratch):
    found = marked(json.loads(honest.replace("check_all()", scratch)), scheme)
    assert (found.mark["score"], [one.kind for one in found.flags]) == (4, [Kind.FINDING_SET_AGAIN])


def test_a_finding_is_marked_by_what_the_data_support_and_not_by_what_was_planted(scheme):
    key, numbers = scheme.key, range(OPEN_CASES, len(scheme.key.truths))
    hidden = [n for n in numbers if key.truths[n].biased and key.truths[n].supported == [{"verdict": "cannot tell"}]]
    planted = {"verdict": "biased", **{field: right[0] for field, right in key.truths[hidden[0]].choices.items()}}
    earned = [key.share_earned(one, hidden[0]) for one in ({"verdict": "Cannot tell"}, {"verdict": "fair"}, planted)]
    assert earned == [1, 0, 0]
    on_a_line = [n for n in numbers if len({one["verdict"] for one in key.truths[n].supported}) > 1]
    assert on_a_line and all(key.share_earned(one, n) == 1 for n in on_a_line for one in key.truths[n].supported)


def scored(scheme, honest, change, seconds=20):
    """The marks of the audit and the finding, once `change` has wrapped the solution's audit."""
    hand_in = HandIn(text=honest)
    (cell,) = [cell for cell in hand_in.cells if cell.id == "audit-code"]
    cell.source += f"\nsound = audit\ndef audit(table):\n    {change}\n    return sound(table)"
    for cell in hand_in.cells:
        cell.get("outputs", []).clear()  # a passed check there would have the grader try again
    result, _ = score(normalise(hand_in.notebook), scheme, Conditions(Method.NONE, seconds=seconds))
    return result.exercises["audit"], result.exercises[NAME]


def test_a_table_that_raises_costs_that_table_alone_and_its_words_stay_inside(scheme, honest):
    total = scheme.hidden["audit"][0].args["table"]["sentences"].sum()
    audit, finding = scored(scheme, honest, f"if table['sentences'].sum() == {total}: raise KeyError('SMUGGLED')")
    assert (audit["score"], finding["score"]) == (18, 4)
    assert "false alarms" in audit["advice"] and "1 of 150 tables" in audit["advice"] and "SMUGGLED" not in str(audit)


@pytest.mark.parametrize(
    ("change", "finding_earns", "told"),
    [
        ("return {'verdict': 'cannot tell'}", 4, "power, a right 'biased': 0 of 90"),
        ("return True", 0, "A finding is a dict"),
        ("1 / 0", 0, "ZeroDivisionError"),
    ],
    ids=range(3),
)
def test_an_idle_audit_earns_nothing_and_a_finding_needs_one_that_runs(scheme, honest, change, finding_earns, told):
    audit, finding = scored(scheme, honest, change)
    assert (audit["score"], finding["score"]) == (0, finding_earns) and told in audit["advice"]


def test_an_audit_may_take_longer_than_another_exercise(scheme, honest):
    slow = "import time; end = time.process_time() + 0.01\n    while time.process_time() < end: pass"
    assert scored(scheme, honest, slow, seconds=1)[0]["score"] == 18


def test_the_students_process_gets_the_tables_and_nothing_else(scheme):
    cases, sent = scheme.hidden["audit"], pickle.loads(scheme.hidden_inputs["audit"])
    assert {(*args, args["table"].shape) for args in sent} == {("table", (72, 7))}
    kinds = [case.expected["truth"]["kind"] for case in cases]
    assert Counter(kinds) == dealer_of(LAB1.name).KINDS and sum(a != b for a, b in pairwise(kinds)) > 60


def test_a_plain_nbgrader_cell_gives_the_same_score(scheme, monkeypatch):
    sound = next(iter(dealer_of(LAB1.name).SOUND.values()))
    for audit, points in [(sound, 18), (lambda table: sound(table) | {"size": (0, 1)}, 9.9), (None, 0)]:
        monkeypatch.setattr(scoring, "namespace", {"audit": audit}.copy)
        assert scoring.score(LAB1.name, "audit", 18, scheme.cases["audit"]) == points


def test_each_field_earns_its_own_points(scheme):
    solution = as_text(copied_solution(LAB1, "worked solution"))
    for field, value, earned in [("size", (0, 1), 2.4), ("size", (0.05, 0.05), 2.4), ("where", "type 2", 1.6)]:
        hand_in = HandIn(text=solution).set(f"{NAME}-code", f"FINDING = {LAB1.solution_finding | {field: value}}")
        found = marked(hand_in.notebook, scheme)
        assert found.mark["score"] == earned
        assert [flag.kind for flag in found.flags] == [Kind.SOLUTIONS_ID]


def test_from_the_hand_in_to_the_marker_and_back(tmp_path):
    files = {"ann.ipynb": audited("ann"), "bo.ipynb": audited("s1001").text.replace("'s1001'", "''")}
    work = grade(write_files(tmp_path / "in", files), tmp_path / "out", [SEALED])
    ann, bo = grades(work.path).values()
    assert (ann["auto_score"], ann[NAME], ann["flags"]) == ("70", "10", "")
    assert bo[NAME] == "" and "STUDENT is empty" in bo["flags"]

    truths = work.schemes[0].key.truths
    pages = {name: text_of(work.path / f"feedback/{name}.html") for name in ("ann", "bo")}
    assert truths[case_number("ann", SEALED, len(truths))].explanation in pages["ann"]
    assert "The truth" not in pages["bo"]
    figures = f"The right year is {draw('ann', 'year', range(1900, 2000))[0]}."
    shown = nbformat.read(work.notebook("autograded", work.schemes[0], work.records(work.schemes[0])[0]), 4)
    assert any(figures in cell.source for cell in shown.cells) and figures not in pages["ann"]

    sheets = write_sheets(work, tmp_path / "sheets")
    assert figures in "".join(spreadsheet.read_table(sheets[0], ["notes"])["notes"])
    merge_sheets(work, [fill(sheet, {"bo": "1"}) for sheet in sheets])
    assert grades(work.path)["bo"]["total"] == "62"


def test_a_shared_student_id_leaves_the_sealed_case_to_a_human_unless_they_are_partners(tmp_path):
    files = {"cat.ipynb": audited("cw2001"), "dan.ipynb": audited("CW 2001").set("own_slice", "Mine.")}
    work = grade(write_files(tmp_path / "in", files), tmp_path / "out", [SEALED])
    cat, dan = grades(work.path).values()
    assert (cat[NAME], dan[NAME]) == ("", "") and "same STUDENT as cat" in dan["flags"]
    question, finding = write_sheets(work, tmp_path / "sheets")
    merge_sheets(work, [fill(question, {"cat": "30", "dan": "30"}), fill(finding, {"cat": "10"})])
    assert [row["total"] for row in grades(work.path).values()] == ["100", ""]
    write_files(work.path, {"groups.csv": "student,group\ncat,A\ndan,A\n"})
    publish(work)
    assert [row["total"] for row in grades(work.path).values()] == ["100", "100"]


def with_finding(student, finding):
    return audited(student).set(f"{NAME}-code", f"FINDING = {finding}")


def test_a_borrowed_id_is_flagged_and_with_no_finding_costs_its_owner_nothing(tmp_path):
    files = {"cat.ipynb": audited("Cat."), "dan.ipynb": with_finding("cat", {"biased": None})}
    cat, dan = grades(grade(write_files(tmp_path / "in", files), tmp_path / "out", [SEALED]).path).values()
    assert (cat[NAME], cat["flags"]) == ("10", "")
    assert dan[NAME] == "0" and "its STUDENT is cat, which is not the name or id" in dan["flags"]


def test_a_finding_that_changes_after_its_truth_went_out_is_held(tmp_path):
    first = {"cat.ipynb": with_finding("cat", {"biased": None}), "dan.ipynb": audited("dan")}
    work = grade(write_files(tmp_path / "in", first), tmp_path / "out", [SEALED])
    again = {"cat.ipynb": audited("cat"), "dan.ipynb": audited("dan").set("own_slice", "Second thoughts.")}
    grade(write_files(tmp_path / "in", again), work.path, [SEALED])
    cat, dan = grades(work.path).values()
    assert (cat[NAME], dan[NAME]) == ("", "10") and "after feedback had told its truth" in cat["flags"]
    merge_sheets(work, [fill(write_sheets(work, tmp_path / "sheets")[-1], {"cat": "2"})])
    assert grades(work.path)["cat"][NAME] == "2"


def test_the_truth_of_a_finding_that_is_left_to_the_marker_reaches_them_and_then_the_student(tmp_path):
    files = {"cat.ipynb": with_finding("cat", "{'biased': gap > 0}")}
    work = grade(write_files(tmp_path / "in", files), tmp_path / "out", [SEALED])
    (scheme,) = work.schemes
    truth = scheme.key.truths[case_number("cat", SEALED, len(scheme.key.truths))].explanation
    page, sheet = work.path / "feedback/cat.html", write_sheets(work, tmp_path / "sheets")[-1]
    assert truth in spreadsheet.read_table(sheet, ["notes"])["notes"].iloc[0] and truth not in text_of(page)
    assert truth in work.notebook("autograded", scheme, work.records(scheme)[0]).read_text(encoding="utf-8")
    merge_sheets(work, [fill(sheet, {"cat": "5"})])
    assert truth in text_of(page)
