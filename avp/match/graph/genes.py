"""Gene discovery: a phenotype score for every gene, from everything in the graph but that gene's own diseases.

A known disease gene is scored just as it would be if its diseases had not been found yet. So a ranker can learn from
patients with known genes how far to trust these scores for new ones.
"""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from avp.knowledge import Knowledge
from avp.knowledge.store import Arrays
from avp.match.graph.network import trained_genes
from avp.match.graph.paths import Paths
from avp.match.graph.patients import PatientEncoder, Terms, nearness
from avp.match.graph.propagation import Listeners, Propagation, Seeds
from avp.match.graph.weights import CARD, SHIPPED, read_weights

PRIORS = ("dominant", "recessive")
GENE_MODELS = ("network", "diffusion")
EMBEDDING_WEIGHT, PROPAGATION_WEIGHT = 0.9, 0.3


class Placed(NamedTuple):
    """A patient with findings, in the graph."""

    point: np.ndarray  # in the embedding
    seeds: Seeds


class GeneScorer:
    """The graph's scores for some genes only, since a ranking needs few but those with a disease."""

    def __init__(self, arrays: Arrays, propagation: Propagation, genes: np.ndarray) -> None:
        rows = arrays["rows"].take(genes)
        modelled = np.flatnonzero(rows >= 0)
        self._genes = {name: arrays[name].take(rows[modelled], axis=0) for name in ("embeddings", "offsets")}
        self._genes |= {"embedded": modelled, "log_prior": arrays["log_prior"].take(genes)}
        self._listeners = Listeners(propagation, genes)

    def scores(self, patient: Placed | None) -> dict[str, np.ndarray]:
        """Natural logs, by gene, and never NaN.

        embedding:    how much likelier these findings are from this gene than from an average one
        propagation:  how well the diseases of the gene's neighbours match; 0 is average here too
        fit:          both together
        discovery:    fit plus the log prior; the order in which to look at genes without a known disease
        """
        embedding = propagation = np.zeros_like(self._genes["log_prior"])
        if patient:
            embedding, propagation = embedding_scores(self._genes, patient.point), self._listeners.scores(patient.seeds)
        fit = EMBEDDING_WEIGHT * embedding + PROPAGATION_WEIGHT * propagation
        discovery = fit + self._genes["log_prior"]
        return {"embedding": embedding, "propagation": propagation, "fit": fit, "discovery": discovery}


class GeneGraph:
    """`priors` holds, by gene, the probability of being a `dominant` (or X-linked) or a `recessive` disease gene."""

    def __init__(self, knowledge: Knowledge, folder: Path = SHIPPED) -> None:
        self._knowledge = knowledge
        self._genes = knowledge.whole.compiled(
            f"{folder.name}_genes", lambda: align_genes(read_weights(folder), knowledge), __file__, folder / CARD
        )
        self._propagation = Propagation(knowledge, folder)
        self.encoder = PatientEncoder.load(knowledge, folder)
        self.term_embeddings = self.encoder.term_embeddings
        self.priors = {name: self._genes[name] for name in PRIORS}
        self._paths = Paths(knowledge, folder, self._propagation)

    def place(self, terms: Terms) -> Placed | None:
        return Placed(self.encoder.embed(terms), self._propagation.seeds(_key(terms))) if len(terms) else None

    def among(self, genes: np.ndarray) -> GeneScorer:
        return GeneScorer(self._genes, self._propagation, genes)

    @cached_property
    def all_genes(self) -> GeneScorer:
        return self.among(np.arange(len(self._knowledge.genes)))

    def scores(self, terms: Terms) -> dict[str, np.ndarray]:
        return self.all_genes.scores(self.place(terms))

    def explain(self, terms: Terms, genes: np.ndarray) -> tuple[dict[str, float], list[list[str]]]:
        """The attention on each finding, by label, and the strongest path from a finding to each gene."""
        if not len(terms):
            return {}, [[] for _ in genes]
        labels = [self._knowledge.ontology.labels[term] for term in terms]
        attention = dict(zip(labels, self.encoder.attention(terms).tolist(), strict=True))
        return attention, self._paths.strongest(_key(terms), genes)


def _key(terms: Terms) -> tuple[int, ...]:
    return tuple(map(int, terms))


def embedding_scores(genes: Arrays, patient: np.ndarray) -> np.ndarray:
    scores = np.zeros(len(genes["log_prior"]), np.float32)
    scores[genes["embedded"]] = nearness(genes["embeddings"], patient) + genes["offsets"]
    return scores


def align_genes(weights: Arrays, knowledge: Knowledge, models: tuple[str, ...] = GENE_MODELS) -> Arrays:
    """The mean of the gene models, and priors by today's gene numbers. Only protein-coding genes are modelled."""
    genes = trained_genes(weights, knowledge)
    kept = genes >= 0
    arrays: dict[str, Any] = {
        "embedded": genes[kept],
        "embeddings": np.mean([weights[f"{model}_embeddings"][kept] for model in models], axis=0, dtype=np.float32),
        "offsets": np.mean([weights[f"{model}_offsets"][kept] for model in models], axis=0, dtype=np.float32),
    }
    arrays["rows"] = np.full(len(knowledge.genes), -1, np.int32)  # of each gene's embedding
    arrays["rows"][genes[kept]] = np.arange(kept.sum())
    for name in PRIORS:
        arrays[name] = np.full(len(knowledge.genes), np.quantile(weights[name], 0.05), np.float32)
        arrays[name][genes[kept]] = weights[name][kept]
    return arrays | {"log_prior": np.log(arrays["dominant"] + arrays["recessive"])}
