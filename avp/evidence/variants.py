"""The judged candidates in their order, each with all that is said of it."""

from __future__ import annotations

from operator import attrgetter

import numpy as np

from avp.evidence.acmg import secondary
from avp.evidence.acmg.classification import classifications
from avp.evidence.assessment import Assessment
from avp.evidence.columns import rows_where
from avp.evidence.disease.flags import NOT_BY_LOSS
from avp.evidence.inheritance.doubts import doubt_flags
from avp.evidence.shared import Shared, numbered
from avp.match.genes import GeneMatch, GeneMatcher
from avp.records.genome import Genome
from avp.records.ranking import RankedVariant


def ranked_variants(
    genome: Genome,
    judged: Assessment,
    match: GeneMatch,
    matcher: GeneMatcher,
    scores: np.ndarray,
    order: np.ndarray,
) -> list[RankedVariant]:
    candidates, partners = genome.candidates, judged.genotypes.partners
    joined = judged.patterns.array(lambda each: each.mode == "compound heterozygous")
    classes = classifications(judged.arrays, judged.genotypes.known_allele, judged.acmg)
    # An array's `data` gives its numbers one by one, where a list of them all would take a genome's memory.
    rows = zip(
        range(1, len(order) + 1),
        scores[order].data,
        map(candidates.__getitem__, order.data),
        judged.inheritances.at(order),
        judged.acmg.at(order),
        np.where(joined, partners, -1)[order].data,
        named_diseases(judged.links[order], matcher),
        _flags(genome, judged).at(order),
        classes.at(order),
        strict=True,
    )
    variants = [
        RankedVariant(
            rank,
            score,
            candidate,
            inheritance,
            acmg,
            candidates[partner] if partner >= 0 else None,
            disease_id,
            name,
            flags,
            False,
            None,
            label,
            source,
        )
        for rank, score, candidate, inheritance, acmg, partner, (disease_id, name), flags, (label, source) in rows
    ]
    places = (judged.choice.runner_up[order] >= 0).nonzero()[0]
    for place, other in zip(
        places.tolist(), named_diseases(judged.choice.runner_up[order[places]], matcher), strict=True
    ):
        if not variants[place].disease_name.startswith(other[1]):
            variants[place].runner_up = other
    for place in rows_where((judged.incidental & (scores < secondary.answer_from(genome, match)))[order]):
        variant, partner = variants[place], variants[place].inheritance.partner
        paired = None if partner is None else secondary.class_to_report(candidates[partner].clinvar, *classes[partner])
        suits = NOT_BY_LOSS not in variant.flags and not judged.choice.silenced[order[place]]
        variant.secondary = secondary.is_reportable(variant, paired, suits)
        variant.flags += ("secondary finding",) * variant.secondary
    return variants


def _flags(genome: Genome, judged: Assessment) -> Shared[tuple[str, ...]]:
    """The doubts of the call, then what the reader noted, then what the family and the disease add."""
    own, candidates = doubt_flags(genome, judged.arrays, judged.doubts), genome.candidates
    for row in rows_where(judged.arrays.flagged):
        own[row] = own.get(row, ()) + candidates[row].flags
    flags, rows = judged.patterns.map(attrgetter("flags")), np.fromiter(own, int, len(own))
    return flags.replacing(rows, Shared(list(map(tuple.__add__, own.values(), flags.at(rows))), np.arange(len(rows))))


def named_diseases(links: np.ndarray, matcher: GeneMatcher) -> Shared[tuple[str, str]]:
    """The id and the name of each link's disease; both are empty for -1."""
    ids, names = matcher.knowledge.diseases.ids, matcher.knowledge.diseases.titles
    places, examples = numbered(links)
    diseases = np.where(links[examples] < 0, -1, matcher.likelihood.link_disease[links[examples]]).tolist()
    return Shared([(ids[disease], names[disease]) if disease >= 0 else ("", "") for disease in diseases], places)
