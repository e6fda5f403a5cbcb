"""Write a plain nbgrader course. An assignment and its notebook both bear the lab's name."""

from pathlib import Path
from typing import Any

from biasgrade import notebooks
from biasgrade.master import Lab

COURSE_ID = "biaslab"
SETTINGS: dict[str, dict[str, Any]] = {
    "CourseDirectory": {"course_id": COURSE_ID},
    **notebooks.NBGRADER_SETTINGS,
    "Execute": {"timeout": 120},
    # Without this, a deleted test cell loses its points in silence.
    "OverwriteCells": {"add_missing_cells": True},
}


def source_text(lab: Lab) -> str:
    return notebooks.as_text(notebooks.source_notebook(lab))


def write_course(folder: Path, labs: list[Lab], more_settings: dict[str, dict[str, Any]] | None = None) -> None:
    """Write each lab under `source/`. A gradebook, submissions or a config already there are left alone."""
    for lab in labs:
        path = folder / "source" / lab.name / f"{lab.name}.ipynb"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source_text(lab), encoding="utf-8", newline="\n")
    config = folder / "nbgrader_config.py"
    if not config.exists():
        settings = SETTINGS | (more_settings or {})
        lines = [f"c.{part}.{key} = {value!r}" for part, values in settings.items() for key, value in values.items()]
        config.write_text("\n".join(["c = get_config()", *lines, ""]), encoding="utf-8")
