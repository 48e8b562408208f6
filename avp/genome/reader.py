"""A case's files as one filtered genome."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Collection, Sequence
from operator import attrgetter

from avp.genome.annotations.field_maps import Layout, find_layout
from avp.genome.annotations.joins import Joins
from avp.genome.build_choice import choose_build
from avp.genome.codons import mark_shared_codons
from avp.genome.family.samples import check_one_person, family_of, samples_in, structural_samples
from avp.genome.family.separate_files import add_calls
from avp.genome.filter import rules
from avp.genome.filter.context import CaseContext
from avp.genome.filter.deep_intronic import NO_CANDIDATES
from avp.genome.filter.file_filter import ENOUGH_TO_TELL, FileFilter
from avp.genome.filter.packed_introns import PackedIntrons
from avp.genome.filter.results import FilteredFile, RawFile
from avp.genome.formats.detect import open_variants
from avp.genome.query import Query, parse_query
from avp.genome.sites import in_genome_order, minimal, site_of
from avp.genome.structural.survey import Survey
from avp.genome.vcf.file import VcfFile
from avp.genome.vcf.records import NO_ALLELE, is_structural
from avp.genome.vcf.snv_calls import SnvCalls
from avp.knowledge import Knowledge
from avp.records.case import Case
from avp.records.errors import InputError
from avp.records.genome import FIELDS, PREDICTORS, Candidate, Genome, Removed

Opened = VcfFile | Sequence[VcfFile] | None


def read_genome(case: Case, knowledge: Knowledge, vcf: Opened = None, fast: bool = True) -> Genome:
    """`vcf` stands in for the case's files. Without `fast`, every record is parsed, with the same result."""
    return GenomeReader(case, knowledge, vcf, None, fast).genome()


def find_removed(case: Case, knowledge: Knowledge, query: str, vcf: Opened = None, fast: bool = True) -> list[Removed]:
    """The variants of a gene, at a position, or of one name that a filter took out."""
    asked = parse_query(query, knowledge)
    reader = GenomeReader(case, knowledge, vcf, asked, fast)
    candidates = reader.genome().candidates
    # An annotator's own name for a gene is as good as HGNC's, if the file uses it.
    if (
        asked.gene
        and asked.gene not in knowledge.genes.index
        and not (reader.removed or any(map(asked.matches, candidates)))
    ):
        raise asked.no_such_gene(knowledge)
    return reader.removed


