"""Partners get one mark. groups.csv names them, or else the LMS's download does."""

from collections import defaultdict
from pathlib import Path

from biasgrade.folder.files import safe_id
from biasgrade.folder.flags import Flag, Kind, Status
from biasgrade.folder.record import Record
from biasgrade.folder.standings import LabStanding, Standing
from biasgrade.marking.own_tables import STUDENT_HEADINGS, Directory, rows_of
from biaslab.errors import LabError
from biaslab.notebook.own import plain_id

COLUMNS = {"student": STUDENT_HEADINGS, "group": ["team", "pair", "group name"]}
NAMES_SHOWN = 3


def join_partners(standings: list[Standing], folder: Path) -> None:
    """Give each group's members the same hand-in of each lab. One who handed in nothing is added to `standings`."""
    _read_groups(standings, folder)
    groups = defaultdict(list)
    for standing in standings:
        record = standing.record
        if standing.group:
            groups[plain_id(standing.group), 0].append(standing)
        elif record.lms == "canvas" and record.attachment:  # it gives a group's members the same upload
            groups["", record.attachment].append(standing)
    for members in groups.values():
        counted = [_counted(list(own)) for own in zip(*(member.labs for member in members), strict=True)]
        for member in members:
            member.labs = counted
            member.partners = [other.record for other in members if other is not member]
            if member.group and not member.partners:
                member.own_findings.append(Flag(Kind.ALONE_IN_GROUP, group=member.group))


def withhold_shared_cases(hand_ins: list[LabStanding]) -> None:
    """Two hand-ins with one STUDENT have one sealed case, and only a human can say who audited it."""
    by_name = defaultdict(list)
    for hand_in in hand_ins:
        if hand_in.graded and hand_in.record.name_used:
            by_name[hand_in.record.name_used].append(hand_in)
    for sharing in by_name.values():
        for hand_in in sharing if len(sharing) > 1 else []:
            others = [other.record.student for other in sharing[: NAMES_SHOWN + 1] if other is not hand_in]
            for name in hand_in.scheme.findings:
                _withhold(hand_in, name, others)


def _withhold(hand_in: LabStanding, name: str, others: list[str]) -> None:
    score = hand_in.record.exercises[name]["score"]
    if score is None or not hand_in.record.answers[name]:
        return
    hand_in.withheld.append(name)
    hand_in.auto_score = round((hand_in.auto_score or 0) - score, 2)
    if name not in hand_in.by_hand:
        hand_in.scores[name] = None
        hand_in.findings.append(Flag(Kind.SHARED_STUDENT, others=others, parts=[name]))


def _read_groups(standings: list[Standing], folder: Path) -> None:
    directory = Directory(standing.record for standing in standings)
    by_id = {standing.record.id.casefold(): standing for standing in standings}
    for where, row in rows_of(folder, "groups", COLUMNS):
        if not row["student"]:
            raise LabError(f"{where} has a group, but no student. Give each member a row of their own.")
        if not row["group"]:
            continue
        record = directory.find(row["student"], where)
        if record is None:
            record = Record(safe_id(row["student"], by_id), row["student"], status=Status.NOT_HANDED_IN)
            labs = [LabStanding(record, lab.scheme, lab.prefix) for lab in standings[0].labs]
            standings.append(Standing(record, labs, own_findings=[Flag(Kind.NO_OWN_HAND_IN)]))
            by_id[record.id.casefold()] = standings[-1]
            directory.add(record)
        standing = by_id[record.id.casefold()]
        if plain_id(standing.group) not in ("", plain_id(row["group"])):
            raise LabError(f"{where} puts {record.student} in {row['group']}, but they are in {standing.group} too.")
        standing.group = row["group"]


def _counted(hand_ins: list[LabStanding]) -> LabStanding:
    """The newest that can be graded. Of several copies of it, the one that the markers have worked on."""
    handed_in = [one for one in hand_ins if not one.missing] or hand_ins
    newest = max(handed_in, key=lambda one: (_can_be_graded(one.record), one.record.handed_in))
    copies = [one for one in handed_in if one.record.content == newest.record.content]
    counted = max(copies, key=lambda one: len(one.by_hand))
    if len(copies) < len(handed_in):
        counted.findings.append(Flag(Kind.PARTNERS_DIFFER, student=counted.record.student))
    for other in handed_in:
        if any(name not in counted.by_hand for name in other.by_hand) or (
            other in copies and not other.by_hand.items() <= counted.by_hand.items()
        ):
            counted.findings.append(Flag(Kind.PARTNERS_MARKS, student=other.record.student))
    return counted


def _can_be_graded(record: Record) -> tuple[bool, bool]:
    return record.status is Status.GRADED or record.status.pending, record.status is Status.BY_HAND
