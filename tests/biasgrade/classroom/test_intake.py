from datetime import datetime

import pytest
from support import (
    HandIn,
    command,
    grades,
    small_release,
    small_scheme,
    write_files,
    zipped,
)

from biasgrade.folder.files import safe_id
from biasgrade.folder.record import Record
from biasgrade.receiving.intake import describe, open_download
from biasgrade.receiving.names import goes_by
from biasgrade.receiving.notebook import normalise
from biasgrade.receiving.recognise import Contents, recognise
from biasgrade.receiving.take_in import Register
from biasgrade.scoring.assess import writing_in
from biaslab import LabError


def download(tmp_path, files, as_zip=True, **options):
    files = files if isinstance(files, dict) else dict.fromkeys(files, "x")
    if as_zip:
        source = write_files(tmp_path, {"download.zip": zipped(files)}) / "download.zip"
    else:
        source = write_files(tmp_path / "in", files)
    with open_download(source, **options) as found:
        return found


def students(tmp_path, names, as_zip=True, **options):
    found = download(tmp_path, names, as_zip, **options)
    return {one.student: (one.lms, one.lms_id, one.late, len(one.files)) for one in found}


def file_counts(found):
    return {one.student: len(one.files) for one in found}


@pytest.mark.parametrize("as_zip", [True, False])
def test_canvas(tmp_path, as_zip):
    names = ["doejane_11_901_lab_1_2.ipynb", "doejane_11_955_lab-1.ipynb", "doejane_LATE_12_902_01_ner.ipynb"]
    names += [
        "王秀英_13_link.html",
        "anon_a1B2c_904_x.ipynb",
        "LATE_anon_12345_905_x.ipynb",
        "van_der_berg_14_906_x.zip",
    ]
    assert students(tmp_path, names, as_zip) == {
        "doejane_11": ("canvas", "11", False, 2),
        "doejane_12": ("canvas", "12", True, 1),
        "王秀英_13": ("canvas", "13", False, 1),
        "anon_a1B2c": ("canvas", "anon_a1B2c", False, 1),
        "anon_12345": ("canvas", "anon_12345", True, 1),
        "van_der_berg_14": ("canvas", "14", False, 1),
    }


def test_moodle(tmp_path):
    names = ["José Núñez_7_assignsubmission_file/a.ipynb", "José Núñez_8_assignsubmission_file_/a.ipynb"]
    names += ["Анна К_9_assignsubmission_file_lab_1_2_x.ipynb", "Анна К_9_assignsubmission_onlinetext/onlinetext.html"]
    assert students(tmp_path, [f"course/{name}" for name in names]) == {
        "José Núñez_7": ("moodle", "7", False, 1),
        "José Núñez_8": ("moodle", "8", False, 1),
        "Анна К_9": ("moodle", "9", False, 2),
    }


def test_plain_names_that_look_like_canvas_are_not_merged(tmp_path):
    names = ["s_1_01_ner.ipynb", "s_2_01_ner.ipynb", "j.r.doe.ipynb", "J.R.Doe.ipynb", ".DS_Store"]
    found = students(tmp_path, [f"class/{name}" for name in names])
    assert set(found) == {"s_1_01_ner", "s_2_01_ner", "j.r.doe", "J.R.Doe"}


