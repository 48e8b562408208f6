"""A raw VCF made fit for bcftools: the FASTA's chromosome names, a whole header, and only what it can normalise."""

from __future__ import annotations

import collections
import contextlib
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import numpy as np

from avp.genome.annotator.declarations import Seen, declarations, note_ids, numbered
from avp.genome.annotator.genes import part_of, renamed
from avp.genome.annotator.reference import Fasta, Reference
from avp.genome.annotator.spool import Spool
from avp.genome.builds import build_of
from avp.genome.sites import chromosome
from avp.genome.structural.repeats import is_repeat
from avp.genome.vcf.file import VcfFile
from avp.genome.vcf.records import COLUMNS, NO_ALLELE, REPEAT_KEYS, attributes, is_structural, lines_of
from avp.genome.vcf.spans import ALT, CHROM, POS, REF, Lines, byte_table
from avp.records.case import Build
from avp.records.errors import InputError

OLD_CONSEQUENCES = {"CSQ", "ANN", "EFF", "BCSQ"}  # they name alleles as they were before the split
MOST_MISMATCHES = 0.05  # of REF against the FASTA; on another build about three in four differ
RCRS_LENGTH = 16_569
NO_NEED, NO_SEQUENCE = "needs no annotation", "on a sequence that the FASTA lacks"
MISMATCH, OLD_MITOCHONDRION = "whose REF differs from the FASTA", "hg19's chrM"
REASONS = "", NO_NEED, NO_SEQUENCE, MISMATCH, OLD_MITOCHONDRION  # for passing through; a record has one's number
_PLAIN = re.compile(rb"[^\t]+\t[1-9][0-9]{0,8}\t[^\t]*\t[ACGT]{1,20}\t[ACGT]{1,20}\t")  # needs no parser
_BASES = byte_table(b"ACGT")
_NO_CONTROLS = bytes.maketrans(bytes(range(ord("\t"))), b"?" * ord("\t"))


@dataclass
class Prepared:
    fasta: str
    build: Build | None
    lines: list[str]  # of the header, less #CHROM
    samples: list[str]
    aside: Path  # records that pass through as they are
    order: list[str]  # the FASTA's chromosomes
    parts: dict[str, Spool] = field(default_factory=dict)  # the nuclear and the mitochondrial records
    used: dict[str, str] = field(default_factory=dict)  # the parts' chromosomes, and the FASTA's names for them
    warnings: list[str] = field(default_factory=list)

    def header(self, more: Iterable[str] = ()) -> list[str]:
        return [*self.lines, *more, "\t".join([*COLUMNS, "FORMAT", *self.samples] if self.samples else COLUMNS)]


def prepare(vcf: VcfFile, reference: Reference, folder: Path, replaced: Collection[str]) -> Prepared:
    """`replaced` are INFO keys that will be written anew."""
    fasta, own = Fasta(reference.fasta), build_of(vcf.header, vcf.path)
    if fasta.build and own and fasta.build != own:
        raise InputError(
            f"{vcf.path}: it is on {own}, but {reference.fasta} is {fasta.build}. Give the FASTA that it was called on."
        )
    build = fasta.build or own or reference.build
    order = [chrom for name in fasta.lengths if fasta.names[chrom := chromosome(name)] == name]
    prepared = Prepared(fasta.path, build, [], vcf.header.samples, folder / "aside.txt", order)
    dropped = {*OLD_CONSEQUENCES, *replaced}
    seen = _Sorter(vcf, fasta, prepared, dropped).run()
    declared = declarations(vcf.header, seen, fasta.lengths, dropped)
    stated = [f"##reference={prepared.build}"] * bool(prepared.build and not fasta.build)
    prepared.lines = ["##fileformat=VCFv4.2", *fasta.contig_lines, *declared, *stated]
    if old := sorted(OLD_CONSEQUENCES & seen["INFO"].keys()):
        prepared.warnings.append(
            f"{vcf.path} was already annotated: its {' and '.join(old)}, with any scores in it, was left out."
        )
    return prepared


