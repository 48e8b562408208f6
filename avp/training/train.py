"""Training a model from solved cases, on top of what an earlier model learned from."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from avp.evidence.features.terms import Terms
from avp.evidence.features.weights import FeatureWeights
from avp.match.reported import Reported
from avp.parallel import workers
from avp.ranking.evidence_sums import EvidenceSums
from avp.ranking.model import PLOT, Model
from avp.ranking.patients import gene_ranks
from avp.ranking.ranker import VariantRanker
from avp.ranking.saving import write_model
from avp.ranking.table import SolvedTable
from avp.records.case import Case
from avp.records.errors import InputError
from avp.training import fitting
from avp.training.evaluation.metrics import mean_with_interval, top_shares
from avp.training.solved import FEW_CASES
from avp.training.tables import Tabulation, fingerprint, learned_table, reportable_patients, tabulate

STORED_PER_CAUSE, FEWEST_STORED = 7, 30_000
OTHERS_A_CASE = 100  # enough that old and new are compared on all that could rank high
# Against the base model's cases, a lab's own count up to this many times each, and together up to this share.
OWN_CASE_WEIGHT, OWN_SHARE = 4, 0.25


@dataclass
class Training:
    """What to train. `base` is None to learn from the given cases alone."""

    base: Model | None
    learner: str = "forest"
    search: bool = False
    extractor: str = "default"
    jobs: int | None = None
    scheduler: str | None = None


def train(cases: Sequence[Case], folder: Path, how: Training, findings: Sequence[Case] = ()) -> dict[str, Any]:
    """Write the model and return its card. Each gene's findings are learned from `findings`, or else `cases`."""
    earlier = learned_table(how.base) if how.base else None
    if how.base and not earlier:
        raise InputError(
            f"{how.base.folder}: was fitted on an array, so it has no cases to add to. Give another model."
        )
    cases, problems = _not_yet_learned(cases, set(earlier.level("case")) if earlier else set())
    if len(cases) <= FEW_CASES and how.learner == "forest" and not (how.search or how.jobs or how.scheduler):
        how = replace(how, jobs=1)
    origin = how.base or Model()
    weights = origin.weights if how.base else origin.weights._replace(reported=Reported())
    patients, own = reportable_patients(findings or cases, how.extractor), None
    if cases:
        tabulation = Tabulation(weights, origin.scorer.terms, OTHERS_A_CASE, patients, how.extractor)
        own = tabulate(cases, tabulation, how.jobs, how.scheduler)
        problems += own.problems
    if earlier and own:
        own.weights *= np.clip(OWN_SHARE * earlier.cases / own.cases, 1, OWN_CASE_WEIGHT)
    if not (tables := [table for table in (earlier, own) if table]):
        raise InputError("no case to learn from. Give a table of solved cases.")
    weights = weights._replace(reported=weights.reported.plus(patients))
    card = fit_model(SolvedTable.joined(tables), own, weights, origin.scorer.terms, folder, how)
    return card | {"problems": problems}  # they name patients, so they stay out of the model


def fit_model(
    table: SolvedTable,
    own: SolvedTable | None,
    weights: FeatureWeights,
    start: Terms | str,
    folder: Path,
    how: Training,
    settings: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """`own` is the end of the table, which the base model never saw. The sums are refitted from `start`."""
    settings, searched = settings or {}, []
    if how.base and how.base.card["learner"] == how.learner and not how.search:
        settings, searched = how.base.card["settings"], how.base.card["search"]
    elif how.base:
        settings = {name: value for name, value in how.base.card["settings"].items() if name == "solved_share"}
    ranker = fitting.make_ranker(how.learner, settings, EvidenceSums(start))
    with workers(how.jobs, how.scheduler):
        if how.search:
            settings, searched = fitting.search(ranker, table, how.learner)
        ranker, held_out = fitting.fit_with_folds(ranker.set_params(**settings), table)
    facts = {
        "base": how.base.version if how.base else None,
        "cases": {"all": table.cases, "added": own.cases if own else 0},
        "search": searched,
        "held_out": _by_novelty(table, held_out["model"]),
        "held_out_sums_alone": _by_novelty(table, held_out["sums"]),
        "comparison": _compare(own, held_out["model"][-len(own.causal) :], how.base) if own and how.base else None,
    }
    return write_model(
        folder, ranker, weights, _to_store(ranker), facts, lambda draft: _plot(searched, how.base, draft)
    )


def _to_store(ranker: VariantRanker) -> SolvedTable:
    """A large table is thinned further, now that it is known which rows matter."""
    table = ranker.table_
    others = max(STORED_PER_CAUSE * table.causal.sum(), FEWEST_STORED)
    if len(table.causal) < 2 * others:
        return table
    scores = ranker.decision_function(table.features)
    return table.thinned(scores, others, np.random.default_rng(0))


def _plot(searched: list[dict[str, Any]], base: Model | None, folder: Path) -> None:
    if base and searched == base.card["search"] and (base.folder / PLOT).is_file():
        shutil.copyfile(base.folder / PLOT, folder / PLOT)
    elif searched:
        from avp.training.evaluation import plots

        plots.feature_share(searched, folder / PLOT)


def _not_yet_learned(cases: Sequence[Case], learned: set[str]) -> tuple[list[Case], list[str]]:
    """A case that is learned twice counts double, and can't be held out."""
    new, problems = [], []
    for case in cases:
        identity = fingerprint(case)
        if identity in learned:
            problems.append(f"{case.name} is left out: the base model or an earlier row already has this case.")
        else:
            new.append(case)
            learned |= {identity} if identity else set()
    return new, problems


def _ranks(table: SolvedTable, scores: np.ndarray) -> pd.DataFrame:
    cases = table.features.index[table.causal].to_frame(index=False).drop_duplicates("case").set_index("case")
    return cases.assign(place=gene_ranks(table.features.index, table.causal, table.weights, scores).round(3))


def _by_novelty(table: SolvedTable, held_out: np.ndarray) -> dict[str, dict[str, float]]:
    cases = _ranks(table, held_out)
    return {name: top_shares(part.place, part.answer) for name, part in [("all", cases), *cases.groupby("novelty")]}


def _compare(own: SolvedTable, held_out: np.ndarray, base: Model) -> dict[str, Any]:
    """On the added cases, which the old model never saw and the new one's folds held out."""
    old, new = _ranks(own, base.log_odds(own.columns)), _ranks(own, held_out)
    gain, low, high = mean_with_interval(1 / new.place - 1 / old.place, new.answer)
    return {
        "old": top_shares(old.place, old.answer),
        "new": top_shares(new.place, new.answer),
        "gain_in_reciprocal_rank": [round(value, 3) for value in (gain, low, high)],
        "use": "new" if gain > 0 else "old",
        "clear": bool(low > 0 or high < 0),
    }
