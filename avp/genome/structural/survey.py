"""What only a case's records together show: events, runs of homozygosity and disomies."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from avp.genome.sites import CODES
from avp.genome.structural.annotated import annotations_of
from avp.genome.structural.candidates import called_events, lost_heterozygosity, structural_candidates
from avp.genome.structural.effects import transcripts_in
from avp.genome.structural.events import Segment, name_events, place, segment_of
from avp.genome.structural.homozygosity import Genotypes
from avp.genome.structural.relatives import RelativesEvents
from avp.genome.structural.repeats import is_repeat
from avp.genome.structural.shapes import Unusable, is_breakend, whole_number
from avp.genome.vcf.records import Record
from avp.genome.vcf.snv_calls import SnvCalls
from avp.knowledge import Knowledge
from avp.records.case import Build
from avp.records.genome import Candidate, Genome, Person
from avp.records.structural import HomozygousRun


class Removal(NamedTuple):
    filter: str
    detail: str
    genes: tuple[str, ...] = ()


class Survey:
    """Reads one case's structural records, and then completes its genome."""

    def __init__(self, family: Sequence[Person], build: Build, knowledge: Knowledge) -> None:
        self.family, self.build, self.knowledge = family, build, knowledge
        self._segments: set[Segment] = set()
        self._junctions: dict[tuple[str, str, int], int] = {}  # the position of each one's first record
        self._called_runs: dict[HomozygousRun, None] = {}
        self._of_relatives = RelativesEvents()
        self._unusable: dict[str, str] = {}

    def read(
        self, record: Record, columns: Sequence[int | None], annotated: Sequence[Candidate]
    ) -> tuple[list[Candidate], Removal | None]:
        """The record's candidates, or why it has none. `annotated` is the record as the file's annotator has it."""
        annotations = annotations_of(record, annotated)
        try:
            found = structural_candidates(record, columns, self.family, self.build, self.knowledge, annotations)
        except Unusable as error:
            self._unusable[f"{record.chrom}:{record.pos}"] = str(error)
            return [], Removal("unusable", str(error), self._genes(record.chrom, record.pos - 1, record.pos))
        if lost_heterozygosity(record, columns[0]):
            length = whole_number(record.info.get("SVLEN", "").partition(",")[0]) or 0
            run = HomozygousRun(
                record.chrom, record.pos + 1, whole_number(record.info.get("END")) or record.pos + length, called=True
            )
            if not record.failed_filter:
                self._called_runs[run] = None
            if not found:
                detail = f"copy-neutral loss of heterozygosity at {place(run.chrom, run.start, run.end)}"
                return [], Removal("copy-neutral", detail, self._genes(run.chrom, run.start, run.end))
        if not found:
            if len(self.family) > 1 and not is_repeat(record):
                self._of_relatives.add(record.chrom, called_events(record, columns, self.family, self.build))
            return [], Removal("not carried", f"{self.family[0].name} doesn't carry it")
        if (first := found[0].structural) and first.kind != "BND" and is_breakend(found[0].alt):
            mate = self._junctions.setdefault((record.chrom, first.detail, first.end), record.pos)
            if mate != record.pos:
                return [], Removal("duplicate", f"the mate of the breakend at {record.chrom}:{mate}")
        self._segments.update(filter(None, map(segment_of, found)))
        return found, None

    def _genes(self, chrom: str, start: int, end: int) -> tuple[str, ...]:
        return tuple(transcripts_in(chrom, start, end, self.build, self.knowledge))

    def completed(self, genome: Genome, calls: SnvCalls) -> Genome:
        if self._segments:
            name_events(genome.candidates, self._segments, self.family[0].sex, self.build, self.knowledge)
            self._of_relatives.share_with(genome.candidates)
        deletions = [segment for segment in self._segments if segment.kind == "DEL" and not segment.failed]
        genome.homozygous_runs, genome.disomies = self._genotypes(genome, calls).survey(deletions)
        genome.homozygous_runs += self._called_runs
        for where, why in list(self._unusable.items())[:1]:
            count = len(self._unusable)
            genome.warnings.append(
                f"{count:,} structural record{'s' * (count > 1)} could not be used (first at {where}: {why})."
            )
        return genome

    def _genotypes(self, genome: Genome, calls: SnvCalls) -> Genotypes:
        proband = self.family[0]
        roles = {proband.father: "father", proband.mother: "mother"}
        parents = {roles[person.name]: i for i, person in enumerate(self.family) if i and person.name in roles}
        copies = {role: calls.copies[:, column].copy() for role, column in parents.items()}
        for role, column in parents.items():
            if not (calls.passed & (copies[role] >= 0)).any():
                _fill_from_candidates(copies[role], calls.places, genome.candidates, column)
        return Genotypes(calls.places, np.ascontiguousarray(calls.copies[:, 0]), copies, calls.passed)


def _fill_from_candidates(copies: np.ndarray, places: np.ndarray, candidates: list[Candidate], member: int) -> None:
    """A parent's own file is read at the candidates only, and lists only what the parent has."""
    shown = {
        CODES.get(c.chrom, 0) << 32 | c.pos: c.calls[member].copies or 0
        for c in candidates
        if len(c.ref) == len(c.alt) == 1 and not c.structural
    }
    rows = np.flatnonzero(np.isin(places, list(shown)))
    copies[rows] = [shown[each] for each in places[rows].tolist()]
