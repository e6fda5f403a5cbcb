"""The command that writes each student a page of questions on their own hand-in, with a key and a marking sheet."""

import time

from tqdm import tqdm

from biasgrade.commands.which_release import release_of_folder
from biasgrade.folder.flags import Flag, counted
from biasgrade.folder.graded import Folder
from biasgrade.folder.grades import Grade
from biasgrade.folder.marks import QUIZ, QUIZ_MARKS
from biasgrade.lab.master import lab_named
from biasgrade.lab.release import FOLDER
from biasgrade.marking.results import results
from biasgrade.marking.row_ids import row_id
from biasgrade.receiving.which_lab import EARLIER_KIT
from biasgrade.reporting.pages import render
from biasgrade.reporting.quiz_pages import Page
from biasgrade.scoring.scorer import Scorer, scorer_for
from biaslab.errors import LabError, typed
from biaslab.files import spreadsheet
from biaslab.files.whole import write_whole

SECONDS = 5.0  # for inputs this small, only an endless loop needs more
NO_NOTEBOOK = '{"cells": []}'
WIDTHS = {"student": 30, "mark": 7, "comment": 40, "question": 12, "row id": 24}


def write_quiz(folder: Folder, lab: str | None = None) -> list[str]:
    """On this lab, or else on the assignment's last. Return what to tell the user."""
    names = [scheme.name for scheme in folder.schemes]
    place = names.index(lab_named(lab, names)) if lab else len(names) - 1
    with folder.writing():
        scorer, grades = _confined_scorer(folder), results(folder, adjusted=False)
        if not grades or any(grade.labs[place].record.status.pending for grade in grades):
            raise LabError(f"Some hand-ins wait to be graded. Run {typed('grade')} again first.")
        # A student keeps their place, and so their numbers, when late work is added.
        order = list(dict.fromkeys([*folder.facts.get("quiz_order", []), *(grade.record.id for grade in grades)]))
        folder.remember(quiz_order=order)
        students = tqdm(grades, "Writing", unit="student", disable=None)
        pages = [_page(folder, scorer, grade, place, order.index(grade.record.id)) for grade in students]
        for name in ("pages", "key"):
            html = render(f"quiz_{name}.html", folder, pages=pages, lab=folder.schemes[place])
            write_whole(folder.path / "quiz" / f"{name}.html", html)
        told = [f"Wrote {counted(len(pages), 'page')} to {folder.path / 'quiz/pages.html'}. Beside it is key.html."]
        if supplied := sum(not page.asked["line"] for page in pages):
            told.append(f"{supplied} had no code that could be used, and got the lab's own example.")
        return [*told, _write_sheet(folder, grades)]


def _confined_scorer(folder: Folder) -> Scorer:
    is_earlier_kit = folder.schemes[0].release == EARLIER_KIT
    release = None if is_earlier_kit else release_of_folder(folder.path)
    if not release or (release.file and "grading/biasgrade/scoring/quiz.py" not in release.files):
        mend = f" To give it this kit's code, which may move marks, run {typed('release')} again with --mend."
        raise LabError(
            f"{folder.path} is of a release that an earlier Bias Lab made. Only a release's own code runs its "
            f"hand-ins, and that one cannot make a quiz. Nothing was changed.{mend if release else ''}"
        )
    scorer = scorer_for(release, [folder.path, FOLDER], SECONDS)
    try:
        scorer.confine()
    except LabError as error:
        if not folder.facts["simulated"]:
            lines = [line for line in str(error).splitlines() if "--unconfined" not in line]  # a quiz has none
            raise LabError("\n".join(lines)) from None
    return scorer


def _page(folder: Folder, scorer: Scorer, grade: Grade, lab: int, place: int) -> Page:
    work = grade.labs[lab]
    if work.graded:
        text = folder.notebook("submitted", work.scheme, work.record).read_text(encoding="utf-8")
        working = [name for name, mark in work.record.exercises.items() if mark["score"]]
        if not isinstance(asked := scorer.quiz(work.scheme.name, text, working, place), Flag):
            return Page(grade.record, asked)
        tqdm.write(f"{grade.record.student}'s code could not be used ({asked}).")
    if isinstance(asked := scorer.quiz(work.scheme.name, NO_NOTEBOOK, [], place), Flag):
        raise LabError(f"{work.scheme.name} gave no quiz ({asked}). Check the install with {typed('demo')}.")
    return Page(grade.record, asked)


def _write_sheet(folder: Folder, grades: list[Grade]) -> str:
    file = folder.path / "sheets" / f"{QUIZ}.xlsx"
    if not folder.quiz_points:
        return "The quiz does not count. To make it, set quiz_points in assignment.toml, and release and grade again."
    if file.exists():
        return f"{file} may hold marks, and is kept. For a new one, merge it and move it away."
    made = time.time_ns() // 10**6
    ids = {one.record.id: row_id(one.record, QUIZ, made, one.quiz.by_hand, QUIZ_MARKS) for one in grades}
    rows = [[one.record.student, "", "", QUIZ, ids[one.record.id]] for one in grades]
    how_to = f"Fill in `mark` (0 to {QUIZ_MARKS}), or 0 for an absence. It is scaled to {folder.quiz_points:g} points."
    spreadsheet.write_table(file, [how_to], WIDTHS, rows)
    return f"Put the marks in {file}, and run {typed('merge')}."
