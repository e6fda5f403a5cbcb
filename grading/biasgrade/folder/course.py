"""The nbgrader course inside a graded folder, in which formgrader runs."""

from pathlib import Path
from typing import Any

from nbformat.v4 import new_markdown_cell, new_notebook

from biasgrade.folder.record import Record
from biasgrade.lab.course import config_text
from biasgrade.lab.notebooks import as_text
from biasgrade.lab.scheme import Scheme
from biaslab.files.whole import write_whole

# With these, formgrader's own Autograde button grades as `grade` does, and its Generate Feedback gives the kit's page.
AUTOGRADE = ["biasgrade.classroom.plugin.GradeAnswers", "nbgrader.preprocessors.SaveAutoGrades"]
PLUG_INS: dict[str, dict[str, Any]] = {
    "Autograde": {"sanitize_preprocessors": [], "autograde_preprocessors": AUTOGRADE},
    "GenerateFeedback": {"preprocessors": ["biasgrade.classroom.plugin.OwnFeedback"]},
}
THIS_COURSE = """
# This folder, even if your own nbgrader_config.py names another course.
import os
c.CourseDirectory.root = os.path.dirname(os.path.abspath(__file__))
c.CourseDirectory.db_url = "sqlite:///" + os.path.join(c.CourseDirectory.root, "gradebook.db")
c.Exchange.root = c.CourseDirectory.root  # formgrader wants one, but nothing is handed out from here
"""


def notebook_of(folder: Path, stage: str, lab: str, record: Record) -> Path:
    return folder / "course" / stage / record.course_id / lab / f"{lab}.ipynb"


def set_up_course(course: Path, scheme: Scheme) -> None:
    """Write what is not there. nbgrader lists an assignment only if it has a source notebook."""
    config = course / "nbgrader_config.py"
    if not config.exists():
        write_whole(config, config_text(PLUG_INS) + THIS_COURSE)
    if not (source := course / "source" / scheme.name / f"{scheme.name}.ipynb").exists():
        pointer = new_markdown_cell(f"# {scheme.title}\n\nThis class is graded by the scheme in `records/`.")
        write_whole(source, as_text(new_notebook(cells=[pointer])))
