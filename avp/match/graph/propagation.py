"""Network propagation: from findings to the diseases that share them, to those diseases' genes, to their neighbours.

A gene hears only from its neighbours, so its own diseases never add to its score. Nothing here is trained: it follows
a newer HPO and added pathways at once.
"""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from avp.knowledge import Knowledge
from avp.knowledge.store import Arrays, Ragged
from avp.match.graph import network
from avp.match.graph.network import load_network
from avp.match.graph.weights import CARD, SHIPPED

SMOOTHING = 0.3  # the weight of an imagined average neighbour, which holds back genes with few real ones
BROADEST_FUNCTION = 400  # genes; a GO term with more explains nothing


class Seeds(NamedTuple):
    """Where one patient's findings enter the graph."""

    findings: np.ndarray  # the finding that implies each of `implied`
    implied: np.ndarray
    diseases: np.ndarray  # each disease's similarity to the patient: a cosine weighted by information
    genes: np.ndarray  # each gene's best disease's squared similarity, over the mean disease's


class Propagation:
    def __init__(self, knowledge: Knowledge, folder: Path = SHIPPED) -> None:
        self._knowledge, self._folder = knowledge, folder
        sources = __file__, network, folder / CARD
        self._arrays = knowledge.compiled(f"{folder.name}_propagation", self._compile, *sources)
        self._diseases = Ragged.load(self._arrays, "diseases")
        self._profiles = Ragged(self._diseases.starts, self._arrays["profiles"])
        self.neighbours = Ragged.load(self._arrays, "neighbours")
        self.weights = Ragged(self.neighbours.starts, self._arrays["weights"])
        self.relations = self._arrays["relations"]
        self._reached = np.flatnonzero(self.neighbours.lengths)
        self._known = np.flatnonzero(knowledge.diseases.of_gene.lengths)
        self.seeds = lru_cache(maxsize=8)(self._seeds)  # the explanations ask again

    def _compile(self) -> Arrays:
        from avp.match.graph.matrices import matrix, scaled, with_ancestors

        knowledge = self._knowledge
        findings = matrix(knowledge.diseases.terms, len(knowledge.ontology), knowledge.diseases.frequencies.values)
        by_term = scaled(with_ancestors(findings, knowledge), np.sqrt(knowledge.diseases.information)).tocsc()
        arrays = load_network(knowledge, self._folder)
        edges = Ragged.load(arrays, "neighbours")
        described = np.bincount(
            knowledge.diseases.of_gene.rows, knowledge.diseases.terms.lengths[knowledge.diseases.of_gene.values]
        )
        kept = np.isin(edges.values, np.flatnonzero(described))
        genes, weights = edges.rows[kept], arrays["weights"][kept]
        totals = np.bincount(genes, weights, len(knowledge.genes)) + SMOOTHING
        return {
            **Ragged(by_term.indptr, by_term.indices.astype(np.uint16)).stored("diseases"),
            "profiles": by_term.data,
            **Ragged.grouped(genes, edges.values[kept], len(knowledge.genes)).stored("neighbours"),
            "weights": (weights / totals[genes]).astype(np.float32),
            "relations": arrays["relations"][kept],
            "rest": (SMOOTHING / totals).astype(np.float32),
        }

    def _seeds(self, terms: tuple[int, ...]) -> Seeds:
        ontology, diseases = self._knowledge.ontology, self._knowledge.diseases
        findings = np.array(terms, int)
        owner, places = ontology.ancestors.places(findings)
        implied = ontology.ancestors.values[places]
        distinct = sorted(set(implied.tolist()))
        weights = np.sqrt(diseases.information[distinct])
        weights /= max(np.linalg.norm(weights), 1e-9)
        shared = np.concatenate([np.zeros(0, int), *(self._diseases[term] for term in distinct)])
        overlap = np.concatenate([[], *(self._profiles[t] * w for t, w in zip(distinct, weights, strict=True))])
        similarity = np.bincount(shared, overlap, len(diseases)).astype(np.float32)
        genes = np.zeros(len(self._knowledge.genes), np.float32)
        best = np.maximum.reduceat(similarity[diseases.of_gene.values], diseases.of_gene.starts[self._known])
        genes[self._known] = (best**2 + 1e-6) / (np.mean(similarity**2) + 1e-6)
        return Seeds(findings[owner], implied, similarity, genes)

    def scores(self, terms: tuple[int, ...]) -> np.ndarray:
        """The log of how much better each gene's neighbours match the patient than the mean disease does."""
        messages = self.seeds(terms).genes.take(self.neighbours.values)
        messages *= self.weights.values
        heard = self._arrays["rest"].copy()
        heard[self._reached] += np.add.reduceat(messages, self.neighbours.starts[self._reached])
        return np.log(heard, out=heard)
