"""The class's grades. Whatever is new in formgrader, the records or the instructor's tables enters the marks first."""

from collections import defaultdict
from collections.abc import Iterator

from biasgrade.folder.flags import Flag, Kind, Status, number
from biasgrade.folder.graded import Folder
from biasgrade.folder.grades import Grade, LabGrade, flags_of_marks
from biasgrade.folder.marks import QUIZ, WHOLE_LAB, Row
from biasgrade.folder.record import Record, new_scores
from biasgrade.lab.scheme import Scheme
from biasgrade.marking.adjustments import adjust
from biasgrade.marking.formgrader import take_edits
from biasgrade.marking.groups import join_partners
from biasgrade.marking.likeness import Likeness, compare
from biasgrade.marking.sealed_cases import review_sealed_cases


def results(folder: Folder, adjusted: bool = True) -> list[Grade]:
    with folder.writing():
        for scheme in folder.schemes:
            folder.marks.add(row for one in folder.records(scheme) for row in new_scores(one, scheme, folder.marks))
        take_edits(folder)
        grades = _each_alone(folder)
        if grades:
            join_partners(grades, folder)
            review_sealed_cases(grades, folder.marks)
            for counted in hand_ins(grades):
                folder.marks.add(row for lab in counted for row in _scaled_marks(lab))
                for lab in counted:
                    lab.flags += flags_of_marks(lab)
            for grade in grades:
                grade.missing_is_zero = grade.handed_in and folder.facts.get("missing") == "zero"
                grade.quiz, grade.quiz_points = folder.marks.part(grade.record.id, "", QUIZ), folder.quiz_points
            if adjusted:
                adjust(grades, folder)
    return sorted(grades, key=lambda grade: (grade.record.student.casefold(), grade.record.id))


def hand_ins(grades: list[Grade]) -> list[list[LabGrade]]:
    """For each lab, the hand-ins that count. Partners' is there once."""
    return [list(dict.fromkeys(own)) for own in zip(*(grade.labs for grade in grades), strict=True)]


def flag_like_work(counted: list[LabGrade]) -> Likeness:
    likeness = compare(counted, counted[0].scheme)
    places = defaultdict(list)
    for pair in likeness.copied:
        places[pair.one, pair.other].append(pair.where)
        places[pair.other, pair.one].append(pair.where)
    for (hand_in, other), where in places.items():
        hand_in.flags.append(Flag(Kind.ALIKE, other=other.record.student, where=where))
    return likeness


def _scaled_marks(lab: LabGrade) -> Iterator[Row]:
    """A mark keeps its share of a part whose points a release has changed. One out of 0 has none, and is taken away."""
    for name, part in lab.parts.items():
        mark, worth, out_of = part.mark, lab.scheme.worth(name), lab.scheme.line_points(name)
        if not mark or mark.worth in (None, worth):
            continue
        points = round((mark.points or 0) * worth / mark.worth, 2) if mark.worth else None
        lines = []
        if len(mark.lines) == len(out_of) and all(mark.out_of):
            lines = [round(got * new / old, 2) for got, old, new in zip(mark.lines, mark.out_of, out_of, strict=False)]
        if lines and mark.points == round(sum(mark.lines), 6):
            points = round(sum(lines), 6)  # or rounding would part them
        cause = f"scaled from {number(mark.worth)} points to {number(worth)}"
        yield mark._replace(points=points, lines=lines, out_of=out_of, worth=worth, text=cause)


def _each_alone(folder: Folder) -> list[Grade]:
    with folder.screen() as screen:
        flagged = {scheme.name: screen.flagged(scheme.name) for scheme in folder.schemes}
    students = {record.id: record for scheme in reversed(folder.schemes) for record in folder.records(scheme)}
    grades = []
    for own, record in students.items():
        labs = []
        for scheme in folder.schemes:
            # There is none if `grade` was stopped between two of this student's labs.
            in_lab = folder.whole_records(scheme).get(own) or Record(own, record.student)
            labs.append(_lab_grade(folder, scheme, in_lab, in_lab.course_id in flagged[scheme.name]))
        grades.append(Grade(record, labs, own_flags=[Flag(Kind.LATE)] if record.late else []))
    return grades


def _lab_grade(folder: Folder, scheme: Scheme, record: Record, is_flagged: bool) -> LabGrade:
    parts = {name: folder.marks.part(record.id, scheme.name, name) for name in record.versions(scheme)}
    flags = [Flag(Kind.CHANGED)] if record.changed else []
    flags += record.intake_flags
    if record.status is Status.GRADED:
        flags += record.notes + record.flags
        if (whole := folder.marks.part(record.id, scheme.name, WHOLE_LAB).by_hand) is not None:
            flags.append(Flag(Kind.HAND_MARK_IGNORED, mark=whole))
    if is_flagged:
        flags.append(Flag(Kind.FLAGGED))
    return LabGrade(record, scheme, folder.prefix(scheme), parts, flags)
