"""Gradebook files as the LMS writes them, and as a spreadsheet saves them again."""

import csv
import io
import re
import unicodedata
import zipfile
from types import SimpleNamespace

import nbformat
import pytest
from support import LAB1, LAB2, write_files

from biasgrade.folder.grades import Grade, LabGrade
from biasgrade.folder.marks import WHOLE_LAB, Gives, Part, Row
from biasgrade.folder.record import Record
from biasgrade.receiving.intake import open_download
from biasgrade.receiving.system import points_in
from biasgrade.reporting.roster import grade_column, match_students, maximum_of, read_roster
from biasgrade.reporting.upload import spelled_like, write_upload
from biaslab import LabError

ONE, BOTH = [LAB1.name], [LAB1.name, LAB2.name]
CANVAS = [
    ["Student", "ID", "SIS Login ID", "Section", "Lab 1: names (31)", "Lab 10 (32)", "Current Score"],
    ["", "", "", "", "Manual Posting", "", ""],
    ["    Points Possible", "", "", "", "20.00", "10.00", "(read only)"],
    ["Núñez José", "101", "jn", "A", "", "7.00", "70.00"],
]


def roster(tmp_path, rows, lms="canvas", delimiter=",", encoding="utf-8"):
    file = tmp_path / "roster.csv"
    file.write_bytes("".join(delimiter.join(row) + "\r\n" for row in rows).encode(encoding))
    return read_roster(file, lms)


@pytest.mark.parametrize(
    ("rows", "delimiter", "encoding"),
    [
        (CANVAS, ",", "utf-8-sig"),
        (CANVAS, "\t", "utf-16"),
        ([["Autumn term"], [], *CANVAS, [""] * 7], ",", "cp1252"),
    ],
)
def test_canvas_gets_its_leading_columns_its_points_and_ours_alone(tmp_path, rows, delimiter, encoding):
    read = roster(tmp_path, rows, "canvas", delimiter, encoding)
    assert read.upload(4, [read.people["101"].row]).splitlines() == [
        "Student,ID,SIS Login ID,Section,Lab 1: names (31)",
        "    Points Possible,,,,20.00",
        "Núñez José,101,jn,A,",
    ]


def test_the_points_are_found_with_the_columns_in_any_order(tmp_path):
    read = roster(tmp_path, [row[::-1] for row in CANVAS])
    assert maximum_of(read, grade_column(read, None, ONE)) == "20.00"


@pytest.mark.parametrize(("heading", "wanted"), [("Lab 2 (5)", None), ("Lab 1.5 (5)", None), ("Lab 1 (5)", "ID")])
def test_no_other_column_is_overwritten(tmp_path, heading, wanted):
    with pytest.raises(LabError, match="--column"):
        grade_column(roster(tmp_path, [["Student", "ID", heading], ["A", "1", "7"]]), wanted, ONE)


@pytest.mark.parametrize(
    ("text", "value"),
    [("20", 20), ("12,5", 12.5), ("1,000.00", 1000), ("1.000,00", 1000), ("1\xa0000,00", 1000), ("1,000", None)],
)
def test_points_in_any_spelling(text, value):
    assert points_in(text) == value


def test_a_grade_takes_the_files_decimal_sign():
    assert [spelled_like(9.5, top) for top in ("20,00", "1,000.00", "1.000,00")] == ["9,5", "9.5", "9,5"]


def test_a_maximum_that_is_no_number_is_refused(tmp_path):
    read = roster(tmp_path, [["Student", "ID", "Lab 1 (5)"], ["Points Possible", "", "20%"], ["A", "1", ""]])
    with pytest.raises(LabError, match="'20%'"):
        maximum_of(read, 2)


def test_a_row_that_has_slipped_is_refused(tmp_path):
    with pytest.raises(LabError, match="Row 5"):
        maximum_of(roster(tmp_path, [*CANVAS, ["Doe", " Jane", "102", "jd", "A", "", "7.00", "70.00"]]), 4)


