"""Solved cases as one labelled feature table."""

from __future__ import annotations

import functools
import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from tqdm import tqdm

from avp.evidence.columns import rows_of
from avp.evidence.features.catalogue import FEATURES, stand_in
from avp.evidence.features.formulas import Columns
from avp.evidence.features.table import Evidence, OwnFeatures, gather_evidence
from avp.evidence.features.terms import Terms
from avp.evidence.features.weights import FeatureWeights
from avp.genome import read_genome
from avp.knowledge import Knowledge, load_knowledge
from avp.match.genes import GeneMatcher
from avp.match.profile import patient_phenotype, with_stated_sex
from avp.parallel import run_parallel
from avp.pipeline import with_suspected_introns
from avp.ranking.model import TABLE, Model
from avp.ranking.sampling import thin
from avp.ranking.scorer import evidence_sums
from avp.ranking.table import LEVELS, SolvedTable, load_table
from avp.records.case import Case
from avp.records.errors import AvpError, InputError
from avp.records.genome import Genome
from avp.training.solved import causal_rows, novelty, stable_hash, views

REPORTED_FOLDS = 8


@dataclass(frozen=True)
class Tabulation:
    """How cases become rows."""

    weights: FeatureWeights
    sums: Terms  # by which rows are thinned, and a named gene's causal variant is chosen
    others_a_case: int | None = None  # about how many rows to keep beside the causal ones; None for all
    learn_from: Sequence[tuple[str, Sequence[str]]] = ()  # genes and findings to count in; no case sees its own
    extractor: str = "default"
    own_features: OwnFeatures | None = None


class _Rows(NamedTuple):
    case: str
    genes: list[str]
    answer: str
    novelty: str
    columns: Columns
    causal: np.ndarray
    weights: np.ndarray


def fingerprint(case: Case) -> str | None:
    """Tells a case that a model has learned from, without naming the patient. None if it has no VCF to read."""
    if not case.vcf or not all(path.is_file() and os.access(path, os.R_OK) for path in case.vcf):
        return None
    content = hashlib.sha256(repr((case.gene, case.variants, case.proband, case.novelty)).encode())
    for path in case.vcf:
        with path.open("rb") as stream:
            content.update(hashlib.file_digest(stream, "sha256").digest())
    return content.hexdigest()[:12]


def learned_table(model: Model) -> SolvedTable | None:
    return load_table(model.verified(TABLE)) if TABLE in model.card["files"] else None


def feature_table(
    cases: Sequence[Case],
    *,
    own_features: OwnFeatures | None = None,
    others_a_case: int | None = None,
    extractor: str = "default",
    jobs: int | None = 1,
    scheduler: str | None = None,
) -> SolvedTable:
    """Solved cases' candidates, with the features that the shipped model would give them.

    Each case's own paper is hidden from the knowledge.

    Parameters
    ----------
    cases : sequence of Case
    own_features : callable, default=None
        From a `Genome` to more columns: a dict of names, each with a number for each of `genome.candidates`.
    others_a_case : int, default=None
        Thin each case to about this many rows beside its causal ones, to save memory.
    """
    model = Model()
    how = Tabulation(model.weights, model.scorer.terms, others_a_case, (), extractor, own_features)
    return tabulate(cases, how, jobs, scheduler)


def tabulate(cases: Sequence[Case], how: Tabulation, jobs: int | None = 1, scheduler: str | None = None) -> SolvedTable:
    groups = [[cases[i] for i in group] for group in views(cases)]
    results = run_parallel(functools.partial(_view_rows, how), groups, jobs, scheduler)
    rows: list[_Rows] = []
    problems: list[str] = []
    with tqdm(total=len(cases), desc="Reading cases", unit="case", disable=None) as bar:
        for group, (found, lost) in zip(groups, results, strict=True):
            rows += found
            problems += lost
            bar.update(len(group))
    if not rows:
        raise InputError("no case has its causal variant among its candidates.\n" + "\n".join(problems[:10]))
    lengths = [len(part.causal) for part in rows]
    levels = {n: np.repeat([getattr(part, n) for part in rows], lengths) for n in ("case", "answer", "novelty")}
    levels["gene"] = np.array([gene for part in rows for gene in part.genes])
    names = [*FEATURES, *sorted({name for part in rows for name in part.columns}.difference(FEATURES))]
    columns = {name: np.concatenate([_column(part, name) for part in rows]) for name in names}
    return SolvedTable(
        pd.DataFrame(columns, pd.MultiIndex.from_arrays([levels[name] for name in LEVELS], names=LEVELS)),
        np.concatenate([part.causal for part in rows]),
        np.concatenate([part.weights for part in rows]),
        sorted(problems),
    )


