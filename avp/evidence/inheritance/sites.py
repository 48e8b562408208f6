"""The family's genotypes at each site, and what the rules make of them."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from avp.evidence.arrays import CandidateArrays
from avp.evidence.columns import rows_where
from avp.evidence.inheritance import rules
from avp.evidence.inheritance.family_checks import FamilyCheck
from avp.evidence.inheritance.genotypes import HOMOZYGOUS, LACKS, UNLISTED, genotype, is_deletion, parents
from avp.evidence.inheritance.pairs import Origin, deletes, origin
from avp.evidence.inheritance.rules import Family, Relative, Shown
from avp.evidence.shared import Shared, once_each
from avp.records.genome import Genome
from avp.records.ranking import Inheritance


class Site(NamedTuple):
    """The genotypes at one site. A genome has few distinct ones, so each is judged once."""

    chrom: str  # X, Y or M, or empty for the autosomes and the pseudoautosomal regions
    homozygous: bool
    shown: Shown


class Verdict(NamedTuple):
    found: Inheritance  # of a candidate that has no partner, and nothing else of its own; to be copied
    origin: Origin | None = None  # None unless a partner could make it biallelic
    stands_alone: bool = False
    missing_in_sibling: bool = False


@functools.lru_cache(maxsize=4096)  # most families are of a few shapes
def judge(family: Family, site: Site, modes: int) -> Verdict:
    chrom, homozygous, shown = site
    if chrom == "M":
        return Verdict(rules.mitochondrial(family, shown))
    if chrom == "Y" or (chrom == "X" and (family.sex == "male" or (homozygous and not family.sex))):
        found = rules.hemizygous(family, shown, chrom)
        found.flags += ("hemizygous" if homozygous else "hemizygous, but called heterozygous",) if family.sex else ()
        return Verdict(found)
    if homozygous:
        return Verdict(rules.homozygous(family, shown, on_x=chrom == "X"))
    found = rules.heterozygous(family, shown, modes, on_x=chrom == "X")
    parents = [place for _, place in family.parents]
    affected = [shown[i] for i, person in enumerate(family.relatives) if person.affected and i not in parents]
    source = origin(family.parent("father", shown), family.parent("mother", shown))
    return Verdict(found, source, rules.stands_alone(found, family, shown, modes), not LACKS.isdisjoint(affected))


def trusted_family(genome: Genome, check: FamilyCheck) -> Family:
    if not check.trusted:
        return Family(check.sex)
    roles = tuple((role, place - 1) for role, place in zip(("father", "mother"), parents(genome), strict=True) if place)
    relatives = tuple(Relative(person.sex, person.affected) for person in genome.family[1:])
    return Family(check.sex, relatives, roles, check.parentage_verified)


def sites_of(arrays: CandidateArrays, family: Family, check: FamilyCheck, unmasked: Mapping[int, int]) -> Shared[Site]:
    apart = (arrays.mitochondrial | arrays.sex_chromosome) * (arrays.chrom.places + 1)
    homozygous = (arrays.copies[0] == arrays.ploidy[0]) & ~arrays.partial[0]
    homozygous[list(unmasked)] = False
    shown = (Shared.of(_genotypes(arrays, place, check)) for place in range(1, len(family.relatives) + 1))
    return once_each(_site, Shared(["", *arrays.chrom.values], apart), homozygous, *shown)


def _site(chrom: str, homozygous: bool, *shown: str) -> Site:
    return Site(chrom, homozygous, shown)


def _genotypes(arrays: CandidateArrays, place: int, check: FamilyCheck) -> list[str]:
    if place not in check.variants_only:
        return [genotype(candidate.calls[place]) for candidate in arrays.candidates]
    # Structural variants come from another caller, which may not have seen the relatives at all.
    return [
        UNLISTED if (call := candidate.calls[place]).copies is None and not candidate.structural else genotype(call)
        for candidate in arrays.candidates
    ]


def unmasked_by_deletions(arrays: CandidateArrays, family: Family) -> dict[int, int]:
    """Small variants that look homozygous because a heterozygous deletion took the other copy, with that deletion."""
    candidates, single = arrays.candidates, ("X", "Y", "M") if family.sex == "male" else ("Y", "M")
    deletions = defaultdict(list)
    for place in rows_where(arrays.structural):
        if is_deletion(candidate := candidates[place]) and genotype(candidate.calls[0]) != HOMOZYGOUS:
            deletions[candidate.gene].append(place)
    return {
        place: deletion
        for place, candidate in enumerate(candidates if deletions else ())
        for deletion in deletions.get(candidate.gene, ())
        if candidate.chrom not in single
        and deletes(candidates[deletion], candidate)
        and genotype(candidate.calls[0]) == HOMOZYGOUS
    }
