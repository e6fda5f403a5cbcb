"""The instructor's day after the autograder: marking, regrading, feedback and export."""

import shutil
import signal
import subprocess
import sys
import time
import zipfile

import openpyxl
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_output
from support import (
    LAB2,
    SMALL,
    HandIn,
    command,
    fill,
    grade,
    grade_public,
    gradebook_of,
    grades,
    read_csv,
    small_release,
    small_scheme,
    write_files,
)

from biasgrade.commands.export import export
from biasgrade.commands.sheets import merge_sheets, write_sheets
from biasgrade.commands.simulated import own_work
from biasgrade.folder.graded import Folder
from biasgrade.lab.notebooks import as_text
from biasgrade.reporting.publish import publish
from biaslab import LabError
from biaslab.jobs.display import REPLIES_TYPE
from biaslab.jobs.study import homework_plan

SCRIPT = "=1+1 <script>boom()</script> <img src=x onerror=boom()>\n\n"
SCRIPT += '[a](javascript:boom()) <a href="javascript:boom()">b</a>'
LEAK = "seen = []\ndef type2_error(tags, counts=None):\n    seen.append(counts)\n"
LEAK += "    raise ValueError(f'<script>boom()</script> `<b>`{seen}')"
ANN, BO, CY = "Ann O'Neil_1", "=Bo_2", "秀英_3"


def download():
    hostile = HandIn().set("is_there_a_gap", SCRIPT).set("type2_error-code", LEAK).after("setup", SCRIPT, markdown=True)
    hostile.set("mitigation", small_scheme().questions["mitigation"].answer)
    hostile.cell("setup").outputs = [
        new_output("display_data", {kind: value})
        for kind, value in [
            ("text/html", SCRIPT),
            ("text/markdown", SCRIPT),
            ("application/javascript", "boom()"),
            ("image/svg+xml", "<svg onload='boom()'/>"),
            ("image/png", '" onerror="boom()'),
        ]
    ]
    folder = "{}_assignsubmission_file/lab.{}".format
    return {folder(ANN, "ipynb"): HandIn(), folder(BO, "ipynb"): hostile, folder(CY, "pdf"): b"%PDF"}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root, own = tmp_path_factory.mktemp("märking 100% (a)"), tmp_path_factory.mktemp("own")
    write_files(own, {"nbgrader_config.py": f"c.CourseDirectory.root = {str(own)!r}"})
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("JUPYTER_CONFIG_DIR", str(own))
        grade(write_files(root / "in", download()), root / "out")
    assert not (own / "gradebook.db").exists(), "the instructor's other course was touched"
    return root


@pytest.fixture
def work(graded, tmp_path):
    shutil.copytree(graded, tmp_path, dirs_exist_ok=True)
    return Folder(tmp_path / "out")


def mark_ann(work):
    sheets = write_sheets(work, work.path / "sheets")
    merge_sheets(work, [fill(sheet, {ANN: "6,5"}) for sheet in sheets])


def runs_script(html):
    page = BeautifulSoup(html, "html.parser")
    attributes = [(name, str(value)) for tag in page.find_all(True) for name, value in tag.attrs.items()]
    in_attribute = any(
        "boom" in value and (name.startswith("on") or "javascript" in value) for name, value in attributes
    )
    return in_attribute or any("boom" in script.text for script in page.find_all("script"))


def test_a_students_text_stays_text(work):
    assert runs_script(SCRIPT)
    pages = [path.read_text(encoding="utf-8") for path in (work.path / "report.html", *work.path.glob("feedback/*"))]
    assert len(pages) == 4 and not any(map(runs_script, pages))
    assert f"'{BO}" in grades(work.path)
    cells = [
        cell
        for sheet in write_sheets(work, work.path / "s")
        for row in openpyxl.load_workbook(sheet).active
        for cell in row
    ]
    assert any(str(cell.value).startswith("=1+1") for cell in cells) and not any(
        cell.data_type == "f" for cell in cells
    )


def test_feedback_says_why_and_gives_nothing_away(work):
    page = (work.path / "feedback" / f"{BO}.html").read_text(encoding="utf-8")
    assert (
        "Your function raised ValueError" in page and "the weighted share" in page and "<code>&lt;b&gt;</code>" in page
    )
    hidden = [
        case.args["counts"] for case in small_scheme().hidden["type2_error"] if type(case.args.get("counts")) is list
    ]
    assert not any(str(counts[:3])[1:-1] in page for counts in hidden)
    assert "np.average" not in page and "2 points:" not in page


def test_the_report_names_who_needs_a_look(work):
    report = BeautifulSoup((work.path / "report.html").read_text(encoding="utf-8"), "html.parser").get_text(" ")
    assert "close to the model answer: mitigation" in report and "lab.pdf is a PDF" in report
    assert "Your function raised ValueError" in report and ANN not in report.partition("Totals")[0]


