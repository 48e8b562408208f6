"""How much each kind of evidence raised or lowered a candidate's log odds."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from avp.evidence.features.catalogue import CATALOGUE, FILTER_VALUE
from avp.evidence.features.formulas import Columns
from avp.evidence.features.table import PHENOTYPE_GROUPS
from avp.ranking.model import Model

KNOWN_GENE = "known_gene"
ACTUAL, NO_FINDINGS = 0, 1  # versions of a row
GROUPS = list(dict.fromkeys(feature.group for feature in CATALOGUE.values()))
OPTIONAL = ("frequency", "predictors", "quality")  # missing because of what the lab's file has


class _Versions(NamedTuple):
    """How each version of a row differs from it: a row for each feature, and a column for each version."""

    without_findings: np.ndarray  # it has the value of a patient with no findings
    value: np.ndarray  # or this one, unless NaN
    spared: np.ndarray  # but it stays as it is where it has this one


def group_effects(columns: Columns, without_findings: Columns, model: Model) -> list[dict[str, float]]:
    """For each row, the log odds that it has over the same row with one group of features at its baseline.

    The baseline of the phenotype and the graph is a patient with no findings. Being a known disease gene is what such
    a patient's variant has over one in a gene with no disease. For the rest it is the catalogue's harmless value.
    """
    versions = _Versions(*(each[:, None, :] for each in _versions(tuple(columns))))
    actual, unfound = (np.array([each[name] for name in columns])[:, :, None] for each in (columns, without_findings))
    table = np.where(versions.without_findings, unfound, actual)
    np.copyto(table, versions.value, where=~np.isnan(versions.value) & (table != versions.spared))
    log_odds = model.log_odds(dict(zip(columns, table.reshape(len(columns), -1), strict=True))).reshape(table.shape[1:])
    compared = [NO_FINDINGS if group == KNOWN_GENE else ACTUAL for group in GROUPS]
    effects = (log_odds[:, compared] - log_odds[:, -len(GROUPS) :]).round(2).tolist()
    return [{group: effect for group, effect in zip(GROUPS, row, strict=True) if effect} for row in effects]


@functools.lru_cache(maxsize=16)
def _versions(names: tuple[str, ...]) -> _Versions:
    """ACTUAL, NO_FINDINGS, and then each group's baseline."""
    version = {group: column for column, group in enumerate(GROUPS, 2)}
    without_findings = np.zeros((len(names), len(GROUPS) + 2), bool)
    without_findings[:, [NO_FINDINGS, version[KNOWN_GENE]]] = True
    value, spared = np.full((2, *without_findings.shape), np.nan, np.float32)
    for row, name in enumerate(names):
        if name.startswith(FILTER_VALUE):
            value[row, version["quality"]] = 0
        if not (feature := CATALOGUE.get(name)):
            continue
        own = row, version[feature.group]
        if feature.group in PHENOTYPE_GROUPS:
            without_findings[own] = True
        elif feature.harmless is not None:
            value[own] = feature.harmless
        if feature.group in OPTIONAL and feature.missing:  # what the file lacks neither raised nor lowered the score
            spared[own] = feature.missing
        if feature.group in ("phenotype", KNOWN_GENE) and feature.missing:  # a gene with no disease has no value
            value[row, version[KNOWN_GENE]] = feature.missing
    return _Versions(without_findings, value, spared)
