"""A working file that can be read back one chromosome at a time, whatever order its lines came in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from avp.genome.vcf.streams import BLOCK

Span = tuple[int, int]  # of bytes


class Spool:
    def __init__(self, path: Path, places: dict[str, list[Span]] | None = None) -> None:
        self.path = path
        self.places = {} if places is None else places  # of each chromosome's lines

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    def add(self, chrom: str, lines: bytes, stream: IO[bytes]) -> None:
        """`stream` is the file, open for writing."""
        start = stream.tell()
        end = start + stream.write(lines)
        spans = self.places.setdefault(chrom, [])
        if spans and spans[-1][1] == start:
            start = spans.pop()[0]
        spans.append((start, end))

    def spans(self, chroms: Iterable[str]) -> list[Span]:
        """In the file's order."""
        return sorted(span for chrom in chroms for span in self.places.get(chrom, ()))

    def whole(self) -> list[Span]:
        return [(0, self.size)] if self.size else []

    def shares(self, chroms: Iterable[str], count: int) -> list[Spool]:
        """The lines, by chromosome in the order given, cut into at most `count` runs of about one size."""
        shares: list[Spool] = []
        size, room = self.size // count + 1, 0
        with self.path.open("rb") as stream:
            for chrom in chroms:
                for start, end in self.places.get(chrom, ()):
                    while start < end:
                        if room <= 0:
                            shares.append(Spool(self.path))
                            room = size
                        cut = end if end - start <= room else stream.seek(start + room) + len(stream.readline())
                        shares[-1].places.setdefault(chrom, []).append((start, cut))
                        start, room = cut, room - (cut - start)
        return shares

    def texts(self, spans: Iterable[Span]) -> Iterator[bytes]:
        """In blocks of whole lines."""
        with self.path.open("rb") as stream:
            for start, end in spans:
                stream.seek(start)
                while (left := end - stream.tell()) > 0 and (text := stream.read(min(left, BLOCK))):
                    yield text if text.endswith(b"\n") else text + stream.readline()
