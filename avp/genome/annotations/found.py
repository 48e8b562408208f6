"""The candidates of many alleles, in one list."""

from __future__ import annotations

import bisect
import itertools
from typing import NamedTuple

import numpy as np

from avp.records.genome import Candidate


class Found(NamedTuple):
    candidates: list[Candidate]
    allele: np.ndarray  # the place of each one's among the alleles, ascending

    @classmethod
    def of(cls, by_allele: list[list[Candidate]]) -> Found:
        counts = np.array(list(map(len, by_allele)), int)
        return cls(list(itertools.chain.from_iterable(by_allele)), np.repeat(np.arange(len(counts)), counts))

    def own(self, place: int) -> list[Candidate]:
        return self.candidates[span_of(self.allele, place)]

    def replaced(self, others: dict[int, list[Candidate]]) -> Found:
        """With other candidates for some alleles."""
        if not others:
            return self
        candidates, done = [], 0
        counts = np.bincount(self.allele, minlength=max(others) + 1)
        for place in sorted(others):
            span = span_of(self.allele, place)
            candidates += self.candidates[done : span.start] + others[place]
            done, counts[place] = span.stop, len(others[place])
        return Found(candidates + self.candidates[done:], np.repeat(np.arange(len(counts)), counts))


def span_of(ascending: np.ndarray, number: int) -> slice:
    """Where the number stands."""
    return slice(bisect.bisect_left(ascending.data, number), bisect.bisect_right(ascending.data, number))
