"""A release as a Gradescope autograder: the zip to upload, and what it runs for each submission."""

import json
import signal
import sys
from pathlib import Path
from typing import Any, NoReturn

from biasgrade.folder.files import write_zip
from biasgrade.folder.flags import Flag, Kind
from biasgrade.folder.record import explanation
from biasgrade.lab.release import GRADER, Release
from biasgrade.lab.scheme import Scheme, read_scheme
from biasgrade.receiving.recognise import Contents, recognise
from biasgrade.receiving.uploads import folder_files
from biasgrade.running import limits, probe
from biasgrade.running.process import Conditions
from biasgrade.running.session import UngradableError
from biasgrade.scoring.score import score
from biaslab.errors import LabError
from biaslab.files.whole import write_whole

# Gradescope's default container has 768 MB and ten minutes, for the student's code and for ours together.
MEMORY_BYTES = 560 * limits.MB
SECONDS = 540
NOT_A_MARK = "This is not your mark."
SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install -y bubblewrap libseccomp2 python3-venv
python=python3
if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    apt-get install -y python3.11 python3.11-venv
    python=python3.11
fi
"$python" "${AUTOGRADER:-/autograder}/source/run.py" install
"""
RUN = """\
#!/usr/bin/env bash
root="${{AUTOGRADER:-/autograder}}"
mkdir -p "$root/results"
# Students' code may run as another user.
chmod go= "$root/results" "$root/submission" "$root/source/schemes"
# Written first, so that there is a result whatever happens next.
echo '{fallback}' > "$root/results/results.json"
"$root/source/.venv/bin/python" -P -m biasgrade.publishing.gradescope "$root"
exit 0
"""


class OutOfTime(BaseException):
    """No `except Exception` on the way may take it for a student's error."""


def write_autograder(release: Release, schemes: list[Scheme], out: Path) -> None:
    """With the release's own code and cases, and no solution, model answer, rubric or secret."""
    needed = (*GRADER, "helpers/", "data/", "run.py", "constraints.txt", "LICENS")
    files: dict[str, str | bytes] = {name: raw for name, raw in release.files.items() if name.startswith(needed)}
    files["pyproject.toml"] = release.files["grading/pyproject.toml"]
    for scheme in schemes:
        stored = json.loads(release.scheme_text(scheme.name))
        for question in stored["scheme"]["questions"].values():
            question.update(answer="", rubric="")
        stored["scheme"].update(solved=[""] * len(scheme.solved), code=[])
        files[f"schemes/{scheme.name}.json"] = json.dumps(stored)
    fallback = json.dumps({"score": 0, "output": f"The autograder itself failed. {NOT_A_MARK} Tell your instructor."})
    files |= {"README.md": f"The autograder of release {release.id}\n", "setup.sh": SETUP}
    files["run_autograder"] = RUN.format(fallback=fallback)
    write_zip(out, files)


def result_for(schemes: list[Scheme], contents: Contents, conditions: Conditions) -> dict[str, Any]:
    results = [_lab_result(one, schemes, contents, conditions) for one in schemes]
    if len(schemes) == 1:
        return results[0]
    told, tests = [], []
    for one, result in zip(schemes, results, strict=True):
        told.append(f"{one.title}\n{result['output']}")
        tests += [test | {"name": f"lab {one.number}: {test['name']}"} for test in result.get("tests", [])]
    scores = {"tests": tests} if tests else {"score": 0}
    return {"output": "\n\n".join(told), "output_format": "text", "test_output_format": "text", **scores}


def _lab_result(scheme: Scheme, schemes: list[Scheme], contents: Contents, conditions: Conditions) -> dict[str, Any]:
    again = f"Upload all your work again, with your course's notebook {scheme.name}.ipynb."
    found = recognise(contents, scheme, [other for other in schemes if other is not scheme])
    if found.problem or found.notebook is None:
        return _not_graded(found.problem, "Your marker will read it." if found.reports else again)
    seconds = SECONDS // len(schemes)

    def give_up(*_: object) -> NoReturn:
        raise OutOfTime

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(seconds)
    try:
        result, _ = score(found.notebook, scheme, conditions)
    except UngradableError as error:
        return _not_graded(str(error.reason), again)
    except OutOfTime:
        return _not_graded(str(Flag(Kind.TOO_SLOW, seconds=seconds)), again)
    finally:
        signal.alarm(0)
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
    # The student can mend these before the deadline.
    told += [flag for flag in result.flags if flag.kind in (Kind.NO_STUDENT, Kind.OTHER_DEAL, Kind.FINDING_UNREADABLE)]
    if result.flags:
        for_staff = "\n".join(map(str, result.flags))
        tests.append({"name": "Needs a human look", "score": 0, "output": for_staff, "visibility": "hidden"})
    return {"output": "\n".join(map(str, told)), "output_format": "text", "test_output_format": "text", "tests": tests}


def _not_graded(why: str, advice: str) -> dict[str, Any]:
    """Gradescope demands a score, so this gets 0, and the student is told at once."""
    return {"score": 0, "output": f"Not autograded ({why}). {NOT_A_MARK} {advice}", "output_format": "text"}


def main(root: Path) -> None:
    private = [root / "source" / "schemes", root / "submission", root / "results"]
    schemes = [read_scheme(file.read_bytes()) for file in sorted(private[0].glob("*.json"))]
    try:
        conditions = Conditions(probe.confinement(private), private, memory=MEMORY_BYTES)
        result = result_for(schemes, Contents(list(folder_files(root / "submission"))), conditions)
    except LabError as error:
        print(error)  # Gradescope shows this to the staff alone
        result = _not_graded("the autograder cannot run code here", "Tell your instructor.")
    write_whole(root / "results" / "results.json", json.dumps(result))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
