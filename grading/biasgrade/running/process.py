"""One worker, held to the limits on time, memory and processes."""

import json
import os
import signal
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from biasgrade.folder.flags import Flag, Kind
from biasgrade.running import launch, limits

POLL_SECONDS = 0.1


class StoppedError(Exception):
    """The worker went past a limit, or ended."""

    def __init__(self, kind: Kind, **details: Any) -> None:
        self.kind = kind
        self.details = details

    def flag(self, what: Flag | str) -> Flag:
        return Flag(self.kind, what=what, **self.details)


class Process:
    def __init__(self, private: Sequence[Path] = (), warm: bool = False, preload: Sequence[str] = ()) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="bg", ignore_cleanup_errors=True)
        work = Path(self._folder.name).resolve()
        their_input, our_output = os.pipe()
        our_input, their_output = os.pipe()
        self._requests, self._replies = os.fdopen(our_output, "wb"), os.fdopen(our_input, "rb")
        pipes = their_input, their_output
        try:
            self._root = launch.warm(work, private, pipes, preload) if warm else launch.afresh(work, private, pipes)
        finally:
            os.close(their_input)
            os.close(their_output)
        self._is_warm = warm
        self._family: set[psutil.Process] = set()
        self._asked = 0
        # Pipes have no timeout that works on every system, so a thread waits on them.
        self._messenger = ThreadPoolExecutor(1)

    def ask(self, do: str, seconds: float, **arguments: Any) -> dict[str, Any]:
        """Call a method of the Worker. After a StoppedError, this process is good only for closing."""
        self._asked += 1
        request = json.dumps({"number": self._asked, "do": do, "with": arguments})
        exchange, deadline = self._messenger.submit(self._exchange, request), time.monotonic() + seconds
        while not wait([exchange], POLL_SECONDS).done:
            self._require_within_limits()
            if time.monotonic() > deadline:
                raise StoppedError(Kind.TIME_LIMIT, seconds=seconds)
        line = exchange.result()
        if not line:
            raise StoppedError(Kind.CRASH)
        with suppress(ValueError, RecursionError):
            reply = json.loads(line)
            if isinstance(reply, dict) and reply.get("number") == self._asked:
                return reply
        raise StoppedError(Kind.GARBLED)

    def close(self) -> None:
        """End the worker and all that it started."""
        for process in (*self._living_family(), self._root):
            with suppress(psutil.Error):
                process.kill()
            if hasattr(os, "killpg") and not (self._is_warm and process == self._root):
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)  # what has lost its parent is still in its group
        if not self._is_warm:
            self._root.wait()
        # Closing waits for a thread that still reads, so it is left to that thread.
        self._messenger.submit(self._requests.close)
        self._messenger.submit(self._replies.close)
        self._messenger.shutdown(wait=False)
        self._folder.cleanup()

    def _exchange(self, request: str) -> bytes:
        try:
            self._requests.write(request.encode("ascii") + b"\n")
            self._requests.flush()
        except OSError:
            return b""
        return self._replies.readline(limits.REPLY_BYTES)

    def _living_family(self) -> set[psutil.Process]:
        with suppress(psutil.Error):
            self._family.update(self._root.children(recursive=True))
        self._family = {process for process in self._family if process.is_running()}
        return self._family

    def _require_within_limits(self) -> None:
        family = self._living_family()
        if not self._is_warm:
            family = family | {self._root}  # a warm one's root is the grader's own
        if len(family) > limits.PROCESSES:
            raise StoppedError(Kind.PROCESS_LIMIT, processes=limits.PROCESSES)
        resident = 0
        for process in family:
            with suppress(psutil.Error):
                resident += process.memory_info().rss
        if resident > limits.MEMORY_BYTES:
            raise StoppedError(Kind.MEMORY_LIMIT, megabytes=limits.MEMORY_BYTES // limits.MB)
