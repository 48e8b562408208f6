"""Many records of a VCF, parsed column by column."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from avp.genome.sites import CODES, chromosome
from avp.genome.vcf import spans
from avp.genome.vcf.calls import read_call
from avp.genome.vcf.file import VcfFile
from avp.genome.vcf.records import (
    NO_ALLELE,
    REPEAT_KEYS,
    Record,
    alternates,
    call_quality,
    failed_filter,
    is_structural,
    is_symbolic,
    legible,
    lines_of,
    positions,
)
from avp.genome.vcf.texts import Texts
from avp.records.genome import Call

MOST_BYTES = 4 << 20  # of the lines of alleles that are read together


class Records:
    """Each array has an item for each record."""

    def __init__(self, vcf: VcfFile, lines: spans.Lines) -> None:
        self.vcf, self.lines = vcf, lines
        chrom, ref, alt = map(self.column, (spans.CHROM, spans.REF, spans.ALT))
        numbers = positions(self.column(spans.POS).strings())
        if numbers is None or not chrom.lengths.all():
            list(map(self.parsed, range(lines.count)))  # names the first bad line
        self.chrom, self.pos = chrom.map(chromosome), np.array(numbers)
        self.place = (chrom.map(lambda name: CODES.get(chromosome(name), 0), int) << 32) + self.pos
        self.ref, self.ref_length = ref.map(str.upper), ref.map(len, int)
        self.allele_count = alt.map(lambda text: text.count(",") + 1, int)
        self.symbolic = alt.map(lambda text: any(map(is_symbolic, alternates(text))), bool)
        self.alts, self.first_alt = alt.map(alternates), alt.map(lambda text: alternates(text)[0])

    def column(self, index: int) -> Texts:
        return self.texts(self.lines.column(index))

    def texts(self, pieces: spans.Spans) -> Texts:
        return Texts(self.lines.text, pieces.start, pieces.end)

    @cached_property
    def _whole(self) -> Texts:
        return Texts(self.lines.text, self.lines.starts, self.lines.ends - 1)

    def line(self, record: int) -> str:
        return self._whole[record]

    def parsed(self, record: int) -> Record:
        return self.vcf.parse(self.line(record))


def first_alleles(vcf: VcfFile, block: bytes) -> Alleles | None:
    """The first ALT allele of each of a block's records. None if it has no record."""
    lines = vcf.table(block)
    if not lines or (lines.bytes[lines.starts] <= ord("#")).any():  # a comment or a blank line can have all the tabs
        if not (records := lines_of(block)):
            return None
        lines = vcf.table(legible("\n".join([*records, ""])).encode())
    assert lines
    return Alleles(Records(vcf, lines), np.arange(lines.count), np.ones(lines.count, int))


class Alleles:
    """Some ALT alleles of the records. Each array has an item for each, and `number` counts from 1 along ALT."""

    def __init__(self, records: Records, record: np.ndarray, number: np.ndarray) -> None:
        self.records, self.record, self.number = records, record, number

    def __len__(self) -> int:
        return len(self.record)

    def at(self, chosen: np.ndarray) -> Alleles:
        """By their places, or by a mask."""
        return Alleles(self.records, self.record[chosen], self.number[chosen])

    def with_others(self) -> Alleles:
        """Every allele of the records whose first alleles these are."""
        counts = self.records.allele_count[self.record]
        return Alleles(self.records, np.repeat(self.record, counts), spans.ranges(self.number, counts))

    def batches(self) -> Iterator[Alleles]:
        """Each allele may get a copy of its record's annotation, so a long record's many are taken a few at a time."""
        lines = self.records.lines
        batch = (lines.ends - lines.starts)[self.record].cumsum() // MOST_BYTES
        return map(self.at, np.split(np.arange(len(self)), np.flatnonzero(batch[1:] != batch[:-1]) + 1))

    @cached_property
    def among_several(self) -> np.ndarray:
        return self.records.allele_count[self.record] > 1

    @cached_property
    def alt(self) -> np.ndarray:
        alt = self.records.first_alt[self.record]
        for place in np.flatnonzero(self.number > 1).tolist():
            alt[place] = self.alts(place)[self.number[place] - 1]
        return alt

    @cached_property
    def shift(self) -> np.ndarray:
        """How much longer each is than REF."""
        return np.fromiter(map(len, self.alt.tolist()), int, len(self)) - self.records.ref_length[self.record]

    @cached_property
    def real(self) -> np.ndarray:
        """All but the placeholders, such as <NON_REF>."""
        return ~np.fromiter(map(NO_ALLELE.__contains__, self.alt.tolist()), bool, len(self))

    def alts(self, place: int) -> list[str]:
        return self.records.alts[self.record[place]]

    def site(self, place: int) -> tuple[str, int, str, str]:
        records, record = self.records, self.record[place]
        return records.chrom[record], records.pos.item(record), records.ref[record], self.alt[place]

    def sites(self) -> list[list]:
        """The chromosomes, the positions, the REFs and the ALTs."""
        records, record = self.records, self.record
        return [each.tolist() for each in (records.chrom[record], records.pos[record], records.ref[record], self.alt)]

    def parsed(self, place: int) -> Record:
        return self.records.parsed(self.record[place])

    def column(self, index: int) -> Texts:
        return self.records.column(index).at(self.record)

    @cached_property
    def formats(self) -> Texts:
        return self.column(spans.FORMAT)

    def qualities(self) -> list[float | None]:
        return list(map(call_quality, self.column(spans.QUAL).strings()))

    def failed_filters(self) -> list[str]:
        return self.column(spans.FILTER).map(failed_filter).tolist()

    def last_of(self, lines: np.ndarray) -> np.ndarray:
        """For items that lie on these lines, the place of the last on each allele's record, or -1."""
        places = np.full(self.records.lines.count, -1)
        np.maximum.at(places, lines, np.arange(len(lines)))
        return places[self.record]

    def values(self, key: str) -> Texts:
        """Each one's value of an INFO key, or ""."""
        found = self.records.lines.values(key)
        return self.records.texts(found).at(self.last_of(found.line))

    def having(self, *keys: str) -> np.ndarray:
        """Those whose INFO has one of the keys, with or without a value."""
        return self.last_of(np.concatenate([self.records.lines.values(key).line for key in keys])) >= 0

    def structural(self) -> np.ndarray:
        found = self.records.symbolic[self.record] | self.having("SVTYPE", *REPEAT_KEYS)
        found[found] = [is_structural(self.parsed(place)) for place in np.flatnonzero(found).tolist()]
        return found

    def calls(self, sample: int) -> list[Call]:
        keys, texts = self.formats.map(str).tolist(), self.column(spans.FORMAT + 1 + sample).strings()
        numbers, counts = self.number.tolist(), self.records.allele_count[self.record].tolist()
        try:
            return list(map(read_call, keys, texts, numbers, counts))
        except ValueError:
            for record, number in zip(self.record, numbers, strict=True):  # names the first bad line
                self.records.vcf.call(self.records.line(record), self.records.parsed(record), sample, number)
            raise
