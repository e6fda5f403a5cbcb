"""The command that writes the grades and the feedback for the LMS."""

from pathlib import Path

from biasgrade.folder.standings import Standing
from biasgrade.folder.workspace import Workspace
from biasgrade.receiving.lms.shapes import points_in
from biasgrade.reporting.publish import publish
from biasgrade.reporting.roster import read_roster
from biasgrade.reporting.upload import Entry, write_upload
from biaslab.errors import LabError

OWN_FILES = ("grades.csv", "changes.csv", "adjustments.csv", "groups.csv")


def export(
    workspace: Workspace, lms: str, roster_file: Path, out: Path, column: str | None = None, missing: str | None = None
) -> list[str]:
    """Write `out`, and the feedback zip beside it. Return what to tell the user.

    `missing` is "zero" or "hold". The folder remembers it, and the column's maximum, which the feedback then follows.
    """
    if out.suffix.lower() != ".csv" or (out.exists() and roster_file.exists() and out.samefile(roster_file)):
        raise LabError("Give --out a new name that ends in .csv, so that your own export stays as it is.")
    if out.resolve().parent == workspace.folder and out.name.lower() in OWN_FILES:
        raise LabError(f"{out.name} in that folder is the grader's own. Give --out another name.")
    roster = read_roster(roster_file, lms)
    with workspace.writing():
        labs = [scheme.name for scheme in workspace.schemes]
        target = roster.grade_column(column, labs, workspace.facts.get("title"))
        workspace.remember(gradebook_points=points_in(roster.maximum(target)))
        if missing:
            workspace.remember(missing=missing)
        # A group that groups.csv alone knows of may have its work here under other names.
        standings = [one for one in publish(workspace) if one.handed_in]
        entries = [_entry(workspace, standing) for standing in standings]
        lines = write_upload(entries, workspace.points, roster, target, out)
    if zeroed := [one for one in standings if one.missing_is_zero and any(lab.missing for lab in one.labs)]:
        names = [f"{one.record.student} ({one.status_words})" for one in zeroed]
        lines.insert(0, "\n  ".join(["A missing lab counts as 0 for:", *names]))
    return lines


def _entry(workspace: Workspace, standing: Standing) -> Entry:
    why = []
    for lab in standing.labs:
        if lab.missing and not standing.missing_is_zero:
            why.append(lab.named(f"{lab.record.status}, which counts as 0 only with --missing zero"))
        elif lab.out_of_range:
            why.append(lab.named(f"the mark for {', '.join(lab.out_of_range)} is out of range"))
        elif lab.total is None and not lab.missing:
            why.append(lab.named(", ".join(lab.unmarked) or lab.record.status_words))
    names_used = [lab.record.name_used for lab in standing.labs]
    page = workspace.feedback(standing.record)
    return Entry(
        standing.record, standing.total, "; ".join(why), standing.doubtful, page, names_used, standing.partners
    )
