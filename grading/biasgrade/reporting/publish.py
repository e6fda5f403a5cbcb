"""Bring all that people read up to date: the change log, the feedback, the report and grades.csv."""

from biasgrade.folder.standings import Standing
from biasgrade.folder.workspace import Workspace
from biasgrade.marking.changes import log_changes
from biasgrade.marking.results import flag_like_work, hand_ins, results
from biasgrade.reporting.feedback import write_feedback
from biasgrade.reporting.grades import write_grades
from biasgrade.reporting.report import summary, write_report

__all__ = ["publish", "summary"]


def publish(workspace: Workspace) -> list[Standing]:
    with workspace.writing():
        standings = results(workspace)
        workspace.back_up()
        log_changes(workspace, standings)
        likenesses = [flag_like_work(counted) for counted in hand_ins(standings)]
        for standing in standings:
            write_feedback(workspace, standing)
        write_report(workspace, standings, likenesses)
        write_grades(workspace, standings)
    return standings
