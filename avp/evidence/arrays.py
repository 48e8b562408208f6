"""The candidates' fields that rules and features read, each gathered into a column once."""

from __future__ import annotations

from typing import Any

import numpy as np

from avp.evidence.acmg.pvs1 import truncations
from avp.evidence.columns import compact, given, numbers, rows_where, spread
from avp.evidence.features.predictors import predictor_scores
from avp.evidence.shared import Shared, numbered
from avp.genome.consequences import TRUNCATING
from avp.genome.sites import on_sex_chromosome
from avp.knowledge import Knowledge
from avp.records.genome import Candidate, Genome

BLOCK = 2048  # candidates, which stay in the processor's cache while one field after another is read


class _Fields:
    """By candidate, with NaN for a figure that the file doesn't give."""

    def __init__(self, candidates: list[Candidate], people: int, knowledge: Knowledge) -> None:
        count, gene_number = len(candidates), knowledge.genes.index.get
        self.genes = np.fromiter([gene_number(c.gene, -1) for c in candidates], np.intp, count)  # -1 if HGNC has none
        self.chrom = Shared.of([c.chrom for c in candidates])
        self.pos = np.fromiter([c.pos for c in candidates], np.int64, count)
        self.ref, self.alt = Shared.of([c.ref for c in candidates]), Shared.of([c.alt for c in candidates])
        self.structural = given([c.structural for c in candidates])
        self.flagged = given([c.flags for c in candidates])

        self.consequence = Shared.of([c.consequence for c in candidates])
        self.shares_codon = given([c.shares_codon for c in candidates])
        self.low_confidence = given([c.loftee == "LC" for c in candidates])
        self.scores = predictor_scores(candidates)

        self.frequency = numbers([c.frequency for c in candidates])
        self.popmax = numbers([c.popmax for c in candidates])
        self.homozygotes = numbers([c.homozygotes for c in candidates])
        self.frequency_in_doubt = given([c.frequency_in_doubt for c in candidates])
        self.unmeasured = given([c.unmeasured for c in candidates])

        self.clinvar = Shared.of([c.clinvar for c in candidates])
        self.clinvar_stars = numbers([c.clinvar_stars for c in candidates])
        self.clinvar_qualifier = Shared.of([c.clinvar_qualifier for c in candidates])
        self.has_comparison = given([c.same_change or c.same_codon for c in candidates])  # with a pathogenic allele
        self.known_to_lab = given([c.in_house or c.verdicts for c in candidates])

        self.site_quality = numbers([c.quality for c in candidates])
        self.failed_filter = Shared.of([c.failed_filter for c in candidates])
        calls = [c.calls[person] for person in range(people) for c in candidates]
        self.haplotype = Shared.of([call.haplotype for call in calls[:count]])  # the proband's
        # These have a row for each of the family, proband first.
        self.copies = numbers([call.copies for call in calls]).reshape(people, count)
        self.ploidy = numbers([call.ploidy for call in calls]).reshape(people, count)
        self.depth = numbers([call.depth for call in calls]).reshape(people, count)
        self.quality = numbers([call.quality for call in calls]).reshape(people, count)
        self.fraction = numbers([call.fraction for call in calls]).reshape(people, count)
        self.partial = given([call.partial for call in calls]).reshape(people, count)


class CandidateArrays(_Fields):
    """The fields, and what follows from them alone."""

    def __init__(self, genome: Genome, knowledge: Knowledge) -> None:
        candidates = self.candidates = genome.candidates
        self.count = len(candidates)
        starts = range(0, self.count or 1, BLOCK)
        blocks = [vars(_Fields(candidates[start : start + BLOCK], len(genome.family), knowledge)) for start in starts]
        vars(self).update(_joined(blocks))

        self.gene_group, self.has_gene = _gene_groups(candidates, self.genes)
        self.ref_length, self.alt_length = self.ref.array(len, np.int32), self.alt.array(len, np.int32)
        self.mitochondrial, self.sex_chromosome = self.chrom.among({"M"}), self.chrom.among({"X", "Y"})
        for row in rows_where(self.sex_chromosome):
            self.sex_chromosome[row] = on_sex_chromosome(candidates[row].chrom, candidates[row].pos, genome.build)
        self.clinvar_pathogenic = self.clinvar.array(lambda verdict: verdict.endswith("pathogenic"))
        rows = (self.consequence.among(TRUNCATING) | self.structural).nonzero()[0]
        found = truncations([candidates[row] for row in rows.tolist()], knowledge, genome.build)
        self.protein_lost = spread(found.lost, rows, self.count, np.nan)
        self.escapes_decay = spread(found.escapes_decay, rows, self.count, np.nan)
        self.null_strength = spread(found.strength, rows, self.count)


def _joined(blocks: list[Any]) -> Any:
    """Columns, or dictionaries of them, end to end."""
    if len(blocks) == 1:
        return blocks[0]
    if isinstance(blocks[0], dict):
        return {name: _joined([block.pop(name) for block in blocks]) for name in list(blocks[0])}
    return Shared.joined(blocks) if isinstance(blocks[0], Shared) else compact(np.concatenate(blocks, axis=-1))


def _gene_groups(candidates: list[Candidate], genes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The candidates' symbols, numbered from 0 whether HGNC knows them or not; and which candidates have one."""
    rows = rows_where(genes < 0)
    unknown, groups, has_gene = Shared.of([candidates[row].gene for row in rows]), genes.copy(), genes >= 0
    groups[rows], has_gene[rows] = -1 - unknown.places, unknown.array(bool)
    return numbered(groups)[0], has_gene
