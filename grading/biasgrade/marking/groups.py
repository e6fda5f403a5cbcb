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
from biasgrade.receiving.system import system_named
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
        elif record.attachment and system_named(record.lms).GROUPS_SHARE_AN_UPLOAD:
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
    """The newest that can be graded. Of several copies of it, the one that the markers have worked on, or the first."""
    handed_in = [one for one in hand_ins if not one.missing] or hand_ins
    newest = max(handed_in, key=lambda one: (_can_be_graded(one.record), one.record.handed_in))
    copies = [one for one in handed_in if one.record.content == newest.record.content]
    copies.sort(key=lambda one: one.record.handed_in)
    counted = max(copies, key=lambda one: sum(bool(part.latest(Gives.MARK)) for part in one.parts.values()))
    if len(copies) < len(handed_in):
        counted.flags.append(Flag(Kind.PARTNERS_DIFFER, student=counted.record.student))
    others, kept = [one for one in handed_in if one is not counted], list[Row]()
    for name, ours in counted.parts.items():
        kept += _newer_words(ours, [other.parts[name] for other in others if name in other.parts])
    marks.add(row._replace(student=counted.record.id) for row in kept)
    for other in others:
        if any(_is_passed_over(theirs, counted.parts.get(name, Part())) for name, theirs in other.parts.items()):
            counted.flags.append(Flag(Kind.PARTNERS_MARKS, student=other.record.student))
    return counted


def _newer_words(ours: Part, partners: list[Part]) -> Iterator[Row]:
    """The markers' last word on this very answer, where it was given to a partner's hand-in."""
    same = [part for part in partners if part.answer == ours.answer and not part.stale]
    for gives in (Gives.MARK, Gives.EXTRA_CREDIT, Gives.COMMENT):
        own = [row.time for row in ours.rows if row.gives == gives and row.version == ours.version]
        theirs = [row for part in same if (row := part.latest(gives)) and _still_holds(row, part)]
        last = max(theirs, key=lambda row: row.time, default=None)
        if last and all(time < last.time for time in own):
            yield last._replace(version=ours.version)


def _still_holds(row: Row, part: Part) -> bool:
    """It stands, or it took away what stood. An overrule that a new hand-in has ended does neither."""
    return row in (part.mark, part.extra, part.comment) or (row.points is None and not row.text)


def _is_passed_over(theirs: Part, ours: Part) -> bool:
    """Ours has no mark in its place, or was given another for the same answer in the same merge."""
    own = ours.latest(Gives.MARK)
    if not (theirs.mark and own):
        return bool(theirs.mark)
    return theirs.answer == ours.answer and theirs.by_hand != own.points and own.time <= theirs.mark.time


def _can_be_graded(record: Record) -> tuple[bool, bool]:
    return record.status is Status.GRADED or record.status.pending, record.status is Status.BY_HAND
