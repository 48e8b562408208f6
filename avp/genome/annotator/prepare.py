"""A raw VCF made fit for bcftools: the FASTA's chromosome names, a whole header, and only what it can normalise."""

from __future__ import annotations

import collections
import contextlib
import itertools
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from avp.genome.annotator.declarations import Seen, declarations, note_ids
from avp.genome.annotator.genes import part_of
from avp.genome.annotator.reference import Fasta, Reference
from avp.genome.annotator.spool import Spool
from avp.genome.builds import build_of
from avp.genome.sites import chromosome
from avp.genome.structural.repeats import is_repeat
from avp.genome.vcf.file import VcfFile
from avp.genome.vcf.records import COLUMNS, NO_ALLELE, REPEAT_KEYS, Record, attributes, is_structural, lines_of
from avp.records.case import Build
from avp.records.errors import InputError

OLD_CONSEQUENCES = {"CSQ", "ANN", "EFF", "BCSQ"}  # they name alleles as they were before the split
MOST_MISMATCHES = 0.05  # of REF against the FASTA; on another build about three in four differ
RCRS_LENGTH = 16_569
NO_NEED, NO_SEQUENCE = "needs no annotation", "on a sequence that the FASTA lacks"
MISMATCH, OLD_MITOCHONDRION = "whose REF differs from the FASTA", "hg19's chrM"
_PLAIN_BASES = re.compile("[ACGT]{1,20}")
CHROM, POS, REF, ALT, FILTER, INFO, FORMAT = 0, 1, 3, 4, 6, 7, 8

Columns = list[list[str]]  # of a block of records
Rows = dict[str, list[int]]  # some of a block's records, by chromosome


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
                if lines := self._even(lines_of(block)):
                    self._sort(lines, aside)
        _report(self.reasons, self.vcf.path, self.prepared)
        return self.seen

    def _even(self, lines: list[str]) -> list[str]:
        """The lines with just the columns that are kept. One that the parser can't mend is refused."""
        if set(map(str.count, lines, itertools.repeat("\t"))) == {self._width - 1}:
            return lines
        for line in lines:
            self.vcf.parse(line)
        return ["\t".join(line.split("\t")[: self._width]) for line in lines]

    def _sort(self, lines: list[str], aside: IO[bytes]) -> None:
        text = "\t".join(lines)
        cells = text.split("\t")
        columns = [cells[column :: self._width] for column in range(self._width)]
        unusual = range(len(lines)) if any(key in text for key in REPEAT_KEYS) else _unusual(columns)
        reasons = {row: NO_NEED for row in unusual if _needs_nothing(self.vcf.parse(lines[row]))}
        fitting: Rows = {}
        for chrom, rows in _by_chromosome(columns[CHROM]).items():
            reasons |= self._obstacles(chrom, _without(rows, reasons), columns)
            if rows := _without(rows, reasons):
                fitting[chrom] = rows
        others, renamed = sorted(reasons), self._rename(columns)
        self._note(columns, fitting, others)
        if self._drop_keys(columns) or renamed:
            lines = list(map("\t".join, zip(*columns, strict=True)))
        for chrom, rows in fitting.items():
            self.reasons[""][0] += len(rows)
            self._spool(chrom, _text(lines, rows))
        for row in others:
            tally = self.reasons[reasons[row]]
            tally[0] += 1
            tally[1] = tally[1] or f"{columns[CHROM][row]}:{int(columns[POS][row])}"
        aside.write(_text(lines, others))

    def _obstacles(self, chrom: str, rows: list[int], columns: Columns) -> dict[int, str]:
        """Why bcftools should not have some of one chromosome's small variants."""
        if chrom not in self.fasta.names:
            return dict.fromkeys(rows, NO_SEQUENCE)
        if chrom == "M" and self._old_mitochondrion:
            return dict.fromkeys(rows, OLD_MITOCHONDRION)
        alleles = zip(rows, map(int, _at(columns[POS], rows)), _at(columns[REF], rows), strict=True)
        return dict.fromkeys(self.fasta.misfits(self.fasta.names[chrom], alleles), MISMATCH)

    def _rename(self, columns: Columns) -> bool:
        """Gives CHROM the FASTA's names. Whether any differed."""
        names = {name: self.fasta.names.get(chromosome(name), name) for name in set(columns[CHROM])}
        if differ := any(name != own for name, own in names.items()):
            columns[CHROM] = [names[name] for name in columns[CHROM]]
        return differ

    def _note(self, columns: Columns, fitting: Rows, others: list[int]) -> None:
        """Part by part, which is the order that undeclared ids get in the header."""
        parts: dict[str, list[int]] = {"aside": others}
        for chrom, rows in fitting.items():
            parts.setdefault(part_of(chrom), []).extend(rows)
        with_ids = [columns[CHROM], *columns[FILTER : FORMAT + 1]]
        for rows in sorted(map(sorted, filter(None, parts.values()))):
            note_ids(self.seen, *(_at(column, rows) for column in with_ids))

    def _drop_keys(self, columns: Columns) -> bool:
        """Whether there may have been any."""
        if self.dropped.isdisjoint(self.seen["INFO"]):
            return False
        columns[INFO] = [
            ";".join([item for item in info.split(";") if item.partition("=")[0] not in self.dropped]) or "."
            for info in columns[INFO]
        ]
        return True

    def _spool(self, chrom: str, text: bytes) -> None:
        prepared, part = self.prepared, part_of(chrom)
        if part not in prepared.parts:
            prepared.parts[part] = Spool(prepared.aside.with_name(f"{part}.txt"))
            self._streams[part] = self._files.enter_context(prepared.parts[part].path.open("wb"))
        prepared.parts[part].add(chrom, text, self._streams[part])
        prepared.used[chrom] = self.fasta.names[chrom]


def _unusual(columns: Columns) -> Iterable[int]:
    """The records that need the parser. Most have a short run of bases for REF and for ALT."""
    positions = columns[POS]
    digits = "".join(positions)
    if not (
        digits.isascii() and digits.isdigit() and set(map(len, positions)) <= set(range(1, 10)) and all(columns[CHROM])
    ):
        return range(len(positions))
    if not (odd := {bases for bases in {*columns[REF], *columns[ALT]} if not _PLAIN_BASES.fullmatch(bases)}):
        return ()
    return [
        row for row, (ref, alt) in enumerate(zip(columns[REF], columns[ALT], strict=True)) if alt in odd or ref in odd
    ]


def _needs_nothing(record: Record) -> bool:
    return NO_ALLELE.issuperset(record.alts) or is_structural(record) or is_repeat(record)


def _by_chromosome(names: list[str]) -> Rows:
    rows: Rows = {}
    end = 0
    for name, run in itertools.groupby(names):
        start, end = end, end + len(list(run))
        rows.setdefault(chromosome(name), []).extend(range(start, end))
    return rows


def _without(rows: list[int], left_out: Collection[int]) -> list[int]:
    return [row for row in rows if row not in left_out] if left_out else rows


def _at(column: list[str], rows: list[int]) -> Sequence[str]:
    """`rows` are in order."""
    if rows and rows[-1] - rows[0] == len(rows) - 1:
        return column[rows[0] : rows[-1] + 1]
    return [column[row] for row in rows]


def _text(lines: list[str], rows: list[int]) -> bytes:
    return "\n".join([*_at(lines, rows), ""]).encode()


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
