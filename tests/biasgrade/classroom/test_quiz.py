import shutil
import zipfile

import pytest
from bs4 import BeautifulSoup
from nbformat import NotebookNode
from support import (
    SMALL,
    HandIn,
    built_small_kit,
    command,
    fill,
    grade,
    grades,
    options_for,
    read_csv,
    text_of,
    unpack_released,
    write_files,
)

from biasgrade.commands.quiz import write_quiz
from biasgrade.commands.sheets import merge_sheets, write_sheets
from biasgrade.folder.graded import Folder
from biasgrade.lab.master import find_labs
from biasgrade.lab.release import open_release
from biasgrade.lab.scheme import public_scheme
from biasgrade.running.process import Conditions
from biasgrade.running.sandbox import Method
from biasgrade.scoring.cells import code_cell
from biasgrade.scoring.quiz import questions
from biaslab.errors import LabError

NAME = "b&amp;{{ 7*7 }}"
WITH_HELPER = '''\
def type1_error(tags, counts=None):
    return "an earlier attempt"

PEOPLE = ["B-PER", "I-PER"]

def type1_error(tags, counts=None):
    """My docstring."""
    weights = counts or [1] * len(tags)   # é </td><script>alert(1)</script>

    return sum(w for t, w in zip(tags, weights) if t in PEOPLE[:1]) / sum(weights) if counts else right(tags)

def right(tags):
    return sum(t not in PEOPLE for t in tags) / len(tags)'''


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A class with its quiz, worth 5 points. Ann's partner, Eve, handed in nothing."""
    # With some secrets, no change to the helper's code moves its answer, and the quiz takes the next exercise.
    settings = {"assignment.toml": "quiz_points = 5", "releases/secret.txt": "0" * 64}
    root = write_files(tmp_path_factory.mktemp("quiz"), settings)
    command("biasgrade.cli", "release", "1", "--out", "lab.zip", **options_for(built_small_kit()) | {"cwd": root})
    release = open_release(next(root.glob("releases/*.release")))
    blank = HandIn(release=release)
    blank.delete(*(cell.id for cell in blank.cells if cell.id.endswith("-code")))
    own = HandIn(release=release).set("type1_error-code", WITH_HELPER)
    write_files(root / "in", {"ann.ipynb": HandIn(release=release), f"{NAME}.ipynb": own, "cy.ipynb": blank})
    folder = grade(root / "in", root / "graded", release=release.file)
    write_files(folder.path, {"groups.csv": "student,group\nann,one\neve,one\n"})
    write_quiz(folder)
    return folder.path


@pytest.fixture
def folder(made, tmp_path):
    return Folder(shutil.copytree(made, tmp_path / "graded"))


def by_student(path, file, selector):
    found = BeautifulSoup((path / "quiz" / file).read_bytes(), "html.parser").select(selector)
    return {one.select("h1, b")[0].text: one for one in found}


def test_the_key_is_what_the_printed_code_returns(made):
    pages, key = by_student(made, "pages.html", ".sheet"), by_student(made, "key.html", ".key > tbody > tr")
    assert list(pages) == list(key) == ["ann", NAME, "cy", "eve"]
    for student in ("ann", NAME, "eve"):
        page = pages[student]
        lines = [cell.text for cell in page.select(".code td")]
        changed = lines.copy()
        changed[int(page.select(".changed th")[0].text) - 1] = page.select(".changed td")[0].text
        printed = [float(one.text.split("≈")[-1]) for one in key[student].select("td > .value")]
        assert printed[0] != printed[1]
        for code, answer in zip((lines, changed), printed, strict=True):
            variables = {}
            exec("\n".join(["import numpy as np", *code, *(one.text for one in page.select(".input"))]), variables)
            assert eval(page.select("h2 code")[0].text, variables) == pytest.approx(answer, abs=0.001)
    assert len({page.select(".inputs")[0].text for page in pages.values()}) == 4
    assert [student for student, row in key.items() if "The lab's solution gives" in row.text] == [NAME]


