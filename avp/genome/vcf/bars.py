"""Where a block's `|` are. An annotation has so many that placing those needed is quicker than listing all."""

from __future__ import annotations

import numpy as np

BAR = ord("|")
COST_OF_ONE, COST_OF_START = 70, 500_000  # of placing bars alone, in bytes whose bars are listed in that time
_EACH_BYTE = np.uint64(0x0101010101010101)
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0, bitorder="little")
_SET_BITS = np.argsort(1 - _BITS, axis=0, kind="stable").ravel()  # every byte's first, then every byte's second...
PIECE = 1 << 18  # bytes


def pieces(text: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """One or more, each after its place. What is worked out from one stays in the processor's cache."""
    return [(at, text[at : at + PIECE]) for at in range(0, len(text) or 1, PIECE)]


class Bars:
    """A text's bars, numbered from 0, as one bit for each byte. Further numbers stand past the text's end."""

    def __init__(self, text: np.ndarray) -> None:
        self._words = np.zeros(len(text) // 64 + 3, "<u8")
        self._words[-1] = 1  # the bar past the end
        self._bytes = self._words.view(np.uint8)
        for at, piece in pieces(text):
            self._bytes[at // 8 :][: (len(piece) + 7) // 8] = np.packbits(piece == BAR, bitorder="little")
        self._from_byte = np.ndarray(len(self._bytes) - 7, "<u8", self._bytes, strides=1)
        self._upto = count_bits(self._words).astype(np.int64).cumsum()  # the bars up to the end of each word
        self._listed: np.ndarray | None = None
        self._budget = len(text) - COST_OF_START

    def before(self, places: np.ndarray) -> np.ndarray:
        """How many stand before each place, which is the number of the next."""
        word = places >> 6
        return self._upto.take(word) - count_bits(self._words.take(word) >> (places & 63).view(np.uint64))

    def places(self, numbers: np.ndarray) -> np.ndarray:
        """They are placed alone until listing all would have been quicker."""
        self._budget -= COST_OF_ONE * len(numbers)
        if self._budget > 0:
            return self._alone(np.minimum(numbers, self._upto[-1] - 1))
        if self._listed is None:
            self._listed = np.unpackbits(self._bytes, bitorder="little").view(bool).nonzero()[0]
        return self._listed.take(numbers, mode="clip")

    def following(self, places: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """The place of the first bar at or after each of these, whose number is known."""
        if self._budget <= 0:
            return self.places(numbers)
        bits = self._from_byte[places >> 3] >> (places & 7).view(np.uint64)
        found = places + count_bits(~bits & (bits - 1))
        if len(far := (bits == 0).nonzero()[0]):
            found[far] = self.places(numbers[far])
        return found

    def _alone(self, numbers: np.ndarray) -> np.ndarray:
        """The running count gives each one's word, the counts within the word its byte, and a table its bit."""
        word = self._upto.searchsorted(numbers, "right")
        bits = self._words.take(word)
        upto = count_bits(bits.view(np.uint8)).view(np.uint64) * _EACH_BYTE  # in each byte, the count to its end
        wanted = (upto >> 56) - (self._upto.take(word) - numbers).view(np.uint64)  # among the word's bars
        passed = upto.view(np.uint8) <= (wanted * _EACH_BYTE).view(np.uint8)
        shift = count_bits(passed.view(np.uint64)).astype(np.uint64) << 3
        wanted -= (upto << 8 >> shift) & 255  # among the byte's bars
        bit = _SET_BITS.take(((wanted << 8) | ((bits >> shift) & 255)).view(np.int64))
        return (word << 6) + shift.view(np.int64) + bit


def _count_bits(values: np.ndarray) -> np.ndarray:
    return np.unpackbits(values.view(np.uint8)).reshape(-1, 8 * values.itemsize).sum(1, dtype=np.uint8)


count_bits = getattr(np, "bitwise_count", _count_bits)  # numpy has it from version 2
