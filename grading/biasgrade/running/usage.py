"""What a worker, and all that it started, has used. None of it depends on how busy the machine is."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil


class Usage:
    def __init__(self, root: psutil.Process, work: Path, strangers: set[int]) -> None:
        """`strangers` are the ids of the processes that were there before `root`."""
        self._seen = strangers
        self._work = work
        self.family = {root}
        self._own: set[psutil.Process] = set()  # the worker, and the sandbox's own processes
        self._worker = root
        self._own_threads = 0

    def look(self) -> None:
        """Only new processes are asked for a parent. Asking all, as psutil does, is a third of the judge's work."""
        living, parents = set(psutil.pids()), {}
        for pid in living - self._seen:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                parents[process] = process.ppid()
        self._seen = living
        waiting = list(self.family)
        while waiting and parents:
            pid = waiting.pop().pid
            children = [process for process, parent in parents.items() if parent == pid and process not in self.family]
            self.family.update(children)
            waiting += children
        self.family = {process for process in self.family if process.pid in living}

    def take_as_own(self) -> None:
        """None of the student's code has run yet."""
        self.look()
        self._own = set(self.family)
        self._worker = max(self._own, key=_threads, default=self._worker)  # the others have only one
        self._own_threads = _threads(self._worker)

    def has_company(self) -> bool:
        """A process or a thread of the student's is still there."""
        return bool(self.started()) or _threads(self._worker) > self._own_threads

    def started(self) -> list[psutil.Process]:
        """The living processes that the student's code started."""
        others = self.family - self._own if self._own else set()
        return [process for process in others if _status(process) != psutil.STATUS_ZOMBIE]

    def is_runnable(self) -> bool:
        """On a processor, or waiting for one or for the disk. Only Linux tells that from sleep."""
        busy = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        return sys.platform == "linux" and any(_status(process) in busy for process in self.family)

    def processor_seconds(self) -> float:
        seconds = 0.0
        for process in self.family:
            with suppress(psutil.Error):
                times = process.cpu_times()
                seconds += times.user + times.system + times.children_user + times.children_system
        return seconds

    def memory_bytes(self) -> int:
        """A fork shares most of its parent's memory, so beside the worker's only what is a process's own counts."""
        largest, added = 0, 0
        for process in self._own:
            with suppress(psutil.Error):
                largest = max(largest, process.memory_info().rss)
        for process in self.started():
            with suppress(psutil.NoSuchProcess):
                try:
                    added += process.memory_full_info().uss
                except psutil.AccessDenied:
                    added += process.memory_info().rss
        return largest + added

    def written(self, most_files: int) -> tuple[int, int]:
        """The files and their bytes. It stops counting past `most_files`, or at a folder that it may not read."""
        files, size, folders = 0, 0, [str(self._work)]
        while folders and files <= most_files:
            try:
                with os.scandir(folders.pop()) as entries:
                    for entry in entries:
                        files += 1
                        size += entry.stat(follow_symlinks=False).st_size
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(entry.path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                return most_files + 1, size
        return files, size


def _status(process: psutil.Process) -> str:
    try:
        return str(process.status())
    except psutil.Error:
        return str(psutil.STATUS_ZOMBIE)


def _threads(process: psutil.Process) -> int:
    try:
        return int(process.num_threads())
    except psutil.Error:
        return 0
