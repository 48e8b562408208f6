"""How each candidate could explain the disease in this family: the rules, applied to a genome."""

from __future__ import annotations

import dataclasses
import functools
import operator
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from avp.evidence.arrays import CandidateArrays
from avp.evidence.columns import first_of, rows_where
from avp.evidence.events.observations import isodisomy_at
from avp.evidence.inheritance import rules
from avp.evidence.inheritance.complex_events import complex_events
from avp.evidence.inheritance.family_checks import FamilyCheck
from avp.evidence.inheritance.genotypes import BALANCED, looks_mosaic, well_called
from avp.evidence.inheritance.pairs import Origin, Phase, alleles_of, pairs
from avp.evidence.inheritance.rules import DOMINANT, RECESSIVE
from avp.evidence.inheritance.sites import Site, judge, sites_of, trusted_family, unmasked_by_deletions
from avp.evidence.known_alleles import KnownAllele
from avp.evidence.shared import Shared, once_each
from avp.genome.consequences import ALTERING
from avp.genome.structural.dosage import GAINS
from avp.records.genome import Genome
from avp.records.ranking import Inheritance

KNOWN_WEIGHT = 2.0  # the least of a known allele, which its frequency would otherwise keep from being a partner
HOMOPLASMIC = 0.95  # the allele fraction from which a mitochondrial variant is
PAIRED = -1  # an inheritance's partner, for as long as candidates with different partners share it
_fields = operator.attrgetter(*(field.name for field in dataclasses.fields(Inheritance)))


class Pair(NamedTuple):
    """What an allele's inheritance needs of its partner."""

    phase: Phase
    site: Site
    may_damage: bool
    own_is_mild: bool
    is_mild: bool


class Situation(NamedTuple):
    """All that decides a candidate's inheritance, but for its disease."""

    site: Site
    pair: Pair | None
    gain: bool
    badly_called: bool  # noted only where it would be a confirmed de novo variant
    isodisomy: str  # the parent who gave both copies
    call_flags: tuple[str, ...]


