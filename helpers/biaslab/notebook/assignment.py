"""What an instructor's release adds to a lab: which of its parts are set, and a deal of sealed cases."""

import json
from dataclasses import replace
from pathlib import Path

from biaslab.checks.cases import Exercise, exercises, finding_form
from biaslab.checks.finding import AuditForm, Form
from biaslab.kernel import current_lab, current_release
from biaslab.paths import kit_path


def release_file(release: str, name: str) -> Path:
    """Each release has a folder of its own, so two zips that are unpacked into one place do not mix."""
    return kit_path("data", "releases", release, name)


def current_exercises() -> dict[str, Exercise]:
    """Those that this notebook sets."""
    known, points = exercises(current_lab()), _points()
    if points is None:
        return known
    return {name: replace(known[name], optional=not points[name]) for name in known if name in points}


def current_form() -> Form | AuditForm | None:
    """The form of the finding, if this notebook asks for one."""
    form, points = finding_form(current_lab()), _points()
    return form if form and (points is None or form.name in points) else None


def _points() -> dict[str, float] | None:
    file = release_file(current_release(), f"{current_lab()}.json")
    return json.loads(file.read_bytes()) if file.is_file() else None
