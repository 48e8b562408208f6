"""The records that are parsed: each is kept as candidates, set aside, or counted under the filter that removed it."""

from __future__ import annotations

import collections
import itertools
import re
from collections.abc import Iterable, Sequence
from operator import itemgetter

import numpy as np

from avp.genome import consequences as so
from avp.genome.annotations.alleles import Annotator
from avp.genome.annotations.found import Found
from avp.genome.filter import rules
from avp.genome.filter.context import CaseContext
from avp.genome.filter.results import FilteredFile, RawFile
from avp.genome.vcf.alleles import Alleles
from avp.genome.vcf.calls import ASSUMED, NO_CALL
from avp.genome.vcf.records import MOST_ALLELES, Record
from avp.records.genome import Call, Candidate, Removed, SetAside


class ParsedRecords:
    """Some of a file's records. `samples` holds each family member's sample in the file."""

    def __init__(
        self,
        context: CaseContext,
        samples: list[int | None],
        annotator: Annotator | None,
        filter: rules.Filter,
        result: FilteredFile,
    ) -> None:
        self.context, self.samples, self.annotator, self.filter = context, samples, annotator, filter
        self.result = result
        self._kept = [np.zeros(0, int)]  # the record of each candidate that passed
        self._reasons: dict[int, str] = {}  # by record: the last filter that any of its alleles met
        self._deep: dict[int, list[Candidate]] = collections.defaultdict(list)
        self._removed: list[tuple[tuple[int, int], Removed]] = []  # those asked about, by record and allele

    def judge(self, alleles: Alleles, all_structural: bool) -> list[tuple[str, SetAside]]:
        """Add the records of these first alleles to the result. Returns the deep intronic ones, each with its line."""
        records, result = alleles.records, self.result
        unusable = (records.ref_length == 0) | (records.allele_count > MOST_ALLELES)
        structural = alleles.structural() | all_structural
        if not self.annotator:
            structural |= alleles.having("SVTYPE")
        for record in np.flatnonzero(unusable).tolist():
            self._unusable(record, records.parsed(record))
        if (structural & ~unusable).any():
            self._structural(alleles.at(structural & ~unusable))
        for batch in alleles.at(~structural & ~unusable).with_others().batches():
            self._small(batch)

        kept = np.bincount(np.concatenate(self._kept), minlength=len(alleles)) > 0
        earlier = result.counts.total() + result.kept_records  # only grows, so no two records get one number
        result.record_of_kept += [earlier + found for found in self._kept]
        result.kept_records += int(kept.sum())
        result.counts.update(reason for record, reason in self._reasons.items() if not kept[record])
        result.removed += [removed for _, removed in sorted(self._removed, key=itemgetter(0))]
        return [
            (records.line(record), SetAside(deep, "" if kept[record] else self._reasons[record]))
            for record, deep in self._deep.items()
        ]

    def _met(self, record: int, reason: str) -> None:
        self._reasons[record] = max(self._reasons.get(record, reason), reason, key=rules.FILTERS.index)

    def _unusable(self, place: int, record: Record) -> None:
        cause = f"it has over {MOST_ALLELES:,} alleles" if record.ref else "REF is empty"
        self.result.unusable.append(f"{record.chrom}:{record.pos}, where {cause}")
        self._remove_whole(place, record, rules.UNUSABLE, cause)

    def _remove_whole(self, place: int, record: Record, reason: str, detail: str, genes: Sequence[str] = ()) -> None:
        self._met(place, reason)
        if (query := self.context.query) and ((query.chrom, query.start) == record[:2] or query.gene in genes):
            key = f"{record.chrom}-{record.pos}-{record.ref}-{','.join(record.alts[:10])}"
            self._removed.append(((place, 0), Removed(key, query.gene, reason, detail)))

    def _small(self, alleles: Alleles) -> None:
        calls = self._probands_calls(alleles)
        if not self.annotator and alleles.real.any():
            raise RawFile(alleles.records.vcf.path)
        carried = alleles.real & np.array([call.copies for call in calls], bool)
        if not carried.all():
            self._not_carried(alleles.at(~carried), list(itertools.compress(calls, ~carried)))
            alleles, calls = alleles.at(carried), list(itertools.compress(calls, carried))
        if self.annotator and alleles:
            self.result.has_small_variants = True
            found = self.annotator.candidates(alleles, calls)
            remaining = self._filter(alleles, found)
            if len(self.samples) > 1:
                self._add_relatives(
                    alleles.at(found.allele[remaining]), itertools.compress(found.candidates, remaining)
                )

    def _probands_calls(self, alleles: Alleles) -> list[Call]:
        if (sample := self.samples[0]) is None:
            return [ASSUMED] * len(alleles)
        calls = alleles.calls(sample)
        if len(alleles.records.vcf.header.samples) == 1:
            for place in np.flatnonzero(alleles.formats.map(lambda keys: "GT" not in keys, bool)).tolist():
                calls[place] = ASSUMED if calls[place].copies is None else calls[place]
        return calls

    def _add_relatives(self, alleles: Alleles, candidates: Iterable[Candidate]) -> None:
        relatives = ([NO_CALL] * len(alleles) if i is None else alleles.calls(i) for i in self.samples[1:])
        for candidate, calls in zip(candidates, zip(*relatives, strict=True), strict=True):
            candidate.calls += calls

    def _not_carried(self, alleles: Alleles, calls: list[Call]) -> None:
        reasons = [rules.NO_CALL if call.copies is None else rules.NOT_CARRIED for call in calls]
        for record, reason in zip(alleles.record.tolist(), reasons, strict=True):
            self._met(record, reason)
        unread = np.array([call.copies is None or call.partial for call in calls], bool)
        for place in np.flatnonzero(unread & alleles.real & (alleles.number == 1)).tolist():
            numbers = re.findall(r"[0-9]{1,9}", self._genotype(alleles, place))
            if any(int(number) > len(alleles.alts(place)) for number in numbers):
                self.result.bad_genotypes.append("{}:{}".format(*alleles.site(place)))
        if (query := self.context.query) and self.annotator:
            real = np.flatnonzero(alleles.real)
            found = self.annotator.candidates(alleles.at(real), [calls[place] for place in real])
            for place, candidate in zip(real[found.allele].tolist(), found.candidates, strict=True):
                if query.matches(candidate):
                    detail = f"{self.context.family[0].name} has the genotype {self._genotype(alleles, place)[:40]}"
                    self._note_removal(alleles, place, candidate, (reasons[place], detail))

    def _genotype(self, alleles: Alleles, place: int) -> str:
        record = alleles.parsed(place)
        return record.samples[self.samples[0] or 0].partition(":")[0] if record.format.startswith("GT") else "."

    def _structural(self, alleles: Alleles) -> None:
        for sample in self.samples:
            if sample is not None:
                alleles.calls(sample)  # names the line if a genotype is malformed
        single, by_gene, events = np.flatnonzero(~alleles.among_several), Found.of([]), []
        if self.annotator:
            by_gene = self.annotator.candidates(alleles.at(single), [NO_CALL] * len(single))
            by_gene = Found(by_gene.candidates, single[by_gene.allele])
        for place, number in enumerate(alleles.record.tolist()):
            record, annotated = alleles.parsed(place), by_gene.own(place)
            candidates, removal = self.context.survey.read(record, self.samples, annotated)
            if removal:
                self._remove_whole(number, record, *removal)
            else:
                self._met(number, rules.NOT_CARRIED)
            for candidate in candidates if annotated else ():
                _take_values(candidate, annotated[0])
            events.append([] if removal else candidates)
        self._filter(alleles, Found.of(events))

    def _filter(self, alleles: Alleles, found: Found) -> np.ndarray:
        """Returns which of the candidates are kept or set aside."""
        candidates, joins, query = found.candidates, self.context.joins, self.context.query
        in_gene = _beside_gene(found)
        removals = list(map(self.filter.removal, candidates, in_gene))
        if joins:
            for row, candidate in enumerate(candidates):
                if not candidate.structural and (not removals[row] or candidate.pos in joins.flagged):
                    joins.fill(candidate)
                    removals[row] = self.filter.removal(candidate, in_gene[row])
        passed, records = np.array([not removal for removal in removals], bool), alleles.record[found.allele]
        self.result.kept += itertools.compress(candidates, passed.tolist())
        self._kept.append(records[passed])
        for row in np.flatnonzero(~passed).tolist():
            candidate, removal, record = candidates[row], removals[row], records.item(row)
            assert removal
            if removal is rules.WAITING:
                self._deep[record].append(candidate)
                removal, passed[row] = (rules.CONSEQUENCE, rules.DEEP.format(term=candidate.consequence)), True
            self._met(record, removal[0])
            if query and query.matches(candidate):
                self._note_removal(alleles, found.allele[row], candidate, removal)
        return passed

    def _note_removal(self, alleles: Alleles, place: int, candidate: Candidate, removal: rules.Removal) -> None:
        order = alleles.record[place], alleles.number[place]
        self._removed.append((order, Removed(candidate.key, candidate.gene, *removal)))


def _beside_gene(found: Found) -> list[bool]:
    """For each candidate, whether its allele has others too, and lies within a gene."""
    shared, inside = np.bincount(found.allele)[found.allele] > 1, np.zeros(found.allele.max(initial=0) + 1, bool)
    for row in np.flatnonzero(shared).tolist():
        inside[found.allele[row]] |= found.candidates[row].consequence not in so.FLANKING
    return inside[found.allele].tolist()


def _take_values(event: Candidate, annotated: Candidate) -> None:
    if event.frequency is None and event.structural and event.structural.kind != "STR":
        event.frequency, event.popmax = annotated.frequency, annotated.popmax
        event.frequency_in_doubt = annotated.frequency_in_doubt
        event.clinvar, event.clinvar_stars = annotated.clinvar, annotated.clinvar_stars
