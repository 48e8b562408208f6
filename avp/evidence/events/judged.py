"""A case's events, scored against their syndromes. Solved cases hold too few of each for a model to learn them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from avp.evidence.assessment import Assessment
from avp.evidence.columns import rows_where, spread
from avp.evidence.disease.flags import OF_GENE_DISEASE
from avp.evidence.events.fit import Fit, SyndromeFit
from avp.evidence.events.observations import Observations, disorders_of
from avp.evidence.inheritance.rules import LONE_ALLELE, TWO_ALLELES
from avp.knowledge import Mode
from avp.match.genes import GeneMatch, GeneMatcher
from avp.records.genome import Genome
from avp.records.ranking import RankedVariant
from avp.records.structural import ANEUPLOIDY, Disomy, Syndrome

# Log odds of being the answer, for a patient whose findings say nothing either way. Set by judgement, not fitted.
PRIOR = {"high": 2.0, "reduced": -1.0, "low": -4.5}
LEAST_FIT, MOST_FIT = -4.0, 5.0
FAILED_FILTER, SEEN_IN_POPULATION, IN_UNAFFECTED, NOT_IN_AFFECTED, CARRIER = -4.0, -3.0, -2.0, -3.0, -4.0
BENIGN = -5.0  # at most
BEHIND_HEAD = 2.0  # an event's other genes, at least
RARE = 0.005  # the commonest established events reach this
CONTIGUOUS, FITTING = 5, 2.0  # genes and evidence, from which a syndrome that ClinGen has no region for is named
ONE_ALLELE = Mode.DOMINANT | Mode.X_DOMINANT
TYPICAL = ("ORPHA:1606", "ORPHA:261197")  # the 1p36 and 16p11.2 deletions: what large CNVs mostly cause
UNNAMED = Syndrome("")


class _Event(NamedTuple):
    rows: list[int]
    syndrome: Syndrome
    fit: Fit
    drivers: list[int]  # of the rows


class Events:
    """Those of the candidates in `rows`."""

    def __init__(
        self, genome: Genome, judged: Assessment, rows: np.ndarray, match: GeneMatch, matcher: GeneMatcher
    ) -> None:
        self.genome, self.inheritances, self.sex = genome, judged.inheritances, judged.check.sex
        self.match, self.knowledge, self._fit = match, matcher.knowledge, SyndromeFit(match, matcher)
        self._disomies: list[Disomy] = [each for each in genome.disomies if judged.check.trusted or not each.parent]
        self._rows, self._partners = rows, judged.genotypes.partners
        of_event = defaultdict(list)
        for row in sorted(rows[judged.arrays.structural[rows]].tolist()):
            if (structural := genome.candidates[row].structural) and (structural.event or structural.syndrome):
                of_event[structural.event or row].append(row)
        self._events = [self._event(each) for each in of_event.values()]
        self._of_row = {row: event for event in self._events for row in event.rows}

    def _event(self, rows: list[int]) -> _Event:
        candidates = self.genome.candidates
        first = candidates[rows[0]]
        assert first.structural
        syndrome = first.structural.syndrome or UNNAMED
        diseases = syndrome.diseases
        for disomy in self._disomies:  # which parent's copy is lost decides between two imprinting disorders
            if (disomy.kind, disomy.chrom, first.structural.kind) == ("deletion", first.chrom, "DEL"):
                caused = {name for each in disorders_of(disomy, self.genome, self.knowledge) for name in each.diseases}
                diseases = tuple(name for name in diseases if name in caused) or diseases
        fit, drivers = self._fit(diseases), syndrome.drivers
        if not syndrome.name and len(rows) >= CONTIGUOUS and not first.structural.junction_only:
            genes = self.knowledge.genes
            covered = [genes.index.get(candidates[row].gene, -1) for row in rows]
            if (listed := self._fit.of_genes(first.structural.kind, covered)).evidence >= FITTING:
                fit, syndrome = listed, replace(syndrome, penetrance="reduced")
                drivers = tuple(genes.symbols[gene] for gene in self.knowledge.diseases.associated[fit.disease])
        if not diseases and fit.disease < 0 and syndrome.penetrance:
            fit = Fit(evidence=self._fit(self._stand_ins(syndrome, first.structural.kind)).evidence)
        driving = [row for gene in drivers for row in rows if candidates[row].gene == gene]
        return _Event(rows, syndrome, fit, rows if syndrome.modes else driving)

    def _stand_ins(self, syndrome: Syndrome, kind: str) -> list[str]:
        """For a syndrome without an entry: those that it resembles, a lost driver gene's, or typical ones."""
        diseases, genes = self.knowledge.diseases, self.knowledge.genes
        lost = syndrome.drivers if kind == "DEL" else ()
        own = [diseases.ids[disease] for gene in lost for disease in diseases.of_gene[genes.index[gene]]]
        return [*syndrome.resembles, *own] or list(TYPICAL)

    def features(self, columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """A feature of their own, and the phenotype match with each syndrome's in place of its driver gene's."""
        found = {"known_region": np.zeros(len(self._rows), bool)}
        places = spread(np.arange(len(self._rows)), self._rows, len(self._partners))
        for event in self._events:
            drivers = places[event.drivers]
            found["known_region"][drivers] = event.syndrome.penetrance in ("high", "reduced")
            if event.fit.disease < 0 or not event.drivers or not (event.syndrome.penetrance or event.syndrome.modes):
                continue
            for name, value in self._matches(event).items():
                values = found.setdefault(name, columns[name].astype(float))
                # A repeat causes its own disease and none of the gene's others; a lost gene may cause either.
                values[drivers] = value if event.syndrome.modes else np.fmax(values[drivers], value)
        return found

    def _matches(self, event: _Event) -> dict[str, float]:
        fit, modes = event.fit, event.syndrome.modes
        share = max(fit.log_share, -20.0)
        return {
            "match": share,
            "match_for_genotype": share,
            "match_one_allele": share - 4 * bool(modes and not modes & ONE_ALLELE),
            "match_biallelic": share,
            "ontology_score": fit.ratio,
            "ontology_share": min(1.0, fit.ratio / max(self.match.link_ratio.max(), 1)),
        }

    def rivals(self, genes: np.ndarray) -> np.ndarray:
        """The genes, renumbered so that one event's are one: they don't compete."""
        groups = genes.copy()
        for number, event in enumerate(self._events):
            if len(event.rows) > 1:
                groups[event.rows] = -2 - number
        # A variant that pairs with one of the event's genes is part of the same answer.
        in_event = self._in_event()
        joined = (self._partners >= 0) & in_event[self._partners] & ~in_event
        groups[joined] = groups[self._partners[joined]]
        return groups

    def _in_event(self) -> np.ndarray:
        in_event = np.zeros(len(self._partners), bool)
        in_event[list(self._of_row)] = True
        return in_event

    def log_odds(self, model: np.ndarray) -> np.ndarray:
        """The model's, with each event's own on the gene that heads it."""
        odds = model.astype(float)
        for event in self._events:
            alone = [row for row in event.rows if not self._is_recessive(row)]
            if event.syndrome.classification.endswith("benign"):
                odds[alone] = np.minimum(odds[alone], BENIGN)
            elif event.syndrome.penetrance:
                best = event.rows[int(odds[event.rows].argmax())]
                head = max(event.drivers, key=odds.__getitem__, default=best)
                if event.syndrome.penetrance == "low":  # the model knows a lost gene, but not how common this loss is
                    odds[alone] = np.minimum(odds[alone], self._odds(event, head))
                elif alone and not event.syndrome.modes and event.fit.evidence > 0:
                    odds[head] = max(odds[head], odds[alone].max())
                odds[head] = max(odds[head], self._odds(event, head))
                behind = [row for row in alone if row != head and odds[row] <= odds[head]]
                odds[behind] -= max(0, odds[behind].max(initial=-np.inf) - odds[head] + BEHIND_HEAD)
        return odds

    def _is_recessive(self, row: int) -> bool:
        return self.inheritances[row].mode in TWO_ALLELES

    def _odds(self, event: _Event, row: int) -> float:
        candidate, inheritance, syndrome = self.genome.candidates[row], self.inheritances[row], event.syndrome
        if syndrome.modes:
            carrier = not syndrome.modes & ONE_ALLELE and not inheritance.biallelic
        else:  # a woman's other X makes up for most losses and gains
            carrier = candidate.chrom == "X" and self.sex == "female" and not inheritance.biallelic
            carrier &= syndrome.source != ANEUPLOIDY
        doubts = (
            (FAILED_FILTER, all(self.genome.candidates[each].failed_filter for each in event.rows)),
            (SEEN_IN_POPULATION, (candidate.frequency or 0) > RARE),
            (IN_UNAFFECTED, syndrome.penetrance == "high" and inheritance.unaffected_carriers),
            (NOT_IN_AFFECTED, inheritance.affected_without),
            (CARRIER + 2 * CARRIER * bool(syndrome.modes), carrier),
        )
        # Most diseases match a few findings a little, so a ratio just under 1 is already a poor fit.
        fit = float(np.clip(min(event.fit.evidence, 2 * event.fit.evidence), LEAST_FIT, MOST_FIT))
        return PRIOR[syndrome.penetrance] + fit + sum(weight for weight, applies in doubts if applies)

    def disease(self, row: int) -> int | None:
        """The syndrome to name for a row, unless its gene is the better answer by itself."""
        if (event := self._of_row.get(row)) is None or event.fit.disease < 0:
            return None
        if not event.syndrome.modes:
            gene = self.knowledge.genes.index.get(self.genome.candidates[row].gene)
            own = 0 if gene is None else self.match.probability[gene]
            if own > max(0.01, 100 * np.exp(event.fit.log_share)) or (self._is_recessive(row) and own > 0.01):
                return None
        return event.fit.disease

    def retell(self, variants: Sequence[RankedVariant], order: np.ndarray) -> None:
        """Give the rows of each event its disease and class. `order` holds each variant's row."""
        for place in rows_where(self._in_event()[order]):
            variant, row = variants[place], int(order[place])
            syndrome, named = self._of_row[row].syndrome, self._name_disease(variant, row)
            if syndrome.classification and not (syndrome.classification.endswith("benign") and self._is_recessive(row)):
                variant.classification, variant.classification_source = syndrome.classification, syndrome.source
            if named and syndrome.penetrance and not syndrome.modes:
                _retell_inheritance(variant, syndrome)

    def _name_disease(self, variant: RankedVariant, row: int) -> bool:
        """Whether the event's disease took the place of the gene's."""
        diseases, (_, syndrome, fit, _) = self.knowledge.diseases, self._of_row[row]
        assert variant.candidate.structural
        if (disease := self.disease(row)) is not None:
            variant.disease_id, variant.disease_name = diseases.ids[disease], diseases.titles[disease]
            other = fit.runner_up
            variant.runner_up = (diseases.ids[other], diseases.titles[other]) if other >= 0 else None
            return True
        # A gene's diseases come from its loss or from small variants, and say nothing of a gain or of a chromosome.
        own = syndrome.modes or syndrome.source == ANEUPLOIDY or variant.candidate.structural.kind == "DUP"
        if syndrome.name and fit.disease < 0 and (own or syndrome.classification == "benign"):
            variant.disease_id, variant.runner_up = "", None
            variant.disease_name = syndrome.name if syndrome.penetrance or syndrome.modes else ""
            return True
        return False

    def observations(self) -> Observations:
        return Observations(self.genome, self._disomies, self._fit, self.knowledge)


def _retell_inheritance(variant: RankedVariant, syndrome: Syndrome) -> None:
    """An event needs no second allele, whatever its genes' own diseases do, and their mechanisms are not its own."""
    inheritance = variant.inheritance
    flags = [flag for flag in variant.flags if not flag.startswith((LONE_ALLELE, *OF_GENE_DISEASE))]
    if syndrome.source == ANEUPLOIDY:
        flags = [flag for flag in flags if not flag.startswith("hemizygous")]
        mode = "de novo" if inheritance.de_novo else "chromosomal"
        variant.inheritance, variant.partner = replace(inheritance, mode=mode, biallelic=False, partner=None), None
    else:
        flags += [f"{syndrome.penetrance} penetrance"] * bool(syndrome.name and syndrome.penetrance != "high")
        if inheritance.mode == "heterozygous":
            variant.inheritance = replace(inheritance, mode="dominant")
    variant.flags = tuple(dict.fromkeys(flags))
