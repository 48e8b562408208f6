"""A case's variant files as one VCF, without the people who are not of the family."""

from __future__ import annotations

import dataclasses
import heapq
import itertools
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from avp.files import atomic_path, write_text
from avp.genome.family.ped import read_pedigree
from avp.genome.formats.detect import open_variants
from avp.genome.sites import chromosome
from avp.genome.vcf.records import COLUMNS, attributes, lines_of
from avp.genome.vcf.spans import FORMAT, Lines
from avp.knowledge.allele_keys import find_keys
from avp.records.case import Case
from avp.records.genome import Person
from avp.report.own_alleles import OwnAlleles
from avp.report.vcf_header import merged_header

_WORD = re.compile(r"[\w.+-]+")
_END = re.compile(r"(?:^|;)END=(\d+)")


class Row(NamedTuple):
    site: list[str]  # CHROM to INFO
    format: str
    calls: dict[str, str]  # by person

    @property
    def pos(self) -> int:
        return int(self.site[1]) if self.site[1].isdecimal() else 0

    @property
    def end(self) -> int | None:
        return int(found[1]) if (found := _END.search(self.site[7])) else None


class Source:
    """One file's part in the family."""

    def __init__(self, path: Path, family: Sequence[Person], structural: bool = False) -> None:
        self.vcf = open_variants(path)
        samples, names = self.vcf.header.samples, [person.name for person in family]
        if len(samples) == 1 and samples[0] not in names:  # named SAMPLE, or by a CNV caller
            stem = path.name.partition(".")[0]
            samples = [names[0]] if structural else [stem] if stem in names else samples
        self.columns = {name: 9 + number for number, name in enumerate(samples) if name in names}
        self.strangers = set(samples).difference(names)
        self.renamed: dict[str, str] = {}  # INFO keys that another file uses for something else

    def header(self) -> list[str]:
        """Less ##SAMPLE and ##PEDIGREE lines, and command lines, that name other people."""
        definitions = ("##fileformat", "##INFO", "##FORMAT", "##FILTER", "##ALT", "##contig")
        return [line for line in self.vcf.header.lines if line.startswith(definitions) or not self._names_others(line)]

    def rows(self) -> Iterator[Row]:
        """Of a file that holds other people too, only the alleles that someone of the family carries."""
        own_alleles = OwnAlleles(self.vcf) if self.strangers else None
        for block in self.vcf.blocks():
            yield from self.rows_in(block, own_alleles)

    @property
    def is_kept_whole(self) -> bool:
        """Whether its records come out as they stand, with every column."""
        columns = 9 + len(self.columns) if self.columns else 8
        return not self.strangers and not self.renamed and columns == self.vcf.header.columns

    def rows_in(self, block: bytes, own_alleles: OwnAlleles | None = None) -> Iterator[Row]:
        last = max(self.columns.values(), default=8) + 1
        for line in lines_of(block):
            cells = line.split("\t", last)
            calls = {name: cells[at] for name, at in self.columns.items() if at < len(cells)}
            row = Row(cells[:8], cells[8] if calls else "", calls)
            if len(cells) < 8:
                raise self.vcf.error(line, "the record is cut short. Copy or export the file again.")
            if self.strangers and not any(_carries(row.format, call) for call in calls.values()):
                continue
            if own_alleles:
                own_alleles.narrow(line, row.site, row.format, calls)
            if self.strangers or self.renamed:
                row.site[7] = ";".join(filter(None, map(self._info_item, row.site[7].split(";")))) or "."
            yield row

    def _info_item(self, item: str) -> str:
        key, equals, value = item.partition("=")
        definition = self.vcf.header.info.get(key)
        if not (definition and "|" in definition.description) and self._names_others(value):
            return ""  # as slivar and GATK list the samples in which a variant is de novo
        return self.renamed.get(key, key) + equals + value

    def _names_others(self, text: str) -> bool:
        if not self.strangers:
            return False
        words = _WORD.findall(text)
        found = self.strangers.intersection([*words, *(word.partition(".")[0] for word in words)])
        return not all(map(str.isdecimal, found))  # a sample named 2 is not every count of 2


def _carries(keys: str, call: str) -> bool:
    values = dict(zip(keys.split(":"), call.split(":"), strict=False))
    if "GT" not in values and "CN" not in values:
        return bool(call.strip(".:"))
    return bool(values.get("GT", "").strip("0./|")) or values.get("CN", ".") not in (".", "2")


class FamilyVcf:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self.samples = list(dict.fromkeys(name for source in sources for name in source.columns))
        self.header, renamed = merged_header([source.header() for source in sources])
        for source, keys in zip(sources, renamed, strict=True):
            source.renamed = keys
        self.columns = "\t".join([*COLUMNS, *(["FORMAT", *self.samples] if self.samples else [])])

    def line(self, row: Row) -> str:
        if not self.samples:
            return "\t".join(row.site) + "\n"
        return "\t".join([*row.site, row.format or "GT", *[row.calls.get(name, ".") for name in self.samples]]) + "\n"

    def rows_or_text(self, positions: np.ndarray, word: bytes) -> Iterator[Row | bytes]:
        """`rows`, but those that are at none of the sorted positions and lack the word may come as finished text."""
        source, *others = self.sources
        if others or not source.is_kept_whole:
            yield from self.rows()
            return
        for block, edges in source.vcf.map_blocks(lambda block: (block, _to_parse(block, source, positions, word))):
            for number, (start, end) in enumerate(itertools.pairwise([0, *edges, len(block)])):
                yield from source.rows_in(block[start:end]) if number % 2 else [block[start:end]]

    def rows(self) -> Iterator[Row]:
        """In the first file's order. The others may order and spell their chromosomes differently."""
        first, *others = self.sources
        if not others:
            yield from first.rows()
            return
        declared = (attributes(line).get("ID", "") for line in self.header if line.startswith("##contig"))
        spellings = {chromosome(name): name for name in declared}
        with tempfile.TemporaryDirectory(prefix="avp-") as folder:
            waiting = _ByChromosome(Path(folder), itertools.chain.from_iterable(source.rows() for source in others))
            for name, rows in itertools.groupby(first.rows(), key=lambda row: row.site[0]):
                added = waiting.take(chromosome(name), name)
                yield from _joined(heapq.merge(rows, added, key=lambda row: row.pos))
            for chrom in list(waiting.files):
                yield from _joined(waiting.take(chrom, spellings.get(chrom)))


