"""Work in forked processes, which start with all that this one has loaded. Importing multiprocessing takes too long."""

from __future__ import annotations

import contextlib
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator
from typing import IO, Any, NoReturn, TypeVar

Result = TypeVar("Result")

PIPE_BYTES = 1 << 20  # room for a few results, so that a process needn't wait for each to be read


def cores_to_fork() -> int:
    """A fork would lose other threads, and any lock that they hold. Outside Linux, system libraries have their own."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" and threading.active_count() == 1 else 1


@contextlib.contextmanager
def forked(results: Iterator[Result]) -> Iterator[Iterator[Result]]:
    """The same results, or the same error, from a process that ends with this block. EOFError means that it died."""
    import fcntl

    reading, writing = os.pipe()
    with open(reading, "rb") as answers:
        with open(writing, "wb") as pipe:
            with contextlib.suppress(OSError):
                fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
            if not (child := os.fork()):
                _send(results, pipe, answers)
        try:
            yield _received(answers)
        finally:
            with contextlib.suppress(ProcessLookupError, ChildProcessError):  # where SIGCHLD is ignored, it is gone
                if not os.waitpid(child, os.WNOHANG)[0]:
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)


def _send(results: Iterator[object], pipe: IO[bytes], other_end: IO[bytes]) -> NoReturn:
    try:
        other_end.close()  # so that writing fails once the parent has gone
        try:
            for result in results:
                pipe.write(pickle.dumps(result, pickle.HIGHEST_PROTOCOL))
                pipe.flush()
        except Exception as error:
            pipe.write(pickle.dumps(error))
            pipe.flush()
    finally:
        os._exit(0)


def _received(answers: IO[bytes]) -> Iterator[Any]:
    while True:
        try:
            result = pickle.load(answers)
        except pickle.UnpicklingError:  # cut short
            raise EOFError from None
        if isinstance(result, Exception):
            raise result
        yield result