class GenomeReader:
    def __init__(self, case: Case, knowledge: Knowledge, vcf: Opened, query: Query | None, fast: bool) -> None:
        self.warnings: list[str] = []
        self.removed: list[Removed] = []
        self.packed_introns: list[PackedIntrons] = []
        self.small = [vcf] if isinstance(vcf, VcfFile) else list(vcf or map(open_variants, dict.fromkeys(case.vcf)))
        self.sv = open_variants(case.sv) if case.sv else None
        self.files = [*self.small, *filter(None, [self.sv])]
        if not self.files:
            raise InputError(f"{case.name}: no VCF was given.")
        if len(self.small) == 1:  # that a file is raw matters more than who is in it
            self.layouts = {self.small[0]: _layout(self.small[0], case)}
        family = family_of(case, self.small or self.files, self.warnings)
        for file in self.files:
            file.narrow([person.name for person in family if person.name in file.header.samples])
        self.own = [file for file in self.small if family[0].name in file.header.samples or not file.header.samples]
        if len(self.small) != 1:
            self.layouts = {file: _layout(file, case) for file in self.own}
        build = choose_build({file: self.layouts.get(file) for file in self.files}, case, knowledge, self.warnings)
        if query:
            query.place_gene(build)
        panel, joins, survey = (
            self._panel(case, knowledge),
            Joins(case, build) or None,
            Survey(family, build, knowledge),
        )
        self.context = CaseContext(case, knowledge, family, build, panel, joins, survey, query, fast)

    def _panel(self, case: Case, knowledge: Knowledge) -> frozenset[str]:
        self.warnings += case.panel_notes
        if unknown := [name for name in case.genes if knowledge.genes.find(name) is None]:
            self.warnings.append(f"The panel has names that are no HGNC gene: {', '.join(unknown[:20])}.")
        return frozenset(knowledge.genes.current(name).upper() for name in case.genes)

    def genome(self) -> Genome:
        context, family = self.context, self.context.family
        parts = {file: self._filtered(file) for file in self.own}
        calls = {file: SnvCalls.joined(part.snv_calls, len(family)) for file, part in parts.items()}
        check_one_person(calls, family[0].name)
        if self.sv:
            samples = structural_samples(self.sv, self.small, family, self.warnings)
            parts[self.sv] = FileFilter(context, self.sv, find_layout(self.sv, None), samples, True).run()
        counts = sum((part.counts for part in parts.values()), collections.Counter[str]())
        records = counts.total() + sum(part.kept_records for part in parts.values())
        self.removed = [removed for part in parts.values() for removed in part.removed]
        candidates = _distinct(parts.values(), counts)
        deep_intronic = [record for part in parts.values() for record in part.deep_intronic]
        self._add_relatives([*candidates, *(c for record in deep_intronic for c in record.candidates)])
        snv_calls = SnvCalls.joined(list(calls.values()), len(family))
        haplotypes = {place: phase for part in parts.values() for place, phase in part.haplotypes.items()}
        mark_shared_codons(candidates, snv_calls, haplotypes, context.knowledge.genes, context.build)
        removed = {name: counts[name] for name in rules.FILTERS if counts[name]}
        genome = Genome(candidates, family, context.build, self._fields(candidates), self._dialect(), records, removed)
        genome.panel, genome.deep_intronic, genome.packed_introns = context.panel, deep_intronic, self.packed_introns
        genome.warnings = self.warnings + self._file_warnings(parts) + _if_empty(genome)
        return context.survey.completed(genome, snv_calls)

    def _filtered(self, file: VcfFile) -> FilteredFile:
        layout = self.layouts[file]
        file_filter = FileFilter(self.context, file, layout, samples_in(file, self.context.family), False)
        filtered = file_filter.run()
        if layout and filtered.lacks_frequencies:
            self.layouts[file] = layout.without_frequencies()
            return self._filtered(file)
        if filtered.packed:
            self.packed_introns.append(PackedIntrons.of(file_filter))
        return filtered

    def _add_relatives(self, candidates: list[Candidate]) -> None:
        for file in (file for file in self.small if file not in self.own):
            members = {
                i: sample for i, sample in enumerate(samples_in(file, self.context.family)) if sample is not None
            }
            if members and candidates:
                add_calls(file, members, candidates)
            for introns in self.packed_introns if members else ():
                introns.add_relatives(file, members)

    def _dialect(self) -> str:
        names = []
        for file, layout in self.layouts.items():
            source = [line.partition(":")[2] for line in file.header.lines if line.startswith("##source=avp:")]
            names += source[:1] or ([layout.map.name] if layout else [])
        return ", ".join(dict.fromkeys(names)) or "structural variants"

    def _fields(self, candidates: list[Candidate]) -> frozenset[str]:
        """A header often promises columns that are always empty."""
        promised = {name for layout in self.layouts.values() if layout for name in layout.values if name in FIELDS}
        for name in promised - {"frequency"} if len(candidates) >= ENOUGH_TO_TELL else ():
            values = (
                (c.scores.get(name) for c in candidates) if name in PREDICTORS else map(attrgetter(name), candidates)
            )
            if all(map({None, ""}.__contains__, values)):
                promised.remove(name)
        return frozenset(promised | (self.context.joins.fields if self.context.joins else frozenset()))

    def _file_warnings(self, parts: dict[VcfFile, FilteredFile]) -> list[str]:
        warnings = list(self.context.joins.warnings) if self.context.joins else []
        for file in self.files:
            layout, part = self.layouts.get(file), parts.get(file)
            own = list(layout.warnings) if layout else []
            own += [*(part.warnings() if part else ()), *sorted(file.warnings)]
            warnings += [f"{file.path}: {warning}" for warning in own]
            if part and part.has_small_variants and not part.has_frequencies:
                warnings.append(
                    f"{file.path} has no population frequencies, so common variants were not removed, and variants "
                    "that don't alter a protein were kept in known disease genes only. Add --frequencies GNOMAD.vcf.gz."
                )
        return warnings


def _layout(file: VcfFile, case: Case) -> Layout | None:
    layout = find_layout(file, case.field_map)
    for record in () if layout else file.records([file.head]):
        if not (is_structural(record) or "SVTYPE" in record.info or NO_ALLELE.issuperset(record.alts)):
            raise RawFile(file.path)
    return layout


def _if_empty(genome: Genome) -> list[str]:
    if not genome.records:
        return ["There are no variant records in the file, so there is nothing to rank."]
    reasons = ", ".join(f"{name} {count:,}" for name, count in genome.removed.items())
    return [] if genome.candidates else [f"{NO_CANDIDATES} Records removed: {reasons}."]


def _distinct(parts: Collection[FilteredFile], counts: collections.Counter[str]) -> list[Candidate]:
    """The candidates in the genome's order. Of two records of one allele, the better call stays."""
    candidates = in_genome_order(itertools.chain.from_iterable(part.kept for part in parts))
    starts = [c.pos if len(c.ref) == 1 else minimal(c.pos, c.ref, c.alt)[0] for c in candidates]
    shared = {start for start, count in collections.Counter(starts).items() if count > 1}
    twins = collections.defaultdict(list)
    for c in itertools.compress(candidates, map(shared.__contains__, starts)):
        twins[site_of(c), c.gene, c.structural and c.structural.end].append(c)
    by_merit = (sorted(same, key=lambda c: (bool(c.failed_filter), -(c.quality or 0))) for same in twins.values())
    if not (worse := {id(candidate) for same in by_merit for candidate in same[1:]}):
        return candidates
    for part in parts:
        records = itertools.chain.from_iterable(part.record_of_kept)
        left = {record for record, c in zip(records, part.kept, strict=True) if id(c) not in worse}
        counts[rules.DUPLICATE] += part.kept_records - len(left)
    return [candidate for candidate in candidates if id(candidate) not in worse]
