"""Take a marker's edits off formgrader's screen, and put the marks that stand on it."""

import json
import re
from collections.abc import Iterator

from biasgrade.folder.flags import number
from biasgrade.folder.gradebook import Field, Inputs, Screen
from biasgrade.folder.graded import Folder
from biasgrade.folder.grades import Grade, LabGrade
from biasgrade.folder.marks import Gives, Part, Row
from biasgrade.folder.record import Record
from biasgrade.lab.scheme import Scheme
from biasgrade.scoring.marker_notebook import with_class_flags
from biaslab.files.numbers import parse_number
from biaslab.files.whole import write_whole

# formgrader stores nothing but a mark and a comment, so the comment's first line carries the rubric's lines.
LINES = re.compile(r"Lines: ([\d., +]+)(?:\r?\n|$)")


def take_edits(folder: Folder) -> None:
    for scheme in folder.schemes:
        ids = {record.course_id: record.id for record in folder.whole_records(scheme).values()}
        with folder.screen() as screen:
            rows: list[Row] = []
            for student, fields in screen.fields(scheme.name).items():
                for name, field in fields.items():
                    if field.is_edited and student in ids:
                        part = folder.marks.part(ids[student], scheme.name, name)
                        version = field.version or part.version
                        rows += _edits(Row("", ids[student], scheme.name, name, version=version), field, part, scheme)
                        screen.put(field, field.auto_score, field.now, version)
            folder.marks.add(rows)


def show(folder: Folder, grades: list[Grade]) -> None:
    """Only a hand-in that counts is there to be marked."""
    for place, scheme in enumerate(folder.schemes):
        counted = {lab.record.course_id: lab for grade in grades if (lab := grade.labs[place]).graded}
        pending = {record.course_id for record in folder.records(scheme) if record.status.pending}
        with folder.screen() as screen:
            before = screen.fields(scheme.name)
            for student in before.keys() - counted.keys() - pending:
                if not any(field.is_edited for field in before[student].values()):
                    screen.remove_submission(scheme.name, student)
            for student, lab in counted.items():
                screen.name(student, *_first_and_last(lab.record))
                if student not in before:
                    screen.add_submission(scheme.name, student)
            fields = screen.fields(scheme.name)
            for student, lab in counted.items():
                _put(screen, lab, fields[student], is_new=student not in before)
        _show_flags(folder, scheme, [(grade, grade.labs[place]) for grade in grades if grade.labs[place].graded])


def _edits(row: Row, field: Field, part: Part, scheme: Scheme) -> Iterator[Row]:
    """Nothing that the table has already is entered again, so a command that was stopped can be repeated."""
    now, shown = field.now, field.shown
    out_of = scheme.line_points(row.part)
    (lines, words), (shown_lines, shown_words) = _split(now.comment, out_of), _split(shown.comment, out_of)
    given_lines = list(part.mark.lines) if part.mark and list(part.mark.out_of) == out_of else []
    has_looked_again = shown.needs_marker and not now.needs_marker and part.stale and row.version == part.version
    if now.mark != shown.mark or lines != shown_lines or has_looked_again:
        points = now.mark
        if lines == shown_lines:
            lines = given_lines
        elif lines and points is None:
            points = round(sum(lines), 6)
        if (points, lines) != (part.by_hand, given_lines) or has_looked_again:
            yield row._replace(
                gives=Gives.MARK, points=points, lines=lines, out_of=out_of, worth=scheme.worth(row.part)
            )
    if now.extra_credit not in (shown.extra_credit, part.extra_credit):
        yield row._replace(gives=Gives.EXTRA_CREDIT, points=now.extra_credit)
    if words not in (shown_words, part.words):
        yield row._replace(gives=Gives.COMMENT, text=words)


def _split(comment: str, out_of: list[float]) -> tuple[list[float], str]:
    """The points of the rubric's lines, and the rest. Points that do not fit the rubric stay in the comment."""
    found = LINES.match(comment)
    lines = [parse_number(text, thousands=False) for text in found[1].split("+")] if found else []
    if found and len(lines) == len(out_of) and all(0 <= got <= most for got, most in zip(lines, out_of, strict=True)):
        return lines, comment[found.end() :]
    return [], comment


def _put(screen: Screen, lab: LabGrade, fields: dict[str, Field], is_new: bool) -> None:
    for name, part in lab.parts.items():
        field, comment = fields[name], part.words
        if name in lab.scheme.questions and (lines := lab.lines(name)):
            comment = f"Lines: {' + '.join(f'{earned:g}' for _, earned in lines)}\n{comment}"
        wanted = Inputs(part.by_hand, part.extra_credit, part.score is None or part.stale, comment)
        is_current = (field.auto_score, field.now, field.version) == (part.auto_score, wanted, part.version)
        # An edit that came while this command ran is left for the next.
        if not is_current and (is_new or not field.is_edited):
            screen.put(field, part.auto_score, wanted, part.version)


def _first_and_last(record: Record) -> tuple[str, str]:
    """formgrader puts names into its pages unescaped."""
    first, _, last = re.sub(r"[^\w .’@-]", "", record.name.replace("'", "’")).rpartition(" ")
    return first or re.sub(r"\W", "", record.lms_id), last


def _show_flags(folder: Folder, scheme: Scheme, work: list[tuple[Grade, LabGrade]]) -> None:
    """The marker's notebook has the flags of its own grading. Those that come from the class are added here."""
    words: dict[str, list[str]] = {}
    for grade, lab in work:
        own = lab.record.notes + lab.record.flags
        told = [str(flag) for flag in grade.own_flags + lab.flags if flag not in own]
        told += [f"{one.reason or 'adjustment'}: {number(one.points)} points" for one in grade.adjustments]
        if told:
            words[lab.record.id] = list(dict.fromkeys(words.get(lab.record.id, []) + told))
    key, records = f"flags shown in {scheme.name}", folder.whole_records(scheme)
    folder.remember(**{key: sorted({*folder.facts.get(key, []), *words})})
    for student in set(folder.facts[key]) & set(records):
        if (file := folder.notebook("autograded", scheme, records[student])).exists():
            notebook = json.loads(file.read_bytes())
            if (cells := with_class_flags(notebook["cells"], words.get(student, []))) != notebook["cells"]:
                write_whole(file, json.dumps(notebook | {"cells": cells}))
    folder.remember(**{key: sorted(words)})
