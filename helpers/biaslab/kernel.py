"""The state of the kernel that a notebook runs in: its variables, its lab, and whether a grader started it."""

import os
import sys
from typing import Any

from IPython.core.getipython import get_ipython

from biaslab.errors import LabError

PUBLIC = "public"  # the release of the repository's own notebooks
IN_BROWSER = sys.platform == "emscripten"
NOT_IN_BROWSER = (
    "A browser cannot run or ask a live model. Download this notebook, and open it on Google Colab or on your own "
    "computer, with the zip file from the course's first page."
)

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


def request() -> dict[str, Any]:
    """The front end's message that asked for the running cell."""
    shell: Any = get_ipython()
    if IN_BROWSER:  # JupyterLite's shell has no parent_header
        return dict(shell.kernel.get_parent())
    return getattr(shell, "parent_header", None) or {}


def someone_is_there() -> bool:
    """Front ends tell the kernel that it may ask for input. Programs that only run notebooks do not."""
    return bool(request().get("content", {}).get("allow_stdin"))


def under_grader() -> bool:
    return "NBGRADER_EXECUTION" in os.environ


def validating() -> bool:
    return os.environ.get("NBGRADER_EXECUTION") == "validate"


def autograding() -> bool:
    return os.environ.get("NBGRADER_EXECUTION") == "autograde"
