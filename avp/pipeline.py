"""From a case to its ranking: the one path that the command, the API and Python all take."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from avp import __version__
from avp.evidence.columns import MANY, rows_of
from avp.evidence.disease.choice import likeliest_links
from avp.evidence.features.table import OwnFeatures, gather_evidence, with_another_match
from avp.evidence.variants import named_diseases, ranked_variants
from avp.genome import find_removed, read_genome
from avp.genome.filter.deep_intronic import still_removed, with_deep_intronic
from avp.genome.query import parse_query
from avp.knowledge import Knowledge, load_knowledge
from avp.match.genes import GeneMatch, GeneMatcher
from avp.match.profile import patient_phenotype, with_stated_sex
from avp.memory import return_freed
from avp.ranking.candidates import candidate_scores
from avp.ranking.effects import group_effects
from avp.ranking.explain import Explainer
from avp.ranking.model import Model
from avp.ranking.scores import CONVINCING
from avp.records.case import Case
from avp.records.errors import InputError
from avp.records.genome import Candidate, Genome, Removed
from avp.records.phenotype import Phenotype
from avp.records.ranking import Account, GeneRanking, RankedGene, RankedVariant, Ranking

MOST_EXPLAINED = 200
SUSPECTED_GENES, SUSPECTED_FROM = 20, 0.004  # at most this many, each with this probability by phenotype alone


class Prioritizer:
    """Ranks patients. It holds the model and the knowledge, so one serves many cases and threads.

    Parameters
    ----------
    model : path, fitted VariantRanker or fitted search, default=None
        A model folder, or a ranker fitted on `feature_table`. None is the shipped model.
    extractor : {"default", "scispacy"}
        The note reader.
    own_features : callable, default=None
        For a model with columns of your own: the function that `feature_table` was given.
    """

    def __init__(
        self,
        model: Any = None,
        extractor: str = "default",
        knowledge: Knowledge | None = None,
        own_features: OwnFeatures | None = None,
    ) -> None:
        self.model, self.extractor, self.own_features = _model(model), extractor, own_features
        self.knowledge = knowledge or load_knowledge()
        self.matcher = GeneMatcher(self.knowledge, self.model.weights.reported, self.model.weights.match)
        self.card = self.model.card
        self.versions = {"avp": __version__, "model": self.model.version, "knowledge": self.knowledge.version}

    @cached_property
    def _no_findings(self) -> GeneMatch:
        return self.matcher.match(Phenotype())

    def phenotype(self, case: Case) -> Phenotype:
        return patient_phenotype(case, self.knowledge, self.extractor)

    def genome(self, case: Case) -> Genome:
        return read_genome(case, self.knowledge)

    def rank(self, case: Case, explain: int = 20, phenotype: Phenotype | None = None) -> Ranking:
        """Every candidate, best first. The first `explain` come with their reasons.

        `phenotype` is the case's own, where it has been read already.
        """
        phenotype = phenotype or self.phenotype(case)
        return self.rank_genome(self.genome(with_stated_sex(case, phenotype)), phenotype, case.name, explain)

    def rank_genome(
        self,
        genome: Genome,
        phenotype: Phenotype,
        name: str = "patient",
        explain: int = 20,
        match: GeneMatch | None = None,
    ) -> Ranking:
        """`match` is the matcher's for this phenotype, where the caller has it already."""
        return self._rank(genome, phenotype, name, lambda variants: _first_entries(variants, explain), match)

    def why(self, case: Case, query: str) -> Account:
        """What became of a gene or a variant."""
        parse_query(query, self.knowledge)  # refuse a mistyped one before the work
        phenotype = self.phenotype(case)
        case = with_stated_sex(case, phenotype)
        removed = find_removed(case, self.knowledge, query)
        return self.account(self.genome(case), phenotype, query, removed, case.name)

    def account(
        self, genome: Genome, phenotype: Phenotype, query: str, removed: list[Removed], name: str = "patient"
    ) -> Account:
        asked: Callable[[Candidate], bool] = parse_query(query, self.knowledge).matches
        ranking = self._rank(
            genome, phenotype, name, lambda found: [v for v in found if asked(v.candidate)][:MOST_EXPLAINED]
        )
        ranked = [variant for variant in ranking.variants if asked(variant.candidate)]
        return Account(query, ranked, still_removed(removed, ranking.genome), ranking)

    def _rank(
        self,
        genome: Genome,
        phenotype: Phenotype,
        name: str,
        to_explain: Callable[[list[RankedVariant]], list[RankedVariant]],
        match: GeneMatch | None = None,
    ) -> Ranking:
        self.model.start()  # its learner starts on another core meanwhile
        self._make_room(genome)
        match = match or self.matcher.match(phenotype)
        genome = with_suspected_introns(genome, match, self.knowledge)
        self._make_room(genome)
        evidence = gather_evidence(genome, match, self.matcher, self.model.weights, self.own_features)
        self._make_room(genome)
        judged, scores = evidence.assessment, candidate_scores(genome, phenotype, evidence, self.matcher, self.model)
        order = np.lexsort((judged.arrays.pos, judged.genes, -scores))
        self._make_room(genome)
        variants = ranked_variants(genome, judged, match, self.matcher, scores, order)
        evidence.events.retell(variants, order)
        if chosen := to_explain(variants):
            rows, explainer = order[[variant.rank - 1 for variant in chosen]], Explainer(self.matcher, match, phenotype)
            columns = rows_of(evidence.columns, rows)
            baseline = with_another_match(genome, evidence, rows, self._no_findings, self.matcher)
            effects = group_effects(columns, baseline, self.model)
            syndromes = [evidence.events.disease(row) for row in rows.tolist()]
            explainer.variants(chosen, genome, judged.genes[rows], judged.links[rows], columns, effects, syndromes)
        warnings = [*judged.check.warnings, *self.model.cautions(evidence.columns)]
        if not match.terms and not match.link_ratio.any():
            warnings.append(f"No finding was given or found, so the ranking rests on the {_basis(phenotype)}.")
        observed = evidence.events.observations()
        convincing = observed.answered or (bool(variants) and variants[0].score >= CONVINCING)
        return Ranking(name, variants, genome, phenotype, self.versions, warnings, convincing, observed.sentences)

    def _make_room(self, genome: Genome) -> None:
        """Between the steps of a very large case, whose peak would otherwise hold what each step left behind."""
        if len(genome.candidates) >= MANY:
            self.knowledge.release()
            return_freed()

    def rank_genes(
        self, phenotype: Phenotype, candidates: Iterable[str] = (), name: str = "patient", explain: int = 20
    ) -> GeneRanking:
        """Every protein-coding or disease gene, or just the candidates, by phenotype alone."""
        table, match = self.knowledge.genes, self.matcher.match(phenotype)
        if not match.informative:
            why = "No finding was given or found, so no gene is ranked. Give findings as HPO ids or in a note."
            return GeneRanking(name, [], phenotype, self.versions, [why])
        eligible = table.coding | (self.knowledge.diseases.of_gene.lengths > 0)
        found = {symbol: table.find(symbol) for symbol in candidates}
        unknown = [symbol for symbol, gene in found.items() if gene is None]
        genes = (
            np.unique([g for g in found.values() if g is not None]).astype(int) if found else np.flatnonzero(eligible)
        )
        if not len(genes):
            raise InputError(
                f"{name}: none of the candidates is a gene symbol: {', '.join(unknown[:5])}. Give HGNC symbols."
            )
        eligible[genes] = True
        scores = match.overall(eligible)[genes]
        order = np.argsort(-scores, kind="stable")
        genes, scores = genes[order], scores[order] / scores.sum()
        links = likeliest_links(genes, match, self.matcher)
        rows = zip(genes.tolist(), scores.tolist(), named_diseases(links, self.matcher), strict=True)
        ranked = [
            RankedGene(rank, table.symbols[g], score, *disease) for rank, (g, score, disease) in enumerate(rows, 1)
        ]
        if explain:
            explanations = Explainer(self.matcher, match, phenotype).genes(genes[:explain], links[:explain])
            for entry, explanation in zip(ranked, explanations, strict=False):
                entry.explanation = explanation
        ranked += [RankedGene(rank, symbol, 0.0) for rank, symbol in enumerate(unknown, len(ranked) + 1)]
        warnings = [f"Not gene symbols, so listed last: {', '.join(unknown[:20])}."] if unknown else []
        return GeneRanking(name, ranked, phenotype, self.versions, warnings)


