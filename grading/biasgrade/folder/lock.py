"""One command at a time works on a graded folder."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy.exc import OperationalError

from biaslab.errors import LabError
from biaslab.terminal import DISK_FULL


class FolderLock:
    """The system lets go of it when its holder ends, however that happens."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = FileLock(folder / "records" / ".lock", timeout=0)

    @property
    def is_held(self) -> bool:
        return bool(self._lock.is_locked)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Also puts into words a gradebook that cannot be written."""
        try:
            with self._lock:
                yield
        except Timeout:
            raise LabError(
                f"Another command is working on {self._folder}. Wait until it ends, and run this one again."
            ) from None
        except (OperationalError, sqlite3.OperationalError) as error:
            cause = getattr(error, "orig", error)
            if getattr(cause, "sqlite_errorname", "") == "SQLITE_FULL":
                raise LabError(DISK_FULL) from None
            raise LabError(
                f"The gradebook could not be used ({cause}): see that the disk has room and that no other program "
                "has it open, and run the same command again."
            ) from None
