"""The process that scores hand-ins. It is a release's own code, which any later kit must be able to talk to.

Each request and each reply is one line of JSON, with the same `number`. A request's `do` names a function here.
"""

import gc
import json
import os
import sys
import threading
from importlib import import_module
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from biasgrade.folder.flags import Flag, Kind
from biasgrade.lab.hidden import slice_figures
from biasgrade.lab.judge import use_python_strings
from biasgrade.lab.scheme import Scheme, read_scheme
from biasgrade.running import probe
from biasgrade.running.process import Conditions
from biasgrade.running.sandbox import Method
from biasgrade.running.session import UngradableError
from biasgrade.scoring.finding import student_id
from biasgrade.scoring.quiz import questions
from biasgrade.scoring.score import score
from biaslab.checks.hand_in import Description
from biaslab.errors import LabError
from biaslab.terminal import GARBAGE_THRESHOLD

_SCHEMES: dict[str, Scheme] = {}


def confinement(private: list[str]) -> dict[str, Any]:
    return {"method": probe.confinement(list(map(Path, private)))}


def load(key: str, scheme: str) -> dict[str, Any]:
    _SCHEMES.setdefault(key, read_scheme(scheme))  # the first may have decoded its cases by now
    return {}


def assess(key: str, notebook: str, **conditions: Any) -> dict[str, Any]:
    scheme, cells = _SCHEMES[key], json.loads(notebook, object_hook=NotebookNode)
    result, findings = score(cells, scheme, _conditions(**conditions))
    student = student_id(cells)
    description = import_module(scheme.hand_in).describe(cells.cells) if scheme.hand_in else Description()
    figures = slice_figures(scheme.name, student) if student else {}
    return vars(result) | vars(description) | {"findings": findings, "student": student, "figures": figures}


def quiz(key: str, notebook: str, working: list[str], place: int, **conditions: Any) -> dict[str, Any]:
    cells = json.loads(notebook, object_hook=NotebookNode)
    return {"asked": questions(cells, _SCHEMES[key], working, place, _conditions(**conditions))}


def _conditions(method: str, private: list[str], seconds: float) -> Conditions:
    return Conditions(Method(method or Method.NONE), tuple(map(Path, private)), seconds)


def main() -> None:
    replies, one_at_a_time = os.fdopen(os.dup(1), "w", encoding="ascii"), threading.Lock()
    os.dup2(2, 1)  # a lab's own code may print
    gc.set_threshold(GARBAGE_THRESHOLD)
    use_python_strings()

    def answer(number: int, do: str, **arguments: Any) -> None:
        try:
            reply = globals()[do](**arguments)
        except LabError as error:
            reply = {"error": str(error)}
        except UngradableError as error:
            reply = {"ungradable": error.reason}
        except Exception as error:
            reply = {"ungradable": Flag(Kind.GRADER_ERROR, error=repr(error)[:200])}
        with one_at_a_time:
            print(json.dumps(reply | {"number": number}, default=Flag.to_json), file=replies, flush=True)

    for line in sys.stdin:
        threading.Thread(target=answer, kwargs=json.loads(line), daemon=True).start()


if __name__ == "__main__":
    main()
