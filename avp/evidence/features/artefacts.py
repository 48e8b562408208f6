"""The signs by which an analyst tells a false call from a true one: its reads, its neighbours and its gene."""

from __future__ import annotations

from operator import methodcaller

import numpy as np

from avp.evidence.arrays import CandidateArrays
from avp.evidence.features.catalogue import FILTER_VALUE
from avp.evidence.features.formulas import Columns
from avp.knowledge import Knowledge
from avp.knowledge.seen import Seen
from avp.knowledge.store import distinct

ADJACENT, NEARBY, REGION = 20, 200, 200_000  # bases
RARE = -3  # log10 of the frequency
CALLS_FOR_A_MEDIAN = 20
SYNONYMOUS_A_BASE, LISTED_MISSENSE_A_BASE = 0.072, 0.008  # in gnomAD, for a typical gene


def read_features(arrays: CandidateArrays) -> Columns:
    """The proband's reads, against the genotype and against the person's other calls."""
    nuclear = ~arrays.mitochondrial
    small = nuclear & ~arrays.structural
    depth, quality, fraction, ploidy = arrays.depth[0], arrays.quality[0], arrays.fraction[0], arrays.ploidy[0]
    expected = np.fmax(arrays.copies[0], 1) / np.where(ploidy, ploidy, 2)
    homozygous = expected >= 1
    columns = {
        "failed_filter": arrays.failed_filter.array(bool),
        "depth": np.minimum(depth, 30),
        "genotype_quality": np.minimum(quality, 60),
        "allele_fraction": np.where(nuclear, np.nan, fraction),
        "allele_deficit": np.clip(expected - fraction, 0.1, 1) * nuclear,
        "mitochondrial": ~nuclear,
    }
    # Callers cap GQ differently, and give a homozygote less.
    by_zygosity = (_against_median(quality, small & calls_alike) for calls_alike in (homozygous, ~homozygous))
    of_small_variants = {
        "allele_excess": np.clip(fraction - expected, 0.1, 0.5),
        "allele_reads": np.minimum(fraction * depth, 12),
        "allele_imbalance": np.where(homozygous, 0, np.abs(fraction - expected) * 2 * np.sqrt(np.minimum(depth, 100))),
        "relative_depth": _against_median(depth, small),
        "relative_genotype_quality": np.minimum(np.where(homozygous, *by_zygosity), 0),
        "relative_site_quality": np.minimum(_against_median(arrays.site_quality, small), 0),
    }
    return columns | {name: np.where(small, values, np.nan) for name, values in of_small_variants.items()}


def filter_values(arrays: CandidateArrays) -> Columns:
    """A feature for each value of FILTER, so that a lab's model can learn what its own values mean."""
    failed = arrays.failed_filter.map(lambda text: text.split(";") if text else [])
    values = dict.fromkeys(value for each in failed.values for value in each)
    return {FILTER_VALUE + value: failed.array(methodcaller("__contains__", value), np.float32) for value in values}


def _against_median(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    known = np.sort(values[among & (values >= 0)])
    if len(known) < CALLS_FOR_A_MEDIAN:
        return np.full(len(values), np.nan)
    return np.log2((np.maximum(values, 0) + 1) / (known[len(known) // 2] + 1)).clip(-5, 3)


def neighbour_features(arrays: CandidateArrays, alleles: Columns) -> Columns:
    """Misplaced reads leave several rare calls together, and a true variant seldom has such company."""
    place, gene = (arrays.chrom.places << 32) + arrays.pos, arrays.gene_group
    small = ~(arrays.structural | arrays.mitochondrial)
    change = small * (arrays.alt_length - arrays.ref_length)
    # Frequent alleles aren't counted, since a file with frequencies has lost them to the filter by now.
    rare = small & ~alleles["listed"] & ~(alleles["frequency"] > RARE)
    doubtful = (alleles["allele_imbalance"] > 3) | (alleles["relative_genotype_quality"] < -1)
    doubtful |= alleles["failed_filter"] | (alleles["allele_deficit"] > 0.25)
    shift = change % 3

    # A variant in two genes is two candidates, but one place.
    places = distinct(place)
    own = places.searchsorted(place)
    ends = {bases: _within(places, bases, own) for bases in (ADJACENT, NEARBY, REGION)}

    def others_within(bases: int, counted: np.ndarray) -> np.ndarray:
        before = np.zeros(len(places) + 1, np.int32)
        before[own[counted] + 1] = 1
        before, (first, last) = before.cumsum(), ends[bases]
        return small * (before[last] - before[first] - counted)

    def others_in_gene(counted: np.ndarray) -> np.ndarray:
        return (small & (arrays.genes >= 0)) * (np.bincount(gene, counted)[gene] - counted)

    one, two = (others_within(NEARBY, shift == bases) > 0 for bases in (1, 2))
    gene_load = others_in_gene(rare)
    counts = {
        "adjacent_calls": others_within(ADJACENT, rare),
        "nearby_calls": others_within(NEARBY, rare),
        "nearby_indels": others_within(NEARBY, change != 0),
        "gene_load": gene_load,
        "doubtful_in_gene": others_in_gene(doubtful & small),
        "region_load": np.maximum(others_within(REGION, rare) - gene_load, 0),
        "indel_length": np.abs(change),
    }
    return {name: np.log1p(count) for name, count in counts.items()} | {
        "frame_restored": ((shift == 1) & two) | ((shift == 2) & one),
        "rare_calls": np.full(len(place), np.log10(min(max(rare.sum(), 200), 3000))),
    }


def _within(places: np.ndarray, bases: int, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of the `own` places: the first of the places that are so near it, and the first that is past them."""
    first = places.searchsorted(places - bases)
    return first[own], np.bincount(first, minlength=len(places)).cumsum()[own]


def gene_features(genes: np.ndarray, knowledge: Knowledge) -> Columns:
    """Whether the gene is hard to call, and how much common damage it tolerates."""
    listed, length = Seen(knowledge).gene_counts, knowledge.genes.coding_length[genes]
    paralogs = knowledge.whole.compiled("paralogs", lambda: {"counts": knowledge.biology.paralogs.lengths})["counts"]
    return {
        "paralogs": np.log1p(paralogs[genes]),
        "mappability": np.log((knowledge.genes.obs_syn[genes] + 5) / (SYNONYMOUS_A_BASE * length + 5)).clip(-2, 1),
        "common_truncation": np.log1p(listed.truncating[genes]),
        "common_missense": np.log((listed.missense[genes] + 3) / (LISTED_MISSENSE_A_BASE * length + 3)),
    }
