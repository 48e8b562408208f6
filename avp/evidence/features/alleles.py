"""The features that an allele has by itself: consequence, frequency, predictors and ClinVar."""

from __future__ import annotations

import math

import numpy as np

from avp.evidence.arrays import CandidateArrays
from avp.evidence.columns import rows_where
from avp.evidence.features.formulas import Columns
from avp.evidence.features.predictors import MISSENSE, Calibration
from avp.evidence.shared import once_each
from avp.genome import consequences as so
from avp.genome.annotations.clinvar import PATHOGENIC
from avp.genome.sites import known_alleles, site_of
from avp.genome.structural.dosage import dosage_sensitivity
from avp.knowledge import Knowledge
from avp.knowledge.allele_keys import CHROM_CODES, change_key, joined_keys
from avp.knowledge.seen import Seen
from avp.records.genome import CLINVAR_CLASSES, Genome

UNSEEN = 1e-6  # the frequency that stands for "never seen"
IN_DOUBT = 1e-4
SHARED_CAUSE = 0.005  # the share of a lab's families that one recurrent allele may explain
CLINVAR = dict(zip(CLINVAR_CLASSES, (3, 2, 1, 0.5, -2, -3), strict=True))
KINDS = {
    "truncating": so.TRUNCATING - {"stop_lost", "start_lost"},
    "frameshift": {"frameshift_variant"},
    "splice_site": {"splice_donor_variant", "splice_acceptor_variant", "splice_site_variant"},
    "start_or_stop_lost": {"stop_lost", "start_lost"},
    "missense": {"missense_variant"},
    "in_frame": so.ALTERING - so.TRUNCATING - {"missense_variant"},
    "splice_region": so.SPLICE_REGION,
    "synonymous": so.SILENT,
    "rna_exon": {"non_coding_transcript_exon_variant", "mature_miRNA_variant"},
}


def consequence_features(arrays: CandidateArrays, knowledge: Knowledge) -> Columns:
    columns = {kind: arrays.consequence.among(terms) for kind, terms in KINDS.items()}
    # A protein-coding gene's non-coding transcripts are by-products, not what the gene is for.
    columns["rna_exon"] &= ~(knowledge.genes.coding[arrays.genes] & (arrays.genes >= 0))
    truncating = columns["truncating"] & ~arrays.structural
    length, dosage = np.zeros(arrays.count), np.full(arrays.count, np.nan)
    for row in rows_where(arrays.structural):
        if span := (candidate := arrays.candidates[row]).structural:
            length[row] = np.log10(10 + abs(span.end - candidate.pos))
            dosage[row] = dosage_sensitivity(candidate, knowledge).score
    return columns | {
        "non_coding": ~np.any(list(columns.values()), axis=0),
        "shares_codon": arrays.shares_codon,
        "low_confidence": arrays.low_confidence,
        "protein_lost": np.where(truncating, arrays.protein_lost, np.nan),
        "escapes_decay": np.where(truncating, arrays.escapes_decay, np.nan),
        "structural_length": length,
        "dosage_sensitivity": dosage,
    }


def frequency_features(genome: Genome, arrays: CandidateArrays, knowledge: Knowledge) -> Columns:
    frequency = np.where(np.isnan(arrays.frequency), arrays.popmax, arrays.frequency)
    # A founder population's frequency, or a failed record's, says only that the allele is not new.
    frequency = np.where(arrays.frequency_in_doubt, np.minimum(frequency, IN_DOUBT), frequency)
    if genome.has_frequencies:
        # Population databases of small variants say nothing by lacking a structural one.
        frequency[np.isnan(frequency) & ~arrays.structural] = 0
    return {
        "frequency": np.log10(np.maximum(frequency, UNSEEN)),
        "has_frequency": ~np.isnan(frequency),
        "unseen": frequency == 0,
        "popmax": np.log10(np.maximum(arrays.popmax, UNSEEN)),
        "homozygotes": np.log1p(arrays.homozygotes),
        **_listing(genome, arrays, knowledge),
        **_in_house(genome, arrays),
    }


def _listing(genome: Genome, arrays: CandidateArrays, knowledge: Knowledge) -> Columns:
    seen, chrom = Seen(knowledge), arrays.chrom.array(lambda name: CHROM_CODES.get(name, 0), int)
    changes = once_each(change_key, arrays.ref, arrays.alt).array(int, int)
    listed, alike = seen.look_up_keys(joined_keys(chrom, arrays.pos, changes), genome.build)
    # These may need trimming, may be listed base by base, or are on a scaffold.
    if rows := rows_where(((arrays.ref_length > 1) & (arrays.alt_length > 1)) | (chrom == 0)):
        listed[rows], alike[rows] = seen.look_up([site_of(arrays.candidates[row]) for row in rows], genome.build)
    return {"listed": listed, "listed_alike": alike}


def _in_house(genome: Genome, arrays: CandidateArrays) -> Columns:
    """A lab's families are patients, so a few may share a true cause, and any number a known pathogenic allele."""
    frequency, homozygotes = np.full((2, len(genome.candidates)), np.nan)
    for row in rows_where(arrays.known_to_lab):
        candidate, known = genome.candidates[row], known_alleles(genome.build)
        counts = candidate.in_house
        if not counts or not counts.alleles or candidate.clinvar in PATHOGENIC or site_of(candidate) in known:
            continue
        if not any(verdict.stands and verdict.verdict == "causal" for verdict in candidate.verdicts):
            by_chance = SHARED_CAUSE * counts.families + 2
            carriers = counts.alleles - counts.homozygotes
            frequency[row] = math.log10(max((carriers - by_chance) / (2 * counts.families), UNSEEN))
            homozygotes[row] = math.log1p(max(counts.homozygotes - by_chance, 0))
    return {"in_house_frequency": frequency, "in_house_homozygotes": homozygotes}


def prediction_features(genome: Genome, arrays: CandidateArrays, curves: Calibration) -> Columns:
    scores, absent = arrays.scores, np.full(arrays.count, np.nan)
    return {
        **{name: values if name in genome.fields else absent for name, values in scores.items()},
        "predicted_damage": curves.combined(np.array([scores[name] for name in MISSENSE]).T),
        "predicted_splicing": curves.evidence("spliceai", scores["spliceai"]),
        "clinvar": arrays.clinvar.array(lambda verdict: CLINVAR.get(verdict, 0), float),
        "clinvar_stars": arrays.clinvar_stars,
    }