@pytest.mark.parametrize("as_zip", [True, False])
@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("late/ada.ipynb bo.ipynb", {"ada": 1, "bo": 1}),
        ("late/ada.ipynb late/cy.ipynb ada.ipynb", {"ada": 2, "cy": 1}),
        ("Late_work/ada/lab1.ipynb bo/lab1.ipynb", {"ada": 1, "bo": 1}),
        ("section_A/ada.ipynb section_B/bo.ipynb", {"ada": 1, "bo": 1}),
        ("lab1/ada.ipynb lab2/ada.ipynb lab1/bo.ipynb", {"ada": 2, "bo": 1}),
        ("submissions/ada.ipynb", {"ada": 1}),
        ("late/lab1.ipynb bo.ipynb", {"late": 1, "bo": 1}),
        ("ada/lab1.ipynb ada/notes.txt", {"ada": 2}),
        ("ada/lab1.ipynb ada/lab2.ipynb", {"ada": 2}),
        ("ada/01_ner_gender_bias.ipynb ada/02_job_recommendations.ipynb ada/figure.png", {"ada": 3}),
        ("ada/ada_final.ipynb ada/Untitled1.ipynb bo.ipynb", {"ada": 2, "bo": 1}),
        ("ada_lab1.ipynb ada_lab2.ipynb bo_lab1.ipynb", {"ada": 2, "bo": 1}),
        ("Lab1-ada.ipynb lab2-Ada.ipynb", {"ada": 2}),
        ("AdaLab1.ipynb AdaLab2.ipynb", {"Ada": 2}),
        ("ada_01_ner_gender_bias.ipynb ada_02_job_recommendations.ipynb", {"ada": 2}),
        ("ada_lab1.ipynb bo_lab1.ipynb", {"ada_lab1": 1, "bo_lab1": 1}),
        ("ada_2026_10_x.ipynb bo_2026_11_x.ipynb", {"ada_2026_10_x": 1, "bo_2026_11_x": 1}),
        ("ada/lab_1_2_x.ipynb bo/lab_1_2_x.ipynb", {"ada": 1, "bo": 1}),
        ("ada/hw_2026_10_a.zip bo/hw_2026_11_b.zip", {"ada": 1, "bo": 1}),
        ("ada/00_primer.ipynb ada/lab1.ipynb bo.ipynb", {"ada": 2, "bo": 1}),
        ("ada_lab1.zip ada_lab2.ipynb bo.zip", {"ada": 2, "bo": 1}),
        ("ada_4711_1_x.ipynb bo_4712_1_x.ipynb", {"ada_4711_1_x": 1, "bo_4712_1_x": 1}),
    ],
)
def test_a_plain_folder(tmp_path, names, expected, as_zip):
    found = download(tmp_path, names.split(), as_zip)
    assert file_counts(found) == expected
    assert describe(found).startswith("Read as a plain folder")


def test_a_zip_of_one_students_labs_is_named_after_the_zip(tmp_path):
    assert file_counts(download(tmp_path, ["lab1.ipynb", "lab2.ipynb", "notes.txt"])) == {"download": 3}


@pytest.mark.parametrize("names", ["tardy/ada.ipynb bo.ipynb", "tardy/ada.ipynb tardy/cy.ipynb bo/lab.ipynb"])
def test_a_subfolder_that_may_be_no_student_is_a_question(tmp_path, names):
    with pytest.raises(LabError, match="Is tardy a student"):
        download(tmp_path, names.split())
    for answer in ({"lms": "folder"}, {"known": {"tardy"}}):
        found = download(tmp_path, names.split(), **answer)
        assert set(file_counts(found)) == {"tardy", "bo"} and "taken for one student, tardy" in describe(found)


def test_a_student_may_call_the_notebook_of_each_lab_anything(tmp_path):
    names = ["ada/bert.ipynb", "ada/passport.ipynb", "bo/lab.ipynb"]
    found = download(tmp_path, names, labs=2)
    assert file_counts(found) == {"ada": 2, "bo": 1} and "taken for one student, ada" in describe(found)
    with pytest.raises(LabError, match="Is ada a student"):
        download(tmp_path, names, labs=1)


@pytest.mark.parametrize(
    "names",
    [
        ("ada", "ada (1)"),
        ("Ada", "ada"),
        ("ada1", "ada2"),
        ("01_ada", "02_ada"),
        ("jobs_ada", "ner_ada"),
        ("ada_one", "ada_two"),
        ("AdaByron_lab1", "ada_byron_lab2"),
        ("Byron Ada Lab 2", "ada_byron_lab1"),
        ("ada_final", "ada_jobs", "ada_ner", "ada_report"),
    ],
)
def test_names_that_may_be_one_students_are_named(tmp_path, names):
    others = [*(f"student_{n}.ipynb" for n in range(5)), "jd1234.ipynb", "jd5678.ipynb"]
    told = describe(download(tmp_path, [*(f"{name}.ipynb" for name in names), *others]))
    assert f"different students: {', '.join(names)}." in told


