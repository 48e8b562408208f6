"""Runs of homozygosity, and stretches where the proband has alleles of one parent only."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from avp.genome.sites import CODES
from avp.genome.structural.events import Segment
from avp.genome.structural.windows import WHOLE, Windows
from avp.records.structural import Disomy, HomozygousRun

# Scores are natural logs of likelihood ratios. A genome has about e^8.6 windows.
CONVINCING, WITHOUT_ERRORS = 12.0, 15.0
NOISE = 0.02  # the share of windows where false calls hide a run or a disomy
SHORTEST_RUN, LONG_RUN, SUSPICIOUS_RUN = 2_000_000, 5_000_000, 20_000_000
RELATED = 0.02  # of the autosomes in long runs; first cousins' children average 1/16, and second cousins' 1/64
LEAST_ERRORS, LEAST_IF_HETEROZYGOUS = 3, 10  # windows; repeats around a centromere give a few
LARGE_DELETION = 1_000_000  # from which the parent whose copy is lost is looked for
EXCESS = 4  # how many times the other chromosomes' rate of Mendelian errors a disomy has
WELL_SEEN = 20  # windows, from which a lone run is worth a remark
SHORTEST_CHROMOSOME = 20_000_000  # between the first and last variants of chromosome 21 or 22


def related_share(runs: Sequence[HomozygousRun]) -> float:
    """The share of the autosomes in long runs, or 0 if too few or on one chromosome to mean related parents."""
    long = [run for run in runs if run.end - run.start >= LONG_RUN]
    share = sum(run.share for run in long)
    return share if share >= RELATED and len({run.chrom for run in long}) > 1 else 0


class Genotypes:
    """Copies of each autosomal SNV in the proband and the parents: 0, 1, 2, or -1 for no call.

    Only the `told` sites count: those that passed, and that the proband has or a parent has twice.
    """

    def __init__(self, places: np.ndarray, own: np.ndarray, parents: dict[str, np.ndarray], passed: np.ndarray) -> None:
        told = own > 0
        for copies in parents.values():
            told |= (own == 0) & (copies == 2)
        autosomes = slice(*places.searchsorted([1 << 32, CODES["X"] << 32]))
        self.places, self.own, self.told = places[autosomes], own[autosomes], (told & passed)[autosomes]
        self.parents = {role: copies[autosomes] for role, copies in parents.items() if (passed & (copies > 0)).any()}

    @cached_property
    def _windows(self) -> Windows:
        return Windows(self.places, self.told)

    def survey(self, deletions: Sequence[Segment]) -> tuple[list[HomozygousRun], list[Disomy]]:
        if not (self.told & (self.own > 0)).any():
            return [], []
        runs, whole = self._runs()
        runs = [run for run in runs if not _deleted(run, deletions)]
        found: list[Disomy] = []
        for source, other in (("mother", "father"), ("father", "mother")) if self.parents else ():
            found += self._disomies(source, other, runs, deletions)
        for run in runs if len(self.parents) < 2 else ():
            alone = all(each.chrom == run.chrom or each.end - each.start < LONG_RUN for each in runs)
            long = run.end - run.start >= SUSPICIOUS_RUN and run.windows >= WELL_SEEN
            if (run in whole or (alone and long)) and not _on(run.chrom, found):
                parent = self._sole_source(run) if run in whole and alone else ""
                found.append(Disomy(run.chrom, run.start, run.end, parent, "isodisomy", run in whole, run not in whole))
        return runs, sorted(found, key=lambda disomy: (CODES[disomy.chrom], disomy.start))

    def _sole_source(self, run: HomozygousRun) -> str:
        """The one sequenced parent, if that parent has the alleles of the run."""
        on_chromosome = (self.places >> 32 == CODES[run.chrom]) & self.told & (self.own == 2)
        for role, copies in self.parents.items():
            shown = copies[on_chromosome & (copies >= 0)]
            if len(shown) >= 8 and (shown == 0).mean() <= NOISE:
                return role
        return ""

    def _runs(self) -> tuple[list[HomozygousRun], list[HomozygousRun]]:
        """All runs, and those that take up a whole chromosome."""
        windows = Windows(self.places, self.told & (self.own > 0))
        uniform = windows.share(self.own == 1) <= 0.1
        usual = windows.usual(uniform, 0.5, 4).clip(NOISE, 1 - NOISE)
        scores = np.where(uniform, np.log((1 - NOISE) / usual), np.log(NOISE / (1 - usual)))
        runs, whole = [], []
        for stretch in sorted(windows.stretches(scores, CONVINCING), key=lambda stretch: stretch.start):
            count = stretch.stop - stretch.start
            run = HomozygousRun(*windows.span(stretch), count, count / len(windows))
            runs += [run] * (run.end - run.start >= SHORTEST_RUN)
            whole += [run] * _is_whole(windows, stretch)
        return runs, whole

    def _disomies(
        self, source: str, other: str, runs: list[HomozygousRun], deletions: Sequence[Segment]
    ) -> Iterator[Disomy]:
        """Where both copies come from `source`, no allele needs the other parent, and some contradict that parent."""
        own, windows, absent = self.own, self._windows, np.full(len(self.own), -1, np.int8)
        giver, second = self.parents.get(source, absent), self.parents.get(other, absent)
        needs_other = ((own > 0) & (giver == 0) & (second != 0)) | ((own < 2) & (giver == 2) & (second != 2))
        contradicts = (own != 1) & (second == 2 - own) & (giver != 2 - own)
        against, errors = windows.share(needs_other), windows.share(contradicts)
        opposed = (against >= 0.03) & (against >= errors / 3)
        erring = (errors >= 0.02) & ~opposed
        usually_opposed = windows.usual(opposed, 0.5, 4).clip(NOISE, 1 - NOISE)
        scores = np.log((1 - NOISE) / (1 - usually_opposed)) if source in self.parents else np.full(len(windows), -0.3)
        scores = np.where(erring, np.maximum(scores, np.log(0.4 / windows.usual(erring, 0.01, 50))), scores)
        scores = np.where(opposed, np.log(NOISE / usually_opposed), scores)
        heterozygous = windows.share(own == 1) > 0.1
        for stretch in windows.stretches(scores, CONVINCING):
            span, whole = windows.span(stretch), _is_whole(windows, stretch)
            # Related parents can both pass on a haplotype of one of them, which looks the same but for the errors.
            sure = whole and scores[stretch].sum() >= WITHOUT_ERRORS and not related_share(runs)
            single = heterozygous[stretch].mean() <= 0.1
            least = LEAST_ERRORS if single or whole else LEAST_IF_HETEROZYGOUS
            elsewhere = errors[windows.chrom != CODES[span[0]]]
            erred = np.count_nonzero(erring[stretch]) >= least and (single or whole or source in self.parents)
            if not (sure or (erred and errors[stretch].mean() >= EXCESS * elsewhere.sum() / (len(elsewhere) + 1))):
                continue
            kind = "isodisomy" if single else "disomy" if _on(span[0], runs) else "heterodisomy"
            if not _deleted(HomozygousRun(*span), deletions):
                yield Disomy(*span, source, kind, whole, kind == "isodisomy" and not whole)
        for chrom, _, start, end, *_ in (each for each in deletions if each.end - each.start >= LARGE_DELETION):
            inside = slice(*np.searchsorted(self.places, np.array([start, end]) + (CODES.get(chrom, 0) << 32)))
            told = self.told[inside]
            if contradicts[inside][told].sum() >= max(2, 5 * needs_other[inside][told].sum()):
                yield Disomy(chrom, start + 1, end, source, "deletion", whole=False)


def _is_whole(windows: Windows, stretch: slice) -> bool:
    _, start, end = windows.span(stretch)
    return windows.of_chromosome(stretch) >= WHOLE and end - start >= SHORTEST_CHROMOSOME


def _on(chrom: str, stretches: Sequence[HomozygousRun | Disomy]) -> bool:
    return any(stretch.chrom == chrom for stretch in stretches)


def _deleted(run: HomozygousRun, deletions: Sequence[Segment]) -> bool:
    """One copy alone looks homozygous. A run reaches past a deletion, as far as the next heterozygous window."""
    overlaps = (min(run.end, each.end) - max(run.start, each.start) for each in deletions if each.chrom == run.chrom)
    return sum(max(0, overlap) for overlap in overlaps) >= 0.3 * (run.end - run.start)
