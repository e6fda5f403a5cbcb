"""Grade a class. Taking the files in and grading them are two steps, so that a killed run loses nothing."""

import inspect
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from threading import Lock
from typing import Any

import psutil
from nbformat import NotebookNode
from nbformat.v4 import new_notebook
from nbgrader.api import MissingEntry
from nbgrader.preprocessors import SaveAutoGrades
from tqdm import tqdm

from biasgrade.classroom import limits, sandbox
from biasgrade.classroom.autograde import UngradableError
from biasgrade.classroom.files import digest, safe_id, write_whole
from biasgrade.classroom.intake import Submission, open_download
from biasgrade.classroom.plugin import GradeAnswers, notice
from biasgrade.classroom.publish import publish, write_grades
from biasgrade.classroom.recognise import recognise
from biasgrade.classroom.results import results
from biasgrade.classroom.workspace import FAILED, GRADED, WAITING, WHOLE_LAB, Record, Workspace
from biasgrade.master import Lab
from biaslab.errors import LabError

_GRADEBOOK = Lock()


def grade(
    lab: Lab,
    submissions: Path,
    out: Path,
    jobs: int | None = None,
    time_limit: float = limits.STEP_SECONDS,
    force: bool = False,
    simulated: bool = False,
) -> Workspace:
    """Grade whatever is new or changed, or everything with `force`. Students from earlier runs keep their rows."""
    if out.resolve().is_relative_to(submissions.resolve()) and submissions.is_dir():
        raise LabError(f"{out} is inside {submissions}, where it would be taken for a student. Put --out elsewhere.")
    if time_limit <= 0 or (jobs is not None and jobs < 1):
        raise LabError("--jobs and --time-limit must be greater than 0.")
    with open_download(submissions) as download:
        workspace = Workspace.create(out, lab, simulated)
        known = workspace.records()
        for submission in tqdm(download, desc="Reading", unit="student", delay=2):
            _take_in(workspace, submission, _record_for(submission, known))

    confined = sandbox.confinement_works()
    print("Students' code is confined by bubblewrap." if confined else sandbox.UNCONFINED, flush=True)
    checks = inspect.getsource(import_module(f"biaslab.checks.labs.{lab.name}"))
    version = digest(f"{workspace.facts['released']} {checks} {time_limit}")
    todo = [
        record
        for record in known
        if record.status.startswith((WAITING, FAILED))
        or (record.status == GRADED and (force or record.graded_with != version))
    ]
    for record in todo:
        record.status, record.graded_with = WAITING, version
        workspace.save(record)
    if todo:
        kept = any(record.status == GRADED for record in known)
        workspace.remember(confined=confined and (not kept or workspace.facts.get("confined", True)))
    write_grades(workspace, results(workspace))

    grader = GradeAnswers(time_limit=time_limit, private=[str(out), str(submissions)])
    pool = ThreadPoolExecutor(jobs or _default_jobs())
    try:
        running = [pool.submit(_grade_one, workspace, record, grader) for record in todo]
        for done in tqdm(as_completed(running), desc="Grading", total=len(todo), unit="student", disable=not todo):
            done.result()
    finally:
        pool.shutdown(cancel_futures=True)
        publish(workspace)
    return workspace


