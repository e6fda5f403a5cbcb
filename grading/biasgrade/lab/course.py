"""Write a plain nbgrader course from a release. An assignment and its notebook both bear the lab's name."""

from pathlib import Path
from typing import Any

from biasgrade.lab import notebooks
from biasgrade.lab.release import Release
from biasgrade.lab.scheme import Scheme
from biasgrade.lab.sealed import Key
from biaslab.checks.scorecard import AUDIT_SECONDS
from biaslab.files import spreadsheet
from biaslab.files.whole import write_whole

COURSE_ID = "biaslab"
FEEDBACK_STEPS = ["GetGrades", "ClearHiddenTests", "ClearMarkScheme"]  # nbgrader's own shows tests and rubrics
SETTINGS: dict[str, dict[str, Any]] = {
    "CourseDirectory": {"course_id": COURSE_ID},
    **notebooks.NBGRADER_SETTINGS,
    "Execute": {"timeout": 2 * AUDIT_SECONDS},
    # Without this, a deleted test cell loses its points in silence.
    "OverwriteCells": {"add_missing_cells": True},
    "GenerateFeedback": {
        "preprocessors": [
            *(f"nbgrader.preprocessors.{step}" for step in FEEDBACK_STEPS),
            "nbconvert.preprocessors.CSSHTMLHeaderPreprocessor",
        ]
    },
}


def config_text(more_settings: dict[str, dict[str, Any]]) -> str:
    settings = SETTINGS | more_settings
    lines = [f"c.{part}.{key} = {value!r}" for part, values in settings.items() for key, value in values.items()]
    return "\n".join(["c = get_config()", *lines, ""])


def write_course(folder: Path, release: Release, schemes: list[Scheme]) -> None:
    """Write each lab under `source/`. A gradebook, submissions or a config already there are left alone."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # on a hub, students have accounts beside the instructor's
    for scheme in schemes:
        notebook = f"{scheme.name}.ipynb"
        write_whole(folder / "source" / scheme.name / notebook, release.files[f"course/{notebook}"])
        if scheme.key:
            _write_key(folder / "keys" / f"{scheme.name}.csv", scheme.key)
    if not (config := folder / "nbgrader_config.py").exists():
        write_whole(config, config_text({}))


def _write_key(file: Path, key: Key) -> None:
    """For marking the findings by hand. It lies outside `source/`, all of which nbgrader shows to students' code."""
    shares = ", ".join(f"{field} {share:g}" for field, share in key.shares.items())
    title = [f"Deal {key.deal}. A wrong verdict earns nothing. Where there is a bias, the points divide as: {shares}."]
    rows = [
        [number, *(truth.in_words.get(field, "") for field in key.shares), truth.explanation]
        for number, truth in enumerate(key.truths)
    ]
    spreadsheet.write_table(file, title, dict.fromkeys(["case", *key.shares, "explanation"], 20), rows)
