"""From features to a score: the one function behind a fitted ranker and a stored model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from avp.evidence.columns import row_count, rows_of
from avp.evidence.features.formulas import Columns, Formula, formula
from avp.evidence.features.terms import Terms, parts_of

SUMS = ("dominant_evidence", "recessive_evidence", "known_disease_evidence", "new_disease_evidence", "total_evidence")
THREADS = 2  # for a genome's many candidates: the learners work without Python's lock


class Input(NamedTuple):
    """A feature as the model was trained on it."""

    version: int | None  # the catalogue's; None for any other
    missing: float


def evidence_sums(terms: Terms, columns: Mapping[str, np.ndarray]) -> Columns:
    """SUMS: the four ways to be the answer, pooled by inheritance, by novelty and in all."""
    known_one, known_both, new_one, new_both = terms(columns).values()
    known, new = np.logaddexp(known_one, known_both), np.logaddexp(new_one, new_both)
    pooled = np.logaddexp(known_one, new_one), np.logaddexp(known_both, new_both), known, new, np.logaddexp(known, new)
    return dict(zip(SUMS, pooled, strict=True))


@dataclass(frozen=True, eq=False)
class Scorer:
    inputs: dict[str, Input]
    terms: Terms
    selected: list[str]  # the features and sums that the learner reads
    learner: Callable[[np.ndarray], np.ndarray]  # rows of those, to log odds
    score: Formula  # of `learner` and the sums

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], learner: Callable[[np.ndarray], np.ndarray]) -> Scorer:
        inputs = {name: Input(each["version"], float(each["missing"])) for name, each in stored["features"].items()}
        scorer = cls(inputs, Terms.from_json(stored["sums"]), stored["selected"], learner, formula(stored["score"]))
        if unlisted := {*scorer.terms.features, *scorer.selected, *scorer.score.features} - {*inputs, *SUMS, "learner"}:
            raise ValueError(f"it uses {min(unlisted)}, which is not among its features")
        return scorer

    def to_json(self) -> dict[str, Any]:
        features = {name: each._asdict() for name, each in self.inputs.items()}
        return {"score": self.score.text, "sums": self.terms.to_json(), "selected": self.selected, "features": features}

    def log_odds(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        """That each row is causal, before the candidates compete. A feature that `columns` lack counts as missing."""
        if not (rows := row_count(columns)):
            return np.zeros(0)
        if len(parts := parts_of(columns)) > 1:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(THREADS) as threads:
                return np.concatenate(list(threads.map(lambda part: self.log_odds(rows_of(columns, part)), parts)))
        known = {
            name: columns[name] if name in columns else np.full(rows, each.missing, np.float32)
            for name, each in self.inputs.items()
        }
        for name, each in self.inputs.items():
            if each.version is None:  # only a user's own column can have gaps, which fitting fills in the same way
                known[name] = np.where(np.isnan(known[name]), np.float32(each.missing), known[name])
        known |= evidence_sums(self.terms, known)
        known["learner"] = self.learner(np.array([known[name] for name in self.selected], np.float32).T)
        return self.score(known)


def logit(probability: np.ndarray) -> np.ndarray:
    """Bounded, since a forest's 0 and 1 mean only that its trees agree."""
    probability = probability.clip(0, 1)
    return np.log(probability + 0.003) - np.log(1.003 - probability)