@pytest.mark.parametrize(
    ("names", "says"),
    [
        ("section_A/sam.ipynb section_B/sam.ipynb", "sam is in section_A/ and section_B/"),
        ("late.zip ada.ipynb", "a student each: late."),
        ("submissions.zip", "a student each: submissions."),
        ("lab1_final.ipynb lab2_final.ipynb ada.ipynb", "a student each: final."),
    ],
)
def test_a_student_who_may_be_several_is_named(tmp_path, names, says):
    assert says in describe(download(tmp_path, names.split()))


@pytest.mark.parametrize(
    "forms",
    [
        ("{name}_{n}_90{n}1_lab1.ipynb", "{name}_{n}_90{n}2_2_lab.zip"),
        ("{name}_{n}_assignsubmission_file/lab1.ipynb", "{name}_{n}_assignsubmission_file/lab_1_2_x.zip"),
        ("HW_{name}_attempt_2026-10-03-23-59-01_lab1.ipynb", "HW_{name}_attempt_2026-10-04-09-00-00_lab2.zip"),
        ("Lab 1_{name}_attempt_2026-10-03-23-59-01_a.ipynb", "Lab 2_{name}_attempt_2026-10-04-09-00-00_a.ipynb"),
        ("{n}-7 - {name} - Oct 3, 2026 1159 PM/lab1.ipynb", "{n}-7 - {name} - Oct 4, 2026 900 AM/lab2.zip"),
    ],
)
def test_two_parts_are_one_students_in_every_lms(tmp_path, forms):
    found = download(tmp_path, [form.format(name=name, n=n) for form in forms for name, n in [("ada", 11), ("bo", 12)]])
    assert [(one.student.split("_")[0], len(one.files)) for one in found] == [("ada", 2), ("bo", 2)]


@pytest.mark.parametrize(
    ("names", "users"),
    [
        ("ada_101_9001_lab.ipynb bo_102_9001_lab.ipynb", ["101", "102"]),
        ("team_1_101_9001_lab.ipynb", ["101"]),
        ("team_1_LATE_101_9001_lab.ipynb team_2_102_link.html", ["101", "102"]),
        ("7_101_9001_lab.ipynb", ["101"]),
        ("team_2026_101_9001_lab.ipynb zoe_102_9002_lab.ipynb", ["101", "102"]),
        ("ada_101_9001_20241049_lab.ipynb", ["101"]),
        ("ada_11_901_2026_lab.ipynb bo_12_902_lab.ipynb", ["11", "12"]),
        ("ada_11_901_1_lab.ipynb", ["11"]),
        ("smithjane_101_9001_lab.ipynb jonesjane_101_9500_lab.ipynb", ["101"]),
    ],
)
def test_canvas_users(tmp_path, names, users):
    found = download(tmp_path, names.split())
    assert [(one.lms, one.lms_id) for one in found] == [("canvas", user) for user in users]


def test_what_is_guessed_or_added_by_hand_is_named(tmp_path):
    told = describe(download(tmp_path, ["all/team_1_101_9001_lab.ipynb", "all/ada.ipynb"]))
    assert "Canvas's download, with 2" in told and "taken for user 101" in told and "ada has no name" in told


@pytest.mark.parametrize(
    ("earlier", "later", "student"),
    [
        (Record("r", "smithjane_101", "canvas", "101", 9001), "jonesjane_101_9500_x.ipynb", "jonesjane_101"),
        (Record("r", "A B_5", "brightspace", "5"), "5-7 - A C - Oct 3, 2026 1159 PM/x.ipynb", "A C_5"),
        (Record("r", "Ada", "blackboard", "ada"), "L_ada_attempt_2026-10-03-23-59-01_x.ipynb", "ada"),
        (Record("r", "ada"), "ada_lab2.ipynb", "ada"),
    ],
)
def test_a_student_is_known_again_under_another_name(tmp_path, capsys, earlier, later, student):
    (one,) = download(tmp_path, [later])
    assert Register([earlier]).record_for(one) is earlier and one.student == student
    assert f"taken for {earlier.student}" in capsys.readouterr().out


@pytest.mark.parametrize("later", ["Ada Byron_57_assignsubmission_file/a.ipynb", "byron_ada_lab2.ipynb"])
def test_a_new_student_with_an_earlier_ones_name_is_named(tmp_path, capsys, later):
    earlier = Record("r", "Ada Byron_1", "moodle", "1")
    assert Register([earlier]).record_for(*download(tmp_path, [later])) is not earlier
    assert "a new student, and not for Ada Byron_1" in capsys.readouterr().out


