"""Whether an allele is of the kind that causes a disease."""

from __future__ import annotations

import numpy as np

from avp.evidence.acmg.pvs1 import NULL, PREMATURE_STOP
from avp.evidence.columns import first_of
from avp.evidence.inheritance.assess import Genotypes
from avp.genome.consequences import ALTERING
from avp.knowledge.mechanisms import ESTABLISHED, SURE, Mechanisms

SHORTENED_AT_LEAST = 0.15  # a shortened protein may gain a function in any gene
ALTERED_AT_LEAST, USUAL_ALTERED_SHARE = 0.1, 0.4
OTHER_AT_LEAST = 0.3  # a silent or intronic change acts mostly by loss of function


class Effect:
    NULL = 0
    SHORTENED = 1  # a truncation that escapes decay
    ALTERED = 2  # a changed protein of about its usual length
    OTHER = 3  # no change to the protein is foreseen
    STRUCTURAL = 4  # a gain, an inversion or a repeat, of which the mechanisms say nothing


def effects_of(genotypes: Genotypes) -> np.ndarray:
    """Each candidate's Effect."""
    arrays, consequence = genotypes.arrays, genotypes.arrays.consequence
    # A neighbour on the same copy can undo a stop or a frameshift.
    undone = np.where(consequence.among({"stop_gained"}), arrays.shares_codon, genotypes.events.restores_frame)
    of_stop = first_of((undone, Effect.ALTERED), (arrays.escapes_decay > 0, Effect.SHORTENED), otherwise=Effect.NULL)
    return first_of(
        (consequence.among(PREMATURE_STOP) & ~arrays.structural, of_stop),
        (consequence.among(NULL), Effect.NULL),
        (arrays.structural, Effect.STRUCTURAL),
        (consequence.among(ALTERING), Effect.ALTERED),
        otherwise=Effect.OTHER,
    )


def mechanism_fit(
    effects: np.ndarray, pathogenic: np.ndarray, links: np.ndarray, null: np.ndarray, facts: Mechanisms
) -> np.ndarray:
    """From 0 to 1 for pairs of an allele and a link. `null` is the chance that a null allele causes the disease, with
    a row for each way to act."""
    altered = ((1 - facts.truncating_share[links]) / USUAL_ALTERED_SHARE).clip(ALTERED_AT_LEAST, 1)
    return first_of(
        (effects == Effect.NULL, null),
        (effects == Effect.SHORTENED, np.where(facts.shortened[links], SURE, np.maximum(null, SHORTENED_AT_LEAST))),
        (effects == Effect.ALTERED, np.where(pathogenic, 1, altered)),
        (effects == Effect.OTHER, np.where(pathogenic | (null >= ESTABLISHED), 1, OTHER_AT_LEAST)),
        otherwise=1,
    )
