"""The command that writes the grades and the feedback for the LMS."""

from pathlib import Path

from biasgrade.folder.flags import DOUBTS
from biasgrade.folder.graded import Folder
from biasgrade.folder.grades import Grade
from biasgrade.folder.marks import QUIZ
from biasgrade.receiving.lms.shapes import points_in
from biasgrade.reporting.publish import publish
from biasgrade.reporting.roster import read_roster
from biasgrade.reporting.upload import Entry, write_upload
from biaslab.errors import LabError

OWN_FILES = ("grades.csv", "changes.csv", "adjustments.csv", "groups.csv")


def export(
    folder: Folder, lms: str, roster_file: Path, out: Path, column: str | None = None, missing: str | None = None
) -> list[str]:
    """Write `out`, and the feedback zip beside it. Return what to tell the user.

    `missing` is "zero" or "hold". The folder remembers it, and the column's maximum, which the feedback then follows.
    """
    if out.suffix.lower() != ".csv" or (out.exists() and roster_file.exists() and out.samefile(roster_file)):
        raise LabError("Give --out a new name that ends in .csv, so that your own export stays as it is.")
    if out.resolve().parent == folder.path and out.name.lower() in OWN_FILES:
        raise LabError(f"{out.name} in that folder is the grader's own. Give --out another name.")
    roster = read_roster(roster_file, lms)
    with folder.writing():
        labs = [scheme.name for scheme in folder.schemes]
        target = roster.grade_column(column, labs, folder.facts.get("title"))
        folder.remember(gradebook_points=points_in(roster.maximum(target)))
        if missing:
            folder.remember(missing=missing)
        # A group that groups.csv alone knows of may have its work here under other names.
        grades = [one for one in publish(folder) if one.handed_in]
        entries = [_entry(folder, grade) for grade in grades]
        lines = write_upload(entries, folder.points, roster, target, out)
    if zeroed := [one for one in grades if one.missing_is_zero and any(lab.missing for lab in one.labs)]:
        names = [f"{one.record.student} ({one.status_words})" for one in zeroed]
        lines.insert(0, "\n  ".join(["A missing lab counts as 0 for:", *names]))
    return lines


def _entry(folder: Folder, grade: Grade) -> Entry:
    why = []
    for lab in grade.labs:
        if lab.missing and not grade.missing_is_zero:
            why.append(lab.named(f"{lab.record.status}, which counts as 0 only with --missing zero"))
        elif lab.out_of_range:
            why.append(lab.named(f"the mark for {', '.join(lab.out_of_range)} is out of range"))
        elif lab.total is None and not lab.missing:
            why.append(lab.named(", ".join(lab.unmarked) or lab.record.status_words))
    if grade.quiz_points and grade.quiz_score is None:
        why.append(QUIZ)
    names_used = [lab.record.name_used for lab in grade.labs]
    page = folder.feedback(grade.record)
    is_doubtful = any(flag.kind in DOUBTS for flag in grade.flags)
    return Entry(grade.record, grade.total, "; ".join(why), is_doubtful, page, names_used, grade.partners)
