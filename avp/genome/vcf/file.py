"""A VCF's header and records."""

from __future__ import annotations

import collections
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from avp.genome.sites import chromosome
from avp.genome.vcf.calls import read_call
from avp.genome.vcf.parts import Part, parts_of
from avp.genome.vcf.records import (
    COLUMNS,
    ILLEGIBLE,
    Definition,
    Header,
    Record,
    alternates,
    attributes,
    call_quality,
    failed_filter,
    legible,
    lines_of,
    positions,
)
from avp.genome.vcf.spans import Lines, cut_columns
from avp.genome.vcf.streams import (
    BLOCK,
    OTHER_FORMATS,
    bcf_blocks,
    check_total,
    file_blocks,
    line_blocks,
    open_bytes,
)
from avp.genome.vcf.workers import Result, in_processes, in_threads, processes_allowed
from avp.records.errors import InputError, LimitError
from avp.records.genome import Call

HEADER_BYTES = 64 << 20
MANY_SAMPLES = 12
FEW_PARTS = 8  # are read in less time than forking saves
_GENOTYPE = re.compile(r"[\d.]+[/|][\d.]+(:|$)")


class VcfFile:
    """A VCF or BCF, or else the VCF lines that `lines()` returns.

    `convert` is given a file and its first bytes, and returns its VCF lines if it knows the format.
    """

    header: Header

    def __init__(
        self,
        path: Path | str,
        lines: Callable[[], Iterable[str]] | None = None,
        convert: Callable[[Path, bytes], Iterable[str] | None] = lambda path, start: None,
    ) -> None:
        self._convert = convert
        self.path = path
        self.warnings: set[str] = set()
        self._bcf = self._divisible = False
        self._cut: Callable[[bytes], bytes] | None = None
        self._open: Callable[[], Iterator[bytes]] = (lambda: line_blocks(lines())) if lines else self._opener()
        self._start()

    def _opener(self) -> Callable[[], Iterator[bytes]]:
        path = self._file = Path(self.path)
        if path.is_fifo() or path.is_char_device() or path.is_socket():
            path = self._file = self._spooled(path)
        with open_bytes(path, self.path) as stream:
            start = stream.read(64).removeprefix(b"\xef\xbb\xbf").lstrip()
        for magic, what in OTHER_FORMATS.items():
            if start.startswith(magic):
                raise InputError(f"{self.path}: this is {what}.")
        if start.startswith(b"BCF\x02"):
            self._bcf = True
            return partial(bcf_blocks, path, self.path)
        if self._convert(path, start) is not None:
            return lambda: line_blocks(self._convert(path, start) or ())
        self._divisible = True
        return partial(file_blocks, path, self.path)

    def _spooled(self, pipe: Path) -> Path:
        """A pipe can be read only once, so it is copied to a file that goes when this object does."""
        import tempfile
        import weakref

        spool = tempfile.NamedTemporaryFile(prefix="avp-")  # noqa: SIM115
        weakref.finalize(self, spool.close)  # also as the process ends, when no garbage is collected
        spool.writelines(file_blocks(pipe, pipe))
        spool.flush()
        return Path(spool.name)

    def _start(self) -> None:
        blocks = self._body(self._open(), first=True)
        self.head = next(blocks, b"")  # the first records
        self._small = len(self.head) < BLOCK * 0.9 and next(blocks, None) is None

    def narrow(self, samples: Sequence[str]) -> None:
        """Say which samples are needed, so that a cohort's others aren't decoded. `header.samples` may shrink."""
        if not samples or len(self.header.samples) < max(MANY_SAMPLES, 2 * len(samples)):
            return
        if len(samples) == 1:  # it must not look like one person's file, where a variant without a call is theirs
            samples = [*samples, next(name for name in self.header.samples if name not in samples)]
        if self._bcf:
            self._open = partial(bcf_blocks, self._file, self.path, samples)
            self._start()
            return
        kept = [9 + self.header.samples.index(name) for name in samples]
        self._cut = partial(self._with_columns, self.header.columns, kept)
        self.header = Header(self.header.lines, list(samples), self.header.info, 9 + len(samples))
        self.head = self._cut(self.head)

    def _with_columns(self, columns: int, kept: list[int], block: bytes) -> bytes:
        if (cut := cut_columns(block, columns, kept)) is not None:
            return cut
        rows = (self._mended(line.split("\t"), line, columns) for line in lines_of(block))
        return "".join("\t".join(row[:9] + [row[i] for i in kept]) + "\n" for row in rows).encode()

    def blocks(self) -> Iterator[bytes]:
        """The records' text, in blocks that end with a newline."""
        return self.map_blocks(lambda block: block)

    def map_blocks(self, work: Callable[[bytes], Result]) -> Iterator[Result]:
        """The work's result on each of `blocks()`, in order. It may run in several threads."""
        if self._small:
            return map(work, [self.head] * bool(self.head))
        cut = self._cut
        return in_threads(self._body(self._open()), lambda block: work(cut(block) if cut else block))

    def scan_blocks(self, work: Callable[[bytes], Result]) -> Iterator[Result]:
        """The same for long work with a short result. It may run in other processes: see `in_processes`."""
        count = processes_allowed() if self._divisible and not self._small else 1
        if count < 2 or len(parts := parts_of(self._file, self.path, self._header_bytes)) < FEW_PARTS:
            yield from self.map_blocks(work)
            return
        total = 0
        for results, size, warnings in in_processes(parts, partial(self._scan_part, work), count):
            check_total(total := total + size, self.path)
            self.warnings |= warnings
            yield from results

    def _scan_part(self, work: Callable[[bytes], Result], part: Part) -> tuple[list[Result], int, set[str]]:
        results, size = [], 0
        for block in map(self._ended, part.blocks(self.path)) if part.start else self._body(part.blocks(self.path)):
            results.append(work(self._cut(block) if self._cut else block))
            size += len(block)
        return results, size, self.warnings

    def records(self, blocks: Iterable[bytes] | None = None) -> Iterator[Record]:
        for block in self.blocks() if blocks is None else blocks:
            yield from map(self.parse, lines_of(block))

    def _ended(self, block: bytes) -> bytes:
        if not block or block.endswith(b"\n"):
            return block
        self.warnings.add("the last line has no line break. Check that the file isn't cut short.")
        return block + b"\n"

    def _body(self, blocks: Iterator[bytes], first: bool = False) -> Iterator[bytes]:
        lines: list[str] = []
        size, started = 0, False
        for block in map(self._ended, blocks):
            start = 3 * (not size and block.startswith(b"\xef\xbb\xbf"))
            size += len(block)
            while not started and start < len(block):
                end = block.index(b"\n", start) + 1
                line, start = block[start:end].decode(errors="replace").strip(), end
                if line[:6].upper() == "#CHROM":
                    started = True
                    if first:
                        self.header, self._header_bytes = self._header(lines, line), size - len(block) + end
                elif line.startswith("##"):
                    lines.append(line)
                elif line and not line.startswith("#"):
                    raise InputError(
                        f"{self.path}: not a VCF, since no #CHROM line stands before the data. Give a VCF, a BCF, "
                        "Nirvana's JSON or ANNOVAR's multianno table."
                    )
            if not started and size > HEADER_BYTES:
                raise LimitError(f"{self.path}: the header is past the limit of {HEADER_BYTES:,} bytes. Shorten it.")
            if start < len(block):
                yield block[start:]
        if not started:
            cause = "ends before its #CHROM line" if lines else "is empty"
            raise InputError(f"{self.path}: the file {cause}. Copy it again.")

    def _header(self, lines: list[str], last: str) -> Header:
        names = [name.strip() for name in last.split("\t")]
        if [name.upper() for name in names[:9]] not in (COLUMNS, [*COLUMNS, "FORMAT"]):
            raise InputError(
                f"{self.path}: the #CHROM line must hold {' '.join(COLUMNS)} FORMAT and the samples, "
                "with tabs between them. Mend the header."
            )
        if repeated := [name for name, count in collections.Counter(names[9:]).items() if count > 1]:
            raise InputError(f"{self.path}: two samples are named {repeated[0]!r}. Rename one (`bcftools reheader`).")
        info: dict[str, Definition] = {}
        for line in lines:
            if line.startswith("##INFO=") and "ID" in (found := attributes(line)):
                info[found["ID"]] = Definition(
                    found.get("Number", "."), found.get("Description", ""), found.get("Type", "")
                )
        return Header(lines, names[9:], info, len(names))

    def parse(self, line: str) -> Record:
        cells = line.split("\t")
        if len(cells) != self.header.columns:
            cells = self._mended(cells, line, self.header.columns)
        chrom, position, name, ref, alt, score, status, text = cells[:8]
        if not (pos := positions([position])):
            raise self.error(line, f"POS is {position[:20]!r}, not a position. Mend the line.")
        if not chrom:
            raise self.error(line, "CHROM is empty. Mend the line.")
        info = {}
        for item in text.split(";"):
            key, _, value = item.partition("=")
            info[key] = value
        variant = chromosome(chrom), pos[0], name, ref.upper(), alternates(alt)
        keys = cells[8] if len(cells) > 8 else ""
        fields = *variant, call_quality(score), failed_filter(status), info, keys, cells[9:]
        return tuple.__new__(Record, fields)  # half the time of Record(*fields)

    def call(self, line: str, record: Record, sample: int, allele: int) -> Call:
        try:
            return read_call(record.format, record.samples[sample], allele, len(record.alts))
        except ValueError:
            genotype = record.samples[sample].partition(":")[0][:20]
            raise self.error(
                line, f"{self.header.samples[sample]} has {genotype!r}, not a genotype like 0/1. Mend it."
            ) from None

    def table(self, block: bytes) -> Lines | None:
        """The block's records as arrays, less blank lines and spare cells. None if it holds control characters."""
        if not (lines := Lines(block, self.header.columns)).regular:
            rows = (self._mended(line.split("\t"), line, self.header.columns) for line in lines_of(block))
            lines = Lines("".join("\t".join(row) + "\n" for row in rows).encode(), self.header.columns)
        return lines if lines.regular else None

    def _mended(self, cells: list[str], line: str, wanted: int) -> list[str]:
        if wanted == 9 and len(cells) == 8:  # the samples were cut away, and FORMAT was left in the header
            return [*cells, ""]
        if len(cells) >= wanted and not any(cells[wanted:]):
            return cells[:wanted]
        if len(cells) > wanted > 9 and all(map(_GENOTYPE.match, cells[wanted - 1 :])):
            self.warnings.add("records have more samples than the header names. The first were taken as the named.")
            return cells[:wanted]
        raise self.error(
            line,
            f"{len(cells)} tab-separated columns where the header has {wanted}. "
            "The file is cut short or damaged: copy or export it again.",
        )

    def error(self, line: str, cause: str) -> InputError:
        """Lines aren't counted as they are read, so this finds the line again."""
        number, start = 0, legible("\t".join(line.split("\t", 9)[: 9 if self.header.samples else 8]))
        wanted = start.encode()
        for block in self._open():
            if ILLEGIBLE in start:
                block = legible(block.decode(errors="replace")).encode()
            if (at := (b"\n" + block).find(b"\n" + wanted)) >= 0:
                number += block.count(b"\n", 0, at) + 1
                return InputError(f"{self.path}, line {number}: {cause}")
            number += block.count(b"\n")
        return InputError(f"{self.path}, the line that starts {line[:20]!r}: {cause}")
