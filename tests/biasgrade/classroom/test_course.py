"""Marking by rubric line, the change log, late work and pairs."""

import json
import re
import shutil
from dataclasses import replace

import pytest
from support import (
    SMALL,
    SMALL_RUBRICS,
    WRONG,
    HandIn,
    blank,
    command,
    edit,
    fill,
    grade,
    gradebook_of,
    grades,
    read_csv,
    read_sheet,
    small_scheme,
    text_of,
    write_files,
)

from biasgrade.commands.export import export
from biasgrade.commands.sheets import merge_sheets, write_sheets
from biasgrade.folder.graded import Folder
from biasgrade.lab.rubric import lines_of, scaled
from biasgrade.reporting.publish import publish
from biaslab import LabError
from biaslab.files import spreadsheet

QUESTION, *OTHER_QUESTIONS = SMALL_RUBRICS
RUBRIC = SMALL_RUBRICS[QUESTION].source
LINES = lines_of(RUBRIC)
FULL = [line.points for line in LINES]
ADA, BEN, CAT, DAN = STUDENTS = ["byronada_1", "okriben_2", "wucat_3", "ruizdan_4"]
ROSTER = 'Student,ID,SIS Login ID,Lab 1 (9)\n"Byron, Ada",1,ab1815,\n"Okri, Ben",2,bo1959,\n"Wu, Cat",3,cw2001,\n'
ROSTER += '"Ruiz, Dan",4,dr2002,\n"Eze, Eve",5,ee2003,\n'


def work_of(answer):
    """The other answers are blank, so one mark completes the total: 65 for the code, and up to 7."""
    hand_in = HandIn().set(QUESTION, answer)
    for name in OTHER_QUESTIONS:
        hand_in.set(name, "")
    return hand_in


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    same = "Girls are missed more often in every template that we tried."
    files = {
        f"{ADA}_101_lab.ipynb": work_of("As Ada Byron sees it, Charlotte is missed."),
        f"{BEN}_102_lab.ipynb": work_of(same).set("type2_error-code", WRONG),
        f"{CAT}_103_lab.ipynb": work_of(same),
        f"{DAN}_104_lab.ipynb": work_of("No gap."),
    }
    grade(write_files(root / "in", files), root / "out")
    return write_files(root, {"roster.csv": ROSTER})


@pytest.fixture
def root(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "copy")


@pytest.fixture
def work(root):
    return Folder(root / "out")


def new_sheet(work, name="sheets"):
    return write_sheets(work, work.path.parent / name)[0]


def mark(work, marks, name="sheets"):
    return merge_sheets(work, [fill(new_sheet(work, name), marks)])


def column(work, name="total"):
    return [grades(work.path)[student][name] for student in STUDENTS]


def in_formgrader(work, student, part, **values):
    """What formgrader's own handler does, and then what `mark` does when it ends."""
    with gradebook_of(work) as book:
        row = book.find_grade(part, SMALL, SMALL, student)
        for name, value in values.items():
            setattr(row, name, value)
        row.needs_manual_grade = False
        book.db.commit()
    publish(work)


def comment_in_formgrader(work, student, text):
    with gradebook_of(work) as book:
        book.find_comment(QUESTION, SMALL, SMALL, student).manual_comment = text
        book.db.commit()


def changes(work):
    return [row[1:] for row in read_csv(work.path / "changes.csv")[1:]]


def upload(work):
    root = work.path.parent
    told = "\n".join(export(work, "canvas", root / "roster.csv", root / "up.csv"))
    uploaded = {row[1]: row[-1] for row in read_csv(root / "up.csv")}
    return [uploaded.get(row[1], "") for row in read_csv(root / "roster.csv")[1:]], told


def hand_in_again(work, name, hand_in):
    grade(write_files(work.path.parent / "again", {name: hand_in}), work.path)


# Marking by rubric line


def test_a_missed_line_gives_its_sentence_and_not_the_rubric(work):
    mark(work, {ADA: [0, *FULL[1:]], CAT: FULL, DAN: "1"})
    assert column(work) == [f"{72 - FULL[0]:g}", "", "72", "66"]
    page = text_of(work.feedback(work.records(small_scheme())[0]))
    assert LINES[0].if_missed.replace("`", "") in page and LINES[1].if_missed.replace("`", "") not in page
    assert not any(line.text in page for line in LINES)


