"""How a patient's findings reach a gene through the graph, for a reader."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

import numpy as np

from avp.knowledge import Knowledge
from avp.knowledge.store import Ragged, unpack
from avp.match.first_best import first_best
from avp.match.graph.network import Relation, load_network
from avp.match.graph.propagation import BROADEST_FUNCTION, Propagation, Seeds

OWN_DISEASE_SHARE = 0.6  # of a neighbour's similarity, at which the path through the gene's own disease is shown


class Paths:
    def __init__(self, knowledge: Knowledge, folder: Path, propagation: Propagation) -> None:
        self._knowledge, self._folder, self._propagation = knowledge, folder, propagation

    def strongest(self, terms: tuple[int, ...], genes: np.ndarray) -> list[list[str]]:
        """Finding, disease, gene; or finding, disease, neighbour, what links the two, gene. Empty if there is none."""
        graph, symbols, titles = self._propagation, self._knowledge.genes.symbols, self._knowledge.diseases.titles
        seeds = graph.seeds(terms)
        owner, edges = graph.neighbours.places(genes)
        heard = seeds.genes[graph.neighbours.values[edges]] * graph.weights.values[edges]
        edges = np.append(edges, -1)[first_best(owner, heard, len(genes))]
        neighbours = np.where(edges < 0, genes, graph.neighbours.values[edges])
        own, other = np.split(self._best_diseases(seeds, np.concatenate([genes, neighbours])), 2)
        indirect = (edges >= 0) & ((own < 0) | (seeds.diseases[own] < OWN_DISEASE_SHARE * seeds.diseases[other]))
        diseases = np.where(indirect, other, own)
        reached = np.flatnonzero((diseases >= 0) & (seeds.diseases[diseases] != 0))
        paths: list[list[str]] = [[] for _ in genes]
        for place, findings in zip(reached.tolist(), self._telling_findings(seeds, diseases[reached]), strict=True):
            gene, neighbour = genes.item(place), neighbours.item(place)
            steps = [symbols[neighbour], self._link(gene, neighbour, edges[place])] if indirect[place] else []
            paths[place] = [*findings, titles[diseases[place]], *steps, symbols[gene]]
        return paths

    def _best_diseases(self, seeds: Seeds, genes: np.ndarray) -> np.ndarray:
        of_gene = self._knowledge.diseases.of_gene
        owner, links = of_gene.places(genes)
        diseases = of_gene.values[links].astype(int)
        return np.append(diseases, -1)[first_best(owner, seeds.diseases[diseases], len(genes))]

    def _telling_findings(self, seeds: Seeds, diseases: np.ndarray) -> list[list[str]]:
        """For each disease, the finding that has most in common with it, and what that is."""
        ontology, known = self._knowledge.ontology, self._knowledge.diseases
        disease, annotations = known.terms.places(diseases)
        annotation, ancestors = ontology.ancestors.places(known.terms.values[annotations])
        column = np.full(len(ontology), -1, np.int32)
        column[seeds.implied] = np.arange(len(seeds.implied))
        shared = np.zeros((len(diseases), len(seeds.implied) + 1), bool)
        shared[disease[annotation], column.take(ontology.ancestors.values[ancestors])] = True
        best = (known.information[seeds.implied] * shared[:, column[seeds.implied]]).argmax(axis=1)
        pairs = zip(seeds.findings[best].tolist(), seeds.implied[best].tolist(), strict=True)
        return [list(dict.fromkeys(map(ontology.labels.__getitem__, pair))) for pair in pairs]

    def _link(self, gene: int, neighbour: int, edge: int) -> str:
        relation = int(self._propagation.relations[edge])
        if relation == Relation.PARALOG:
            return "paralogs"
        if relation == Relation.EXPRESSION:
            return "expressed in the same tissues"
        if relation == Relation.INTERACTION:
            return "their proteins interact"
        if relation == Relation.PATHWAY:
            pathways, sizes, names = self._pathways
            return f"pathway: {names[min(_shared(pathways, gene, neighbour), key=sizes.__getitem__)]}"
        biology, sizes = self._knowledge.whole.biology, self._function_sizes
        narrow = [term for term in _shared(biology.go, gene, neighbour) if sizes[term] <= BROADEST_FUNCTION]
        return f"GO: {biology.go_labels[min(narrow, key=sizes.__getitem__)]}" if narrow else "related GO functions"

    @cached_property
    def _function_sizes(self) -> np.ndarray:
        return np.bincount(self._knowledge.whole.biology.go.values)

    @cached_property
    def _pathways(self) -> tuple[Ragged, np.ndarray, list[str]]:
        arrays = load_network(self._knowledge, self._folder)
        return Ragged.load(arrays, "pathways"), arrays["pathway_sizes"], unpack(arrays["pathway_names"])


def _shared(memberships: Ragged, gene: int, other: int) -> list[int]:
    return sorted(set(memberships[gene].tolist()).intersection(memberships[other].tolist()))
