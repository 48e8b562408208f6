"""The one class to read, from the most trusted source that has one."""

from __future__ import annotations

from operator import attrgetter
from typing import NamedTuple

from avp.evidence.arrays import CandidateArrays
from avp.evidence.columns import rows_where
from avp.evidence.known_alleles import RISK, KnownAllele
from avp.evidence.shared import Shared, once_each
from avp.records.ranking import Acmg
from avp.records.review import LAB, lab_class

REVIEWED = 2  # ClinVar's stars


class Classification(NamedTuple):
    label: str  # one of the ACMG's five, hypomorphic, risk_allele, or a lab's artefact
    source: str


def reviewed_classes(arrays: CandidateArrays) -> Shared[str]:
    """ClinVar's class where its submitters agree, or else nothing."""
    return once_each(_reviewed_class, arrays.clinvar, arrays.clinvar_stars >= REVIEWED, arrays.clinvar_qualifier)


def _reviewed_class(clinvar: str, reviewed: bool, qualifier: str) -> str:
    if not reviewed or clinvar == "conflicting":
        return ""
    return clinvar or RISK * (qualifier == "risk allele")


def classifications(
    arrays: CandidateArrays, known: Shared[KnownAllele | None], acmg: Shared[Acmg]
) -> Shared[Classification]:
    verdicts = {row: lab_class(arrays.candidates[row].verdicts) for row in rows_where(arrays.known_to_lab)}
    of_lab = Shared.constant("", arrays.count).updated(verdicts)
    return once_each(_classification, of_lab, reviewed_classes(arrays), known, acmg.map(attrgetter("label")))


def _classification(of_lab: str, reviewed: str, known: KnownAllele | None, computed: str) -> Classification:
    if of_lab:
        return Classification(of_lab, LAB)
    # The known alleles are common, so submitters who go by frequency call them benign.
    if reviewed and (not known or reviewed.endswith(("pathogenic", RISK))):
        return Classification(reviewed, "ClinVar")
    if known:
        return Classification(known.label, "known alleles")
    return Classification(computed, "computed")