class _Sorter:
    """Sorts the records into the parts' files, and notes the ids that they use."""

    def __init__(self, vcf: VcfFile, fasta: Fasta, prepared: Prepared, dropped: set[str]) -> None:
        self.vcf, self.fasta, self.prepared, self.dropped = vcf, fasta, prepared, dropped
        self.seen: Seen = {kind: {} for kind in ("contig", "FILTER", "INFO", "FORMAT")}
        self.reasons: dict[str, list] = collections.defaultdict(lambda: [0, ""])  # -> count, and the first record
        self._width = vcf.header.columns if prepared.samples else len(COLUMNS)
        self._files = contextlib.ExitStack()
        self._streams: dict[str, IO[bytes]] = {}
        contigs = (attributes(line) for line in vcf.header.lines if line.startswith("##contig"))
        lengths = [c.get("length") for c in contigs if chromosome(c.get("ID", "")) == "M"]
        self._old_mitochondrion = str(RCRS_LENGTH + 2) in (*lengths, str(fasta.lengths.get(fasta.names.get("M", ""))))

    def run(self) -> Seen:
        with self._files, self.prepared.aside.open("wb") as aside:
            for block in self.vcf.blocks():
                table = Lines(block, self._width)
                if not (table.regular and block.isascii() and (table.bytes[table.starts] > ord("#")).all()):
                    block = self._mended(block)
                    table = Lines(block.translate(_NO_CONTROLS), self._width)
                if block:
                    aside.write(self._sort(block, table))
        _report(self.reasons, self.vcf.path, self.prepared)
        return self.seen

    def _mended(self, block: bytes) -> bytes:
        """Just the records, with just the columns that are kept. One that the parser can't mend is refused."""
        rows = []
        for line in lines_of(block):
            if len(cells := line.split("\t")) != self._width:
                self.vcf.parse(line)
            rows.append("\t".join(cells[: self._width]) + "\n")
        return "".join(rows).encode()

    def _sort(self, block: bytes, table: Lines) -> bytes:
        """Spools the records that bcftools should have, and returns the others."""
        names, numbers = numbered(table, CHROM)
        chroms, positions = [chromosome(name) for name in names], table.positions()
        own = [self.fasta.names.get(chrom, name) for chrom, name in zip(chroms, names, strict=True)]
        reasons = self._needless(block, table, positions) * REASONS.index(NO_NEED)
        for number, chrom in enumerate(chroms):
            rows = np.flatnonzero((numbers == number) & (reasons == 0))
            reasons[rows] = self._obstacles(chrom, table, rows, positions[rows])
        fitting, mitochondrial = reasons == 0, (np.array(chroms) == "M")[numbers]
        self.seen["contig"] |= dict.fromkeys(own, True)
        parts = fitting & ~mitochondrial, fitting & mitochondrial, ~fitting
        for chosen in sorted(filter(np.any, parts), key=lambda chosen: int(chosen.argmax())):
            note_ids(self.seen, table, chosen, bool(self.prepared.samples))
        self.reasons[""][0] += np.count_nonzero(fitting)
        for number in np.flatnonzero(np.bincount(numbers[fitting])).tolist():
            text = self._cut(block, table, fitting & (numbers == number))
            self._spool(chroms[number], renamed(text, names[number].encode(), own[number].encode()))
        others = self._cut(block, table, ~fitting).split(b"\n")[:-1]
        return b"".join(map(self._set_aside, others, [own[n] for n in numbers[~fitting]], reasons[~fitting].tolist()))

    def _needless(self, block: bytes, table: Lines, positions: np.ndarray) -> np.ndarray:
        """The records without a small variant. Only those that may be such, or malformed, are parsed."""
        has_repeats = any(len(table.values(key).line) for key in REPEAT_KEYS)
        named = table.column(CHROM).end > table.starts
        snvs = named & (positions > 0) & _is_one_base(table, REF) & _is_one_base(table, ALT)
        rows = np.flatnonzero(~snvs | has_repeats)
        needless = np.zeros(table.count, bool)
        for row, start, end in zip(rows.tolist(), table.starts[rows].tolist(), table.ends[rows].tolist(), strict=True):
            if has_repeats or not _PLAIN.match(block, start, end):
                record = self.vcf.parse(block[start : end - 1].decode())
                needless[row] = NO_ALLELE.issuperset(record.alts) or is_structural(record) or is_repeat(record)
        return needless

    def _obstacles(self, chrom: str, table: Lines, rows: np.ndarray, positions: np.ndarray) -> np.ndarray | int:
        """Why bcftools should not have each of one chromosome's small variants."""
        if not (name := self.fasta.names.get(chrom)):
            return REASONS.index(NO_SEQUENCE)
        if chrom == "M" and self._old_mitochondrion:
            return REASONS.index(OLD_MITOCHONDRION)
        refs = table.column(REF)
        same = self.fasta.bases_at(name, positions.clip(1)) == table.bytes[refs.start[rows]]
        misfits = ~same | (positions < 1) | (refs.end[rows] - refs.start[rows] != 1)
        doubtful = table.having(rows[misfits])
        alleles = zip(table.texts(table.column(POS).where(doubtful)), table.texts(refs.where(doubtful)), strict=True)
        misfits[misfits.copy()] = [not self.fasta.has(name, int(pos), ref.decode()) for pos, ref in alleles]
        return misfits * REASONS.index(MISMATCH)

    def _cut(self, block: bytes, table: Lines, chosen: np.ndarray) -> bytes:
        """The chosen records, less the dropped keys."""
        edges = np.append(table.starts, len(block))[np.diff(chosen, prepend=False, append=False)].tolist()
        text = b"".join([block[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)])
        if self.dropped.isdisjoint(self.seen["INFO"]):
            return text
        rows = [line.split("\t", 8) for line in lines_of(text)]
        for row in rows:
            row[7] = ";".join(i for i in row[7].split(";") if i.partition("=")[0] not in self.dropped) or "."
        return "".join(["\t".join(row) + "\n" for row in rows]).encode()

    def _spool(self, chrom: str, text: bytes) -> None:
        prepared, part = self.prepared, part_of(chrom)
        if part not in prepared.parts:
            prepared.parts[part] = Spool(prepared.aside.with_name(f"{part}.txt"))
            self._streams[part] = self._files.enter_context(prepared.parts[part].path.open("wb"))
        prepared.parts[part].add(chrom, text, self._streams[part])
        prepared.used[chrom] = self.fasta.names[chrom]

    def _set_aside(self, line: bytes, name: str, reason: int) -> bytes:
        _, pos, rest = line.split(b"\t", 2)
        tally = self.reasons[REASONS[reason]]
        tally[0] += 1
        tally[1] = tally[1] or f"{name}:{int(pos)}"
        return b"\t".join((name.encode(), pos, rest + b"\n"))