def test_moodle_in_another_language(tmp_path):
    rows = [["Kennung", "Name", "Bewertung", "Bestwertung"], ["Teilnehmer/in12", "Ann", "", "20,00"]]
    read = roster(tmp_path, rows, "moodle", ";")
    assert maximum_of(read, grade_column(read, "bewertung", ONE)) == "20,00"


def test_a_plain_file_name_is_not_taken_for_moodles_participant_number(tmp_path):
    read = roster(tmp_path, [["Identifier", "ID number"], ["Participant 12", "7"], ["Participant 7", "8"]], "moodle")
    assert [person.key for person in match_students(read, [Grade(Record("7", "7"), [])])["7"].people] == ["12"]


@pytest.mark.parametrize(
    ("title", "labs", "taken"),
    [
        ("Lab 01", ONE, True),
        ("Bias Lab 1 - Names", ONE, True),
        ("01_ner_gender_bias", ONE, True),
        ("Pre-lab 1 quiz", ONE, False),
        ("Lab 1 quiz", ONE, False),
        ("Lab 1: peer review", ONE, False),
        ("Lab 1-2", ONE, False),
        ("Labs 1 and 2", ONE, False),
        ("Labs 1 and 2", BOTH, True),
        ("Lab 1 + Lab 2: audits", BOTH, True),
        ("Lab 1", BOTH, False),
        ("Lab 2: jobs", BOTH, False),
        ("Lab 12", BOTH, False),
        ("01_ner_gender_bias", BOTH, False),
    ],
)
@pytest.mark.parametrize(
    ("lms", "first", "form"),
    [
        ("canvas", ["Student", "ID"], "{} (7)"),
        ("blackboard", ["Last Name", "Username"], "{} [Total Pts: 100 Score] |7"),
        ("brightspace", ["OrgDefinedId", "Username"], "{} Points Grade <Numeric MaxPoints:100>"),
    ],
)
def test_a_column_is_guessed_only_if_it_names_the_labs_and_no_more(tmp_path, title, labs, taken, lms, first, form):
    read = roster(tmp_path, [[*first, form.format(title), form.format("Homework")], ["A", "1", "", ""]], lms)
    assert grade_column(read, "homework", labs) == 3
    if taken:
        assert grade_column(read, None, labs) == 2
    else:
        with pytest.raises(LabError, match="--column"):
            grade_column(read, None, labs)


def test_brightspaces_maximum_in_a_heading_that_was_respelled(tmp_path):
    read = roster(tmp_path, [["Username", "lab 1 points grade <numeric max points:50>"], ["#a", ""]], "brightspace")
    assert maximum_of(read, grade_column(read, None, ONE)) == "50"


def test_the_assignments_own_title_comes_before_a_guess_and_after_the_flag(tmp_path):
    read = roster(tmp_path, [["Student", "ID", "Lab 1 (5)", "Homework 3 (6)", "Homework 3 quiz (7)"], ["A", "1"]])
    assert grade_column(read, None, ONE, "Homework 3") == 3
    assert grade_column(read, None, ONE, "Homework") == grade_column(read, "Lab 1", ONE, "Homework 3") == 2


def test_a_column_with_two_maxima_is_refused(tmp_path):
    rows = [["Identifier", "Grade", "Maximum grade"], ["Participant 1", "", "20"], ["Participant 2", "", "50"]]
    with pytest.raises(LabError, match="'20' and '50'"):
        maximum_of(roster(tmp_path, rows, "moodle"), 1)


def test_lab_1_1_is_not_lab_11(tmp_path):
    with pytest.raises(LabError, match="--column"):
        grade_column(roster(tmp_path, [["Student", "ID", "Lab 1.1 (5)"], ["A", "1", ""]]), "Lab 11", ONE)


