"""Where a block's `|` are. An annotation can have so many that placing only those needed takes less time."""

from __future__ import annotations

import numpy as np

BAR = ord("|")
COST_OF_ONE, COST_OF_CALL = 150, 50_000  # of placing bars alone, in bytes whose bars are listed in that time
FOR_EACH_ENTRY = 3  # about how many the fast path asks for


class Bars:
    """A text's bars, numbered from 0, as one bit for each byte. Further numbers stand at or past the text's end."""

    def __init__(self, text: np.ndarray, entries: int) -> None:
        self._is_bar = np.empty((len(text) // 64 + 1) * 64, bool)
        np.equal(text, BAR, out=self._is_bar[: len(text)])
        self._is_bar[len(text) :] = True
        self._words = np.packbits(self._is_bar, bitorder="little").view("<u8")
        self._upto = count_bits(self._words).astype(np.int64).cumsum()  # the bars up to the end of each word
        self._listed: np.ndarray | None = None
        self._budget = len(text) if len(text) > FOR_EACH_ENTRY * COST_OF_ONE * entries else 0

    def before(self, places: np.ndarray) -> np.ndarray:
        """How many stand before each place, which is the number of the next."""
        word = places >> 6
        return self._upto.take(word) - count_bits(self._words.take(word) >> (places & 63).view(np.uint64))

    def places(self, numbers: np.ndarray) -> np.ndarray:
        """They are placed alone until that would have taken longer than listing all."""
        self._budget -= COST_OF_CALL + COST_OF_ONE * len(numbers)
        if self._budget > 0:
            return self._alone(np.minimum(numbers, self._upto[-1] - 1))
        if self._listed is None:
            self._listed = self._is_bar.nonzero()[0]
        return self._listed.take(numbers, mode="clip")

    def _alone(self, numbers: np.ndarray) -> np.ndarray:
        """Lists the bits of only the word that holds each."""
        word = self._upto.searchsorted(numbers, "right")
        words = self._words.take(word)
        bits = np.unpackbits(words.view(np.uint8), bitorder="little").view(bool).nonzero()[0]
        wanted = count_bits(words).cumsum(dtype=np.int64) - (self._upto.take(word) - numbers)
        return word << 6 | bits.take(wanted) & 63


def _count_bits(words: np.ndarray) -> np.ndarray:
    return np.unpackbits(words.view(np.uint8)).reshape(-1, 64).sum(1, dtype=np.uint8)


count_bits = getattr(np, "bitwise_count", _count_bits)  # numpy has it from version 2
