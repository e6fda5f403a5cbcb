"""The command that grades a class. Taking the files in and grading them are two steps, so a kill loses nothing."""

from collections.abc import Sequence
from pathlib import Path

from biasgrade.folder.flags import Status
from biasgrade.folder.stored import editions_held, read_records
from biasgrade.folder.workspace import Workspace
from biasgrade.lab.master import Lab, in_order
from biasgrade.lab.scheme import scheme_of
from biasgrade.marking.adjustments import set_late_penalty
from biasgrade.marking.changes import log_changes
from biasgrade.marking.grade_class import grade_class, grader_version, to_be_graded
from biasgrade.marking.results import results
from biasgrade.receiving.intake import describe, open_download
from biasgrade.receiving.take_in import take_in, usual_edition
from biasgrade.reporting.grades import write_grades
from biasgrade.reporting.publish import publish, summary
from biasgrade.running import limits, sandbox
from biasgrade.running.session import Conditions
from biaslab.errors import LabError


def grade(
    lab: Lab | Sequence[Lab],
    submissions: Path,
    out: Path,
    jobs: int | None = None,
    time_limit: float = limits.STEP_SECONDS,
    force: bool = False,
    simulated: bool = False,
    edition: int | None = None,
    lms: str | None = None,
    late_penalty: float | None = None,
) -> Workspace:
    """Grade whatever is new or changed, or everything with `force`. Students from earlier runs keep their rows.

    Several labs are one assignment. A new folder is graded by the `edition` given, or else by the one that most of the
    class worked on.
    """
    if out.resolve().is_relative_to(submissions.resolve()) and submissions.is_dir():
        raise LabError(f"{out} is inside {submissions}, where it would be taken for a student. Put --out elsewhere.")
    if time_limit <= 0 or (jobs is not None and jobs < 1):
        raise LabError("--jobs and --time-limit must be greater than 0.")
    labs, editions = in_order(lab), editions_held(out)
    if edition and (others := set(editions.values()) - {edition}):
        raise LabError(f"{out} is graded by edition {min(others)}. Give edition {edition} an --out folder of its own.")
    known = {record.student for record in read_records(out / "records")}
    with open_download(submissions, lms, known, len(labs)) as download:
        print(describe(download))
        if not editions:
            editions = {one.name: scheme_of(one, edition or usual_edition(download, one)).edition for one in labs}
        workspace = Workspace.create(out, labs, simulated, editions)
        with workspace.writing():
            set_late_penalty(workspace, late_penalty)
            if workspace.has_every_record():  # if not, this run is the way back
                log_changes(workspace, results(workspace, adjusted=False), adjusted=False)
            for view, one in zip(workspace.each_lab(), labs, strict=True):
                _take_current_scheme(view, one)
            take_in(workspace, download, labs)
            _grade_what_is_due(workspace, Conditions(time_limit, [out, submissions]), jobs, force)
    return workspace


def _take_current_scheme(workspace: Workspace, lab: Lab) -> None:
    old, new = workspace.scheme, scheme_of(lab, workspace.scheme.edition)
    workspace.take_scheme(new)
    if new.edition != lab.edition:
        print(f"This class is graded by edition {new.edition} of {lab.name}. The kit's latest is {lab.edition}.")
    if old.parts != new.parts or not old.scores_like(new):
        print(f"{lab.name} has other points or cases now. This folder takes them, and any score that moves is named.")


def _grade_what_is_due(workspace: Workspace, conditions: Conditions, jobs: int | None, force: bool) -> None:
    confined = sandbox.confinement_works()
    print("Students' code is confined by bubblewrap." if confined else sandbox.UNCONFINED, flush=True)
    versions = {lab: grader_version(lab.scheme, conditions.seconds) for lab in workspace.each_lab()}
    due = {lab: to_be_graded(lab, version, force) for lab, version in versions.items()}
    if any(due.values()):
        scored = {(lab, record.id) for lab in due for record in lab.records() if record.status is Status.GRADED}
        kept = scored - {(lab, record.id) for lab in due for record in due[lab]}
        workspace.remember(confined=confined and (not kept or workspace.facts.get("confined", True)))
        write_grades(workspace, results(workspace))
    try:
        for lab, version in versions.items():
            grade_class(lab, due[lab], conditions, version, jobs)
    finally:
        standings = publish(workspace)
    print(summary(standings))
