"""Work that a second core does while the command is still loading its libraries."""

from __future__ import annotations

import contextlib
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator
from typing import NoReturn, TypeVar

Result = TypeVar("Result")


@contextlib.contextmanager
def done_ahead(work: Callable[[], Result]) -> Iterator[Callable[[], Result | None]]:
    """Gives a function that waits for the result of `work`, which a forked process does.

    That is None if the work failed or was not begun. The caller then does it itself, and so meets any error.
    """
    if not (forked := _fork(work)):
        yield lambda: None
        return
    child, pipe = forked

    def result() -> Result | None:
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            return pickle.load(stream)
        return None

    try:
        with open(pipe, "rb") as stream:
            yield result
    finally:
        with contextlib.suppress(ProcessLookupError, ChildProcessError):  # where SIGCHLD is ignored, it is gone
            if not os.waitpid(child, os.WNOHANG)[0]:
                os.kill(child, signal.SIGTERM)
                os.waitpid(child, 0)


def _fork(work: Callable[[], object]) -> tuple[int, int] | None:
    """The process, and the pipe that it answers on. Once numpy is loaded there may be threads, which a fork loses."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if "numpy" in sys.modules or cores < 2:
        return None
    reading, writing = os.pipe()
    try:
        if not (child := os.fork()):
            _answer(work, reading, writing)
        return child, reading
    except OSError:
        os.close(reading)
        return None
    finally:
        os.close(writing)


def _answer(work: Callable[[], object], reading: int, writing: int) -> NoReturn:
    try:
        os.close(reading)
        with open(writing, "wb") as stream:
            stream.write(pickle.dumps(work()))
    finally:
        os._exit(0)