def test_assistants_sheets_merge_and_reach_totals_and_feedback(work):
    first, *rest, whole = write_sheets(work, work.path / "sheets")
    back = [fill(first, {ANN: "7"}, work.path / "one.csv"), fill(first, {BO: "2"}, work.path / "two.xlsx")]
    merge_sheets(work, [*back, *(fill(sheet, {ANN: "5"}) for sheet in rest), fill(whole, {CY: "80"})])
    assert [row["total"] for row in grades(work.path).values()] == ["", "92", "80"]
    assert "Good &lt;b&gt;point" in (work.path / "feedback" / f"{ANN}.html").read_text(encoding="utf-8")
    with pytest.raises(LabError, match="may hold marks"):
        write_sheets(work, work.path / "sheets")


@pytest.mark.parametrize(
    ("other", "says"), [({ANN: "3"}, "Keep one"), ({BO: "8"}, "from 0 to 7"), ({BO: "0_5"}, "from 0 to 7")]
)
def test_a_faulty_sheet_merges_nothing(work, other, says):
    sheet = write_sheets(work, work.path / "sheets")[0]
    with pytest.raises(LabError, match=says):
        merge_sheets(work, [fill(sheet, {ANN: "7"}, work.path / "a.csv"), fill(sheet, other, work.path / "b.csv")])
    publish(work)
    assert grades(work.path)[ANN]["is_there_a_gap"] == ""


def test_marks_survive_a_regrade_and_a_failed_one_leaves_no_score(work):
    mark_ann(work)
    source, file = work.path.parent / "in", f"{ANN}_assignsubmission_file/lab.ipynb"
    grade(write_files(source, {file: "{ cut"}), work.path)
    row = grades(work.path)[ANN]
    assert row["status"].startswith("damaged") and row["auto_score"] == row["total"] == ""
    with gradebook_of(work) as book:
        assert [one.student_id for one in book.assignment_submissions(SMALL)] == [
            work.records(small_scheme())[0].course_id
        ]

    grade(write_files(source, {file: HandIn().set("mitigation", "Second thoughts.")}), work.path)
    row = grades(work.path)[ANN]
    assert row["total"] == "97.5"
    assert row["flags"] == "changed since first graded; changed after it was marked: mitigation"
    assert "Good" in (work.path / "feedback" / f"{ANN}.html").read_text(encoding="utf-8")
    with pytest.raises(LabError, match="has changed since"):
        merge_sheets(work, [work.path / "sheets"])


def test_nbgraders_own_autograde_uses_the_plug_in(work):
    mark_ann(work)
    student = work.records(small_scheme())[1].course_id
    with gradebook_of(work) as book:
        book.find_grade("name_tag", SMALL, SMALL, student).auto_score = 0
        book.db.commit()
    command("nbgrader", "autograde", SMALL, "--student", student, "--force", cwd=work.course)
    with gradebook_of(work) as book:
        assert book.find_grade("name_tag", SMALL, SMALL, student).auto_score > 0
    publish(work)
    assert grades(work.path)[ANN]["total"] == "97.5"


def test_moodle_export(work, tmp_path):
    mark_ann(work)
    roster = '\ufeffIdentifier,"Full name",Grade,"Maximum grade","Last modified (grade)"\n'
    roster += '"Participant 2","Ann O\'Neil",3.00,20.00,-\n"Participant 1","Same, Name",,20.00,-\n'
    roster += '"Participant 11",Absent,,20.00,-\n'
    write_files(tmp_path, {"roster.csv": roster})
    told = "\n".join(export(work, "moodle", tmp_path / "roster.csv", tmp_path / "up.csv"))
    assert read_csv(tmp_path / "up.csv")[1:] == [["Participant 1", "Same, Name", "19.5", "-"]]
    assert f"Not found in roster.csv:\n  {CY}" in told and f"{BO} (is_there_a_gap" in told and "Absent (11)" in told
    assert zipfile.ZipFile(tmp_path / "up-feedback.zip").namelist() == [
        "Ann O'Neil_1_assignsubmission_file_feedback.html"
    ]
    with pytest.raises(LabError, match="stays as it is"):
        export(work, "moodle", tmp_path / "roster.csv", tmp_path / "roster.csv")
    with pytest.raises(LabError, match="as Canvas exports it"):
        export(work, "canvas", tmp_path / "roster.csv", tmp_path / "up.csv")