def with_suspected_introns(genome: Genome, match: GeneMatch, knowledge: Knowledge) -> Genome:
    """The genes that fit the findings closely keep their unseen deep intronic variants."""
    fitting = np.flatnonzero(match.probability >= SUSPECTED_FROM)
    best = fitting[np.argsort(-match.probability[fitting])[:SUSPECTED_GENES]]
    return with_deep_intronic(genome, [knowledge.genes.symbols[gene] for gene in best], knowledge)


def _model(given: Any) -> Model:
    if given is None or isinstance(given, str | PathLike):
        return Model(None if given is None else Path(given))
    if not hasattr(ranker := getattr(given, "best_estimator_", given), "scorer_") or hasattr(ranker, "cv"):
        raise InputError(f"{type(given).__name__} is neither a model folder nor a fitted VariantRanker.")
    return Model().with_scorer(ranker.scorer_)


def _first_entries(variants: list[RankedVariant], count: int) -> list[RankedVariant]:
    """Each by its best row."""
    first: dict[object, RankedVariant] = {}
    for variant in variants:
        if len(first) >= count:
            break
        first.setdefault(variant.entry, variant)
    return list(first.values())


def _basis(phenotype: Phenotype) -> str:
    return "variants and the note's words" if phenotype.keywords else "variants alone"
