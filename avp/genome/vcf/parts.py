"""A long file as parts that can be read apart: plain text anywhere, and BGZF where one of its gzip members starts."""

from __future__ import annotations

import io
import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from isal import igzip

from avp.genome.limits import LIMITS
from avp.genome.vcf.streams import BGZF_END, GZIP, blocks_of, reading

PART_BYTES = 1 << 20  # of BGZF
EXPANSION = 8  # about how many times as long its text is
LONGEST_MEMBER = 1 << 16
MEMBER_START = BGZF_END[:16]


class Part(NamedTuple):
    """Its lines are those that follow a newline within it. The first part has the first line, too."""

    path: Path
    start: int
    end: int
    compressed: bool

    def blocks(self, name: object) -> Iterator[bytes]:
        longest = LIMITS.get().line_bytes + 1  # a line that this cuts is refused, here or in an earlier part
        with reading(name), open(self.path, "rb") as raw:
            raw.seek(self.start)
            own = raw.read(self.end - self.start)
            last_line = self._text(raw).readline(longest)
            # As one more gzip member, the rest of the last line is read in one stream with the part's own.
            text = self._text(io.BytesIO(own + (igzip.compress(last_line, 0) if self.compressed else last_line)))
            if self.start:
                text.readline(longest)
            yield from blocks_of(text, name)

    def _text(self, raw: IO[bytes]) -> IO[bytes]:
        return igzip.open(raw, "rb") if self.compressed else raw


def parts_of(path: Path, name: object, header_bytes: int) -> list[Part]:
    """The first holds the whole header. Gzip that isn't BGZF is one part."""
    with reading(name), open(path, "rb") as raw:
        size, compressed = os.fstat(raw.fileno()).st_size, raw.read(len(GZIP)) == GZIP
        step = PART_BYTES if compressed else PART_BYTES * EXPANSION
        starts = set(range(2 * header_bytes + step, size, step))  # twice, for line endings that were two bytes
        if compressed:
            is_bgzf = os.pread(raw.fileno(), len(MEMBER_START), 0) == MEMBER_START
            found = ((at, os.pread(raw.fileno(), LONGEST_MEMBER, at).find(MEMBER_START)) for at in starts if is_bgzf)
            starts = {at + offset for at, offset in found if offset >= 0}
    return [Part(path, *span, compressed) for span in itertools.pairwise([0, *sorted(starts), size])]
