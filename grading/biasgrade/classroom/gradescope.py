"""The same grader as a Gradescope autograder: the zip to upload, and what it runs for each submission."""

import json
import sys
from pathlib import Path
from typing import Any

import biasgrade
import biaslab
from biasgrade.archive import DATA_SUFFIXES, ROOT_FILES, kit_files, write_zip
from biasgrade.classroom import sandbox
from biasgrade.classroom.autograde import UngradableError, autograde, explanation
from biasgrade.classroom.files import write_whole
from biasgrade.classroom.intake import folder_files
from biasgrade.classroom.recognise import recognise
from biasgrade.master import Lab, find_lab
from biaslab.paths import kit_path

NOT_A_MARK = "This is not your mark."
SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install -y bubblewrap python3-venv
python=python3
if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    apt-get install -y python3.11 python3.11-venv
    python=python3.11
fi
# This installs the kit, and fails the build unless the solution gets full marks.
"$python" "${{AUTOGRADER:-/autograder}}/source/run.py" prove {lab}
"""
RUN = """\
#!/usr/bin/env bash
root="${{AUTOGRADER:-/autograder}}"
mkdir -p "$root/results"
# Written first, so that there is a result whatever happens next.
echo '{fallback}' > "$root/results/results.json"
"$root/source/.venv/bin/python" -P -m biasgrade.classroom.gradescope {lab} "$root"
exit 0
"""


def write_autograder(lab: Lab, out: Path) -> None:
    root = kit_path("data").parent
    fallback = json.dumps({"score": 0, "output": f"The autograder itself failed. {NOT_A_MARK} Tell your instructor."})
    files: dict[str, str | bytes] = {name: (root / name).read_bytes() for name in (*ROOT_FILES, "pyproject.toml")}
    files |= {"README.md": f"The autograder of {lab.title}\n", "setup.sh": SETUP.format(lab=lab.name)}
    files["run_autograder"] = RUN.format(lab=lab.name, fallback=fallback)
    files |= kit_files("helpers/biaslab", Path(biaslab.__file__).parent, {".py"}, [lab])
    files |= kit_files("grading/biasgrade", Path(biasgrade.__file__).parent, {".py", ".html"}, [lab])
    files |= kit_files("grading/labs", kit_path("grading", "labs"), {".py"}, [lab])
    files |= kit_files("solutions", kit_path("solutions"), {".py"}, [lab])
    files |= kit_files("data", kit_path("data"), DATA_SUFFIXES, [])
    write_zip(out, files)


def result_for(lab: Lab, submission: Path) -> dict[str, Any]:
    """Gradescope demands a score, so a hand-in that cannot be graded gets 0 and is told at once to try again."""
    found = recognise(list(folder_files(submission)), lab)
    try:
        if found.notebook is None:
            raise UngradableError(found.problem)
        result = autograde(found.notebook, lab, private=[submission])
    except UngradableError as error:
        advice = "Your marker will read it." if found.reports else f"Upload the notebook {lab.name}.ipynb again."
        return {"score": 0, "output": f"Not autograded ({error}). {NOT_A_MARK} {advice}", "output_format": "text"}
    tests = [
        {
            "name": name,
            "score": mark["score"],
            "max_score": lab.exercises[name],
            "output": explanation(mark),
            "visibility": "after_published",
        }
        for name, mark in result.exercises.items()
    ]
    told = ["Your notebook was read. Its marks appear when the grades are published.", *found.flags, *result.notes]
    return {"output": "\n".join(told), "output_format": "text", "test_output_format": "text", "tests": tests}


if __name__ == "__main__":
    if not sandbox.confinement_works():
        print(sandbox.UNCONFINED)
    _root = Path(sys.argv[2])
    write_whole(_root / "results" / "results.json", json.dumps(result_for(find_lab(sys.argv[1]), _root / "submission")))
