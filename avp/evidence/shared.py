"""Columns in which many candidates have the same value, so that a rule is applied once for each distinct situation."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from avp.evidence.columns import compact
from avp.knowledge.store import distinct

Value = TypeVar("Value")
Result = TypeVar("Result")

MOST_SITUATIONS = 1 << 62  # that one integer can number
SMALL_RANGE = 1 << 16


class Shared(Generic[Value]):
    """A few `values`, and each row's place among them."""

    def __init__(self, values: list[Value], places: np.ndarray) -> None:
        self.values, self.places = values, places

    @staticmethod
    def of(items: Sequence[Result]) -> Shared[Result]:
        if items and not any(items):  # most files leave most fields empty
            return Shared.constant(items[0], len(items))
        numbers: dict[Result, int] = defaultdict(itertools.count().__next__)
        places = np.fromiter(map(numbers.__getitem__, items), np.intp, len(items))
        return Shared(list(numbers), places)

    @staticmethod
    def constant(value: Result, rows: int) -> Shared[Result]:
        return Shared([value], np.zeros(rows, np.intp))

    @staticmethod
    def joined(parts: Sequence[Shared[Result]]) -> Shared[Result]:
        values = Shared.of([value for part in parts for value in part.values])
        starts = itertools.accumulate((len(part.values) for part in parts), initial=0)
        places = [values.places[start + part.places] for part, start in zip(parts, starts, strict=False)]
        return Shared(values.values, compact(np.concatenate(places)))

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, row: int) -> Value:
        return self.values[self.places[row]]

    def __iter__(self) -> Iterator[Value]:
        return map(self.values.__getitem__, self.places.data)

    def at(self, rows: np.ndarray) -> Shared[Value]:
        return Shared(self.values, self.places[rows])

    def map(self, function: Callable[[Value], Result]) -> Shared[Result]:
        return Shared(list(map(function, self.values)), self.places)

    def array(self, function: Callable[[Value], Any], dtype: type = bool) -> np.ndarray:
        """As a float, None is NaN."""
        return np.fromiter(map(function, self.values), dtype, len(self.values)).take(self.places)

    def among(self, wanted: Container[Value]) -> np.ndarray:
        return self.array(wanted.__contains__)

    def replacing(self, rows: np.ndarray | list[int], others: Shared[Value]) -> Shared[Value]:
        places = self.places.copy()
        places[rows] = others.places + len(self.values)
        return Shared(self.values + others.values, places)

    def updated(self, by_row: Mapping[int, Value]) -> Shared[Value]:
        return self.replacing(list(by_row), Shared.of(list(by_row.values()))) if by_row else self


def once_each(rule: Callable[..., Result], *columns: np.ndarray | Shared[Any]) -> Shared[Result]:
    """As `map(rule, *columns)`, but rows that are alike share one result. Arrays are of booleans or integers."""
    situation, situations = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        codes, count = _codes(column)
        if count > 1:
            if situations * count > MOST_SITUATIONS:
                situation, situations = numbered(situation)[0], len(situation)
            situation *= count
            situation += codes
            situations *= count
    places, examples = numbered(situation)
    return Shared(list(map(rule, *[_at(column, examples) for column in columns])), places)


def numbered(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each integer's place among the distinct ones, and a row that has each of those."""
    if len(values) and values.max() - (least := values.min()) < SMALL_RANGE + len(values):  # a table saves a search
        met = distinct(values := values - least)
        table = np.empty(met[-1] + 1, np.intp)
        table[met] = np.arange(len(met))
        places = table[values]
    else:
        places = (met := distinct(values)).searchsorted(values)
    examples = np.empty(len(met), np.intp)
    examples[places] = np.arange(len(places))
    return places, examples


def _codes(column: np.ndarray | Shared[Any]) -> tuple[np.ndarray, int]:
    """Numbers from 0 that tell the column's values apart, and the size of their range."""
    if isinstance(column, Shared):
        return column.places, len(column.values)
    if not np.count_nonzero(column):
        return column, 1
    if column.dtype == bool:
        return column, 2
    least = int(column.min())
    return np.subtract(column, least, dtype=np.int64), int(column.max()) - least + 1


def _at(column: np.ndarray | Shared[Any], rows: np.ndarray) -> list[Any]:
    if isinstance(column, Shared):
        return [column.values[place] for place in column.places[rows].tolist()]
    return column[rows].tolist()
