"""A patient as one point of the graph's embedding space: the attention-weighted mean of the findings."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from avp.knowledge import Knowledge
from avp.knowledge.ontology import Ontology
from avp.knowledge.store import Arrays, unpack
from avp.match.graph.weights import CARD, SHIPPED, read_weights

Terms = Sequence[int] | np.ndarray


def nearness(embeddings: np.ndarray, point: np.ndarray) -> np.ndarray:
    """As `@`, after which BLAS's threads would spin for as long as a ranking takes."""
    return np.einsum("ij,j->i", embeddings, point)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)


class PatientEncoder:
    """It was trained on findings and diseases alone, so it knows nothing of any gene."""

    def __init__(self, arrays: Arrays) -> None:
        self.term_embeddings = arrays["term_embeddings"]
        self.width = self.term_embeddings.shape[1]
        self.salience = arrays["salience"]
        self._context = float(arrays["context"][0])

    @classmethod
    def load(cls, knowledge: Knowledge, folder: Path = SHIPPED) -> PatientEncoder:
        def build() -> Arrays:
            return _align(read_weights(folder), knowledge.ontology)

        return cls(knowledge.whole.compiled(f"{folder.name}_terms", build, __file__, folder / CARD))

    def attention(self, terms: Terms) -> np.ndarray:
        """Each finding's share, from how telling it is by itself and how it sits with the patient's others."""
        terms = np.asarray(terms, int)
        vectors = self.term_embeddings[terms].astype(np.float32)
        weights = np.exp(self.salience[terms] + self._context * (vectors @ unit(vectors.sum(axis=0))))
        return weights / weights.sum()

    def embed(self, terms: Terms) -> np.ndarray:
        """A unit vector, or zeros for no findings."""
        return unit(self.attention(terms) @ self.term_embeddings[np.asarray(terms, int)].astype(np.float32))


def _align(weights: Arrays, ontology: Ontology) -> Arrays:
    """Rows in this ontology's order. A term newer than the weights stands where its most specific ancestors do."""
    trained = np.column_stack([weights["term_embeddings"], weights["salience"]])
    rows = np.full(len(ontology), -1)
    for row, hpo_id in enumerate(unpack(weights["terms"])):
        if hpo_id in ontology.index:
            rows[ontology.index[hpo_id]] = row
    table = np.where(rows[:, None] >= 0, trained[rows], 0)
    new = np.flatnonzero((rows < 0) & ontology.is_phenotype)
    for term in sorted(new.tolist(), key=ontology.ancestors.lengths.__getitem__):  # parents first
        parents = ontology.parents[term]
        table[term] = table[parents].sum(axis=0) / max(len(parents), 1)
    return {
        "term_embeddings": unit(table[:, :-1]).astype(np.float16),
        "salience": table[:, -1].astype(np.float32),
        "context": weights["context"],
    }
