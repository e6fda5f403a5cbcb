"""Have a release's own code score hand-ins, in a process of its own. So an update of the kit moves no mark."""

import atexit
import itertools
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biasgrade.folder.files import digest
from biasgrade.folder.flags import Flag, read_flag
from biasgrade.lab.release import CODE, Release
from biasgrade.running.sandbox import PACKAGES
from biaslab.errors import LabError, typed
from biaslab.paths import teachers_files


class Service:
    """Our end of `biasgrade.scoring.service`. It ends with this program."""

    def __init__(self, release: Release) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="bg", ignore_cleanup_errors=True)
        packages = _unpack(release, Path(self._folder.name)) if release.file else [one.parent for one in PACKAGES]
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "biasgrade.scoring.service"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, packages))},
            start_new_session=True,  # Ctrl-C is for the grader, which lets the hand-ins under way finish
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._waiting: dict[int, Future[dict[str, Any]]] = {}
        self._numbers = itertools.count()
        self._one_at_a_time = threading.Lock()
        self._has_ended = False
        threading.Thread(target=self._listen, daemon=True).start()
        atexit.register(self._close)

    def ask(self, do: str, **arguments: Any) -> dict[str, Any]:
        assert self._process.stdin
        reply: Future[dict[str, Any]] = Future()
        with self._one_at_a_time:
            if self._has_ended:
                raise _ended()
            number = next(self._numbers)
            self._waiting[number] = reply
            with suppress(OSError):  # the listener reports its end
                self._process.stdin.write(json.dumps({"number": number, "do": do, **arguments}).encode("ascii") + b"\n")
                self._process.stdin.flush()
        if "error" in reply.result():
            raise LabError(reply.result()["error"])
        return reply.result()

    def _listen(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            reply = json.loads(line, object_hook=read_flag)
            self._waiting.pop(reply["number"]).set_result(reply)
        with self._one_at_a_time:
            self._has_ended = True
            for waiting in self._waiting.values():
                waiting.set_exception(_ended())

    def _close(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        self._process.wait()
        self._folder.cleanup()


_SERVICES: dict[str, Service] = {}  # nbgrader's own autograde comes once for each student


@dataclass
class Scorer:
    release: Release
    private: list[str]  # what students' code must not see
    seconds: float
    method: str = ""  # of confinement

    def __post_init__(self) -> None:
        key = self.release.code_digest if self.release.file else ""
        if key not in _SERVICES:
            _SERVICES[key] = Service(self.release)
        self._service = _SERVICES[key]
        self._keys: dict[str, str] = {}

    def confine(self) -> None:
        """Raises LabError where students' code could get out."""
        reply = self._service.ask("confinement", private=self.private)
        if "method" not in reply:
            raise LabError(f"The confinement could not be tried, so no code was run: {reply['ungradable']}")
        self.method = reply["method"]

    def warm_up(self, lab: str) -> None:
        """The first notebook waits seconds for libraries, so an empty one may go ahead, in the background."""

        def score_nothing() -> None:
            with suppress(LabError):  # the first real one reports it
                self.score(lab, '{"cells": []}')

        threading.Thread(target=score_nothing).start()

    def score(self, lab: str, notebook: str) -> dict[str, Any] | Flag:
        """What `service.assess` gives, or why there is no score."""
        return self._ask("assess", lab, notebook=notebook)

    def quiz(self, lab: str, notebook: str, working: list[str], place: int) -> dict[str, Any] | Flag:
        """What `quiz.questions` gives, or why it could not."""
        reply = self._ask("quiz", lab, notebook=notebook, working=working, place=place)
        return reply if isinstance(reply, Flag) else dict(reply["asked"])

    def _ask(self, do: str, lab: str, **arguments: Any) -> dict[str, Any] | Flag:
        if lab not in self._keys:
            scheme = self.release.scheme_text(lab)
            self._service.ask("load", key=digest(scheme), scheme=scheme)
            self._keys[lab] = digest(scheme)
        conditions = {"method": self.method, "private": self.private, "seconds": self.seconds}
        reply = self._service.ask(do, key=self._keys[lab], **arguments, **conditions)
        outcome: dict[str, Any] | Flag = reply.get("ungradable", reply)
        return outcome


def scorer_for(release: Release, private: Sequence[Path], seconds: float) -> Scorer:
    secrets = [*private, *teachers_files(), *([release.file] if release.file else [])]
    return Scorer(release, [str(path.resolve()) for path in secrets], seconds)


def _unpack(release: Release, folder: Path) -> list[Path]:
    """Its schemes stay packed. A worker may be another user, who must be able to read the code and no answer."""
    for name, content in release.files.items():
        if name.startswith(CODE) and ".." not in name:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o700 if path == folder / "grading" / "labs" else 0o755)
    return [folder / "helpers", folder / "grading"]


def _ended() -> LabError:
    return LabError(f"The scoring process ended; any reason is above. Check the install with {typed('demo')}.")
