"""The command that writes the grades and the feedback for the LMS."""

from pathlib import Path

from biasgrade.folder.graded import Folder
from biasgrade.receiving.system import points_in
from biasgrade.reporting.publish import publish
from biasgrade.reporting.roster import grade_column, maximum_of, read_roster
from biasgrade.reporting.upload import write_upload
from biaslab.errors import LabError

OWN_FILES = ("grades.csv", "changes.csv", "adjustments.csv", "groups.csv")


def export(
    folder: Folder, lms: str, roster_file: Path, out: Path, column: str | None = None, missing: str | None = None
) -> list[str]:
    """Write `out`, and the feedback zip beside it. Return what to tell the user.

    `missing` is "zero" or "hold". The folder remembers it, and the column's maximum, which the feedback then follows.
    """
    if out.suffix.lower() != ".csv" or (out.exists() and roster_file.exists() and out.samefile(roster_file)):
        raise LabError("Give --out a new name that ends in .csv, so that your own export stays as it is.")
    if out.resolve().parent == folder.path and out.name.lower() in OWN_FILES:
        raise LabError(f"{out.name} in that folder is the grader's own. Give --out another name.")
    roster = read_roster(roster_file, lms)
    with folder.writing():
        labs = [scheme.name for scheme in folder.schemes]
        target = grade_column(roster, column, labs, folder.facts.get("title"))
        folder.remember(gradebook_points=points_in(maximum_of(roster, target)))
        if missing:
            folder.remember(missing=missing)
        # A group that groups.csv alone knows of may have its work here under other names.
        grades = [one for one in publish(folder) if one.handed_in]
        return write_upload(folder, grades, roster, target, out)
