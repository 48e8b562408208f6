"""What features/known_alleles.tsv says of the alleles that are too common to be judged by the usual rules."""

from __future__ import annotations

import functools
from typing import NamedTuple

from avp.assets import asset_folder
from avp.evidence.arrays import CandidateArrays
from avp.evidence.columns import rows_where
from avp.files import read_table
from avp.genome.sites import Site, site_of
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
    table, candidates = _table(build), arrays.candidates
    return {
        place: known
        for place in rows_where(arrays.symbol.among(table))
        if (known := table[candidates[place].gene].get(site_of(candidates[place])))
    }


@functools.cache
def _table(build: Build) -> dict[str, dict[Site, KnownAllele]]:
    table: dict[str, dict[Site, KnownAllele]] = {}
    for _, row in read_table(asset_folder("features") / "known_alleles.tsv", ["gene", "class"]):
        if key := row[build.lower()]:
            chrom, pos, ref, alt = key.split("-")
            table.setdefault(row["gene"], {})[chrom, int(pos), ref, alt] = KnownAllele(row["class"], row["disease"])
    return table
