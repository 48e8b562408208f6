"""Computed, provisional ACMG/AMP criteria and their points. A criterion whose data is missing is not given."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from avp.evidence.acmg.classification import reviewed_classes
from avp.evidence.acmg.predictions import predictions
from avp.evidence.acmg.pvs1 import NULL, STRONG
from avp.evidence.acmg.thresholds import thresholds
from avp.evidence.arrays import CandidateArrays
from avp.evidence.columns import first_of, rows_where, spread
from avp.evidence.inheritance.assess import Genotypes
from avp.evidence.inheritance.rules import LONE_ALLELE, RECESSIVE, TWO_ALLELES
from avp.evidence.known_alleles import KnownAllele
from avp.evidence.shared import Shared, once_each
from avp.knowledge import Knowledge, Mode
from avp.knowledge.mechanisms import BEYOND_DOUBT, ESTABLISHED
from avp.records.genome import Genome
from avp.records.ranking import Acmg, Inheritance

LENGTH_CHANGE = frozenset({"inframe_deletion", "inframe_insertion", "stop_lost"})
BS2_BY_RELATIVE = "BS2 by a relative"  # a criterion's name is its first word

Criteria = dict[str, np.ndarray]  # each candidate's points, which are 0 where it is not met


class Context(NamedTuple):
    """By candidate: the disease for which it is classified."""

    has_disease: np.ndarray
    modes: np.ndarray
    null_causes: np.ndarray  # the chance that the candidate would cause it as a null allele
    consistent: np.ndarray  # with the patient's phenotype
    specific: np.ndarray  # the phenotype points to this gene
    reduced_penetrance: np.ndarray


def classify(
    genome: Genome, genotypes: Genotypes, inheritances: Shared[Inheritance], context: Context, knowledge: Knowledge
) -> Shared[Acmg]:
    arrays, biallelic = genotypes.arrays, inheritances.array(lambda each: each.biallelic)
    criteria = _protein(arrays, biallelic, context, knowledge)
    criteria |= predictions(arrays, criteria["PVS1"] == 0, knowledge.genes.models(genome.build))
    criteria |= _population(arrays, biallelic, context.modes, genome.has_frequencies)
    if len(genome.family) > 1:
        criteria |= _family(criteria, inheritances, context)
    # The rules that speak for a benign allele assume full penetrance and a rare disease.
    if known := list(genotypes.known):
        for points in criteria.values():
            points[known] = np.maximum(points[known], 0)
    rare = ~_common(criteria)
    criteria["PP4"] = 1 * (context.specific & rare)
    criteria["PM3"] = _pm3(criteria, rare & (context.modes & Mode.RECESSIVE > 0), genotypes, inheritances)
    names = [name.split()[0] for name in criteria]
    return once_each(functools.partial(_judged, names), *criteria.values())


def _judged(names: list[str], *strengths: int) -> Acmg:
    criteria = {name: points for name, points in zip(names, strengths, strict=True) if points}
    points = sum(strengths)
    return Acmg(criteria, points, "benign" if "BA1" in criteria else label(points))


@functools.cache
def label(points: int) -> str:
    return next((name for name, least in thresholds()["classes"].items() if points >= least), "benign")


def _common(criteria: Criteria) -> np.ndarray:
    return (criteria["BA1"] < 0) | (criteria["BS1"] < 0)


def _protein(arrays: CandidateArrays, biallelic: np.ndarray, context: Context, knowledge: Knowledge) -> Criteria:
    """PVS1, PM4, PS1, PM5 and PP2."""
    null = (context.null_causes >= ESTABLISHED) & (arrays.consequence.among(NULL) | arrays.structural)
    sure = context.null_causes >= BEYOND_DOUBT
    usual = (context.modes & RECESSIVE > 0) & biallelic  # loss is the usual mechanism of a recessive or X-linked gene
    pvs1 = np.where(sure & ~arrays.low_confidence, arrays.null_strength, np.minimum(arrays.null_strength, STRONG))

    missense = ~null & arrays.consequence.among({"missense_variant"}) & context.has_disease
    ps1, pm5 = np.zeros((2, arrays.count), int)
    for row in rows_where(missense & arrays.has_comparison & ~arrays.shares_codon):
        candidate = arrays.candidates[row]
        criterion, points = (ps1, 4) if candidate.same_change else (pm5, 2)
        # A likely pathogenic comparison counts one step less.
        criterion[row] = (
            points // 2 if "likely pathogenic" in (candidate.same_change or candidate.same_codon) else points
        )
    return {
        "PVS1": pvs1 * (null & (sure | usual)),
        "PM4": 2 * (~null & arrays.consequence.among(LENGTH_CHANGE)),
        "PS1": ps1,
        "PM5": pm5,
        "PP2": 1 * (missense & (knowledge.genes.mis_z[arrays.genes] >= thresholds()["pp2"]["missense_z"])),
    }


def _population(arrays: CandidateArrays, biallelic: np.ndarray, modes: np.ndarray, has_frequencies: bool) -> Criteria:
    """PM2, BA1, BS1 and BS2."""
    limits, trusted = thresholds()["frequency"], ~arrays.frequency_in_doubt

    def limit(criterion: str, recessive: np.ndarray) -> np.ndarray:
        return np.where(recessive, limits[criterion]["recessive"], limits[criterion]["dominant"])

    frequency = np.where(arrays.popmax > 0, arrays.popmax, arrays.frequency)
    seen = frequency > 0
    # A table of small nuclear variants says nothing of the others by leaving them out.
    absent = has_frequencies & ~seen & (~np.isnan(frequency) | ~(arrays.structural | arrays.mitochondrial))
    # Without a known mode, a variant gets the benefit of the doubt.
    rare = seen & (frequency <= limit("pm2", np.where(modes, modes & Mode.RECESSIVE > 0, biallelic)))
    frequent = trusted & seen & ~rare
    common = frequent & (frequency > limit("bs1", (modes == 0) | (modes & RECESSIVE > 0)))
    for row in rows_where(common):
        common[row] = (arrays.candidates[row].allele_number or limits["alleles"]) >= limits["alleles"]
    ba1 = common & (frequency >= limits["ba1"])
    if ba1.any():
        ba1 &= ~reviewed_classes(arrays).array(lambda reviewed: reviewed.endswith("pathogenic"))
    doubted = frequent & ~ba1 & ~arrays.clinvar_pathogenic  # founder alleles are exempt
    return {
        "PM2": 1 * (trusted & (absent | rare)),
        "BA1": -8 * ba1,
        "BS1": -4 * (doubted & common),
        "BS2": -4 * (doubted & (np.fmax(arrays.homozygotes, 0) >= limits["bs2_homozygotes"])),
    }


def _family(criteria: Criteria, inheritances: Shared[Inheritance], context: Context) -> Criteria:
    """PS2 or PM6, PP1, and BS2 from a healthy relative."""
    fitting = ~(_common(criteria) | inheritances.array(lambda i: i.affected_without or LONE_ALLELE in i.flags))
    de_novo = (fitting & inheritances.array(lambda i: i.de_novo) & context.consistent) * (1 + context.specific)
    confirmed = inheritances.array(lambda i: i.confirmed)
    # A healthy relative with both alleles of a pair doesn't say which one is harmless.
    in_healthy = inheritances.array(lambda i: i.unaffected_biallelic and i.partner is None)
    return {
        "PS2": 2 * de_novo * confirmed,
        "PM6": de_novo * ~confirmed,
        "PP1": fitting * inheritances.array(_pp1, int),
        BS2_BY_RELATIVE: first_of(
            ((criteria["BA1"] < 0) | (criteria["BS2"] < 0) | context.reduced_penetrance, 0), (in_healthy, -1)
        ),
    }


def _pp1(inheritance: Inheritance) -> int:
    """A sibling shares a recessive genotype by chance one time in four, and a single allele one time in two."""
    points = inheritance.segregations * (2 if inheritance.mode in TWO_ALLELES else 1)
    return 4 if points >= 4 else min(points, 2)


def _pm3(
    criteria: Criteria, recessive: np.ndarray, genotypes: Genotypes, inheritances: Shared[Inheritance]
) -> np.ndarray:
    """A partner is judged without its own PM3, or each allele would prove the other."""
    homozygous = inheritances.array(lambda i: i.mode == "homozygous" and i.partner is None)
    rows = (recessive & inheritances.array(lambda i: i.mode in TWO_ALLELES and i.partner is not None)).nonzero()[0]
    partners = genotypes.partners[rows]
    paired = once_each(
        _pm3_of_pair,
        inheritances.array(lambda i: i.in_trans)[rows],
        genotypes.arrays.clinvar.at(partners),
        genotypes.known_allele.at(partners),
        np.sum([points[partners] for points in criteria.values()], axis=0),
    )
    return spread(paired.array(int, int), rows, len(recessive)) + (recessive & homozygous & (criteria["PM2"] > 0))


def _pm3_of_pair(in_trans: bool, clinvar: str, known: KnownAllele | None, points: int) -> int:
    """From what is known of the partner."""
    partner = known.label if known and not clinvar.endswith("pathogenic") else clinvar
    if partner.endswith("benign"):
        return 0
    classes = partner, label(points)
    if in_trans:
        return 2 * ("pathogenic" in classes or "likely_pathogenic" in classes)
    return int("pathogenic" in classes)
