"""The ranker as a scikit-learn estimator: evidence sums, then feature selection, then a forest."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.feature_selection import SelectPercentile
from sklearn.metrics import mutual_info_score
from sklearn.pipeline import Pipeline
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from avp.evidence.features.catalogue import CATALOGUE
from avp.evidence.features.formulas import formula
from avp.ranking.evidence_sums import EvidenceSums
from avp.ranking.importances import importances
from avp.ranking.inputs import checked_columns, checked_training, filled, missing_values
from avp.ranking.learners import LEARNERS, FittedLearner, lighter
from avp.ranking.patients import calibrate, gene_ranks, has_patients
from avp.ranking.sampling import draw_mistakes
from avp.ranking.scorer import Input, Scorer, evidence_sums
from avp.ranking.table import LEVELS, SolvedTable

BINS, ROWS_FOR_SELECTION = 16, 20_000
CALIBRATION_FOLDS = 3
CALIBRATION_TREES = 1 / 2  # of a forest's. Fewer are noisier, so that the forest is given less weight than it deserves.
DEFAULT_STEPS = {"sums": EvidenceSums, "learner": LEARNERS["forest"].make}


def mutual_information(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """On binned features, which takes a hundredth of the time of the nearest-neighbour estimate."""
    step = 1 + len(X) // ROWS_FOR_SELECTION
    X, y = X[::step], y[::step]
    edges = np.quantile(X, np.linspace(0, 1, BINS + 1), axis=0)
    bins = (np.searchsorted(np.unique(edge), column) for edge, column in zip(edges.T, X.T, strict=True))
    counts = (np.bincount(2 * row_bins + y, minlength=2 * (BINS + 1)).reshape(-1, 2) for row_bins in bins)
    return np.array([mutual_info_score(None, None, contingency=by_bin_and_class) for by_bin_and_class in counts])


class VariantRanker(ClassifierMixin, BaseEstimator):
    """Ranks a patient's candidates by the log odds that each is causal.

    Weighted sums add the evidence up. The rows that they get wrong then go to a learner, with the features that have
    the most mutual information there, so that it learns what the sums miss. The score is a weighted sum of
    the two, calibrated on genes that the learner didn't see.

    Parameters
    ----------
    learner : classifier, default=None
        Any with `predict_proba`, or xgboost's ranker. None is a random forest.
    percentile : float, default=40
        The percentage of the features and sums that the learner gets.
    sums : EvidenceSums, default=None
        None is `EvidenceSums()`.
    others_per_cause : float, default=30
        About how many other rows are kept for each causal one. The likeliest are, and weights make up for the rest.
    solved_share : float, default=0.5
        The share of patients whose answer is among their candidates, for which the scores are probabilities.
    random_state : int, RandomState or None, default=0
        Seeds the samples of rows. The learner has a seed of its own.

    Attributes
    ----------
    pipeline_ : Pipeline
        The fitted steps `sums`, `select` and `learn`.
    scorer_ : Scorer
        The function that scores rows, here and in a saved model. `scorer_.score.text` shows the two parts' weights.
    selected_ : list of str
        What the learner reads.
    table_ : SolvedTable
        The rows that were kept, with their weights.
    feature_importances_ : pandas.Series
        Each feature's share, largest first, of how far likely rows' scores move when it is shuffled.
    classes_ : ndarray of shape (2,)
        The second is "causal".
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only where `X` has names.

    Examples
    --------
    >>> from avp import Prioritizer, VariantRanker, feature_table, read_cases
    >>> cases = read_cases("sample_data/cases.tsv")
    >>> table = feature_table(cases)
    >>> ranker = VariantRanker().set_params(learner__n_estimators=20).fit(table.features, table.causal)
    >>> Prioritizer(ranker).rank(cases[0]).variants[0].candidate.gene
    'ANKRD11'
    """

    def __init__(
        self,
        learner: Any = None,
        percentile: float = 40,
        sums: Any = None,
        others_per_cause: float = 30,
        solved_share: float = 0.5,
        random_state: Any = 0,
    ) -> None:
        self.learner = learner
        self.percentile = percentile
        self.sums = sums
        self.others_per_cause = others_per_cause
        self.solved_share = solved_share
        self.random_state = random_state

    def set_params(self, **params: Any) -> VariantRanker:
        """A nested parameter, such as `learner__max_depth`, also reaches a step that was left at its default."""
        for step in DEFAULT_STEPS:
            if any(name.startswith(f"{step}__") for name in params) and params.get(step, getattr(self, step)) is None:
                params[step] = self._step(step)
        return super().set_params(**params)

    def _step(self, name: str) -> Any:
        return DEFAULT_STEPS[name]() if getattr(self, name) is None else clone(getattr(self, name))

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> VariantRanker:
        """`X` is a table as `feature_table` gives it, with any columns of your own, or an array in its order."""
        if not (0 < self.solved_share < 1 and self.others_per_cause >= 1):
            raise ValueError("solved_share must be between 0 and 1, and others_per_cause at least 1.")
        columns, self.classes_, causal, weights = checked_training(self, X, y, sample_weight)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        missing, sums = missing_values(columns), self._step("sums")
        features = pd.DataFrame(filled(columns, missing), X.index if has_patients(X) else None)
        self.table_ = table = self._thinned(SolvedTable(features, causal, weights)[weights > 0], sums, rng)
        sums.fit(table.features, table.causal, table.weights)
        values = np.asarray(sums.transform(table.features))
        total = values[:, -1].astype(float)
        mistakes = draw_mistakes(total, table.causal, table.weights, rng)
        select = SelectPercentile(mutual_information, percentile=self.percentile)
        select.fit(values[mistakes], table.causal[mistakes])
        self.selected_ = sums.get_feature_names_out()[select.get_support()].tolist() or ["total_evidence"]
        values = values[:, select.get_support() if select.get_support().any() else [-1]]
        learner = _learn(self._step("learner"), table, values, total, np.arange(len(total)), rng)
        parts = np.column_stack([total, self._held_out(table, values, total, rng)])
        index = table.features.index if has_patients(X) else None
        of_sums, of_learner, intercept = calibrate(index, table.causal, table.weights, parts, self.solved_share)
        score = formula(f"{of_sums:.4f} * total_evidence + {of_learner:.4f} * learner + {intercept:.4f}")
        inputs = {n: Input(CATALOGUE[n].version if n in CATALOGUE else None, value) for n, value in missing.items()}
        self.pipeline_ = Pipeline([("sums", sums), ("select", select), ("learn", learner.estimator)])
        self.scorer_ = Scorer(inputs, sums.terms_, self.selected_, learner, score)
        return self

    def _thinned(self, table: SolvedTable, sums: EvidenceSums, rng: Generator) -> SolvedTable:
        columns = table.columns
        evidence = evidence_sums(sums.starting_terms(columns), columns)["total_evidence"]
        return table.thinned(evidence, self.others_per_cause * table.causal.sum(), rng)

    def _held_out(self, table: SolvedTable, values: np.ndarray, total: np.ndarray, rng: Generator) -> np.ndarray:
        """Each row's log odds from a learner that saw no row of its gene; 0 where there are too few.

        By gene, since a lab's recurrent artefacts and causes would otherwise be recognised and not judged.
        """
        groups = pd.factorize(table.level("gene"))[0] if has_patients(table.features) else np.arange(len(total))
        fold, held_out = rng.permutation(groups.max() + 1)[groups] % CALIBRATION_FOLDS, np.zeros(len(total))
        for test in (fold == number for number in np.unique(fold)):
            if len(np.unique(table.causal[~test])) == 2:
                learner = lighter(self._step("learner"), CALIBRATION_TREES)
                held_out[test] = _learn(learner, table, values, total, np.flatnonzero(~test), rng)(values[test])
        return held_out

    def decision_function(self, X: Any) -> np.ndarray:
        """Log odds that each row is causal, before a patient's candidates compete."""
        check_is_fitted(self)
        missing = {name: each.missing for name, each in self.scorer_.inputs.items()}
        return self.scorer_.log_odds(checked_columns(self, X, missing))

    def predict_proba(self, X: Any) -> np.ndarray:
        log_odds = self.decision_function(X)
        return expit(np.column_stack([-log_odds, log_odds]))

    def predict(self, X: Any) -> np.ndarray:
        causal = self.decision_function(X) > 0
        return self.classes_[causal.astype(int)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The mean reciprocal rank of the causal gene; or accuracy, where `X` doesn't say whose each row is."""
        if not has_patients(X):
            return super().score(X, y, sample_weight)
        weights = np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight, float)
        scores = self.decision_function(X)
        return float((1 / gene_ranks(X.index, np.asarray(y) == self.classes_[1], weights, scores)).mean())

    @property
    def feature_importances_(self) -> pd.Series:
        check_is_fitted(self)
        return importances(self.scorer_, self.table_)

    def save(self, folder: Path | str, overwrite: bool = False) -> None:
        """Write a model folder, for `--model` and `Prioritizer`. Only a model is replaced, and only if you say so."""
        from avp.ranking.saving import save_ranker

        check_is_fitted(self)
        save_ranker(self, Path(folder), overwrite, self.table_ if self.table_.features.index.names == LEVELS else None)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.classifier_tags.multi_class = True, False
        return tags


def _learn(
    learner: Any, table: SolvedTable, values: np.ndarray, total: np.ndarray, rows: np.ndarray, rng: Generator
) -> FittedLearner:
    if hasattr(learner, "predict_proba"):
        rows = rows[draw_mistakes(total[rows], table.causal[rows], table.weights[rows], rng)]
        return FittedLearner(learner.fit(values[rows], table.causal[rows].astype(int)))
    # A ranking objective compares one patient's rows, starting from the sums.
    cases = pd.factorize(table.level("case"))[0]
    rows = rows[np.argsort(cases[rows], kind="stable")]
    return FittedLearner(learner.fit(values[rows], table.causal[rows], qid=cases[rows], base_margin=total[rows]))
