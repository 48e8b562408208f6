"""Work on a file's blocks, spread over cores: in threads, or for a long file in forked processes."""

from __future__ import annotations

import contextlib
import contextvars
import itertools
import mmap
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from avp.forks import cores_to_fork, forked
from avp.records.errors import AvpError

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = 2  # further ones would only wait for Python's lock
FEW_BLOCKS = 16  # are read in one thread, since others would take memory of their own and save no time
MOST_PROCESSES = 4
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
    yield from map(work, itertools.islice(blocks, FEW_BLOCKS))
    if (block := next(blocks, None)) is None:
        return
    from concurrent.futures import ThreadPoolExecutor

    blocks = itertools.chain([block], blocks)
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
    return min(cores_to_fork(), MOST_PROCESSES)


def in_processes(items: Sequence[Item], work: Callable[[Item], Result], count: int) -> Iterator[Result]:
    """The work's result on each item, in order. Forked processes take the items in turn, and share no lock.

    The results must pickle, and whatever else the work changes is lost, but for a `SharedFlag`.
    """
    with contextlib.ExitStack() as stack:
        shares = []
        for first in range(count):
            results: Iterator[Result] = map(work, items[first::count])
            with contextlib.suppress(OSError):  # if no more processes are allowed, this one does the work
                results = stack.enter_context(forked(results))
            shares.append(results)
        try:
            yield from map(next, itertools.islice(itertools.cycle(shares), len(items)))
        except EOFError:
            raise AvpError(DIED) from None