@pytest.fixture
def upload(tmp_path):
    """From the names in a download, with their totals out of 100, to the rows, the zip's files and what is told."""

    def run(lms, gradebook, totals, used=None, partners=None):
        page = "<html><style>p {}</style><body><p>Well done, *Ada*</p></body></html>"
        write_files(tmp_path, {"roster.csv": gradebook, "page.html": page})
        grades = []
        with open_download(write_files(tmp_path / "in", {name: str(total) for name, total in totals.items()})) as found:
            for one in found:
                record = Record(one.student, one.student, one.lms, one.lms_id, upload=one.upload)
                (record.name_used,) = (used or {}).get(one.student, [""])
                with one.files[0].open() as file:
                    mark = Part(version="any", mark=Row(Gives.MARK, record.id, points=float(file.read())))
                labs = [LabGrade(record, None, parts={WHOLE_LAB: mark})]
                team = [record, *(Record(name, name) for name in (partners or {}).get(one.student, []))]
                grades += [Grade(own, labs, [other for other in team if other is not own]) for own in team]
        read = read_roster(tmp_path / "roster.csv", lms)
        folder = SimpleNamespace(points=100, feedback=lambda record: tmp_path / "page.html")
        told = write_upload(folder, grades, read, grade_column(read, None, ONE), tmp_path / "up.csv")
        rows = list(csv.reader((tmp_path / "up.csv").read_text(encoding="utf-8-sig").splitlines()))
        with zipfile.ZipFile(tmp_path / "up-feedback.zip") as archive:
            return rows, {name: archive.read(name) for name in archive.namelist()}, "\n".join(told)

    return run


def marks(rows, at):
    """By the number that ends the row's id."""
    key = rows[0].index("ID") if rows[0][0] == "Student" else 0
    return {int(re.search(r"\d+$", row[key])[0]): row[at] for row in rows[1:]}


CLASS = 'Student,ID,SIS Login ID,Lab 1 (7)\n"Byron, Ada",101,ab1@x.org,\n"Li, Bo",102,bl2,\n"Day, Cy",103,cd3,\n'


def test_canvas_feedback_opens_under_the_name_of_the_students_own_file(upload):
    files = {
        "byronada_101_901_a.ipynb": 9,
        "byronada_101_905_b.pdf": 9,
        "libo_102_902_a.ZIP": 8,
        "daycy_103_903_a.pdf": 7,
    }
    rows, pages, told = upload("canvas", CLASS, files)
    assert marks(rows, 3) == {101: "9", 102: "8", 103: "7"}
    assert list(pages) == ["byronada_101_901_feedback.ipynb", "libo_102_902_feedback.zip"]
    notebook = nbformat.reads(pages["byronada_101_901_feedback.ipynb"].decode(), 4)
    nbformat.validate(notebook)
    assert notebook.cells[0].outputs[0].data["text/html"] == "<p>Well done, *Ada*</p>"
    assert b"Well done" in zipfile.ZipFile(io.BytesIO(pages["libo_102_902_feedback.zip"])).read("feedback.html")
    assert "send it yourself:\n  daycy_103" in told and "another name" not in told


def test_a_canvas_group_is_named_and_its_listed_partner_gets_the_mark(upload):
    rows, pages, told = upload("canvas", CLASS, {"team_1_101_901_a.ipynb": 9}, partners={"team_1_101": ["BL2"]})
    assert marks(rows, 3) == {101: "9", 102: "9"} and list(pages) == ["team_101_901_feedback.ipynb"]
    assert "team_1_101 (went to Byron, Ada (101))" in told


def test_a_lab_in_a_plain_files_name_is_no_part_of_the_id(upload):
    rows, _, _ = upload("canvas", CLASS, {"bl2_lab1.ipynb": 8, "lab1.ipynb": 7})
    assert marks(rows, 3) == {102: "8"}


def test_two_hand_ins_for_one_row_are_left_out(upload):
    rows, _, told = upload("canvas", CLASS, {"byronada_101_901_a.ipynb": 9, "101.ipynb": 9})
    assert marks(rows, 3) == {} and "left out:\n  101, byronada_101 (for Byron, Ada (101))" in told