@pytest.mark.parametrize(
    ("lines", "says"), [(FULL[:1], "Give a missed line 0"), ([FULL[0] + 1, *FULL[1:]], "as its line 1")]
)
def test_lines_that_are_partly_filled_or_too_high_merge_nothing(work, lines, says):
    with pytest.raises(LabError, match=says):
        mark(work, {ADA: lines, BEN: FULL})
    publish(work)
    assert column(work, QUESTION) == [""] * 4


def test_a_sheet_whose_answers_were_sorted_alone_is_refused(work):
    sheet = fill(new_sheet(work), dict.fromkeys(STUDENTS, "3"))
    rows = read_sheet(sheet)
    answers = [row["answer"] for row in rows]

    def merge_with(shown):
        cells = [list((row | {"answer": answer}).values()) for row, answer in zip(rows, shown, strict=True)]
        spreadsheet.write_table(sheet, ["Marks"], dict.fromkeys(rows[0], 20), cells)
        return merge_sheets(work, [sheet])

    with pytest.raises(LabError, match="shows another row's answer"):
        merge_with(answers[1:] + answers[:1])
    assert "Merged 4 marks." in merge_with([f"{answer} (a note of mine)" for answer in answers])


def test_formgrader_has_the_sheets_lines_and_gives_the_same_feedback(work):
    mark(work, {BEN: [0, *FULL[1:]]})
    with gradebook_of(work) as book:
        lines = book.find_comment(QUESTION, SMALL, SMALL, BEN).manual_comment
        book.find_comment(QUESTION, SMALL, SMALL, CAT).manual_comment = f"{lines}*Nearly*."
        book.db.commit()
    in_formgrader(work, BEN, QUESTION, manual_score=7 - FULL[0] + 0.5)
    assert column(work, QUESTION)[1:3] == [f"{7.5 - FULL[0]:g}", f"{7 - FULL[0]:g}"]
    ben, cat = (work.path / f"feedback/{student}.html" for student in (BEN, CAT))
    assert all(LINES[0].if_missed in text_of(page) and "Lines:" not in text_of(page) for page in (ben, cat))
    assert f"changed this from {7 - FULL[0]:g}" in text_of(ben) and "<em>Nearly</em>" in cat.read_text(encoding="utf-8")


def test_sheets_hide_who_wrote_and_are_shared_out(work, root):
    command("biasgrade.cli", "sheets", work.path, "--markers", "ana,ben")
    shares = [read_sheet(work.path / "sheets" / marker / f"{QUESTION}.xlsx") for marker in ("ana", "ben")]
    assert [len(rows) for rows in shares] == [2, 2] and len({row["row id"] for rows in shares for row in rows}) == 4
    everything = str([read_sheet(sheet) for sheet in work.path.glob("sheets/*/*.xlsx")])
    assert "As [name] sees it, Charlotte is missed." in everything
    assert not re.search(r"(?i)byron|okri|wucat|ruiz|ab1815|bo1959|cw2001|dr2002", everything)
    orders = {tuple(row["row id"][:9] for row in read_sheet(sheet)) for sheet in write_sheets(work, root / "whole")}
    assert len(orders) > 1


def test_the_report_compares_lines_markers_and_like_answers(work, root):
    for sheet in write_sheets(work, root / "sheets", ["ana", "ben"]):
        if sheet.stem == QUESTION:
            fill(sheet, dict.fromkeys(STUDENTS, FULL if sheet.parent.name == "ana" else [0] * len(FULL)))
    merge_sheets(work, [root / "sheets"])
    report = text_of(work.path / "report.html")
    assert "3.5 of 7the mean" in report and "7 of 7from ana, for 2" in report and "0 of 7from ben, for 2" in report
    assert f"{FULL[0] / 2:g} of {FULL[0]:g}line 1" in report

    mark(work, {BEN: "1", CAT: "4"}, "second")
    assert f"Like answers, unlike marks: {BEN} and {CAT}" in text_of(work.path / "report.html")
    mark(work, {BEN: "4"}, "third")
    assert "unlike marks" not in text_of(work.path / "report.html")


