"""One Jupyter kernel, held to the limits on time, memory and processes."""

import ast
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty
from typing import Any

import psutil
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.connect import write_connection_file
from jupyter_client.launcher import launch_kernel

from biasgrade.classroom import limits, sandbox

WINDOWS = sys.platform == "win32"
SOCKET_FOLDER_BYTES = 80  # a socket's whole path may have 103
POLL_SECONDS = 0.1
INTERRUPT_SECONDS = 3
OUT_OF_MEMORY = f"went past the memory limit of {limits.MEMORY_BYTES // limits.MB} MB"
FILE_TOO_LARGE = f"went past the file size limit of {limits.FILE_BYTES // limits.MB} MB"


@dataclass(frozen=True)
class Outcome:
    value: str | None = None
    error: str = ""  # an ordinary exception
    stopped: str = ""  # the limit that it went past
    fatal: bool = False  # the kernel is gone


class Kernel:
    def __init__(self, private: Sequence[Path] = ()) -> None:
        # Sockets that are files work with no network, and cannot clash over a port. Windows has none.
        too_deep = not WINDOWS and len(os.fsencode(Path(tempfile.gettempdir()).resolve())) > SOCKET_FOLDER_BYTES
        self._folder = tempfile.TemporaryDirectory("", "bg", "/tmp" if too_deep else None, ignore_cleanup_errors=True)
        work = Path(self._folder.name).resolve()
        sockets: dict[str, Any] = {} if WINDOWS else {"transport": "ipc", "ip": str(work / ".k")}
        file, info = write_connection_file(str(work / ".kernel.json"), key=os.urandom(16).hex().encode(), **sockets)
        options = ["--HistoryManager.enabled=False", "--IPKernelApp.capture_fd_output=False"]
        self._process = launch_kernel(
            sandbox.confine([sys.executable, "-P", "-m", "ipykernel", "-f", file, *options], work, private),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=sandbox.environment(work),
            # A kernel ends itself if the grader is killed. In bubblewrap it cannot see the grader, and need not.
            independent=sandbox.confinement_works(),
            cwd=str(work),
            # On Windows, the instructor's Ctrl-C would otherwise interrupt students' code, and cost them marks.
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._family = {psutil.Process(self._process.pid)}
        self._client = BlockingKernelClient()
        self._client.load_connection_info(info)
        self._client.start_channels(iopub=False, stdin=False, hb=False)

    def run(self, code: str, seconds: float, expression: str | None = None) -> Outcome:
        """Run `code`, then evaluate `expression`, whose value must be a string."""
        expressions = {"value": expression} if expression else {}
        asked = self._client.execute(code, True, False, expressions, allow_stdin=False, stop_on_error=False)
        deadline, late = time.monotonic() + seconds, ""
        while True:
            try:
                reply = self._client.get_shell_msg(timeout=POLL_SECONDS)
            except Empty:
                reply = None
            if reply and reply["parent_header"].get("msg_id") == asked:
                return Outcome(stopped=late) if late else _outcome(reply["content"])
            if excess := self._excess():
                return Outcome(stopped=late or excess, fatal=True)
            if time.monotonic() > deadline:
                if late:
                    return Outcome(stopped=late, fatal=True)
                late, deadline = f"went past the time limit of {seconds:g} s", time.monotonic() + INTERRUPT_SECONDS
                if WINDOWS:  # where a kernel takes no such request
                    return Outcome(stopped=late, fatal=True)
                self._client.control_channel.send(self._client.session.msg("interrupt_request", {}))

    def close(self) -> None:
        """End the kernel and all that it started."""
        self._excess()
        for process in self._family:
            with suppress(psutil.Error):
                process.kill()
        if hasattr(os, "killpg"):
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._client.shell_channel.stop()
        self._client.control_channel.stop()
        self._client.context.destroy(linger=0)
        self._folder.cleanup()

    def _excess(self) -> str:
        if self._process.poll() is not None:
            return "killed the kernel"
        with suppress(psutil.Error):
            self._family.update(psutil.Process(self._process.pid).children(recursive=True))
        self._family = {process for process in self._family if process.is_running()}
        resident = 0
        for process in self._family:
            with suppress(psutil.Error):
                resident += process.memory_info().rss
        if len(self._family) > limits.PROCESSES:
            return f"went past the limit of {limits.PROCESSES} processes"
        return OUT_OF_MEMORY if resident > limits.MEMORY_BYTES else ""


def _outcome(content: dict[str, Any]) -> Outcome:
    result = content.get("user_expressions", {}).get("value") or content
    if result.get("status") != "ok":
        error = f"{result.get('ename')}: {result.get('evalue')}"
        stopped = OUT_OF_MEMORY if "MemoryError" in error else FILE_TOO_LARGE if "File too large" in error else ""
        return Outcome(error=error, stopped=stopped)
    with suppress(KeyError, TypeError, ValueError, SyntaxError):
        return Outcome(value=str(ast.literal_eval(result["data"]["text/plain"])))
    return Outcome()
