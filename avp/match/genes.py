"""How well each gene fits a phenotype: the ontology, embedding, keyword and graph scores together."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from avp.knowledge import Knowledge, Mode
from avp.match.bm25 import KeywordMatch
from avp.match.comparison import Comparison
from avp.match.graph.diseases import DiseaseEmbeddings
from avp.match.graph.genes import GeneGraph, Placed
from avp.match.history import History
from avp.match.ontology import LEAST_LOG, Likelihood
from avp.match.priors import disease_sizes, link_sizes, log_prior
from avp.match.reported import Reported
from avp.match.weights import Assumed, MatchWeights, shipped_weights
from avp.records.phenotype import Phenotype

ONE_ALLELE = Mode.DOMINANT | Mode.X_DOMINANT | Mode.MITOCHONDRIAL | Mode.Y_LINKED
BIALLELIC = Mode.RECESSIVE | Mode.X_LINKED | Mode.MITOCHONDRIAL | Mode.Y_LINKED
WEAK_WORDS = 5  # a best BM25 score below this is no perfect match


@dataclass
class GeneMatch:
    """Arrays by link are in the order of `knowledge.diseases.of_gene`."""

    terms: list[int]  # the patient's present findings
    link_ratio: np.ndarray  # the ontology score, with resolved and relatives' findings
    disease_ratio: np.ndarray  # the same by disease, from its own annotations alone
    link_closeness: np.ndarray  # of the disease and the patient in the graph's embedding
    link_probability: np.ndarray  # that this is the patient's disease, if it is a known one
    link_choice: np.ndarray  # log odds among one gene's diseases, the same for the entries of one disease
    probability: np.ndarray  # `link_probability`, summed for each gene
    keywords: np.ndarray  # BM25, one row a source and one column a gene, as a share of the source's best score
    gene_graph: GeneGraph
    placed: Placed | None
    suspected: np.ndarray  # the links that the note names, for the patient or a relative
    family_links: np.ndarray  # those that fit a relative's finding or diagnosis
    named_genes: dict[int, float]  # log odds
    assumed: Assumed

    @cached_property
    def graph(self) -> dict[str, np.ndarray]:
        """The graph's scores, by gene."""
        return self.gene_graph.all_genes.scores(self.placed)

    def graph_of(self, genes: np.ndarray) -> dict[str, np.ndarray]:
        """The same for just these genes, which may repeat."""
        each_once, place = np.unique(genes % len(self.probability), return_inverse=True)
        return {name: scores[place] for name, scores in self.gene_graph.among(each_once).scores(self.placed).items()}

    @property
    def informative(self) -> bool:
        """Whether anything in the phenotype tells genes apart."""
        return bool(self.link_ratio.any() or self.keywords.any() or len(self.suspected) or self.named_genes)

    def overall(self, eligible: np.ndarray) -> np.ndarray:
        """Each gene's probability of being causal: through a known disease, a new disease, or as a new gene."""
        discovery, known = np.exp(self.graph["discovery"].astype(float)) * eligible, self.probability > 0
        discovery[list(self.named_genes)] *= np.exp(list(self.named_genes.values()))
        explanations = self.probability, discovery * known, discovery * ~known
        shares = self.assumed.known_disease, self.assumed.new_disease, self.assumed.new_gene
        parts = (share * genes / genes.sum() for share, genes in zip(shares, explanations, strict=True))
        return sum(parts, np.zeros(len(known)))


