"""PP3, BP4 and BP7: the criteria that rest on predictors."""

from __future__ import annotations

import re

import numpy as np

from avp.evidence.acmg.thresholds import thresholds
from avp.evidence.arrays import CandidateArrays
from avp.evidence.columns import first_of, rows_where
from avp.genome.consequences import SILENT, SPLICE_REGION
from avp.knowledge.genes import GeneModels
from avp.records.genome import Candidate

# A low SpliceAI score says nothing of a changed protein, an RNA gene or an untranslated region.
COULD_ONLY_SPLICE = SILENT | SPLICE_REGION | {"intron_variant"}
_OFFSET = re.compile(r"\d([+-]\d+)")


def predictions(arrays: CandidateArrays, judged: np.ndarray, models: GeneModels) -> dict[str, np.ndarray]:
    """The points of the candidates that are `judged` by predictors."""
    limits, splicing = thresholds()["splicing"], arrays.scores["spliceai"]
    splices = splicing >= limits["pp3"]
    harmless = judged & ~splices & (splicing <= limits["bp4"]) & arrays.consequence.among(COULD_ONLY_SPLICE)
    missense = _missense(arrays) * arrays.consequence.among({"missense_variant"})
    points = judged * first_of((splices, np.maximum(missense, 1)), (harmless, -1), otherwise=missense)
    clear = harmless & arrays.consequence.among(SILENT)
    for row in rows_where(harmless & ~clear):
        clear[row] = _clear_of_splice_sites(arrays.candidates[row], arrays.genes[row], models)
    return {"BP7": -1 * clear, "PP3": np.maximum(points, 0), "BP4": np.minimum(points, 0)}


def _missense(arrays: CandidateArrays) -> np.ndarray:
    """By the first predictor that scores the variant."""
    points, unscored = np.zeros(arrays.count, int), np.ones(arrays.count, bool)
    for predictor in thresholds()["missense"]:
        if (scores := arrays.scores.get(predictor["predictor"])) is None:
            continue
        rows = (unscored & ~np.isnan(scores)).nonzero()[0]
        if len(score := scores[rows]):
            damaging = [(score >= limit, strength) for limit, strength in predictor["at_least"]]
            harmless = [(score <= limit, strength) for limit, strength in predictor["at_most"]]
            points[rows], unscored[rows] = first_of(*damaging, *harmless), False
    return points


def _clear_of_splice_sites(candidate: Candidate, gene: int, models: GeneModels) -> bool:
    after_exon, before_exon = thresholds()["splicing"]["bp7_from"]
    offsets = list(map(int, _OFFSET.findall(candidate.hgvs_c.rpartition(":")[2]))) or _offsets(candidate, gene, models)
    return bool(offsets) and all(not before_exon < offset < after_exon for offset in offsets)


def _offsets(candidate: Candidate, gene: int, models: GeneModels) -> list[int]:
    """From the exons on either side in the bundled transcript, as HGVS counts them; none outside its introns."""
    if gene < 0:
        return []
    bounds = models.bounds[gene]
    at = int(bounds.searchsorted(candidate.pos))
    if at % 2 or not 0 < at < len(bounds):
        return []
    left, right = candidate.pos - int(bounds[at - 1]), int(bounds[at]) + 2 - candidate.pos - len(candidate.ref)
    return [left, -right] if models.forward[gene] else [-left, right]