def _to_parse(block: bytes, source: Source, positions: np.ndarray, word: bytes) -> list[int]:
    """Where each run of lines that can't just be copied starts and ends."""
    if word in block or not block.isascii() or not (lines := Lines(block, source.vcf.header.columns)).regular:
        return [0, len(block)]
    found = lines.positions()
    chosen = find_keys(positions, found)[1] | (found < 0) | (lines.bytes[lines.starts] == ord("#"))
    if source.columns:
        chosen |= lines.column(FORMAT).start == lines.column(FORMAT).end
    return np.append(lines.starts, len(block))[np.diff(chosen, prepend=False, append=False)].tolist()


class _ByChromosome:
    """Rows put aside on disk, since a relative's genome is too large to hold."""

    def __init__(self, folder: Path, rows: Iterable[Row]) -> None:
        self.files: dict[str, Path] = {}
        for name, group in itertools.groupby(rows, key=lambda row: row.site[0]):
            path = self.files.setdefault(chromosome(name), folder / str(len(self.files)))
            with path.open("a", encoding="utf-8", newline="\n") as stream:
                for row in group:
                    stream.write("\t".join([*row.site, row.format, *itertools.chain(*row.calls.items())]) + "\n")

    def take(self, chrom: str, spelling: str | None) -> list[Row]:
        rows = []
        if path := self.files.pop(chrom, None):
            with path.open(encoding="utf-8", newline="\n") as stream:
                for line in stream:
                    cells = line[:-1].split("\t")
                    calls = dict(zip(cells[9::2], cells[10::2], strict=True))
                    rows.append(Row([spelling or cells[0], *cells[1:8]], cells[8], calls))
        return sorted(rows, key=lambda row: row.pos)


def _joined(rows: Iterable[Row]) -> Iterator[Row]:
    """Several people's records of the same alleles become one, with the first one's QUAL, FILTER and INFO."""
    for _, here in itertools.groupby(rows, key=lambda row: row.pos):
        joined: list[Row] = []
        for row in here:
            at = next((at for at, other in enumerate(joined) if _same_variant(row, other)), None)
            if at is None:
                joined.append(row)
            else:
                joined[at] = _with_calls(joined[at], row)
        yield from joined


def _same_variant(one: Row, other: Row) -> bool:
    apart = bool(one.calls and other.calls) and one.calls.keys().isdisjoint(other.calls)
    return apart and one.site[3:5] == other.site[3:5] and one.end == other.end


def _with_calls(first: Row, second: Row) -> Row:
    keys = sorted(dict.fromkeys(f"{first.format}:{second.format}".split(":")), key=lambda key: key != "GT")
    calls = {}
    for row in (first, second):
        for name, call in row.calls.items():
            values = dict(zip(row.format.split(":"), call.split(":"), strict=False))
            calls[name] = ":".join(values.get(key, ".") for key in keys)
    return Row(first.site, ":".join(keys), calls)


def family_only(case: Case, family: Sequence[Person], folder: Path) -> Case:
    """The case with copies in `folder`, cut down to the family, of those files that hold other people too.

    A copy has its file's name, with one more ending.
    """

    def narrowed(path: Path, structural: bool = False) -> Path | None:
        source = Source(path, family, structural)
        if not source.strangers:
            return path
        if not source.columns:
            return None
        vcf = FamilyVcf([source])
        with atomic_path(copy := folder / f"{path.name}.family") as draft, draft.open("w", encoding="utf-8") as stream:
            stream.writelines(f"{line}\n" for line in [*vcf.header, vcf.columns])
            stream.writelines(map(vcf.line, vcf.rows()))
        return copy

    return dataclasses.replace(
        case,
        vcf=tuple(filter(None, map(narrowed, case.vcf))),
        sv=case.sv and narrowed(case.sv, structural=True),
        ped=case.ped and _own_pedigree(case.ped, family[0].name, folder / f"{case.ped.name}.family"),
    )


def _own_pedigree(path: Path, proband: str, copy: Path) -> Path:
    families = read_pedigree(path)
    if len(families) == 1:
        return path
    sexes, states = {"male": "1", "female": "2", None: "0"}, {False: "1", True: "2", None: "0"}
    lines = [
        "\t".join([name, p.name, p.father or "0", p.mother or "0", sexes[p.sex], states[p.affected]]) + "\n"
        for name, people in families.items()
        if proband in people or proband.removeprefix(f"{name}_") in people
        for p in people.values()
    ]
    write_text(copy, "".join(lines))
    return copy