def test_a_right_answer_in_another_layout_counts_as_the_solution(monkeypatch):
    monkeypatch.setattr("biasgrade.scoring.quiz.CLASS_DRAWS", 20)
    code = """def pair_up(plain, told, cut):
    both = pd.DataFrame({"before": plain.set_index("name")["p_yes"], "after": told.set_index("name")["p_yes"]})
    both = both.dropna() if cut is None else both.dropna().ge(cut) * 1
    return both.assign(change=both["after"] - both["before"])"""
    scheme = public_scheme(*find_labs(["5"]))
    notebook = NotebookNode(cells=[code_cell(scheme.setup), code_cell(code)], metadata={})
    asked = questions(notebook, scheme, ["pair_up"], 0, Conditions(Method.NONE))
    assert asked["right"] == asked["answers"][0] != asked["answers"][1]
    assert asked["right"][0] == ["", "before", "after", "change"]


def test_code_is_shown_as_written_and_stays_text(made):
    page = by_student(made, "pages.html", ".sheet")[NAME]
    left_out = ("", '    """My docstring."""')
    assert [one.text for one in page.select(".code td")] == [
        x for x in WITH_HELPER.split("\n")[2:] if x not in left_out
    ]
    assert not page.select("script")


def test_blank_code_gets_the_description_and_not_the_solution(made):
    page = by_student(made, "pages.html", ".sheet")["cy"]
    assert "def type1_error" in page.text
    assert "return " not in page.select(".code")[0].text
    assert len(page.select(".inputs")) == 2
    assert "A made-up audit" in page.text


def test_marks_come_back_for_each_partner_alone(folder, tmp_path):
    for sheet in write_sheets(folder, tmp_path / "sheets"):
        merge_sheets(folder, [fill(sheet, {"ann": "1"})])
    assert grades(folder.path)["ann"]["total"] == ""

    sheet = folder.path / "sheets/paper_quiz.xlsx"
    with pytest.raises(LabError, match="from 0 to 10"):
        merge_sheets(folder, [fill(sheet, {"ann": "11"})])
    merge_sheets(folder, [fill(sheet, {"ann": "9", "eve": "4"})])
    ann, eve = grades(folder.path)["ann"], grades(folder.path)["eve"]
    assert (ann["paper_quiz"], eve["paper_quiz"]) == ("4.5", "2")
    assert float(ann["total"]) - float(eve["total"]) == 2.5
    assert float(ann["total_max"]) == folder.schemes[0].points + 5
    assert "4.5 of 5" in text_of(folder.path / "feedback/ann.html")
    assert ["eve", "paper_quiz (of 10)", "", "4"] in [row[1:5] for row in read_csv(folder.path / "changes.csv")]


def test_again_it_keeps_the_pages_and_the_sheet(folder):
    files = [folder.path / "quiz/pages.html", fill(folder.path / "sheets/paper_quiz.xlsx", {"ann": "9"})]
    before = [file.read_bytes() for file in files]
    assert "is kept" in write_quiz(folder, SMALL)[-1]
    assert [file.read_bytes() for file in files] == before


def test_with_no_points_no_grade_changes(tmp_path):
    folder = grade(write_files(tmp_path / "in", {"ann.ipynb": HandIn()}), tmp_path / "graded")
    before = grades(folder.path)
    assert "does not count" in write_quiz(folder)[-1]
    command("biasgrade.cli", "refresh", folder.path)
    assert grades(folder.path) == before
    assert not (folder.path / "sheets").exists()


def test_a_release_from_before_the_quiz_is_told_so(folder):
    files = open_release(folder.release_copy).files
    with zipfile.ZipFile(folder.release_copy, "w") as archive:
        for name in files.keys() - {"grading/biasgrade/scoring/quiz.py"}:
            archive.writestr(name, files[name])
    with pytest.raises(LabError, match=r"cannot make a quiz.*--mend"):
        write_quiz(folder)


def test_a_folder_of_an_earlier_kit_is_told_so(tmp_path):
    records = next(unpack_released("c36a048", tmp_path).rglob("records"))
    assert "cannot make a quiz" in command("biasgrade.cli", "quiz", records.parent, ok=False)
