"""Bring all that people read up to date: formgrader, the change log, the feedback, the report and grades.csv."""

from biasgrade.folder.files import digest
from biasgrade.folder.flags import Kind
from biasgrade.folder.graded import Folder
from biasgrade.folder.grades import Grade
from biasgrade.marking.formgrader import show
from biasgrade.marking.results import flag_like_work, hand_ins, results
from biasgrade.reporting.changes import write_changes
from biasgrade.reporting.feedback import write_feedback
from biasgrade.reporting.grades_csv import write_grades
from biasgrade.reporting.report import summary, write_report

SHOWN_FACTS = ("title", "gradebook_points", "confined", "missing", "quiz_points")


def publish(folder: Folder) -> list[Grade]:
    with folder.writing():
        grades = results(folder)
        _write_all(folder, grades)
    return grades


def publish_if_changed(folder: Folder) -> str:
    """Return the summary. A large class's pages take far longer to write than to find unchanged."""
    with folder.writing():
        grades = results(folder)
        if folder.facts.get("published") != _state(folder, grades):
            _write_all(folder, grades)
    return str(folder.facts["summary"])


def _write_all(folder: Folder, grades: list[Grade]) -> None:
    write_changes(folder, grades)
    likenesses = [flag_like_work(counted) for counted in hand_ins(grades)]
    show(folder, grades)
    for grade in grades:
        write_feedback(folder, grade)
    write_report(folder, grades, likenesses)
    write_grades(folder, grades)
    folder.remember(published=_state(folder, grades), summary=summary(grades))


def _state(folder: Folder, grades: list[Grade]) -> str:
    """A digest of all that the pages rest on, and of the times at which they were written."""
    work = [(grade.record.student, grade.adjustments, [lab.record.to_json() for lab in grade.labs]) for grade in grades]
    flags = [[flag for flag in grade.flags if flag.kind is not Kind.ALIKE] for grade in grades]
    files = [folder.path / name for name in ("grades.csv", "changes.csv", "report.html")]
    files += [folder.gradebook, *(folder.feedback(grade.record) for grade in grades)]
    times = [file.exists() and file.stat().st_mtime_ns for file in files]
    settings = [folder.facts.get(name) for name in SHOWN_FACTS] + [scheme.to_json() for scheme in folder.schemes]
    return digest(repr([len(folder.marks.rows), settings, work, flags, times]))
