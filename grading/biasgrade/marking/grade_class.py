"""Grade the hand-ins that a folder holds, side by side, and keep what comes of each."""

import json
import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

import psutil
from nbgrader.api import Gradebook
from tqdm import tqdm

from biasgrade.folder import gradebook
from biasgrade.folder.files import digest
from biasgrade.folder.flags import Flag, Kind, Status, number
from biasgrade.folder.record import Record, fingerprint
from biasgrade.folder.standings import in_step
from biasgrade.folder.workspace import Workspace
from biasgrade.lab.scheme import Scheme
from biasgrade.marking.likeness import without_docstrings
from biasgrade.receiving.take_in import withdraw
from biasgrade.running import limits, sandbox
from biasgrade.running.statements import definition_of
from biasgrade.scoring import pictures
from biasgrade.scoring.assess import Assessment, assess
from biasgrade.scoring.scorer import Scorer
from biaslab.errors import LabError
from biaslab.files.whole import write_whole

CODE_CHARACTERS = 30_000  # kept of a student's own code, to compare


def grader_version(scheme: Scheme, scorer: Scorer) -> str:
    """A digest of all that a score rests on, but the hand-in."""
    release = scorer.release
    code = release.code_digest if release.file else [digest(file.read_bytes()) for file in _own_code()]
    return digest(f"{release.scheme_text(scheme.name)} {code} {scorer.seconds:g}")


def _own_code() -> list[Path]:
    return [file for package in sandbox.PACKAGES for file in sorted(package.rglob("*.py"))]


def to_be_graded(workspace: Workspace, version: str, force: bool) -> list[Record]:
    with workspace.gradebook() as book:
        grades = gradebook.grades(book, workspace.scheme)

    def is_due(record: Record) -> bool:
        if record.status is not Status.GRADED:
            return record.status.pending or record.status is Status.FAILED
        lacked_library = any(flag.kind is Kind.LIBRARY_MISSING for flag in record.flags)
        is_current = record.graded_with == version and in_step(record, grades.get(record.course_id, {}))
        return force or lacked_library or not is_current

    return list(filter(is_due, workspace.records()))


def grade_class(workspace: Workspace, due: list[Record], scorer: Scorer, version: str, jobs: int | None) -> None:
    """Each student keeps their old score until the new one is there, so a stopped run leaves a folder that works."""
    for record in due:
        record.graded_with = ""  # so that the next run goes on, even without --force
        workspace.save(record)
    doing = f"Grading lab {workspace.scheme.number}" if workspace.prefix else "Grading"
    pool = ThreadPoolExecutor(jobs or _default_jobs())
    try:
        running = {pool.submit(_assess, workspace, record, scorer): record for record in due}
        with workspace.gradebook() as book:
            for done in tqdm(
                as_completed(running), desc=doing, total=len(due), unit="student", disable=None if due else True
            ):
                record, outcome = running.pop(done), done.result()
                if isinstance(outcome, Flag):
                    now = replace(record, status=Status.FAILED, reason=outcome)
                    workspace.save(now)
                    withdraw(workspace, now)
                else:
                    now = _keep(workspace, book, record, outcome)
                    now.graded_with = version
                    workspace.save(now)
                if record.status in (Status.GRADED, Status.REGRADING):
                    _say_what_moved(record, now, workspace.prefix)
    finally:
        pool.shutdown(cancel_futures=True)


def _default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, 16, int(psutil.virtual_memory().available // limits.MEMORY_BYTES)))


def _assess(workspace: Workspace, record: Record, scorer: Scorer) -> Assessment | Flag:
    """Whatever one submission does, the others are graded, and it gets a reason in place of a doubtful score."""
    try:
        text = workspace.notebook("submitted", record).read_text(encoding="utf-8")
        return assess(text, workspace.scheme, scorer, has_report=bool(record.reports))
    except LabError:
        raise
    except Exception as error:
        return Flag(Kind.GRADER_ERROR, error=repr(error)[:200])


def _keep(workspace: Workspace, book: Gradebook, record: Record, assessment: Assessment) -> Record:
    result, answers = assessment.result, assessment.answers
    texts = {name: answer.text for name, answer in answers.items()} | assessment.findings
    now = replace(
        record,
        status=Status.GRADED,
        reason=None,
        exercises=result.exercises,
        notes=result.notes,
        flags=result.flags,
        facts=assessment.facts,
        figures=assessment.figures,
        answers=texts,
        fingerprints={name: fingerprint(name, text) for name, text in texts.items()},
        name_used=assessment.name_used,
        code=without_docstrings("\n\n".join(assessment.own_cells))[:CODE_CHARACTERS],
    )
    for name in workspace.scheme.exercises:
        defining = [cell for cell in assessment.own_cells if definition_of(name).search(cell)]
        now.fingerprints[name] = fingerprint(name, "".join(defining))
    _review_marks(book, workspace.scheme, record, now)
    for answer in answers.values():
        pictures.store(answer.pictures, workspace.pictures)
    write_whole(workspace.notebook("autograded", record), json.dumps(assessment.for_marker))
    gradebook.save_auto_scores(book, workspace.scheme, record.course_id, assessment.auto_scores)
    return now


def _review_marks(book: Gradebook, scheme: Scheme, before: Record, now: Record) -> None:
    """A new hand-in that moves a score ends the overrule of it. Other marks for changed work stay, with a flag."""
    student, is_new_hand_in = before.course_id, before.status in (Status.WAITING, Status.FAILED)
    for name, grade in gradebook.grades(book, scheme, student).get(student, {}).items():
        if grade.manual_score is None:
            continue
        old, new = (record.exercises[name]["score"] if name in record.exercises else None for record in (before, now))
        was_rewritten = before.fingerprints.get(name) not in (None, now.fingerprints[name])
        if is_new_hand_in and new not in (old, None) and name in before.exercises:
            comment = gradebook.comments(book, scheme, student)[student][name]
            now.ended_overrules[name] = comment.manual_comment or ""
            gradebook.set_mark(book, grade, None)
            gradebook.set_comment(book, comment, None)
        elif old != new or was_rewritten or name not in before.answers | before.exercises:
            now.marked_before_change[name] = grade.manual_score
            gradebook.ask_to_look_again(book, grade)


def _say_what_moved(before: Record, now: Record, prefix: str) -> None:
    if now.status is not Status.GRADED:
        tqdm.write(f"{now.student} had a score, and now has none ({now.status_words}).")
        return
    moves = [
        f"{prefix}{name} from {number(before.exercises[name]['score']) or 'none'} to {number(mark['score']) or 'none'}"
        for name, mark in now.exercises.items()
        if mark["score"] != before.exercises[name]["score"]
    ]
    if moves:
        old, new = (sum(mark["score"] or 0 for mark in record.exercises.values()) for record in (before, now))
        tqdm.write(f"{now.student}'s score moved from {number(old)} to {number(new)}: {', '.join(moves)}.")
