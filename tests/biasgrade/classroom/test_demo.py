"""The two-part homework, from Canvas's download to its upload. Each total was worked out by hand."""

import shutil
import zipfile

import pytest
from support import LAB1, LAB2, command, grade_public, grades, read_csv, text_of, write_files

from biasgrade.commands.export import export
from biasgrade.folder.graded import Folder
from biaslab import LabError

UPLOADED = {
    "allright": "200",
    "copier": "200",  # a flag costs nothing
    "halfdone": "100",  # 100, and 0 for the missing lab
    "overdue": "180",  # two days late and one excused, at 10% of 200
    "mistake": "195",  # less 5 for type2_error and 2 for a rubric line, and 2 more for the typing error
    "pairone": "200",
    "pairtwo": "200",  # handed in nothing
    "source": "200",
}


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert "simulated" in command("biasgrade.cli", "demo", "--out", folder)
    return folder


@pytest.fixture
def demo(shown, tmp_path):
    return shutil.copytree(shown, tmp_path / "demo")


def test_the_upload_has_one_column_with_each_total(shown):
    before, after = read_csv(shown / "simulated_roster.csv"), read_csv(shown / "simulated_upload.csv")
    assert [row[:-1] for row in before if row[0] != "absent"] == [row[:-1] for row in after]
    assert {row[0]: row[-1] for row in after[2:]} == UPLOADED
    pages = zipfile.ZipFile(shown / "simulated_upload-feedback.zip").namelist()
    assert len(pages) == 7 and sum(name.startswith("allright_101_") for name in pages) == 1


def test_grades_csv_has_sums(shown):
    rows = grades(shown)
    columns = ["auto_score", "auto_max", "lab1_total", "lab2_total", "adjustment", "total", "total_max"]
    assert [rows["mistake_105"][column] for column in columns] == ["141", "146", "93", "100", "2", "195", "200"]
    halfdone = [rows["halfdone_103"][column] for column in columns]
    assert halfdone == ["70", "146", "100", "not handed in", "", "100", "200"]
    assert rows["halfdone_103"]["status"] == "lab 2: not handed in"


def test_the_report_has_the_totals_the_pair_and_what_was_charged(shown):
    report = text_of(shown / "report.html")
    assert "pairtwowith pairone_106" in report and "charged already: -20 for 2 days late" in report
    assert "-20 180" in report.partition("Totals")[2]


def test_only_the_copied_answer_is_alike(shown):
    flags = {student: row["flags"] for student, row in grades(shown).items() if "alike" in row["flags"]}
    assert flags == {
        "copier_102": "simulated; lab 1: alike to source_108 in: is_there_a_gap",
        "source_108": "simulated; lab 1: alike to copier_102 in: is_there_a_gap",
    }


def test_each_student_has_one_page_with_a_line_for_each_adjustment(shown):
    assert len(list(shown.glob("feedback/*"))) == 8
    late, mistake = text_of(shown / "feedback/overdue_104.html"), text_of(shown / "feedback/mistake_105.html")
    assert "180 of 200" in late and "2 days late, 1 excused, at 10% of 200 points a day-20" in late
    assert LAB1.title in mistake and LAB2.title in mistake and "Found a typing error in the handout+2" in mistake
    assert "who worked with pairone_106" in text_of(shown / "feedback/pairtwo.html")


def test_the_folder_remembers_what_a_missing_part_counts(demo):
    def exported(*flags):
        files = ["--roster", demo / "simulated_roster.csv", "--out", demo / "up.csv"]
        told = command("biasgrade.cli", "export", demo, "--to", "canvas", *files, *flags)
        return {row[0]: row[-1] for row in read_csv(demo / "up.csv")[2:]}, told

    assert exported()[0] == UPLOADED
    assert "not handed in, so 0" in text_of(demo / "feedback/halfdone_103.html")
    assert "8 fully marked" in text_of(demo / "report.html")
    for flags in (["--missing", "hold"], []):
        totals, told = exported(*flags)
        assert totals == {name: total for name, total in UPLOADED.items() if name != "halfdone"}
        assert "halfdone_103 (lab 2: not handed in, which counts as 0 only with --missing zero)" in told
    assert grades(demo)["halfdone_103"]["total"] == "" and "7 fully marked" in text_of(demo / "report.html")
    assert "no total yet" in text_of(demo / "feedback/halfdone_103.html")


