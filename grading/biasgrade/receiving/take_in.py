"""Take a download into a graded folder: one record for each student, and their files beside it."""

import json
import shutil
from collections import Counter

from nbformat.v4 import new_markdown_cell, new_notebook
from tqdm import tqdm

from biasgrade.folder import gradebook, stored
from biasgrade.folder.files import digest, safe_id
from biasgrade.folder.flags import Flag, Kind, Status
from biasgrade.folder.record import WHOLE_LAB, Record
from biasgrade.folder.workspace import Workspace
from biasgrade.lab.master import Lab
from biasgrade.receiving.intake import Submission
from biasgrade.receiving.recognise import Found, recognise
from biasgrade.receiving.register import Register
from biasgrade.receiving.which_lab import editions_of
from biaslab.files.whole import write_whole

NO_SCORE = "This hand-in has no automatic score. `report.html` says why."


def usual_edition(download: list[Submission], lab: Lab) -> int:
    """The edition that most of the class worked on, of those that this kit can grade."""
    known = [edition.edition for edition in editions_of(lab)]
    if len(known) == 1:
        return lab.edition
    counts = Counter(recognise(submission.files, lab).edition for submission in download)
    return max(known, key=counts.__getitem__)


def take_in(workspace: Workspace, download: list[Submission], labs: list[Lab]) -> None:
    """Each student has a record in each lab, all under one id."""
    views = workspace.each_lab()
    known = [{record.id: record for record in stored.read_records(view.records_folder)} for view in views]
    register = Register(list({own: record for records in reversed(known) for own, record in records.items()}.values()))
    for submission in tqdm(download, desc="Reading", unit="student", delay=2):
        student = register.record_for(submission)
        for view, lab, records in zip(views, labs, known, strict=True):
            record = records.get(student.id) or Record(student.id, student.student)
            found = recognise(submission.files, lab, view.scheme.edition, [one for one in labs if one is not lab])
            record.student = submission.student
            record.lms = submission.lms
            record.lms_id = submission.lms_id
            record.upload = student.upload
            record.late = submission.late
            record.attachment = found.attachment
            # An LMS's download may hold only the latest upload, in which a student mended one part.
            if found.status is Status.NOT_HANDED_IN and record.content and record.status is not found.status:
                record.intake_flags = list(dict.fromkeys([*record.intake_flags, Flag(Kind.KEPT_FROM_BEFORE)]))
            else:
                record.intake_flags = found.flags
                _keep_hand_in(view, record, found)
            view.save(record)
    workspace.remember(students=sorted({*workspace.facts["students"], *register.ids.values()}))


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
