"""What a note says beside the patient's present findings: findings that have gone, relatives', and named diagnoses."""

from __future__ import annotations

import collections
import functools
import operator
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from avp.knowledge import Knowledge, Mode
from avp.match.comparison import Comparison
from avp.match.ontology import Likelihood, Ratios
from avp.records.case import Sex
from avp.records.phenotype import Diagnosis, Phenotype

ANY_MODE = functools.reduce(operator.or_, Mode)
NOT_KIN = re.compile(r"\b(step|adopt|foster)|in.law|husband|wife|partner|spouse|friend")
FULL_SIBLING = re.compile(r"(?<!half.)\b(brother|sister|sib|twin)")
PATERNAL = re.compile(r"\bpaternal|^(father|dad)")
MATERNAL = re.compile(r"\bmaternal|^(mother|mum|mom)")


class Weighed(NamedTuple):
    findings: Ratios  # present, resolved and relatives' together
    named: Ratios  # the log odds that the note's diagnoses add
    terms: list[int]  # the present findings or, for one who has none, those that are the reason for testing
    family_links: np.ndarray  # those that fit a relative's finding or diagnosis


def shared_modes(relative: str, sex: Sex | None) -> int:
    """The modes by which this relative could well have the patient's disease. A recessive one stays in a sibship."""
    relative = relative.lower()
    if NOT_KIN.search(relative):
        return 0
    if PATERNAL.search(relative):
        return Mode.DOMINANT | Mode.Y_LINKED | (0 if sex == "male" else Mode.X_DOMINANT)
    if MATERNAL.search(relative):
        return Mode.DOMINANT | Mode.X_LINKED | Mode.MITOCHONDRIAL
    return ANY_MODE if not relative or FULL_SIBLING.search(relative) else ANY_MODE - Mode.RECESSIVE


class History:
    def __init__(self, knowledge: Knowledge, likelihood: Likelihood) -> None:
        self._knowledge, self._likelihood, self._assumed = knowledge, likelihood, likelihood.weights.assumed

    def weigh(self, phenotype: Phenotype, present: list[int]) -> Weighed:
        ontology, diseases, assumed = self._knowledge.ontology, self._knowledge.diseases, self._assumed
        resolved = [term for term in ontology.phenotypes(phenotype.terms("resolved")) if term not in present]
        in_family = self._relatives_findings(phenotype)
        of_link, of_disease = self._likelihood.of_findings(present)
        for _, weight, ratios in self._beside(present, resolved):
            of_link += assumed.resolved * weight * ratios.of_link
            of_disease += assumed.resolved * weight * ratios.of_disease
        for term, weight, ratios in self._beside(present, list(in_family)):
            of_link += assumed.relative * weight * ratios.of_link * _could_be(diseases.link_modes, in_family[term])
            of_disease += assumed.relative * weight * ratios.of_disease * _could_be(diseases.modes, in_family[term])
        diagnosed, in_relatives = (self._diagnoses(phenotype, of_relatives) for of_relatives in (False, True))
        return Weighed(
            findings=Ratios(of_link, of_disease),
            named=Ratios(*map(np.maximum, diagnosed, in_relatives)),
            terms=present or list(dict.fromkeys([*resolved, *in_family])),
            family_links=np.flatnonzero(self._fitting(in_family) | (in_relatives.of_link > 0)),
        )

    def _relatives_findings(self, phenotype: Phenotype) -> dict[int, int]:
        """Each once, with the modes by which one of the relatives who have it could share a disease."""
        modes: dict[int, int] = collections.defaultdict(int)
        for finding in phenotype.findings:
            if finding.status == "family" and (shared := shared_modes(finding.relative, phenotype.sex)):
                for term in self._knowledge.ontology.phenotypes([finding.hpo_id]):
                    modes[term] |= shared
        return modes

    def _fitting(self, in_family: dict[int, int]) -> np.ndarray:
        """By link: whether its disease has a finding of a relative who could share it."""
        diseases, annotated = self._knowledge.diseases, self._likelihood.profiles["exactly"].owners
        fitting = np.zeros(len(diseases.link_modes), bool)
        for shared in set(in_family.values()):
            terms = [term for term in in_family if in_family[term] == shared]
            fits = Comparison(self._knowledge, terms).fitting(general=np.inf)
            with_finding = np.zeros(len(diseases), bool)
            with_finding[annotated.values[annotated.places(np.flatnonzero(fits))[1]]] = True
            fitting |= with_finding[self._likelihood.link_disease] & _could_be(diseases.link_modes, shared)
        return _among(diseases.link_shown, diseases.link_shown[fitting]) if in_family else fitting

    def _diagnoses(self, phenotype: Phenotype, of_relatives: bool) -> Ratios:
        """Naming a disease twice adds nothing."""
        of_link, of_disease = self._likelihood.of_findings([])
        for diagnosis in phenotype.diagnoses:
            if diagnosis.status in (("family",) if of_relatives else ("present", "uncertain")):
                odds, (links, diseases) = self._log_odds(diagnosis), self._named(diagnosis)
                of_link[links] = np.maximum(of_link[links], odds)
                of_disease[diseases] = np.maximum(of_disease[diseases], odds)
        return Ratios(of_link, of_disease)

    def named_genes(self, phenotype: Phenotype) -> dict[int, float]:
        """The log odds of those that the note names by their symbol, whether or not they have a known disease."""
        named = (each for each in phenotype.diagnoses if not each.diseases)
        return {
            gene: self._log_odds(diagnosis)
            for diagnosis in sorted(named, key=self._log_odds)  # the strongest mention stands
            for gene in map(self._knowledge.genes.find, diagnosis.genes)
            if gene is not None
        }

    def _log_odds(self, diagnosis: Diagnosis) -> float:
        assumed = self._assumed
        weight = {"present": 1, "uncertain": 1, "family": assumed.relative}.get(diagnosis.status, 0)
        return weight * (assumed.named - assumed.named_crowding * np.log(max(len(diagnosis.genes), 1)))

    def _named(self, diagnosis: Diagnosis) -> tuple[np.ndarray, np.ndarray]:
        """The links, with their twins, and the diseases. A gene's name stands for all of its diseases."""
        diseases, link_disease = self._knowledge.diseases, self._likelihood.link_disease
        genes = [gene for gene in map(self._knowledge.genes.find, diagnosis.genes) if gene is not None]
        _, links = diseases.of_gene.places(np.array(genes, int))
        if not diagnosis.diseases:
            return links, link_disease[links]
        named = np.array([diseases.index[name] for name in diagnosis.diseases if name in diseases.index], int)
        shown = diseases.link_shown[links]
        return links[_among(shown, shown[_among(link_disease[links], named)])], named

    def _beside(self, present: list[int], others: list[int]) -> Iterator[tuple[int, float, Ratios]]:
        """Other findings with their weights. They are tempered by the present ones, but take nothing from those."""
        weights = self._likelihood.finding_weights(present + others)[len(present) :] if others else []
        return zip(others, weights, map(self._likelihood.of_finding, others), strict=True)


def _among(numbers: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return np.isin(numbers, chosen, kind="table")  # the other kind imports numpy.ma


def _could_be(modes: np.ndarray, shared: int) -> np.ndarray:
    return (modes & shared > 0) | (modes == 0)