class Genotypes:
    """What the family's calls show, whatever the disease: each allele's origin, its complex event and its partner.

    `weights` are the log odds that each candidate is damaging; an allele's partner is the heaviest that fits.
    """

    def __init__(
        self,
        genome: Genome,
        arrays: CandidateArrays,
        check: FamilyCheck,
        weights: np.ndarray,
        known: Mapping[int, KnownAllele],
    ) -> None:
        self.arrays, self.known, family = arrays, known, trusted_family(genome, check)
        unknown: Shared[KnownAllele | None] = Shared.constant(None, arrays.count)
        self.known_allele = unknown.updated(known)
        self.is_known = self.known_allele.array(bool)
        self.is_mild = self.known_allele.array(lambda each: each and each.mild)
        self.may_damage = self.is_known | _may_damage(arrays)
        self.weights = np.fmax(weights, np.where(self.is_known, KNOWN_WEIGHT, -np.inf))
        self._verdict = functools.partial(judge, family)
        self._of_pair = functools.cache(functools.partial(rules.compound_heterozygous, family))

        unmasked = unmasked_by_deletions(arrays, family)
        sites = sites_of(arrays, family, check, unmasked)
        alone, homozygous = sites.map(lambda site: self._verdict(site, 0)), sites.array(lambda site: site.homozygous)
        gain = arrays.consequence.among(GAINS)
        # A gain leaves the gene whole, and a deep intronic variant of unknown frequency is most likely common.
        eligible = arrays.has_gene & ~(gain | arrays.unmeasured)
        eligible &= np.bincount(arrays.gene_group, eligible)[arrays.gene_group] > 1
        alleles = alleles_of(arrays, alone.map(lambda verdict: verdict.origin or Origin()))
        self.events = complex_events(alleles, (eligible & ~arrays.structural).nonzero()[0], homozygous)

        rows = (eligible & alone.array(lambda verdict: verdict.origin is not None)).nonzero()[0]
        group = 2 * arrays.gene_group[rows] + alone.array(lambda verdict: verdict.missing_in_sibling)[rows]
        ranked = rows[np.lexsort((-self.weights[rows], group))]
        rows, partners, phases = pairs(alleles._replace(event=self.events.number), ranked)
        self.partners = np.full(arrays.count, -1)  # each one's place among the candidates
        self.partners[rows], self.partners[list(unmasked)] = partners, list(unmasked.values())
        phases = Shared.constant(Phase(None), arrays.count).replacing(rows, phases)
        phases = phases.updated(dict.fromkeys(unmasked, Phase(True, "hemizygous: the other copy is deleted")))

        badly_called = alone.array(lambda verdict: verdict.found.confirmed)
        for row in rows_where(badly_called):
            badly_called[row] = not well_called(arrays.candidates[row].calls[0]) or arrays.failed_filter[row] != ""
        disomic = rows_where(homozygous) if genome.disomies else []
        isodisomy = Shared.constant("", arrays.count).updated(
            {row: isodisomy_at(genome, arrays.candidates[row]) for row in disomic}
        )
        self._situations = once_each(
            Situation, sites, self._pairs(sites, phases), gain, badly_called, isodisomy, self._call_flags(homozygous)
        )

    def _pairs(self, sites: Shared[Site], phases: Shared[Phase]) -> Shared[Pair | None]:
        others = self.partners[rows := (self.partners >= 0).nonzero()[0]]
        facts = self.may_damage[others], self.is_mild[rows], self.is_mild[others]
        found: Shared[Pair | None] = once_each(Pair, phases.at(rows), sites.at(others), *facts)
        unpaired: Shared[Pair | None] = Shared.constant(None, len(sites))
        return unpaired.replacing(rows, found)

    def _call_flags(self, homozygous: np.ndarray) -> Shared[tuple[str, ...]]:
        arrays, events, fraction = self.arrays, self.events, self.arrays.fraction[0]
        heteroplasmic = arrays.mitochondrial & np.where(np.isnan(fraction), ~homozygous, fraction < HOMOPLASMIC)
        mosaic = (fraction > 0) & (fraction < BALANCED) & ~(arrays.mitochondrial | homozygous | arrays.structural)
        for row in rows_where(mosaic):
            mosaic[row] = looks_mosaic(arrays.candidates[row].calls[0])
        keeps_frame = events.restores_frame & arrays.consequence.among({"frameshift_variant"})
        return once_each(_call_flags, heteroplasmic, mosaic, events.records, events.phased, keeps_frame)

    def without_disease(self, rows: np.ndarray) -> Shared[Inheritance]:
        """These candidates' inheritance, before their diseases are chosen."""
        modes = self._with_modes_of_loci(np.zeros(self.arrays.count, int))[rows]
        return once_each(self._inheritance, self._situations.at(rows), modes)

    def inheritances(self, modes: np.ndarray, consistent: np.ndarray) -> Shared[Inheritance]:
        """For diseases with these modes, 0 where none is known. `consistent` says that one fits the findings.

        A partner is given as PAIRED.
        """
        candidates, partners, modes = self.arrays.candidates, self.partners, self._with_modes_of_loci(modes.copy())
        paired = partners >= 0
        named = rows_where(paired & ~self.may_damage[partners] & (modes & RECESSIVE > 0))
        harmless = Shared.constant("", len(modes)).updated({row: candidates[partners[row]].key for row in named})
        return once_each(self._inheritance, self._situations, modes, consistent & paired, harmless)

    def _with_modes_of_loci(self, modes: np.ndarray) -> np.ndarray:
        for row in rows_where(self.arrays.structural):
            if (span := self.arrays.candidates[row].structural) and span.syndrome:
                modes[row] = span.syndrome.modes or modes[row]
        return modes

    def _inheritance(
        self, situation: Situation, modes: int, consistent: bool = False, harmless_partner: str = ""
    ) -> Inheritance:
        site, pair, gain, badly_called, isodisomy, call_flags = situation
        verdict = self._verdict(site, modes & DOMINANT if gain else modes)
        found = Inheritance(*_fields(verdict.found))
        found.confirmed &= not badly_called
        if pair:
            found.biallelic, found.partner, found.in_trans = True, PAIRED, pair.phase.in_trans
            # Two alleles in trans may be a new recessive disease, unless the known dominant one fits.
            dominant = modes and not modes & RECESSIVE and (consistent or not found.in_trans)
            if pair.may_damage and not (verdict.stands_alone or dominant):
                self._join(found, site, pair)
            elif rules.LONE_ALLELE in found.flags:
                found.flags += (f"the gene's other variant, {harmless_partner}, has no predicted effect",)
        if isodisomy:
            others = (flag for flag in found.flags if not flag.endswith(rules.ONE_PARENT_LACKS))
            found.flags = (f"both copies are the {isodisomy}'s (isodisomy)", *others)
        found.flags += (f"inherited from the {found.parent}", *call_flags) if found.parent else call_flags
        return found

    def _join(self, found: Inheritance, site: Site, pair: Pair) -> None:
        both, flag = self._of_pair(site.shown, pair.site.shown, (pair.own_is_mild, pair.is_mild)), pair.phase.flag
        found.mode = both.mode
        found.flags = (flag,) * bool(flag) + ("de novo",) * bool(found.de_novo) + both.flags
        found.segregations, found.affected_without = both.segregations, both.affected_without
        found.unaffected_biallelic = both.unaffected_biallelic


def with_partners(inheritances: Shared[Inheritance], partners: np.ndarray) -> Shared[Inheritance]:
    """With each partner's place among the candidates, in place of PAIRED."""
    rows = (partners >= 0).nonzero()[0]
    return inheritances.replacing(rows, once_each(_with_partner, inheritances.map(_fields).at(rows), partners[rows]))


def _with_partner(fields: tuple, partner: int) -> Inheritance:
    found = Inheritance(*fields)
    found.partner = partner
    return found


def with_flags(inheritance: Inheritance, flags: tuple[str, ...]) -> Inheritance:
    """A copy, since other candidates may share the old one."""
    found = Inheritance(*_fields(inheritance))
    found.flags += flags
    return found


def _may_damage(arrays: CandidateArrays) -> np.ndarray:
    exonic = arrays.consequence.array(lambda c: c in ALTERING or c.startswith(("splice", "non_coding_transcript_exon")))
    return first_of(
        (arrays.clinvar_pathogenic, True),
        (arrays.clinvar.array(lambda verdict: verdict.endswith("benign")), False),
        otherwise=exonic | arrays.structural | (arrays.scores["spliceai"] >= 0.2),
    )


def _call_flags(heteroplasmic: bool, mosaic: bool, records: int, phased: bool, keeps_frame: bool) -> tuple[str, ...]:
    flags = ["heteroplasmic"] * heteroplasmic + ["possible mosaic"] * mosaic
    if records:
        doubt = "" if phased else "unphased, but probably "
        flags.append(f"{doubt}one complex change with {records - 1} neighbouring record{'s' * (records > 2)}")
    return (*flags, "together they keep the reading frame") if keeps_frame else tuple(flags)