def test_an_anonymous_group_keeps_its_two_records(tmp_path):
    register = Register([Record(name, name, "canvas", name, 901) for name in ("anon_a", "anon_b")])
    shown = download(tmp_path, ["ada_1_901_x.ipynb", "bo_2_901_x.ipynb", "cy_3_902_x.ipynb"])
    assert [register.record_for(one).id for one in shown] == ["anon_a", "anon_b", "cy_3"]


def attempt(user, time="2026-10-03-23-59-01", title="Lab_1", word="attempt", content="x"):
    start = f"{title}_{user}_{word}_{time}"
    return {f"{start}_lab.ipynb": content, f"{start}.txt": f"Name: Ada (Countess) Byron ({user})\nAssignment: {title}"}


@pytest.mark.parametrize("users", [["20241049"], ["20241049", "20241050"], ["a_smith", "a_jones"], ["j.doe@x.org"]])
@pytest.mark.parametrize("word", ["attempt", "poging"])
def test_blackboard(tmp_path, users, word):
    files = {name: text for user in users for name, text in attempt(user, word=word).items()}
    assert students(tmp_path, files) == {user: ("blackboard", user, False, 2) for user in users}


def test_blackboard_without_receipts(tmp_path):
    found = download(tmp_path, [min(attempt(user), key=lambda name: -len(name)) for user in ("jane_doe", "john_doe")])
    assert list(file_counts(found)) == ["jane_doe", "john_doe"] and "'Lab_1_' was taken" in describe(found)


@pytest.mark.parametrize("joint", ["/", " - "])
def test_brightspace(tmp_path, joint):
    uploads = ["123456-78901 - Ada Byron - Oct 3, 2026 1159 PM", "123456-78901 - Ada Byron - Oct 4, 2026 901 AM"]
    uploads += ["123457-78901 - Ada Byron - Oct 3, 2026 1159 PM", "9-78901 - Jo Day-Lee - 3 October 2026 2359"]
    found = download(tmp_path, ["index.html", *(f"{upload}{joint}lab.ipynb" for upload in uploads)])
    assert file_counts(found) == {"Ada Byron_123456": 2, "Ada Byron_123457": 1, "Jo Day-Lee_9": 1}
    assert describe(found) == "Read as Brightspace's download, with 3 hand-ins. If it is not, use --from."
    assert found[0].upload == uploads[1]
    assert found[1].files[0].modified == found[2].files[0].modified == datetime(2026, 10, 3, 23, 59).timestamp()
    assert found[1].files[0].attachment != found[2].files[0].attachment


def test_a_date_that_cannot_be_read_is_named(tmp_path):
    assert "order is not known" in describe(download(tmp_path, ["5-7 - Ada Byron - 3 oktober 2026 2359/lab.ipynb"]))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("5-7 - A B - Sep 30, 2026 1159 PM/", "5-7 - A B - Oct 1, 2026 1201 AM/"),
        ("5-7 - A B - Oct 1, 2026 1259 AM/", "5-7 - A B - Oct 1, 2026 100 AM/"),
        ("5-7 - A B - Oct 1, 2026 959 AM/", "5-7 - A B - Oct 1, 2026 1201 PM/"),
        ("L_ab_attempt_2026-10-03-23-59-01_", "L_ab_attempt_2026-10-04-00-00-00_"),
    ],
)
def test_the_newest_attempt_counts_even_zipped_and_less_finished(tmp_path, old, new):
    newest = zipped({"x.ipynb": HandIn().after("setup", "raise NotImplementedError('new')").text})
    with open_download(write_files(tmp_path, {f"{new}x.zip": newest, f"{old}x.ipynb": HandIn()})) as (one,):
        assert "raise NotImplementedError('new')" in [
            cell.source for cell in recognise(Contents(one.files), small_scheme()).notebook.cells
        ]


def test_from_overrules_the_guess(tmp_path):
    assert list(students(tmp_path, ["ada_7_901_x.ipynb"], lms="folder")) == ["ada_7_901_x"]
    assert list(students(tmp_path, ["ada_7_1_x.ipynb", "bo_8_1_x.ipynb"], lms="canvas")) == ["ada_7", "bo_8"]
    with pytest.raises(LabError, match="as in Moodle's download"):
        students(tmp_path, ["ada.ipynb"], lms="moodle")


