"""Small tools for rules that are written on arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

MANY = 20_000  # candidates, from which memory matters more than the time that saving it takes


def numbers(values: Sequence[float | None]) -> np.ndarray:
    """None becomes NaN."""
    return np.fromiter(values, float, len(values))


def given(values: Sequence[object]) -> np.ndarray:
    """Which of the values are true, or not empty."""
    return np.fromiter(map(bool, values), bool, len(values)) if any(values) else np.zeros(len(values), bool)


def rows_where(condition: np.ndarray) -> list[int]:
    return condition.nonzero()[0].tolist()


def first_of(*cases: tuple[np.ndarray, Any], otherwise: Any = 0) -> np.ndarray:
    """For each row, the value of the first condition that holds."""
    for condition, value in reversed(cases):
        otherwise = np.where(condition, value, otherwise)
    return otherwise


def spread(values: np.ndarray, rows: np.ndarray, count: int, absent: float = 0) -> np.ndarray:
    """A column of `count` rows, from the values of some."""
    whole = np.full(count, absent, values.dtype)
    whole[rows] = values
    return whole


def compact(column: np.ndarray) -> np.ndarray:
    """A column with one value throughout, as most are that the file lacks, takes no memory and can't be written to."""
    first = column.flat[0]
    constant = np.isnan(column) if np.isnan(first) else column == first
    return np.broadcast_to(first, column.shape) if constant.all() else column


def row_count(columns: Mapping[str, np.ndarray]) -> int:
    return len(next(iter(columns.values())))


def rows_of(columns: Mapping[str, np.ndarray], rows: np.ndarray | slice) -> dict[str, np.ndarray]:
    """Of features, in the single precision that models work in."""
    return {name: np.asarray(values[rows], np.float32) for name, values in columns.items()}
