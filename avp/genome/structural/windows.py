"""The autosomes in windows, and the stretches of them that differ from the rest of a genome.

Neighbouring variants are inherited together, so each window is one observation, however many it has.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from avp.knowledge.genes import CHROMOSOMES

SHIFT = 19  # windows of 524 kb
DENSITIES = (2, 4, 10, 30)  # sites in a window: the fewer, the likelier it is uniform by chance
AT_ONCE = 1 << 17  # sites: copies of all a genome's would take longer to page in than to fill
WHOLE = 0.85  # of a chromosome's windows


class Windows:
    """Those with `counted` sites. `places` are sorted, with the chromosome's code above the position's 32 bits."""

    def __init__(self, places: np.ndarray, counted: np.ndarray) -> None:
        cuts = places.searchsorted(places[::AT_ONCE] >> SHIFT << SHIFT).tolist() + [len(places)]
        pieces = (_windows(places, counted[start:end].nonzero()[0] + start) for start, end in pairwise(cuts))
        self._firsts, lasts, self.sites = np.concatenate(list(pieces), axis=1)
        self._counted, self.chrom = counted, places[self._firsts] >> 32
        self.start, self.end = places[self._firsts] & 0xFFFFFFFF, places[lasts] & 0xFFFFFFFF
        self._density = np.searchsorted(DENSITIES, self.sites, "right")

    def __len__(self) -> int:
        return len(self.sites)

    def share(self, chosen: np.ndarray) -> np.ndarray:
        """Of each window's sites."""
        return np.add.reduceat(chosen & self._counted, self._firsts, dtype=np.int32) / self.sites

    def usual(self, chosen: np.ndarray, prior: float, weight: float) -> np.ndarray:
        """For each window, the share of the other chromosomes' windows of its density that are chosen."""
        shape = len(CHROMOSOMES), len(DENSITIES) + 1
        cell = self.chrom * shape[1] + self._density
        hits, total = (np.bincount(cell, each, shape[0] * shape[1]).reshape(shape) for each in (chosen, None))
        return ((hits.sum(0) - hits + prior * weight) / (total.sum(0) - total + weight)).ravel()[cell]

    def stretches(self, scores: np.ndarray, least: float) -> Iterator[slice]:
        """The stretches, each on one chromosome, whose scores add up to `least` or more."""
        edges = np.flatnonzero(np.diff(self.chrom, prepend=-1, append=-1)).tolist()
        # Most genomes have none, which one sum over all shows. The 1 is room for its rounding.
        pending = list(pairwise(edges)) if _gains(scores)[1].max() > least - 1 else []
        while pending:
            left, right = pending.pop()
            sums, gains = _gains(scores[left:right])
            if gains[last := int(gains.argmax())] >= least:
                first = last - int(sums[last::-1].argmin())
                yield slice(left + first, left + last)
                pending += [(left, left + first), (left + last, right)]

    def span(self, stretch: slice) -> tuple[str, int, int]:
        return CHROMOSOMES[self.chrom[stretch.start]], int(self.start[stretch.start]), int(self.end[stretch.stop - 1])

    def of_chromosome(self, stretch: slice) -> float:
        return (stretch.stop - stretch.start) / int(np.count_nonzero(self.chrom == self.chrom[stretch.start]))


def _windows(places: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """The first and the last of these sites in each of their windows, and how many it has."""
    window, is_edge = places.take(sites) >> SHIFT, np.ones(len(sites) + 1, bool)
    is_edge[1:-1] = window[1:] != window[:-1]
    edges = is_edge.nonzero()[0]
    return np.array([sites.take(edges[:-1]), sites.take(edges[1:] - 1), edges[1:] - edges[:-1]])


def _gains(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The running sum, and the best sum of a stretch that ends at each point."""
    sums = np.concatenate([[0], scores.cumsum()])
    return sums, sums - np.minimum.accumulate(sums)
