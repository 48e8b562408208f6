"""Relatives' genotypes from files of their own."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from avp.genome.sites import Site, minimal, site_of
from avp.genome.vcf.file import VcfFile
from avp.genome.vcf.records import NO_ALLELE, Record, lines_of
from avp.genome.vcf.values import number
from avp.records.genome import Candidate


def add_calls(vcf: VcfFile, members: dict[int, int], candidates: list[Candidate]) -> None:
    """`members` maps a place in the family to a sample of the file, which needs no annotation.

    A file without the site gives no call, since the site may not have been covered. A gVCF's reference block does tell.
    """
    by_site: dict[Site, list[Candidate]] = {}
    for candidate in candidates:
        by_site.setdefault(site_of(candidate), []).append(candidate)
    sites = sorted(by_site, key=lambda site: site[1])
    starts = np.array([site[1] for site in sites], np.int64)
    wanted = np.unique(np.append(starts, [candidate.pos for candidate in candidates]))
    for line in itertools.chain.from_iterable(map(lines_of, blocks_at(vcf, wanted))):
        record = vcf.parse(line)
        for site, allele in _alleles(record, sites, starts):
            for candidate in by_site.get(site, ()):
                calls = list(candidate.calls)
                for member, sample in members.items():
                    call = vcf.call(line, record, sample, allele or len(record.alts) + 1)
                    if call.copies is not None and (allele or calls[member].copies is None):
                        calls[member] = call
                candidate.calls = tuple(calls)


def _alleles(record: Record, sites: list[Site], starts: np.ndarray) -> Iterator[tuple[Site, int]]:
    """The sites that the record speaks of, with the allele's number, or 0 where it is a reference call."""
    if NO_ALLELE.issuperset(record.alts) and "*" not in record.alts:
        end = number(record.info.get("END", "")) or record.pos
        covered = sites[np.searchsorted(starts, record.pos) : np.searchsorted(starts, end, "right")]
        yield from ((site, 0) for site in covered if site[0] == record.chrom)
    for allele, alt in enumerate(record.alts, 1):
        yield (record.chrom, *minimal(record.pos, record.ref, alt)), allele


def blocks_at(vcf: VcfFile, wanted: np.ndarray) -> Iterator[bytes]:
    """The lines at the wanted positions, and the reference blocks that may cover one."""

    def chosen(block: bytes) -> bytes:
        if not (lines := vcf.table(block)):
            return block
        positions = lines.positions()
        ends = positions.copy()
        spans = lines.values("END")
        ends[spans.line] = lines.integers(spans)
        hit = np.searchsorted(wanted, positions) < np.searchsorted(wanted, np.maximum(positions, ends), "right")
        return lines.lines(hit | (positions < 0))

    return vcf.scan_blocks(chosen)