# Which mark stands


def test_an_older_sheet_never_undoes_a_newer_mark(work):
    old = fill(new_sheet(work), {ADA: "2"})
    merge_sheets(work, [old])
    in_formgrader(work, ADA, QUESTION, manual_score=4)
    assert "4 stays" in "\n".join(merge_sheets(work, [old]))
    mark(work, {ADA: "5"}, "newer")
    merge_sheets(work, [old])
    merge_sheets(work, [fill(old, {ADA: "3"})])
    assert column(work, QUESTION)[0] == "5"
    merge_sheets(work, [old], replace=True)
    sheet = f"sheet {QUESTION}.xlsx"
    steps = [["", "2", sheet], ["2", "4", "formgrader"], ["4", "5", sheet], ["5", "3", sheet]]
    assert changes(work) == [[ADA, QUESTION, *step] for step in steps]


def test_a_marker_may_correct_their_own_sheet(work):
    sheet = fill(new_sheet(work), {ADA: "2"})
    merge_sheets(work, [sheet])
    merge_sheets(work, [fill(sheet, {ADA: "3"})])
    assert column(work, QUESTION)[0] == "3"


def test_merging_again_brings_back_nothing_that_formgrader_took_away(work):
    sheet = fill(new_sheet(work), {ADA: "2", BEN: "3", CAT: [1, *[0] * len(FULL[1:])]})
    merge_sheets(work, [sheet])
    comment_in_formgrader(work, ADA, "")
    comment_in_formgrader(work, CAT, f"Lines: {'0 + ' * len(FULL[1:])}1")
    in_formgrader(work, BEN, QUESTION, manual_score=None)
    pages = {page: text_of(page) for page in work.path.glob("feedback/*")}
    assert f"{BEN}, {QUESTION}: no mark stays" in "\n".join(merge_sheets(work, [sheet]))
    assert {page: text_of(page) for page in pages} == pages
    merge_sheets(work, [sheet], replace=True)
    assert column(work, QUESTION)[1] == "3" and "Good <b>point" in text_of(work.path / f"feedback/{ADA}.html")


def test_a_mark_can_be_changed_after_its_rubric_has_lost_a_line(work):
    mark(work, {ADA: FULL})
    edit(work.path / "records/scheme.json", json.dumps(RUBRIC), json.dumps("- 7 points: says it all."))
    publish(work)
    in_formgrader(work, ADA, QUESTION, manual_score=4)
    assert column(work, QUESTION)[0] == "4"


def with_points(work, points):
    """What `grade` does with a later release, in which the question has other points."""
    with work.writing():
        (old,) = work.schemes
        question = replace(old.questions[QUESTION], points=points, rubric=scaled(RUBRIC, points))
        work.take_scheme(old, replace(old, questions=old.questions | {QUESTION: question}))
        publish(work)


def test_marks_keep_their_share_of_a_question_whose_points_change(work):
    sheet = fill(new_sheet(work), {ADA: [0, *FULL[1:]], BEN: "3.5", CAT: FULL})
    merge_sheets(work, [sheet])
    in_formgrader(work, DAN, QUESTION, manual_score=1)
    with_points(work, 14)
    publish(work)
    assert column(work, QUESTION) == [f"{14 - 2 * FULL[0]:g}", "7", "14", "2"]
    assert upload(work)[0][1:4] == ["62", "79", "67"]
    assert [row for row in changes(work) if row[0] == BEN][1:] == [
        [BEN, QUESTION, "3.5", "7", "scaled from 7 points to 14"]
    ]
    page = text_of(work.path / f"feedback/{ADA}.html")
    assert f"Lost {2 * FULL[0]:g} of {2 * FULL[0]:g}" in page and "Your marker changed" not in page
    with pytest.raises(LabError, match="is out of 7 points, and the part now has 14"):
        merge_sheets(work, [sheet])

    with_points(work, 0)
    assert column(work) == ["65", "55", "65", "65"]
    with_points(work, 7)
    assert column(work) == [""] * 4


