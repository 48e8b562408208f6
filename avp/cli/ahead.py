"""Work that a second core does while the command is still loading its libraries."""

from __future__ import annotations

import contextlib
import operator
import sys
from collections.abc import Callable, Iterator
from typing import TypeVar

from avp.forks import cores_to_fork, forked

Result = TypeVar("Result")


@contextlib.contextmanager
def done_ahead(work: Callable[[], Result]) -> Iterator[Callable[[], Result | None]]:
    """Gives a function that waits for the result of `work`, which a forked process does.

    That is None if the work failed or was not begun. The caller then does it itself, and so meets any error.
    """
    results: Iterator[Result] = iter(())

    def result() -> Result | None:
        with contextlib.suppress(Exception):
            return next(results)
        return None

    with contextlib.ExitStack() as stack:
        if "numpy" not in sys.modules and cores_to_fork() > 1:  # or its imports are done already
            with contextlib.suppress(OSError):
                results = stack.enter_context(forked(map(operator.call, [work])))
        yield result
