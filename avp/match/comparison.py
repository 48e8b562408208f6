"""A patient's findings beside one disease's, for a reader."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np

from avp.knowledge import Knowledge
from avp.knowledge.store import Ragged
from avp.match.first_best import first_best
from avp.records.ranking import FindingMatch

RELATED = 0.7  # the share of a finding's information that it must have in common with an annotation
GENERAL = 1.2  # an annotation with less information, such as an organ system, matches nothing below it
FREQUENT = 0.5


class Comparison:
    def __init__(self, knowledge: Knowledge, terms: Sequence[int]) -> None:
        self.ontology, self.diseases, self.terms = knowledge.ontology, knowledge.diseases, list(terms)

    def findings(self, *entries: int | None) -> list[FindingMatch]:
        """Each finding with the closest annotation that matches it, in any of these entries for one disease."""
        return self.findings_of_each([[entry for entry in entries if entry is not None]])[0]

    def findings_of_each(self, entries: Sequence[Sequence[int]]) -> list[list[FindingMatch]]:
        """`findings` for the entries of each of several diseases."""
        ids, labels, diseases = self.ontology.ids, self.ontology.labels, self.diseases
        unmatched = [FindingMatch(ids[term], labels[term], "none") for term in self.terms]
        matches, groups = [unmatched.copy() for _ in entries], Ragged.of(entries)
        entry, annotations = diseases.terms.places(groups.values)
        place, finding, closeness = self._alike_pairs(diseases.terms.values[annotations])
        cell = groups.rows[entry[place]] * len(self.terms) + finding
        best = first_best(cell, closeness, len(entries) * len(self.terms))
        cells = np.flatnonzero(best >= 0)
        closest = annotations[place[best[cells]]]
        facts = (each.values[closest].tolist() for each in (diseases.terms, diseases.stated, diseases.frequencies))
        for cell, annotated, stated, frequency in zip(cells.tolist(), *facts, strict=True):
            disease, row = divmod(cell, len(self.terms))
            term, frequency = self.terms[row], round(frequency, 3) if stated else None
            kind: Literal["exact", "related"] = "exact" if annotated == term else "related"
            matches[disease][row] = FindingMatch(ids[term], labels[term], kind, labels[annotated], frequency)
        return matches

    def _alike_pairs(self, annotated: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each ancestor by which an annotation and a finding match: the place of each, and how close they are."""
        information, terms, ancestors = self.diseases.information, np.array(self.terms, int), self.ontology.ancestors
        findings, telling = self._telling_ancestors(GENERAL)
        column = np.full(len(self.ontology), -1, np.int32)
        column[telling] = np.arange(len(telling))
        below = Ragged.grouped(column[telling], findings, len(telling))
        annotation, place = ancestors.places(annotated)
        columns = column.take(ancestors.values[place])
        common = np.flatnonzero(columns >= 0)
        pair, place = below.places(columns[common])
        annotation, finding = annotation[common][pair], below.values[place]
        shared, other = information[telling[columns[common]]][pair], information[annotated[annotation]]
        distance = 0.01 * other + 0.01 * (annotated[annotation] != terms[finding])  # breaks ties
        alike = np.flatnonzero(_alike(shared, information[terms[finding]], other))
        return annotation[alike], finding[alike], (shared - distance)[alike]

    def _telling_ancestors(self, general: float) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a finding's place and an ancestor of it that has information enough to make a match."""
        information, terms = self.diseases.information, np.array(self.terms, int)
        finding, place = self.ontology.ancestors.places(terms)
        ancestors = self.ontology.ancestors.values[place]
        telling = information[ancestors] >= np.minimum(RELATED * information[terms[finding]], general)
        return finding[telling], ancestors[telling]

    def fitting(self, general: float = GENERAL) -> np.ndarray:
        """By term: whether a disease's annotation with it would match one of the findings. One with less information
        than `general` must be nearly as specific as the finding."""
        information, (finding, ancestors) = self.diseases.information, self._telling_ancestors(general)
        shared, own = information[ancestors], information[self.terms][finding]
        pair, place = self.ontology.descendants.places(ancestors)
        below, fits = self.ontology.descendants.values[place], np.zeros(len(self.ontology), bool)
        fits[below[_alike(shared[pair], own[pair], information[below], general)]] = True
        return fits

    def unreported(
        self, diseases: Sequence[int | None], matches: Sequence[list[FindingMatch]], most: int = 8
    ) -> list[list[str]]:
        """Each disease's frequent findings that the patient is not said to have, the most frequent first."""
        known, ancestors, labels = self.diseases, self.ontology.ancestors, self.ontology.labels
        implied = np.zeros(len(self.ontology), bool)
        implied[ancestors.values[ancestors.places(np.array(self.terms, int))[1]]] = True
        given = Ragged.of([[] if disease is None else [disease] for disease in diseases])
        owner, place = known.terms.places(given.values)
        terms, frequency = known.terms.values[place], known.frequencies.values[place] * known.stated.values[place]
        order = np.flatnonzero((frequency >= FREQUENT) & ~implied[terms])
        order = order[np.argsort(-frequency[order], kind="stable")]
        unreported, of_each = [], Ragged.grouped(given.rows[owner[order]], terms[order], len(given))
        for frequent, own in zip(of_each, matches, strict=True):
            matched = {match.disease_finding for match in own}
            unreported.append([labels[term] for term in frequent.tolist() if labels[term] not in matched][:most])
        return unreported


def _alike(shared: np.ndarray, own: np.ndarray, other: np.ndarray, general: float = GENERAL) -> np.ndarray:
    """From the information of a common ancestor, of the finding and of the annotation."""
    one_is_a_kind_of_the_other = shared >= np.minimum(own, np.maximum(other, general))
    return one_is_a_kind_of_the_other | (shared >= RELATED * np.maximum(own, other))
