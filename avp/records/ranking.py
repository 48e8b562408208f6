"""Judged and ranked variants and genes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from avp.records.genome import Candidate, Genome, Removed
from avp.records.phenotype import Phenotype

NOTICE = "avp supports a clinician's review. It is not a validated diagnostic device."


@dataclass(slots=True)
class Inheritance:
    """How a candidate could explain the disease in this family. Candidates that are alike share one."""

    # de novo, dominant, homozygous, compound heterozygous, X-linked, mitochondrial or heterozygous
    mode: str
    biallelic: bool = False  # homozygous, hemizygous, or with a partner that may be in trans
    partner: int | None = None  # the other allele's position among the candidates
    in_trans: bool | None = None  # None if neither phase nor parents tell
    de_novo: bool | None = None  # None if the parents can't tell
    confirmed: bool = False  # de novo with both parents well called and parentage verified
    segregations: int = 0  # affected relatives who share the genotype
    affected_without: int = 0
    unaffected_carriers: int = 0  # unaffected relatives who carry the allele
    unaffected_biallelic: int = 0  # and those who share the proband's biallelic genotype
    flags: tuple[str, ...] = ()
    parent: str = ""  # "father" or "mother", if a single allele is seen to come from one


class Acmg(NamedTuple):
    """Computed, provisional ACMG/AMP evidence. Candidates with the same criteria share one."""

    criteria: dict[str, int]  # criterion -> points; benign evidence is negative
    points: int
    label: str  # pathogenic, likely_pathogenic, uncertain, likely_benign or benign


@dataclass(frozen=True, slots=True)
class FindingMatch:
    """One of the patient's findings against a disease's annotations."""

    hpo_id: str
    label: str
    match: Literal["exact", "related", "none"]
    disease_finding: str = ""  # the label of the annotation that it matches
    frequency: float | None = None  # of that annotation in the disease


@dataclass
class Explanation:
    reasons: list[str]  # short sentences, the strongest first
    effects: dict[str, float]  # feature group -> change in log odds when the group is masked
    findings: list[FindingMatch]
    unreported: list[str]  # the disease's frequent findings that the patient is not said to have
    attention: dict[str, float] = field(default_factory=dict)  # finding -> its weight in the graph model
    path: list[str] = field(default_factory=list)  # from a finding to the gene, through the graph


@dataclass(slots=True)
class RankedVariant:
    rank: int
    score: float
    candidate: Candidate
    inheritance: Inheritance
    acmg: Acmg
    partner: Candidate | None = None
    disease_id: str = ""
    disease_name: str = ""
    flags: tuple[str, ...] = ()
    secondary: bool = False  # an ACMG secondary finding that doesn't explain the phenotype
    explanation: Explanation | None = None
    classification: str = ""  # the one class to read
    classification_source: str = ""
    runner_up: tuple[str, str] | None = None  # id and name of another of the gene's diseases that fits nearly as well

    @property
    def entry(self) -> object:
        """What a reader counts once: the variant, or its large event, which has a row for each gene."""
        span = self.candidate.structural
        return (span.event, self.candidate.chrom) if span and span.event else self.rank


@dataclass
class Ranking:
    case: str
    variants: list[RankedVariant]
    genome: Genome
    phenotype: Phenotype
    versions: dict[str, str]  # avp, model and knowledge
    warnings: list[str] = field(default_factory=list)
    convincing: bool = True  # False when no candidate is a likely answer
    observations: list[str] = field(default_factory=list)  # of the case as a whole, such as a uniparental disomy


@dataclass(slots=True)
class RankedGene:
    rank: int
    gene: str
    score: float
    disease_id: str = ""
    disease_name: str = ""
    explanation: Explanation | None = None


@dataclass
class GeneRanking:
    case: str
    genes: list[RankedGene]
    phenotype: Phenotype
    versions: dict[str, str]
    warnings: list[str] = field(default_factory=list)


@dataclass
class Account:
    """What became of a gene or variant: the answer to `avp why`."""

    query: str
    ranked: list[RankedVariant]
    removed: list[Removed]
    ranking: Ranking
