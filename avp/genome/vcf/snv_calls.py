"""The family's genotypes at every single-base variant of a file, common or rare, as arrays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from avp.genome.sites import CODES, chromosome
from avp.genome.vcf.spans import ALT, CHROM, COMMA, DOT, FILTER, FORMAT, NEWLINE, REF, ZERO, Lines, byte_table
from avp.genome.vcf.words import starts_with

UNCALLED = -1  # no call, a half-call, or a person who is not in the file
BAR, COLON, SLASH = b"|:/"
_BASES = byte_table(b"ACGTNacgtn")


class SnvCalls(NamedTuple):
    places: np.ndarray  # CODES[chrom] << 32 | pos
    copies: np.ndarray  # by site and family member: 0, 1, 2 or UNCALLED. A haploid call counts twice.
    passed: np.ndarray  # the caller's FILTER

    @classmethod
    def joined(cls, parts: Sequence[SnvCalls], members: int) -> SnvCalls:
        """In the genome's order."""
        whole = parts[0] if len(parts) == 1 else GrowingCalls().extend(parts).whole(members)
        if (whole.places[1:] >= whole.places[:-1]).all():
            return whole
        order = np.argsort(whole.places, kind="stable")
        return cls(*(column[order] for column in whole))


class GrowingCalls:
    """Calls that are joined as they come, so that a genome's are never held twice."""

    def __init__(self) -> None:
        self._columns = [bytearray() for _ in SnvCalls._fields]

    def extend(self, parts: Iterable[SnvCalls]) -> GrowingCalls:
        for part in parts:
            for column, values in zip(self._columns, part, strict=True):
                column += values.tobytes()
        return self

    def whole(self, members: int) -> SnvCalls:
        places, copies, passed = map(np.frombuffer, self._columns, (np.int64, np.int8, bool))
        return SnvCalls(places, copies.reshape(-1, members), passed)


class Genotypes(NamedTuple):
    """One sample's two alleles on each line, as characters. A haploid call stands twice."""

    plain: np.ndarray  # the lines whose GT is first in FORMAT, and has one or two alleles of one character
    first: np.ndarray
    second: np.ndarray

    @classmethod
    def read(cls, lines: Lines, sample: int, keyed: np.ndarray) -> Genotypes:
        first, slash, third, after = lines.characters(lines.column(FORMAT + 1 + sample), 4)
        haploid = _ends_value(slash)
        second = first * haploid + third * ~haploid
        whole = haploid | (((slash == SLASH) | (slash == BAR)) & _ends_value(after))
        return cls(keyed & whole & _is_allele(first) & _is_allele(second), first, second)


def _is_allele(characters: np.ndarray) -> np.ndarray:
    return (characters - np.uint8(ZERO) < 10) | (characters == DOT)


def _ends_value(characters: np.ndarray) -> np.ndarray:
    return (characters == COLON) | (characters <= NEWLINE)


class BlockCalls:
    """A block's places and genotypes. `samples` holds each family member's sample in the file."""

    def __init__(self, lines: Lines, samples: Sequence[int | None]) -> None:
        self.lines = lines
        self.positions = lines.positions()
        self.chromosomes = lines.map(lines.column(CHROM), lambda name: CODES.get(chromosome(name), 0), np.int64)
        self.places = (self.chromosomes << 32) + self.positions
        g, t, after_key = lines.characters(lines.column(FORMAT), 3)
        keyed = (g == ord("G")) & (t == ord("T")) & _ends_value(after_key)
        self.genotypes = [None if sample is None else Genotypes.read(lines, sample, keyed) for sample in samples]
        ref, alt = lines.column(REF), lines.column(ALT)
        self.ref_length, self.alt_length = ref.end - ref.start, alt.end - alt.start
        self._alt = lines.characters(alt, 4)
        self.starts_with_base = _BASES.take(self._alt[0])  # ALT does

    def snv_calls(self) -> tuple[SnvCalls, np.ndarray]:
        """The calls, and the line of each. A record with other alleles counts for its single bases at ALT's start."""
        lines, (_, after, other, after_other) = self.lines, self._alt
        is_snv = (self.ref_length == 1) & self.starts_with_base & (after <= COMMA)
        is_snv &= (self.chromosomes > 0) & (self.positions >= 0)
        last_allele = np.uint8(ZERO + 1) + ((after == COMMA) & _BASES.take(other) & (after_other <= COMMA))
        copies = np.full((lines.count, len(self.genotypes)), UNCALLED, np.int8)
        for member, genotypes in enumerate(self.genotypes):
            if genotypes:
                plain, first, second = genotypes
                called = plain & (np.minimum(first, second) > DOT) & (np.maximum(first, second) <= last_allele)
                called &= (first == second) | (first == ZERO) | (second == ZERO)
                copies[:, member] = np.where(called, (first > ZERO).view(np.int8) + (second > ZERO), UNCALLED)
        status = lines.words[lines.column(FILTER).start]
        passed = starts_with(status, b"PASS") | starts_with(status, b".")
        chosen = is_snv.nonzero()[0]
        return SnvCalls(self.places.take(chosen), copies.take(chosen, axis=0), passed.take(chosen)), chosen