@pytest.mark.parametrize(
    ("student", "named"),
    [("101", False), ("AB 1", False), ("adabyron", False), ("Byron Ada", False), ("bl2", False), ("cd3", True)],
)
def test_a_student_value_that_is_not_theirs_or_their_partners_is_named(upload, student, named):
    name = "byronada_101"
    rows, _, told = upload("canvas", CLASS, {f"{name}_901_a.ipynb": 9}, {name: [student]}, {name: ["102"]})
    assert rows[1][3] == "9" and (f"{name} (STUDENT is " in told) is named


MOODLE_HEADINGS = {
    "Identifier,Full name,Email address,Status,Group,Grade,Maximum grade,Last modified (grade)": "Participant ",
    "ID,Vollständiger Name,E-Mail-Adresse,Status,Gruppe,Bewertung,Bestwertung,Zuletzt geändert": "Teilnehmer/in",
    "ID,フルネーム,メールアドレス,ステータス,グループ,評点,最大評点,最終更新日時 (評点)": "参加者",
}


def worksheet(headings, groups):
    lines = [headings.split(",")]
    for number, (name, group) in enumerate(zip(["Ada Byron", "Bo Li", "Cy Day"], groups or "---", strict=True), 1):
        lines.append([f"{MOODLE_HEADINGS[headings]}{number}", name, f"s{number}@x.org", "ok", group, "", "20.00", "-"])
    return "".join(",".join(line if groups else line[:4] + line[5:]) + "\n" for line in lines)


@pytest.mark.parametrize("headings", MOODLE_HEADINGS)
def test_moodle_in_any_language_with_a_partner_who_handed_in_nothing(upload, headings):
    files = {"Ada Byron_1_assignsubmission_file/a.ipynb": 50}
    rows, pages, told = upload("moodle", worksheet(headings, None), files, partners={"Ada Byron_1": ["s3@x.org"]})
    assert marks(rows, 2) == {1: "10", 3: "10"} and [name.split("_")[1] for name in pages] == ["1", "3"]
    assert told.index("Upload grading worksheet") < told.index("Upload multiple feedback files")


@pytest.mark.parametrize("headings", MOODLE_HEADINGS)
def test_a_moodle_groups_folder_goes_to_its_members_and_never_by_its_number(upload, headings):
    files = {"R amp; D 1_3_assignsubmission_file/a.ipynb": 50, "Renamed_2_assignsubmission_file/a.ipynb": 100}
    used = {"R amp; D 1_3": ["s2@x.org"]}
    rows, pages, told = upload("moodle", worksheet(headings, ["R & D_1", "R & D_1", "Other"]), files, used)
    assert marks(rows, 2) == {1: "10", 2: "10"} and [name.split("_")[1] for name in pages] == ["3"]
    assert "Not found in roster.csv:\n  Renamed_2" in told and "STUDENT" not in told


def test_a_username_that_spells_a_namesakes_name_is_no_group(upload):
    sheet = "ID,Name,Anmeldename,Status,Bewertung,Bestwertung\n"
    sheet += "Teilnehmer/in1,Bo Li,bo.li,ok,,20.00\nTeilnehmer/in2,Bo Li,bo.li2,ok,,20.00\n"
    rows, _, _ = upload("moodle", sheet, {"Bo Li_2_assignsubmission_file/a.ipynb": 50})
    assert marks(rows, 2) == {2: "10"}


def test_a_groups_name_is_found_with_its_accents_decomposed(upload):
    sheet = unicodedata.normalize("NFD", worksheet(next(iter(MOODLE_HEADINGS)), ["Équipe", "Équipe", "Other"]))
    rows, _, _ = upload("moodle", sheet, {"Équipe_3_assignsubmission_file/a.ipynb": 50})
    assert marks(rows, 2) == {1: "10", 2: "10"}


