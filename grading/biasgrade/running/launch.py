"""Start a worker: as a fork of the server, or afresh."""

import atexit
import os
import pickle
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import psutil

from biasgrade.running import bubblewrap, sandbox, seatbelt
from biasgrade.running.sandbox import Method, View

CAN_FORK = sys.platform == "linux"  # macOS's own libraries are not safe in a fork, and Windows has none
PYTHON = [sys.executable, "-P", "-m"]
WRAPPERS = {Method.BUBBLEWRAP_AFRESH: bubblewrap.command, Method.SEATBELT: seatbelt.command}
_ONE_AT_A_TIME = threading.Lock()


def start(method: Method, work: Path, view: View, pipes: tuple[int, int], preload: Sequence[str]) -> psutil.Process:
    """Returns the worker, or a process that it descends from. Raises OSError where it cannot start."""
    if CAN_FORK and method not in WRAPPERS:
        return _forked(method, work, view, pipes, preload)
    sandbox.give_fonts(work)
    wrapper = WRAPPERS[method](work, view) if method in WRAPPERS else []
    process: psutil.Process = psutil.Popen(
        [*wrapper, *PYTHON, "biasgrade.running.worker"],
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


def _forked(method: Method, work: Path, view: View, pipes: tuple[int, int], preload: Sequence[str]) -> psutil.Process:
    request = pickle.dumps((method, work, view, sandbox.environment(work), preload))
    with _ONE_AT_A_TIME:
        server = _server(method is Method.BUBBLEWRAP)
        try:
            socket.send_fds(server, [request], pipes)
            return psutil.Process(int(server.recv(100)))
        except (OSError, ValueError, psutil.Error) as error:
            server.close()
            _server.cache_clear()
            raise OSError("the fork server did not answer") from error


@cache
def _server(for_bubblewrap: bool) -> socket.socket:
    """One server serves until this program ends. It then finds its socket closed, and ends too."""
    home = tempfile.TemporaryDirectory(prefix="bg", ignore_cleanup_errors=True)
    sandbox.give_fonts(Path(home.name))
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    wrapper = bubblewrap.server_command() if for_bubblewrap else []
    with theirs:
        process = subprocess.Popen(
            [*wrapper, *PYTHON, "biasgrade.running.server"],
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
