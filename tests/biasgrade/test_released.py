"""What each release stored still opens."""

import json
import re
import shutil

import pytest
from bs4 import BeautifulSoup
from support import (
    KIT,
    LAB1,
    HandIn,
    command,
    edit,
    grade,
    gradebook_of,
    grades,
    read_csv,
    small_kit,
    text_of,
    unpack_released,
    write_files,
)

from biasgrade.commands.export import export
from biasgrade.commands.grade import grade as grade_command
from biasgrade.commands.sheets import merge_sheets, write_sheets
from biasgrade.folder.graded import Folder
from biasgrade.lab.release import open_release
from biasgrade.reporting.publish import publish
from biaslab import LabError
from biaslab.chat import LocalModel, ask, log
from biaslab.files import spreadsheet


@pytest.fixture
def old(tmp_path):
    return unpack_released("af1081c", tmp_path / "old")


@pytest.fixture
def second(tmp_path):
    return unpack_released("c36a048", tmp_path / "second")


def published(folder):
    """The pages' layout may change, and what they tell each student may not."""
    told = {"grades.csv": read_csv(folder / "grades.csv")}
    for file in sorted(folder.glob("feedback/*")):
        page = BeautifulSoup(file.read_text(encoding="utf-8"), "html.parser")
        texts = [" ".join(one.get_text().split()) for one in page.select(".answer, .comment, .advice, .banner, li")]
        told[file.name] = texts, re.findall(r"[\d.]+ of [\d.]+|not yet marked", page.body.get_text(" "))
    return told


@pytest.mark.parametrize(("commit", "name"), [("af1081c", "graded1"), ("af1081c", "graded2"), ("c36a048", "graded")])
def test_a_marked_folder_opens_unchanged_and_is_left_for_its_own_commit_to_grade(tmp_path, commit, name):
    folder = unpack_released(commit, tmp_path) / name
    before, facts = published(folder), json.loads((folder / "records/class.json").read_bytes())
    kept = {file: file.read_bytes() for file in [*folder.glob("records/**/students/*"), *folder.glob("changes.csv")]}
    for _ in range(2):
        publish(Folder(folder))
        assert published(folder) == before
    assert {file: file.read_bytes() for file in kept} == kept
    assert commit == "c36a048" or len(read_csv(folder / "changes.csv")) == 1
    assert json.loads((folder / "records/class.json").read_bytes())["format"] == facts["format"]
    download = tmp_path / name.replace("graded", "download")
    for out in (folder, tmp_path / "new"):
        with pytest.raises(LabError, match="git checkout c36a048"):
            grade_command([], download, out)
    assert published(folder) == before and not (tmp_path / "new").exists()


def test_its_notebooks_are_held_in_a_later_class(second, old):
    files = {"a.ipynb": next(second.glob("download/*01_ner*")), "b.ipynb": next(old.glob("solved/01_*"))}
    texts = {name: file.read_text(encoding="utf-8").replace(LAB1.name, "01_small") for name, file in files.items()}
    grade(write_files(old / "in", texts), old / "out")
    for row in grades(old / "out").values():
        assert row["auto_score"] == "" and "released by an earlier Bias Lab" in row["status"]


def test_the_second_releases_sheets_merge_and_it_exports(second):
    """The totals are those that c36a048 exported."""
    work = Folder(second / "graded")
    merge_sheets(work, [second / "half_filled"])
    assert [row["total"] for row in grades(work.path).values()] == ["", "180", "", "", ""]
    merge_sheets(work, [work.path / "sheets"])
    assert len(write_sheets(work, second / "again")) == 10
    command(
        "biasgrade.cli",
        "export",
        work.path,
        "--to",
        "canvas",
        "--roster",
        second / "roster.csv",
        "--out",
        second / "up.csv",
        "--missing",
        "zero",
    )
    assert [row[-1] for row in read_csv(second / "up.csv")[1:]] == ["180", "197.5", "154", "100", "154"]
    assert "Nearly right." in (work.path / "feedback/simulatedbo_2.html").read_text(encoding="utf-8")
    assert "GenerateFeedback" in (work.course / "nbgrader_config.py").read_text(encoding="utf-8")