def test_without_a_group_column_a_number_is_trusted_only_beside_a_students_name(upload):
    folders = ["Blue team_1", "Bo Jones_2", "Participant_3"]
    files = {f"{folder}_assignsubmission_file/a.ipynb": 50 for folder in folders}
    rows, _, told = upload("moodle", worksheet(next(iter(MOODLE_HEADINGS)), None), files)
    assert marks(rows, 2) == {2: "10", 3: "10"} and "Bo Jones_2 (went to Bo Li (2))" in told


def test_a_wholly_new_name_among_students_folders_goes_by_its_number_and_is_named(upload):
    files = {f"{folder}_assignsubmission_file/a.ipynb": 50 for folder in ("Ada Byron_1", "李波_2")}
    rows, _, told = upload("moodle", worksheet(next(iter(MOODLE_HEADINGS)), None), files)
    assert marks(rows, 2) == {1: "10", 2: "10"} and "李波_2 (went to Bo Li (2))" in told


def test_moodles_default_group_and_an_older_moodles_copy_for_each_member(upload):
    files = {"Default group_assignsubmission_file/a.ipynb": 50, "Blue-Bo Li_2_assignsubmission_file_/a.ipynb": 100}
    rows, _, _ = upload("moodle", worksheet(next(iter(MOODLE_HEADINGS)), ["Default group", "Blue", "Blue"]), files)
    assert marks(rows, 2) == {1: "10", 2: "20"}


def test_no_feedback_goes_under_a_number_that_moodle_could_take_for_a_groups(upload):
    rows, pages, told = upload("moodle", worksheet(next(iter(MOODLE_HEADINGS)), "ABC"), {"s1@x.org.ipynb": 50})
    assert marks(rows, 2) == {1: "10"} and not pages and "send it yourself" in told


@pytest.mark.parametrize(
    ("lms", "gradebook", "expected"),
    [
        (
            "canvas",
            "LastName,FirstName,ID,SIS User ID,SIS Login ID,Root Account,Section,Notes,Midterm (6),Lab 1 (7),Total\n"
            "Points Possible,,,,,,,,80,50,\nLi,Bo,1,s1,bo,x,A,ill,61,,70\nDay,Cy,2,s2,cy,x,A,,62,44,70\n",
            "LastName,FirstName,ID,SIS User ID,SIS Login ID,Root Account,Section,Lab 1 (7)\n"
            "Points Possible,,,,,,,50\nLi,Bo,1,s1,bo,x,A,46.5\n",
        ),
        (
            "moodle",
            "Identifier;Full name;Username;Grade;Maximum grade;Last modified (grade);Feedback comments\n"
            "Participant 1;Li, Bo;bo;;50,00;-;old words\nParticipant 2;Cy;cy;44,00;50,00;-;\n",
            'Identifier,Full name,Grade,Last modified (grade)\nParticipant 1,"Li, Bo",46.5,-\n',
        ),
        (
            "moodle",
            "ID;Name;Anmeldename;Status;Bewertung;Bestwertung;Änderbar;Zuletzt geändert;Feedback als Kommentar\n"
            "Teilnehmer/in1;Bo;bo;ok;3,50;50,00;Ja;Samstag, 3. Oktober 2026, 23:59;1 von 2 in Teil 3\n"
            "Teilnehmer/in2;Cy;cy;ok;;50,00;Ja;-;\n",
            'ID,Name,Bewertung,Zuletzt geändert\nTeilnehmer/in1,Bo,46.5,"Samstag, 3. Oktober 2026, 23:59"\n',
        ),
        (
            "blackboard",
            "Nachname,Vorname,Benutzername,Zugriff,Test [Punkte: 80 Note] |6,Lab 1 [Punkte: 50 Note] |7,Feedback\n"
            "Li,Bo,bo,,61,,alt\nDay,Cy,cy,,62,44,\n",
            "Nachname,Vorname,Benutzername,Lab 1 [Punkte: 50 Note] |7\nLi,Bo,bo,46.5\n",
        ),
        (
            "brightspace",
            "Username,Last Name,Midterm Points Grade,Lab 1 Points Grade <Numeric MaxPoints:50>,End-of-Line Indicator\n"
            "#bo,Li,61,,#\n#cy,Day,62,44,#\n",
            "Username,Lab 1 Points Grade <Numeric MaxPoints:50>,End-of-Line Indicator\n#bo,46.5,#\n",
        ),
    ],
)
def test_the_upload_holds_nothing_that_could_undo_a_newer_mark_or_comment(upload, lms, gradebook, expected):
    rows, _, _ = upload(lms, gradebook, {"bo.ipynb": 93})
    assert rows == list(csv.reader(expected.splitlines()))


