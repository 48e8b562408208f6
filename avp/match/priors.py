"""The sizes of a link or a disease that its prior is a weighted sum of. Each is named as its weight is."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from avp.knowledge import Knowledge
from avp.match.ontology import Likelihood

Sizes = dict[str, np.ndarray]
SHORTEST_GENE = 300  # bases added, for genes without a coding sequence


def disease_sizes(knowledge: Knowledge, likelihood: Likelihood) -> Sizes:
    diseases = knowledge.diseases
    return {
        "disease_findings": np.log1p(likelihood.profiles["below"].length),
        "orphanet": (np.array(diseases.ids, "U4") != "OMIM").astype(np.float32),
        "genes_of_disease": np.log(diseases.genes.lengths.clip(1)),
    }


def link_sizes(knowledge: Knowledge, likelihood: Likelihood, of_disease: Sizes) -> Sizes:
    gene, owner = likelihood.link_gene, likelihood.link_owner
    return {name: sizes[likelihood.link_disease] for name, sizes in of_disease.items()} | {
        "gene_findings": np.log1p(likelihood.profiles["of_gene"].length[owner]),
        "solved_cases": np.log1p(likelihood.cases[owner]),
        "any_solved_case": (likelihood.cases[owner] > 0).astype(np.float32),
        "diseases_of_gene": np.log(knowledge.diseases.of_gene.lengths[gene]),
        "coding_length": np.log(knowledge.genes.coding_length[gene] + SHORTEST_GENE),
    }


def log_prior(weights: NamedTuple, sizes: Sizes) -> np.ndarray:
    return np.sum([getattr(weights, name) * values for name, values in sizes.items()], axis=0)
