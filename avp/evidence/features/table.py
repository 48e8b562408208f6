"""The feature table: one row a candidate. Training and ranking both build it here."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from avp.evidence.arrays import CandidateArrays
from avp.evidence.assessment import Assessment, assess
from avp.evidence.columns import rows_of
from avp.evidence.events.judged import Events
from avp.evidence.features.alleles import consequence_features, frequency_features, prediction_features
from avp.evidence.features.artefacts import filter_values, neighbour_features, read_features
from avp.evidence.features.catalogue import CATALOGUE, filled
from avp.evidence.features.formulas import Columns
from avp.evidence.features.genes import constraint_features, phenotype_features
from avp.evidence.features.genotype import acmg_features, disease_features, family_features, genotype_features
from avp.evidence.features.weights import FeatureWeights
from avp.match.genes import GeneMatch, GeneMatcher
from avp.records.genome import Genome

PHENOTYPE_GROUPS = ("phenotype", "graph")
_READ_UNROUNDED = ("frequency", "truncating", "missense")  # by later features

OwnFeatures = Callable[[Genome], Mapping[str, Any]]  # by name, a value for each candidate


class Evidence(NamedTuple):
    columns: Columns  # the catalogue's features, one for each value of FILTER, and the user's own; see `filled`
    assessment: Assessment
    events: Events


def gather_evidence(
    genome: Genome,
    match: GeneMatch,
    matcher: GeneMatcher,
    weights: FeatureWeights,
    own_features: OwnFeatures | None = None,
) -> Evidence:
    arrays = CandidateArrays(genome, matcher.knowledge)
    columns, alleles = _of_alleles(genome, arrays, matcher, weights)
    harm = weights.harm(columns)
    weight = harm["damage"] + harm["rarity"]
    judged = assess(genome, arrays, weight, match, matcher)
    events = Events(genome, judged, rows := np.arange(arrays.count), match, matcher)
    # Group by group and the widest first, so that few of a genome's are in double precision at once.
    columns |= filled(_fit(judged, rows, events, match, matcher))
    columns |= filled(constraint_features(arrays.genes, alleles["truncating"], matcher))
    columns |= filled(genotype_features(genome, judged, alleles, weight) | {"damage": harm["damage"]})
    columns |= filled(family_features(judged) | disease_features(judged) | acmg_features(judged.acmg))
    own = (
        {name: np.asarray(values, np.float32) for name, values in own_features(genome).items()} if own_features else {}
    )
    return Evidence({name: columns[name] for name in CATALOGUE} | filter_values(arrays) | own, judged, events)


def _of_alleles(
    genome: Genome, arrays: CandidateArrays, matcher: GeneMatcher, weights: FeatureWeights
) -> tuple[Columns, Columns]:
    """The features that need no assessment, and those of them that later ones read, unrounded."""
    alleles = consequence_features(arrays, matcher.knowledge) | frequency_features(genome, arrays, matcher.knowledge)
    alleles |= read_features(arrays)
    columns = filled(alleles | neighbour_features(arrays, alleles))
    alleles = {name: alleles[name] for name in _READ_UNROUNDED}
    return columns | filled(prediction_features(genome, arrays, weights.predictors)), alleles


def with_another_match(
    genome: Genome, evidence: Evidence, rows: np.ndarray, match: GeneMatch, matcher: GeneMatcher
) -> Columns:
    """These rows' features, had the patient's findings been others."""
    judged = evidence.assessment
    fit = _fit(judged, rows, Events(genome, judged, rows, match, matcher), match, matcher)
    changed = filled({name: values for name, values in fit.items() if CATALOGUE[name].group in PHENOTYPE_GROUPS})
    return rows_of(evidence.columns, rows) | rows_of(changed, slice(None))


def _fit(judged: Assessment, rows: np.ndarray, events: Events, match: GeneMatch, matcher: GeneMatcher) -> Columns:
    fit = phenotype_features(judged, rows, match, matcher)
    return fit | events.features(fit)
