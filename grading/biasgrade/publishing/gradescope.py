"""The same grader as a Gradescope autograder: the zip to upload, and what it runs for each submission."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import biasgrade
import biaslab
from biasgrade.folder.files import write_zip
from biasgrade.folder.flags import Flag, Kind
from biasgrade.folder.record import explanation
from biasgrade.lab.master import Lab, find_labs, in_order
from biasgrade.lab.scheme import scheme_of
from biasgrade.publishing.kit_files import DATA_SUFFIXES, ROOT_FILES, kit_files
from biasgrade.receiving.intake import folder_files
from biasgrade.receiving.recognise import recognise
from biasgrade.running import sandbox
from biasgrade.running.session import Conditions, UngradableError
from biasgrade.scoring.score import score
from biaslab.files.whole import write_whole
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
"$root/source/.venv/bin/python" -P -m biasgrade.publishing.gradescope {lab} "$root"
exit 0
"""


def write_autograder(lab: Lab | Sequence[Lab], out: Path) -> None:
    root, labs = kit_path("data").parent, in_order(lab)
    names = " ".join(one.name for one in labs)
    fallback = json.dumps({"score": 0, "output": f"The autograder itself failed. {NOT_A_MARK} Tell your instructor."})
    files: dict[str, str | bytes] = {name: (root / name).read_bytes() for name in (*ROOT_FILES, "pyproject.toml")}
    files |= {"README.md": f"The autograder of {names}\n", "setup.sh": SETUP.format(lab=names)}
    files["run_autograder"] = RUN.format(lab=names, fallback=fallback)
    files |= kit_files("helpers/biaslab", Path(biaslab.__file__).parent, {".py"}, labs)
    files |= kit_files("grading/biasgrade", Path(biasgrade.__file__).parent, {".py", ".html"}, labs)
    files |= kit_files("grading/labs", kit_path("grading", "labs"), {".py", ".json"}, labs)
    files |= kit_files("solutions", kit_path("solutions"), {".py"}, labs)
    files |= kit_files("data", kit_path("data"), DATA_SUFFIXES, [])
    write_zip(out, files)


def result_for(lab: Lab | Sequence[Lab], submission: Path) -> dict[str, Any]:
    labs = in_order(lab)
    results = [_lab_result(one, submission, [other for other in labs if other is not one]) for one in labs]
    if len(labs) == 1:
        return results[0]
    told, tests = [], []
    for one, result in zip(labs, results, strict=True):
        told.append(f"{one.title}\n{result['output']}")
        tests += [test | {"name": f"lab {int(one.name[:2])}: {test['name']}"} for test in result.get("tests", [])]
    scores = {"tests": tests} if tests else {"score": 0}
    return {"output": "\n\n".join(told), "output_format": "text", "test_output_format": "text", **scores}


def _lab_result(lab: Lab, submission: Path, beside: list[Lab]) -> dict[str, Any]:
    found = recognise(list(folder_files(submission)), lab, beside=beside)
    if found.notebook is None:
        return _not_graded(found.problem, "Your marker will read it." if found.reports else _upload_again(lab))
    try:
        scheme = scheme_of(lab, found.edition)
        result, _ = score(found.notebook, scheme, Conditions(private=[submission], warm=False))
    except UngradableError as error:
        return _not_graded(str(error.reason), _upload_again(lab))
    tests: list[dict[str, Any]] = [
        {
            "name": name,
            "score": mark["score"] or 0,
            "max_score": scheme.autograded[name],
            "output": explanation(mark),
            "visibility": "after_published",
        }
        for name, mark in result.exercises.items()
    ]
    told = ["Your notebook was read. Its marks appear when the grades are published.", *found.flags, *result.notes]
    if scheme.edition != lab.edition:
        other = Flag(Kind.GRADED_BY_OWN_EDITION, edition=scheme.edition, expected=lab.edition)
        told.append(other)
        result.flags.append(other)
    # The student can mend these before the deadline.
    told += [flag for flag in result.flags if flag.kind in (Kind.NO_STUDENT, Kind.OTHER_DEAL, Kind.FINDING_UNREADABLE)]
    if result.flags:
        for_staff = "\n".join(map(str, result.flags))
        tests.append({"name": "Needs a human look", "score": 0, "output": for_staff, "visibility": "hidden"})
    return {"output": "\n".join(map(str, told)), "output_format": "text", "test_output_format": "text", "tests": tests}


def _not_graded(why: str, advice: str) -> dict[str, Any]:
    """Gradescope demands a score, so this gets 0, and the student is told at once."""
    return {"score": 0, "output": f"Not autograded ({why}). {NOT_A_MARK} {advice}", "output_format": "text"}


def _upload_again(lab: Lab) -> str:
    return f"Upload all your work again, with the notebook {lab.name}.ipynb."


def main(lab: str, root: Path, *more_labs: str) -> None:
    if not sandbox.confinement_works():
        print(sandbox.UNCONFINED)
    result = result_for(find_labs([lab, *more_labs]), root / "submission")
    write_whole(root / "results" / "results.json", json.dumps(result))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[-1]), *sys.argv[2:-1])
