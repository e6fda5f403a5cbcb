"""Name a merge conflict that is left in a file that people write. In a built file, the build overwrites it."""

from pathlib import Path

import biaslab.checks.labs
from biasgrade.lab.master import refuse_conflict
from biaslab.paths import kit_path


def refuse_conflicts() -> None:
    solutions = kit_path("solutions")
    sources = [
        *solutions.glob("*.py"),
        *solutions.glob("*.md"),
        *kit_path("grading", "labs").rglob("*.py"),
        *Path(biaslab.checks.labs.__file__).parent.rglob("*.py"),
    ]
    for path in sources:
        # A lab's files share one name, so the folder tells them apart.
        refuse_conflict(path.read_text(encoding="utf-8-sig", errors="replace"), str(path))
