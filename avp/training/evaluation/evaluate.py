"""Measuring a model on solved cases, beside the phenotype baselines."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from avp.knowledge import load_knowledge
from avp.match.baselines import BASELINES, Baseline
from avp.match.profile import with_stated_sex
from avp.parallel import run_parallel
from avp.pipeline import Prioritizer, with_suspected_introns
from avp.records.case import NOVELTY, Case
from avp.records.errors import AvpError, InputError
from avp.records.genome import Genome
from avp.records.phenotype import Phenotype
from avp.training.evaluation.metrics import top_shares
from avp.training.solved import FEW_CASES, causal_rows, novelty, views
from avp.training.tables import fingerprint, learned_table

FORMAT = 1
BIN_EDGES = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0001)


class Result(NamedTuple):
    case: str
    answer: str
    novelty: str
    ranks: dict[str, float]  # of the causal gene, by method; infinite if it is not ranked
    variant_rank: float | None = None  # of the best causal variant
    scored: tuple[tuple[float, bool], ...] = ()  # likely candidates, with and without the answer in the exome
    convinced: tuple[bool, bool] | None = None  # likewise
    second_rank: float | None = None  # of the other causal gene, where there are two


class Evaluation(NamedTuple):
    report: dict[str, Any]
    ranks: dict[str, np.ndarray]


def evaluate(
    cases: Sequence[Case],
    model: Path | None = None,
    extractor: str = "default",
    baselines: bool = True,
    jobs: int | None = 1,
    scheduler: str | None = None,
) -> Evaluation:
    """A case's own paper, and what its `novelty` says, are hidden from the knowledge. A lost answer is a miss."""
    prioritizer = Prioritizer(model, extractor)
    learned = learned_table(prioritizer.model)
    seen_cases, seen_genes = (set(learned.level(name) if learned else ()) for name in ("case", "answer"))
    seen_genes |= set(prioritizer.model.weights.reported.cases)
    results: list[Result] = []
    seen = [fingerprint(case) in seen_cases for case in cases]
    problems = [f"{case.name} is left out: the model was trained on it." for case in itertools.compress(cases, seen)]
    cases = [case for case, is_seen in zip(cases, seen, strict=True) if not is_seen]
    if len(cases) <= FEW_CASES and not (jobs or scheduler):
        jobs = 1
    work = functools.partial(_measure_view, model, extractor, baselines)
    groups = [[cases[i] for i in group] for group in views(cases)]
    for found, lost in tqdm(run_parallel(work, groups, jobs, scheduler), "Ranking", len(groups), disable=None):
        results += found
        problems += lost
    if not results:
        raise InputError("no case can be measured.\n" + "\n".join(problems[:10]))
    by_group = {"all": results} | {name: [r for r in results if r.novelty == name] for name in NOVELTY}
    by_group["gene not in training"] = [result for result in results if result.answer not in seen_genes]
    convinced = np.array([result.convinced for result in results if result.convinced]).reshape(-1, 2)
    report = {
        "format": "avp evaluation",
        "format_version": FORMAT,
        "versions": prioritizer.versions,
        "figures": [row for group, members in by_group.items() if members for row in _figures(group, members)],
        "calibration": _calibration([pair for result in results for pair in result.scored]),
        "convincing": dict(zip(("solved", "unsolved"), convinced.mean(axis=0).round(3).tolist(), strict=True))
        if len(convinced)
        else {},
        "two_diagnoses": _two_diagnoses(results),
        "importances": dict(itertools.islice(prioritizer.card["importances"].items(), 20)),
        "cases": [{"case": r.case, "gene": r.answer, "novelty": r.novelty, "rank": r.ranks["avp"]} for r in results],
        "problems": sorted(problems),
    }
    return Evaluation(report, {method: np.array([r.ranks[method] for r in results]) for method in results[0].ranks})


def _figures(group: str, results: list[Result]) -> list[dict[str, Any]]:
    rows = []
    measures = [(method, "gene", [(r.ranks[method], r.answer) for r in results]) for method in results[0].ranks]
    measures.insert(1, ("avp", "variant", [(r.variant_rank, r.answer) for r in results if r.variant_rank]))
    for method, level, pairs in measures:
        if pairs:
            ranks, genes = map(np.array, zip(*pairs, strict=True))
            rows.append({"group": group, "method": method, "by": level} | top_shares(ranks, genes))
    return rows


def _two_diagnoses(results: list[Result]) -> dict[str, float]:
    both = [max(r.ranks["avp"], r.second_rank) <= 3 for r in results if r.second_rank]
    return {"cases": len(both), "top3": round(100 * sum(both) / len(both), 1)} if both else {}


