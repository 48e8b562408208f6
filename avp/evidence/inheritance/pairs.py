"""Compound heterozygotes: which two alleles of a gene may lie on opposite copies of it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from avp.evidence.arrays import CandidateArrays
from avp.evidence.columns import rows_where
from avp.evidence.inheritance.genotypes import CARRIES, HOMOZYGOUS, LACKS, is_deletion
from avp.evidence.shared import Shared, once_each
from avp.knowledge.store import Ragged
from avp.records.genome import Candidate

ALL_TRIED, LEADERS = 8, 3  # in a gene with more alleles than the first, the best few of each origin are tried
ONE_EVENT = 20  # bases
IN_TRANS = [None, False, True]


class Origin(NamedTuple):
    parent: str = ""  # "father", "mother", or "" if the parents don't tell
    seen: bool = False  # in that parent, and not only missing from the other
    both_called: bool = False


class Phase(NamedTuple):
    in_trans: bool | None  # None if nothing tells
    flag: str = ""  # if it is in doubt


class Alleles(NamedTuple):
    """What tells the candidates' phase, by candidate. A number is -1 where there is none."""

    arrays: CandidateArrays
    origin: Shared[Origin]
    phase_set: np.ndarray
    side: np.ndarray  # in the phase set
    event: np.ndarray  # the complex change that it is part of


def alleles_of(arrays: CandidateArrays, origins: Shared[Origin]) -> Alleles:
    sets: dict[str, int] = {}
    phase_set = arrays.haplotype.array(lambda each: sets.setdefault(each[0], len(sets)) if each else -1, np.int32)
    side = arrays.haplotype.array(lambda each: each[1] if each else -1, np.int32)
    return Alleles(arrays, origins, phase_set, side, np.full(arrays.count, -1))


def origin(father: str, mother: str) -> Origin:
    for parent, this, other in (("father", father, mother), ("mother", mother, father)):
        if this in CARRIES and (other not in CARRIES or this == HOMOZYGOUS != other):
            return Origin(parent, seen=True, both_called=other in LACKS or other in CARRIES)
        if other in LACKS and this not in LACKS:
            return Origin(parent)
    return Origin()


def deletes(deletion: Candidate, other: Candidate) -> bool:
    if other.structural or not deletion.structural:
        return False
    return is_deletion(deletion) and deletion.pos < other.pos <= deletion.structural.end