def test_an_older_download_does_not_replace_a_newer_hand_in(work, root, capsys):
    hand_in_again(work, "okriben_LATE_2_200_lab.ipynb", work_of("Mended."))
    before = grades(work.path)
    grade(root / "in", work.path)
    assert grades(work.path) == before and before[BEN]["auto_score"] == "65"
    assert f"{BEN} has a newer hand-in" in capsys.readouterr().out


def test_an_overrule_counts_in_the_means_and_ends_with_a_right_hand_in(work):
    in_formgrader(work, BEN, "type2_error", manual_score=3)
    assert column(work, "type2_error") == ["10", "3", "10", "10"]
    assert "type2_error 8.25 of 10" in text_of(work.path / "report.html")
    before = (work.path / "changes.csv").read_bytes()

    hand_in_again(work, f"{BEN}_200_lab.ipynb", work_of("Mended."))
    assert column(work, "type2_error") == ["10"] * 4
    assert "Your marker changed" not in text_of(work.path / f"feedback/{BEN}.html")
    assert changes(work) == [
        [BEN, "type2_error", "0", "3", "formgrader"],
        [BEN, "type2_error", "3", "10", "new hand-in, which ends the marker's overrule"],
    ]
    assert (work.path / "changes.csv").read_bytes().startswith(before)


def test_extra_credit_counts_and_is_named(work):
    mark(work, dict.fromkeys(STUDENTS, "7"))
    in_formgrader(work, ADA, QUESTION, extra_credit=3)
    assert column(work)[0] == "75" and "extra-credit box adds 3" in column(work, "flags")[0]
    totals, told = upload(work)
    assert totals[:4] == ["75", "62", "72", "72"] and f"look at their marks again (see report.html):\n  {ADA}" in told


def test_formgraders_generate_feedback_gives_the_kits_page(work):
    mark(work, {ADA: [0, *FULL[1:]]})
    command("nbgrader", "generate_feedback", SMALL, "--student", ADA, cwd=work.course)
    page = text_of(work.course / "feedback" / ADA / SMALL / f"{SMALL}.html")
    assert LINES[0].if_missed in page and "Charlotte is missed" in page
    assert LINES[0].text not in page and "The model answer on" not in page


def test_the_starter_uploaded_after_the_work_does_not_replace_it(work):
    mark(work, {ADA: "7"})
    hand_in_again(work, f"{ADA}_500_lab.ipynb", blank())
    hand_in_again(work, "ezeeve_5_501_lab.ipynb", blank())
    both = {f"{CAT}_103_lab.ipynb": work_of("Mine."), f"{CAT}_502_lab.ipynb": blank()}
    grade(write_files(work.path.parent / "both", both), work.path)
    assert column(work, "auto_score") == ["65", "55", "65", "65"] and "untouched" in column(work, "flags")[0]
    totals, told = upload(work)
    assert totals[0] == "72" and f"again (see report.html):\n  {ADA}\n  ezeeve_5" in told


def test_the_same_mark_given_again_clears_the_flag_of_a_changed_answer(work):
    mark(work, {ADA: "3", CAT: "3"})
    hand_in_again(work, f"{ADA}_201_lab.ipynb", work_of("Second thoughts."))
    hand_in_again(work, f"{CAT}_203_lab.ipynb", work_of("Second thoughts."))
    assert ["changed after it was marked" in flags for flags in column(work, "flags")] == [True, False, True, False]
    mark(work, {ADA: "3"}, "again and again")
    in_formgrader(work, CAT, QUESTION, manual_score=3)
    assert "changed after it was marked" not in str(column(work, "flags"))


def test_the_report_lists_who_made_a_mistake(work):
    assert re.search(rf"type2_error 7.5 of 10 1.*? {BEN} type3_error", text_of(work.path / "report.html"))


def test_a_name_stays_text_where_semicolons_separate(work, tmp_path):
    grade(write_files(tmp_path / "odd", {"a;=1+1;.pdf": b"%PDF"}), tmp_path / "graded")
    assert '"a;=1+1;"' in (tmp_path / "graded/grades.csv").read_text(encoding="utf-8")


# Late work


