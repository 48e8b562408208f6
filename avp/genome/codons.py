"""Two substitutions in one codon. An annotator judges each alone, but on one copy they give another amino acid."""

from __future__ import annotations

import collections
import contextlib
import itertools
import re

import numpy as np

from avp.genome import consequences as so
from avp.genome.annotations.entries import ANNOTATED_NEARBY, SHARED_CONSEQUENCE
from avp.genome.exons import Zones
from avp.genome.sites import CODES, minimal
from avp.genome.vcf.calls import read_call
from avp.genome.vcf.snv_calls import SnvCalls
from avp.genome.vcf.spans import FORMAT, Lines
from avp.knowledge.genes import Genes, Transcript
from avp.records.case import Build
from avp.records.genome import Call, Candidate

Haplotypes = dict[int, tuple[str, int] | None]  # by place, as in SnvCalls
BY_CODON = so.SILENT | {"stop_gained", "stop_lost", "start_lost", "missense_variant"}
_CODING_BASE = re.compile(r"c\.(\d{1,9})[ACGT]>")


def neighbours_haplotypes(calls: SnvCalls, line: np.ndarray, lines: Lines, sample: int, zones: Zones) -> Haplotypes:
    """The proband's phase at a block's coding variants that may have a neighbour, in the block or past its ends."""
    close = np.ones(len(calls.places) + 1, bool)
    close[1:-1] = np.abs(calls.places[1:] - calls.places[:-1]) <= 2
    chosen = ((close[1:] | close[:-1]) & (calls.copies[:, 0] == 1)).nonzero()[0]
    if not len(chosen := chosen[zones.coding_genes(calls.places[chosen], 1) > 0]):
        return {}
    wanted = lines.having(line[chosen])
    cells = (lines.texts(lines.column(column).where(wanted)) for column in (FORMAT, FORMAT + 1 + sample))
    haplotypes: Haplotypes = {}
    for place, keys, values in zip(calls.places[chosen].tolist(), *cells, strict=True):
        with contextlib.suppress(UnicodeDecodeError):
            haplotypes[place] = read_call(keys.decode(), values.decode()).haplotype
    return haplotypes


def mark_shared_codons(
    candidates: list[Candidate], calls: SnvCalls, haplotypes: Haplotypes, genes: Genes, build: Build
) -> None:
    """Set `shares_codon`, with a flag. The other change may be a common one, which the filter has removed."""
    changes = [
        (c, bases) for c in _with_neighbours(candidates, calls) if not c.structural and (bases := _changed_bases(c))
    ]
    carried: dict[int, list[tuple[Call, ...]]] = collections.defaultdict(list)
    for candidate, bases in changes:
        for base in bases:
            carried[base].append(candidate.calls)
    own = np.fromiter(carried, np.int64, len(carried))
    around = (own[:, None] + [-2, -1, 1, 2]).ravel()
    first, last = (np.searchsorted(calls.places, around, side) for side in ("left", "right"))
    for row in (row for at in np.flatnonzero(first < last) for row in range(first[at], last[at])):
        if (copies := int(calls.copies[row, 0])) > 0:
            place = int(calls.places[row])
            carried.setdefault(place, [(Call(copies, haplotype=haplotypes.get(place)),)])
    places = np.sort(np.fromiter(carried, np.int64, len(carried)))
    close = np.diff(places) <= 2
    crowded = {*places[:-1][close].tolist(), *places[1:][close].tolist()}
    for candidate, bases in changes if crowded else ():
        if crowded.isdisjoint(bases) or candidate.consequence not in BY_CODON:
            continue
        if {ANNOTATED_NEARBY, SHARED_CONSEQUENCE} & set(candidate.flags):
            continue  # bcftools csq has already judged the neighbours together
        gene = genes.index.get(candidate.gene)
        codon = _codon(candidate, bases, None if gene is None else genes.models(build).transcript(gene))
        for place in sorted(place for place in codon if place in carried and place not in bases):
            if phases := {_in_cis(candidate.calls, other) for other in carried[place]} - {False}:
                copy = "on the same copy" if True in phases else "perhaps on the same copy"
                candidate.shares_codon = True
                candidate.flags += (f"another change in the codon ({candidate.chrom}:{place & 0xFFFFFFFF}), {copy}",)
                break


def _with_neighbours(candidates: list[Candidate], calls: SnvCalls) -> list[Candidate]:
    """Less those with no other candidate or call within two bases, which are nearly all."""
    start = np.array([CODES.get(c.chrom, 0) << 32 | c.pos for c in candidates], np.int64)
    length = np.array([len(c.ref) for c in candidates], np.int64)
    low, high = start - 2, start + length + 2
    overlapping = np.searchsorted(np.sort(start), high) - np.searchsorted(np.sort(start + length), low, "right")
    left, own, after, right = (np.searchsorted(calls.places, edge) for edge in (low, start, start + 1, high))
    return list(
        itertools.compress(candidates, ((length > 1) | (overlapping > 1) | (left < own) | (after < right)).tolist())
    )


def _changed_bases(candidate: Candidate) -> range:
    """A substitution's places; none for an indel."""
    pos, ref, alt = candidate.pos, candidate.ref, candidate.alt
    if len(ref) != len(alt) or candidate.chrom not in CODES:
        return range(0)
    if len(ref) > 1:
        pos, ref, alt = minimal(pos, ref, alt)
    place = (CODES[candidate.chrom] << 32) + pos
    return range(place, place + len(ref))


def _codon(candidate: Candidate, bases: range, transcript: Transcript | None) -> set[int]:
    """The places of the codons that the change lies in; without a reading frame, all that may be."""
    before = after = 2
    if transcript and (named := _CODING_BASE.match(candidate.hgvs_c)):
        before = (int(named[1]) - 1) % 3 if transcript.forward else -int(named[1]) % 3
        after = 2 - before
    elif transcript:
        pos, exons = bases[0] & 0xFFFFFFFF, transcript.exons.clip(transcript.cds_start, transcript.cds_end)
        length = int(np.diff(exons).sum())
        if length % 3 == 0 and ((exons[:, 0] < pos) & (pos <= exons[:, 1])).any():
            before = int(np.diff(exons.clip(max=pos - 1)).sum()) % 3
            after = -(before + len(bases)) % 3
    return set(range(bases[0] - before, bases[-1] + after + 1))


def _in_cis(one: tuple[Call, ...], other: tuple[Call, ...]) -> bool | None:
    """None where neither the genotypes nor the phase tell."""
    if any((call.copies or 0) >= call.ploidy for call in (one[0], other[0])):
        return True
    if one[0].haplotype and other[0].haplotype and one[0].haplotype[0] == other[0].haplotype[0]:
        return one[0].haplotype == other[0].haplotype
    relatives = {(a.copies, b.copies) for a, b in zip(one[1:], other[1:], strict=False)}
    return False if {(0, 1), (1, 0)} <= relatives else None  # each is in a relative without the other
