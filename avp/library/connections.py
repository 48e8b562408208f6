"""Connections to the index are kept for the next request: to open one takes longer than most questions do."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import weakref
from collections.abc import Iterator
from pathlib import Path

Stamp = tuple[int, ...]  # of the process and the file; empty while there is no file
Idle = list[tuple[sqlite3.Connection, Stamp]]


class Connections:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._idle: Idle = []
        weakref.finalize(self, _close_all, self._idle)

    @contextlib.contextmanager
    def borrowed(self) -> Iterator[sqlite3.Connection]:
        """For one thread and one transaction. One that met an error is not lent again."""
        database = self._take(stamp := self._stamp())
        try:
            with database:
                yield database
        except BaseException:
            database.close()
            raise
        self._idle.append((database, stamp))

    def _take(self, stamp: Stamp) -> sqlite3.Connection:
        with contextlib.suppress(IndexError):
            while True:
                database, opened = self._idle.pop()
                if stamp and opened == stamp:
                    return database
                database.close()
        self._path.parent.mkdir(mode=0o700, exist_ok=True)
        database = sqlite3.connect(self._path, timeout=600, check_same_thread=False)
        database.executescript("PRAGMA secure_delete = ON; PRAGMA mmap_size = 2000000000")
        return database

    def _stamp(self) -> Stamp:
        """A connection must not cross a fork, and one whose mapped file was written over could end the process."""
        try:
            status = os.stat(self._path)
        except OSError:
            return ()
        return os.getpid(), status.st_ino, status.st_size, status.st_ctime_ns


def _close_all(idle: Idle) -> None:
    for database, _ in idle:
        database.close()
