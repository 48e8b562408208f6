"""What features/known_alleles.tsv says of the alleles that are too common to be judged by the usual rules."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from avp.assets import asset_folder
from avp.evidence.arrays import CandidateArrays
from avp.evidence.columns import rows_where
from avp.files import read_table
from avp.genome.sites import Site, site_of
from avp.knowledge.allele_keys import find_keys
from avp.records.case import Build

HYPOMORPHIC, RISK = "hypomorphic", "risk_allele"


class KnownAllele(NamedTuple):
    label: str  # pathogenic, hypomorphic, risk_allele or uncertain
    disease: str  # words of its disease's name; empty if the phenotype is left to tell

    @property
    def mild(self) -> bool:
        return self.label in (HYPOMORPHIC, RISK)


def known_among(arrays: CandidateArrays, build: Build) -> dict[int, KnownAllele]:
    """By place among the candidates. An allele is not known for a gene that it merely overlaps."""
    table, positions = _table(build)
    # Only an allele with several bases on both sides can move when it is trimmed.
    possible = find_keys(positions, arrays.pos)[1] | ((arrays.ref_length > 1) & (arrays.alt_length > 1))
    candidates = {place: arrays.candidates[place] for place in rows_where(possible)}
    return {place: known for place, each in candidates.items() if (known := table.get((each.gene, site_of(each))))}


@functools.cache
def _table(build: Build) -> tuple[dict[tuple[str, Site], KnownAllele], np.ndarray]:
    """By gene and site; and the positions, in order."""
    table: dict[tuple[str, Site], KnownAllele] = {}
    for _, row in read_table(asset_folder("features") / "known_alleles.tsv", ["gene", "class"]):
        if key := row[build.lower()]:
            chrom, pos, ref, alt = key.split("-")
            table[row["gene"], (chrom, int(pos), ref, alt)] = KnownAllele(row["class"], row["disease"])
    return table, np.sort([site[1] for _, site in table])