def same_site(arrays: CandidateArrays, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (arrays.pos[one] == arrays.pos[other]) & (arrays.ref.places[one] == arrays.ref.places[other])


def phase(alleles: Alleles, one: np.ndarray, other: np.ndarray) -> Shared[Phase]:
    """Of each pair of candidates."""
    arrays, origin, phase_set, side, event = alleles
    # Both hold places in IN_TRANS. Two alleles at one site are a 1/2 genotype.
    by_place = same_site(arrays, one, other) * (1 + (arrays.alt.places[one] != arrays.alt.places[other]))
    by_haplotype = ((phase_set[one] >= 0) & (phase_set[one] == phase_set[other])) * (1 + (side[one] != side[other]))
    for pair in rows_where(arrays.structural[one] | arrays.structural[other]):
        by_place[pair] = IN_TRANS.index(_by_extent(arrays.candidates[one[pair]], arrays.candidates[other[pair]]))
    by_place[(event[one] >= 0) & (event[one] == event[other])] = IN_TRANS.index(False)
    near = np.abs(arrays.pos[one] - arrays.pos[other]) <= ONE_EVENT
    told = Shared(IN_TRANS, by_place), Shared(IN_TRANS, by_haplotype)
    return once_each(_phase, *told, origin.at(one), origin.at(other), near)


def _by_extent(a: Candidate, b: Candidate) -> bool | None:
    """Whether a structural variant is in trans with another allele."""
    if deletes(a, b) or deletes(b, a):
        return True
    if (
        (x := a.structural)
        and (y := b.structural)
        and x.kind == y.kind
        and (a.pos == b.pos or "" != x.event == y.event)
    ):
        return False  # one event, called twice or in pieces
    return None


def _phase(by_place: bool | None, by_haplotype: bool | None, one: Origin, other: Origin, near: bool) -> Phase:
    if by_place is not None:
        return Phase(by_place)
    if by_haplotype is not None:
        disputed = not by_haplotype and {one.parent, other.parent} == {"father", "mother"}
        return Phase(None, "the phase and the parents disagree") if disputed else Phase(by_haplotype)
    if one.parent and other.parent:
        if one.parent != other.parent:
            return Phase(True, "" if one.both_called and other.both_called else "phase from one parent")
        return Phase(False) if one.seen and other.seen else Phase(None, "phase unknown, probably in cis")
    return Phase(None, "phase unknown, may be one event" if near else "phase unknown")


def pairs(alleles: Alleles, ranked: np.ndarray) -> tuple[np.ndarray, np.ndarray, Shared[Phase]]:
    """The alleles that have a partner that is not in cis, the best such partner of each, and their phase.

    `ranked` are candidates' places, in the order of their genes' numbers and best first. The work is on ranks in it.
    """
    gene = alleles.arrays.gene_group[ranked]
    leader, ranks = gene.searchsorted(gene), np.arange(len(ranked))
    one = ranks[np.bincount(gene)[gene] > 1]
    other = leader[one] + (one == leader[one])  # the gene's best other allele, which fits nearly always
    phases = phase(alleles, ranked[one], ranked[other])
    if (in_cis := phases.array(_in_cis)).any():
        other[in_cis] = _best_not_in_cis(alleles, ranked, gene, one[in_cis])
        one, other = one[other < len(ranked)], other[other < len(ranked)]
        phases = phase(alleles, ranked[one], ranked[other])
    return ranked[one], ranked[other], phases


def _in_cis(found: Phase) -> bool:
    return found.in_trans is False


def _best_not_in_cis(alleles: Alleles, ranked: np.ndarray, gene: np.ndarray, seeking: np.ndarray) -> np.ndarray:
    """For the `seeking` ranks; a rank past the last where there is none."""
    rivals = (np.bincount(gene[seeking], minlength=gene[-1] + 1)[gene] > 0).nonzero()[0]
    shortlist = rivals[_shortlist(alleles, ranked[rivals], gene[rivals])]
    seeker, choice = Ragged(gene[shortlist].searchsorted(np.arange(gene[-1] + 2)), shortlist).places(gene[seeking])
    phased, opposite = rivals[_best_opposites(alleles, ranked[rivals], gene[rivals])].T
    one, other = np.concatenate([seeking[seeker], phased]), np.concatenate([shortlist[choice], opposite])
    fitting = (one != other) & ~phase(alleles, ranked[one], ranked[other]).array(_in_cis)
    best = np.full(len(ranked), len(ranked))
    np.minimum.at(best, one[fitting], other[fitting])
    return best[seeking]


def _shortlist(alleles: Alleles, ranked: np.ndarray, gene: np.ndarray) -> np.ndarray:
    """The ranks that can be anyone's best partner, so that pairing is linear.

    Among alleles of one origin, only a shared haplotype or event can bar a partner, so the best few are enough.
    """
    listed = np.bincount(gene)[gene] <= ALL_TRIED
    rows = ranked[crowded := (~listed).nonzero()[0]]
    columns = crowded, gene[crowded], alleles.phase_set[rows], alleles.side[rows], alleles.event[rows]
    leaders: dict[tuple[int, Origin], set[tuple[int, ...]]] = {}
    for origin, rank, of_gene, phase_set, side, event in zip(
        alleles.origin.at(rows), *(column.tolist() for column in columns), strict=True
    ):
        if len(best := leaders.setdefault((of_gene, origin), set())) < LEADERS:
            copy = (phase_set, side) if phase_set >= 0 else (event,) if event >= 0 else (-1, rank)
            listed[rank] = copy not in best
            best.add(copy)
    return listed.nonzero()[0]


def _best_opposites(alleles: Alleles, ranked: np.ndarray, gene: np.ndarray) -> np.ndarray:
    """Rows of two ranks: a phased allele, and its gene's best on the other haplotype."""
    phased = (alleles.phase_set[ranked] >= 0).nonzero()[0]
    columns = phased, gene[phased], alleles.phase_set[ranked[phased]], alleles.side[ranked[phased]]
    rows = list(zip(*(column.tolist() for column in columns), strict=True))
    best = {(of_gene, phase_set, side): rank for rank, of_gene, phase_set, side in reversed(rows)}
    found = [(rank, best.get((of_gene, phase_set, 1 - side), rank)) for rank, of_gene, phase_set, side in rows]
    return np.array(found, int).reshape(-1, 2)