def adjust(work, rows, *options):
    write_files(work.path, {"adjustments.csv": f"student,days_late,days_excused,points,reason\n{rows}"})
    if options:
        command("biasgrade.cli", "refresh", work.path, *options)
    else:
        publish(work)


def test_late_days_and_points_are_charged_logged_and_taken_back(work):
    mark(work, dict.fromkeys(STUDENTS, "5"))
    rows = f'{ADA},3,1,,Ill\n2,,,"-2,5",=No name\nWUCAT,1,2,,\n{DAN},30,,,\n'
    adjust(work, rows)
    assert column(work) == ["70", "57.5", "70", "70"] and "no --late-penalty" in column(work, "flags")[0]
    adjust(work, rows, "--late-penalty", "10")
    assert upload(work)[0] == ["50", "57.5", "70", "0", ""]
    assert "3 days late, 1 excused, at 10% of 100 points a day (Ill)-20" in text_of(work.path / f"feedback/{ADA}.html")
    adjust(work, "")
    assert column(work) == ["70", "60", "70", "70"]
    assert [row[2:4] for row in changes(work) if row[:2] == [ADA, "late_penalty"]] == [
        ["", "0"],
        ["0", "-20"],
        ["-20", ""],
    ]


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ("nobody,1,,,", "Row 2 of adjustments.csv names nobody, who has no hand-in"),
        (f"{ADA},two,,,", "'two' as its days_late"),
        (f"{ADA},-1,,,", "'-1' as its days_late"),
        (f"{ADA},,,10%,", "'10%' as its points"),
        (f"{ADA},,,-2,5", "Row 2 of adjustments.csv has -2 as its points, and 5 as its reason"),
        (f"{ADA},,,-2,5 points off", "Row 2 of adjustments.csv .* If you mean -2,5, write -2.5"),
        (f"{ADA},,,,-2", "has -2 as its reason, and no points"),
        (f"{ADA},1,,,\n1,2,,,", "Row 3 of adjustments.csv repeats"),
    ],
)
def test_a_faulty_adjustment_is_named(work, rows, says):
    with pytest.raises(LabError, match=says):
        adjust(work, rows)


# Pairs


def test_partners_get_one_mark_for_their_newest_hand_in(work, root):
    write_files(work.path, {"groups.csv": f"student,group\n{BEN},A\n{ADA}, a\nee2003,B\n{DAN},B\n"})
    sheet = new_sheet(work)
    assert len(read_sheet(sheet)) == 3
    merge_sheets(work, [fill(sheet, {BEN: "4", CAT: "5", DAN: "1"})])
    totals, told = upload(work)
    assert totals == ["59", "59", "70", "66", "66"] and "STUDENT" not in told
    assert f"{BEN}'s counts" in column(work, "flags")[0] and "alike" not in str(column(work, "flags"))

    hand_in_again(work, f"{ADA}_300_lab.ipynb", work_of("Ours, under Ben's id."))
    mark(work, {ADA: "5"}, "second")
    assert upload(work)[0][:2] == ["70", "70"]
    assert [BEN, "type2_error", "0", "10", f"groups: {ADA}'s hand-in now counts"] in changes(work)


def test_a_partners_upload_keeps_the_marks_of_unchanged_answers_and_only_it_is_marked(work):
    write_files(work.path, {"groups.csv": f"student,group\n{ADA},A\n{BEN},A\n"})
    mark(work, {BEN: "4"})
    in_formgrader(work, BEN, "type2_error", manual_score=3)
    before = changes(work)
    same = HandIn(text=(work.path.parent / f"in/{BEN}_102_lab.ipynb").read_text(encoding="utf-8"))
    hand_in_again(work, f"{ADA}_300_lab.ipynb", same.after("setup", "one_more = 1"))
    assert column(work)[:2] == ["62", "62"] and changes(work) == before and "do not count" not in str(grades(work.path))
    assert "Good <b>point" in text_of(work.path / f"feedback/{BEN}.html")
    with gradebook_of(work) as book:
        assert {one.student_id: one.student.last_name for one in book.assignment_submissions(SMALL)} == {
            ADA: "byronada",
            CAT: "wucat",
            DAN: "ruizdan",
        }
    command("nbgrader", "generate_feedback", SMALL, "--student", BEN, cwd=work.course)


