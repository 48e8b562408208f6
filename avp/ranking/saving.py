"""Writing a fitted ranker as a model folder."""

from __future__ import annotations

import dataclasses
import gzip
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

from avp import __version__
from avp.evidence.features.formulas import formula
from avp.evidence.features.weights import FeatureWeights
from avp.files import atomic_path
from avp.knowledge import load_knowledge
from avp.ranking import model as files
from avp.ranking.export import to_onnx
from avp.ranking.learners import learner_name
from avp.ranking.model import Model, check_model_folder, checksum, graph_version
from avp.ranking.onnx_learner import OnnxLearner
from avp.ranking.scorer import Scorer
from avp.ranking.table import SolvedTable, save_table
from avp.records.errors import InputError
from avp.records.ranking import NOTICE

if TYPE_CHECKING:
    from avp.ranking.ranker import VariantRanker

ROWS_TO_CHECK, TOLERANCE = 500, 0.01  # in log odds


def save_ranker(ranker: VariantRanker, folder: Path, overwrite: bool, table: SolvedTable | None) -> None:
    """For a table from `feature_table`, which computes features with the shipped model's weights."""
    check_model_folder(folder, overwrite)
    base, cases = Model(), table.cases if table else 0
    facts: dict[str, Any] = {
        "base": None,
        "cases": {"all": cases, "added": cases},
        "search": [],
        "held_out": {},
        "comparison": None,
    }
    write_model(folder, ranker, base.weights, table, facts)


def write_model(
    folder: Path,
    ranker: VariantRanker,
    weights: FeatureWeights,
    table: SolvedTable | None,
    facts: dict[str, Any],
    add_files: Callable[[Path], None] = lambda draft: None,
) -> dict[str, Any]:
    """Returns the card, which holds `facts` too."""
    learner = to_onnx(ranker.pipeline_["learn"], len(ranker.selected_))
    parts = {
        "scoring": _stored_scorer(ranker, OnnxLearner(learner)).to_json(),
        "harm": weights.harm.to_json(),
        "match": weights.match.to_json(),
        "predictors": weights.predictors.parameters,
    }
    name, settings = learner_name(ranker)
    card = {
        "format": files.FORMAT,
        "name": folder.resolve().name,
        "notice": NOTICE,
        "avp": __version__,
        "knowledge": load_knowledge().version,
        "graph": graph_version(),
        "learner": name,
        "settings": settings,
        **facts,
        "features": ranker.selected_,
        "importances": ranker.feature_importances_.round(5).to_dict(),
    }
    with atomic_path(folder) as draft:
        draft.mkdir()
        (draft / files.LEARNER).write_bytes(gzip.compress(learner, compresslevel=6, mtime=0))
        (draft / files.REPORTED).write_bytes(gzip.compress(orjson.dumps(weights.reported), mtime=0))
        for part, content in parts.items():
            (draft / f"{part}.json").write_bytes(orjson.dumps(content, option=orjson.OPT_INDENT_2))
        if table:
            save_table(table, draft / files.TABLE)
        card["files"] = {path.name: checksum(path.read_bytes()) for path in sorted(draft.iterdir())}
        add_files(draft)
        (draft / files.CARD).write_bytes(orjson.dumps(card, option=orjson.OPT_INDENT_2))
    return card


def _stored_scorer(ranker: VariantRanker, learner: OnnxLearner) -> Scorer:
    """It must score as the ranker does. Boosted trees lose a constant when they are stored, which is put back."""
    columns, stored = ranker.table_[np.arange(len(ranker.table_.causal))[:ROWS_TO_CHECK]].columns, ranker.scorer_
    stored = dataclasses.replace(stored, learner=learner)
    lost = ranker.scorer_.log_odds(columns) - stored.log_odds(columns)
    constant = round(float(np.median(lost)), 4)
    if np.quantile(np.abs(lost - constant), 0.99) > TOLERANCE:
        raise InputError("this learner scores otherwise once it is stored as ONNX. Choose another.")
    return dataclasses.replace(stored, score=formula(f"{stored.score.text} + {constant}")) if constant else stored
