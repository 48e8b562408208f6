"""Places in the genome: chromosome names, allele spellings, and the alleles known by name."""

from __future__ import annotations

import bisect
import itertools
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from operator import attrgetter

from avp.assets import asset_folder
from avp.files import read_table
from avp.knowledge.genes import CHROMOSOMES
from avp.records.case import Build
from avp.records.genome import Candidate

PSEUDOAUTOSOMAL = {
    ("GRCh38", "X"): ((10_001, 2_781_479), (155_701_383, 156_030_895)),
    ("GRCh37", "X"): ((60_001, 2_699_520), (154_931_044, 155_260_560)),
    ("GRCh38", "Y"): ((10_001, 2_781_479), (56_887_903, 57_217_415)),
    ("GRCh37", "Y"): ((10_001, 2_649_520), (59_034_050, 59_363_566)),
}
_OTHER_NAMES = {"MT": "M", "12920": "M", "23": "X", "24": "Y"}
CODES = {name: code for code, name in enumerate(CHROMOSOMES) if name}
_ORDER_WITHIN = attrgetter("pos", "ref", "alt", "gene")  # a chromosome
Site = tuple[str, int, str, str]


@lru_cache(maxsize=4096)
def chromosome(name: str) -> str:
    """`chr1`, `1` and `NC_000001.11` are "1"; `chrM` and `MT` are "M". A scaffold only loses its `chr`."""
    if found := re.fullmatch(r"(?:chr|NC_)?0*(\d+|[XYM]|MT)(?:(?<=\d{6})\.\d+)?", name.strip(), re.IGNORECASE):
        return _OTHER_NAMES.get(found[1].upper(), found[1].upper())
    return name.removeprefix("chr")


def minimal(pos: int, ref: str, alt: str) -> tuple[int, str, str]:
    """The allele without the bases that only its neighbours in a record needed."""
    if len(ref) == 1 or len(alt) == 1:
        return pos, ref, alt
    spare = min(len(ref), len(alt)) - 1
    end = start = 0
    while end < spare and ref[-1 - end] == alt[-1 - end]:
        end += 1
    while start < spare - end and ref[start] == alt[start]:
        start += 1
    return pos + start, ref[start : len(ref) - end], alt[start : len(alt) - end]


def site_of(candidate: Candidate) -> Site:
    return candidate.chrom, *minimal(candidate.pos, candidate.ref, candidate.alt)


def in_genome_order(candidates: Iterable[Candidate]) -> list[Candidate]:
    on: dict[str, list[Candidate]] = {}
    for chrom, run in itertools.groupby(candidates, attrgetter("chrom")):
        on.setdefault(chrom, []).extend(run)
    ordered = []
    for chrom in sorted(on, key=_chromosome_order):
        ordered += sorted(on[chrom], key=_ORDER_WITHIN)
    return ordered


def with_inserted(ordered: list[Candidate], added: Iterable[Candidate]) -> list[Candidate]:
    """A copy that is still in the genome's order."""
    ordered = ordered.copy()
    for candidate in added:
        bisect.insort(ordered, candidate, key=lambda each: (_chromosome_order(each.chrom), _ORDER_WITHIN(each)))
    return ordered


def _chromosome_order(chrom: str) -> tuple[int, str]:
    return CODES.get(chrom, len(CHROMOSOMES)), chrom


def on_sex_chromosome(chrom: str, pos: int, build: Build) -> bool:
    """On X or Y outside the pseudoautosomal regions: where a male has one copy."""
    return chrom in ("X", "Y") and not any(start <= pos <= end for start, end in PSEUDOAUTOSOMAL[build, chrom])


@cache
def known_alleles(build: Build) -> dict[Site, bool]:
    """Pathogenic alleles that the filter would take for too common, and whether each is an exception to BA1."""
    alleles = {}
    for _, row in read_table(asset_folder("features") / "known_alleles.tsv", ["grch37", "grch38"]):
        if key := row[build.lower()]:
            chrom, pos, ref, alt = key.split("-")
            alleles[chrom, int(pos), ref, alt] = row["ba1_exception"] == "yes"
    return alleles