BLACKBOARD = [
    [
        "Last Name",
        "First Name",
        "Username",
        "Student ID",
        "Lab 1 [Total Pts: 50 Score] |77",
        "Total [Total Pts: up to 50 Score] |1",
    ],
    ["Byron", "Ada", "20241049", "bl2", "Needs Grading", ""],
    ["Li", "Bo", "BL2", "7", "", ""],
    ["Day", "Cy", "cd3", "8", "", ""],
]


def test_blackboard_from_its_tab_separated_file(upload, tmp_path):
    gradebook = "".join("\t".join(row) + "\r\n" for row in BLACKBOARD).encode("utf-16")
    totals = {"20241049": 90, "bl2": 80, "Group 1": 70}
    files = {f"Lab_1_{user}_attempt_2026-10-03-23-59-01_lab.ipynb": total for user, total in totals.items()}
    rows, pages, told = upload("blackboard", gradebook, files)
    assert rows == [BLACKBOARD[0][:5], [*BLACKBOARD[1][:4], "45"], [*BLACKBOARD[2][:4], "40"]]
    assert list(pages) == ["20241049.html", "bl2.html"]
    assert "Upload Gradebook (Ultra)" in told and "Work Offline, Upload (Original)" in told
    assert "groups.csv):\n  Group 1" in told and "replaced" not in told
    assert (tmp_path / "up.csv").read_text(encoding="utf-8").startswith('"Last Name","First Name"')


def test_a_blackboard_column_that_is_not_in_points_is_refused(upload):
    with pytest.raises(LabError, match="graded in points"):
        upload("blackboard", "Username,Lab 1 [Total Pts: 50 Percentage] |77\nada,\n", {"ada.ipynb": 9})


def test_brightspace_goes_by_name_and_never_guesses_between_namesakes(upload):
    gradebook = "OrgDefinedId,Username,Last Name,First Name,Lab 1 Points Grade <Numeric MaxPoints:50 Weight:10>\n"
    gradebook += (
        "#0071,#ab1,O'Byron,Ada,\n#2,#bl2,Li,Bo,\n#3,#bl3,Li,Bo,\n#4,#cd4,Day,Cy,\n#5,#cd5,Day,Cy,\n#9,#x,E,F,\n"
    )
    totals = {"4-7 - Ada OByron": 90, "5-7 - Bo Li": 80, "6-7 - Cy Day": 70, "9-7 - Group 1": 60}
    files = {f"{start} - Oct 3, 2026 1159 PM/lab.ipynb": total for start, total in totals.items()}
    rows, pages, told = upload("brightspace", gradebook, files, {"Bo Li_5": ["bl3"]})
    assert rows[1:] == [["#0071", "#ab1", "45", "#"], ["#3", "#bl3", "40", "#"]]
    assert rows[0][-1] == "End-of-Line Indicator"
    assert list(pages) == [name.replace("lab.ipynb", "feedback.html") for name in list(files)[:2]]
    assert "left out:\n  Cy Day_6" in told and "groups.csv):\n  Group 1_9" in told and "Bo Li_5 (went to" in told