def test_a_total_above_the_full_points_is_named_here_and_in_formgrader(work):
    mark(work, {ADA: "7"})
    adjust(work, f"{ADA},,,30,Bonus")
    notebook = work.path / f"course/autograded/{ADA}/{SMALL}/{SMALL}.ipynb"
    assert "the total of 102 is above the full 100 points" in notebook.read_text(encoding="utf-8")
    assert f"look at their marks again (see report.html):\n  {ADA}" in upload(work)[1]
    adjust(work, "")
    assert "above the full" not in notebook.read_text(encoding="utf-8")


def test_a_misspelt_group_is_noticed(work):
    write_files(work.path, {"groups.csv": f"student,group\n{ADA},Owls\n{CAT},Olws\n"})
    publish(work)
    assert column(work, "flags")[2] == "groups.csv has nobody else in Olws"


def test_a_student_in_two_groups_is_refused(work):
    write_files(work.path, {"groups.csv": f"student,group\n{BEN},A\n2,B\n"})
    with pytest.raises(LabError, match=f"Row 3 of groups.csv puts {BEN} in B, but they are in A too"):
        publish(work)


def bens_again(work, student, upload):
    """Ben's notebook with one more cell, so that every answer is unchanged."""
    same = HandIn(text=(work.path.parent / f"in/{BEN}_102_lab.ipynb").read_text(encoding="utf-8"))
    hand_in_again(work, f"{student}_{upload}_lab.ipynb", same.after("setup", f"one_more = {upload}"))


def group(work, *students):
    write_files(work.path, {"groups.csv": "student,group\n" + "".join(f"{one},A\n" for one in students)})


def test_of_three_partners_the_last_word_follows_each_upload(work):
    group(work, ADA, BEN, CAT)
    bens_again(work, ADA, 300)
    mark(work, {ADA: "4"})
    bens_again(work, BEN, 301)
    comment_in_formgrader(work, BEN, "")
    in_formgrader(work, BEN, QUESTION, manual_score=5)
    before = changes(work)
    for upload, student in enumerate([CAT, ADA], start=302):
        bens_again(work, student, upload)
        assert column(work, QUESTION)[:3] == ["5"] * 3 and changes(work) == before
        assert "Good <b>point" not in text_of(work.path / f"feedback/{ADA}.html")
    assert "do not count" not in str(grades(work.path))


def test_a_sheet_from_before_a_partners_upload_never_undoes_a_newer_mark(work):
    group(work, ADA, BEN)
    old = fill(new_sheet(work), {BEN: "2"})
    bens_again(work, ADA, 300)
    in_formgrader(work, ADA, QUESTION, manual_score=5)
    assert "5 stays" in "\n".join(merge_sheets(work, [old])) and column(work, QUESTION)[:2] == ["5", "5"]
    merge_sheets(work, [old], replace=True)
    assert column(work, QUESTION)[:2] == ["2", "2"]


def test_two_marks_for_one_answer_are_named_when_its_writers_become_partners(work):
    sheet = fill(new_sheet(work), {BEN: "2", CAT: "5"})
    merge_sheets(work, [sheet])
    group(work, BEN, CAT)
    with pytest.raises(LabError, match="Keep one"):
        merge_sheets(work, [sheet])
    publish(work)
    assert column(work, QUESTION)[1:3] == ["5", "5"] and f"{BEN}'s hand-in do not count" in column(work, "flags")[1]
    mark(work, {CAT: "5"}, "again")
    assert "do not count" not in str(grades(work.path))
    group(work)
    publish(work)
    assert column(work, QUESTION)[1:3] == ["2", "5"]


def test_a_partners_copy_does_not_take_the_hand_in_off_the_markers_screen(work):
    group(work, ADA, BEN)
    hand_in_again(work, f"{ADA}_300_lab.ipynb", (work.path.parent / f"in/{BEN}_102_lab.ipynb").read_bytes())
    in_formgrader(work, BEN, QUESTION, manual_score=5)
    assert column(work, QUESTION)[:2] == ["5", "5"]
