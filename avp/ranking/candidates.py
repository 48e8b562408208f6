"""One patient's scores: the model's, and the few rules that solved cases hold too few examples of to teach."""

from __future__ import annotations

import numpy as np

from avp.evidence.acmg.classification import REVIEWED
from avp.evidence.assessment import Assessment
from avp.evidence.features.catalogue import FILTER_VALUE
from avp.evidence.features.formulas import Columns
from avp.evidence.features.table import Evidence, with_another_match
from avp.evidence.known_alleles import HYPOMORPHIC
from avp.match.genes import GeneMatcher
from avp.ranking.model import Model
from avp.ranking.scores import CONVINCING, probabilities
from avp.records.genome import Genome
from avp.records.phenotype import Phenotype

BEHIND_PARTNER, LONE_HYPOMORPH = 0.05, -2.5  # log odds; the second at most
WRONG_MECHANISM, SURELY_NOT = -3.5, 0.05  # log odds, below this chance that a null allele causes the disease
DOUBTED, FEWEST_READS = -1.4, 5  # the most log odds, which are short of a likely answer
UNSEEN_IF_UNMEASURED = np.log(1 / 100)  # of a person's intronic variants, about one in a hundred is unseen
SECOND_DIAGNOSIS = np.log(1 / 19)  # about one solved case in twenty has two
RIVALS, WEAKEST_RIVAL = 30, -14.0  # rows, and their log odds for all the findings
FITS = 0.002  # a gene's probability by the unexplained findings alone


def candidate_scores(
    genome: Genome, phenotype: Phenotype, evidence: Evidence, matcher: GeneMatcher, model: Model
) -> np.ndarray:
    log_odds = evidence.events.log_odds(model.log_odds(evidence.columns))
    log_odds += UNSEEN_IF_UNMEASURED * evidence.assessment.arrays.unmeasured
    log_odds += WRONG_MECHANISM * _fits_by_another_mechanism(evidence.columns)
    if genome.disomies and phenotype.terms() and evidence.events.observations().answered:
        log_odds += SECOND_DIAGNOSIS
    doubted = _is_doubted(evidence.columns, model) & ~evidence.assessment.arrays.structural  # weighed with their events
    log_odds[doubted] = -np.logaddexp(-log_odds[doubted], -DOUBTED)  # a ceiling that keeps their order
    _raise_partners(log_odds, evidence.assessment, doubted)
    _weigh_mild_alleles(log_odds, evidence.assessment)
    rivals = evidence.events.rivals(evidence.assessment.genes)
    scores = probabilities(log_odds, rivals)
    second = _second_diagnosis(genome, phenotype, evidence, log_odds, scores, rivals, matcher, model)
    return np.maximum(scores, second * ~doubted)


def _fits_by_another_mechanism(columns: Columns) -> np.ndarray:
    """A null allele in a gene whose fitting disease surely comes from an altered protein."""
    mechanism, match = (np.asarray(columns[name], np.float32) for name in ("mechanism_fit", "match"))
    unfit = (columns["truncating"] > 0) & (mechanism >= 0) & (mechanism < SURELY_NOT)
    return unfit & (match >= np.log(FITS)) & (columns["clinvar"] < 2)


def _is_doubted(columns: Columns, model: Model) -> np.ndarray:
    """What no laboratory would report as it stands, however well it fits. A lab's model knows its own FILTERs."""
    benign = (columns["clinvar"] < 0) & (columns["clinvar_stars"] >= REVIEWED)
    benign &= (columns["known_allele"] == 0) & (columns["hypomorphic"] == 0)
    unlearned = (name for name in columns if name.startswith(FILTER_VALUE) and name not in model.scorer.inputs)
    few_reads = (columns["depth"] > 0) & (columns["depth"] < FEWEST_READS)
    return benign | (sum(columns[name] for name in unlearned) > 0) | few_reads


def _raise_partners(log_odds: np.ndarray, judged: Assessment, doubted: np.ndarray) -> None:
    """A likely allele's pathogenic partner is the other half of the same answer."""
    for row in np.flatnonzero(log_odds > DOUBTED).tolist():
        inheritance = judged.inheritances[row]
        other = inheritance.partner if inheritance.mode == "compound heterozygous" else None
        if other is not None and not doubted[other] and judged.acmg[other].label.endswith("pathogenic"):
            log_odds[other] = max(log_odds[other], log_odds[row] - BEHIND_PARTNER)


def _weigh_mild_alleles(log_odds: np.ndarray, judged: Assessment) -> None:
    """With a severe allele it is one answer, which the severe one leads. A hypomorph without one is no answer."""
    mild, alone = {row: known for row, known in judged.genotypes.known.items() if known.mild}, log_odds.copy()
    for row, known in mild.items():
        inheritance = judged.inheritances[row]
        if inheritance.mode == "compound heterozygous" and inheritance.partner not in mild:
            log_odds[inheritance.partner] = max(log_odds[inheritance.partner], alone[row])
            log_odds[row] = log_odds[inheritance.partner] - BEHIND_PARTNER
        elif known.label == HYPOMORPHIC:
            log_odds[row] = min(alone[row], LONE_HYPOMORPH)


def _second_diagnosis(
    genome: Genome,
    phenotype: Phenotype,
    evidence: Evidence,
    log_odds: np.ndarray,
    scores: np.ndarray,
    rivals: np.ndarray,
    matcher: GeneMatcher,
    model: Model,
) -> np.ndarray:
    """Each row's probability of explaining the findings that the best candidate's disease leaves unexplained."""
    second, judged = np.zeros(len(scores)), evidence.assessment
    if not len(scores) or scores.max() < CONVINCING or (link := int(judged.links[first := scores.argmax()])) < 0:
        return second
    rows = np.flatnonzero((rivals != rivals[first]) & (judged.links >= 0) & (log_odds > WEAKEST_RIVAL))
    if not len(rows) or not ((rest := matcher.unexplained(phenotype, link)).terms() or rest.diagnoses):
        return second
    match = matcher.match(rest)
    rows = rows[match.probability[judged.genes[rows]] >= FITS]
    if len(rows := rows[np.argsort(-log_odds[rows], kind="stable")[:RIVALS]]):
        columns: Columns = with_another_match(genome, evidence, rows, match, matcher)
        second[rows] = scores[first] * probabilities(model.log_odds(columns) + SECOND_DIAGNOSIS, rivals[rows])
    return second
