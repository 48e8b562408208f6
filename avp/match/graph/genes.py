"""Gene discovery: a phenotype score for every gene, from everything in the graph but that gene's own diseases.

A known disease gene is scored just as it would be if its diseases had not been found yet. So a ranker can learn from
patients with known genes how far to trust these scores for new ones.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from avp.knowledge import Knowledge
from avp.knowledge.store import Arrays
from avp.match.graph.network import trained_genes
from avp.match.graph.paths import Paths
from avp.match.graph.patients import PatientEncoder, Terms
from avp.match.graph.propagation import Propagation
from avp.match.graph.weights import CARD, SHIPPED, read_weights

PRIORS = ("dominant", "recessive")
GENE_MODELS = ("network", "diffusion")
EMBEDDING_WEIGHT, PROPAGATION_WEIGHT = 0.9, 0.3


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

    def scores(self, terms: Terms) -> dict[str, np.ndarray]:
        """Natural logs, by gene, and never NaN.

        embedding:    how much likelier these findings are from this gene than from an average one
        propagation:  how well the diseases of the gene's neighbours match; 0 is average here too
        fit:          both together
        discovery:    fit plus the log prior; the order in which to look at genes without a known disease
        """
        embedding = propagation = np.zeros(len(self._knowledge.genes), np.float32)
        if len(terms):
            embedding = embedding_scores(self._genes, self.encoder.embed(terms))
            propagation = self._propagation.scores(_key(terms))
        fit = EMBEDDING_WEIGHT * embedding + PROPAGATION_WEIGHT * propagation
        discovery = fit + self._genes["log_prior"]
        return {"embedding": embedding, "propagation": propagation, "fit": fit, "discovery": discovery}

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
    scores[genes["embedded"]] = genes["embeddings"] @ patient + genes["offsets"]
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
    for name in PRIORS:
        arrays[name] = np.full(len(knowledge.genes), np.quantile(weights[name], 0.05), np.float32)
        arrays[name][genes[kept]] = weights[name][kept]
    return arrays | {"log_prior": np.log(arrays["dominant"] + arrays["recessive"])}
