"""Work on a file's blocks, spread over cores: in threads, or for a long file in forked processes."""

from __future__ import annotations

import contextlib
import contextvars
import itertools
import mmap
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any, NoReturn, TypeVar

from avp.records.errors import AvpError

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = 2  # further ones would only wait for Python's lock
MOST_PROCESSES = 4
PIPE_BYTES = 1 << 20  # room for a few results, so that one process needn't wait for another's turn
DIED = "a process that read the VCF died, perhaps from lack of memory. Give avp more memory."


class SharedFlag:
    """False until it is set, here or in any process forked since."""

    def __init__(self) -> None:
        self._byte = mmap.mmap(-1, 1)

    def set(self) -> None:
        self._byte[0] = 1

    def __bool__(self) -> bool:
        return bool(self._byte[0])


def in_threads(blocks: Iterator[bytes], work: Callable[[bytes], Result]) -> Iterator[Result]:
    """The work's result on each block, in order. Threads take turns to decompress a block, and then work on it.

    Both steps run mostly outside Python's lock, so they use more than one core.
    """
    from concurrent.futures import ThreadPoolExecutor

    context = contextvars.copy_context()  # it holds the limits

    def following(turn: threading.Event, next_turn: threading.Event) -> list[Result]:
        turn.wait()
        try:
            block = context.run(next, blocks, None)
        finally:
            next_turn.set()
        return [] if block is None else [work(block)]

    first = threading.Event()
    first.set()
    turns = itertools.pairwise(itertools.chain([first], iter(threading.Event, None)))
    with ThreadPoolExecutor(THREADS) as threads:
        waiting = [threads.submit(following, *next(turns)) for _ in range(2 * THREADS)]
        while done := waiting.pop(0).result():
            waiting.append(threads.submit(following, *next(turns)))
            yield done[0]


def processes_allowed() -> int:
    """A fork would lose other threads, and any lock that they hold. Outside Linux, system libraries have their own."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    return min(len(os.sched_getaffinity(0)), MOST_PROCESSES)


def in_processes(items: Sequence[Item], work: Callable[[Item], Result], count: int) -> Iterator[Result]:
    """The work's result on each item, in order. Forked processes take the items in turn, and share no lock.

    The results must pickle, and whatever else the work changes is lost, but for a `SharedFlag`.
    """
    with contextlib.ExitStack() as stack:
        shares = []
        for first in range(count):
            results: Iterator[Result] = map(work, items[first::count])
            with contextlib.suppress(OSError):  # if no more processes are allowed, this one does the work
                results = stack.enter_context(_forked(results))
            shares.append(results)
        yield from map(next, itertools.islice(itertools.cycle(shares), len(items)))


@contextlib.contextmanager
def _forked(results: Iterator[Result]) -> Iterator[Iterator[Result]]:
    """The same results, or the same error, from a process that ends with this block."""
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
        except (EOFError, pickle.UnpicklingError):
            raise AvpError(DIED) from None
        if isinstance(result, Exception):
            raise result
        yield result
