"""The fork server: it imports the libraries once, and forks a worker for each student. Linux only.

It is a fresh Python that loads no master and no scheme. A worker talks straight to the grader, through pipes that
pass here unread, so nothing of one student's is in the memory that the next one inherits.
"""

import gc
import os
import pickle
import signal
import socket
import sys
import tempfile
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from biasgrade.lab.judge import sendable
from biasgrade.running import bubblewrap, linux, worker
from biasgrade.running.sandbox import Method, View
from biaslab.checks.plots import draw, make_spare_axes
from biaslab.notebook.needs import prepare

REQUEST_BYTES = 2**16
WARM_UP_ROUNDS = 8  # Python tunes a function after so many calls, and a fork would copy its page to do that


def main() -> None:
    grader = socket.socket(fileno=0)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # nobody waits for a fork
    while True:
        message, pipes, *_ = socket.recv_fds(grader, REQUEST_BYTES, 2)
        if not message:
            os.killpg(0, signal.SIGKILL)  # the grader is gone, so end all that was started for it
        method, work, view, environment, preload = pickle.loads(message)
        if preload:
            _preload(*preload)
        if (fork := os.fork()) == 0:
            _watch_over_worker(method, work, view, environment, pipes)
        for pipe in pipes:
            os.close(pipe)
        grader.send(str(fork).encode("ascii"))


@cache
def _preload(*modules: str) -> None:
    """A fork copies each page of memory that it touches, so what touches many is done here, once."""
    _warm_up()
    for module in modules:
        with suppress(Exception):  # the worker's own set-up reports it
            import_module(module)
    worker.own_variables.cache_clear()
    worker.own_variables()
    sys.path_importer_cache.clear()
    gc.freeze()


@cache
def _warm_up() -> None:
    """Libraries put off much of their loading until they are first used."""
    prepare(worker.Worker().shell)
    for _ in range(WARM_UP_ROUNDS):
        table = pd.DataFrame([{"name": "a", "year": 1, "value": 0.5}, {"name": "b", "year": 2, "value": 1.0}])
        top = table[table["name"] == "a"].sort_values("value").groupby("name").head(1)
        sendable(top.merge(table).quantile(numeric_only=True))
        sendable([rows for _, rows in table.groupby(["name", "year"])])
        draw(_plot_lines, {"table": table})
    make_spare_axes()


def _plot_lines(table: pd.DataFrame, ax: Any) -> None:
    for name, rows in table.groupby("name"):
        ax.plot(rows["year"], rows["value"], label=name)
    ax.legend()


def _watch_over_worker(
    method: Method, work: Path, view: View, environment: dict[str, str], pipes: list[int]
) -> NoReturn:
    """This fork stays outside the sandbox's processes, where the student's code cannot reach it."""
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.dup2(pipes[0], 0)
        os.dup2(pipes[1], 1)
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        # Whatever loses its parent comes to this process, where the limits still count it.
        linux.call("prctl", linux.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        holder = bubblewrap.enter(work, view) if method is Method.BUBBLEWRAP else None
        if (fork := os.fork()) == 0:
            _become_worker(method, work, view, environment)
        else:
            os.close(1)  # so that the grader sees at once when the worker ends
            while os.wait()[0] != fork:
                pass
            if holder:
                holder.kill()
            os.killpg(fork, signal.SIGKILL)
    finally:
        os._exit(0)


def _become_worker(method: Method, work: Path, view: View, environment: dict[str, str]) -> None:
    os.setsid()
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    os.chdir(work)
    os.environ.clear()
    os.environ.update(environment)
    landlock = method in (Method.LANDLOCK, Method.LANDLOCK_AND_USER)
    another_user = method in (Method.USER, Method.LANDLOCK_AND_USER)
    if landlock or another_user:
        linux.confine(work, view, landlock, another_user)
    tempfile.tempdir = None
    np.random.seed()  # or every student would draw the server's numbers
    worker.serve()


if __name__ == "__main__":
    main()
