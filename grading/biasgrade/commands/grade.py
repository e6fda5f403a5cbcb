"""The command that grades a class. Taking the files in and grading them are two steps, so a kill loses nothing."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from biasgrade.commands.which_release import release_of_download, release_of_folder
from biasgrade.folder.flags import UNCONFINED, counted
from biasgrade.folder.graded import Folder
from biasgrade.folder.stored import assignment_held
from biasgrade.lab.master import find_labs
from biasgrade.lab.release import FOLDER, Release, public_release
from biasgrade.marking.adjustments import set_late_penalty
from biasgrade.marking.formgrader import take_edits
from biasgrade.marking.grade_class import grade_class, to_be_graded
from biasgrade.marking.results import results
from biasgrade.receiving.intake import describe, open_download
from biasgrade.receiving.take_in import take_in
from biasgrade.reporting.grades_csv import write_grades
from biasgrade.reporting.publish import publish_if_changed
from biasgrade.running import limits
from biasgrade.scoring.scorer import Scorer, scorer_for
from biaslab.errors import LabError
from biaslab.files.whole import write_whole

MOST_LABS = 7  # in one student's folder, where the command names none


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
) -> Folder:
    """Grade whatever is new or changed, or everything with `force`. Students from earlier runs keep their rows.

    With no `labs`, they are the folder's, or else the release's. A `simulated` class holds only the kit's own code.
    """
    if out.resolve().is_relative_to(submissions.resolve()) and submissions.is_dir():
        raise LabError(f"{out} is inside {submissions}, where it would be taken for a student. Put --out elsewhere.")
    if time_limit <= 0 or (jobs is not None and jobs < 1):
        raise LabError("--jobs and --time-limit must be greater than 0.")
    chosen = public_release(find_labs(labs)) if simulated else None
    folder, known = None, set[str]()
    with ExitStack() as stack:
        if held := assignment_held(out):
            chosen, labs = chosen or release_of_folder(out, release), labs or held[1]
            if not chosen.has_labs(labs):
                raise LabError(
                    f"{out} holds the grades of {' and '.join(held[1])}. Give each assignment its own --out folder."
                )
            folder = Folder.create(out, chosen.schemes_of(labs), simulated)
            stack.enter_context(folder.writing())
            known = {record.student for record in folder.whole_records(folder.schemes[0]).values()}

        download = stack.enter_context(open_download(submissions, lms, known, len(labs) or MOST_LABS))
        print(describe(download))
        chosen = chosen or release_of_download(download, labs, release)
        if not chosen.has_labs(labs):
            raise LabError(f"Release {chosen.id} has only {', '.join(chosen.facts['labs'])}. Name those labs, or none.")
        print(*_about(chosen), sep="\n")
        scorer = scorer_for(chosen, [out, submissions, FOLDER], time_limit)
        if folder is None:
            import_module("nbgrader.api")  # for the new gradebook, while the scoring process starts
        _confine(scorer, unconfined, simulated)
        if folder is None:
            folder = Folder.create(out, chosen.schemes_of(labs), simulated)
            scorer.warm_up(folder.schemes[0].name)
        with folder.writing():
            take_edits(folder)  # they are for the hand-ins that this run may replace
            _take_release(folder, chosen)
            set_late_penalty(folder, late_penalty)
            take_in(folder, download, force)
            _grade_what_is_due(folder, scorer, jobs, force)
    return folder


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


def _take_release(folder: Folder, release: Release) -> None:
    """Its copy, its schemes, and each of its settings that is new: --late-penalty and --missing outlast the others."""
    if release.file and release.file != folder.release_copy:
        write_whole(folder.release_copy, release.file.read_bytes())
    for old in folder.schemes:
        (new,) = release.schemes_of([old.name])
        folder.take_scheme(old, new)
        if old.parts != new.parts or not old.scores_like(new):
            print(
                f"{new.name} has other points or cases now. This folder takes them, and any score that moves is named."
            )
    before, now = folder.facts.get("settings", {}), release.facts["settings"]
    folder.remember(settings=now, **{key: value for key, value in now.items() if value != before.get(key)})


def _grade_what_is_due(folder: Folder, scorer: Scorer, jobs: int | None, force: bool) -> None:
    due = [to_be_graded(folder, scheme, scorer, force) for scheme in folder.schemes]
    if any(due):
        kept = [one for scheme in folder.schemes for one in folder.records(scheme) if one.graded_with]
        is_safe = bool(scorer.method) or folder.facts["simulated"]
        folder.remember(confined=is_safe and (not kept or folder.facts.get("confined", True)))
        write_grades(folder, results(folder))
    print(f"{counted(sum(map(len, due)), 'notebook')} to grade.", flush=True)
    try:
        for scheme, records in zip(folder.schemes, due, strict=True):
            grade_class(folder, scheme, records, scorer, jobs)
    finally:
        summary = publish_if_changed(folder)
    print(summary)
