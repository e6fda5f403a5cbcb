"""Grade the hand-ins that a folder holds, side by side, and keep what comes of each."""

import json
import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from datetime import date
from pathlib import Path

import psutil
from tqdm import tqdm

from biasgrade.folder.files import digest
from biasgrade.folder.flags import Flag, Kind, Status, number
from biasgrade.folder.graded import Folder
from biasgrade.folder.record import Proposal, Record, fingerprint
from biasgrade.lab.scheme import Scheme
from biasgrade.marking.likeness import without_docstrings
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


def to_be_graded(folder: Folder, scheme: Scheme, scorer: Scorer, force: bool) -> list[Record]:
    """Each is noted as such, so that a stopped run goes on, even without --force."""
    version = grader_version(scheme, scorer)

    def is_due(record: Record) -> bool:
        if record.status is not Status.GRADED:
            return record.status.pending or record.status is Status.FAILED
        lacked_library = any(flag.kind is Kind.LIBRARY_MISSING for flag in record.flags)
        is_current = record.graded_with == version and folder.notebook("autograded", scheme, record).exists()
        return force or lacked_library or not is_current

    due = list(filter(is_due, folder.records(scheme)))
    for record in due:
        if record.graded_with:
            record.graded_with = ""
            folder.save(scheme, record)
    return due


def grade_class(folder: Folder, scheme: Scheme, due: list[Record], scorer: Scorer, jobs: int | None) -> None:
    """Each student keeps their old score until the new one is there, so a stopped run leaves a folder that works."""
    version, prefix = grader_version(scheme, scorer), folder.prefix(scheme)
    doing = f"Grading lab {scheme.number}" if prefix else "Grading"
    pool = ThreadPoolExecutor(jobs or _default_jobs())
    try:
        running = {pool.submit(_assess, folder, scheme, record, scorer): record for record in due}
        for done in tqdm(as_completed(running), doing, len(due), unit="student", disable=None if due else True):
            record, outcome = running.pop(done), done.result()
            if isinstance(outcome, Flag):
                now = replace(record, status=Status.FAILED, reason=outcome)
            else:
                now = _keep(folder, scheme, record, outcome)
                now.graded_with = version
            folder.save(scheme, now)
            if record.status in (Status.GRADED, Status.REGRADING):
                _say_what_moved(record, now, prefix)
    finally:
        pool.shutdown(cancel_futures=True)


def _default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    jobs = 2 * cores  # a job leaves its core idle while it passes from one process to the next
    return max(1, min(jobs, 16, int(psutil.virtual_memory().available // limits.MEMORY_BYTES)))


def _assess(folder: Folder, scheme: Scheme, record: Record, scorer: Scorer) -> Assessment | Flag:
    """Whatever one submission does, the others are graded, and it gets a reason in place of a doubtful score."""
    try:
        text = folder.notebook("submitted", scheme, record).read_text(encoding="utf-8")
        is_later = record.proposal and record.proposal["hand_in"] != record.content
        return assess(text, scheme, scorer, bool(record.reports), record.proposal if is_later else None)
    except LabError:
        raise
    except Exception as error:
        return Flag(Kind.GRADER_ERROR, error=repr(error)[:200])


def _keep(folder: Folder, scheme: Scheme, record: Record, assessment: Assessment) -> Record:
    result = assessment.result
    now = replace(
        record,
        status=Status.GRADED,
        reason=None,
        exercises=result.exercises,
        notes=result.notes,
        flags=result.flags,
        facts=assessment.description.facts,
        figures=assessment.figures,
        answers=assessment.answers,
        blank=assessment.blank,
        fingerprints={name: fingerprint(name, text) for name, text in assessment.answers.items()},
        name_used=assessment.name_used,
        code=without_docstrings("\n\n".join(assessment.own_cells))[:CODE_CHARACTERS],
    )
    if (plan := assessment.description.plan) and not record.proposal:
        had_results = assessment.description.holds_work
        now.proposal = Proposal(plan=plan, hand_in=record.content, date=str(date.today()), had_results=had_results)
    for name in scheme.exercises:
        defining = [cell for cell in assessment.own_cells if definition_of(name).search(cell)]
        now.fingerprints[name] = fingerprint(name, "".join(defining))
    pictures.store(assessment.pictures, folder.pictures)
    write_whole(folder.notebook("autograded", scheme, record), json.dumps(assessment.for_marker))
    return now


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
