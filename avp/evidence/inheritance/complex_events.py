"""Neighbouring records that are one change to one copy of a gene, which a caller has split."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from avp.evidence.arrays import CandidateArrays
from avp.evidence.columns import spread
from avp.evidence.inheritance.pairs import Alleles, phase, same_site

NEAR = 30  # bases between two records of one event
NEAR_FOR_FRAME = 60  # and between two frameshifts that cancel out
MOST_APART = 0.25  # the allele fractions of one event
NOISE, NOISE_BY_INDEL = 0.02, 0.1  # in an allele fraction; an indel blurs the alignment


class ComplexEvents(NamedTuple):
    """By candidate, of the event that it is part of."""

    number: np.ndarray  # -1 for none
    records: np.ndarray
    restores_frame: np.ndarray  # its frameshifts add up to whole codons
    phased: np.ndarray  # phase or parents put them all in cis, and not only their shares of the reads


def complex_events(alleles: Alleles, rows: np.ndarray, homozygous: np.ndarray) -> ComplexEvents:
    """Among these small variants. An event's records are of one gene and one zygosity."""
    arrays = alleles.arrays
    a, b = _neighbours(arrays, rows, 2 * arrays.gene_group + homozygous)
    phases, alternatives = phase(alleles, a, b), same_site(arrays, a, b)
    in_trans = alternatives | (~homozygous[a] & phases.array(lambda each: each.in_trans))
    in_cis = ~alternatives & (homozygous[a] | phases.array(lambda each: each.in_trans is False))
    frameshift = arrays.consequence.among({"frameshift_variant"})
    shift = frameshift * (arrays.alt_length - arrays.ref_length)
    close = (_gap(arrays, a, b) <= NEAR) | _restores_frame(1 * frameshift[a] + frameshift[b], shift[a] + shift[b])
    # Two alleles that are each known to cause the disease arose apart.
    arose_apart = arrays.clinvar_pathogenic[a] & arrays.clinvar_pathogenic[b]
    joined = ~in_trans & close & (in_cis | (_reads_agree(arrays, a, b) & ~arose_apart))

    a, b, in_cis = a[joined], b[joined], in_cis[joined]
    of_pair = (a != np.concatenate([[-1], b])[:-1]).cumsum() - 1  # a pair that starts where the last ended extends it
    number = np.full(arrays.count, -1)
    number[a] = number[b] = of_pair
    event = number[members := (number >= 0).nonzero()[0]]
    restores_frame = _restores_frame(np.bincount(event, frameshift[members]), np.bincount(event, shift[members]))
    of_event = np.bincount(event), restores_frame, np.bincount(of_pair, ~in_cis) == 0
    return ComplexEvents(number, *(spread(values[event], members, arrays.count) for values in of_event))


def _neighbours(arrays: CandidateArrays, rows: np.ndarray, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each record and the next of its group, where they are near enough."""
    alt_rank = {alt: rank for rank, alt in enumerate(sorted(arrays.alt.values))}
    ordered = rows[np.lexsort((arrays.alt.at(rows).array(alt_rank.get, int), (group[rows] << 32) + arrays.pos[rows]))]
    a, b = ordered[:-1], ordered[1:]
    near = (group[a] == group[b]) & (_gap(arrays, a, b) <= NEAR_FOR_FRAME)
    return a[near], b[near]


def _gap(arrays: CandidateArrays, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return arrays.pos[b] - arrays.pos[a] - arrays.ref_length[a]


def _reads_agree(arrays: CandidateArrays, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """So close together, the same reads show both: equal shares of them in cis, and complementary shares in trans."""
    one, other, indel = arrays.fraction[0, a], arrays.fraction[0, b], arrays.ref_length != arrays.alt_length
    allowed = np.minimum(np.abs(one + other - 1) + np.where(indel[a] | indel[b], NOISE_BY_INDEL, NOISE), MOST_APART)
    return np.isnan(one + other) | (np.abs(one - other) <= allowed)


def _restores_frame(frameshifts: np.ndarray, bases: np.ndarray) -> np.ndarray:
    return (frameshifts > 1) & (bases % 3 == 0)
