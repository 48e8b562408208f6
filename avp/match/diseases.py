"""The known diseases closest to a phenotype, and the kinds of disease that it resembles."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from avp.knowledge import Knowledge
from avp.knowledge.diseases import Role
from avp.knowledge.store import Arrays, pack, unpack
from avp.match.comparison import Comparison
from avp.match.graph.diseases import DiseaseEmbeddings
from avp.match.history import History
from avp.match.ontology import LEAST_LOG, Likelihood
from avp.match.priors import disease_sizes, log_prior
from avp.match.reported import Reported
from avp.match.weights import shipped_weights
from avp.records.errors import InputError
from avp.records.phenotype import Phenotype
from avp.records.ranking import FindingMatch

SMALLEST_SHARE = 0.005
OTHER = "Other"
JOINED = {"HP:0040064": "HP:0033127", "HP:0045027": "HP:0002086"}  # limbs to skeleton, thoracic cavity to airways
NAMES = {"HP:0000152": "Craniofacial or dysmorphic"}  # HPO's "head or neck" is mostly the faces of syndromes


@dataclass(frozen=True, slots=True)
class RankedDisease:
    rank: int
    disease_id: str
    name: str
    score: float  # its share of the similarity to all diseases
    category: str
    genes: list[str]  # the causal ones first, then modifiers and other genes that HPO links to it
    findings: list[FindingMatch]
    causal_genes: list[str]
    other_ids: list[str]  # Orphanet's and MONDO's for the same disease


@dataclass
class DiseaseRanking:
    diseases: list[RankedDisease] = field(default_factory=list)
    categories: dict[str, float] = field(default_factory=dict)  # the sum of their diseases' scores, largest first
    warnings: list[str] = field(default_factory=list)


@lru_cache(maxsize=1)
def _likelihood(knowledge: Knowledge) -> Likelihood:
    return Likelihood(knowledge, Reported(), shipped_weights())


def closest_diseases(
    phenotype: Phenotype, knowledge: Knowledge, top: int = 20, panel: Sequence[str] = ()
) -> DiseaseRanking:
    """With a panel, only the diseases that its genes cause.

    Excluded findings don't count: holding them against a disease made the ranking worse on real patients.
    """
    terms, warnings = knowledge.ontology.phenotypes(phenotype.terms()), list(phenotype.warnings)
    scores = _scores(phenotype, terms, knowledge)
    if scores is None:
        return DiseaseRanking(warnings=[*warnings, "There is no present finding to compare with diseases."])
    group, listed = knowledge.diseases.group, knowledge.diseases.terms.lengths > 0
    if panel:
        listed &= _of_panel(panel, knowledge, warnings)
    if not listed.any():
        raise InputError("no gene of the panel causes a described disease. Give other genes, or use `avp genes`.")
    odds = np.exp(np.where(listed, np.maximum(scores - scores[listed].max(), LEAST_LOG), -np.inf))
    odds /= odds.sum()
    shares = np.bincount(group, odds, len(group))
    kinds = knowledge.compiled("disease_categories", lambda: _categories(knowledge), __file__)
    names, comparison = unpack(kinds["names"]), Comparison(knowledge, terms)
    best_entry, by_odds = np.arange(len(group)), np.argsort(odds, kind="stable")
    best_entry[group[by_odds]] = by_odds  # the last assignment stands
    category = kinds["category"][best_entry]
    order = np.argsort(-shares, kind="stable")[: min(top, np.count_nonzero(shares))].tolist()
    diseases = [
        _ranked(rank, disease, float(shares[disease]), names[category[disease]], comparison, knowledge)
        for rank, disease in enumerate(order, 1)
    ]
    totals = np.bincount(category, shares)
    categories = {names[kind]: float(totals[kind]) for kind in np.argsort(-totals) if totals[kind] >= SMALLEST_SHARE}
    if rest := float(totals[totals < SMALLEST_SHARE].sum()):
        categories[OTHER] = rest
    return DiseaseRanking(diseases, categories, warnings)


def _scores(phenotype: Phenotype, terms: list[int], knowledge: Knowledge) -> np.ndarray | None:
    """Log odds by entry, or None if nothing in the phenotype bears on them."""
    likelihood = _likelihood(knowledge)
    weighed, weights = History(knowledge, likelihood).weigh(phenotype, terms), likelihood.weights.disease
    findings, named = weighed.findings.of_disease.astype(float), weighed.named.of_disease
    if not findings.any() and not named.any():
        return None
    fit = weights.ontology * findings + weights.closeness * DiseaseEmbeddings(knowledge).closeness(weighed.terms)
    return fit + named + log_prior(weights, disease_sizes(knowledge, likelihood))


def _of_panel(panel: Sequence[str], knowledge: Knowledge, warnings: list[str]) -> np.ndarray:
    """By entry: whether a gene of the panel causes its disease."""
    diseases, found = knowledge.diseases, {symbol: knowledge.genes.find(symbol) for symbol in panel}
    if unknown := [symbol for symbol, gene in found.items() if gene is None]:
        warnings.append(f"Not gene symbols, so left out of the panel: {', '.join(unknown[:20])}.")
    _, links = diseases.of_gene.places(np.array([gene for gene in found.values() if gene is not None], int))
    return np.isin(diseases.group, diseases.group[diseases.of_gene.values[links]])


def _ranked(
    rank: int, disease: int, share: float, category: str, comparison: Comparison, knowledge: Knowledge
) -> RankedDisease:
    diseases = knowledge.diseases
    others = [entry for entry in np.flatnonzero(diseases.group == disease).tolist() if entry != disease]
    _, places = diseases.associated.places(np.array([disease, *others]))
    genes: dict[str, Role] = {}
    for place in places[np.argsort(diseases.roles.values[places], kind="stable")].tolist():
        genes.setdefault(knowledge.genes.symbols[diseases.associated.values[place]], diseases.roles.values[place])
    return RankedDisease(
        rank=rank,
        disease_id=diseases.ids[disease],
        name=diseases.titles[disease],
        score=share,
        category=category,
        genes=list(genes),
        findings=comparison.findings(disease, *others),
        causal_genes=[symbol for symbol, role in genes.items() if role == Role.CAUSAL],
        other_ids=list(filter(None, [*(diseases.ids[entry] for entry in others), diseases.mondo[disease]])),
    )


def _categories(knowledge: Knowledge) -> Arrays:
    """A disease's category is the organ system with most of its findings, counted by frequency."""
    ontology, diseases = knowledge.ontology, knowledge.diseases
    roots = {
        root: ontology.index.get(JOINED.get(ontology.ids[root], ""), root) for root in ontology.system_roots.tolist()
    }
    systems = sorted(set(roots.values()))
    within = np.zeros((len(ontology), len(systems)), np.float32)
    for root, system in roots.items():
        within[ontology.descendants[root], systems.index(system)] = 1
    within /= within.sum(axis=1, keepdims=True).clip(1)
    rows, terms, frequencies = diseases.terms.rows, diseases.terms.values, diseases.frequencies.values
    weights = [np.bincount(rows, frequencies * column[terms], len(diseases)) for column in within.T]
    names = (NAMES.get(ontology.ids[system]) or _category_name(ontology.labels[system]) for system in systems)
    return {"category": np.argmax(weights, axis=0).astype(np.uint8), "names": pack(names)}


def _category_name(label: str) -> str:
    return re.sub(r"Abnormality of (the )?|Abnormal | abnormality", "", label).capitalize()