def _column(rows: _Rows, name: str) -> np.ndarray:
    return rows.columns[name] if name in rows.columns else np.full(len(rows.causal), stand_in(name), np.float32)


def _view_rows(how: Tabulation, cases: list[Case]) -> tuple[list[_Rows], list[str]]:
    knowledge = load_knowledge().hiding(cases)

    @functools.cache
    def matcher_without(fold: int) -> GeneMatcher:
        others = (patient for patient in how.learn_from if _fold(patient[1]) != fold)
        return GeneMatcher(knowledge, how.weights.reported.plus(others), how.weights.match)

    rows, problems = [], []
    for case in cases:
        try:
            if not case.vcf:
                raise InputError("it has no VCF.")
            phenotype = patient_phenotype(case, knowledge, how.extractor)
            matcher = matcher_without(_fold(phenotype.terms()) if how.learn_from else 0)
            match = matcher.match(phenotype)
            genome = read_genome(with_stated_sex(case, phenotype), knowledge)
            genome = with_suspected_introns(genome, match, knowledge)
            causal, lost = causal_rows(case, genome, knowledge)
        except AvpError as error:
            problems.append(f"{case.name} is left out: {error}")
            continue
        problems += [f"{case.name}{'' if causal.any() else ' is left out'}: {fate}." for fate in lost]
        if causal.any():
            evidence = gather_evidence(genome, match, matcher, how.weights, how.own_features)
            rows.append(_case_rows(case, genome, evidence, causal, how, knowledge))
    return rows, problems


def _case_rows(
    case: Case, genome: Genome, evidence: Evidence, causal: np.ndarray, how: Tabulation, knowledge: Knowledge
) -> _Rows:
    genes = [candidate.gene for candidate in genome.candidates]
    sums = evidence_sums(how.sums.within(evidence.columns), evidence.columns)
    if not case.variants:
        causal = _best_genotypes(np.array(genes), causal, sums, evidence)
    identity, named = fingerprint(case) or case.name, knowledge.genes.current(case.gene or "")
    answers = [genes[row] for row in np.flatnonzero(causal)]
    answer = named if named in answers else answers[0]
    rng, others = np.random.default_rng(stable_hash(identity)), how.others_a_case or len(causal)
    reviewed = causal | [candidate.key in case.rejected for candidate in genome.candidates] if case.rejected else causal
    kept, weights = thin(sums["total_evidence"], reviewed, np.ones(len(causal)), others, rng)
    columns = rows_of(evidence.columns, kept)
    category = novelty(case, answer, knowledge)
    return _Rows(identity, [genes[row] for row in kept], answer, category, columns, causal[kept], weights)


def _fold(hpo_ids: Sequence[str]) -> int:
    """By the findings, so that a patient who is listed twice is hidden twice."""
    return stable_hash(",".join(sorted(hpo_ids))) % REPORTED_FOLDS


def _best_genotypes(genes: np.ndarray, in_gene: np.ndarray, sums: Columns, evidence: Evidence) -> np.ndarray:
    """Where only the gene is named, its likeliest variant is taken as causal, with its partner if that is likelier."""
    causal = np.zeros(len(genes), bool)
    for gene in set(genes[in_gene]):
        causal[best := np.where(genes == gene, sums["total_evidence"], -np.inf).argmax()] = True
        partner = evidence.assessment.inheritances[int(best)].partner
        if partner is not None and sums["recessive_evidence"][best] > sums["dominant_evidence"][best]:
            causal[partner] = True
    return causal


def reportable_patients(cases: Sequence[Case], extractor: str = "default") -> list[tuple[str, list[str]]]:
    """The distinct patients whose findings are news: HPO's annotations don't come from their paper."""
    knowledge = load_knowledge()
    return [(gene, list(terms)) for gene, terms in dict.fromkeys(_findings(cases, knowledge, extractor))]


def _findings(cases: Sequence[Case], knowledge: Knowledge, extractor: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    for case in cases:
        if (
            case.gene
            and not case.second_gene
            and case.pmid not in knowledge.diseases.papers
            and case.novelty in (None, "known")
        ):
            try:
                terms = patient_phenotype(case, knowledge, extractor).terms()
            except AvpError:
                continue  # reported with the case's features
            yield knowledge.genes.current(case.gene), tuple(sorted(terms))
