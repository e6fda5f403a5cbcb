"""changes.csv: the table of marks, played from its start, with a line wherever a student's score moved."""

from collections import defaultdict
from collections.abc import Iterator

from biasgrade.folder.files import csv_text
from biasgrade.folder.flags import number
from biasgrade.folder.graded import EARLIER_CHANGES, Folder
from biasgrade.folder.grades import Grade
from biasgrade.folder.marks import QUIZ, QUIZ_MARKS, WHOLE_LAB, Gives, Part, Row
from biaslab.files.spreadsheet import as_text
from biaslab.files.whole import write_whole

HEADINGS = ["time", "student", "part", "old", "new", "cause"]


def write_changes(folder: Folder, grades: list[Grade]) -> None:
    names = {grade.record.id: grade.record.student for grade in grades}
    last: dict[tuple[str, str], str] = {}
    lines = []
    for row, student, part, score, is_by_hand, cause in _scores(folder, names):
        old, new = last.get((student, part)), number(score)
        last[student, part] = new
        is_first_score = old is None and not is_by_hand
        if row.time and student in names and new != (old or "") and not is_first_score:
            time = row.time[:19] + row.time[23:]  # without the milliseconds
            lines.append([time, as_text(names[student]), part, old or "", new, as_text(cause)])
    earlier = folder.path / EARLIER_CHANGES
    before = earlier.read_bytes().rstrip(b"\r\n") if earlier.exists() else b""
    before = before + b"\r\n" if before else csv_text([HEADINGS]).encode("utf-8-sig")
    write_whole(folder.path / "changes.csv", before + csv_text(lines).encode("utf-8", "replace"))


def _scores(folder: Folder, names: dict[str, str]) -> Iterator[tuple[Row, str, str, float | None, bool, str]]:
    """After each row, for each score that it bears on: whose, for what, how much, whether a human gave it, and why."""
    schemes = {scheme.name: scheme for scheme in folder.schemes}
    prefixes = {scheme.name: folder.prefix(scheme) for scheme in folder.schemes}
    parts: dict[tuple[str, str, str], Part] = defaultdict(Part)
    counts: dict[tuple[str, str], str] = {}  # by student and lab: whose hand-in
    partners: dict[tuple[str, str], list[str]] = defaultdict(list)  # by hand-in: who else it has counted for
    for row in folder.marks.rows:
        if row.gives == Gives.ADJUSTMENT:
            yield row, row.student, row.part, row.points, True, f"adjustments.csv: {row.text}".removesuffix(": ")
        elif row.part == QUIZ:
            if row.gives == Gives.MARK:
                yield row, row.student, f"{QUIZ} (of {QUIZ_MARKS})", row.points, True, _cause(row, Part())
        elif row.gives == Gives.GROUP:
            counts[row.student, row.lab] = row.text
            partners[row.text, row.lab].append(row.student)
            cause = f"groups: {names.get(row.text, row.text)}'s hand-in now counts"
            for name in [*schemes[row.lab].parts, WHOLE_LAB]:
                part = parts[row.text, row.lab, name]
                yield row, row.student, prefixes[row.lab] + name, part.score, bool(part.mark), cause
        else:
            part = parts[row.student, row.lab, row.part]
            cause = _cause(row, part)
            part.take(row)
            for student in [row.student, *partners[row.student, row.lab]]:
                if counts.get((student, row.lab), student) == row.student:
                    yield row, student, prefixes[row.lab] + row.part, part.score, bool(part.mark), cause


def _cause(row: Row, before: Part) -> str:
    if row.gives == Gives.HOLD:
        return row.text or f"no longer held for {before.held}"
    if row.gives == Gives.MARK and row.text:
        return row.text
    if row.sheet:
        return f"sheet {row.sheet}" + (f", marked by {row.marker}" if row.marker else "")
    if row.gives not in (Gives.SCORE, Gives.ANSWER):
        return "formgrader"
    if before.overrule_is_ended_by(row):
        return "new hand-in, which ends the marker's overrule" + (f" ({before.words})" if before.words else "")
    earlier = [one.hand_in for one in before.rows if one.gives == row.gives]
    return "regrade" if earlier[-1:] == [row.hand_in] else "new hand-in"
