"""The learners that `avp train` offers, each with the grid that it searches."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from avp.ranking.scorer import logit

PERCENTILES = [20, 40, 60, 80, 100]


class Learner(NamedTuple):
    make: Callable[[], Any]
    grid: dict[str, list]


@dataclass(frozen=True)
class FittedLearner:
    estimator: Any

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Log odds."""
        if hasattr(self.estimator, "get_booster"):  # unbounded, as its stored form is
            return self.estimator.predict(rows, output_margin=True).astype(float)
        return logit(self.estimator.predict_proba(rows)[:, 1])


def _forest() -> RandomForestClassifier:
    return RandomForestClassifier(
        60, criterion="entropy", max_features=0.2, min_samples_leaf=25, max_samples=0.5, random_state=0
    )


def lighter(learner: Any, share: float) -> Any:
    """For a fit that only measures: a forest with this share of its trees. Any other learner stays as it is."""
    if not isinstance(learner, RandomForestClassifier):
        return learner
    return clone(learner).set_params(n_estimators=math.ceil(share * learner.n_estimators))


def _scaled(learner: Any) -> Pipeline:
    return Pipeline([("scale", StandardScaler()), ("model", learner)])


def _boosting(name: str, **objective: Any) -> Any:
    import xgboost

    return getattr(xgboost, name)(
        n_estimators=300,
        learning_rate=0.05,
        max_depth=6,
        min_child_weight=3,
        subsample=0.8,
        colsample_bynode=0.4,
        random_state=0,
        **objective,
    )


LEARNERS = {
    "forest": Learner(_forest, {"min_samples_leaf": [25, 50]}),
    "logistic": Learner(lambda: _scaled(LogisticRegression(max_iter=500)), {"model__C": [0.01, 1.0]}),
    "bayes": Learner(lambda: _scaled(GaussianNB(var_smoothing=0.1)), {"model__var_smoothing": [0.01, 1.0]}),
    "svm": Learner(
        lambda: _scaled(CalibratedClassifierCV(SVC(), cv=3, ensemble=False)), {"model__estimator__C": [1.0, 4.0]}
    ),
    "boosting": Learner(lambda: _boosting("XGBClassifier"), {"max_depth": [4, 6]}),
    "ranking": Learner(
        lambda: _boosting(
            "XGBRanker", objective="rank:pairwise", lambdarank_pair_method="mean", lambdarank_num_pair_per_sample=8
        ),
        {"max_depth": [4, 6]},
    ),
}
NAMES = {
    "RandomForestClassifier": "forest",
    "LogisticRegression": "logistic",
    "GaussianNB": "bayes",
    "CalibratedClassifierCV": "svm",
    "XGBClassifier": "boosting",
    "XGBRanker": "ranking",
}


def learner_name(ranker: Any) -> tuple[str, dict[str, Any]]:
    """Which of LEARNERS a fitted VariantRanker has, or else its class; and the settings that rebuild the ranker."""
    learner = ranker.pipeline_["learn"]
    kind = type(learner[-1] if isinstance(learner, Pipeline) else learner).__name__
    settings = {name: getattr(ranker, name) for name in ("percentile", "solved_share")}
    if name := NAMES.get(kind):
        given, usual = learner.get_params(), LEARNERS[name].make().get_params()
        for key in usual.keys() & given.keys():
            if isinstance(given[key], int | float | str | np.number | None) and str(given[key]) != str(usual[key]):
                settings[f"learner__{key}"] = given[key]
    return name or kind, {key: np.asarray(value).item() for key, value in sorted(settings.items())}