def _default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, 16, int(psutil.virtual_memory().available // limits.MEMORY_BYTES)))


def _record_for(submission: Submission, known: list[Record]) -> Record:
    """The student's record from an earlier run, even one from before their name was shown. Or else a new one."""
    uploads = {file.attachment for file in submission.files} - {0}
    peers = [record for record in known if record.lms == submission.lms]
    same = [record for record in peers if record.student == submission.student]
    if submission.lms == "moodle":
        same += [record for record in peers if record.lms_id == submission.lms_id]
    else:
        # Canvas gives an anonymous student another id, but their upload keeps its own.
        same += [record for record in peers if record.anonymous and record.attachment in uploads]
    if not same:
        known.append(Record(safe_id(submission.student, {record.id.casefold() for record in known}), ""))
    record = (same or known[-1:])[0]
    record.student, record.lms, record.lms_id = submission.student, submission.lms, submission.lms_id
    return record


def _take_in(workspace: Workspace, submission: Submission, record: Record) -> None:
    found = recognise(submission.files, workspace.lab)
    text = json.dumps(found.notebook, indent=1) if found.notebook else ""
    content = digest(f"{text} {found.problem} {sorted(map(digest, found.reports.values()))}")
    record.late, record.attachment, record.intake_flags = submission.late, found.attachment, found.flags
    if content != record.content:
        record.changed, record.status = bool(record.content), found.problem or WAITING
        # The old score goes first: from here on, no kill can leave it beside the new hand-in.
        workspace.save(record)
        if record.changed:
            _withdraw(workspace, record)
        if text:
            write_whole(workspace.notebook("submitted", record), text)
        record.reports = []
        for number, (path, raw) in enumerate(found.reports.items(), start=1):
            record.reports.append(f"reports/{record.id}/{number}-{safe_id(path.stem, set())}{path.suffix}")
            write_whole(workspace.folder / record.reports[-1], raw)
        if record.hand_mark is not None:
            record.marked_before_change[WHOLE_LAB] = record.hand_mark
        record.content = content
    workspace.save(record)


def _grade_one(workspace: Workspace, record: Record, grader: GradeAnswers) -> None:
    lab = workspace.lab.name
    place = {"notebook": lab, "assignment": lab, "student": record.course_id, "db_url": workspace.db_url}
    resources: dict[str, Any] = {"nbgrader": place | {"has_report": bool(record.reports)}}
    try:
        submitted = json.loads(workspace.notebook("submitted", record).read_text(encoding="utf-8"))
        marked, resources = grader.preprocess(submitted, resources)
    except LabError:
        raise
    except Exception as error:
        # Whatever one submission does, the others are graded, and it gets no score that might be wrong.
        record.status = f"{FAILED}: {error if isinstance(error, UngradableError) else repr(error)[:200]}"
        _withdraw(workspace, record)
        workspace.save(record)
        return

    now = replace(record, status=GRADED, **resources["biasgrade"])
    with _GRADEBOOK:
        with workspace.gradebook() as book:
            book.update_or_create_student(record.course_id)
            book.update_or_create_submission(lab, record.course_id)
            for mark in book.find_submission_notebook(lab, lab, record.course_id).grades:
                if mark.manual_score is not None and _as_marked(record, mark.name) != _as_marked(now, mark.name):
                    now.marked_before_change[mark.name] = mark.manual_score
        SaveAutoGrades().preprocess(marked, resources)
    _write_notebook(workspace.notebook("autograded", record), marked)
    workspace.save(now)


def _as_marked(record: Record, name: str) -> object:
    """What a marker's mark for this question or exercise rests on."""
    return record.exercises[name]["score"] if name in record.exercises else record.answers.get(name)


def _withdraw(workspace: Workspace, record: Record) -> None:
    """Take back the automatic scores of a hand-in that was replaced, or that failed. A marker's own marks stay."""
    lab = workspace.lab.name
    with _GRADEBOOK, workspace.gradebook() as book:
        try:
            grades = book.find_submission_notebook(lab, lab, record.course_id).grades
        except MissingEntry:
            return
        for mark in grades:
            mark.auto_score, mark.needs_manual_grade = None, True
        book.db.commit()
    if not record.status.startswith((WAITING, FAILED)):
        shutil.rmtree(workspace.notebook("submitted", record).parent, ignore_errors=True)
    _write_notebook(workspace.notebook("autograded", record), new_notebook(cells=[notice([record.status])]))


def _write_notebook(path: Path, notebook: NotebookNode) -> None:
    write_whole(path, json.dumps(notebook, indent=1))
