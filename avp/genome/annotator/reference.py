"""The genome that raw variants are annotated on: the one given, or the stored one that they fit."""

from __future__ import annotations

import itertools
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pysam

from avp.genome.builds import build_of
from avp.genome.sites import chromosome
from avp.genome.stored import FASTA, stored_card, stored_folder
from avp.genome.vcf.file import VcfFile
from avp.genome.vcf.records import Header
from avp.genome.vcf.streams import local_path
from avp.knowledge.genes import BUILDS
from avp.records.case import Build
from avp.records.errors import InputError

RECORDS_TRIED = 1000
NEAR, WINDOW = 1 << 12, 1 << 16  # bases: reading through such a gap costs less than a seek; the most read at once


class Reference(NamedTuple):
    fasta: Path
    genes: Path  # a GFF3 file, or a folder that `write_genes` has filled
    build: Build | None = None


class Fasta:
    """An indexed FASTA, whose sequences are asked for by avp's names."""

    def __init__(self, path: Path) -> None:
        self.path = local_path(path)
        pysam.set_verbosity(0)
        try:
            self._file = pysam.FastaFile(self.path)
        except (OSError, ValueError):
            raise InputError(
                f"{path}: can't be read as a FASTA file. It must have lines of one length, be plain or bgzipped "
                "(not gzipped), and have its index beside it (`samtools faidx`) if its folder is read-only."
            ) from None
        self.lengths = dict(zip(self._file.references, self._file.lengths, strict=True))
        self.names = {chromosome(name): name for name in self.lengths}
        self.contig_lines = [f"##contig=<ID={name},length={length}>" for name, length in self.lengths.items()]
        self.build = build_of(Header(self.contig_lines, [], {}, 0), path)

    def bases(self, name: str, pos: int, length: int = 1) -> str:
        """`name` is the FASTA's own for the sequence."""
        return self._read(name, pos, length).upper()

    def bases_at(self, name: str, positions: np.ndarray) -> np.ndarray:
        """The base at each position from 1 on, as a byte. Past the sequence's end it is a space."""
        steps = np.diff(positions, prepend=0)
        firsts = np.flatnonzero((steps < 0) | (steps > NEAR) | (np.diff(positions // WINDOW, prepend=-1) != 0))
        offsets = (positions - positions[firsts].repeat(np.diff(firsts, append=len(positions)))).tolist()
        found: list[str] = []
        for start, (first, end) in zip(
            positions[firsts].tolist(), itertools.pairwise([*firsts.tolist(), len(offsets)]), strict=True
        ):
            length = offsets[end - 1] + 1
            window = self._read(name, start, length).ljust(length)
            found += [window[offset] for offset in offsets[first:end]]
        return np.frombuffer("".join(found).encode("ascii", "replace").upper(), np.uint8)

    def _read(self, name: str, pos: int, length: int) -> str:
        try:
            return self._file.fetch(name, max(pos - 1, 0), pos - 1 + length)
        except (OSError, ValueError):
            raise InputError(
                f"{self.path}: it doesn't fit its index. Delete the .fai file, or copy both again."
            ) from None

    def has(self, name: str, pos: int, ref: str) -> bool:
        bases = self.bases(name, pos, len(ref))
        return bases == ref or re.sub("[^ACGT]", "N", bases) == re.sub("[^ACGT]", "N", ref.upper())


def stored_reference(vcf: VcfFile, stated: Build | None) -> Reference | None:
    """None if no genome is stored. Where neither the header nor the user names the build, the REF alleles choose."""
    folders = {build: stored_folder("genome", build) for build in BUILDS if stored_card("genome", build)}
    if not folders:
        return None
    build = build_of(vcf.header, vcf.path) or stated or max(folders, key=lambda build: _fit(vcf, folders[build]))
    if build not in folders:
        raise InputError(
            f"{vcf.path}: it has no annotation and is on {build}, but the stored genome is {next(iter(folders))}. "
            f"Run `avp data fetch genome --build {build}`."
        )
    return Reference(folders[build] / FASTA, folders[build], build)


def _fit(vcf: VcfFile, folder: Path) -> int:
    fasta, records = Fasta(folder / FASTA), itertools.islice(vcf.records([vcf.head]), RECORDS_TRIED)
    return sum(r.chrom in fasta.names and fasta.has(fasta.names[r.chrom], r.pos, r.ref) for r in records)