def test_one_who_handed_in_nothing_gets_no_zero(demo):
    write_files(demo, {"groups.csv": "student,group\nabsent,Alone\n"})
    command("biasgrade.cli", "refresh", demo)
    assert grades(demo)["absent"]["total"] == ""


def test_the_feedback_has_the_gradebooks_number_and_keeps_it(demo):
    folder = Folder(demo)
    folder.remember(title="Homework 3")
    write_files(demo, {"fifty.csv": "Student,ID,Section,Homework 3 (2)\nPoints Possible,,,50\nmistake,105,S,\n"})
    export(folder, "canvas", demo / "fifty.csv", demo / "up.csv")
    assert read_csv(demo / "up.csv")[-1][-1] == "48.75"
    with zipfile.ZipFile(demo / "up-feedback.zip") as pages:
        assert b"48.75 of 50" in pages.read(pages.namelist()[0])
    command("biasgrade.cli", "refresh", demo)
    page = text_of(demo / "feedback/mistake_105.html")
    assert "Total: 48.75 of 50. The parts below are worth 200 points. Your 195 were scaled" in page

    export(Folder(demo), "canvas", demo / "simulated_roster.csv", demo / "up.csv")
    page = text_of(demo / "feedback/mistake_105.html")
    assert "Total: 195 of 200." in page and "scaled" not in page


def test_export_asks_for_the_column_and_spares_the_excused(demo):
    write_files(demo, {"two.csv": "Student,ID,Section,Lab 1 (1),Essay (2)\nA,101,S,7,80\nB,102,S,7,EX\n"})
    with pytest.raises(LabError, match="--column"):
        export(Folder(demo), "canvas", demo / "two.csv", demo / "up.csv")
    told = "\n".join(export(Folder(demo), "canvas", demo / "two.csv", demo / "up.csv", "essay"))
    assert read_csv(demo / "up.csv")[1:] == [["A", "101", "S", "200"]]
    assert "allright_101 (80 is now 200)" in told and "Excused" in told and "no Points Possible" in told
    assert "copier_102 (STUDENT is 'copier')" in told  # this roster has no such id


def test_parts_are_found_in_a_zip_under_any_names_and_a_later_upload_of_one_keeps_the_other(demo, tmp_path):
    with zipfile.ZipFile(demo / "simulated_download.zip") as download:
        first, second = (download.read(name) for name in sorted(download.namelist()) if name.startswith("allright"))
    with zipfile.ZipFile(tmp_path / "both.zip", "w") as both:
        both.writestr("part 1.ipynb", second)
        both.writestr("part 2.ipynb", first)
    later = {"allright_101_999998_work.zip": (tmp_path / "both.zip").read_bytes(), "source_108_999999_x.ipynb": "{"}
    grade_public([LAB2, LAB1], write_files(tmp_path / "later", later), demo, simulated=True)
    rows = grades(demo)
    assert (rows["allright_101"]["total"], rows["allright_101"]["flags"]) == ("200", "simulated")
    assert "damaged file" in rows["source_108"]["status"] and rows["source_108"]["total"] == ""
    assert rows["overdue_104"]["total"] == "180"  # the folder remembers the penalty

    grade_public(
        [LAB1, LAB2], write_files(tmp_path / "last", {"allright_101_1000000_a.ipynb": first}), demo, simulated=True
    )
    row = grades(demo)["allright_101"]
    assert row["total"] == "200" and "lab 2: the newest download lacks this lab" in row["flags"]


def test_one_lab_alone_cannot_go_into_the_assignments_folder(demo):
    with pytest.raises(LabError, match="--out"):
        grade_public([LAB1], demo / "simulated_download.zip", demo, simulated=True)
