"""Take a download into a graded folder: one record for each student, and their files beside it."""

import json
import shutil
from collections import defaultdict
from dataclasses import replace
from datetime import datetime

from tqdm import tqdm

from biasgrade.folder.files import digest, safe_id
from biasgrade.folder.flags import Flag, Kind, Status
from biasgrade.folder.graded import Folder
from biasgrade.folder.record import Record
from biasgrade.lab.scheme import Scheme
from biasgrade.receiving.names import without_lab, words
from biasgrade.receiving.recognise import Contents, Found, recognise
from biasgrade.receiving.system import system_named
from biasgrade.receiving.uploads import Submission
from biaslab.files.whole import write_whole


class Register:
    """The students of earlier runs, under each name by which they may come again."""

    def __init__(self, records: list[Record]) -> None:
        self.ids = {record.id.casefold(): record.id for record in records}
        self._known: dict[tuple[str, str | int], list[Record]] = defaultdict(list)
        self._namesakes = defaultdict(list)
        for record in records:
            self._known[record.lms, _lasting_id(record)].append(record)
            if record.attachment and system_named(record.lms).is_anonymous(record):
                self._known[record.lms, record.attachment].append(record)
            self._namesakes[_name(record)].append(record.student)
        self._given: set[str] = set()

    def record_for(self, submission: Submission) -> Record:
        """The student's record, even one under another name. Or else a new one."""
        keys: list[str | int] = [_lasting_id(submission), *(file.attachment for file in submission.files)]
        earlier = [one for key in keys for one in self._known[submission.lms, key] if one.id not in self._given]
        record = min(earlier, key=lambda one: one.student != submission.student, default=None)
        if record is None:
            record = Record(safe_id(submission.student, self.ids), submission.student)
            self.ids[record.id.casefold()] = record.id
            # More than one is no name, but the word that hides them all.
            if len(namesakes := self._namesakes[_name(submission)]) == 1:
                print(f"{submission.student} was taken for a new student, and not for {namesakes[0]}.")
        elif record.student != submission.student:
            print(f"{submission.student} was taken for {record.student} of an earlier run.")
            if not submission.lms:
                submission.student = without_lab(submission.student)
        self._given.add(record.id)
        return record


def _name(one: Record | Submission) -> tuple[str, ...]:
    return words(without_lab(one.student.removesuffix(f"_{one.lms_id}")) or one.student)


def _lasting_id(one: Record | Submission) -> str:
    return (one.lms_id if one.lms else without_lab(one.student)) or one.student


def take_in(folder: Folder, download: list[Submission], force: bool = False) -> None:
    """Each student has a record in each lab, all under one id. Without `force`, no upload is read a second time."""
    known = {own: one for scheme in reversed(folder.schemes) for own, one in folder.whole_records(scheme).items()}
    register = Register(list(known.values()))
    for submission in tqdm(download, desc="Reading", unit="student", delay=2, disable=None):
        student, contents = register.record_for(submission), None
        files = digest(str([(str(file.path), file.size, file.modified, file.stamp) for file in submission.files]))
        for scheme in folder.schemes:
            before = folder.whole_records(scheme).get(student.id) or Record(student.id, student.student)
            record = replace(
                before,
                student=submission.student,
                lms=submission.lms,
                lms_id=submission.lms_id,
                upload=submission.upload,
                late=submission.late or _is_past(folder.facts.get("deadline"), submission),
                files=files,
            )
            is_lost = record.status is Status.GRADED and not folder.notebook("submitted", scheme, record).exists()
            if record == before and not (force or is_lost or record.status is Status.FAILED):
                continue
            contents = contents or Contents(submission.files)
            found = recognise(contents, scheme, [one for one in folder.schemes if one is not scheme])
            if _is_older(found, before):
                tqdm.write(
                    f"{before.student} has a newer hand-in of {scheme.name} already, which counts. To take this "
                    f"download's, delete {before.id}.json in records/, and grade again."
                )
                continue
            record.attachment = found.attachment
            if why := _why_the_earlier_counts(record, found):
                record.intake_flags = list(dict.fromkeys([*record.intake_flags, why]))
            else:
                record.intake_flags = found.flags
                _keep_hand_in(folder, scheme, record, found)
            folder.save(scheme, record)
    folder.remember(students=sorted({*folder.facts["students"], *register.ids.values()}))


def _is_past(deadline: str | None, submission: Submission) -> bool:
    uploads = [file.modified for file in submission.files if file.is_timed]
    return bool(deadline and uploads and max(uploads) > datetime.fromisoformat(deadline).timestamp())


def _is_older(found: Found, before: Record) -> bool:
    """The first download may be graded again after one of late work. Only some LMSs number their uploads."""
    is_work = not before.status.marked_whole or before.status is Status.BY_HAND
    had = before.handed_in[0] if before.handed_in and is_work and before.status is not Status.NOT_HANDED_IN else 0
    return 0 < found.attachment < had


def _why_the_earlier_counts(record: Record, found: Found) -> Flag | None:
    """An LMS's download may hold only the latest upload, in which a student mended one part or sent the wrong file."""
    if not record.content or record.status is Status.NOT_HANDED_IN:
        return None
    if found.status is Status.NOT_HANDED_IN:
        return Flag(Kind.KEPT_FROM_BEFORE)
    had_work = not record.status.marked_whole and Flag(Kind.ONLY_THE_STARTER) not in record.intake_flags
    return Flag(Kind.STARTER_IGNORED) if found.is_untouched and had_work else None


def _keep_hand_in(folder: Folder, scheme: Scheme, record: Record, found: Found) -> None:
    text = json.dumps(found.notebook) if found.notebook else ""
    # The marks and the sheets' row ids hold this digest, so its recipe is part of the folder's format.
    content = digest(f"{text} {found.problem} {sorted(map(digest, found.reports.values()))}")
    submitted = folder.notebook("submitted", scheme, record)
    if content != record.content or not record.handed_in:
        record.handed_in = found.handed_in  # a file's time may be that of its download, so the first one stays
    if content == record.content:
        if not (found.problem or submitted.exists()):
            write_whole(submitted, text)
        return
    record.changed = bool(record.content) and record.status is not Status.NOT_HANDED_IN
    record.status = found.status
    record.reason = found.reason
    record.graded_with = ""
    # The old score goes first: from here on, no kill can leave it beside the new hand-in.
    folder.save(scheme, replace(record, files=""))
    if found.problem:
        shutil.rmtree(submitted.parent, ignore_errors=True)
    else:
        write_whole(submitted, text)
    record.reports = []
    for number, (path, raw) in enumerate(found.reports.items(), start=1):
        name = f"{folder.prefix(scheme)}{number}-{safe_id(path.stem, set())}{path.suffix}"
        record.reports.append(f"reports/{record.id}/{name}")
        write_whole(folder.path / record.reports[-1], raw)
    record.content = content
