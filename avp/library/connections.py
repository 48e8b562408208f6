"""Connections to the index are kept for the next request: to open one takes longer than most questions do."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import weakref
from collections.abc import Iterator
from pathlib import Path

Idle = list[tuple[sqlite3.Connection, int | None]]  # each with the inode of the file that it opened


class Connections:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._idle: Idle = []
        weakref.finalize(self, _close_all, self._idle)

    @contextlib.contextmanager
    def borrowed(self) -> Iterator[sqlite3.Connection]:
        """For one thread and one transaction. One that met an error is not lent again."""
        database, inode = self._take()
        try:
            with database:
                yield database
        except BaseException:
            database.close()
            raise
        self._idle.append((database, inode))

    def _take(self) -> tuple[sqlite3.Connection, int | None]:
        inode = self._inode()
        with contextlib.suppress(IndexError):
            while True:
                database, opened = self._idle.pop()
                if inode and opened == inode:
                    return database, inode
                database.close()  # the index was deleted meanwhile
        self._path.parent.mkdir(mode=0o700, exist_ok=True)
        database = sqlite3.connect(self._path, timeout=600, check_same_thread=False)
        database.executescript("PRAGMA secure_delete = ON; PRAGMA mmap_size = 2000000000")
        return database, inode

    def _inode(self) -> int | None:
        try:
            return os.stat(self._path).st_ino
        except OSError:
            return None


def _close_all(idle: Idle) -> None:
    for database, _ in idle:
        database.close()
