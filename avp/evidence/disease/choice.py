"""Weighs each of a gene's diseases for a candidate: by phenotype, inheritance, mechanism and imprinting.

The work is on pairs of a candidate and one of its gene's links. Each pair has two ways to be right: through one
allele, or through both.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from avp.evidence.columns import rows_where, spread
from avp.evidence.disease.genotype import Alleles, inheritance_fit
from avp.evidence.disease.mechanism import Effect, effects_of, mechanism_fit
from avp.evidence.inheritance.assess import Genotypes
from avp.evidence.inheritance.rules import DOMINANT, RECESSIVE
from avp.knowledge import Mode
from avp.knowledge.mechanisms import Mechanisms, mechanisms
from avp.knowledge.store import Ragged, distinct
from avp.match.comparison import Comparison
from avp.match.genes import GeneMatch, GeneMatcher

# Factors on a disease's probability. They are judgement, checked on training patients.
UNLIKELY = 0.02  # a silent copy, or a hypomorphic allele without a severe one
GUESSED_MODE = 0.1  # an entry that states no inheritance, in a gene that has both
NAMED_FOR_ALLELE, POORLY_DESCRIBED = 10.0, 0.003
BY_STANDING = np.log([0.1, 1, 2])  # ClinGen speaks against the link, is silent, or confirms it
PREVALENCE = 0.75  # the power of the number of pathogenic alleles that ClinVar has for the disease
FITS_FIRST = 1e3  # added to log odds: a disease that fits no finding is never named where another fits one
CLOSE = 1 / 3  # of the best, from which another disease is the runner-up


class Causable(NamedTuple):
    """How well each candidate could cause each of its gene's diseases, whatever the findings."""

    links: Ragged  # by candidate
    by_one_allele: np.ndarray  # by pair, as the links' values are
    by_both: np.ndarray


class Choice(NamedTuple):
    """Arrays by candidate. Without a disease a link is -1, a chance NaN, and the rest false or 0."""

    link: np.ndarray
    runner_up: np.ndarray
    modes: np.ndarray  # those of the disease by which the candidate would act
    consistent: np.ndarray  # the disease fits a finding, the family history, or a diagnosis in the note
    effect: np.ndarray
    mechanism_fit: np.ndarray
    null_causes: np.ndarray  # the chance that a null allele causes the disease, by those modes
    shortened: np.ndarray
    reduced_penetrance: np.ndarray
    expressed_from: np.ndarray
    silenced: np.ndarray
    lacks_severe_partner: np.ndarray  # a hypomorphic allele
    causable: Causable


def choose_diseases(genotypes: Genotypes, match: GeneMatch, matcher: GeneMatcher, incidental: np.ndarray) -> Choice:
    """A damaging `incidental` candidate would be reported for its own sake, so a chance match of a finding doesn't
    decide its disease."""
    diseases, facts, genes = matcher.knowledge.diseases, mechanisms(matcher.knowledge), genotypes.arrays.genes
    link_counts = (genes >= 0) * diseases.of_gene.lengths[genes]
    places = link_counts.nonzero()[0]
    alleles, effects = Alleles(places, genotypes), effects_of(genotypes)[places]
    owner, own_link = diseases.of_gene.places(genes[places])
    link = diseases.link_shown[own_link]  # entries for one disease share its facts
    modes = diseases.link_modes[link]

    nulls = np.array([facts.null_one_allele[link], facts.null_biallelic[link]])
    fit_one, fit_both = mechanism_fit(effects[owner], alleles.pathogenic[owner], link, nulls, facts)
    expressed, parent = facts.expressed_from[link], alleles.parent[owner]
    silenced = (expressed > 0) & (parent > 0) & (parent != expressed) & ~alleles.alone[owner]
    can_one = fit_one * np.where(silenced | alleles.hypomorphic[owner], UNLIKELY, 1)
    can_both = fit_both * np.where(silenced | alleles.lacks_severe_partner[owner], UNLIKELY, 1)
    reduced = facts.reduced_penetrance[link] | facts.reduced_penetrance[own_link]
    fits = _fitting(own_link, match, matcher)
    reportable = incidental[places] & (alleles.pathogenic | (effects == Effect.NULL) | (effects == Effect.SHORTENED))
    none_fits = np.bincount(owner, fits) == 0
    unrelated = (none_fits & ~incidental[places])[owner]
    by_one, by_both = inheritance_fit(alleles, owner, modes, unrelated, excused=reduced | (expressed > 0))
    by_one, by_both = by_one * can_one, by_both * can_both

    by_phenotype = _by_phenotype(owner, own_link, match, matcher)
    # Findings that fit nothing favour a thinly described disease, which misnames an allele that will be reported.
    blind = reportable[owner] | (none_fits & (alleles.pathogenic | (not match.terms)))[owner]
    weight = np.where(blind, facts.prominence[link] + _standing(link, facts), by_phenotype) + np.log(by_one + by_both)
    for place, known in genotypes.known.items():
        # Beside a mild allele it causes that one's disease, as F508del does an absent vas deferens.
        softened = (partner := genotypes.partners[place]) >= 0 and genotypes.is_mild[partner]
        for pair in rows_where(places[owner] == place) if known.disease and not softened else ():
            name = diseases.names[diseases.of_gene.values[link[pair]]]
            weight[pair] += np.log(NAMED_FOR_ALLELE) * (known.disease.lower() in name.lower())

    weight += FITS_FIRST * (fits & ~reportable[owner])
    best = _heaviest(owner, weight, len(places))
    rival = (link != link[best][owner]) & fits & (weight >= weight[best][owner] + np.log(CLOSE))
    second = _heaviest(owner[rival], weight[rival], len(places))
    runner_up = np.append(link[rival], -1)[second]

    by_one_allele = (by_one > by_both)[best]
    acting = modes[best] & np.where(by_one_allele, DOMINANT, RECESSIVE)

    def whole(values: np.ndarray, absent: float = 0) -> np.ndarray:
        return spread(values, places, len(genes), absent)

    return Choice(
        link=whole(link[best], -1),
        runner_up=whole(runner_up, -1),
        modes=whole(np.where(acting, acting, modes[best])),
        consistent=whole(fits[best]),
        effect=whole(effects, Effect.OTHER),
        mechanism_fit=whole(np.where(by_one_allele, fit_one[best], fit_both[best]), np.nan),
        null_causes=whole(np.where(by_one_allele, *nulls[:, best]), np.nan),
        shortened=whole(facts.shortened[link[best]]),
        reduced_penetrance=whole(reduced[best] & (by_one_allele | (modes[best] & RECESSIVE == 0))),
        expressed_from=whole(expressed[best]),
        silenced=whole(silenced[best]),
        lacks_severe_partner=whole(alleles.lacks_severe_partner),
        causable=Causable(Ragged(np.concatenate([[0], link_counts.cumsum()]), own_link), can_one, can_both),
    )


