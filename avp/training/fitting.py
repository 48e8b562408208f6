"""Choosing a ranker's settings, and measuring it on held-out patients."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import ParameterGrid

from avp.ranking.evidence_sums import EvidenceSums
from avp.ranking.learners import LEARNERS, PERCENTILES, lighter
from avp.ranking.patients import PatientFolds
from avp.ranking.ranker import VariantRanker
from avp.ranking.table import SolvedTable
from avp.records.errors import InputError
from avp.training.solved import stable_hash

SEARCH_FOLDS, HELD_OUT_FOLDS = 10, 3
SEARCH_CASES = 3000  # enough to tell settings apart
SEARCH_TREES, HELD_OUT_TREES = 1 / 3, 1 / 5  # shares of a forest's trees, in folds that only measure
LARGEST_SETTING = 10_000


def make_ranker(learner: str, settings: dict[str, Any], sums: EvidenceSums | None = None) -> VariantRanker:
    """`settings` may come from a model's card, so they are checked."""
    ranker = VariantRanker(LEARNERS[learner].make(), sums=sums)
    for name, value in settings.items():
        usable = name in ranker.get_params() and isinstance(value, int | float | str | None)
        if not usable or (isinstance(value, int | float) and abs(value) > LARGEST_SETTING):
            raise InputError(f"the base model's setting {name}={value!r} is none that avp can use. Give --search.")
    return ranker.set_params(**settings)


def _folds(table: SolvedTable, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
    if (genes := len(set(table.level("answer")))) < 2 * count:
        raise InputError(f"the cases have {genes} causal genes, and cross-validation needs {2 * count}. Add cases.")
    return list(PatientFolds(count).split(table.features))


def _with_trees(ranker: VariantRanker, share: float) -> VariantRanker:
    return clone(ranker).set_params(learner=lighter(ranker.learner, share))


def search(ranker: VariantRanker, table: SolvedTable, learner: str) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The settings with the fewest features within one standard error of the best, and every setting's score."""
    cases = table.level("case")
    table = table[np.isin(cases, sorted(set(cases), key=stable_hash)[:SEARCH_CASES])]
    of_learner = {f"learner__{name}": values for name, values in LEARNERS[learner].grid.items()}
    grid = list(ParameterGrid({"percentile": PERCENTILES} | of_learner))
    ranker, folds = _with_trees(ranker, SEARCH_TREES), _folds(table, SEARCH_FOLDS)
    scores = np.array(Parallel()(delayed(_try_all)(ranker, grid, table[train], table[test]) for train, test in folds))
    means, errors = scores.mean(axis=0).round(4), (scores.std(axis=0, ddof=1) / np.sqrt(len(folds))).round(4)
    rows = zip(grid, means.tolist(), errors.tolist(), strict=True)
    results = [{"settings": settings, "score": score, "error": error} for settings, score, error in rows]
    return simplest(results), results


def simplest(results: list[dict[str, Any]]) -> dict[str, Any]:
    best = max(results, key=lambda row: row["score"])
    near = [row for row in results if row["score"] >= best["score"] - best["error"]]
    return min(near, key=lambda row: (row["settings"]["percentile"], -row["score"]))["settings"]


def _try_all(ranker: VariantRanker, grid: list[dict], train: SolvedTable, test: SolvedTable) -> list[float]:
    """No setting reaches the sums, so they are fitted once a fold."""
    sums = FrozenEstimator(clone(ranker.sums or EvidenceSums()).fit(train.features, train.causal, train.weights))
    fitted = (fit(clone(ranker).set_params(sums=sums, **settings), train) for settings in grid)
    return [each.score(test.features, test.causal, test.weights) for each in fitted]


def fit(ranker: VariantRanker, table: SolvedTable) -> VariantRanker:
    return clone(ranker).fit(table.features, table.causal, table.weights)


def fit_with_folds(ranker: VariantRanker, table: SolvedTable) -> tuple[VariantRanker, dict[str, np.ndarray]]:
    """The ranker fitted on all cases. And each row's log odds, by the `model` and by the `sums` alone, from one that
    saw no case of the row's causal gene."""
    light, folds = _with_trees(ranker, HELD_OUT_TREES), _folds(table, HELD_OUT_FOLDS)
    of_folds = (delayed(_held_out)(light, table[train], table[test]) for train, test in folds)  # each copied in turn
    fitted, *parts = Parallel()(itertools.chain([delayed(fit)(ranker, table)], of_folds))
    held_out = np.zeros((2, len(table.causal)))
    for (_, test), scores in zip(folds, parts, strict=True):
        held_out[:, test] = scores
    return fitted, dict(zip(("model", "sums"), held_out, strict=True))


def _held_out(ranker: VariantRanker, train: SolvedTable, test: SolvedTable) -> tuple[np.ndarray, np.ndarray]:
    fitted = fit(ranker, train)
    return fitted.decision_function(test.features), fitted.pipeline_["sums"].transform(test.features)[:, -1]
