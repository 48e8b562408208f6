"""What a reader must be told of a candidate's disease, where the allele or the family doesn't suit it plainly."""

from __future__ import annotations

from collections.abc import Iterator

from avp.evidence.columns import first_of
from avp.evidence.disease.choice import Choice
from avp.evidence.disease.mechanism import Effect
from avp.evidence.inheritance.assess import Genotypes, with_flags
from avp.evidence.inheritance.rules import HEALTHY_CARRIER, RECESSIVE, TWO_ALLELES
from avp.evidence.known_alleles import HYPOMORPHIC, RISK, KnownAllele
from avp.evidence.shared import Shared, once_each
from avp.knowledge import Mode
from avp.knowledge.mechanisms import BEYOND_DOUBT, ESTABLISHED, PARENTS
from avp.records.ranking import Inheritance

NOT_BY_LOSS = "loss of function is not known to cause this disease"
PERHAPS_BY_LOSS = "loss of function may cause this disease, but that is not established"
BY_SHORTENING = "escapes decay, like the truncations that cause this disease"
OF_MECHANISM = ["", BY_SHORTENING, NOT_BY_LOSS, PERHAPS_BY_LOSS]
# How the flags start that hold only for the gene's own disease, and not for a syndrome that is named in its place.
OF_GENE_DISEASE = ("imprinted", "loss of function", "the disease ")


def with_disease_flags(found: Shared[Inheritance], choice: Choice, genotypes: Genotypes) -> Shared[Inheritance]:
    shortened = choice.effect == Effect.SHORTENED
    truncating = shortened | (choice.effect == Effect.NULL)
    mechanism = first_of(
        (shortened & choice.shortened, OF_MECHANISM.index(BY_SHORTENING)),
        (truncating & (choice.null_causes < ESTABLISHED), OF_MECHANISM.index(NOT_BY_LOSS)),
        (truncating & (choice.null_causes < BEYOND_DOUBT), OF_MECHANISM.index(PERHAPS_BY_LOSS)),
    )
    return once_each(
        _flagged,
        found,
        Shared(OF_MECHANISM, mechanism),
        choice.reduced_penetrance & ~choice.silenced & found.array(lambda each: HEALTHY_CARRIER in each.flags),
        choice.expressed_from,
        (choice.modes & Mode.DOMINANT > 0) & (choice.modes & RECESSIVE == 0),
        genotypes.arrays.clinvar_qualifier,
        genotypes.known_allele,
        choice.lacks_severe_partner,
    )


def _flagged(
    inheritance: Inheritance,
    mechanism: str,
    carrier_expected: bool,
    expressed_from: int,
    only_dominant: bool,
    qualifier: str,
    known: KnownAllele | None,
    lacks_severe_partner: bool,
) -> Inheritance:
    flags = [mechanism] if mechanism else []
    if carrier_expected:
        flags.append("the disease has reduced penetrance")
    if expressed_from:
        flags += _imprinting(PARENTS[expressed_from], inheritance)
    if only_dominant and inheritance.mode in TWO_ALLELES:
        flags.append("the disease is known as dominant")
    if qualifier and not (known and known.mild):
        flags.append(f"ClinVar: {qualifier}")
    if known:
        flags += _known(known.label, lacks_severe_partner, inheritance)
    return with_flags(inheritance, tuple(flags)) if flags else inheritance


def _imprinting(expressed: str, inheritance: Inheritance) -> Iterator[str]:
    if inheritance.biallelic and inheritance.partner is None:
        return
    if not inheritance.parent:
        yield f"imprinted: it causes the disease only on the {expressed}'s copy"
    elif inheritance.parent == expressed:
        yield f"imprinted: on the {expressed}'s copy, which is the active one"
    else:
        yield f"imprinted: on the {inheritance.parent}'s copy, which is silent"


def _known(label: str, lacks_severe_partner: bool, inheritance: Inheritance) -> Iterator[str]:
    if label == RISK:
        yield "risk allele"
    elif label != HYPOMORPHIC:
        yield "known pathogenic allele" if label == "pathogenic" else "common, but not ruled out"
    elif lacks_severe_partner or inheritance.mode != "compound heterozygous":
        yield "hypomorphic allele: it causes disease only in trans with a severe one"
    else:
        yield f"hypomorphic allele, {'in trans ' * bool(inheritance.in_trans)}with a more damaging one"
