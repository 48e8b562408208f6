"""The records at one position of a large bgzipped VCF.

Its index only leads to the start of 16,384 bases, where gnomAD has thousands of long records. So the index is asked for
the order of the chromosomes, and a position is found by bisecting the compressed file.
"""

from __future__ import annotations

import bisect
import os
import re
import sys
import weakref
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

from isal import isal_zlib

from avp.genome.sites import chromosome
from avp.genome.vcf.streams import DAMAGE, local_path
from avp.records.errors import InputError

Place = tuple[int, int]  # the chromosome's turn in the file, and POS

BEFORE_ALL, AFTER_ALL = (-1, 0), (sys.maxsize, 0)
LARGEST_BLOCK, HEAD = 1 << 16, 18  # bytes of BGZF
FILE_STEP, TEXT_STEP = 1 << 13, 1 << 9  # bytes between the points that are bisected
_FAILURES = (*DAMAGE, OSError, ValueError, KeyError)  # the last for a chromosome that the index doesn't know
_BLOCK_HEAD = re.compile(rb"\x1f\x8b\x08\x04.{6}\x06\x00BC\x02\x00(..)", re.DOTALL)  # ends with the size, less one
_RECORD = re.compile(rb"\n([^#\t\n][^\t\n]*+)\t(\d++)\t")


class IndexedVcf:
    def __init__(self, path: Path) -> None:
        name = local_path(path)
        self._unreadable = InputError(
            f"{path}: not a bgzipped VCF with a current index. Run `bcftools sort -Oz -o sorted.vcf.gz {path}` "
            "and `tabix sorted.vcf.gz`."
        )
        try:
            contigs = _contigs(name)
            self._file = os.open(name, os.O_RDONLY)
        except (OSError, ValueError):
            raise self._unreadable from None
        weakref.finalize(self, os.close, self._file)
        self._size = os.fstat(self._file).st_size
        self._turns = {contig.encode(): turn for turn, contig in enumerate(contigs)}
        self.chromosomes = {chromosome(contig): turn for turn, contig in enumerate(contigs)}
        self._block = lru_cache(32)(partial(_inflated, self._file))
        self._firsts: dict[int, Place] = {}  # of the first record after a point of the file
        self._asked, self._found = BEFORE_ALL, list[str]()
        self._text, self._after, self._before = b"", AFTER_ALL, BEFORE_ALL  # it has all records between these two

    def lines_at(self, chrom: str, pos: int) -> list[str]:
        """`chrom` is one of `chromosomes`."""
        place = self.chromosomes[chrom], pos
        if place == self._asked:  # as for each allele of a position
            return self._found
        try:
            if not self._after < place < self._before:
                self._read_around(place)
            self._asked, self._found = place, list(self._lines(place))
            return self._found
        except _FAILURES:
            raise self._unreadable from None

    def _lines(self, place: Place) -> Iterator[str]:
        text = self._text
        point = bisect.bisect_left(range(0, len(text), TEXT_STEP), place, 1, key=partial(self._first_in, text))
        at = (point - 1) * TEXT_STEP
        while (found := _RECORD.search(text, at)) and (here := self._place(found)) <= place:
            at = text.index(b"\n", found.end())
            if here == place:
                yield text[found.start() + 1 : at].decode().removesuffix("\r")

    def _read_around(self, place: Place) -> None:
        point = bisect.bisect_left(range(0, self._size, FILE_STEP), place, 1, key=self._first_after)
        start = (point - 1) * FILE_STEP
        for text in self._growing(start):
            end = text.rfind(b"\n") + 1
            last = _RECORD.match(text, max(text.rfind(b"\n", 0, max(end - 1, 0)), 0), end)
            if last and (before := self._place(last)) > place:
                break
        else:
            before = AFTER_ALL
        self._text, self._after, self._before = text[:end], self._first_after(start) if start else BEFORE_ALL, before

    def _first_after(self, start: int) -> Place:
        if start not in self._firsts:
            found = next(filter(None, map(_RECORD.search, self._growing(start))), None)
            self._firsts[start] = self._place(found)
        return self._firsts[start]

    def _first_in(self, text: bytes, start: int) -> Place:
        return self._place(_RECORD.search(text, start))

    def _place(self, record: re.Match[bytes] | None) -> Place:
        return (self._turns[record[1]], int(record[2])) if record else AFTER_ALL

    def _growing(self, start: int) -> Iterator[bytes]:
        """The text from the first block at or after `start`, one block longer each time. The last ends its line."""
        if head := _BLOCK_HEAD.search(os.pread(self._file, LARGEST_BLOCK + HEAD, start)):
            start += head.start()
        elif self._size - start <= LARGEST_BLOCK:
            start = self._size
        text = b""
        while start < self._size:
            more, start = self._block(start)
            yield (text := text + more)
        yield text + b"\n"


def _inflated(file: int, start: int) -> tuple[bytes, int]:
    """A block's text, and where the next one starts."""
    if not (head := _BLOCK_HEAD.match(os.pread(file, HEAD, start))):
        raise ValueError("not a BGZF block")
    size = int.from_bytes(head[1], "little") + 1
    return isal_zlib.decompress(os.pread(file, size, start), 16 + isal_zlib.MAX_WBITS, LARGEST_BLOCK), start + size


def _contigs(name: str) -> list[str]:
    """In the file's order. Reading each one's first record also shows that the index is this file's."""
    import pysam  # slow to import

    pysam.set_verbosity(0)
    index = next((name + ending for ending in (".tbi", ".csi") if Path(name + ending).is_file()), None)
    starts = {}
    with pysam.TabixFile(name, index=index, encoding="utf-8") as file:
        for contig in file.contigs:
            before = file.tell()
            if not next(file.fetch(contig), None) and file.tell() != before:  # it led to another chromosome
                raise ValueError("the index is another file's")
            starts[contig] = file.tell()
    return sorted(starts, key=starts.__getitem__)
