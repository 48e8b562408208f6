"""Calls that may be wrong: a failed FILTER, few reads, low quality, or reads that contradict the genotype."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from avp.evidence.arrays import CandidateArrays
from avp.evidence.columns import first_of, rows_where
from avp.evidence.inheritance.genotypes import GOOD_DEPTH, GOOD_QUALITY, looks_mosaic, parents
from avp.records.genome import Genome

# The share of reads that can show the allele, for no copy, some and all.
REFERENCE_BELOW, HETEROZYGOUS_WITHIN, HOMOZYGOUS_FROM = 0.2, (0.2, 0.85), 0.8
MOSAIC_READS = 10  # too many for sequencing errors


class Doubts(NamedTuple):
    """Rows are the family, proband first, and columns the candidates. What a file doesn't give raises no doubt."""

    low_depth: np.ndarray
    low_quality: np.ndarray
    contradicted: np.ndarray


def call_doubts(arrays: CandidateArrays) -> Doubts:
    copies, ploidy, depth, quality, fraction = (
        arrays.copies,
        arrays.ploidy,
        arrays.depth,
        arrays.quality,
        arrays.fraction,
    )
    # A structural caller counts other things than reads, and mitochondria hold any share of an allele.
    called = ~np.isnan(copies) & ~arrays.structural
    diploid = ~arrays.partial & (ploidy <= 2) & ~arrays.mitochondrial
    low, high = HETEROZYGOUS_WITHIN
    contradicted = first_of(
        (copies == 0, fraction >= REFERENCE_BELOW),
        (copies < ploidy, (fraction < low) | (fraction > high)),
        otherwise=fraction < HOMOZYGOUS_FROM,
    )
    return Doubts(called & (depth < GOOD_DEPTH), called & (quality < GOOD_QUALITY), called & diploid & contradicted)


def doubt_flags(genome: Genome, arrays: CandidateArrays, doubts: Doubts) -> dict[int, tuple[str, ...]]:
    """For the candidates that have any, by place."""
    candidates, failed = genome.candidates, rows_where(arrays.failed_filter.array(bool))
    flags = {place: [f"failed FILTER: {candidates[place].failed_filter}"] for place in failed}
    roles = dict(zip(parents(genome), ("the father", "the mother"), strict=True))
    for person, relative in enumerate(genome.family):
        whose = f" in {roles.get(person, relative.name)}" if person else ""
        for place in rows_where(doubts.low_depth[person]):
            depth = candidates[place].calls[person].depth
            flags.setdefault(place, []).append(f"low depth{whose}: {depth} read{'s' * (depth != 1)}")
        for place in rows_where(doubts.contradicted[person]):
            call = candidates[place].calls[person]
            shown = f"{call.reads} of {call.depth}" if call.depth and call.reads is not None else f"{call.fraction:.0%}"
            # A caller has no other genotype than 0/1 for a mosaic.
            mosaic = call.copies == 1 < call.ploidy and (call.reads or 0) >= MOSAIC_READS and looks_mosaic(call)
            doubt = "low allele fraction" if mosaic else "reads contradict the genotype"
            flags.setdefault(place, []).append(f"{doubt}{whose}: {shown}{' reads' * mosaic} show the allele")
    for place in rows_where(doubts.low_quality[0] & ~doubts.low_depth[0]):
        flags.setdefault(place, []).append(f"low genotype quality: {candidates[place].calls[0].quality:g}")
    return {place: tuple(each) for place, each in flags.items()}
