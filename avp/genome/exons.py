"""Where a variant lies against the bundled gene models."""

from __future__ import annotations

import bisect
from pathlib import Path

import numpy as np

from avp.genome.sites import CODES, minimal
from avp.genome.vcf.records import STRUCTURAL_BASES
from avp.knowledge import Knowledge
from avp.knowledge.genes import BUILDS, GeneModels, Genes
from avp.knowledge.store import Arrays
from avp.records.case import Build

NEAR_EXON = 300  # bases
SPLICE_SITE = 2
FAR = 1 << 40
ROW = 32  # edges of zones


def exon_distance(models: GeneModels, gene: int, chrom: str, pos: int, length: int = 1) -> int | None:
    """Bases from the variant to the gene's nearest exon: 0 inside one, None without a model on that chromosome."""
    if not models.end[gene] or models.chrom_code[gene] != CODES.get(chrom):
        return None
    bounds = models.bounds[gene].data
    at = bisect.bisect_left(bounds, pos)
    if at % 2:
        return 0
    before = pos - bounds[at - 1] if at else FAR
    after = bounds[at] + 2 - pos - length if at < len(bounds) else FAR
    return max(0, min(before, after))


def coding_effects(models: GeneModels, chrom: str, pos: int, ref: str, alt: str) -> list[tuple[int, str]]:
    """The genes whose coding sequence or splice sites an allele touches, with what its length alone tells."""
    pos, ref, alt = minimal(pos, ref, alt)
    shift, effects = len(alt) - len(ref), []
    for gene in models.overlapping(chrom, pos - 1, pos + len(ref) - 1).tolist():
        distance = exon_distance(models, gene, chrom, pos, len(ref))
        outside = pos + len(ref) - 1 <= models.cds_start[gene] or pos > models.cds_end[gene]
        if distance is None or distance > SPLICE_SITE or outside:
            continue
        if distance:
            effects.append((gene, "splice_region_variant" if shift else "splice_site_variant"))
        else:
            effects.append((gene, effect_of_length(shift)))
    return effects


def effect_of_length(shift: int) -> str:
    """The consequence of a change that makes a coding sequence longer by `shift`."""
    if shift % 3:
        return "frameshift_variant"
    return f"inframe_{'insertion' if shift > 0 else 'deletion'}" if shift else "coding_sequence_variant"


class Zones:
    """All genes' exons at once, for places given as CODES[chrom] << 32 | position."""

    def __init__(self, knowledge: Knowledge, build: Build) -> None:
        arrays = knowledge.whole.compiled("exon_zones", lambda: _compile_zones(knowledge.genes), Path(__file__))
        self._near, self._starts, self._ends = (
            (arrays[f"{build}_{name}"], arrays[f"{build}_{name}_last"]) for name in ("near", "starts", "ends")
        )

    def near_exon(self, places: np.ndarray) -> np.ndarray:
        """Whether a small variant there may be within NEAR_EXON bases of one."""
        return _count_below(*self._near, places) & 1 == 1

    def coding_genes(self, places: np.ndarray, lengths: np.ndarray | int) -> np.ndarray:
        """How many coding exons, with their splice sites, each span touches."""
        return _count_below(*self._starts, places + lengths) - _count_below(*self._ends, places)


def _count_below(rows: np.ndarray, last: np.ndarray, places: np.ndarray) -> np.ndarray:
    """As `searchsorted` in sorted edges, kept as rows: one search through all would wait for memory at each step."""
    row = last.searchsorted(places)
    return row * ROW + (rows.take(row, axis=0) >= places[:, None]).argmax(axis=1)


def _compile_zones(genes: Genes) -> Arrays:
    arrays = {}
    for build in BUILDS:
        models = genes.models(build)
        gene, (start, end) = models.bounds.rows[::2], models.bounds.values.reshape(-1, 2).T
        offset = models.chrom_code[gene].astype(np.int64) << 32
        first = np.maximum(start - SPLICE_SITE, models.cds_start[gene]) + 1
        last = np.minimum(end + SPLICE_SITE, models.cds_end[gene])
        coding, margin = first <= last, NEAR_EXON + STRUCTURAL_BASES + 2
        arrays[f"{build}_starts"] = np.sort((offset + first)[coding])
        arrays[f"{build}_ends"] = np.sort((offset + last)[coding])
        arrays[f"{build}_near"] = _merged(offset + start - margin, offset + end + margin)
    rows = {name: np.append(edges, [FAR] * (ROW - len(edges) % ROW)).reshape(-1, ROW) for name, edges in arrays.items()}
    return rows | {f"{name}_last": each[:, -1].copy() for name, each in rows.items()}


def _merged(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The union of the intervals, as start, end, start, end..."""
    starts, ends = np.sort(starts), np.sort(ends)
    gaps = starts[1:] > ends[:-1]
    return np.column_stack([starts[np.append(True, gaps)], ends[np.append(gaps, True)]]).ravel()
