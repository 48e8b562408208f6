"""What the filter makes of a block, and of a whole file."""

from __future__ import annotations

import collections
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from avp.genome.codons import Haplotypes
from avp.genome.vcf.snv_calls import SnvCalls
from avp.records.errors import InputError
from avp.records.genome import Candidate, Removed, SetAside

MOST_DEEP_INTRONIC = 20_000  # records that are parsed; further ones are packed


class RawFile(InputError):
    """A file whose variants have no consequences."""

    def __init__(self, path: object) -> None:
        super().__init__(path)
        self.path = path

    def __str__(self) -> str:
        return (
            f"{self.path}: its variants have no annotation (VEP, SnpEff, ANNOVAR or bcftools csq). "
            "Run `avp data fetch genome` once, and avp annotates such files by itself. Or run\n"
            f"  avp annotate {self.path} --fasta GENOME.fa --gff GENES.gff3.gz --frequencies GNOMAD.vcf.gz "
            "-o annotated.vcf.gz\n"
            "and rank annotated.vcf.gz. If the consequences are under names of your own, give --field-map."
        )


class PackedBlock(NamedTuple):
    """A block's deep intronic records."""

    genes: frozenset[str]
    positions: np.ndarray
    text: bytes  # compressed


@dataclass
class ScannedBlock:
    undecided: bytes  # the lines that are left to the parser
    counts: collections.Counter[str] = field(default_factory=collections.Counter)  # of the others
    snv_calls: list[SnvCalls] = field(default_factory=list)
    haplotypes: Haplotypes = field(default_factory=dict)
    packed: list[PackedBlock] = field(default_factory=list)


@dataclass
class FilteredFile:
    kept: list[Candidate] = field(default_factory=list)
    record_of_kept: list[np.ndarray] = field(default_factory=list)  # in parts; a number for each record
    kept_records: int = 0
    deep_intronic: list[SetAside] = field(default_factory=list)
    packed: list[PackedBlock] = field(default_factory=list)
    counts: collections.Counter[str] = field(default_factory=collections.Counter)  # of removed records
    removed: list[Removed] = field(default_factory=list)  # those asked about
    snv_calls: list[SnvCalls] = field(default_factory=list)
    haplotypes: Haplotypes = field(default_factory=dict)
    bad_genotypes: list[str] = field(default_factory=list)  # places where GT names an allele that ALT lacks
    unusable: list[str] = field(default_factory=list)  # the place and the cause of each such record
    has_small_variants: bool = False
    has_frequencies: bool = False  # its own, or joined
    lacks_frequencies: bool = False  # although the header promises them
    knows_introns: bool = True  # an intronic allele without a frequency is rare

    def warnings(self) -> Iterator[str]:
        if self.unusable:
            yield f"{len(self.unusable):,} of its records could not be used (first at {self.unusable[0]})."
        if places := self.bad_genotypes:
            yield (
                "the proband's genotype names an allele that ALT lacks, and was taken as no call, "
                f"in {len(places):,} of its records (first at {places[0]})."
            )
        if self.has_frequencies and not self.knows_introns:
            yield (
                f"over {MOST_DEEP_INTRONIC:,} variants deep in disease genes' introns have no frequency in it, so the "
                "rare ones can't be told, and those in the best-fitting genes rank low. "
                "Annotate it with gnomAD's genomes."
            )
