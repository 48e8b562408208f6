"""The features that follow from the assessment: genotype, family, disease and ACMG points."""

from __future__ import annotations

from operator import attrgetter

import numpy as np

from avp.evidence.assessment import Assessment
from avp.evidence.events.observations import in_homozygous_run
from avp.evidence.features.formulas import Columns
from avp.evidence.shared import Shared
from avp.knowledge import Mode
from avp.records.genome import Genome
from avp.records.ranking import Acmg

CRITERIA = {
    "pvs1": ("PVS1",),
    "ps2_pm6": ("PS2", "PM6"),
    "pm2": ("PM2",),
    "pm3": ("PM3",),
    "ps1_pm5": ("PS1", "PM5"),
    "pp2": ("PP2",),
    "pp3_bp4": ("PP3", "BP4", "BP7"),
    "ba1_bs1_bs2": ("BA1", "BS1", "BS2"),
}
INHERITED = ("de_novo", "segregations", "affected_without", "unaffected_carriers", "unaffected_biallelic")
_CRITERION_ROW = {name: row for row, names in enumerate(CRITERIA.values()) for name in names}


def genotype_features(genome: Genome, judged: Assessment, alleles: Columns, weights: np.ndarray) -> Columns:
    arrays, sex, other = judged.arrays, judged.check.sex, judged.genotypes.partners
    paired, gene = other >= 0, arrays.gene_group
    alone = judged.patterns.array(attrgetter("biallelic")) & ~paired & ~arrays.mitochondrial
    hemizygous = alone & arrays.sex_chromosome & (sex != "female")
    homozygous = alone & ~hemizygous
    rare = ~(alleles["frequency"] > -2)
    truncating, altering = rare & alleles["truncating"], rare & (alleles["truncating"] | alleles["missense"])
    best = np.full(arrays.count, -np.inf)
    np.maximum.at(best, gene, weights)
    return {
        "homozygous": homozygous,
        "hemizygous": hemizygous,
        "sex_chromosome": arrays.sex_chromosome,
        "male": np.full(arrays.count, {"male": 1, "female": 0, None: np.nan}[sex], np.float32),
        "homozygous_share": np.full(arrays.count, (homozygous & rare).sum() / (rare.sum() + 50)),
        "in_homozygous_run": in_homozygous_run(genome, arrays),
        "truncating_share": np.full(arrays.count, (truncating.sum() + 3) / (altering.sum() + 40)),
        "partner_evidence": np.where(paired, weights[other], np.nan),
        "partner_frequency": np.where(paired, alleles["frequency"][other], np.nan),
        "partner_distance": np.where(paired, np.log10(1 + np.abs(arrays.pos - arrays.pos[other])), np.nan),
        "partner_known": paired & judged.genotypes.is_known[other],
        "in_trans": judged.patterns.array(attrgetter("in_trans")),
        "variants_in_gene": np.minimum(np.bincount(gene)[gene], 10),
        "behind_best_allele": best[gene] - weights,
        "complex_event": judged.genotypes.events.number >= 0,
        "restores_frame": judged.genotypes.events.restores_frame,
    }


def family_features(judged: Assessment) -> Columns:
    columns = {name: judged.patterns.array(attrgetter(name), np.float32) for name in INHERITED}
    choice = judged.choice
    # A healthy carrier is no surprise where penetrance is reduced, or where the parent's own copy was silent.
    expected = choice.reduced_penetrance | ((choice.expressed_from > 0) & ~choice.silenced)
    return columns | {
        "unexpected_carriers": columns["unaffected_carriers"] * ~expected,
        "silenced": choice.silenced,
        "relative_contradicted": judged.doubts.contradicted[1:].any(axis=0),
    }


def disease_features(judged: Assessment) -> Columns:
    choice, genotypes = judged.choice, judged.genotypes
    causal = np.zeros(judged.arrays.count, bool)
    for place, known in genotypes.known.items():
        # A risk allele such as factor V Leiden is the answer for a patient who has the disease that it is known for.
        fitting = known.disease and choice.consistent[place] and choice.modes[place] == Mode.DOMINANT
        causal[place] = known.label == "pathogenic" or bool(fitting)
    return {
        "known_allele": causal,
        "hypomorphic": genotypes.is_mild & ~causal,
        "mechanism_fit": choice.mechanism_fit,
        "reduced_penetrance": choice.reduced_penetrance,
    }


def acmg_features(acmg: Shared[Acmg]) -> Columns:
    points = np.array([_points(each) for each in acmg.values], np.float32).reshape(-1, len(CRITERIA) + 1)
    return dict(zip([*CRITERIA, "acmg_points"], points.T.take(acmg.places, axis=1), strict=True))


def _points(acmg: Acmg) -> list[int]:
    sums = [0] * len(CRITERIA)
    for name, points in acmg.criteria.items():
        if name in _CRITERION_ROW:
            sums[_CRITERION_ROW[name]] += points
    return [*sums, acmg.points]
