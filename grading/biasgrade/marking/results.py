"""The class's results: each student's labs, joined with their partners' and adjusted."""

from collections import defaultdict

from biasgrade.folder.flags import Flag, Kind
from biasgrade.folder.record import Record
from biasgrade.folder.standings import LabStanding, Standing, lab_standings
from biasgrade.folder.workspace import Workspace
from biasgrade.marking.adjustments import adjust
from biasgrade.marking.groups import join_partners, withhold_shared_cases
from biasgrade.marking.likeness import Likeness, compare


def results(workspace: Workspace, adjusted: bool = True) -> list[Standing]:
    standings = _each_alone(workspace)
    if standings:
        join_partners(standings, workspace.folder)
        for counted in hand_ins(standings):
            withhold_shared_cases(counted)
        for standing in standings:
            standing.missing_is_zero = standing.handed_in and workspace.facts.get("missing") == "zero"
        if adjusted:
            adjust(standings, workspace)
    return sorted(standings, key=lambda standing: (standing.record.student.casefold(), standing.record.id))


def hand_ins(standings: list[Standing]) -> list[list[LabStanding]]:
    """For each lab, the hand-ins that count. Partners' is there once."""
    return [list(dict.fromkeys(own)) for own in zip(*(standing.labs for standing in standings), strict=True)]


def flag_like_work(counted: list[LabStanding]) -> Likeness:
    likeness = compare(counted, counted[0].scheme)
    places = defaultdict(list)
    for pair in likeness.copied:
        places[pair.one, pair.other].append(pair.where)
        places[pair.other, pair.one].append(pair.where)
    for (hand_in, other), where in places.items():
        hand_in.findings.append(Flag(Kind.ALIKE, other=other.record.student, where=where))
    return likeness


def _each_alone(workspace: Workspace) -> list[Standing]:
    labs = {lab: {one.record.id: one for one in lab_standings(lab)} for lab in workspace.each_lab()}
    students = {own: one.record for found in reversed(labs.values()) for own, one in found.items()}
    standings = []
    for own, record in students.items():
        waiting = Record(own, record.student)  # `grade` was stopped between two of this student's labs
        work = [found.get(own) or LabStanding(waiting, lab.scheme, lab.prefix) for lab, found in labs.items()]
        standings.append(Standing(record, work, own_findings=[Flag(Kind.LATE)] if record.late else []))
    return standings
