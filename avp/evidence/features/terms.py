"""Weighted sums of named terms, each term a formula of features."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from avp.assets import asset_folder
from avp.evidence.features.formulas import Columns, Formula, formula

LARGEST_WEIGHT = 1e4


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

    def values(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        """A row for each term."""
        values = np.empty((len(self.formulas), len(next(iter(columns.values())))), np.float32)
        for row, term in zip(values, self.formulas.values(), strict=True):
            row[:] = term(columns)
        return values

    def __call__(self, columns: Mapping[str, np.ndarray]) -> Columns:
        # In double precision, so that a row's sum doesn't depend on the rows beside it.
        sums = np.einsum("ts,tr->sr", np.nan_to_num(self.weights), self.values(columns))
        return dict(zip(self.sums, sums, strict=True))
