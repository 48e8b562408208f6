"""The features of a candidate's gene: its constraint, its diseases, and how well they fit the findings."""

from __future__ import annotations

from operator import attrgetter

import numpy as np

from avp.evidence.assessment import Assessment
from avp.evidence.disease.choice import causable_share
from avp.evidence.features.artefacts import gene_features
from avp.evidence.features.formulas import Columns
from avp.knowledge.mechanisms import mechanisms
from avp.match.bm25 import SOURCES
from avp.match.genes import BIALLELIC, ONE_ALLELE, GeneMatch, GeneMatcher

FLOOR = 1e-9
_OF_UNKNOWN_GENE = {"background_rate": 0, "dominant_prior": -6, "recessive_prior": -6, "graph_fit": 0}


def constraint_features(genes: np.ndarray, truncating: np.ndarray, matcher: GeneMatcher) -> Columns:
    table, diseases = matcher.knowledge.genes, matcher.knowledge.diseases
    length, observed_missense, observed_loss = table.coding_length[genes], table.obs_mis[genes], table.obs_lof[genes]
    # Against a typical gene, how many variants of this kind healthy people have here.
    missense = np.log((np.where(np.isnan(observed_missense), length / 6, observed_missense) + 40) / 300)
    loss = np.log((np.where(np.isnan(observed_loss), length / 150, observed_loss) + 1.5) / 12)
    owner, links = diseases.of_gene.places(np.maximum(genes, 0))
    modes = diseases.gene_modes[genes]
    columns = {
        "loeuf": table.loeuf[genes],
        "pli": table.pli[genes],
        "prec": table.prec[genes],
        "missense_z": table.mis_z[genes],
        "missense_ratio": table.oe_mis[genes],
        "coding_length": np.log10(length + 1),
        "background_rate": 0.7 * np.where(truncating, loss, missense),
        "pathogenic_alleles": np.log1p(np.bincount(owner, mechanisms(matcher.knowledge).alleles[links], len(genes))),
        "dominant_prior": np.log(matcher.graph.priors["dominant"][genes] + 1e-4),
        "recessive_prior": np.log(matcher.graph.priors["recessive"][genes] + 1e-4),
        "diseases": np.minimum(diseases.of_gene.lengths[genes], 8),
        "dominant_gene": modes & ONE_ALLELE > 0,
        "recessive_gene": modes & BIALLELIC > 0,
    }
    return _by_gene(genes, columns | gene_features(genes, matcher.knowledge))


def phenotype_features(judged: Assessment, rows: np.ndarray, match: GeneMatch, matcher: GeneMatcher) -> Columns:
    """Of these candidates. `match` need not be the one that they were assessed with."""
    genes = judged.genes[rows]
    probability = match.probability[genes]
    one, both = (probability * share for share in causable_share(judged.choice.causable, rows, match, matcher))
    biallelic = judged.patterns.at(rows).array(attrgetter("biallelic"))
    fitting = np.where(biallelic & ((judged.genotypes.partners[rows] < 0) | (both > one)), both, one)
    return _by_gene(genes, _of_gene(genes, match, matcher)) | {
        "match_one_allele": np.log(one + FLOOR),
        "match_biallelic": np.log(both + FLOOR),
        "match_for_genotype": np.log(fitting + FLOOR),
        "inheritance_fit": fitting / (probability + 1e-300),
        "findings": np.full(len(genes), len(match.terms)),
        "best_match": np.full(len(genes), np.log(match.probability.max())),
    }


def _of_gene(genes: np.ndarray, match: GeneMatch, matcher: GeneMatcher) -> Columns:
    keywords, graph = match.keywords.take(genes, axis=1), match.graph_of(genes)
    owner, links = matcher.knowledge.diseases.of_gene.places(np.maximum(genes, 0))
    ratio = np.full(len(genes), -np.inf, match.link_ratio.dtype)
    np.maximum.at(ratio, owner, match.link_ratio[links])
    known = ratio > -np.inf
    ratio[~known] = np.nan
    probability, ordered = match.probability[genes[known]], np.sort(match.probability[matcher.likelihood.genes])
    share, rank = np.full((2, len(genes)), np.nan)
    share[known], rank[known] = (
        np.log(probability + FLOOR),
        np.log10(1 + len(ordered) - ordered.searchsorted(probability)),
    )
    return {
        **{f"bm25_{source}": scores for source, scores in zip(SOURCES, keywords, strict=True)},
        "bm25_max": keywords.max(axis=0),
        "bm25_min": keywords.min(axis=0),
        "ontology_score": ratio,
        "ontology_share": ratio / max(match.link_ratio.max(), 1),
        "match": share,
        "match_rank": rank,
        "graph_embedding": graph["embedding"],
        "graph_propagation": graph["propagation"],
        "graph_fit": graph["fit"],
    }


def _by_gene(genes: np.ndarray, columns: Columns) -> Columns:
    if not (unknown := genes < 0).any():
        return columns
    return {name: np.where(unknown, _OF_UNKNOWN_GENE.get(name, np.nan), values) for name, values in columns.items()}
