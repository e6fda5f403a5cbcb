"""One worker, held to the limits on time, memory, processes and files."""

import json
import os
import pickle
import signal
import tempfile
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from biasgrade.folder.flags import Flag, Kind
from biasgrade.running import launch, limits, sandbox
from biasgrade.running.sandbox import Method
from biasgrade.running.usage import Usage

POLL_SECONDS = 0.05
QUICK_SECONDS = 0.01  # a request that is answered sooner cannot have gone far past a limit
ASLEEP_SHARE = 0.01  # of a processor


@dataclass(frozen=True)
class Conditions:
    method: Method
    private: Sequence[Path] = ()  # what students' code must not see
    seconds: float = limits.STEP_SECONDS
    memory: int = limits.MEMORY_BYTES


class StoppedError(Exception):
    """The worker went past a limit, or ended."""

    def __init__(self, kind: Kind, **details: Any) -> None:
        self.kind = kind
        self.details = details
        self.may_be_leftovers = False  # what earlier cells left running, open or in memory may be the cause

    def flag(self, what: Flag | str) -> Flag:
        return Flag(self.kind, what=what, **self.details)


class Process:
    def __init__(self, conditions: Conditions, preload: Sequence[str] = ()) -> None:
        self.spent = 0.0  # processor seconds, and sleep at its lower rate
        self._memory = conditions.memory
        self._folder = tempfile.TemporaryDirectory(prefix="bg", ignore_cleanup_errors=True)
        work, view = Path(self._folder.name).resolve(), sandbox.view_without(conditions.private)
        their_input, our_output = os.pipe()
        our_input, their_output = os.pipe()
        self._requests, self._replies = os.fdopen(our_output, "wb"), os.fdopen(our_input, "rb")
        strangers = set(psutil.pids())
        try:
            self._root = launch.start(conditions.method, work, view, (their_input, their_output), preload)
        finally:
            os.close(their_input)
            os.close(their_output)
        self.usage = Usage(self._root, work, strangers)
        self._asked = 0
        # Pipes have no timeout that works on every system, so a thread waits on them.
        self._messenger = ThreadPoolExecutor(1)

    def ask(self, do: str, seconds: float, answers: int = 1, **arguments: Any) -> dict[str, Any]:
        """Call a method of the Worker. After a StoppedError, this process is good only for closing."""
        self._asked += 1
        request = pickle.dumps((self._asked, do, arguments))  # only replies are not to be trusted
        exchange = self._messenger.submit(self._exchange, request, answers * limits.ANSWER_BYTES)
        if not wait([exchange], QUICK_SECONDS).done:
            self._watch(exchange, seconds)
        line = exchange.result()
        if not line:
            raise StoppedError(Kind.CRASH)
        try:
            reply = json.loads(line)
        except (ValueError, RecursionError):
            raise StoppedError(Kind.GARBLED) from None
        if not isinstance(reply, dict) or reply.get("number") != self._asked:
            raise StoppedError(Kind.GARBLED)
        if reply.get("out of memory"):
            raise StoppedError(Kind.MEMORY_LIMIT, megabytes=self._memory // limits.MB)
        return reply

    def close(self) -> None:
        """End the worker and all that it started."""
        self.usage.look()
        for process in self.usage.family:
            with suppress(psutil.Error):
                process.kill()
            if hasattr(os, "killpg"):
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)  # what has lost its parent is still in its group
        if isinstance(self._root, psutil.Popen):
            self._root.wait()
        # Closing waits for a thread that still reads, so it is left to that thread.
        self._messenger.submit(self._requests.close)
        self._messenger.submit(self._replies.close)
        self._messenger.shutdown(wait=False)
        self._folder.cleanup()

    def _exchange(self, request: bytes, most_bytes: int) -> bytes:
        try:
            self._requests.write(request)
            self._requests.flush()
        except OSError:
            return b""
        return self._replies.readline(most_bytes)

    def _watch(self, exchange: "Future[bytes]", seconds: float) -> None:
        """Sleep is counted in polls and not by the clock, so a busy or suspended machine adds none."""
        used = asleep = 0.0
        before = self.usage.processor_seconds()
        while True:
            is_done = bool(wait([exchange], POLL_SECONDS).done)
            self.usage.look()
            now = self.usage.processor_seconds()
            step, before = max(now - before, 0), now
            used += step
            self.spent += step
            self._require_within_limits()
            if is_done:
                return
            if step < ASLEEP_SHARE * POLL_SECONDS and not self.usage.is_runnable():
                asleep += POLL_SECONDS
                self.spent += POLL_SECONDS / limits.STEPS_ASLEEP
            if used > seconds:
                raise StoppedError(Kind.TIME_LIMIT, seconds=seconds)
            if asleep > limits.STEPS_ASLEEP * seconds:
                raise StoppedError(Kind.SLEEP_LIMIT, seconds=limits.STEPS_ASLEEP * seconds)

    def _require_within_limits(self) -> None:
        if len(self.usage.started()) > limits.PROCESSES:
            raise StoppedError(Kind.PROCESS_LIMIT, processes=limits.PROCESSES)
        if self.usage.memory_bytes() > self._memory:
            raise StoppedError(Kind.MEMORY_LIMIT, megabytes=self._memory // limits.MB)
        files, size = self.usage.written(limits.WRITTEN_FILES)
        if files > limits.WRITTEN_FILES or size > limits.WRITTEN_BYTES:
            megabytes = limits.WRITTEN_BYTES // limits.MB
            raise StoppedError(Kind.WRITING_LIMIT, files=limits.WRITTEN_FILES, megabytes=megabytes)
