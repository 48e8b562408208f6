"""The evidence for a candidate, in words."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from avp.evidence.disease.flags import NOT_BY_LOSS
from avp.evidence.features.artefacts import NEARBY
from avp.evidence.inheritance.rules import HEALTHY_CARRIER
from avp.genome.consequences import TRUNCATING
from avp.match.comparison import Comparison
from avp.match.genes import GeneMatch, GeneMatcher
from avp.records.annotations import FIELD_NAMES, known_frequency
from avp.records.genome import Genome
from avp.records.phenotype import Phenotype
from avp.records.ranking import Explanation, FindingMatch, RankedVariant

CROWDED = 2  # other calls
CONSTRAINED = 0.35  # LOEUF
LISTED = 3  # findings in one sentence
UNSEEN = "Absent from the population database"
# The features that reasons are read from.
WORDED = (
    "listed",
    "frame_restored",
    "nearby_calls",
    "gene_load",
    "hemizygous",
    "reduced_penetrance",
    "silenced",
    "unexpected_carriers",
)
TOLD_FLAGS = {NOT_BY_LOSS: "consequence", "imprinted": "family", "hypomorphic": "genotype"}
QUOTED = ("revel", "alphamissense", "cadd", "spliceai")


class Explainer:
    def __init__(self, matcher: GeneMatcher, match: GeneMatch, phenotype: Phenotype) -> None:
        self.matcher, self.match, self.knowledge = matcher, match, matcher.knowledge
        self.comparison = Comparison(self.knowledge, match.terms)
        self.excluded = set(self.knowledge.ontology.phenotypes(phenotype.terms("absent")))

    def genes(
        self, genes: np.ndarray, links: np.ndarray, syndromes: Sequence[int | None] | None = None
    ) -> list[Explanation]:
        """A syndrome is the disease of an event, which stands in for the gene's own."""
        entries, diseases = [], []
        for link, syndrome in zip(links.tolist(), syndromes or [None] * len(links), strict=True):
            entries.append(self.matcher.entries(link) if syndrome is None else [syndrome])
            own = link >= 0 and syndrome is None
            diseases.append(int(self.matcher.likelihood.link_disease[link]) if own else syndrome)
        findings = self.comparison.findings_of_each(entries)
        unreported = self.comparison.unreported(diseases, findings)
        attention, paths = self.matcher.graph.explain(self.match.terms, np.maximum(genes, 0))
        explanations = []
        for place, (gene, link) in enumerate(zip(genes.tolist(), links.tolist(), strict=True)):
            graph = (attention.copy(), paths[place]) if gene >= 0 else ({}, [])
            reasons = list(self._phenotype_reasons(link, diseases[place], findings[place], graph[1]))
            explanations.append(Explanation(reasons, {}, findings[place], unreported[place], *graph))
        return explanations

    def _phenotype_reasons(
        self, link: int, disease: int | None, findings: list[FindingMatch], path: list[str]
    ) -> Iterator[str]:
        if disease is None:
            yield "The gene has no known disease" + (f"; the graph links it by {' > '.join(path)}" if path else "")
            return
        diseases, labels = self.knowledge.diseases, self.knowledge.ontology.labels
        matched = [f.label for f in sorted(findings, key=lambda f: f.match) if f.match != "none"]
        in_family, named = link in self.match.family_links, link in self.match.suspected
        if matched:
            yield f"The disease fits {len(matched)} of {len(findings)} findings: {_listed(matched)}"
        elif findings and not in_family and not named:
            yield "None of the patient's findings is known in this disease"
        if in_family and len(matched) < 5:  # beside many of the patient's own, a relative's common finding says nothing
            yield "The family history fits this disease"
        if named:
            yield "The note names this disease or gene"
        usual = diseases.terms[disease][diseases.frequencies[disease] >= 0.8].tolist() if self.excluded else []
        if absent := [labels[term] for term in usual if term in self.excluded]:
            yield f"Usual in the disease, but absent in the patient: {_listed(absent)}"

    def variants(
        self,
        variants: Sequence[RankedVariant],
        genome: Genome,
        genes: np.ndarray,
        links: np.ndarray,
        features: Mapping[str, np.ndarray],
        effects: Sequence[dict[str, float]],
        syndromes: Sequence[int | None],
    ) -> None:
        """Give each variant its explanation. The other arguments, but for the genome, are in the variants' order."""
        rows = zip(*(features[name].tolist() for name in WORDED), strict=True)
        for place, (explanation, row) in enumerate(zip(self.genes(genes, links, syndromes), rows, strict=True)):
            variant, explanation.effects = variants[place], effects[place]
            said = list(self._variant_reasons(variant, genome, dict(zip(WORDED, row, strict=True))))
            said = self._with_loss_of_function(said, variant, genes.item(place), syndromes[place])
            # How the disease fits is what a reader asks first. Nearly every candidate is rare, so that says least.
            said.sort(key=lambda pair: (pair[1] == UNSEEN, -abs(effects[place].get(pair[0], 0))))
            explanation.reasons += [reason for _, reason in said]
            variant.explanation = explanation

    def _with_loss_of_function(
        self, said: list[tuple[str, str]], variant: RankedVariant, gene: int, syndrome: int | None
    ) -> list[tuple[str, str]]:
        if gene >= 0 and _loss_matters(variant, syndrome) and (loeuf := self.knowledge.genes.loeuf[gene]) < CONSTRAINED:
            said.append(("gene", f"{variant.candidate.gene} is constrained (LOEUF {loeuf:.2f})"))
        if "PVS1" in variant.acmg.criteria and syndrome is None:
            said.insert(0, ("consequence", "Predicted loss of function, a known cause of this disease"))
        return said

    def _variant_reasons(
        self, variant: RankedVariant, genome: Genome, row: Mapping[str, float]
    ) -> Iterator[tuple[str, str]]:
        candidate, inheritance = variant.candidate, variant.inheritance
        for flag in variant.flags:
            if group := next((group for start, group in TOLD_FLAGS.items() if flag.startswith(start)), None):
                yield group, flag[0].upper() + flag[1:]
        if candidate.same_change:
            yield "clinvar", f"The same amino-acid change as {candidate.same_change}, which is pathogenic"
        elif candidate.same_codon:
            yield "clinvar", f"Another change of this residue is pathogenic: {candidate.same_codon}"
        if frequency := known_frequency(candidate):
            yield "frequency", f"Population frequency {frequency:.2g}"
        elif genome.has_frequencies and not (candidate.structural or candidate.frequency_in_doubt):
            unattached = "The file gives no frequency, but gnomAD's exomes list it above 0.02%"
            yield "frequency", unattached if row["listed"] else UNSEEN
        elif not (candidate.structural or candidate.chrom == "M"):
            yield "frequency", f"{'Among' if row['listed'] else 'Not among'} gnomAD's exome alleles above 0.02%"
        if (counts := candidate.in_house) and (carriers := counts.alleles - counts.homozygotes):
            yield "frequency", f"In {carriers:,} of the lab's {counts.families:,} other families"
        if row["frame_restored"]:
            yield "quality", "An indel nearby may restore the reading frame"
        if (nearby := round(math.expm1(row["nearby_calls"]))) >= CROWDED:
            yield "quality", f"{nearby} other rare calls lie within {NEARBY} bases, as misplaced reads leave them"
        elif (load := round(math.expm1(row["gene_load"]))) > CROWDED:
            yield "quality", f"The patient has {load} other rare calls in this gene"
        if scores := [
            f"{FIELD_NAMES[name]} {candidate.scores[name]:.3g}"
            for name in QUOTED
            if candidate.scores.get(name, 0) >= 0.05
        ]:
            yield "predictors", ", ".join(scores)
        if candidate.clinvar:
            stars = "" if (count := candidate.clinvar_stars) is None else f" ({count} star{'s' * (count != 1)})"
            yield "clinvar", f"ClinVar: {candidate.clinvar.replace('_', ' ')}{stars}"
        if inheritance.de_novo:
            from_mother_only = candidate.chrom == "M" or (candidate.chrom == "X" and row["hemizygous"])
            yield "family", "The mother doesn't have it" if from_mother_only else "Neither parent has it"
        elif inheritance.segregations:
            yield (
                "family",
                f"Shared by {inheritance.segregations} affected relative{'s' * (inheritance.segregations > 1)}",
            )
        elif HEALTHY_CARRIER in variant.flags and not row["silenced"]:
            if row["reduced_penetrance"]:
                yield "family", "An unaffected relative carries it, but the disease has reduced penetrance"
            elif row["unexpected_carriers"]:
                yield "family", "An unaffected relative carries it"
        if variant.partner:
            yield "genotype", f"A second allele is in {'trans' if inheritance.in_trans else 'the gene'}"
        elif inheritance.biallelic and inheritance.partner is None and candidate.chrom != "M":
            yield "genotype", "Hemizygous" if row["hemizygous"] or candidate.chrom == "Y" else "Homozygous"


def _loss_matters(variant: RankedVariant, syndrome: int | None) -> bool:
    """LOEUF speaks only of losing one copy of one gene."""
    in_new_gene = not variant.disease_id and variant.candidate.consequence in TRUNCATING
    return syndrome is None and (in_new_gene or "PVS1" in variant.acmg.criteria)


def _listed(labels: list[str]) -> str:
    return ", ".join(labels[:LISTED]) + f" and {len(labels) - LISTED} more" * (len(labels) > LISTED)
