"""Whether the family's genotypes suit a disease's mode of inheritance."""

from __future__ import annotations

import numpy as np

from avp.evidence.columns import first_of
from avp.evidence.inheritance.assess import Genotypes
from avp.evidence.inheritance.rules import DOMINANT, RECESSIVE
from avp.evidence.known_alleles import HYPOMORPHIC
from avp.knowledge import Mode
from avp.knowledge.mechanisms import PARENTS

# Factors on a disease's probability. They are judgement, not fitted.
HOMOZYGOUS_DOMINANT = 0.001
MISSED_ALLELE = 0.04  # the second allele of a recessive disease was not found
MERE_CARRIER = 0.5  # or, where no disease of the gene fits, there is none to find
UNKNOWN_PHASE = 0.5
AFFECTED_CARRIER = 0.1  # a woman with one allele of an X-linked recessive disease
NO_GOOD_COPY_X_DOMINANT = 0.5
NEW_OR_SEGREGATING = 5.0
HEALTHY_CARRIER = 0.1
FREQUENCY, FOR_DOMINANT = (5e-5, 1e-3), (1, 0.1)


class Alleles:
    """What the choice needs of the candidates in `places`, as arrays."""

    def __init__(self, places: np.ndarray, genotypes: Genotypes) -> None:
        arrays, partners = genotypes.arrays, genotypes.partners[places]
        found = genotypes.without_disease(places)
        paired, biallelic = partners >= 0, found.array(lambda each: each.biallelic)
        damaging = paired & genotypes.may_damage[partners]
        chance_of_damage = damaging * (1 + np.tanh(genotypes.weights[partners] / 2)) / 2
        chance_in_trans = found.array(lambda each: 1 if each.in_trans else UNKNOWN_PHASE, float)
        self.second = np.where(paired, chance_of_damage * chance_in_trans, biallelic)
        self.alone = biallelic & ~paired
        self.new_or_segregating = found.array(lambda each: each.de_novo or each.mode == "dominant")
        self.healthy_carriers = found.array(lambda each: each.unaffected_carriers)
        self.parent = found.array(lambda each: PARENTS.index(each.parent), int)
        overall, popmax = arrays.frequency[places], arrays.popmax[places]
        self.frequency = np.where(overall > 0, overall, np.fmax(popmax, 0))
        self.pathogenic = genotypes.is_known[places] | arrays.clinvar_pathogenic[places]
        self.hypomorphic = genotypes.known_allele.at(places).array(lambda each: each and each.label == HYPOMORPHIC)
        self.lacks_severe_partner = self.hypomorphic & ~(damaging & ~genotypes.is_mild[partners])


def inheritance_fit(
    alleles: Alleles, owner: np.ndarray, modes: np.ndarray, unrelated: np.ndarray, excused: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How well the genotypes suit each way. A gene is `unrelated` if none of its diseases fits the patient,
    and a disease is `excused` if its carriers are often healthy."""
    second, alone = alleles.second[owner], alleles.alone[owner]
    either = (modes == 0) | (modes & (Mode.MITOCHONDRIAL | Mode.Y_LINKED) > 0)
    takes_one = first_of((either | (modes & DOMINANT > 0), 1), (modes & Mode.X_RECESSIVE > 0, AFFECTED_CARRIER))
    takes_both = first_of((either | (modes & RECESSIVE > 0), 1), (modes & Mode.X_DOMINANT > 0, NO_GOOD_COPY_X_DOMINANT))
    one = np.where(alone, HOMOZYGOUS_DOMINANT, 1 - 0.8 * second) * np.where(
        alleles.new_or_segregating[owner], NEW_OR_SEGREGATING, 1
    )
    one *= np.where(excused, 1, np.interp(alleles.frequency[owner], FREQUENCY, FOR_DOMINANT))
    one *= np.where(excused | ~alleles.healthy_carriers[owner], 1, HEALTHY_CARRIER)
    return takes_one * one, takes_both * np.maximum(second, np.where(unrelated, MERE_CARRIER, MISSED_ALLELE))