def _is_one_base(table: Lines, column: int) -> np.ndarray:
    _, start, end = table.column(column)
    return (end - start == 1) & _BASES[table.bytes[start]]


def _report(reasons: dict[str, list], path: object, prepared: Prepared) -> None:
    fitting, (mismatches, first), (elsewhere, other) = reasons[""][0], reasons[MISMATCH], reasons[NO_SEQUENCE]
    if mismatches > max(MOST_MISMATCHES * (fitting + mismatches), 1 if fitting else 0):
        raise InputError(
            f"{path}: REF differs from {prepared.fasta} in {mismatches:,} of {fitting + mismatches:,} records, first "
            f"at {first}. Give the FASTA that the variants were called on."
        )
    if elsewhere and not fitting:
        raise InputError(
            f"{prepared.fasta}: it has none of the sequences of {path}, such as that of {other}. Give the whole genome."
        )
    if reasons[OLD_MITOCHONDRION][0] and not fitting:
        raise InputError(f"{path}: it is on hg19's chrM, and genes are given on the rCRS. Call the variants on that.")
    for reason in (NO_SEQUENCE, MISMATCH, OLD_MITOCHONDRION):
        if count := reasons[reason][0]:
            what = (
                "on hg19's chrM, which is not the sequence that genes are given on,"
                if reason == OLD_MITOCHONDRION
                else reason
            )
            prepared.warnings.append(
                f"{path}: {count:,} record(s) {what} were kept without annotation, first at {reasons[reason][1]}."
            )
