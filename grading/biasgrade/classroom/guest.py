"""Runs inside a student's kernel, where biasgrade cannot be imported: this file is sent there as text."""

import builtins
import getpass
import json
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

LIVE = {"torch", "transformers", "datasets", "openai", "huggingface_hub"}
UNTOUCHED = "Not answered: the function still raises NotImplementedError."
UNDEFINED = "There was no function of this name: its cell is missing, or could not run."
_BUILTINS = dict(vars(builtins))


class _NoLiveModels:
    def find_spec(self, name: str, *_: Any) -> None:
        if name in LIVE:
            raise ModuleNotFoundError(f"{name} is not available under the grader", name=name)


def prepare(shell: Any, memory: int, file_size: int) -> None:
    """Make the leftovers of an interactive notebook harmless: output, prompts, exit(), installs and models."""
    _limit("RLIMIT_FSIZE", file_size)
    _limit("RLIMIT_CORE", 0)
    if sys.platform == "linux":
        # A backstop for what grows faster than the grader can look. Much of it is reserved and never used.
        _limit("RLIMIT_DATA", 5 * memory)

    def nothing(*args: Any, **kwargs: Any) -> str:
        return ""

    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
    shell.display_pub.publish = shell.system = shell.getoutput = shell.ask_exit = nothing
    shell.ast_node_interactivity = "none"
    shell.showtraceback = lambda *args, **kwargs: None  # formatting one can take seconds
    # ipykernel installs these two as input() and getpass() before each statement.
    shell.kernel.raw_input = shell.kernel.getpass = getpass.getpass = nothing
    for magic in ("pip", "conda", "mamba", "micromamba", "uv", "matplotlib", "timeit", "debug", "pdb"):
        shell.register_magic_function(nothing, "line", magic)
    sys.breakpointhook = nothing
    sys.meta_path.insert(0, _NoLiveModels())


def _limit(name: str, most: int) -> None:
    # Windows has no such limits, and a shared server may have set a lower one already.
    with suppress(ImportError, ValueError):
        resource = import_module("resource")
        resource.setrlimit(getattr(resource, name), (most, most))


def _fresh(module: str) -> Any:
    """The kit's own checking code, whatever the notebook has put in its place."""
    vars(builtins).update(_BUILTINS)
    for name in [name for name in sys.modules if name.startswith(("biaslab.checks", "biaslab.notebook"))]:
        del sys.modules[name]
    return import_module(f"biaslab.checks.{module}")


def advice(shell: Any, lab: str, name: str) -> str:
    """What the visible check says. Its words for an exercise not begun are for a student still at work."""
    attempt, function = _fresh("attempt"), shell.user_ns.get(name)
    verdict = attempt.try_visible(name, function, import_module("biaslab.checks").exercises(lab)[name])
    if verdict.state != "not started":
        return json.dumps(verdict.advice)
    return json.dumps(UNTOUCHED if callable(function) else UNDEFINED)


def failed_groups(shell: Any, lab: str, name: str, cases: str) -> str:
    scoring = _fresh("scoring")
    return json.dumps(scoring.failed_groups(lab, name, shell.user_ns.get(name), scoring.codec.decode(cases)))
