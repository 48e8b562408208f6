"""Diseases as points of the patients' embedding space, where findings that go together lie together."""

from __future__ import annotations

import numpy as np

from avp.knowledge import Knowledge
from avp.knowledge.store import Arrays
from avp.match.graph.patients import PatientEncoder, Terms, nearness, unit
from avp.match.graph.weights import CARD, SHIPPED

SHARPNESS = 5  # a unit that keeps the fitted weight of a cosine near 1


class DiseaseEmbeddings:
    def __init__(self, knowledge: Knowledge) -> None:
        self._encoder = PatientEncoder.load(knowledge)
        arrays = knowledge.compiled("disease_embeddings", lambda: self._compile(knowledge), __file__, SHIPPED / CARD)
        self._embeddings = arrays["embeddings"]

    def _compile(self, knowledge: Knowledge) -> Arrays:
        from avp.match.graph.matrices import matrix

        frequencies = matrix(knowledge.diseases.terms, len(knowledge.ontology), knowledge.diseases.frequencies.values)
        findings = self._encoder.term_embeddings * np.exp(self._encoder.salience)[:, None]
        return {"embeddings": SHARPNESS * unit(frequencies @ findings).astype(np.float32)}

    def closeness(self, terms: Terms) -> np.ndarray:
        """By disease: its cosine with the patient, scaled. It sees likeness that the ontology's branches don't."""
        if not len(terms):
            return np.zeros(len(self._embeddings), np.float32)
        return self.closeness_to(self._encoder.embed(terms))

    def closeness_to(self, point: np.ndarray) -> np.ndarray:
        return nearness(self._embeddings, point)
