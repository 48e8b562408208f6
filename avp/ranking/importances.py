"""How much a ranker's scores rest on each feature."""

from __future__ import annotations

import numpy as np
import pandas as pd

from avp.ranking.scorer import Scorer
from avp.ranking.table import SolvedTable

ROWS, FEATURES_AT_ONCE = 1000, 16


def importances(scorer: Scorer, table: SolvedTable) -> pd.Series:
    """Each feature's share, largest first, of how far a sample of rows' scores move when it is shuffled."""
    rng, names = np.random.default_rng(0), table.features.columns
    values = table.features.iloc[rng.permutation(len(table.causal))[:ROWS]].to_numpy(np.float32).T
    shuffled = np.array([rng.permutation(column) for column in values])
    before, moves = scorer.log_odds(dict(zip(names, values, strict=True))), np.zeros(len(names))
    for first in range(0, len(names), FEATURES_AT_ONCE):
        batch = slice(first, first + FEATURES_AT_ONCE)
        features, rows = np.nonzero(shuffled[batch] != values[batch])  # most features are alike in most rows
        features += first
        altered = values.take(rows, axis=1)
        altered[features, np.arange(len(rows))] = shuffled[features, rows]
        after = scorer.log_odds(dict(zip(names, altered, strict=True)))
        np.add.at(moves, features, np.abs(after - before[rows]))
    return pd.Series(moves / max(moves.sum(), 1e-12), names).sort_values(ascending=False)