def test_what_the_second_release_merges_after_this_one_is_taken_once_and_whole(second):
    """The record and the gradebook are left as its `grade` and `merge` leave them."""
    work, bo = Folder(second / "graded"), "simulatedbo_2"
    merge_sheets(work, [work.path / "sheets"])

    def change_record(name, change):
        stored = json.loads((file := work.path / "records" / name).read_bytes())
        change(stored["record"])
        file.write_text(json.dumps(stored), encoding="utf-8")

    def mark_a_new_answer(record):
        record["fingerprints"]["is_there_a_gap"] = "abcdef"
        given = record["sheet_marks"]["is_there_a_gap"]
        given |= {"mark": 3, "lines": [0, 1, 1, 1], "made": given["made"] + 1}

    change_record(f"students/{bo}.json", mark_a_new_answer)
    report = {"status": "by_hand", "hand_mark": 70, "hand_comment": "A clear report."}
    change_record(f"{work.schemes[1].name}/students/simulateddee_4.json", lambda record: record.update(report))
    with gradebook_of(work) as book:
        book.find_grade("is_there_a_gap", LAB1.name, LAB1.name, bo).manual_score = 3
        book.db.commit()
    before = len(read_csv(work.path / "changes.csv"))
    for _ in range(2):
        publish(work)
        assert [row[3:5] for row in read_csv(work.path / "changes.csv")[before:]] == [["5", "3"], ["", "70"]]
    assert "after it was marked" not in grades(work.path)[bo]["flags"]
    assert "Lost 2 of 2" in text_of(work.path / f"feedback/{bo}.html")
    assert "A clear report." in text_of(work.path / "feedback/simulateddee_4.html")


def test_a_lost_gradebook_of_an_earlier_kit_comes_back_from_its_backup(second):
    folder = second / "graded"
    before = published(folder)
    (folder / "course/gradebook.db").unlink()
    with pytest.raises(LabError, match=r"gradebook\.backup"):
        publish(Folder(folder))
    shutil.copy(folder / "records/gradebook.backup", folder / "course/gradebook.db")
    publish(Folder(folder))
    assert published(folder) == before


def test_its_sheets_merge_and_it_exports(old):
    work = Folder(old / "graded1")
    merge_sheets(work, [old / "unmerged"])
    assert len(write_sheets(work, old / "again")) == 6
    write_files(old, {"roster.csv": "Student,ID,Lab 1 (1)\nA,1,\nB,2,\nC,3,\n"})
    export(work, "canvas", old / "roster.csv", old / "up.csv")
    assert (old / "up.csv").read_text(encoding="utf-8").split()[-3:] == ["A,1,97.5", "B,2,75", "C,3,85"]


@pytest.mark.parametrize(("notes", "stands"), [("", "4"), ("marked already: 4", "6.5")])
def test_its_sheet_undoes_only_a_mark_that_it_showed(old, notes, stands):
    work, sheet = Folder(old / "graded1"), old / "graded1/sheets/mitigation.xlsx"
    with gradebook_of(work) as book:
        book.find_grade("mitigation", LAB1.name, LAB1.name, "simulatedann_1").manual_score = 4
        book.db.commit()
    widths = dict.fromkeys(["student", "answer", "mark", "comment", "notes", "question", "ticket"], 20)
    table = spreadsheet.read_table(sheet, list(widths)).assign(notes=notes)
    spreadsheet.write_table(sheet, ["Marks"], widths, table.to_numpy().tolist())
    merge_sheets(work, [sheet])
    assert grades(work.path)["simulatedann_1"]["mitigation"] == stands


def test_a_folder_whose_source_holds_a_lab_that_was_refused(old):
    before = published(old / "graded1")
    source = old / "graded1/course/source" / LAB1.name / f"{LAB1.name}.ipynb"
    edit(source, '"mitigation', '"repair')
    edit(source, '"points": 15', '"points": 8')
    publish(Folder(old / "graded1"))
    assert published(old / "graded1") == before


def test_a_reply_log(old):
    lines = (old / "my_replies.jsonl").read_text(encoding="utf-8").splitlines()
    assert [answer.reply for answer in log.read(old / "my_replies.jsonl")] == [json.loads(x)["reply"] for x in lines]
    stored = list(log.read(old / "my_replies.jsonl"))
    model = LocalModel(stored[0].model, **stored[0].settings)
    assert ask(model, [answer.request for answer in stored], old / "my_replies.jsonl") == stored
    assert (old / "my_replies.jsonl").read_text(encoding="utf-8").splitlines() == lines


@pytest.mark.parametrize("commit", ["af1081c", "c36a048"])
def test_an_instructors_own_lab_is_released_and_graded_by_a_kit_that_lacks_it(tmp_path, commit):
    options = small_kit(kit := tmp_path / "kit")
    shutil.copytree(unpack_released(commit, tmp_path / "old") / "own_lab", kit, dirs_exist_ok=True)
    write_files(kit, {f"data/{file.name}": file.read_bytes() for file in KIT.glob("data/adult.*")})
    if commit == "af1081c":  # the changelog's one step
        edit(next(kit.glob("grading/labs/*_pay_gap.py")), "biasgrade.hidden", "biasgrade.lab.hidden")
    command("biasgrade.cli", "release", "pay_gap", "--out", "pay.zip", **options)
    release = open_release(next(kit.glob("releases/*.release")))
    write_files(tmp_path, {"in/ada.ipynb": HandIn(release.facts["labs"][0], release=release)})
    grade_command(["pay_gap"], tmp_path / "in", tmp_path / "out", release=kit / "releases")
    assert grades(tmp_path / "out")["ada"]["auto_score"] == "60"
