"""The student's process. It runs code and gives back answers, one line of JSON for each pickled request.

Nothing here is trusted, and nothing here is secret: it is told the hidden inputs, and never a right answer.
"""

import ast
import asyncio
import builtins
import errno
import getpass
import json
import os
import pickle
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import psutil
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from biasgrade.lab.judge import sendable, use_python_strings
from biasgrade.running import limits
from biaslab.checks import Exercise, exercises
from biaslab.checks.attempt import answer_aloud, silenced

# Notebooks use these beside their answers, and they take seconds to import.
LIVE = {"torch", "transformers", "datasets", "openai", "huggingface_hub"}
IDLE_MAGICS = ("pip", "conda", "mamba", "micromamba", "uv", "matplotlib", "timeit", "debug", "pdb")
# What the tests themselves lean on. A notebook that replaces a part of these would spoil its own right answers.
OWN_MODULES = ("builtins", "copy", "json", "pickle", "biaslab.checks", "biasgrade")


class LiveLibraries:
    """An import hook that refuses LIVE, except to code that an answer needs."""

    allowed = False

    def find_spec(self, name: str, *_: Any) -> None:
        if name in LIVE and not self.allowed:
            raise ModuleNotFoundError(f"{name} is not loaded under the grader", name=name)


class Worker:
    def __init__(self) -> None:
        use_python_strings()
        self.shell = quiet_shell()
        self.live = LiveLibraries()
        self.checks: dict[str, Exercise] = {}
        self.originals: list[tuple[dict[str, Any], dict[str, Any]]] = []

    def probe(self, to_read: list[str], to_write: list[str], port: int) -> dict[str, Any]:
        """Try what no student's code may do, and what all of it must be able to."""
        for file in to_write:
            _succeeds(Path(file).touch)
        needed = [os.__file__, psutil.__file__, __file__]
        return {
            "read": [file for file in to_read if _succeeds(partial(_first_byte, file))],
            "connected": _succeeds(partial(socket.create_connection, ("127.0.0.1", port))),
            "can work": _succeeds(Path("own").touch) and all(_succeeds(partial(_first_byte, file)) for file in needed),
        }

    def start(self, lab: str, setup: str, memory: int) -> dict[str, Any]:
        sys.meta_path.insert(0, self.live)
        sys.path.append(os.getcwd())  # for a module that the notebook writes  # noqa: PTH109
        self.checks = exercises(lab)
        reply = self.run(setup, is_needed=True)
        self.originals = [(variables, dict(variables)) for variables in own_variables()]
        _limit("RLIMIT_FSIZE", limits.FILE_BYTES)
        _limit("RLIMIT_NOFILE", limits.OPEN_FILES)
        _limit("RLIMIT_CORE", 0)
        if sys.platform == "linux":
            # The system then refuses what is too much at once, and the grader need not happen to be looking.
            now = psutil.Process().memory_info()
            _limit("RLIMIT_DATA", now.data - now.rss + memory)
        return reply

    def run(self, code: str, is_needed: bool) -> dict[str, Any]:
        """`code` is plain Python. IPython's own run_cell would parse it three times."""
        self.live.allowed = is_needed
        compiler = self.shell.compile
        try:
            with compiler.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
                compiled = compiler(code, compiler.cache(code), "exec")
            if awaited := eval(compiled, self.shell.user_ns):
                asyncio.run(awaited)
        except BaseException as error:
            self._restore()
            return _described(error)
        self._restore()
        return {}

    def answer(self, name: str, inputs: bytes | None) -> dict[str, Any]:
        """The answers to these inputs, or else to the visible cases."""
        self.live.allowed = True
        function, exercise = self.shell.user_ns.get(name), self.checks[name]
        if not callable(function):
            return {"answers": None}
        calls = [case.args for case in exercise.cases] if inputs is None else pickle.loads(inputs)
        # A notebook may have made warnings errors, or left a closed file in the place of stdout.
        with silenced():
            answers = [_answer(function, exercise, args) for args in calls]
            self._restore()
        return {"answers": answers, "out of memory": any(answer.get("out of memory") for answer in answers)}

    def _restore(self) -> None:
        for variables, original in self.originals:
            variables.update(original)


@cache  # the server finds them for its forks
def own_variables() -> list[dict[str, Any]]:
    return [vars(module) for name, module in sys.modules.items() if name.startswith(OWN_MODULES)]


def quiet_shell() -> Any:
    """IPython, with the leftovers of an interactive notebook made harmless: output, prompts, exit() and installs."""

    def nothing(*args: Any, **kwargs: Any) -> str:
        return ""

    shell: Any = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.display_pub.publish = shell.system = shell.getoutput = shell.ask_exit = shell.enable_gui = nothing
    shell.showtraceback = shell.showsyntaxerror = nothing  # a magic may format one, which can take seconds
    builtins.input = getpass.getpass = sys.breakpointhook = nothing
    for magic in IDLE_MAGICS:
        shell.register_magic_function(nothing, "line", magic)
    return shell


def serve() -> None:
    """Answer requests from stdin, on stdout. The student's code gets the null device for both."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    waiting: SimpleQueue[tuple[int, str, dict[str, Any]]] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                waiting.put(pickle.load(requests))
        finally:
            os._exit(0)  # the grader is gone, and the student's code may be in an endless loop

    threading.Thread(target=listen, daemon=True).start()
    worker, own_id = Worker(), os.getpid()
    while True:
        number, do, arguments = waiting.get()
        reply = getattr(worker, do)(**arguments)
        if os.getpid() != own_id:
            os._exit(0)  # the student's code forked, and only one may reply
        replies.write(json.dumps({"number": number, **reply}).encode("ascii") + b"\n")
        replies.flush()


def _answer(function: Any, exercise: Exercise, args: dict[str, Any]) -> dict[str, Any]:
    try:
        return sendable(answer_aloud(function, exercise, args))
    except BaseException as error:
        return _described(error)


def _described(error: BaseException) -> dict[str, Any]:
    message = ""
    with suppress(Exception):
        message = str(error)[:1000]
    missing = None
    if isinstance(error, NameError | ImportError):
        missing = error.name
    elif isinstance(error, FileNotFoundError):
        missing = error.filename
    return {
        "raised": type(error).__name__,
        "message": message,
        "missing": str(missing or ""),
        "file too large": isinstance(error, OSError) and error.errno == errno.EFBIG,
        "out of memory": isinstance(error, MemoryError),
    }


def _succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except (OSError, IndexError):
        return False
    return True


def _first_byte(file: str) -> int:
    with Path(file).open("rb") as stream:
        return stream.read(1)[0]


def _limit(name: str, most: int) -> None:
    # Windows has no such limits, and a shared server may have set a lower one already.
    with suppress(ImportError, ValueError):
        resource = import_module("resource")
        resource.setrlimit(getattr(resource, name), (most, most))


if __name__ == "__main__":
    serve()