def _calibration(scored: list[tuple[float, bool]]) -> list[dict[str, float]]:
    scores, causal = np.array(scored).reshape(-1, 2).T
    return [
        {"from": low, "candidates": int(inside.sum()), "score": round(float(scores[inside].mean()), 3),
         "causal": round(float(causal[inside].mean()), 3)}
        for low, high in itertools.pairwise(BIN_EDGES)
        if (inside := (scores >= low) & (scores < high)).any()
    ]  # fmt: skip


def _measure_view(
    model: Path | None, extractor: str, baselines: bool, cases: list[Case]
) -> tuple[list[Result], list[str]]:
    knowledge = load_knowledge().hiding(cases)
    prioritizer = Prioritizer(model, extractor, knowledge)
    peers = {name: baseline(knowledge) for name, baseline in BASELINES.items()} if baselines else {}
    results, problems = [], []
    for case in cases:
        try:
            phenotype = prioritizer.phenotype(case)
            result, genes, lost = (_with_variants if case.vcf else _genes_alone)(prioritizer, case, phenotype)
        except AvpError as error:
            problems.append(f"{case.name} is left out: {error}")
            continue
        result.ranks.update(_peer_ranks(peers, prioritizer, phenotype, genes, result.answer))
        results.append(result)
        problems += [f"{case.name}: {fate}." for fate in lost]
    return results, problems


def _rank_of(answer: str, scores: Mapping[str, float]) -> float:
    """Ties get the worst rank."""
    own = scores.get(answer)
    return math.inf if own is None else sum(score >= own for score in scores.values())


def _genes_alone(prioritizer: Prioritizer, case: Case, phenotype: Phenotype) -> tuple[Result, list[str], list[str]]:
    if not case.gene:
        raise InputError("it has no VCF and names no causal gene. Fill in `gene`.")
    answer = prioritizer.knowledge.genes.current(case.gene)
    scores = {entry.gene: entry.score for entry in prioritizer.rank_genes(phenotype, case.genes, case.name, 0).genes}
    result = Result(case.name, answer, novelty(case, answer, prioritizer.knowledge), {"avp": _rank_of(answer, scores)})
    return result, list(scores), [] if answer in scores else [f"{answer} is not among its candidate genes"]


def _with_variants(prioritizer: Prioritizer, case: Case, phenotype: Phenotype) -> tuple[Result, list[str], list[str]]:
    knowledge, genome = prioritizer.knowledge, prioritizer.genome(with_stated_sex(case, phenotype))
    match = prioritizer.matcher.match(phenotype)
    genome = with_suspected_introns(genome, match, knowledge)
    rows, lost = causal_rows(case, genome, knowledge)
    causal = {id(candidate) for candidate in itertools.compress(genome.candidates, rows)}
    answer = knowledge.genes.current(case.gene or case.name)
    if causal and answer not in {candidate.gene for candidate in itertools.compress(genome.candidates, rows)}:
        answer = answer if case.second_gene else genome.candidates[rows.argmax()].gene
    solved = prioritizer.rank_genome(genome, phenotype, case.name, 0, match)
    unsolved = prioritizer.rank_genome(_without(genome, causal), phenotype, case.name, 0, match)
    scores = {variant.candidate.gene: variant.score for variant in reversed(solved.variants)}
    best = next((variant.score for variant in solved.variants if id(variant.candidate) in causal), None)
    result = Result(
        case.name,
        answer,
        novelty(case, answer, knowledge),
        {"avp": _rank_of(answer, scores) if causal else math.inf},
        math.inf
        if best is None
        else 1 + sum(v.score >= best and id(v.candidate) not in causal for v in solved.variants),
        tuple(
            (v.score, id(v.candidate) in causal)
            for r in (solved, unsolved)
            for v in r.variants
            if v.score >= BIN_EDGES[0]
        ),
        (solved.convincing, unsolved.convincing),
        _rank_of(knowledge.genes.current(case.second_gene), scores) if case.second_gene else None,
    )
    return result, list(scores), lost


def _without(genome: Genome, causal: set[int]) -> Genome:
    return dataclasses.replace(genome, candidates=[c for c in genome.candidates if id(c) not in causal])


def _peer_ranks(
    peers: Mapping[str, Baseline], prioritizer: Prioritizer, phenotype: Phenotype, symbols: list[str], answer: str
) -> dict[str, float]:
    """Among the same genes that avp ranked, by phenotype alone."""
    knowledge = prioritizer.knowledge
    terms, index = knowledge.ontology.phenotypes(phenotype.terms()), knowledge.genes.index
    genes = np.array([index[symbol] for symbol in symbols if symbol in index], int)
    if index.get(answer, -1) not in genes:
        return dict.fromkeys(peers, math.inf)
    scores = {name: peer.gene_scores(terms) for name, peer in peers.items()}
    return {name: int((by_gene[genes] >= by_gene[index[answer]]).sum()) for name, by_gene in scores.items()}
