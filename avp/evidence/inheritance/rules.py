"""The rules of inheritance, one function a mode. Odd genotypes are counted and flagged; nothing is dropped.

`shown` holds each relative's genotype at the site, and `modes` the disease's modes of inheritance.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from avp.evidence.inheritance.genotypes import (
    ABSENT,
    CARRIES,
    HOMOZYGOUS,
    LACKS,
    TRACE,
    UNKNOWN,
    UNLISTED,
    WEAKLY_ABSENT,
)
from avp.evidence.inheritance.pairs import origin
from avp.knowledge import Mode
from avp.records.case import Sex
from avp.records.ranking import Inheritance

DOMINANT = Mode.DOMINANT | Mode.X_DOMINANT
RECESSIVE = Mode.RECESSIVE | Mode.X_RECESSIVE
TWO_ALLELES = ("homozygous", "compound heterozygous")
LONE_ALLELE, HEALTHY_CARRIER = "second allele not found", "an unaffected relative carries it"
ONE_PARENT_LACKS = "lacks it: may be a deletion or uniparental disomy"
DOUBTS = {
    WEAKLY_ABSENT: "the {}'s call is weak",
    TRACE: "the {} has a few reads of it and may be mosaic",
    UNLISTED: "the {}'s file has no call here",
    UNKNOWN: "the {} is not called",
}

Shown = tuple[str, ...]


class Relative(NamedTuple):
    sex: Sex | None
    affected: bool | None


class Family(NamedTuple):
    """The proband's sex, and the relatives whose genotypes are trusted."""

    sex: Sex | None
    relatives: tuple[Relative, ...] = ()
    parents: tuple[tuple[str, int], ...] = ()  # "father" or "mother", and the place among the relatives
    verified: bool = False

    def parent(self, role: str, shown: Shown) -> str:
        return next((shown[place] for each, place in self.parents if each == role), UNKNOWN)


def heterozygous(family: Family, shown: Shown, modes: int, on_x: bool) -> Inheritance:
    found = _one_allele(family, shown, sources=("father", "mother"))
    recessive_only = modes & RECESSIVE and not modes & DOMINANT
    if on_x:
        found.mode = found.mode or "X-linked"
        found.unaffected_biallelic = _segregation(family, _without_normal_copy(family, shown, on_x))[2]
        if recessive_only:
            found.flags += ("heterozygous for an X-linked recessive disease",)
        return found
    from_affected_parent = _from_affected_parent(family, shown)
    dominant = (modes & DOMINANT or from_affected_parent) and not recessive_only
    found.mode = found.mode or ("dominant" if dominant else "heterozygous")
    if recessive_only:
        found.flags += (LONE_ALLELE,)
    if found.mode == "dominant" and found.unaffected_carriers:
        found.flags += (HEALTHY_CARRIER,)
    return found


def stands_alone(found: Inheritance, family: Family, shown: Shown, modes: int) -> bool:
    """A new or segregating allele is a better answer than its pair with a bystander, unless the gene needs two."""
    if modes & RECESSIVE and not modes & DOMINANT:
        return False
    return bool(found.de_novo) or (_from_affected_parent(family, shown) and not found.affected_without)


def homozygous(family: Family, shown: Shown, on_x: bool) -> Inheritance:
    found = Inheritance("homozygous", biallelic=True, unaffected_carriers=_segregation(family, _carriers(shown))[2])
    _count_biallelic(found, family, _without_normal_copy(family, shown, on_x))
    lacking = [role for role, place in family.parents if shown[place] in LACKS]
    if any(shown[place] in CARRIES for _, place in family.parents):
        found.de_novo = False
    if len(lacking) == 2:
        found.flags += ("neither parent carries it: may be a false call",)
    elif lacking:
        found.flags += (f"the {lacking[0]} {ONE_PARENT_LACKS}",)
    return found


def hemizygous(family: Family, shown: Shown, chrom: str) -> Inheritance:
    """A son's X is his mother's and his Y his father's. Women who carry it are expected, and don't count against it."""
    found = _origin(family, shown, sources=("mother" if chrom == "X" else "father",))
    found.mode, found.biallelic = found.mode or f"{chrom}-linked", True
    _count_biallelic(found, family, _without_normal_copy(family, shown, on_x=True), or_carry=_carriers(shown))
    found.unaffected_carriers = found.unaffected_biallelic
    return found


