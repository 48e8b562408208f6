"""What a geneticist would say of each candidate. Its disease is chosen first, and the rest follows from that."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from avp.evidence.acmg import secondary
from avp.evidence.acmg.criteria import Context, classify
from avp.evidence.arrays import CandidateArrays
from avp.evidence.disease.choice import Choice, choose_diseases
from avp.evidence.disease.flags import with_disease_flags
from avp.evidence.disease.mechanism import Effect
from avp.evidence.inheritance.assess import Genotypes, with_partners
from avp.evidence.inheritance.doubts import Doubts, call_doubts
from avp.evidence.inheritance.family_checks import FamilyCheck, check_family
from avp.evidence.known_alleles import known_among
from avp.evidence.shared import Shared
from avp.match.genes import GeneMatch, GeneMatcher
from avp.records.genome import Genome
from avp.records.ranking import Acmg, Inheritance

SPECIFIC = 0.1  # a gene's probability by phenotype alone, from which PP4 applies


class Assessment(NamedTuple):
    """Columns are by candidate."""

    arrays: CandidateArrays
    check: FamilyCheck
    doubts: Doubts
    genotypes: Genotypes
    choice: Choice  # of the gene's diseases
    patterns: Shared[Inheritance]  # the inheritances without their partners' places, of which there are few
    inheritances: Shared[Inheritance]
    acmg: Shared[Acmg]
    incidental: np.ndarray  # in a gene for secondary findings, outside the reason for testing

    @property
    def genes(self) -> np.ndarray:
        """-1 if HGNC doesn't know the gene."""
        return self.arrays.genes

    @property
    def links(self) -> np.ndarray:
        """The gene's disease that fits best; -1 if it has none."""
        return self.choice.link


def assess(
    genome: Genome, arrays: CandidateArrays, weights: np.ndarray, match: GeneMatch, matcher: GeneMatcher
) -> Assessment:
    """`weights` are the log odds that each candidate is damaging."""
    knowledge, genes, check = matcher.knowledge, arrays.genes, check_family(genome)
    genotypes = Genotypes(genome, arrays, check, weights, known_among(arrays, genome.build))
    incidental = secondary.outside_reason(genome, match, knowledge)[genes] & (genes >= 0)
    choice = choose_diseases(genotypes, match, matcher, incidental)
    patterns = with_disease_flags(genotypes.inheritances(choice.modes, choice.consistent), choice, genotypes)
    context = Context(
        has_disease=choice.link >= 0,
        modes=choice.modes,
        null_causes=np.where(choice.effect == Effect.ALTERED, 0, choice.null_causes).astype(float),
        consistent=choice.consistent,
        specific=(match.probability[genes] >= SPECIFIC) & choice.consistent & ~choice.silenced,
        reduced_penetrance=choice.reduced_penetrance,
    )
    acmg = classify(genome, genotypes, patterns, context, knowledge)
    inheritances = with_partners(patterns, genotypes.partners)
    return Assessment(arrays, check, call_doubts(arrays), genotypes, choice, patterns, inheritances, acmg, incidental)