class GeneMatcher:
    def __init__(self, knowledge: Knowledge, reported: Reported, weights: MatchWeights | None = None) -> None:
        self.knowledge, self.weights = knowledge, weights or shipped_weights()
        self.likelihood, self.graph = Likelihood(knowledge, reported, self.weights), GeneGraph(knowledge)
        self._keywords, self._history = KeywordMatch(knowledge), History(knowledge, self.likelihood)
        self._embeddings = DiseaseEmbeddings(knowledge)
        self._with_a_disease = self.graph.among(self.likelihood.genes)
        link_modes = knowledge.diseases.link_modes
        self.fits_one_allele, self.fits_biallelic = (
            np.where((link_modes & modes > 0) | (link_modes == 0), 1, self.weights.assumed.other_mode)
            for modes in (ONE_ALLELE, BIALLELIC)
        )
        sizes = disease_sizes(knowledge, self.likelihood)
        self._log_prior = log_prior(self.weights.prior, link_sizes(knowledge, self.likelihood, sizes))
        self._choice_prior = log_prior(self.weights.choice, sizes)[self.likelihood.link_disease]

    def match(self, phenotype: Phenotype) -> GeneMatch:
        likelihood, parts = self.likelihood, self.weights.parts
        link_gene, link_disease = likelihood.link_gene, likelihood.link_disease
        terms = self.knowledge.ontology.phenotypes(phenotype.terms())
        weighed = self._history.weigh(phenotype, terms)
        (link_ratio, disease_ratio), named = weighed.findings, weighed.named.of_link
        keywords, placed = self._keyword_shares(phenotype.keywords, weighed.terms), self.graph.place(terms)
        by_disease = (
            self._embeddings.closeness_to(placed.point) if placed else self._embeddings.closeness(weighed.terms)
        )
        closeness = by_disease.take(link_disease)

        words, fit = keywords.take(likelihood.genes, axis=1).sum(axis=0), self._with_a_disease.scores(placed)["fit"]
        of_gene = (parts.keywords * words + parts.graph * fit).take(likelihood.link_owner)
        score = parts.ontology * link_ratio + parts.closeness * closeness + of_gene + named + self._log_prior
        probability = np.exp(np.maximum(score - score.max(), LEAST_LOG))
        probability /= probability.sum()
        choice = self.weights.choice.ontology * disease_ratio.take(link_disease) + named + self._choice_prior
        return GeneMatch(
            terms=terms,
            link_ratio=link_ratio,
            disease_ratio=disease_ratio,
            link_closeness=closeness,
            link_probability=probability,
            link_choice=self._pooled(choice),
            probability=np.bincount(link_gene, probability, len(self.knowledge.genes)),
            keywords=keywords,
            gene_graph=self.graph,
            placed=placed,
            suspected=np.flatnonzero(named),
            family_links=weighed.family_links,
            named_genes=self._history.named_genes(phenotype),
            assumed=self.weights.assumed,
        )

    def _keyword_shares(self, words: list[str], terms: list[int]) -> np.ndarray:
        scores = self._keywords.scores([*words, *(self.knowledge.ontology.labels[term] for term in terms)])
        scores /= np.maximum(scores.max(axis=1, keepdims=True), WEAK_WORDS)
        return scores

    def _pooled(self, choice: np.ndarray) -> np.ndarray:
        """The odds of one disease's entries, added up."""
        shown, best = self.knowledge.diseases.link_shown, choice.max()
        odds = np.bincount(shown, np.exp(np.maximum(choice - best, LEAST_LOG)), len(shown))
        return np.log(odds.take(shown)) + best

    def disease_scores(self, match: GeneMatch) -> np.ndarray:
        """By disease, with or without a gene: the log likelihood ratio of its best entry."""
        group, best = self.knowledge.diseases.group, np.zeros_like(match.disease_ratio)
        np.maximum.at(best, group, match.disease_ratio)
        return best[group]

    def entries(self, link: int) -> list[int]:
        """The gene's entries, OMIM's and Orphanet's, for this link's disease. None for -1."""
        if link < 0:
            return []
        diseases, gene = self.knowledge.diseases, self.likelihood.link_gene[link]
        shown = diseases.link_shown[diseases.of_gene.starts[gene] : diseases.of_gene.starts[gene + 1]]
        return diseases.of_gene[gene][shown == diseases.link_shown[link]].tolist()

    def unexplained(self, phenotype: Phenotype, link: int) -> Phenotype:
        """What is left for a second diagnosis: the findings that no entry for this link's disease has, and the names
        of other genes' diseases. The note's words are left out, since most of them tell of the first."""
        knowledge = self.knowledge
        if link < 0:
            return phenotype
        comparison = Comparison(knowledge, knowledge.ontology.phenotypes(f.hpo_id for f in phenotype.findings))
        explained = {found.hpo_id for found in comparison.findings(*self.entries(link)) if found.match != "none"}
        symbol = knowledge.genes.symbols[self.likelihood.link_gene[link]]
        return replace(
            phenotype,
            findings=[finding for finding in phenotype.findings if finding.hpo_id not in explained],
            keywords=[],
            diagnoses=[diagnosis for diagnosis in phenotype.diagnoses if symbol not in diagnosis.genes],
        )
