"""The state of the kernel that a notebook runs in: its variables, its lab, and whether a grader started it."""

import os
from typing import Any

from IPython.core.getipython import get_ipython

from biaslab.errors import LabError

PUBLIC = "public"  # the release of the repository's own notebooks

_lab = ""
_release = PUBLIC


def choose_lab(lab: str, release: str) -> None:
    global _lab, _release
    _lab = lab
    _release = release


def current_lab() -> str:
    if not _lab:
        raise LabError("Run the set-up cell at the top of the notebook first.")
    return _lab


def current_release() -> str:
    return _release


def namespace() -> dict[str, Any]:
    """The notebook's variables."""
    shell = get_ipython()
    return shell.user_ns if shell else {}


def someone_is_there() -> bool:
    """Front ends tell the kernel that it may ask for input. Programs that only run notebooks do not."""
    request = getattr(get_ipython(), "parent_header", None) or {}
    return bool(request.get("content", {}).get("allow_stdin"))


def under_grader() -> bool:
    return "NBGRADER_EXECUTION" in os.environ


def validating() -> bool:
    return os.environ.get("NBGRADER_EXECUTION") == "validate"


def autograding() -> bool:
    return os.environ.get("NBGRADER_EXECUTION") == "autograde"
