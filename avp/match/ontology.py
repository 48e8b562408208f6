"""The ontology score: how much likelier the patient's findings are with a disease of a gene than by chance.

Each finding is taken to be noise, or drawn from one of four frequency profiles, backing off to its ancestors.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from avp.knowledge import Knowledge, sparse
from avp.knowledge.ontology import Ontology
from avp.match import frequencies
from avp.match.frequencies import Profiles, ancestor_weights, compile_annotated, compile_reported, owner_weights
from avp.match.reported import Reported
from avp.match.weights import FindingWeights, MatchWeights

OF_DISEASE, OF_GENE = ("below", "exactly"), ("of_gene", "reported")  # the profiles, by what owns them
CACHED_TERMS = 300  # patients share their commonest findings; 85 kB each
LEAST_LOG = -200  # odds relative to the best are kept above this, so that no probability is 0
TYPICAL_FINDING = np.exp(-6)  # its background mass


class Ratios(NamedTuple):
    """Log likelihood ratios."""

    of_link: np.ndarray  # in the order of `knowledge.diseases.of_gene`
    of_disease: np.ndarray  # with or without a gene, from its own annotations alone


class Likelihood:
    def __init__(self, knowledge: Knowledge, reported: Reported, weights: MatchWeights) -> None:
        self.ontology, self.weights, of_gene = knowledge.ontology, weights, knowledge.diseases.of_gene
        self.link_disease, self.link_gene = of_gene.values.astype(np.intp), of_gene.rows
        self.genes, self.link_owner = np.unique(self.link_gene, return_inverse=True)  # those with a disease
        code = frequencies, sparse
        annotated = knowledge.compiled("likelihood", lambda: compile_annotated(knowledge, self.link_owner), *code)
        in_clinics = functools.partial(compile_reported, knowledge, reported, self.genes, annotated["background"])
        if version := reported.shipped_version:  # a lab's own counts are of its patients, and stay out of the index
            arrays = {**annotated, **knowledge.compiled("reported", in_clinics, *code, version=version)}
        else:
            arrays = {**annotated, **in_clinics()}
        self.profiles = {name: Profiles(arrays, name) for name in (*OF_DISEASE, *OF_GENE)}
        self.cases = arrays["cases"]
        self.annotated_background, self.background_shift = arrays["background"], arrays["background_shift"]
        self._background = self.annotated_background + weights.findings.clinic_background * self.background_shift
        self._owner_weights = {
            name: owner_weights(getattr(weights, name), profile.length).astype(np.float32)
            for name, profile in self.profiles.items()
        }
        self.of_finding = functools.lru_cache(CACHED_TERMS)(self._of_finding)

    def of_findings(self, terms: Sequence[int]) -> Ratios:
        """The findings' ratios added up, and tempered because findings are not independent."""
        of_link = np.zeros(len(self.link_gene), np.float32)
        of_disease = np.zeros(len(self.profiles["below"].length), np.float32)
        for term, weight in zip(terms, self.finding_weights(terms), strict=True):
            ratios = self.of_finding(term)
            of_link += weight * ratios.of_link
            of_disease += weight * ratios.of_disease
        return Ratios(of_link, of_disease)

    def finding_weights(self, terms: Sequence[int]) -> list[float]:
        if not len(terms):
            return []
        alike = findings_alike(terms, self.ontology)
        return tempering(self.weights.findings, len(terms), alike, self._background[terms]).tolist()

    def _of_finding(self, term: int) -> Ratios:
        ancestors = self.ontology.ancestors[term]
        ancestors = ancestors[self.ontology.is_phenotype[ancestors]]
        masses = self._background[term], self._background[ancestors], ancestors == term

        def ratio(name: str) -> np.ndarray:
            total = self.profiles[name].total(ancestors, ancestor_weights(getattr(self.weights, name), *masses))
            total *= self._owner_weights[name]
            return total

        by_disease, by_gene = (ratio(first) + ratio(second) for first, second in (OF_DISEASE, OF_GENE))
        by_link = by_disease.take(self.link_disease) + by_gene.take(self.link_owner)
        return Ratios(np.log(1 + by_link), np.log(1 + by_disease))


def tempering(weights: FindingWeights, count: np.ndarray | int, alike: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """The weight of each of a patient's `count` findings. Ten kinds of seizure count for less than ten unrelated."""
    commonness = (mass / TYPICAL_FINDING) ** weights.commonness
    return weights.temperature * count**-weights.crowding * alike**-weights.redundancy * commonness


def findings_alike(terms: Sequence[int], ontology: Ontology) -> np.ndarray:
    """For each finding, how many are like it: its cosines with them all, over their ancestors, added up."""
    owner, place = ontology.ancestors.places(np.array(terms))
    ancestors, column = np.unique(ontology.ancestors.values[place], return_inverse=True)
    lineage = np.zeros((len(terms), len(ancestors)), np.float32)
    lineage[owner, column] = 1
    lineage /= np.linalg.norm(lineage * ontology.is_phenotype[ancestors], axis=1, keepdims=True)
    lineage *= ontology.is_phenotype[ancestors] & (ancestors != ontology.root)
    return np.maximum(lineage @ lineage.T, np.eye(len(terms))).sum(axis=1)
