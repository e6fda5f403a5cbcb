"""Partners get one mark. groups.csv names them, or else the LMS's download does."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from biasgrade.folder.files import safe_id
from biasgrade.folder.flags import Flag, Kind, Status
from biasgrade.folder.graded import Folder
from biasgrade.folder.grades import Grade, LabGrade
from biasgrade.folder.marks import Gives, Marks, Part, Row
from biasgrade.folder.record import Record
from biasgrade.marking.own_tables import STUDENT_HEADINGS, Directory, rows_of
from biaslab.errors import LabError
from biaslab.notebook.own import plain_id

COLUMNS = {"student": STUDENT_HEADINGS, "group": ["team", "pair", "group name"]}


def join_partners(grades: list[Grade], folder: Folder) -> None:
    """Give each group's members the same hand-in of each lab. One who handed in nothing is added to `grades`."""
    _read_groups(grades, folder.path)
    groups = defaultdict(list)
    for grade in grades:
        record = grade.record
        if grade.group:
            groups[plain_id(grade.group), 0].append(grade)
        elif record.lms == "canvas" and record.attachment:  # it gives a group's members the same upload
            groups["", record.attachment].append(grade)
    for members in groups.values():
        counted = [_counted(list(own), folder.marks) for own in zip(*(member.labs for member in members), strict=True)]
        for member in members:
            member.labs = counted
            member.partners = [other.record for other in members if other is not member]
            if member.group and not member.partners:
                member.own_flags.append(Flag(Kind.ALONE_IN_GROUP, group=member.group))
    rows = []
    for grade in grades:
        for lab in grade.labs:
            last = folder.marks.last(grade.record.id, lab.scheme.name)
            if lab.record.id != (last.text if last else grade.record.id) and not lab.record.status.pending:
                rows.append(Row(Gives.GROUP, grade.record.id, lab.scheme.name, text=lab.record.id))
    folder.marks.add(rows)


def _read_groups(grades: list[Grade], folder: Path) -> None:
    directory = Directory(grade.record for grade in grades)
    by_id = {grade.record.id.casefold(): grade for grade in grades}
    for where, row in rows_of(folder, "groups", COLUMNS):
        if not row["student"]:
            raise LabError(f"{where} has a group, but no student. Give each member a row of their own.")
        if not row["group"]:
            continue
        record = directory.find(row["student"], where)
        if record is None:
            record = Record(safe_id(row["student"], by_id), row["student"], status=Status.NOT_HANDED_IN)
            labs = [LabGrade(record, lab.scheme, lab.prefix) for lab in grades[0].labs]
            grades.append(Grade(record, labs, own_flags=[Flag(Kind.NO_OWN_HAND_IN)]))
            by_id[record.id.casefold()] = grades[-1]
            directory.add(record)
        grade = by_id[record.id.casefold()]
        if plain_id(grade.group) not in ("", plain_id(row["group"])):
            raise LabError(f"{where} puts {record.student} in {row['group']}, but they are in {grade.group} too.")
        grade.group = row["group"]


def _counted(hand_ins: list[LabGrade], marks: Marks) -> LabGrade:
    """The newest that can be graded. Of several copies of it, the one that the markers have worked on."""
    handed_in = [one for one in hand_ins if not one.missing] or hand_ins
    newest = max(handed_in, key=lambda one: (_can_be_graded(one.record), one.record.handed_in))
    copies = [one for one in handed_in if one.record.content == newest.record.content]
    counted = max(copies, key=lambda one: len(_marked(one)))
    if len(copies) < len(handed_in):
        counted.flags.append(Flag(Kind.PARTNERS_DIFFER, student=counted.record.student))
    for other in [one for one in handed_in if one is not counted]:
        shared = [name for name in counted.parts if name in other.parts]
        kept = [row for name in shared for row in _still_holding(other.parts[name], counted.parts[name])]
        marks.add(row._replace(student=counted.record.id) for row in kept)
        if _marked(other) - _marked(counted):
            counted.flags.append(Flag(Kind.PARTNERS_MARKS, student=other.record.student))
    return counted


def _marked(hand_in: LabGrade) -> set[str]:
    return {name for name, part in hand_in.parts.items() if part.mark}


def _still_holding(theirs: Part, ours: Part) -> Iterator[Row]:
    """What a marker gave the very same answer in a partner's hand-in, unless this one has been marked since."""
    their_score, our_score = (part.automatic and part.automatic.points for part in (theirs, ours))
    if theirs.stale or (theirs.version, their_score) != (ours.version, our_score):
        return
    for row in filter(None, [theirs.mark, theirs.extra, theirs.comment]):
        if not any(own.gives == row.gives and own.version == row.version and own.time >= row.time for own in ours.rows):
            yield row


def _can_be_graded(record: Record) -> tuple[bool, bool]:
    return record.status is Status.GRADED or record.status.pending, record.status is Status.BY_HAND
