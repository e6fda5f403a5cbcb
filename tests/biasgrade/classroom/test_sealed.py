"""A finding is marked against the truth of the student's own case, or gets no number and a flag."""

import csv
import json
import zipfile

import nbformat
import pandas as pd
import pytest
from support import (
    LAB1,
    LAB2,
    HandIn,
    command,
    edit,
    fill,
    grade,
    grades,
    text_of,
    write_files,
)

from biasgrade.commands.sheets import merge_sheets, write_sheets
from biasgrade.commands.simulated import copied_solution, own_work
from biasgrade.folder.flags import Kind
from biasgrade.lab.course import write_course
from biasgrade.lab.hidden import slice_figures
from biasgrade.lab.notebooks import as_text
from biasgrade.lab.scheme import scheme_of
from biasgrade.lab.sealed import key_of
from biasgrade.publishing.release import write_release
from biasgrade.receiving.notebook import normalise
from biasgrade.scoring.finding import mark_finding
from biaslab.files import spreadsheet
from biaslab.notebook.own import draw
from biaslab.notebook.sealed import OPEN_CASES, case_number, deal_file

BOTH = pytest.mark.parametrize("lab", [LAB1, LAB2], ids=["1", "2"])
NAME = LAB1.form.name


def marked(notebook, scheme):
    (name,) = scheme.findings
    return mark_finding(normalise(notebook), scheme, name, scheme.key)


@pytest.fixture(scope="module")
def scheme():
    return scheme_of(LAB1)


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
    scheme, solution = scheme_of(lab), as_text(copied_solution(lab, "someone"))
    marks = [marked(json.loads(solution.replace("'someone'", f"'s{number}'")), scheme) for number in range(20)]
    lost = [one.mark for one in marks if one.mark["score"] < 10]
    assert len(lost) >= 16 and sum(one.mark["score"] for one in marks) < 0.4 * 200
    explanations = {truth.explanation for truth in scheme.key.truths}
    assert all(mark["failed"] and mark["advice"].split("\n", 2)[2] in explanations for mark in lost)
    assert all(Kind.OTHER_CASE in [flag.kind for flag in one.flags] for one in marks)


@BOTH
def test_a_sound_audit_gets_full_marks_and_no_flag(lab):
    found = marked(own_work(lab, "Ada Byron"), scheme_of(lab))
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


def test_from_the_hand_in_to_the_marker_and_back(scheme, honest, tmp_path):
    files = {"ann.ipynb": honest, "bo.ipynb": honest.replace("STUDENT = 's1001'", "STUDENT = ''")}
    work = grade(write_files(tmp_path / "in", files), tmp_path / "out")
    ann, bo = grades(work.folder).values()
    assert (ann["auto_score"], ann[NAME], ann["flags"]) == (ann["auto_max"], "10", "")
    assert bo[NAME] == "" and "STUDENT is empty" in bo["flags"]
    truth = scheme.key.truths[case_number("s1001", LAB1.name, len(scheme.key.truths))]
    pages = {name: text_of(work.folder / f"feedback/{name}.html") for name in ("ann", "bo")}
    assert truth.explanation[:30] in pages["ann"] and "The truth" not in pages["bo"]

    ((question, figures), *_) = slice_figures(LAB1.name, "s1001").items()
    shown = nbformat.read(work.notebook("autograded", work.records()[0]), 4)
    assert any(figures in cell.source for cell in shown.cells) and figures[:40] not in pages["ann"]
    sheets = write_sheets(work, tmp_path / "sheets")
    assert figures.strip() in spreadsheet.read_table(tmp_path / f"sheets/{question}.xlsx", ["notes"])["notes"].iloc[0]
    merge_sheets(work, [fill(sheet, {"bo": "1"}) for sheet in sheets])
    assert float(grades(work.folder)["bo"]["total"]) == sum(scheme.exercises.values()) + 1 + len(scheme.questions)


@BOTH
def test_no_truth_is_in_the_release_or_in_a_plain_courses_cells(lab, tmp_path):
    key, deal = key_of(lab.name), pd.read_parquet(deal_file(lab.name, lab.edition))
    assert len(key.truths) - OPEN_CASES >= 1000 and deal_file(lab.name, lab.edition).stat().st_size < 1.2e6
    assert deal.attrs.keys() == {"deal", "cases"} and deal.groupby("case").size().nunique() == 1
    write_release([lab], tmp_path / "kit.zip")
    write_course(tmp_path, [lab])
    with zipfile.ZipFile(tmp_path / "kit.zip") as archive:
        public = b"".join(
            archive.read(name) for name in archive.namelist() if name.endswith((".py", ".ipynb", ".json"))
        )
    public += (tmp_path / "source" / lab.name / f"{lab.name}.ipynb").read_bytes()
    assert b"DEAL_SEED" not in public and b"deal_case" not in public
    assert not [truth for truth in key.truths[OPEN_CASES::50] if truth.explanation[:80].encode() in public]
    with (tmp_path / "keys" / f"{lab.name}.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row[-1] for row in csv.reader(file) if row][2:] == [truth.explanation for truth in key.truths]


def test_a_private_deal(tmp_path):
    options = copy_of_kit(tmp_path)
    edit(tmp_path / "grading/biasgrade/authoring/deal.py", "OPEN_CASES + 1000", "OPEN_CASES + 10")

    def biasgrade(*args, ok=True):
        return command("biasgrade.cli", *args, ok=ok, **options)

    assert "the published deal" in biasgrade("release", "2", "--out", "kit.zip")
    biasgrade("deal", "2")
    assert "the published deal" not in biasgrade("release", "2", "--out", "kit.zip")
    assert "--again" in biasgrade("deal", "2", ok=False)
    ours = key_of(LAB2.name)
    theirs = json.loads((tmp_path / "grading/labs/sealed" / f"{LAB2.name}.json").read_bytes())
    same = [new["explanation"] == old.explanation for new, old in zip(theirs["truths"], ours.truths, strict=False)]
    assert theirs["deal"] != ours.deal and all(same[:OPEN_CASES]) and not all(same[OPEN_CASES:])
