"""The folder that `biasgrade grade --out` fills: its lock, schemes, records, marks and gradebook."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from biasgrade.folder import gradebook, migrations, stored
from biasgrade.folder.course import notebook_of, set_up_course
from biasgrade.folder.flags import Status
from biasgrade.folder.marks import Marks
from biasgrade.folder.record import FORMAT, Record
from biasgrade.lab.scheme import Scheme
from biaslab.errors import LabError, typed
from biaslab.files.whole import write_whole
from biaslab.terminal import DISK_FULL

RELEASE_COPY = "records/assignment.release"
EARLIER_CHANGES = "records/earlier_changes.csv"  # what changes.csv held when the table of marks was begun


class Folder:
    facts: dict[str, Any]  # class.json
    schemes: list[Scheme]

    def __init__(self, path: Path) -> None:
        self.path = _usable(path)
        self.course = self.path / "course"
        self.gradebook = self.course / "gradebook.db"
        self.release_copy = self.path / RELEASE_COPY
        self.pictures = self.path / "records" / "pictures"
        self._lock = _lock_of(self.path)
        if not ((self.path / stored.CLASS).exists() or (self.path / "records" / stored.STUDENTS).is_dir()):
            raise LabError(f"{path} holds no graded class. Give the folder that you gave to {typed('grade --out')}.")
        self._read_afresh()

    @classmethod
    def create(cls, path: Path, schemes: Sequence[Scheme], simulated: bool = False) -> "Folder":
        """Open the folder of these labs, and first make it, or what it has lost."""
        path = _usable(path)
        if not (path / "records").is_dir():
            for name in ("grades.csv", "feedback", "course", "report.html"):
                if (path / name).exists():
                    raise LabError(f"{path} holds {name}, which is not the grader's. Give a new --out folder.")
            path.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds marks and answers
            (path / "records").mkdir(mode=0o700)
            write_whole(path / "records" / ".gitignore", "*\n")
        with _holding(_lock_of(path), path):
            stored.start_class(path, schemes, simulated)
            return cls(path)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Every command holds this while it works on the folder."""
        is_first = not self._lock.is_locked
        with _holding(self._lock, self.path):
            if is_first:
                self._open()
            yield
            if is_first:
                self.remember(marks=len(self.marks.rows))  # so that an older copy of the table is noticed

    @cached_property
    def marks(self) -> Marks:
        return stored.read_marks(self.path, self.facts.get("marks", 0))

    def screen(self) -> AbstractContextManager[gradebook.Screen]:
        return gradebook.open_screen(self.gradebook)

    def prefix(self, scheme: Scheme) -> str:
        """What sets this lab's columns and sheets apart, in an assignment of several."""
        return f"lab{scheme.number}_" if len(self.schemes) > 1 else ""

    @property
    def points(self) -> float:
        return round(sum(scheme.points for scheme in self.schemes) + self.quiz_points, 2)

    @property
    def quiz_points(self) -> float:
        return float(self.facts.get("quiz_points") or 0)

    def notebook(self, stage: str, scheme: Scheme, record: Record) -> Path:
        """`stage` is `submitted` or `autograded`."""
        return notebook_of(self.path, stage, scheme.name, record)

    def feedback(self, record: Record) -> Path:
        return self.path / "feedback" / f"{record.id}.html"

    def whole_records(self, scheme: Scheme) -> dict[str, Record]:
        """By id. A damaged one is left out."""
        if scheme.name not in self._records:
            found = stored.read_records(self.path, scheme.name, self.facts["labs"])
            self._records[scheme.name] = {record.id: record for record in found}
        return self._records[scheme.name]

    def records(self, scheme: Scheme) -> list[Record]:
        records = self.whole_records(scheme)
        if lost := sorted(set(self.facts["students"]) - set(records)):
            raise LabError(
                f"In {self._records_of(scheme) / stored.STUDENTS}, {', '.join(f'{name}.json' for name in lost)} is "
                f"missing or damaged. {stored.PUT_BACK} run {typed('grade')} again on a download that has that "
                "student: their marks are kept. To drop a student for good, delete their records, and take them out "
                f'of "students" in {stored.CLASS}.'
            )
        return sorted(records.values(), key=lambda record: (record.student.casefold(), record.id))

    def save(self, scheme: Scheme, record: Record) -> None:
        write_whole(self._records_of(scheme) / stored.STUDENTS / f"{record.id}.json", record.to_json())
        self.whole_records(scheme)[record.id] = record

    def remember(self, **facts: Any) -> None:
        if self.facts | facts != self.facts:
            self.facts |= facts
            write_whole(self.path / stored.CLASS, json.dumps(self.facts, indent=1))

    def take_scheme(self, old: Scheme, new: Scheme) -> None:
        """Grade by the new one from now on. If it scores otherwise, no old score is shown beside its points."""
        if (new.exercises.keys(), new.parts.keys()) != (old.exercises.keys(), old.parts.keys()):
            raise LabError(
                f"{new.name} has other exercises or questions than when {self.path.name} was first graded. Your marks "
                "are untouched. Grade into a new --out folder."
            )
        if not new.scores_like(old):
            for record in list(self.whole_records(old).values()):
                if record.status is Status.GRADED:
                    record.status = Status.REGRADING
                    self.save(old, record)
        if new.parts != old.parts:
            with self.screen() as screen:
                screen.set_points(new)
        write_whole(self._records_of(new) / stored.SCHEME, new.to_json())
        self.schemes = [new if scheme is old else scheme for scheme in self.schemes]

    def _records_of(self, scheme: Scheme) -> Path:
        return stored.records_of(self.path, scheme.name, self.facts["labs"])

    def _read_afresh(self) -> None:
        self.facts, self.schemes = stored.read_class(self.path)
        self._records: dict[str, dict[str, Record]] = {}
        vars(self).pop("marks", None)

    def _open(self) -> None:
        self._read_afresh()
        for scheme in self.schemes:
            set_up_course(self.course, scheme)
        if is_earlier := self.facts["format"] < FORMAT:
            migrations.mend_course(self.course, has_marks=bool(self.facts.get("marks")))
        self._open_gradebook()
        self._open_marks()
        if is_earlier:
            with self.screen() as screen:
                work = [(one, self.prefix(one), self.records(one), screen.fields(one.name)) for one in self.schemes]
            migrations.take_earlier_marks(self.path, self.marks, work)

    def _open_gradebook(self) -> None:
        if gradebook.is_whole(self.gradebook):
            return
        if self.gradebook.exists():
            raise LabError(
                f"The gradebook {self.gradebook} is missing or damaged. Put back its newest copy. If you have none, "
                "delete it, and run the same command again: only what was typed into formgrader since the last "
                "command is lost."
            )
        if self.facts["students"]:
            print("The gradebook was missing. It is back as it stood when the last command ended.")
        gradebook.create(self.gradebook, self.schemes)

    def _open_marks(self) -> None:
        if not (self.path / stored.MARKS).exists():
            if self.facts.get("marks"):
                print("The table of marks was missing. It is made again from the gradebook: merge any whole_lab sheet.")
            if (log := self.path / "changes.csv").exists():
                write_whole(self.path / EARLIER_CHANGES, log.read_bytes())
            with self.screen() as screen:
                screen.forget_what_was_shown()  # so that every mark in it is taken for a new one
            self.remember(marks=0)


def _lock_of(path: Path) -> FileLock:
    """The system lets go of it when its holder ends, however that happens."""
    return FileLock(path / "records" / ".lock", timeout=0)


@contextmanager
def _holding(lock: FileLock, path: Path) -> Iterator[None]:
    try:
        with lock:
            yield
    except Timeout:
        raise LabError(f"Another command is working on {path}. Wait until it ends, and run this one again.") from None
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname == "SQLITE_FULL":
            raise LabError(DISK_FULL) from None
        raise LabError(
            f"The gradebook could not be used ({error}): see that the disk has room and that no other program has it "
            "open, and run the same command again."
        ) from None


def _usable(path: Path) -> Path:
    """nbgrader takes a course's path for a pattern, and its gradebook's path for an address."""
    if odd := re.search(r"[*?]|\[.*\]|%[0-9A-Fa-f]{2}", str(path.resolve())):
        raise LabError(f"nbgrader cannot work in {path.resolve()}, because of the {odd[0]} in it. Use another path.")
    return path.resolve()
