"""The folder that `biasgrade grade --out` fills. Marks live in nbgrader's gradebook, all else in records."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import warnings
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook

from biasgrade import course
from biasgrade.classroom.files import digest, write_whole
from biasgrade.master import Lab, find_lab
from biaslab.errors import LabError

# nbgrader 0.9 sets these off under SQLAlchemy 2 for each new submission, which it then saves correctly.
warnings.filterwarnings("ignore", "Object of type <Submitted.* not in session", module="nbgrader")

FORMAT = 1
GRADED, WAITING, FAILED = "graded", "waiting to be graded", "grading failed"
WHOLE_LAB = "whole_lab"  # stands for the question, where a hand-in is marked whole

# With these, formgrader's own Autograde button grades just as `biasgrade grade` does.
PLUG_IN = {
    "sanitize_preprocessors": [],
    "autograde_preprocessors": ["biasgrade.classroom.plugin.GradeAnswers", "nbgrader.preprocessors.SaveAutoGrades"],
}
THIS_COURSE = """
# This folder, even if your own nbgrader_config.py names another course.
import os
c.CourseDirectory.root = os.path.dirname(os.path.abspath(__file__))
c.CourseDirectory.db_url = "sqlite:///" + os.path.join(c.CourseDirectory.root, "gradebook.db")
c.Exchange.root = c.CourseDirectory.root  # formgrader wants one, but nothing is handed out from here
"""


@dataclass
class Record:
    id: str  # `student`, made safe for a file name
    student: str
    lms: str = ""
    lms_id: str = ""
    attachment: int = 0
    late: bool = False
    status: str = WAITING
    content: str = ""  # a digest of what was handed in
    graded_with: str = ""  # a digest of the lab and the limits
    intake_flags: list[str] = field(default_factory=list)
    changed: bool = False
    reports: list[str] = field(default_factory=list)
    exercises: dict[str, dict[str, Any]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # for the student too
    flags: list[str] = field(default_factory=list)  # for the instructor only
    answers: dict[str, str] = field(default_factory=dict)
    replies: dict[str, str] = field(default_factory=dict)
    marked_before_change: dict[str, float] = field(default_factory=dict)
    hand_mark: float | None = None  # of the whole lab, where there is no notebook to grade
    hand_comment: str = ""

    @property
    def anonymous(self) -> bool:
        return self.lms_id.startswith("anon_")

    @property
    def course_id(self) -> str:
        """The id in the gradebook. formgrader puts it into scripts and addresses unescaped."""
        plain = re.sub(r"[^\w .,()@-]", "_", self.id)
        return plain if plain == self.id else f"{plain}-{digest(self.id)[:6]}"


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = _usable(folder)
        self.course = self.folder / "course"
        self._file = self.folder / "records" / "class.json"
        if not self._file.is_file():
            raise LabError(f"{folder} holds no graded class. Give the folder that you gave to `biasgrade grade --out`.")
        self.facts = _load(self._file)
        self.lab = find_lab(self.facts["lab"])

    @classmethod
    def create(cls, folder: Path, lab: Lab, simulated: bool = False) -> "Workspace":
        file = _usable(folder) / "records" / "class.json"
        if not file.exists():
            if taken := [
                name for name in ("grades.csv", "feedback", "course", "report.html") if (folder / name).exists()
            ]:
                raise LabError(
                    f"{folder} already holds {taken[0]}, which is not the grader's. Give a new --out folder."
                )
            write_whole(file, json.dumps({"format": FORMAT, "lab": lab.name, "simulated": simulated}))
        workspace = cls(folder)
        if (workspace.lab.name, workspace.facts["simulated"]) != (lab.name, simulated):
            held = "the simulated demo" if workspace.facts["simulated"] else f"the grades of {workspace.lab.name}"
            raise LabError(f"{folder} holds {held}. Give each lab its own --out folder.")
        workspace._release()
        return workspace

    @property
    def db_url(self) -> str:
        return f"sqlite:///{self.course / 'gradebook.db'}"

    def gradebook(self) -> Gradebook:
        return Gradebook(self.db_url, course.COURSE_ID)

    def notebook(self, stage: str, record: Record) -> Path:
        """`stage` is `submitted` or `autograded`."""
        return self.course / stage / record.course_id / self.lab.name / f"{self.lab.name}.ipynb"

    def feedback(self, record: Record) -> Path:
        return self.folder / "feedback" / f"{record.id}.html"

    def records(self) -> list[Record]:
        found = [Record(**_load(file)["record"]) for file in (self.folder / "records" / "students").glob("*.json")]
        return sorted(found, key=lambda record: (record.student.casefold(), record.id))

    def save(self, record: Record) -> None:
        content = json.dumps({"format": FORMAT, "record": asdict(record)}, indent=1)
        write_whole(self.folder / "records" / "students" / f"{record.id}.json", content)

    def remember(self, **facts: Any) -> None:
        self.facts |= facts
        write_whole(self._file, json.dumps(self.facts))

    def _release(self) -> None:
        """Tell the gradebook of the lab's cells and points, with nbgrader's own generate_assignment."""
        version = digest(course.source_text(self.lab))
        if self.facts.get("released") == version:
            return
        if "released" not in self.facts:
            (self.course / "gradebook.db").unlink(missing_ok=True)  # left half-made, it can hold no marks yet
        course.write_course(self.course, [self.lab], {"Autograde": PLUG_IN})
        config = self.course / "nbgrader_config.py"
        if "__file__" not in (settings := config.read_text(encoding="utf-8")):
            write_whole(config, settings + THIS_COURSE)
        command = [sys.executable, "-m", "nbgrader", "generate_assignment", self.lab.name, "--force"]
        # nbgrader looks for alembic on the PATH, which lacks it when this environment was not activated.
        environment = {**os.environ, "PATH": os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])}
        environment["JUPYTER_NO_CONFIG"] = "1"  # only the course's own settings
        done = subprocess.run(
            command, cwd=self.course, env=environment, capture_output=True, errors="replace", check=False
        )
        if "Cannot add or remove cells" in done.stderr:
            raise LabError(
                f"{self.lab.name} has other exercises or questions than when {self.folder.name} was first graded, and "
                "nbgrader cannot add or remove them. Your marks are untouched. Grade into a new --out folder."
            )
        if done.returncode:
            raise LabError(f"nbgrader could not set up {self.course}. It said:\n{done.stderr[-1500:]}")
        self.remember(released=version)


def _usable(folder: Path) -> Path:
    """nbgrader takes a course's path for a pattern, and its gradebook's path for an address."""
    if odd := re.search(r"[*?]|\[.*\]|%[0-9A-Fa-f]{2}", str(folder.resolve())):
        raise LabError(f"nbgrader cannot work in {folder.resolve()}, because of the {odd[0]} in it. Use another path.")
    return folder.resolve()


def _load(file: Path) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(file.read_text(encoding="utf-8"))
    if content["format"] > FORMAT:
        raise LabError(f"{file} was written by a newer Bias Lab. Update the kit to open it.")
    return content
