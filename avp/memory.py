"""Hints to glibc about memory that has been freed. Elsewhere they do nothing."""

from __future__ import annotations

import ctypes

import numpy as np


def keep_freed() -> None:
    """Once it has freed a large array, glibc keeps freed memory instead of paging it in again for every block."""
    np.empty(24 << 20, np.uint8)


def return_freed() -> None:
    """What arrays have left is of no use to Python's objects, which have their own pages."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
