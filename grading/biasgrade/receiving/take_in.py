"""Take a download into a graded folder: one record for each student, and their files beside it."""

import json
import shutil
from datetime import datetime

from nbformat.v4 import new_markdown_cell, new_notebook
from tqdm import tqdm

from biasgrade.folder import gradebook, stored
from biasgrade.folder.files import digest, safe_id
from biasgrade.folder.flags import Flag, Kind, Status
from biasgrade.folder.record import WHOLE_LAB, Record
from biasgrade.folder.workspace import Workspace
from biasgrade.receiving.intake import Submission
from biasgrade.receiving.recognise import Found, read_files, recognise
from biasgrade.receiving.register import Register
from biaslab.files.whole import write_whole

NO_SCORE = "This hand-in has no automatic score. `report.html` says why."


def take_in(workspace: Workspace, download: list[Submission]) -> None:
    """Each student has a record in each lab, all under one id."""
    views = workspace.each_lab()
    known = [{record.id: record for record in stored.read_records(view.records_folder)} for view in views]
    register = Register(list({own: record for records in reversed(known) for own, record in records.items()}.values()))
    for submission in tqdm(download, desc="Reading", unit="student", delay=2, disable=None):
        student, contents = register.record_for(submission), read_files(submission.files)
        for view, records in zip(views, known, strict=True):
            record = records.get(student.id) or Record(student.id, student.student)
            found = recognise(contents, view.scheme, [one for one in workspace.schemes if one is not view.scheme])
            record.student = submission.student
            record.lms = submission.lms
            record.lms_id = submission.lms_id
            record.upload = student.upload
            record.late = submission.late or _is_past(workspace.facts.get("deadline"), submission)
            record.attachment = found.attachment
            if why := _why_the_earlier_counts(record, found):
                record.intake_flags = list(dict.fromkeys([*record.intake_flags, why]))
            else:
                record.intake_flags = found.flags
                _keep_hand_in(view, record, found)
            view.save(record)
    workspace.remember(students=sorted({*workspace.facts["students"], *register.ids.values()}))


def _is_past(deadline: str | None, submission: Submission) -> bool:
    """Only these two write an upload's time into its name. A file's own time may be that of its download."""
    if not deadline or submission.lms not in ("blackboard", "brightspace"):
        return False
    return any(
        file.attachment and file.modified > datetime.fromisoformat(deadline).timestamp() for file in submission.files
    )


def _why_the_earlier_counts(record: Record, found: Found) -> Flag | None:
    """An LMS's download may hold only the latest upload, in which a student mended one part or sent the wrong file."""
    if not record.content or record.status is Status.NOT_HANDED_IN:
        return None
    if found.status is Status.NOT_HANDED_IN:
        return Flag(Kind.KEPT_FROM_BEFORE)
    had_work = not record.status.marked_whole and Flag(Kind.ONLY_THE_STARTER) not in record.intake_flags
    return Flag(Kind.STARTER_IGNORED) if found.is_untouched and had_work else None


def withdraw(workspace: Workspace, record: Record) -> None:
    """Take back the automatic scores of a hand-in that was replaced, or that failed. A marker's own marks stay."""
    with workspace.gradebook() as book:
        if not gradebook.grades(book, workspace.scheme, record.course_id):
            return
        gradebook.save_auto_scores(book, workspace.scheme, record.course_id, {})
    write_whole(workspace.notebook("autograded", record), json.dumps(new_notebook(cells=[new_markdown_cell(NO_SCORE)])))


def _keep_hand_in(workspace: Workspace, record: Record, found: Found) -> None:
    text = json.dumps(found.notebook, indent=1) if found.notebook else ""
    # Sheets' tickets hold this digest, so its recipe is part of the folder's format.
    content = digest(f"{text} {found.problem} {sorted(map(digest, found.reports.values()))}")
    submitted = workspace.notebook("submitted", record)
    if content != record.content or not record.handed_in:
        record.handed_in = found.handed_in  # a file's time may be that of its download, so the first one stays
    if content == record.content:
        if not (found.problem or submitted.exists()):
            write_whole(submitted, text)
        return
    record.changed = bool(record.content) and record.status is not Status.NOT_HANDED_IN
    record.ended_overrules = {}
    record.status = found.status
    record.reason = found.reason
    record.graded_with = ""
    # The old score goes first: from here on, no kill can leave it beside the new hand-in.
    workspace.save(record)
    if record.changed:
        withdraw(workspace, record)
    if found.problem:
        shutil.rmtree(submitted.parent, ignore_errors=True)
    else:
        write_whole(submitted, text)
    record.reports = []
    for number, (path, raw) in enumerate(found.reports.items(), start=1):
        name = f"{workspace.prefix}{number}-{safe_id(path.stem, set())}{path.suffix}"
        record.reports.append(f"reports/{record.id}/{name}")
        write_whole(workspace.folder / record.reports[-1], raw)
    if record.hand_mark is not None:
        record.marked_before_change[WHOLE_LAB] = record.hand_mark
    record.content = content
