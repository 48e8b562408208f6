"""Leaving out the knowledge that would give a solved patient away."""

from __future__ import annotations

import collections
from typing import NamedTuple

import numpy as np

from avp.knowledge.ontology import Ontology
from avp.knowledge.store import Arrays, Ragged, unpack


class Hidden(NamedTuple):
    """Knowledge to leave out, so that a solved patient looks as it would have before it was published."""

    papers: frozenset[str] = frozenset()  # PMID:123
    diseases: frozenset[str] = frozenset()
    genes: frozenset[str] = frozenset()  # lose every disease link
    links: frozenset[tuple[str, str]] = frozenset()  # gene and disease
    # The disease and findings of every patient in those papers. Without them, a row that cites one goes whole.
    patients: tuple[tuple[str, tuple[str, ...]], ...] = ()


def without_papers(annotations: Arrays, ontology: Ontology, hidden: Hidden) -> tuple[np.ndarray, Arrays]:
    """Which rows other papers' patients still bear out, and every row's `frequency` and `patients` among those."""
    cited, ids = Ragged.load(annotations, "cited"), unpack(annotations["ids"])
    is_hidden = np.array([paper in hidden.papers for paper in unpack(annotations["papers"])], bool)
    citations = np.bincount(cited.rows, is_hidden[cited.values], len(cited))
    left, frequency, patients = citations == 0, annotations["frequency"].copy(), annotations["patients"].copy()
    hidden_with = collections.Counter(
        (disease, term)
        for disease, hpo_ids in hidden.patients
        for term in {term for own in ontology.phenotypes(hpo_ids) for term in ontology.ancestors[own].tolist()}
    )
    shared = ~left & (citations < cited.lengths) & (patients > 0) & bool(hidden.patients)
    for row in np.flatnonzero(shared).tolist():
        gone = hidden_with[ids[annotations["disease"][row]], annotations["term"][row]]
        if (others := round(frequency[row] * patients[row]) - gone) > 0:
            left[row], frequency[row], patients[row] = True, others / (patients[row] - gone), patients[row] - gone
    return left, {"frequency": frequency, "patients": patients}
