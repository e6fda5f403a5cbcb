"""The command that grades a class. Taking the files in and grading them are two steps, so a kill loses nothing."""

from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from biasgrade.commands.which_release import release_of_download, release_of_folder
from biasgrade.folder.flags import UNCONFINED, Status, counted
from biasgrade.folder.stored import assignment_held, read_records
from biasgrade.folder.workspace import Workspace
from biasgrade.lab.master import find_labs
from biasgrade.lab.release import FOLDER, Release, public_release
from biasgrade.marking.adjustments import set_late_penalty
from biasgrade.marking.changes import log_changes
from biasgrade.marking.grade_class import grade_class, grader_version, to_be_graded
from biasgrade.marking.results import results
from biasgrade.receiving.intake import describe, open_download
from biasgrade.receiving.take_in import take_in
from biasgrade.reporting.grades import write_grades
from biasgrade.reporting.publish import publish, summary
from biasgrade.running import limits
from biasgrade.scoring.scorer import Scorer, scorer_for
from biaslab.errors import LabError
from biaslab.files.whole import write_whole

MOST_LABS = 6  # in one student's folder, where the command names none


def grade(
    labs: Sequence[str],
    submissions: Path,
    out: Path,
    *,
    release: Path | None = None,
    unconfined: bool = False,
    jobs: int | None = None,
    time_limit: float = limits.STEP_SECONDS,
    force: bool = False,
    lms: str | None = None,
    late_penalty: float | None = None,
    simulated: bool = False,
) -> Workspace:
    """Grade whatever is new or changed, or everything with `force`. Students from earlier runs keep their rows.

    With no `labs`, they are the folder's, or else the release's. A `simulated` class holds only the kit's own code.
    """
    if out.resolve().is_relative_to(submissions.resolve()) and submissions.is_dir():
        raise LabError(f"{out} is inside {submissions}, where it would be taken for a student. Put --out elsewhere.")
    if time_limit <= 0 or (jobs is not None and jobs < 1):
        raise LabError("--jobs and --time-limit must be greater than 0.")
    chosen = public_release(find_labs(labs)) if simulated else None
    if held := assignment_held(out):
        chosen, labs = chosen or release_of_folder(out, release), labs or held[1]
        if not chosen.has_labs(labs):
            raise LabError(
                f"{out} holds the grades of {' and '.join(held[1])}. Give each assignment its own --out folder."
            )

    known = {record.student for record in read_records(out / "records")}
    with open_download(submissions, lms, known, len(labs) or MOST_LABS) as download:
        print(describe(download))
        chosen = chosen or release_of_download(download, labs, release)
        if not chosen.has_labs(labs):
            raise LabError(f"Release {chosen.id} has only {', '.join(chosen.facts['labs'])}. Name those labs, or none.")
        schemes = chosen.schemes_of(labs)
        print(*_about(chosen), sep="\n")
        scorer = scorer_for(chosen, [out, submissions, FOLDER], time_limit)
        _confine(scorer, unconfined, simulated)

        workspace = Workspace.create(out, schemes, simulated)
        with workspace.writing():
            if workspace.has_every_record():  # if not, this run is the way back
                log_changes(workspace, results(workspace, adjusted=False), adjusted=False)
            _take_release(workspace, chosen)
            set_late_penalty(workspace, late_penalty)
            take_in(workspace, download)
            _grade_what_is_due(workspace, scorer, jobs, force)
    return workspace


def _about(release: Release) -> list[str]:
    if release.file is None:
        return ["Graded by the repository's own labs, whose answers are public. For marks that count, use a release."]
    told = [f"Graded by release {release.id}, from {release.file}."]
    if other := [f"{name} {old}" for name, old in release.facts["libraries"].items() if version(name) != old]:
        told.append(f"It was made with {', '.join(other)}. This kit has other versions, which can move a mark.")
    return told


def _confine(scorer: Scorer, unconfined: bool, simulated: bool) -> None:
    if simulated:
        with suppress(LabError):
            scorer.confine()
    elif unconfined:
        print(UNCONFINED, flush=True)
    else:
        scorer.confine()
        print(f"Students' code is confined by {scorer.method}.", flush=True)


def _take_release(workspace: Workspace, release: Release) -> None:
    """Its copy, its schemes, and each of its settings that is new: --late-penalty and --missing outlast the others."""
    if release.file and release.file != workspace.release_copy:
        write_whole(workspace.release_copy, release.file.read_bytes())
    for lab in workspace.each_lab():
        old, (new,) = lab.scheme, release.schemes_of([lab.scheme.name])
        lab.take_scheme(new)
        if old.parts != new.parts or not old.scores_like(new):
            print(
                f"{new.name} has other points or cases now. This folder takes them, and any score that moves is named."
            )
    before, now = workspace.facts.get("settings", {}), release.facts["settings"]
    workspace.remember(settings=now, **{key: value for key, value in now.items() if value != before.get(key)})


def _grade_what_is_due(workspace: Workspace, scorer: Scorer, jobs: int | None, force: bool) -> None:
    versions = {lab: grader_version(lab.scheme, scorer) for lab in workspace.each_lab()}
    due = {lab: to_be_graded(lab, own, force) for lab, own in versions.items()}
    if any(due.values()):
        scored = {(lab, record.id) for lab in due for record in lab.records() if record.status is Status.GRADED}
        kept = scored - {(lab, record.id) for lab in due for record in due[lab]}
        is_safe = bool(scorer.method) or workspace.facts["simulated"]
        workspace.remember(confined=is_safe and (not kept or workspace.facts.get("confined", True)))
        write_grades(workspace, results(workspace))
    print(f"{counted(sum(map(len, due.values())), 'notebook')} to grade.", flush=True)
    try:
        for lab in due:
            grade_class(lab, due[lab], scorer, versions[lab], jobs)
    finally:
        standings = publish(workspace)
    print(summary(standings))
