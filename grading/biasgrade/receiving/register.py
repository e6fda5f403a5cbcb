"""Know a student again, from one download to the next."""

from collections import defaultdict

from biasgrade.folder.files import safe_id
from biasgrade.folder.record import Record
from biasgrade.receiving.intake import Submission
from biasgrade.receiving.lms.folder import without_lab
from biasgrade.receiving.lms.shapes import words


class Register:
    """The students of earlier runs, under each name by which they may come again."""

    def __init__(self, records: list[Record]) -> None:
        self.ids = {record.id.casefold(): record.id for record in records}
        self._by_name = {(record.lms, record.student): record for record in records}
        self._by_id = {_lasting_id(record): record for record in records}
        self._namesakes = defaultdict(list)
        # Canvas gives an anonymous student another id, but their upload keeps its own. A group shares one.
        self._by_upload = defaultdict(list)
        for record in records:
            self._namesakes[_name(record)].append(record.student)
            if record.anonymous and record.attachment:
                self._by_upload[record.attachment].append(record)
        self._given: set[str] = set()

    def record_for(self, submission: Submission) -> Record:
        """The student's record, even one under another name. Or else a new one."""
        record = self._earlier(submission)
        if record is None:
            record = Record(safe_id(submission.student, self.ids), submission.student)
            self.ids[record.id.casefold()] = record.id
            # More than one is no name, but the word that hides them all.
            if len(earlier := self._namesakes[_name(submission)]) == 1:
                print(f"{submission.student} was taken for a new student, and not for {earlier[0]}.")
        elif record.student != submission.student:
            print(f"{submission.student} was taken for {record.student} of an earlier run.")
            if not submission.lms:
                submission.student = without_lab(submission.student)
        self._given.add(record.id)
        return record

    def _earlier(self, submission: Submission) -> Record | None:
        candidates = [self._by_name.get((submission.lms, submission.student)), self._by_id.get(_lasting_id(submission))]
        if submission.lms == "canvas":
            candidates += [record for file in submission.files for record in self._by_upload[file.attachment]]
        return next((record for record in candidates if record and record.id not in self._given), None)


def _name(one: Record | Submission) -> tuple[str, ...]:
    return words(without_lab(one.student.removesuffix(f"_{one.lms_id}")) or one.student)


def _lasting_id(one: Record | Submission) -> tuple[str, str]:
    if one.lms:
        return one.lms, one.lms_id or one.student
    return "", without_lab(one.student) or one.student