def mitochondrial(family: Family, shown: Shown) -> Inheritance:
    """Only the mother's line counts. Its carriers may be healthy at a lower heteroplasmy, so they are not flagged."""
    father = dict(family.parents).get("father")
    found = _one_allele(family, tuple(UNKNOWN if i == father else each for i, each in enumerate(shown)), ("mother",))
    found.mode = "mitochondrial"
    if found.de_novo:
        found.flags += ("not found in the mother",)
    return found


def compound_heterozygous(family: Family, shown: Shown, partner: Shown, mild: tuple[bool, bool]) -> Inheritance:
    """A relative with both alleles shares the genotype; a parent with one is an expected carrier.

    Two copies of one of them explain an affected relative. In a healthy one they speak against it, unless it is `mild`.
    """
    found = Inheritance("compound heterozygous", biallelic=True)
    sharing: list[bool | None] = []
    healthy_homozygotes = 0
    for person, *pair in zip(family.relatives, shown, partner, strict=True):
        if CARRIES.issuperset(pair) or (HOMOZYGOUS in pair and person.affected):
            sharing.append(True)
        else:
            sharing.append(False if LACKS.intersection(pair) else None)
            healthy_homozygotes += person.affected is False and (HOMOZYGOUS, False) in zip(pair, mild, strict=True)
    _count_biallelic(found, family, sharing)
    if healthy_homozygotes:
        found.unaffected_biallelic += healthy_homozygotes
        found.flags += ("an unaffected relative is homozygous for one of the two alleles",)
    return found


def _one_allele(family: Family, shown: Shown, sources: tuple[str, ...]) -> Inheritance:
    found = _origin(family, shown, sources)
    found.segregations, found.affected_without, found.unaffected_carriers = _segregation(family, _carriers(shown))
    if found.affected_without:
        found.flags += ("an affected relative lacks it",)
    return found


def _origin(family: Family, shown: Shown, sources: tuple[str, ...]) -> Inheritance:
    """De novo if every parent who could have passed it on lacks it. Otherwise the mode is left for the caller."""
    parents = {role: shown[place] for role, place in family.parents if role in sources}
    if CARRIES.intersection(parents.values()):
        parent = origin(parents.get("father", UNKNOWN), parents.get("mother", UNKNOWN)).parent
        return Inheritance("", de_novo=False, parent=parent)
    if len(parents) < len(sources):
        return Inheritance("")
    doubts = tuple(DOUBTS[each].format(role) for role, each in parents.items() if each != ABSENT)
    if UNKNOWN in parents.values():
        return Inheritance("possibly de novo" if LACKS.intersection(parents.values()) else "", flags=doubts)
    return Inheritance("de novo", de_novo=True, confirmed=family.verified and not doubts, flags=doubts)


def _from_affected_parent(family: Family, shown: Shown) -> bool:
    return any(shown[place] in CARRIES and family.relatives[place].affected for _, place in family.parents)


def _carriers(shown: Shown) -> list[bool | None]:
    return [None if each == UNKNOWN else each in CARRIES for each in shown]


def _without_normal_copy(family: Family, shown: Shown, on_x: bool) -> list[bool | None]:
    return [
        None if each == UNKNOWN else each == HOMOZYGOUS or (on_x and person.sex == "male" and each in CARRIES)
        for person, each in zip(family.relatives, shown, strict=True)
    ]


def _segregation(family: Family, sharing: Sequence[bool | None]) -> tuple[int, int, int]:
    """The affected relatives who share a genotype, those who don't, and the unaffected who do."""
    people = [(person.affected, shares) for person, shares in zip(family.relatives, sharing, strict=True)]
    return people.count((True, True)), people.count((True, False)), people.count((False, True))


def _count_biallelic(
    found: Inheritance, family: Family, sharing: Sequence[bool | None], or_carry: Sequence[bool | None] | None = None
) -> None:
    """With `or_carry`, one allele is enough to explain an affected relative."""
    found.segregations, found.affected_without, _ = _segregation(family, or_carry or sharing)
    found.unaffected_biallelic = _segregation(family, sharing)[2]
    if found.affected_without:
        found.flags += ("an affected relative lacks this genotype",)
    if found.unaffected_biallelic:
        found.flags += ("an unaffected relative has this genotype",)
