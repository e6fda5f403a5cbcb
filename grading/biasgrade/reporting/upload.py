"""Write the grades as the LMS imports them, and zip the feedback."""

import re
from collections import defaultdict
from pathlib import Path

from biasgrade.folder.files import write_csv, write_zip
from biasgrade.folder.flags import DOUBTS, counted, number
from biasgrade.folder.graded import Folder
from biasgrade.folder.grades import Grade
from biasgrade.folder.marks import QUIZ
from biasgrade.folder.record import Record
from biasgrade.receiving.names import goes_by
from biasgrade.receiving.system import Lms, Person, points_in, system_named
from biasgrade.reporting.feedback import scaled
from biasgrade.reporting.roster import match_students, maximum_of

EXCUSED = ("ex", "exempt", "excused")
NO_GRADE = ("", "-", "needs grading", "in progress")
Notices = dict[str, list[str]]  # what to tell the user: the names under each heading


def write_upload(folder: Folder, grades: list[Grade], roster: Lms, column: int, out: Path) -> list[str]:
    """Return what to tell the user."""
    maximum, points = maximum_of(roster, column), folder.points
    notices: Notices = defaultdict(list)
    pages: dict[str, bytes | Path] = {}
    rows = []
    for grade, person, who in _rows_to_fill(grades, roster, notices):
        old, page = person.row[column].strip(), folder.feedback(grade.record)
        if old.casefold() in EXCUSED:
            notices["Excused in the gradebook, so left as they were"].append(who)
            continue
        if grade.total is None:
            notices["Not yet marked, so left as they were"].append(f"{who} ({_why_no_total(grade)})")
            continue
        person.row[column] = new = spelled_like(scaled(grade.total, points, points_in(maximum)), maximum)
        rows.append(person.row)
        if old.casefold() not in NO_GRADE and points_in(old) != points_in(new):
            notices["Had another grade, now replaced"].append(f"{who} ({old} is now {new})")
        if any(lab.missing for lab in grade.labs):
            notices["A missing lab counts as 0 for"].append(f"{who} ({grade.status_words})")
        if any(flag.kind in DOUBTS for flag in grade.flags):
            notices["Exported, but look at their marks again (see report.html)"].append(who)
        if files := roster.feedback(grade.record, person, page):
            pages |= files
        else:
            heading = f"{roster.NAME} cannot take their feedback from the zip, so send it yourself"
            notices[heading].append(f"{who} ({page})")

    write_csv(out, roster.upload(column, rows))
    write_zip(feedback := out.with_name(f"{out.stem}-feedback.zip"), pages)

    lines = ["\n  ".join([f"{heading}:", *names]) for heading, names in notices.items()]
    if not maximum:
        lines.append(f"The file gives no Points Possible for this column, so the totals are out of {number(points)}.")
    elif points_in(maximum) != points:
        lines.append(f"Totals were scaled from {number(points)} points to the gradebook's {maximum}, in feedback too.")
    lines.append(
        f"Wrote {counted(len(rows), 'grade')} to the column {roster.headings[column]!r} of {out}, and "
        f"{counted(len(pages), 'page')} to {feedback}."
    )
    return [*lines, roster.UPLOAD]


def spelled_like(value: float, model: str) -> str:
    """With a decimal comma, if `model` has one."""
    return number(value).replace(".", "," if re.search(r",\d+$", model) else ".")


def _rows_to_fill(grades: list[Grade], roster: Lms, notices: Notices) -> list[tuple[Grade, Person, str]]:
    """Each row that is surely one grade's, and what to call its student. Everyone else is named in `notices`."""
    matches, by_row = match_students(roster, grades), defaultdict(list)
    for grade in grades:
        if not (people := matches[grade.record.id].people):
            notices[_not_found(grade.record, roster)].append(grade.record.student)
            continue
        for person in people:
            by_row[person.key].append(grade)
        team = [one for record in (grade.record, *grade.partners) for one in matches[record.id].people]
        for name in grade.names_used:
            if not any(goes_by(name, one.name, one.ids) for one in team):
                heading = "Their STUDENT is none of their ids in the gradebook, so check whose work it is"
                notices[heading].append(f"{grade.record.student} (STUDENT is {name!r})")

    rows = []
    for key, person in roster.people.items():
        if not by_row[key]:
            notices["In the gradebook with no hand-in, so left as they were"].append(str(person))
            continue
        grade = max(by_row[key], key=lambda one: bool(one.record.lms))
        match, student = matches[grade.record.id], grade.record.student
        fits_several_rows = len(match.people) > 1 and not match.is_group
        if fits_several_rows or not all(_same_mark(grade, one) for one in by_row[key]):
            names = ", ".join(one.record.student for one in by_row[key])
            notices["In more than one match, so left out"].append(f"{names} (for {person})")
            continue
        if match.notice:
            notices[match.notice].append(f"{student} (went to {person})")
        rows.append((grade, person, f"{person} of {student}" if match.is_group else student))
    return rows


def _same_mark(grade: Grade, other: Grade) -> bool:
    """groups.csv may list a student whom the LMS's own group holds too."""
    return other is grade or (other.record in grade.partners and other.total == grade.total)


def _not_found(record: Record, roster: Lms) -> str:
    system = system_named(record.lms)
    if not record.lms:
        advice = "the name must be one of the student's ids there"
    else:
        advice = roster.why_not_found(record) if type(roster) is system else f"they came from {system.NAME}"
    return f"Not found in {roster.file.name}" + (f" ({advice})" if advice else "")


def _why_no_total(grade: Grade) -> str:
    why = []
    for lab in grade.labs:
        if lab.missing and not grade.missing_is_zero:
            why.append(lab.named(f"{lab.record.status}, which counts as 0 only with --missing zero"))
        elif lab.out_of_range:
            why.append(lab.named(f"the mark for {', '.join(lab.out_of_range)} is out of range"))
        elif lab.total is None and not lab.missing:
            why.append(lab.named(", ".join(lab.unmarked) or lab.record.status_words))
    if QUIZ in grade.unmarked:
        why.append(QUIZ)
    return "; ".join(why)