@pytest.mark.parametrize(
    ("hidden", "shown", "student"),
    [
        ("anon_x7Kq2_901_lab.pdf", "doejane_7_901_lab.pdf", "doejane_7"),
        ("Participant_7_assignsubmission_file/lab.pdf", "Jane Doe_7_assignsubmission_file/lab.pdf", "Jane Doe_7"),
    ],
)
def test_anonymous_marks_follow_the_student_once_the_names_are_shown(work, tmp_path, hidden, shown, student):
    grade(write_files(tmp_path / "hidden", {hidden: b"%PDF"}), work.path)
    (anonymous,) = set(grades(work.path)) - {ANN, f"'{BO}", CY}
    sheet = fill(write_sheets(work, tmp_path / "sheets")[-1], {anonymous: "70"})
    merge_sheets(work, [sheet])
    grade(write_files(tmp_path / "shown", {shown: b"%PDF"}), work.path)
    merge_sheets(work, [sheet])
    rows = grades(work.path)
    assert (len(rows), rows[student]["total"], rows[student]["flags"]) == (4, "70", "")


def test_lab_2_replies_and_reports(tmp_path):
    short = HandIn(text=as_text(own_work(LAB2, "ann")))
    for cell in short.cells:
        cell.update({"outputs": []} if cell.cell_type == "code" else {})
    rows = homework_plan().assign(reply="made up", finish="stop")[:97].to_dict("records")
    saved = {"format": 1, "model": "=some-model", "source": "pasted", "replies": rows}
    short.cell("setup").outputs = [new_output("display_data", {REPLIES_TYPE: saved})]
    files = {"ann.ipynb": short, "bo/report.tex": "\\documentclass{article}", "bo/report.pdf": b"%PDF"}
    work = grade_public([LAB2], write_files(tmp_path / "in", files), tmp_path / "out")
    ann, bo = grades(work.path).values()
    assert (ann["model"], ann["source"], ann["replies"], ann["auto_score"]) == (
        "'=some-model",
        "pasted",
        "97 of 100",
        "76",
    )
    assert bo["status"] == "report to mark by hand" and len(list(work.path.glob("reports/bo/*"))) == 2
    assert "report.pdf" in bo["flags"] and "may not be the report" in bo["flags"]

    merge_sheets(work, [fill(write_sheets(work, tmp_path / "sheets")[-1], {"bo": "88"})])
    write_files(tmp_path, {"roster.csv": "Student,ID,SIS Login ID,Section,Lab 1 (4),Lab 2 (5)\nB,7,bo,S,50,\n"})
    export(work, "canvas", tmp_path / "roster.csv", tmp_path / "up.csv")
    assert read_csv(tmp_path / "up.csv")[1][-2:] == ["S", "88"]
    with pytest.raises(LabError, match="its own --out"):
        grade(tmp_path / "in", tmp_path / "out")


def test_a_path_that_nbgrader_would_misread_is_refused(tmp_path):
    with pytest.raises(LabError, match=r"because of the \[autumn\]"):
        grade(write_files(tmp_path / "in", {"ann.ipynb": "x"}), tmp_path / "[autumn]" / "graded")
    assert not (tmp_path / "[autumn]").exists()


def test_a_killed_run_goes_on(tmp_path, capsys):
    write_files(tmp_path / "in", {f"s{n}.ipynb": HandIn() for n in range(12)})
    args = ["grade", "--release", small_release().file, "1", tmp_path / "in", "--out", tmp_path / "out", "--jobs", "1"]
    first = tmp_path / "out/records/students/s0.json"
    with subprocess.Popen([sys.executable, "-m", "biasgrade.cli", *args]) as run:
        while run.poll() is None and not (first.exists() and '"status": "graded"' in first.read_text(encoding="utf-8")):
            time.sleep(0.05)
        run.send_signal(signal.SIGKILL)
    assert grades(tmp_path / "out")["s9"]["auto_score"] == ""
    grade(tmp_path / "in", tmp_path / "out")
    said = "".join(capsys.readouterr())
    assert "notebook" in said and "12 notebooks" not in said and "%" not in said
    assert list(pd.read_csv(tmp_path / "out/grades.csv")["auto_score"]) == [65] * 12


def test_the_sheet_of_a_question_with_capitals_in_its_name_merges(work):
    for file in work.path.glob("records/**/*.json*"):
        file.write_text(file.read_text(encoding="utf-8").replace("is_there_a_gap", "RQ1"), encoding="utf-8")
    with gradebook_of(work) as book:
        book.db.connection().exec_driver_sql("UPDATE base_cell SET name = 'RQ1' WHERE name = 'is_there_a_gap'")
        book.db.commit()
    work = Folder(work.path)
    merge_sheets(work, [fill(write_sheets(work, work.path / "sheets")[0], {ANN: "3"})])
    assert grades(work.path)[ANN]["RQ1"] == "3"
