"""Weighted sums of named terms, each term a formula of features."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from avp.assets import asset_folder
from avp.evidence.columns import row_count, rows_of
from avp.evidence.features.formulas import Columns, Formula, calculation, formula

LARGEST_WEIGHT = 1e4
ROWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Terms:
    sums: tuple[str, ...]
    formulas: dict[str, Formula]
    weights: np.ndarray  # a row for each term and a column for each sum; NaN where the sum leaves the term out

    @classmethod
    def starting(cls, name: str) -> Terms:
        """A table in features/, with the weights from which fitting starts."""
        text = asset_folder("features").joinpath(name).read_text("utf-8")
        (_, _, *sums), *rows = (line.split("\t") for line in text.splitlines() if not line.startswith("#"))
        weights = [[np.nan if cell == "-" else float(cell) for cell in row[2:]] for row in rows]
        return cls(tuple(sums), {row[0]: formula(row[1]) for row in rows}, np.array(weights))

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Terms:
        terms, sums = stored["terms"], tuple(stored["sums"])
        weights = np.array([term["weights"] for term in terms.values()], float).reshape(len(terms), len(sums))
        if (np.abs(weights) > LARGEST_WEIGHT).any():
            raise ValueError("a term's weight is impossible")
        return cls(sums, {name: formula(term["formula"]) for name, term in terms.items()}, weights)

    def to_json(self) -> dict[str, Any]:
        rows = zip(self.formulas.items(), self.weights.tolist(), strict=True)
        terms = {name: {"formula": term.text, "weights": weights} for (name, term), weights in rows}
        return {"sums": self.sums, "terms": terms}

    @property
    def features(self) -> set[str]:
        return set().union(*(term.features for term in self.formulas.values()))

    def within(self, features: Collection[str]) -> Terms:
        """Without the terms that need another feature."""
        kept = {name: term for name, term in self.formulas.items() if all(n in features for n in term.features)}
        return Terms(self.sums, kept, self.weights[[name in kept for name in self.formulas]])

    def values(self, columns: Mapping[str, np.ndarray], dtype: type = np.float32) -> np.ndarray:
        """A row for each term."""
        values: np.ndarray = np.empty((len(self.formulas), row_count(columns)), dtype)
        terms = calculation(*self.formulas.values())
        for rows, part in _in_parts(columns):
            for place, term in enumerate(terms(part)):
                values[place, rows] = term
        return values

    def __call__(self, columns: Mapping[str, np.ndarray]) -> Columns:
        sums, weights = (
            np.empty((len(self.sums), row_count(columns))),
            np.where(np.isnan(self.weights), 0, self.weights),
        )
        for rows, part in _in_parts(columns):
            # In double precision, and not by BLAS, so that a row's sum doesn't depend on the rows beside it.
            sums[:, rows] = np.einsum("ts,tr->sr", weights, self.values(part, float))
        return dict(zip(self.sums, sums, strict=True))


def parts_of(columns: Mapping[str, np.ndarray]) -> list[slice]:
    """So that the terms of a whole genome are never in memory together."""
    return [slice(start, start + ROWS_AT_ONCE) for start in range(0, row_count(columns), ROWS_AT_ONCE)]


def _in_parts(columns: Mapping[str, np.ndarray]) -> Iterator[tuple[slice, Mapping[str, np.ndarray]]]:
    parts = parts_of(columns)
    return ((rows, rows_of(columns, rows) if parts[1:] else columns) for rows in parts)
