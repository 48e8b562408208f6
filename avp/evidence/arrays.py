"""The candidates' fields that rules and features read, each gathered into a column once."""

from __future__ import annotations

import numpy as np

from avp.evidence.acmg.pvs1 import truncations
from avp.evidence.columns import given, numbers, rows_where, spread
from avp.evidence.features.predictors import predictor_scores
from avp.evidence.shared import Shared
from avp.genome.consequences import TRUNCATING
from avp.genome.sites import on_sex_chromosome
from avp.knowledge import Knowledge
from avp.records.genome import Genome


class CandidateArrays:
    """By candidate, with NaN for a figure that the file doesn't give."""

    def __init__(self, genome: Genome, knowledge: Knowledge) -> None:
        self.candidates, self.count = genome.candidates, len(genome.candidates)
        self._read_alleles(genome, knowledge)
        self._read_annotations()
        self._read_calls(len(genome.family))
        rows = (self.consequence.among(TRUNCATING) | self.structural).nonzero()[0]
        found = truncations([self.candidates[row] for row in rows.tolist()], knowledge, genome.build)
        self.protein_lost = spread(found.lost, rows, self.count, np.nan)
        self.escapes_decay = spread(found.escapes_decay, rows, self.count, np.nan)
        self.null_strength = spread(found.strength, rows, self.count)

    def _read_alleles(self, genome: Genome, knowledge: Knowledge) -> None:
        candidates, gene_number = self.candidates, knowledge.genes.index.get
        self.symbol = Shared.of([c.gene for c in candidates])
        genes = [gene_number(symbol, -1) for symbol in self.symbol.values]
        self.genes = np.fromiter(genes, np.intp, len(genes))[self.symbol.places]  # -1 if HGNC doesn't know the gene
        self.chrom = Shared.of([c.chrom for c in candidates])
        self.pos = np.fromiter([c.pos for c in candidates], np.int64, self.count)
        self.ref, self.alt = Shared.of([c.ref for c in candidates]), Shared.of([c.alt for c in candidates])
        self.ref_length, self.alt_length = self.ref.array(len, np.int32), self.alt.array(len, np.int32)
        self.mitochondrial, self.sex_chromosome = self.chrom.among({"M"}), self.chrom.among({"X", "Y"})
        for row in rows_where(self.sex_chromosome):
            self.sex_chromosome[row] = on_sex_chromosome(candidates[row].chrom, candidates[row].pos, genome.build)
        self.structural = given([c.structural for c in candidates])

    def _read_annotations(self) -> None:
        candidates = self.candidates
        self.consequence = Shared.of([c.consequence for c in candidates])
        self.shares_codon = given([c.shares_codon for c in candidates])
        self.low_confidence = given([c.loftee == "LC" for c in candidates])
        self.frequency = numbers([c.frequency for c in candidates])
        self.popmax = numbers([c.popmax for c in candidates])
        self.homozygotes = numbers([c.homozygotes for c in candidates])
        self.frequency_in_doubt = given([c.frequency_in_doubt for c in candidates])
        self.unmeasured = given([c.unmeasured for c in candidates])
        self.scores = predictor_scores(candidates)
        self.clinvar = Shared.of([c.clinvar for c in candidates])
        self.clinvar_pathogenic = self.clinvar.array(lambda verdict: verdict.endswith("pathogenic"))
        self.clinvar_stars = numbers([c.clinvar_stars for c in candidates])
        self.clinvar_qualifier = Shared.of([c.clinvar_qualifier for c in candidates])
        self.failed_filter = Shared.of([c.failed_filter for c in candidates])

    def _read_calls(self, people: int) -> None:
        """These have a row for each of the family, proband first."""
        calls, shape = [c.calls[person] for person in range(people) for c in self.candidates], (people, self.count)
        self.copies = numbers([call.copies for call in calls]).reshape(shape)
        self.ploidy = numbers([call.ploidy for call in calls]).reshape(shape)
        self.depth = numbers([call.depth for call in calls]).reshape(shape)
        self.quality = numbers([call.quality for call in calls]).reshape(shape)
        self.fraction = numbers([call.fraction for call in calls]).reshape(shape)
        self.partial = given([call.partial for call in calls]).reshape(shape)
