"""One field of many records, left in the file's bytes until its values are needed."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from avp.genome.vcf.spans import NEWLINE
from avp.genome.vcf.words import COMPARED, PADDING, first_words, words_of

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # any large odd number: it makes one number of a text's words


class Texts:
    """The pieces of `buffer` from each start to each end. None holds a newline or a zero byte.

    Many alleles or genes may share one long piece, which is then never copied for each.
    """

    def __init__(self, buffer: bytes, start: np.ndarray, end: np.ndarray) -> None:
        self._buffer, self._start, self.lengths = buffer, start, end - start

    @classmethod
    def blank(cls, count: int) -> Texts:
        return cls(PADDING, np.zeros(count, int), np.zeros(count, int))

    def __len__(self) -> int:
        return len(self._start)

    def __getitem__(self, place: int) -> str:
        start = self._start.item(place)
        return self._buffer[start : start + self.lengths.item(place)].decode(errors="replace")

    def at(self, places: np.ndarray) -> Texts:
        """A place of -1 gives ""."""
        if not len(self):
            return Texts.blank(len(places))
        start = self._start.take(places)
        return Texts(self._buffer, start, start + self.lengths.take(places) * (places >= 0))

    def replaced(self, places: Sequence[int] | np.ndarray, texts: Sequence[str]) -> Texts:
        if not texts:
            return self
        numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
        added = "\n".join([*numbers, ""]).encode()
        own, newlines, turn = self._joined
        ends = len(own) + np.flatnonzero(np.frombuffer(added, np.uint8) == NEWLINE)
        start, end = newlines[turn] - self.lengths, newlines[turn].copy()
        chosen = np.fromiter(map(numbers.__getitem__, texts), int, len(texts))
        start[places], end[places] = np.append(len(own), ends + 1)[chosen], ends[chosen]
        return Texts(b"".join([own.data, added, PADDING]), start, end)

    @cached_property
    def _joined(self) -> tuple[np.ndarray, np.ndarray, np.ndarray | slice]:
        """The pieces' bytes with a newline after each, the places of the newlines, and each text's turn among them."""
        start, sizes = self._start, self.lengths + 1
        turn: np.ndarray | slice = slice(None)
        if self.lengths.sum() > len(self._buffer):  # so some are shared
            _, first, turn = np.unique(np.where(self.lengths, start, -1), return_index=True, return_inverse=True)
            start, sizes = start[first], sizes[first]
        ends = sizes.cumsum()
        places = np.repeat(start - ends + sizes, sizes)
        places += np.arange(len(places))
        joined = np.frombuffer(self._buffer, np.uint8).take(places)
        joined[ends - 1] = NEWLINE
        return joined, ends - 1, turn

    def strings(self) -> list[str]:
        joined, _, turn = self._joined
        strings = joined.tobytes().decode(errors="replace").split("\n")[:-1]
        return strings if isinstance(turn, slice) else [strings[each] for each in turn.tolist()]

    def filled(self) -> Iterator[tuple[int, str]]:
        """The texts that aren't empty, each after its place."""
        places = self.lengths.nonzero()[0]
        return zip(places.tolist(), self.at(places).strings() if len(places) else (), strict=True)

    def map(self, function: Callable[[str], Any], kind: type = object) -> np.ndarray:
        """The function of each text. It is called once for equal ones, which then share their result."""
        texts, numbers = self._distinct
        return np.fromiter(map(function, texts), kind, len(texts)).take(numbers)

    def among(self, texts: Container[str]) -> np.ndarray:
        return self.map(texts.__contains__, bool)

    def count(self, part: bytes) -> np.ndarray:
        """How often each text holds these bytes."""
        joined, newlines, turn = self._joined
        places = np.flatnonzero(joined == part[0])
        for offset, byte in enumerate(part[1:], 1):
            places = places[joined.take(places + offset) == byte]
        return np.bincount(np.searchsorted(newlines, places), minlength=len(newlines))[turn]

    @cached_property
    def _distinct(self) -> tuple[list[str], np.ndarray]:
        """The texts with hardly any repeats, and the number of each among them."""
        if not self.lengths.any():
            return [""], self.lengths
        words = first_words(words_of(self._buffer), self._start, self.lengths)
        mixed = words[0]
        for word in words[1:]:
            mixed = mixed * _MIXER + word
        order = mixed.argsort()  # brings equal texts together
        new = self.lengths.take(order) >= COMPARED
        new[0] = True
        for word in words:
            word = word.take(order)
            new[1:] |= word[1:] != word[:-1]
        numbers = np.empty(len(order), int)
        numbers[order] = new.cumsum() - 1
        return self.at(order[new]).strings(), numbers
