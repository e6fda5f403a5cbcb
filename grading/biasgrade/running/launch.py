"""Start a worker: warm, as a fork of the server, or afresh. Either way it gets the same sandbox."""

import atexit
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import psutil

from biasgrade.running import limits, sandbox

CAN_FORK = sys.platform == "linux"  # macOS's own libraries are not safe in a fork, and Windows has none
PYTHON = [sys.executable, "-P", "-m"]
_ONE_AT_A_TIME = threading.Lock()


def afresh(work: Path, private: Sequence[Path], pipes: tuple[int, int]) -> psutil.Process:
    process: psutil.Process = psutil.Popen(
        sandbox.confine([*PYTHON, "biasgrade.running.worker"], work, private),
        stdin=pipes[0],
        stdout=pipes[1],
        stderr=subprocess.DEVNULL,
        env=sandbox.environment(work),
        cwd=work,
        # The instructor's Ctrl-C would otherwise interrupt students' code, and cost them marks.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    return process


def warm(work: Path, private: Sequence[Path], pipes: tuple[int, int], preload: Sequence[str]) -> psutil.Process:
    """Returns the fork that watches over the worker. Raises OSError where the server cannot run."""
    request = {
        "work": str(work),
        "environment": sandbox.environment(work),
        "bubblewrap": sandbox.confine([], work, private),
        "preload": preload,
    }
    with _ONE_AT_A_TIME:
        server = _server(sandbox.confinement_works())
        try:
            socket.send_fds(server, [json.dumps(request).encode("ascii")], pipes)
            return psutil.Process(int(server.recv(100)))
        except (OSError, ValueError, psutil.Error) as error:
            server.close()
            _server.cache_clear()
            raise OSError("the fork server did not answer") from error


def start_server() -> None:
    """Let it import while the grader does other things."""
    if CAN_FORK:
        with _ONE_AT_A_TIME:
            _server(sandbox.confinement_works())


@cache
def _server(confined: bool) -> socket.socket:
    """One server serves until this program ends. It then finds its socket closed, and ends too."""
    home = tempfile.TemporaryDirectory(prefix="bg", ignore_cleanup_errors=True)
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    ours.settimeout(limits.START_SECONDS)
    with theirs:
        process = subprocess.Popen(
            sandbox.shelter([*PYTHON, "biasgrade.running.server"]),
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=sandbox.environment(Path(home.name)),
            cwd=os.sep,
            start_new_session=True,
        )

    @atexit.register
    def stop() -> None:
        ours.close()
        process.kill()
        process.wait()
        home.cleanup()

    return ours
