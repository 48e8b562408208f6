"""Network propagation: from findings to the diseases that share them, to those diseases' genes, to their neighbours.

A gene hears only from its neighbours, so its own diseases never add to its score. Nothing here is trained: it follows
a newer HPO and added pathways at once.
"""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from avp.knowledge import Knowledge, sparse
from avp.knowledge.sparse import SparseRows, compile_rows
from avp.knowledge.store import Arrays, Ragged, distinct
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
        sources = __file__, network, sparse, folder / CARD
        self._arrays = knowledge.compiled(f"{folder.name}_propagation", self._compile, *sources)
        self._profiles = SparseRows(self._arrays, "profiles")  # term by disease
        self.neighbours = Ragged.load(self._arrays, "neighbours")
        self.weights = Ragged(self.neighbours.starts, self._arrays["weights"])
        self.relations = self._arrays["relations"]
        self.rest = self._arrays["rest"]  # by gene: the weight of its imagined neighbour
        self._known = np.flatnonzero(knowledge.diseases.of_gene.lengths)
        self.seeds = lru_cache(maxsize=2)(self._seeds)  # the explanations ask again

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
            **compile_rows("profiles", Ragged(by_term.indptr, by_term.indices), by_term.data, len(knowledge.diseases)),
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
        each_once = distinct(implied)
        weights = np.sqrt(diseases.information[each_once])
        similarity = self._profiles.total(each_once, weights / max(np.linalg.norm(weights), 1e-9))
        genes = np.zeros(len(self._knowledge.genes), np.float32)
        best = np.maximum.reduceat(similarity.take(diseases.of_gene.values), diseases.of_gene.starts.take(self._known))
        genes[self._known] = (best**2 + 1e-6) / (np.mean(similarity**2) + 1e-6)
        return Seeds(findings[owner], implied, similarity, genes)


class Listeners:
    """Some genes' edges, side by side."""

    def __init__(self, propagation: Propagation, genes: np.ndarray) -> None:
        _, edges = propagation.neighbours.places(genes)
        self._neighbours = propagation.neighbours.values.take(edges).astype(np.intp)
        self._weights, self._rest = propagation.weights.values.take(edges), propagation.rest.take(genes)
        counts = propagation.neighbours.lengths.take(genes)
        self._reached = np.flatnonzero(counts)
        self._starts = (counts.cumsum() - counts)[self._reached]

    def scores(self, seeds: Seeds) -> np.ndarray:
        """The log of how much better each gene's neighbours match the patient than the mean disease does."""
        messages = seeds.genes.take(self._neighbours)
        messages *= self._weights
        heard = self._rest.copy()
        heard[self._reached] += np.add.reduceat(messages, self._starts)
        return np.log(heard, out=heard)
