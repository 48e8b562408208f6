"""Work on a file's blocks, spread over cores: in threads, or for a long file in forked processes."""

from __future__ import annotations

import collections
import contextlib
import contextvars
import itertools
import mmap
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from typing import IO, Generic, TypeVar

from avp.records.errors import AvpError

Result = TypeVar("Result")

THREADS = 2  # further ones would only wait for Python's lock
MOST_PROCESSES = 4  # further ones would only wait for the one that decompresses
BLOCKS_BEFORE_FORKING = 16
SLOTS, SLOT_BYTES = 2, 8 << 20  # for each process: the block in hand, and the next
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


def in_processes(blocks: Iterator[bytes], work: Callable[[bytes], Result]) -> Iterator[Result]:
    """The same, but past its first blocks a file goes to processes, which share no lock, where forking is safe.

    The results must pickle, and whatever else the work changes may be lost, but for a `SharedFlag`.
    """
    yield from in_threads(itertools.islice(blocks, BLOCKS_BEFORE_FORKING), work)
    if (following := next(blocks, None)) is None:
        return
    blocks = itertools.chain([following], blocks)
    with contextlib.ExitStack() as stack:
        workers: list[_Worker[Result]] = []
        with contextlib.suppress(OSError):  # no more processes are allowed
            for _ in range(_processes()):
                workers.append(stack.enter_context(contextlib.closing(_Worker(work))))
        yield from _in_turns(blocks, workers) if len(workers) > 1 else in_threads(blocks, work)


def _processes() -> int:
    """A fork would lose other threads, and any lock that they hold. Outside Linux, system libraries have their own."""
    if sys.platform != "linux" or threading.active_count() > 1 or (cores := len(os.sched_getaffinity(0))) < 2:
        return 0
    return min(cores, MOST_PROCESSES)


def _in_turns(blocks: Iterator[bytes], workers: list[_Worker[Result]]) -> Iterator[Result]:
    waiting: collections.deque[Callable[[], Result]] = collections.deque()
    for block, worker in zip(blocks, itertools.cycle(workers)):
        if len(waiting) == SLOTS * len(workers):
            yield waiting.popleft()()
        waiting.append(worker.submit(block))
    yield from (result() for result in waiting)


class _Worker(Generic[Result]):
    """A forked process. It gets blocks through shared memory, and where each lies and its result through pipes."""

    def __init__(self, work: Callable[[bytes], Result]) -> None:
        self._work, self._memory = work, mmap.mmap(-1, SLOTS * SLOT_BYTES)
        self._slots = itertools.cycle(range(0, len(self._memory), SLOT_BYTES))
        (orders, self._orders), (self._answers, answers) = _pipe(), _pipe()
        with orders, answers:
            self._process = os.fork()
            if not self._process:
                try:
                    self._serve(orders, answers)
                finally:
                    os._exit(0)

    def submit(self, block: bytes) -> Callable[[], Result]:
        """Gives a function that waits for the result. Results must be taken in order, and before a slot's next use."""
        if len(block) > SLOT_BYTES:  # it has a huge line
            return lambda: self._work(block)
        start = next(self._slots)
        self._memory[start : start + len(block)] = block
        with contextlib.suppress(BrokenPipeError):  # its answer will be missed
            _send(slice(start, start + len(block)), self._orders)
        return self._result

    def _result(self) -> Result:
        try:
            result = pickle.load(self._answers)
        except (EOFError, pickle.UnpicklingError):
            raise AvpError(DIED) from None
        if isinstance(result, Exception):
            raise result
        return result

    def _serve(self, orders: IO[bytes], answers: IO[bytes]) -> None:
        """Ends with an error once the parent has gone."""
        self._orders.close()
        self._answers.close()
        while True:
            block = self._memory[pickle.load(orders)]
            try:
                result: Result | Exception = self._work(block)
            except Exception as error:
                result = error
            _send(result, answers)

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError, ChildProcessError):  # where SIGCHLD is ignored, it may be gone
            os.kill(self._process, signal.SIGKILL)
            os.waitpid(self._process, 0)
        with contextlib.suppress(BrokenPipeError), self._memory, self._answers, self._orders:
            pass


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    return open(reading, "rb"), open(writing, "wb")


def _send(value: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    pipe.flush()
