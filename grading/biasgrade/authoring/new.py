"""Start a further lab from the small, complete one in solutions/template/."""

import re
from pathlib import Path

import biaslab.checks.labs
from biasgrade.lab.master import all_labs
from biaslab.errors import LabError
from biaslab.paths import IS_INSTALLED, kit_path


def new_lab(name: str) -> list[Path]:
    """Write the lab's three files, under the next free number, and return them with the master first."""
    require_clone()
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
        raise LabError(f"{name!r} cannot name a lab. Use small letters, digits and _, with a letter first: pay_gap.")
    taken = {lab.name[3:]: int(lab.name[:2]) for lab in all_labs()}
    if name in taken:
        raise LabError(f"Lab {taken[name]} is called {name} already. Choose another name.")
    number = max(taken.values(), default=0) + 1
    stem = f"{number:02}_{name}"
    files = {
        "master.py": kit_path("solutions", f"{stem}.py"),
        "visible.py": Path(biaslab.checks.labs.__file__).with_name(f"{stem}.py"),
        "hidden.py": kit_path("grading", "labs", f"{stem}.py"),
    }
    for path in files.values():
        if path.exists():
            raise LabError(f"{path} exists already, and may hold work. Move it away, or choose another name.")
    for template, path in files.items():
        text = kit_path("solutions", "template", template).read_text(encoding="utf-8")
        text = text.replace("00_template", stem).replace("Lab 0", f"Lab {number}")
        path.write_text(text, encoding="utf-8", newline="\n")
    return list(files.values())


def require_clone() -> None:
    if IS_INSTALLED:
        raise LabError("This is an installed copy, and an update would wipe your changes. Change labs in a git clone.")
