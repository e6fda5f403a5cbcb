"""A finding is marked against the truth of the student's own case, or gets no number and a flag."""

import json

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
from biasgrade.lab.sealed import key_of
from biasgrade.receiving.notebook import normalise
from biasgrade.reporting.publish import publish
from biasgrade.scoring.finding import mark_finding
from biaslab.files import spreadsheet
from biaslab.notebook.own import draw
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
    spellings = ["AB 12", "ab12", " Ab\xa012\u200b", "ＡＢ１２"]
    assert len({(case_number(one, "lab", 1003), *draw(one, "year", range(145), 2)) for one in spellings}) == 1
    assert case_number(12, "lab", 1003) == case_number("12", "lab", 1003)
    numbers = {case_number(f"s{number}", "lab", 1003) for number in range(300)}
    assert min(numbers) >= OPEN_CASES and len(numbers) > 240


@BOTH
def test_the_solution_under_other_ids_mostly_loses_and_is_told_why(lab):
    scheme, solution = public_scheme(lab), as_text(copied_solution(lab, "someone"))
    marks = [marked(json.loads(solution.replace("'someone'", f"'s{number}'")), scheme) for number in range(20)]
    lost = [one.mark for one in marks if one.mark["score"] < 10]
    assert len(lost) >= 16 and sum(one.mark["score"] for one in marks) < 0.4 * 200
    explanations = {truth.explanation for truth in scheme.key.truths}
    assert all(mark["failed"] and mark["advice"].split("\n", 2)[2] in explanations for mark in lost)
    assert all(Kind.OTHER_CASE in [flag.kind for flag in one.flags] for one in marks)


@BOTH
def test_a_sound_audit_gets_full_marks_and_no_flag(lab):
    found = marked(own_work(lab, "Ada Byron"), public_scheme(lab))
    assert (found.mark["score"], found.flags) == (10, [])


@pytest.mark.parametrize(
    ("old", "new", "flag"),
    [
        ("STUDENT = 's1001'", "STUDENT = ' '", Kind.NO_STUDENT),
        ("STUDENT = 's1001'", "STUDENT = input()", Kind.NO_STUDENT),
        (key_of(LAB1.name).deal, "0badc0de", Kind.OTHER_DEAL),
        ("FINDING = {", "FINDING = {'size': gap, ", Kind.FINDING_UNREADABLE),
        ("FINDING = {", "FINDING = {, ", Kind.FINDING_UNREADABLE),
        ("check_all()", "FINDING['size'] = 0.3", Kind.FINDING_UNREADABLE),
    ],
    ids=range(6),
)
def test_where_the_case_or_the_finding_is_in_doubt_there_is_no_number(scheme, honest, old, new, flag):
    assert old in honest
    found = marked(json.loads(honest.replace(old, new)), scheme)
    assert (found.mark["score"], [one.kind for one in found.flags]) == (None, [flag])
    assert "truth" not in found.mark["advice"]


def test_each_field_earns_its_own_points(scheme):
    solution = as_text(copied_solution(LAB1, "worked solution"))
    for field, value in {"size": 0.9, "where": "type 2"}.items():
        hand_in = HandIn(text=solution).set(f"{NAME}-code", f"FINDING = {LAB1.solution_finding | {field: value}}")
        found = marked(hand_in.notebook, scheme)
        assert found.mark["score"] == pytest.approx(
            10 - 10 * scheme.key.shares[field] / sum(scheme.key.shares.values())
        )
        assert [flag.kind for flag in found.flags] == [Kind.SOLUTIONS_ID]


def test_from_the_hand_in_to_the_marker_and_back(tmp_path):
    files = {"ann.ipynb": audited("s1001"), "bo.ipynb": audited("s1001").text.replace("'s1001'", "''")}
    work = grade(write_files(tmp_path / "in", files), tmp_path / "out", [SEALED])
    ann, bo = grades(work.path).values()
    assert (ann["auto_score"], ann[NAME], ann["flags"]) == ("70", "10", "")
    assert bo[NAME] == "" and "STUDENT is empty" in bo["flags"]

    truths = work.scheme.key.truths
    pages = {name: text_of(work.path / f"feedback/{name}.html") for name in ("ann", "bo")}
    assert truths[case_number("s1001", SEALED, len(truths))].explanation in pages["ann"]
    assert "The truth" not in pages["bo"]
    figures = f"The right year is {draw('s1001', 'year', range(1900, 2000))[0]}."
    shown = nbformat.read(work.notebook("autograded", work.records()[0]), 4)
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
