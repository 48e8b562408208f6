"""One field of many records, left in the file's bytes until its values are needed."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

NEWLINE, WORD, COMPARED = 10, 8, 32  # longer texts are seldom repeated, so they aren't compared
_MASKS = np.array([(1 << 8 * length) - 1 for length in range(WORD + 1)], np.uint64)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Texts:
    """The pieces of `buffer` from each start to each end. None holds a newline or a zero byte."""

    def __init__(self, buffer: bytes, start: np.ndarray, end: np.ndarray) -> None:
        self._buffer, self._start, self.lengths = buffer, start, end - start

    @classmethod
    def blank(cls, count: int) -> Texts:
        return cls(bytes(COMPARED), np.zeros(count, int), np.zeros(count, int))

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
        added = "\n".join([*texts, ""]).encode()
        ends = np.flatnonzero(np.frombuffer(added, np.uint8) == NEWLINE)
        own, newlines = self._joined
        start, end = newlines - self.lengths, newlines.copy()
        start[places], end[places] = len(own) + np.append(0, ends[:-1] + 1), len(own) + ends
        return Texts(b"".join([own.data, added, bytes(COMPARED)]), start, end)

    @cached_property
    def _joined(self) -> tuple[np.ndarray, np.ndarray]:
        """The bytes of all, with a newline after each, and the places of the newlines."""
        sizes = self.lengths + 1
        ends = sizes.cumsum()
        places = np.repeat(self._start - ends + sizes, sizes)
        places += np.arange(len(places))
        joined = np.frombuffer(self._buffer, np.uint8).take(places)
        joined[ends - 1] = NEWLINE
        return joined, ends - 1

    def strings(self) -> list[str]:
        return self._joined[0].tobytes().decode(errors="replace").split("\n")[:-1]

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
        joined, newlines = self._joined
        places = np.flatnonzero(joined == part[0])
        for offset, byte in enumerate(part[1:], 1):
            places = places[joined.take(places + offset) == byte]
        return np.bincount(np.searchsorted(newlines, places), minlength=len(self))

    @cached_property
    def _distinct(self) -> tuple[list[str], np.ndarray]:
        """The texts with hardly any repeats, and the number of each among them."""
        if not (longest := self.lengths.max(initial=0)):
            return [""], self.lengths
        every = np.ndarray(len(self._buffer) - WORD + 1, "<u8", self._buffer, strides=1)  # the word from each place
        words = [
            every[self._start + offset] & _MASKS.take(self.lengths - offset, mode="clip")
            for offset in range(0, min(longest, COMPARED), WORD)
        ]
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
