"""The first step of the ranker. A forest can't add evidence up, so this does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import ClassifierTags
from sklearn.utils.validation import check_is_fitted

from avp.evidence.features.catalogue import CATALOGUE
from avp.evidence.features.formulas import Columns, formula
from avp.evidence.features.terms import Terms
from avp.ranking.inputs import checked_columns, checked_training, filled, missing_values
from avp.ranking.model import Model
from avp.ranking.scorer import SUMS, evidence_sums

# How a term's four weights may move from their start: all together, by inheritance, by novelty, and each alone.
COVARIANCE = (
    1.0 + 0.5 * np.kron(np.ones((2, 2)), np.eye(2)) + 0.1 * np.kron(np.eye(2), np.ones((2, 2))) + 0.1 * np.eye(4)
)
FREE = 0.01  # the share of the shrinkage that the constants get
ROWS_FOR_CURVATURE = 15_000
LEAST_CURVATURE = 1e-3  # without shrinkage, a term that is 0 in every row has none
MOST_CURVATURES, STEPS_A_CURVATURE, FLAT = 30, 15, 5e-6  # a step that gains under this share of the loss is the last


class EvidenceSums(TransformerMixin, BaseEstimator):
    """Adds to a table the log odds that each row is causal, as weighted sums of terms.

    There is a sum for each way to be the answer: a known or a new disease, through one allele or through both. The
    terms are those of features/sums.tsv that the table has the features for, and one for each column of your own.

    Parameters
    ----------
    start : "shipped", "plain" or Terms, default="shipped"
        The weights that fitting starts from and shrinks towards: the shipped model's, those of features/sums.tsv,
        or another model's.
    shrinkage : float, default=1.0
        How firmly the weights are held there.

    Attributes
    ----------
    terms_ : Terms
        The formulas and their fitted weights.
    missing_ : dict of str to float
        What stands in for NaN: the catalogue's value, or the median of your own column.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only where `X` has names.

    Examples
    --------
    >>> from avp import EvidenceSums, feature_table, read_cases
    >>> table = feature_table(read_cases("sample_data/cases.tsv"))
    >>> sums = EvidenceSums().set_output(transform="pandas").fit_transform(table.features, table.causal)
    >>> sums.columns[-1]
    'total_evidence'
    """

    def __init__(self, start: str | Terms = "shipped", shrinkage: float = 1.0) -> None:
        self.start = start
        self.shrinkage = shrinkage

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> EvidenceSums:
        """Logistic regression on the log of the four sums' total odds."""
        columns, _, causal, weights = checked_training(self, X, y, sample_weight)
        self.missing_ = missing_values(columns)
        columns = filled(columns, self.missing_)
        start = self.starting_terms(columns)
        fitted = _fit(start.values(columns), start.weights, causal, weights, self.shrinkage)
        self.terms_ = Terms(start.sums, start.formulas, fitted.round(4))
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        columns = checked_columns(self, X, self.missing_)
        return np.array([*columns.values(), *evidence_sums(self.terms_, columns).values()], np.float32).T

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([*(self.missing_ if input_features is None else input_features), *SUMS], object)

    def starting_terms(self, columns: Columns) -> Terms:
        """The terms for these columns, with their weights before fitting."""
        plain = Terms.starting("sums.tsv").within(columns)
        own = {name: _own_term(name, values) for name, values in columns.items() if name not in CATALOGUE}
        formulas = plain.formulas | {f"column {name}": formula(text) for name, text in own.items()}
        weights = np.vstack([plain.weights, np.zeros((len(own), len(plain.sums)))])
        if len(plain.formulas) == 1:  # none of avp's features, for which the constants were set
            weights[0] = 0
        elif self.start != "plain":
            earlier = Model().scorer.terms if self.start == "shipped" else self.start
            if not isinstance(earlier, Terms):
                raise ValueError(f"start is {self.start!r}, but must be 'shipped', 'plain' or a model's terms.")
            fitted = {term.text: row for term, row in zip(earlier.formulas.values(), earlier.weights, strict=True)}
            known = np.array([fitted.get(term.text, row) for term, row in zip(formulas.values(), weights, strict=True)])
            weights = np.where(np.isnan(weights), np.nan, np.nan_to_num(known))
        return Terms(plain.sums, formulas, weights)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.target_tags.required = True, True
        tags.classifier_tags = ClassifierTags(multi_class=False)  # which is how scikit-learn says that y is binary
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _own_term(name: str, values: np.ndarray) -> str:
    if np.isin(values, (0, 1)).all():
        return repr(name)
    return f"clip(({name!r} - {values.mean(dtype=float):.6g}) / {values.std(dtype=float) or 1:.6g}, -5, 5)"


def _fit(
    values: np.ndarray, start: np.ndarray, causal: np.ndarray, weights: np.ndarray, shrinkage: float
) -> np.ndarray:
    """`values` has a row for each term, the first of them the constant."""
    free, origin = ~np.isnan(start), np.nan_to_num(start)
    held = np.r_[FREE, np.ones(len(start) - 1)] * shrinkage
    precision = np.kron(np.diag(held), np.linalg.inv(COVARIANCE))[np.ix_(free.ravel(), free.ravel())]
    terms, ways = np.nonzero(free)

    def predict(change: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's log odds, and each sum's share of its odds."""
        moved = origin.copy()
        moved[free] += change
        sums = moved.T.astype(np.float32) @ values
        largest = sums.max(axis=0)
        odds = np.exp(sums - largest)
        total = odds.sum(axis=0)
        return largest + np.log(total, dtype=float), odds / total

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        odds, shares = predict(change)
        slope = values @ (shares * (weights * (expit(odds) - causal)).astype(np.float32)).T
        pull = precision @ change
        return weights @ (np.logaddexp(0, odds) - causal * odds) + change @ pull / 2, slope[free] + pull

    def curvature(change: np.ndarray) -> np.ndarray:
        odds, shares = predict(change)
        doubt = weights * np.maximum(expit(odds) * expit(-odds), causal * expit(-odds) / 4)
        rows = np.argsort(-doubt)[:ROWS_FOR_CURVATURE]  # the others add next to nothing
        slopes = values[:, rows][terms] * (shares[:, rows] * np.sqrt(doubt[rows])).astype(np.float32)[ways]
        return slopes @ slopes.T + precision

    fitted = start.copy()
    fitted[free] += _minimum(loss, curvature, len(terms))
    return fitted


def _minimum(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]], curvature: Callable[[np.ndarray], np.ndarray], size: int
) -> np.ndarray:
    """L-BFGS from 0, along axes on which the loss curves alike. That takes about as few steps as Newton's method, and
    needs the costly curvature once for many of them."""

    def along(steps: np.ndarray, origin: np.ndarray, axes: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = loss(origin + steps @ axes)
        return value, axes @ slope

    point, options = np.zeros(size), {"maxiter": STEPS_A_CURVATURE, "ftol": FLAT}
    for _ in range(MOST_CURVATURES):
        bends, directions = np.linalg.eigh(curvature(point))
        axes = (directions / np.sqrt(np.maximum(bends, LEAST_CURVATURE))).T
        found = minimize(along, np.zeros(size), (point, axes), "L-BFGS-B", jac=True, options=options)
        point = point + found.x @ axes
        if found.nit < STEPS_A_CURVATURE:
            break
    return point
