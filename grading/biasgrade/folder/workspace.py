"""The folder that `biasgrade grade --out` fills: its lock, its schemes, its records and its gradebook."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook

from biasgrade.folder import gradebook, stored
from biasgrade.folder.course import set_up_course
from biasgrade.folder.flags import Status
from biasgrade.folder.lock import FolderLock
from biasgrade.folder.record import Record
from biasgrade.lab.scheme import Scheme
from biaslab.errors import LabError, typed
from biaslab.files.whole import write_whole

RELEASE_COPY = "records/assignment.release"


class Workspace:
    """`scheme`, and the methods on records and notebooks, are those of one lab: the first, or see `each_lab`."""

    def __init__(self, folder: Path) -> None:
        self.folder = _usable(folder)
        self.course = self.folder / "course"
        self.release_copy = self.folder / RELEASE_COPY
        self.pictures = self.folder / "records" / "pictures"
        self._gradebook = self.course / "gradebook.db"
        self._backup = self.folder / "records" / "gradebook.backup"
        self._lock = FolderLock(self.folder)
        self._place = 0
        if not ((self.folder / stored.CLASS).exists() or (self.folder / "records" / stored.STUDENTS).is_dir()):
            raise LabError(f"{folder} holds no graded class. Give the folder that you gave to {typed('grade --out')}.")
        self.facts, self.schemes = stored.read_class(self.folder)

    @classmethod
    def create(cls, folder: Path, schemes: Sequence[Scheme], simulated: bool = False) -> "Workspace":
        """Open the folder of these labs, and first make it, or what it has lost."""
        folder = _usable(folder)
        if not (folder / "records").is_dir():
            for name in ("grades.csv", "feedback", "course", "report.html"):
                if (folder / name).exists():
                    raise LabError(f"{folder} holds {name}, which is not the grader's. Give a new --out folder.")
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds marks and answers
            (folder / "records").mkdir(mode=0o700)
            write_whole(folder / "records" / ".gitignore", "*\n")
        with FolderLock(folder).held():
            stored.start_class(folder, schemes, simulated)
            workspace = cls(folder)
            for scheme in workspace.schemes:
                set_up_course(workspace.course, scheme)
            if not workspace._gradebook.exists():
                workspace._make_gradebook()
        return workspace

    def each_lab(self) -> list["Workspace"]:
        """The same folder, as each of its labs sees it. They share its lock, facts and schemes."""
        views = [copy(self) for _ in self.schemes]
        for place, view in enumerate(views):
            view._place = place
        return views

    @property
    def scheme(self) -> Scheme:
        return self.schemes[self._place]

    @property
    def prefix(self) -> str:
        """What sets this lab's columns and sheets apart, in an assignment of several."""
        return f"lab{self.scheme.number}_" if len(self.schemes) > 1 else ""

    @property
    def points(self) -> float:
        return round(sum(scheme.points for scheme in self.schemes), 2)

    @property
    def records_folder(self) -> Path:
        return stored.records_of(self.folder, self.scheme.name, self.facts["labs"])

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Every command holds this while it works on the folder."""
        is_first = not self._lock.is_held
        with self._lock.held():
            if is_first:
                self.facts, self.schemes = stored.read_class(self.folder)
                self._require_whole_gradebook()
                set_up_course(self.course, self.scheme)
            yield

    def gradebook(self) -> Gradebook:
        if not self._gradebook.exists():
            self._require_whole_gradebook()  # or nbgrader would make an empty one
        return gradebook.open_gradebook(self._gradebook)

    def back_up(self) -> None:
        """Keep a copy of the gradebook, and number it, so that an older one in its place is noticed."""
        revision = self.facts.get("revision", 0) + 1
        gradebook.back_up(self._gradebook, self._backup, revision)
        self.remember(revision=revision)

    def notebook(self, stage: str, record: Record) -> Path:
        """`stage` is `submitted` or `autograded`."""
        return self.course / stage / record.course_id / self.scheme.name / f"{self.scheme.name}.ipynb"

    def feedback(self, record: Record) -> Path:
        return self.folder / "feedback" / f"{record.id}.html"

    def records(self) -> list[Record]:
        records = stored.read_records(self.records_folder)
        if lost := sorted(set(self.facts["students"]) - {record.id for record in records}):
            raise LabError(
                f"In {self.records_folder / stored.STUDENTS}, {', '.join(f'{name}.json' for name in lost)} is "
                f"missing or damaged. {stored.PUT_BACK} run {typed('grade')} again on a download that has that "
                "student: the gradebook still has their marks, but merge their sheets again. To drop a student for "
                f'good, delete their records, and take them out of "students" in {stored.CLASS}.'
            )
        return records

    def has_every_record(self) -> bool:
        held = ({record.id for record in stored.read_records(lab.records_folder)} for lab in self.each_lab())
        return all(ids >= set(self.facts["students"]) for ids in held)

    def save(self, record: Record) -> None:
        write_whole(self.records_folder / stored.STUDENTS / f"{record.id}.json", record.to_json())

    def remember(self, **facts: Any) -> None:
        self.facts |= facts
        write_whole(self.folder / stored.CLASS, json.dumps(self.facts, indent=1))

    def take_scheme(self, scheme: Scheme) -> None:
        """Grade by this scheme from now on. If it scores otherwise, no old score is shown beside its points."""
        if (scheme.exercises.keys(), scheme.parts.keys()) != (self.scheme.exercises.keys(), self.scheme.parts.keys()):
            with self.gradebook() as book:
                if any(gradebook.grades(book, one) for one in self.schemes):
                    raise LabError(
                        f"{scheme.name} has other exercises or questions than when {self.folder.name} was first "
                        "graded, and nbgrader cannot add or remove them. Your marks are untouched. Grade into a new "
                        "--out folder."
                    )
            self.remember(revision=0)
            self._backup.unlink(missing_ok=True)
            gradebook.create(self._gradebook, [scheme if one is self.scheme else one for one in self.schemes])
        if not scheme.scores_like(self.scheme):
            for record in stored.read_records(self.records_folder):
                if record.status is Status.GRADED:
                    record.status = Status.REGRADING
                    self.save(record)
        with self.gradebook() as book:
            gradebook.set_parts(book, scheme)
        write_whole(self.records_folder / stored.SCHEME, scheme.to_json())
        self.schemes[self._place] = scheme

    def _require_whole_gradebook(self) -> None:
        revision = gradebook.revision(self._gradebook)
        if revision is not None and revision >= self.facts.get("revision", 0):
            return
        fault = "is missing or damaged" if revision is None else "is an older copy, which may lack marks"
        if gradebook.revision(self._backup) is None:
            outcome = "gives the automatic scores again. Then merge your sheets again"
        else:
            outcome = "brings back every mark as it stood when the last command ended"
        raise LabError(
            f"The gradebook {self._gradebook} {fault}. Put back its newest copy. If you have none, delete it or move "
            f"it away, and run {typed('grade')} again, which {outcome}."
        )

    def _make_gradebook(self) -> None:
        revision = gradebook.revision(self._backup)
        if revision is not None:
            write_whole(self._gradebook, self._backup.read_bytes())
            print("The gradebook was missing. It is back as it stood when the last command ended.")
        else:
            if self.facts["students"]:
                print("The gradebook was missing, and has no backup. Marks by hand must be given or merged again.")
            gradebook.create(self._gradebook, self.schemes)
        self.remember(revision=revision or 0)


def _usable(folder: Path) -> Path:
    """nbgrader takes a course's path for a pattern, and its gradebook's path for an address."""
    if odd := re.search(r"[*?]|\[.*\]|%[0-9A-Fa-f]{2}", str(folder.resolve())):
        raise LabError(f"nbgrader cannot work in {folder.resolve()}, because of the {odd[0]} in it. Use another path.")
    return folder.resolve()