def causable_share(
    causable: Causable, rows: np.ndarray, match: GeneMatch, matcher: GeneMatcher
) -> tuple[np.ndarray, np.ndarray]:
    """Of its gene's probability, the share that each of these candidates can cause: by one allele, and by both."""
    owner, pair = causable.links.places(rows)
    links = causable.links.values[pair]
    once = links == matcher.knowledge.diseases.link_shown[links]  # a disease may have several entries
    odds = np.exp(_by_phenotype(owner, links, match, matcher)) * once
    share, absent = odds / np.bincount(owner, odds)[owner], np.where(causable.links.lengths[rows], 0, np.nan)
    return (
        np.bincount(owner, share * (matcher.fits_one_allele[links] * causable.by_one_allele[pair]), len(rows)) + absent,
        np.bincount(owner, share * (matcher.fits_biallelic[links] * causable.by_both[pair]), len(rows)) + absent,
    )


def likeliest_links(genes: np.ndarray, match: GeneMatch, matcher: GeneMatcher) -> np.ndarray:
    """Each gene's disease where there is no genotype to weigh; -1 if it has none."""
    diseases = matcher.knowledge.diseases
    owner, links = diseases.of_gene.places(genes)
    weight = _by_phenotype(owner, links, match, matcher) + FITS_FIRST * _fitting(links, match, matcher)
    return np.append(diseases.link_shown[links], -1)[_heaviest(owner, weight, len(genes))]


def _by_phenotype(owner: np.ndarray, links: np.ndarray, match: GeneMatch, matcher: GeneMatcher) -> np.ndarray:
    """The log of each disease's odds against the gene's likeliest, before the genotype is looked at."""
    diseases, facts = matcher.knowledge.diseases, mechanisms(matcher.knowledge)
    shown = diseases.link_shown[links]
    disease, modes = diseases.of_gene.values[shown], diseases.link_modes[shown]
    odds = match.link_choice[links] + _standing(shown, facts)
    odds += np.log(GUESSED_MODE) * ((diseases.modes[disease] == 0) & (modes == Mode.DOMINANT | Mode.RECESSIVE))
    best = np.full(owner.max(initial=0) + 1, -np.inf)
    np.maximum.at(best, owner, odds)
    relative = odds - best[owner]
    # A disease may be poorly described, so the findings never outweigh a genotype that can't cause the others.
    return np.logaddexp(relative, np.log(POORLY_DESCRIBED) + 0.1 * relative)


def _standing(links: np.ndarray, facts: Mechanisms) -> np.ndarray:
    return PREVALENCE * np.log1p(facts.alleles[links]) + BY_STANDING[facts.standing[links] + 1]


def _fitting(links: np.ndarray, match: GeneMatch, matcher: GeneMatcher) -> np.ndarray:
    """Whether any entry for each link's disease fits a finding or the family history, or is named in the note."""
    diseases = matcher.knowledge.diseases
    asked = distinct(links)
    owner, place = diseases.terms.places(diseases.of_gene.values[asked])
    matching = Comparison(matcher.knowledge, match.terms).fitting()[diseases.terms.values[place]]
    fitting = np.zeros(len(diseases.link_shown), bool)
    fitting[diseases.link_shown[np.concatenate([asked[owner[matching]], match.suspected, match.family_links])]] = True
    return fitting[diseases.link_shown[links]]


def _heaviest(owner: np.ndarray, weight: np.ndarray, owners: int) -> np.ndarray:
    """Each owner's heaviest pair, or -1."""
    most, best = np.full(owners, -np.inf), np.full(owners, -1)
    np.maximum.at(most, owner, weight)
    heaviest = (weight == most[owner]).nonzero()[0]
    best[owner[heaviest]] = heaviest  # the last assignment stands
    return best
