"""What a person reads of a ranking: one entry a variant or event, without what is withheld."""

from __future__ import annotations

import bisect
import dataclasses
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from avp.ranking.scores import CONVINCING
from avp.records.ranking import RankedVariant, Ranking
from avp.report import wording

if TYPE_CHECKING:
    from avp.report.changes import Reanalysis


class Entry(NamedTuple):
    """A variant, or a large event with the row of each of its genes, best first."""

    rows: list[RankedVariant]

    @property
    def best(self) -> RankedVariant:
        return self.rows[0]

    @property
    def event(self) -> str:
        return wording.event(self.best.candidate)


def entries(variants: Iterable[RankedVariant]) -> list[Entry]:
    grouped: dict[object, Entry] = {}
    for variant in variants:
        grouped.setdefault(variant.entry, Entry([])).rows.append(variant)
    return list(grouped.values())


def likely_answers(ranking: Ranking) -> list[Entry]:
    return distinct_answers(variant for variant in ranking.variants if variant.score >= CONVINCING)


def distinct_answers(variants: Iterable[RankedVariant]) -> list[Entry]:
    """One for each gene or event: the two alleles of a recessive disease are one answer."""
    answers: list[Entry] = []
    told: set[str] = set()
    for entry in entries(variants):
        if entry.best.candidate.gene not in told:
            answers.append(entry)
            told.add(entry.best.candidate.gene)
    return answers


def without_secondary_findings(ranking: Ranking, reanalysis: Reanalysis | None) -> tuple[Ranking, Reanalysis | None]:
    """Ranks, today's and earlier, close up over them: a gap, a count or a "gone" would show that there is one."""
    secondary = {id(variant.candidate) for variant in ranking.variants if variant.secondary}
    shown: list[RankedVariant] = []
    withheld: list[RankedVariant] = []
    for variant in ranking.variants:  # the other allele's row would name it
        (withheld if variant.secondary or id(variant.partner) in secondary else shown).append(variant)
    if reanalysis:
        before = (reanalysis.of(variant).previous_rank for variant in withheld)
        hidden = sorted({*reanalysis.secondary_before, *filter(None, before)})

        def closed_up(rank: int) -> int:
            return rank - bisect.bisect_left(hidden, rank)

        changes = {
            rank: change._replace(previous_rank=change.previous_rank and closed_up(change.previous_rank))
            for rank, change in enumerate(map(reanalysis.of, shown), 1)
        }
        gone = [old | {"rank": closed_up(old["rank"])} for old in reanalysis.gone if old["rank"] not in hidden]
        reanalysis = dataclasses.replace(reanalysis, changes=changes, gone=gone, secondary_before=[])
    renumbered = [v if v.rank == rank else dataclasses.replace(v, rank=rank) for rank, v in enumerate(shown, 1)]
    convincing = ranking.convincing and not any(variant.score >= CONVINCING for variant in withheld)
    return dataclasses.replace(ranking, variants=renumbered, convincing=convincing), reanalysis
