"""Secondary findings: variants that the ACMG recommends reporting, outside the reason for testing."""

from __future__ import annotations

import functools

import numpy as np

from avp.evidence.acmg.thresholds import thresholds
from avp.genome.consequences import TRUNCATING
from avp.knowledge import Knowledge
from avp.match.genes import GeneMatch
from avp.records.genome import Genome
from avp.records.ranking import RankedVariant

EXPLAINS_PHENOTYPE = 0.002  # a gene's probability by phenotype alone, from which it is inside the reason for testing
# The score from which a variant is shown as the answer all the same: with a reason for testing, and with none.
ANSWER, ANSWER_WITHOUT_REASON = 0.5, 0.25


@functools.cache
def reporting_rules() -> dict[str, str]:
    """What is reported in each gene: one_allele, two_alleles, truncating or homozygous."""
    lists = thresholds("secondary_findings")
    return {gene: rule for rule in ("one_allele", "two_alleles", "truncating", "homozygous") for gene in lists[rule]}


def outside_reason(genome: Genome, match: GeneMatch, knowledge: Knowledge) -> np.ndarray:
    """By gene: those listed that were not asked for, are not named, and fit neither the patient nor the family."""
    genes = np.array([knowledge.genes.index[symbol] for symbol in reporting_rules() if symbol not in genome.panel], int)
    named = np.concatenate([match.suspected, match.family_links]).astype(int)
    outside = np.zeros(len(knowledge.genes), bool)
    outside[genes] = (match.probability[genes] < EXPLAINS_PHENOTYPE) | (not match.terms)
    outside[knowledge.diseases.of_gene.starts.searchsorted(named, side="right") - 1] = False
    return outside


def answer_from(genome: Genome, match: GeneMatch) -> float:
    has_reason = match.terms or genome.panel or len(match.suspected) or len(match.family_links)
    return ANSWER if has_reason else ANSWER_WITHOUT_REASON


def is_reportable(variant: RankedVariant, partner_class: str | None, suits_mechanism: bool) -> bool:
    """`partner_class` is that of a compound heterozygote's other allele."""
    candidate, inheritance, lists = variant.candidate, variant.inheritance, thresholds("secondary_findings")
    rule = reporting_rules().get(candidate.gene)
    if rule is None or not suits_mechanism:
        return False
    if rule == "homozygous":
        return inheritance.mode == rule and candidate.key in lists[rule][candidate.gene]
    if rule == "two_alleles" and not (inheritance.biallelic and (partner_class or "pathogenic").endswith("pathogenic")):
        return False
    null = candidate.consequence in TRUNCATING or "PVS1" in variant.acmg.criteria
    if (rule == "truncating" and not null) or (null and candidate.gene in lists["not_null"]):
        return False
    return class_to_report(candidate.clinvar, variant.classification, variant.classification_source).endswith(
        "pathogenic"
    )


def class_to_report(clinvar: str, label: str, source: str) -> str:
    """For a finding that nobody asked for, even one submitter's verdict outweighs the computed class."""
    return clinvar if source == "computed" and clinvar.endswith(("pathogenic", "benign")) else label
