"""Pathogenicity predictors on one scale: the natural log of a likelihood ratio, pathogenic over benign."""

from __future__ import annotations

import functools
import json
from collections.abc import Sequence

import numpy as np

from avp.assets import asset_folder
from avp.evidence.columns import numbers, rows_where
from avp.records.genome import PREDICTORS, Candidate

MISSENSE = ("revel", "alphamissense", "cadd", "sift", "polyphen", "phylop")


class Calibration:
    """A monotone curve for each predictor, and weights for each set of them that a variant may have.

    The predictors share most of their information, so a plain sum of their curves would count it several times.
    """

    def __init__(self, parameters: dict) -> None:
        self.parameters = parameters
        self.curves = {name: np.array([each["score"], each["evidence"]]) for name, each in parameters["curves"].items()}
        # Row i is for the predictors at the set bits of i; its last column is the intercept.
        self.weights = np.full((2 ** len(MISSENSE), len(MISSENSE) + 1), np.nan)
        for names, weights in parameters["combinations"].items():
            columns = [MISSENSE.index(name) for name in names.split("+")]
            row = sum(1 << column for column in columns)
            self.weights[row] = 0
            self.weights[row, [*columns, -1]] = weights

    def evidence(self, predictor: str, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, *self.curves[predictor])

    def combined(self, scores: np.ndarray) -> np.ndarray:
        """`scores` has one column for each of MISSENSE, with NaN where a score is missing. A row with none gives NaN.

        CADD and phyloP also score other variants than missense ones, where this is only an ordering.
        """
        present = ~np.isnan(scores.T)
        combination, total = (1 << np.arange(len(MISSENSE))) @ present, np.zeros(len(scores))
        for column in rows_where(present.any(axis=1)):
            evidence = self.evidence(MISSENSE[column], scores[:, column]) * self.weights[:, column][combination]
            total += np.where(present[column], evidence, 0)
        return total + self.weights[:, -1][combination]


@functools.cache
def calibration() -> Calibration:
    """The curves in features/, which the recipe gives to the model that it trains."""
    return Calibration(json.loads(asset_folder("features").joinpath("predictors.json").read_bytes()))


def predictor_scores(candidates: Sequence[Candidate]) -> dict[str, np.ndarray]:
    """By predictor, with NaN for a candidate that has no such score."""
    given, missing = [candidate.scores for candidate in candidates], np.nan
    present, absent = set().union(*given), np.full(len(given), np.nan)
    return {n: numbers([each.get(n, missing) for each in given]) if n in present else absent for n in PREDICTORS}
