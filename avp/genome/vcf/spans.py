"""A block of VCF lines cut into fields with numpy, without making a Python object for each."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from avp.genome.vcf.bars import Bars, pieces
from avp.genome.vcf.words import PADDING, WORD, first_words, starts_with, words_of

TAB, NEWLINE, COMMA, DOT, SEMICOLON, EQUALS, ZERO = b"\t\n,.;=0"
CHROM, POS, ID, REF, ALT, QUAL, FILTER, INFO, FORMAT = range(9)
LONGEST_COMPARED = 3 * WORD
FEW_SPANS = 200  # are cut out in less time than it takes to find the repeats among them
_TENS = np.array([float(10**power) for power in range(10)])


class Spans(NamedTuple):
    """Pieces of a block's text, and the line of each."""

    line: np.ndarray
    start: np.ndarray
    end: np.ndarray

    def where(self, chosen: np.ndarray) -> Spans:
        at = chosen.nonzero()[0]
        return self if len(at) == len(chosen) else Spans(self.line.take(at), self.start.take(at), self.end.take(at))


NO_SPANS = Spans(*np.zeros((3, 0), np.int64))


class Lines:
    """`regular` is False if a line has a control byte or another number of columns; nothing else may be asked then."""

    def __init__(self, block: bytes, columns: int) -> None:
        self.text = b"".join((block, PADDING))  # unlike +, this lets other threads run
        self.bytes = np.frombuffer(self.text, np.uint8)
        self.words = words_of(self.text)
        self._marks = _marks(self.bytes[: len(block)])
        self._kinds = self.bytes.take(self._marks)
        tabs = (self._kinds <= NEWLINE).nonzero()[0]  # among the marks
        self.regular = _is_grid(self._kinds, tabs, columns)
        if self.regular:
            self._tabs = tabs.reshape(-1, columns)
            self.count = len(self._tabs)
            self._lines = np.arange(self.count)
            self._edges = self._marks.take(self._tabs).T.copy()  # where each column ends, on each line
            self.ends = self._edges[-1] + 1
            self.starts = np.concatenate(([0], self.ends[:-1]))
            self._by_initial: dict[int, np.ndarray] = {}  # the borders that each letter follows
            self._columns = {CHROM: Spans(self._lines, self.starts, self._edges[CHROM])}

    def column(self, index: int) -> Spans:
        if index not in self._columns:
            self._columns[index] = Spans(self._lines, self._edges[index - 1] + 1, self._edges[index])
        return self._columns[index]

    def lines(self, chosen: np.ndarray) -> bytes:
        """Neighbours are cut out as one."""
        edges = np.concatenate((chosen[:1], chosen[1:] != chosen[:-1], chosen[-1:])).nonzero()[0]
        return b"".join(self.texts(Spans(edges[::2], self.starts[edges[::2]], self.ends[edges[1::2] - 1])))

    def texts(self, spans: Spans) -> list[bytes]:
        text = self.text
        return [text[start:end] for start, end in zip(spans.start.tolist(), spans.end.tolist(), strict=True)]

    def having(self, lines: np.ndarray) -> np.ndarray:
        """The given line numbers as a mask over all lines."""
        mask = np.zeros(self.count, bool)
        mask[lines] = True
        return mask

    def filled(self, spans: Spans) -> Spans:
        """The spans that are neither empty nor a dot."""
        if not len((spans := spans.where(spans.start < spans.end)).line):
            return spans
        return spans.where((spans.end - spans.start > 1) | (self.bytes.take(spans.start) != DOT))

    def any(self, spans: Spans, test: Callable[[str], object]) -> np.ndarray:
        """The lines with a span that passes the test."""
        return self.having(spans.line[self.map(spans, test, bool)] if len(spans.line) else spans.line)

    def map(self, spans: Spans, function: Callable[[str], object], kind: type) -> np.ndarray:
        """The function of each span's text. It sees each distinct text once."""
        changes = self.changes(spans) if len(spans.line) > FEW_SPANS else None
        texts = self.texts(spans if changes is None else spans.where(changes))
        results = {text: function(text.decode(errors="replace")) for text in set(texts)}
        values: np.ndarray = np.fromiter(map(results.__getitem__, texts), kind, len(texts))
        if changes is None:
            return values
        edges = np.concatenate((changes.nonzero()[0], [len(changes)]))
        return values.repeat(edges[1:] - edges[:-1])

    def changes(self, spans: Spans) -> np.ndarray:
        """The spans whose text may not be that of the one before."""
        length = spans.end - spans.start
        changes = length >= LONGEST_COMPARED
        changes[0] = True
        for words in first_words(self.words, spans.start, length, LONGEST_COMPARED):
            changes[1:] |= words[1:] != words[:-1]
        return changes

    def characters(self, spans: Spans, count: int) -> list[np.ndarray]:
        """The first bytes from each span's start, whether or not they are within it: one array for each."""
        return [self.bytes[offset:].take(spans.start) for offset in range(count)]

    def positions(self) -> np.ndarray:
        return self.integers(self.column(POS))

    def integers(self, spans: Spans) -> np.ndarray:
        """Each span's number, or -1 where it isn't one to nine digits."""
        length = spans.end - spans.start
        nine = length == 9
        ninth = (self.bytes.take(spans.start) - np.uint8(ZERO)) * nine
        rest = length - nine
        # The last eight digits are the bytes of one word. They are added up in twos, fours and eights.
        digits = (self.words[spans.start + nine] ^ 0x3030303030303030) << (64 - 8 * rest).view(np.uint64)
        invalid = ((digits + 0x7676767676767676) | digits) & 0x8080808080808080 != 0
        digits = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF
        digits = (digits * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF
        values = (digits * (10_000 << 32 | 1) >> 32).view(np.int64) + ninth.astype(np.int64) * 10**8
        values[invalid | (ninth > 9) | (rest < 1) | (rest > 8)] = -1
        return values

    def fractions(self, spans: Spans) -> np.ndarray:
        """Each span's number, exactly as `float` reads it, or infinity where it isn't a plain one from 0 to 1."""
        line, start, end = spans
        zero, dot = self.characters(spans, 2)
        decimals = self.integers(Spans(line, after := start + 2, end))
        values = decimals / _TENS.take(end - after, mode="clip")
        if len(others := ((decimals < 0) | (zero != ZERO) | (dot != DOT)).nonzero()[0]):
            values[others] = list(map(_fraction, self.texts(Spans(others, start[others], end[others]))))
        return values

    @cached_property
    def _borders(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The marks on either side of INFO's items, the place after each, and the letter there."""
        is_border = self._kinds == SEMICOLON
        is_border[self._tabs[:, FILTER]] = is_border[self._tabs[:, INFO]] = True
        borders = is_border.nonzero()[0]
        starts = self._marks.take(borders) + 1
        return borders, starts, self.bytes.take(starts)

    def _items(self, key: str) -> tuple[Spans, np.ndarray]:
        """Every KEY=value or bare KEY in INFO, and the border before each."""
        name, (_, starts, initials) = key.encode(), self._borders
        if (items := self._by_initial.get(name[0])) is None:
            items = self._by_initial[name[0]] = (initials == name[0]).nonzero()[0]
        for offset in range(0, len(name), WORD):
            if len(items):
                items = items[starts_with(self.words[offset:][starts.take(items)], name[offset : offset + WORD])]
        if not len(items):
            return NO_SPANS, items
        start, first, last = starts.take(items), self._edges[FILTER], self._edges[INFO]
        if len(items) == self.count and ((first < start) & (start < last)).all():
            line = self._lines
        else:
            line = last[:-1].searchsorted(start)
            inside = ((first.take(line) < start) & (start < last.take(line))).nonzero()[0]
            items, line, start = items.take(inside), line.take(inside), start.take(inside)
        after, end = start + len(name), starts[1:].take(items) - 1
        whole = (after == end) | (self.bytes.take(after) == EQUALS)
        return Spans(line, np.minimum(after + 1, end), end).where(whole), items[whole]

    def values(self, key: str) -> Spans:
        return self._items(key)[0]

    @cached_property
    def _bars(self) -> Bars:
        return Bars(self.bytes)

    def entries(self, key: str) -> EntrySpans:
        """The comma-separated entries of an annotation such as CSQ."""
        (line, start, _), items = self._items(key)
        borders = self._borders[0]
        first = borders.take(items)
        count = borders[1:].take(items) - first  # only commas are marked within an item
        heads, before = count.cumsum() - count, ranges(first, count)
        starts = self._marks.take(before) + 1
        starts[heads] = start
        return EntrySpans(Spans(line.repeat(count), starts, self._marks[1:].take(before)), heads, count, self._bars)


class EntrySpans:
    """`heads` are the first entry of each annotation, and `counts` its number of entries."""

    def __init__(self, entries: Spans, heads: np.ndarray, counts: np.ndarray, bars: Bars) -> None:
        (self.line, self._start, self._end), self.heads, self.counts = entries, heads, counts
        self._bars, self._first_bar, self._next_bar = bars, bars.before(self._start), bars.before(self._end)

    @property
    def head(self) -> np.ndarray:
        """For each entry, the first of its annotation."""
        return self.heads.repeat(self.counts)

    def of(self, annotations: np.ndarray) -> np.ndarray:
        """The entries of the chosen annotations."""
        at = annotations.nonzero()[0]
        return at if len(self.heads) == len(self.line) else ranges(self.heads.take(at), self.counts.take(at))

    def widths(self) -> np.ndarray:
        """The number of columns in each entry."""
        return self._next_bar - self._first_bar + 1

    def reach(self, index: int, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Whether each has anything in this column (not the first) or a later one. Many end in a row of bars."""
        opening = self._first_bar[chosen] + (index - 1)
        if_all_bars = self._end[chosen] - np.maximum(self._next_bar[chosen] - opening, 0)  # where that bar then stands
        return self._bars.before(if_all_bars) > opening

    def column(self, index: int, chosen: np.ndarray | slice = slice(None)) -> Spans:
        """A column of the chosen entries; empty where an entry is too short."""
        start = self.starts(index, chosen)
        end = self._bars.following(start, self._first_bar[chosen] + index)
        return Spans(self.line[chosen], start, np.minimum(end, self._end[chosen]))

    def starts(self, index: int, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Where the column's cells start."""
        if not index:
            return self._start[chosen]
        return np.minimum(self._bars.places(self._first_bar[chosen] + (index - 1)) + 1, self._end[chosen])


def _marks(text: np.ndarray) -> np.ndarray:
    """The places of the tabs, newlines, other control characters, commas and semicolons."""
    return np.concatenate(
        [((piece <= NEWLINE) | (piece == COMMA) | (piece == SEMICOLON)).nonzero()[0] + at for at, piece in pieces(text)]
    )


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The numbers of each range, one range after the other."""
    shifts = (starts + lengths - lengths.cumsum()).repeat(lengths)
    return shifts + np.arange(len(shifts))


def byte_table(characters: bytes) -> np.ndarray:
    """For each byte, whether it is one of these."""
    table = np.zeros(256, bool)
    table[list(characters)] = True
    return table


def _fraction(text: bytes) -> float:
    try:
        value = float(text)
    except ValueError:
        return np.inf
    return value if 0 <= value <= 1 else np.inf


def _is_grid(text: np.ndarray, separators: np.ndarray, columns: int) -> bool:
    """Whether, of the text's control characters, each row of `columns` ends in a newline, and all others are tabs."""
    lines, spare = divmod(len(separators), columns)
    if spare or not lines or np.count_nonzero(text == TAB) != len(separators) - lines:
        return False
    return bool((text.take(separators[columns - 1 :: columns]) == NEWLINE).all())


def cut_columns(block: bytes, columns: int, kept: list[int]) -> bytes | None:
    """The lines with only the fixed columns and the kept samples; None if they aren't regular."""
    body = np.frombuffer(block, np.uint8)
    places = np.flatnonzero(body <= NEWLINE)
    if not _is_grid(body, places, columns):
        return None
    grid = places.reshape(-1, columns)
    starts = [np.append(0, grid[:-1, -1] + 1), *(grid[:, column - 1] + 1 for column in kept)]
    ends = [grid[:, column] for column in (FORMAT, *kept)]
    cells = [
        [block[a:b] for a, b in zip(s.tolist(), e.tolist(), strict=True)] for s, e in zip(starts, ends, strict=True)
    ]
    return b"\n".join(map(b"\t".join, zip(*cells, strict=True))) + b"\n"
