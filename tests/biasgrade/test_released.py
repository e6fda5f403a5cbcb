"""What the first release stored still opens, and what programs imported from it is still there."""

import json
import re
import shutil

import pytest
from bs4 import BeautifulSoup
from support import LAB1, LAB2, HandIn, command, copy_of_kit, edit, grades, read_csv, unpack_released, write_files

from biasgrade.commands.export import export
from biasgrade.commands.grade import grade
from biasgrade.commands.sheets import WIDTHS, merge_sheets, write_sheets
from biasgrade.folder.workspace import Workspace
from biasgrade.lab.master import find_lab
from biasgrade.lab.scheme import scheme_of
from biasgrade.reporting.publish import publish
from biaslab.chat import LocalModel, ask, log
from biaslab.files import spreadsheet

EARNED = {"01": "65", "02": "75", "03": "60", "04": "60", "05": "60", "06": "60"}


@pytest.fixture
def old(tmp_path):
    return unpack_released(tmp_path / "old")


def published(folder):
    """The pages' layout may change, and what they tell each student may not."""
    told = {"grades.csv": read_csv(folder / "grades.csv")}
    for file in sorted(folder.glob("feedback/*")):
        page = BeautifulSoup(file.read_text(encoding="utf-8"), "html.parser")
        texts = [" ".join(one.get_text().split()) for one in page.select(".answer, .comment, .advice, .banner, li")]
        told[file.name] = texts, re.findall(r"[\d.]+ of [\d.]+|not yet marked", page.body.get_text(" "))
    return told


@pytest.mark.parametrize(("lab", "number"), [(LAB1, 1), (LAB2, 2)], ids=["1", "2"])
def test_a_marked_folder_opens_unchanged_and_regrades_to_the_same(old, lab, number):
    folder = old / f"graded{number}"
    before = published(folder)
    publish(Workspace(folder))
    assert published(folder) == before
    grade(lab, old / f"download{number}", folder)
    # Regrading takes in two corrections, and nothing else: advice that fits, and a doubt about a PDF.
    unfit_advice = "With no counts, counts is None, and every name weighs the same."
    corrected = repr(before).replace(unfit_advice, "Work this case out by hand, then compare.")
    doubt = "nobody has read report.pdf, which may not be the report"
    assert repr(published(folder)).replace(doubt, "") == corrected


@pytest.mark.parametrize("regraded", [False, True])
def test_its_sheets_merge_and_it_exports(old, regraded):
    work = grade(LAB1, old / "download1", old / "graded1") if regraded else Workspace(old / "graded1")
    merge_sheets(work, [old / "unmerged"])
    assert len(write_sheets(work, old / "again")) == 6
    write_files(old, {"roster.csv": "Student,ID,Lab 1 (1)\nA,1,\nB,2,\nC,3,\n"})
    export(work, "canvas", old / "roster.csv", old / "up.csv")
    assert (old / "up.csv").read_text(encoding="utf-8").split()[-3:] == ["A,1,97.5", "B,2,75", "C,3,85"]


@pytest.mark.parametrize(("notes", "stands"), [("", "4"), ("marked already: 4", "6.5")])
def test_its_sheet_undoes_only_a_mark_that_it_showed(old, notes, stands):
    work, sheet = Workspace(old / "graded1"), old / "graded1/sheets/mitigation.xlsx"
    with work.gradebook() as book:
        book.find_grade("mitigation", LAB1.name, LAB1.name, "simulatedann_1").manual_score = 4
        book.db.commit()
    table = spreadsheet.read_table(sheet, list(WIDTHS)).assign(notes=notes)
    spreadsheet.write_table(sheet, ["Marks"], WIDTHS, table.to_numpy().tolist())
    merge_sheets(work, [sheet])
    assert grades(work.folder)["simulatedann_1"]["mitigation"] == stands


def test_a_folder_whose_source_holds_a_lab_that_was_refused(old):
    before = published(old / "graded1")
    source = old / "graded1/course/source" / LAB1.name / f"{LAB1.name}.ipynb"
    edit(source, '"mitigation', '"repair')
    edit(source, '"points": 15', '"points": 8')
    publish(Workspace(old / "graded1"))
    assert published(old / "graded1") == before


@pytest.mark.parametrize("number", EARNED)
def test_a_solved_notebook_earns_what_it_earned(old, number):
    (notebook,) = old.glob(f"solved/{number}_*")
    grade(find_lab(number), notebook, old / "out")
    (row,) = grades(old / "out").values()
    assert (row["auto_score"], row["auto_max"], row["total_max"]) == (EARNED[number], EARNED[number], "100")


def test_a_reply_log(old):
    lines = (old / "my_replies.jsonl").read_text(encoding="utf-8").splitlines()
    assert [answer.reply for answer in log.read(old / "my_replies.jsonl")] == [json.loads(x)["reply"] for x in lines]
    stored = list(log.read(old / "my_replies.jsonl"))
    model = LocalModel(stored[0].model, **stored[0].settings)
    assert ask(model, [answer.request for answer in stored], old / "my_replies.jsonl") == stored
    assert (old / "my_replies.jsonl").read_text(encoding="utf-8").splitlines() == lines


def test_an_instructors_own_lab_through_two_editions_and_its_end(old, tmp_path):
    options = copy_of_kit(kit := tmp_path / "kit")
    shutil.copytree(old / "own_lab", kit, dirs_exist_ok=True)

    def biasgrade(*args, ok=True):
        return command("biasgrade.cli", *args, ok=ok, **options)

    (master,) = kit.glob("solutions/*_pay_gap.py")
    biasgrade("build", "pay_gap")
    first = master.with_suffix(".ipynb").read_text(encoding="utf-8")
    biasgrade("edition", "pay_gap")
    for file in kit.rglob(master.name):
        if "edition1" not in file.parts:
            edit(file, "group_rate", "share_of_group")
    second = first.replace("group_rate", "share_of_group").replace('_pay_gap\\")', '_pay_gap\\", edition=2)')
    files = {"a.ipynb": first, "b.ipynb": HandIn(text=first).delete("setup"), "c.ipynb": second}
    files["d.ipynb"] = first.replace('_pay_gap\\")', '_pay_gap\\", edition=9)')
    write_files(kit / "in", files)

    assert "graded by edition 1" in biasgrade("grade", "pay_gap", "in", "--out", "one")
    biasgrade("grade", "pay_gap", "in", "--out", "two", "--edition", "2")
    assert [row["auto_score"] for row in grades(kit / "one").values()] == ["60", "60", "", ""]
    assert [row["auto_score"] for row in grades(kit / "two").values()] == ["", "", "60", ""]
    assert "--edition 2" in grades(kit / "one")["c"]["status"]

    before = published(kit / "one")
    publish(Workspace(kit / "one"))  # by this kit, which has no such lab
    assert published(kit / "one") == before


def test_a_scheme_is_small():
    assert len(scheme_of(LAB1, 1).to_json()) < 100_000
