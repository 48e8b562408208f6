"""Solved cases: whether they hold their answer, and how new it is to the knowledge."""

from __future__ import annotations

import collections
import math
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from avp.cases import read_cases
from avp.genome import find_removed
from avp.genome.sites import minimal
from avp.knowledge import Knowledge
from avp.library import read_solved_cases
from avp.records.case import Case
from avp.records.errors import InputError
from avp.records.genome import Genome

GENES_HIDDEN_AT_ONCE = 300  # few enough that the rest of the knowledge looks as it does in use
CASES_A_TASK = 500
FEW_CASES = 20  # for which starting workers costs about as much as they save


def read_solved(paths: Sequence[Path]) -> list[Case]:
    """From case tables and servers' libraries, with paths that a worker in another folder can follow."""
    paths = [path.absolute() for path in paths]
    return [case for path in paths for case in (read_solved_cases(path) if path.is_dir() else read_cases(path))]


def causal_rows(case: Case, genome: Genome, knowledge: Knowledge) -> tuple[np.ndarray, list[str]]:
    """The candidates that are the answer, and what became of each part of it that is not among them."""
    genes = [knowledge.genes.current(gene) for gene in (case.gene, case.second_gene) if gene]
    if not case.variants and not genes:
        raise InputError("it names no causal gene or variant. Fill in `gene` or `variants`.")
    in_gene = np.array([c.gene in genes and c.key not in case.rejected for c in genome.candidates], bool)
    if not case.variants:
        present = {candidate.gene for candidate in genome.candidates}
        return in_gene, [_fate(case, gene, knowledge) for gene in genes if gene not in present]
    causal, lost = np.zeros(len(genome.candidates), bool), []
    for variant in case.variants:
        chrom, pos, ref, alt = variant.split("-", 3)
        wanted, start = minimal(int(pos), ref, alt), int(pos)
        same = np.array(
            [
                c.chrom == chrom and abs(c.pos - start) < 1000 and minimal(c.pos, c.ref, c.alt) == wanted
                for c in genome.candidates
            ],
            bool,
        )
        causal |= same & in_gene if (same & in_gene).any() else same
        lost += [] if same.any() else [_fate(case, variant, knowledge)]
    return causal, lost


def _fate(case: Case, query: str, knowledge: Knowledge) -> str:
    if removed := find_removed(case, knowledge, query):
        return f"{query} was removed by the filter {removed[0].filter!r} ({removed[0].detail})"
    return f"{query} is not in its VCF"


def novelty(case: Case, symbol: str, knowledge: Knowledge) -> str:
    """The case's key in NOVELTY, by what this knowledge has. A case that names no disease is judged by its gene."""
    diseases, gene = knowledge.diseases, knowledge.genes.find(symbol)
    of_gene = [] if gene is None else diseases.of_gene[gene].tolist()
    disease = diseases.index.get(case.disease or "")
    described = disease is not None and len(diseases.terms[disease]) > 0
    if not of_gene:
        return "new gene, known disease" if described else "new gene"
    if not case.disease or disease in of_gene:
        return "known"
    return "new link" if described else "new disease"


def stable_hash(text: str) -> int:
    return zlib.crc32(text.encode())


def views(cases: Sequence[Case]) -> list[list[int]]:
    """The cases' positions, in groups that can share one hiding of the knowledge without spoiling each other."""
    by_novelty = collections.defaultdict(list)
    for position, case in enumerate(cases):
        by_novelty[case.novelty or "known"].append(position)
    groups: list[list[int]] = []
    for members in by_novelty.values():
        hidden = {cases[i].gene for i in members if cases[i].pmid or cases[i].novelty not in (None, "known")}
        count = max(
            math.ceil(len(hidden) / GENES_HIDDEN_AT_ONCE),
            math.ceil(len(members) / CASES_A_TASK),
            1 + (len(members) > FEW_CASES),
        )
        shares = collections.defaultdict(list)
        for i in members:
            shares[stable_hash(cases[i].gene or cases[i].name) % count].append(i)
        groups += shares.values()
    return sorted(groups, key=len, reverse=True)
