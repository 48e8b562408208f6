"""Text read eight bytes at a time, as numbers, which numpy compares at once."""

from __future__ import annotations

import numpy as np

WORD = 8  # bytes
COMPARED = 32  # bytes of a text; longer ones are seldom repeated
PADDING = bytes(COMPARED)  # follows a buffer's last text, so that these bytes can be read from any place
_MASKS = np.array([(1 << 8 * length) - 1 for length in range(WORD + 1)], np.uint64)


def words_of(buffer: bytes) -> np.ndarray:
    """The word from each place."""
    return np.ndarray(len(buffer) - WORD + 1, "<u8", buffer, strides=1)


def first_words(words: np.ndarray, starts: np.ndarray, lengths: np.ndarray, most: int = COMPARED) -> list[np.ndarray]:
    """The texts' first words, then their second ones, up to `most` bytes. Past a text's end the bytes are zero."""
    return [
        words[offset:][starts] & _MASKS.take(lengths - offset, mode="clip")
        for offset in range(0, min(lengths.max(), most), WORD)
    ]


def starts_with(words: np.ndarray, text: bytes) -> np.ndarray:
    return words & _MASKS[len(text)] == np.uint64(int.from_bytes(text, "little"))