def test_the_command_says_what_it_took(tmp_path):
    write_files(tmp_path / "in", {"ada_7_901_x.pdf": b"%PDF"})
    options = ["--out", tmp_path / "out", "--from", "Folder", "--release", small_release().file]
    told = command("biasgrade.cli", "grade", "1", tmp_path / "in", *options)
    assert "Read as a plain folder" in told and list(grades(tmp_path / "out")) == ["ada_7_901_x"]


def test_ids_are_distinct_and_safe_on_every_system():
    taken = set()
    for name in [
        "ann",
        "Ann",
        "a/b",
        "a:b",
        "a_b",
        "..",
        "é" * 300,
        "é" * 301,
        "秀英",
        "𠮷" * 99,
        'a?*"<>|\\\t',
        "b. ",
    ]:
        made = safe_id(name, taken)
        assert made.casefold() not in taken and made == made.strip(". ") and not set(made) & set('<>:"/\\|?*\t')
        assert len(made) < 60 and len(made.encode()) < 220
        taken.add(made.casefold())
    assert {"ann", "秀英"} <= taken
    assert all(safe_id(device, set()).startswith("_") for device in ["CON", "nul.txt", "com1", "LPT² .x", "CONIN$"])


def test_the_newest_canvas_upload_counts(tmp_path):
    old, new = (HandIn().after("setup", age) for age in ("old", "new"))
    files = {"a_1_900_x.ipynb": old, "a_1_1000_x.ipynb": new}
    with open_download(write_files(tmp_path, files)) as (one,):
        found = recognise(Contents(one.files), small_scheme())
    assert "new" in [cell.source for cell in found.notebook.cells]
    assert list(map(str, found.flags)) == ["2 notebooks of this lab; graded x.ipynb"]


def test_a_link_out_of_the_folder_is_not_followed(tmp_path):
    write_files(tmp_path, {"private.ipynb": HandIn(), "in/bo/.keep": ""})
    (tmp_path / "in/ann.ipynb").symlink_to(tmp_path / "private.ipynb")
    with open_download(tmp_path / "in") as found:
        assert {one.student: recognise(Contents(one.files), small_scheme()).problem[:10] for one in found} == {
            "ann": "empty file",
            "bo": "empty file",
        }


@pytest.mark.parametrize(
    ("name", "says"), [("missing", "does not exist"), ("cut.zip", "not a whole zip"), ("none", "no files")]
)
def test_a_bad_download_is_named(tmp_path, name, says):
    write_files(tmp_path, {"cut.zip": b"PK\3\4", "none/.DS_Store": ""})
    with pytest.raises(LabError, match=says), open_download(tmp_path / name):
        pass


def test_answers_in_odd_places():
    hand_in = HandIn().delete("is_there_a_gap", "over_the_years-question").set("across_templates", "")
    hand_in.cell("is_there_a_gap-question").source += "\n\nTyped under the question."
    hand_in.after("across_templates", "# Written as\n# a comment.")
    found = {
        name: answer.text for name, answer in writing_in(normalise(hand_in.notebook), small_scheme()).answers.items()
    }
    assert found["is_there_a_gap"] == "Typed under the question."
    assert found["over_the_years"] == "My own view of over_the_years."
    assert found["across_templates"] == "Written as\na comment."


@pytest.mark.parametrize(
    ("code", "answer", "stray"),
    [
        ("The gap is small, and it's not certain.", "The gap is small, and it's not certain.", False),
        ('"""The gap is small."""', "The gap is small.", False),
        ("print(f'The gap is {gap}.')", "", True),
    ],
)
def test_an_answer_in_a_code_cell_is_no_blank(code, answer, stray):
    hand_in = HandIn().set("is_there_a_gap", "").after("is_there_a_gap", code)
    writing = writing_in(normalise(hand_in.notebook), small_scheme())
    assert (writing.answers["is_there_a_gap"].text, writing.stray) == (answer, stray)


def test_an_id_with_its_digits_in_another_order_is_someone_elses():
    assert goes_by("adabyron", "byronada", []) and goes_by("s1001", "s1001", [])
    assert not goes_by("s1010", "s1001", ["s1001"])
