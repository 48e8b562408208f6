"""Tables and arrays, checked by scikit-learn's rules and turned into named columns."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import column_or_1d, validate_data

from avp.evidence.features.catalogue import FEATURES, FILTER_VALUE, stand_in
from avp.evidence.features.formulas import Columns
from avp.ranking.scorer import SUMS

NUMBERS = {"dtype": np.float32, "ensure_all_finite": "allow-nan"}


def checked_training(
    estimator: Any, X: Any, y: Any, weights: Any
) -> tuple[Columns, np.ndarray, np.ndarray, np.ndarray]:
    """The columns, the two classes, which rows are of the second (causal) one, and the rows' weights."""
    values, y = validate_data(estimator, X, y, **NUMBERS)
    if (kind := type_of_target(y, "y", raise_unknown=True)) != "binary":
        raise ValueError(f"Only binary classification is supported. The type of the target is {kind}.")
    classes, causal = np.unique(y, return_inverse=True)
    weights = np.ones(len(y)) if weights is None else column_or_1d(check_array(weights, ensure_2d=False, dtype=float))
    check_consistent_length(y, weights)
    if (weights < 0).any() or not weights.any():
        raise ValueError("Sample weights must not be negative, and must contain at least one non-zero number.")
    if len(set(causal[weights > 0])) < 2:
        raise ValueError("The rows are all of one class. Give causal rows and others.")
    names = _names(estimator)
    if taken := {*SUMS, "learner"}.intersection(names):
        raise ValueError(f"The column {min(taken)!r} has the name of one that the ranker adds. Rename it.")
    return dict(zip(names, values.T, strict=True)), classes, causal > 0, weights


def checked_columns(estimator: Any, X: Any, missing: Mapping[str, float]) -> Columns:
    """Two tables differ in their values of FILTER, which is no mismatch."""
    if isinstance(X, pd.DataFrame) and hasattr(estimator, "feature_names_in_"):
        own, fitted = ([n for n in names if not str(n).startswith(FILTER_VALUE)] for names in (X.columns, missing))
        X = X.reindex(columns=list(missing), fill_value=0) if own == fitted else X
    values = validate_data(estimator, X, reset=False, **NUMBERS)
    return filled(dict(zip(missing, values.T, strict=True)), missing)


def filled(columns: Columns, missing: Mapping[str, float]) -> Columns:
    """With a value in place of each NaN. Few columns have one, and only those are copied."""
    return {
        name: np.where(gaps, np.float32(missing[name]), values) if (gaps := np.isnan(values)).any() else values
        for name, values in columns.items()
    }


def missing_values(columns: Columns) -> dict[str, float]:
    def median(values: np.ndarray) -> float:
        return 0.0 if np.isnan(values).all() else float(np.nanmedian(values))

    return {name: median(values) if (given := stand_in(name)) is None else given for name, values in columns.items()}


def _names(estimator: Any) -> list[str]:
    """An array that is wide enough is taken to start with the catalogue's features, as `feature_table` does."""
    if hasattr(estimator, "feature_names_in_"):
        return estimator.feature_names_in_.tolist()
    names = [f"x{column}" for column in range(estimator.n_features_in_)]
    return [*FEATURES, *names[len(FEATURES) :]] if len(names) >= len(FEATURES) else names
