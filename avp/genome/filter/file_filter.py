"""One file's records through the filter."""

from __future__ import annotations

from collections.abc import Iterator

from avp.genome.annotations.alleles import Annotator
from avp.genome.annotations.field_maps import Layout, misfit_error
from avp.genome.codons import neighbours_haplotypes
from avp.genome.exons import Zones
from avp.genome.filter import rules
from avp.genome.filter.context import CaseContext
from avp.genome.filter.fast_path import FastPath
from avp.genome.filter.parsed import ParsedRecords
from avp.genome.filter.results import FilteredFile, RawFile, ScannedBlock
from avp.genome.filter.set_aside import WaitingRecords
from avp.genome.limits import LIMITS
from avp.genome.vcf.alleles import first_alleles
from avp.genome.vcf.file import VcfFile
from avp.genome.vcf.snv_calls import BlockCalls, GrowingCalls
from avp.genome.vcf.workers import SharedFlag
from avp.records.errors import LimitError

ENOUGH_TO_TELL = 50  # candidates, before a field that none of them has counts as lacking
SURE_TO_TELL = 5000
MOST_MISFITS = 1000
PARSED_AT_ONCE = 1 << 20  # bytes: enough to pay for starting on each column


class FileFilter:
    """`samples` holds each family member's sample in this file. Without a layout, only structural variants are read.

    With `suspects`, only these genes' deep intronic variants are set aside, however many they are.
    """

    def __init__(
        self,
        context: CaseContext,
        vcf: VcfFile,
        layout: Layout | None,
        samples: list[int | None],
        all_structural: bool,
        suspects: frozenset[str] = frozenset(),
    ) -> None:
        self.context, self.vcf, self.samples, self.all_structural = context, vcf, samples, all_structural
        knowledge, build, joins = context.knowledge, context.build, context.joins
        self.own_frequencies = bool(layout and "frequency" in layout.values)
        has_frequencies = self.own_frequencies or bool(joins and "frequency" in joins.fields)
        self.filter = rules.Filter(knowledge, build, has_frequencies, context.case, context.panel, suspects)
        self.annotator = Annotator(layout, knowledge, build) if layout else None
        self.zones, self.fast_path = Zones(knowledge, build), None
        if layout and context.fast and samples[0] is not None:
            flagged = joins.flagged.positions if joins else None
            self.fast_path = FastPath(layout, self.filter, self.zones, flagged, context.query)
        self.result = FilteredFile(has_frequencies=has_frequencies)
        self._annotated = SharedFlag()
        self._waiting = WaitingRecords(self.result, self.filter)

    def run(self) -> FilteredFile:
        result, most = self.result, LIMITS.get().candidates
        for text in self._undecided():  # only this loop may hold it, so that an error ends its processes at once
            if not (alleles := first_alleles(self.vcf, text)):
                continue
            parsed = ParsedRecords(self.context, self.samples, self.annotator, self.filter, result)
            for line, record in parsed.judge(alleles, self.all_structural):
                self._waiting.add(line, record)
            self._waiting.end_block()
            if len(result.kept) >= min(SURE_TO_TELL, most) and self._promise_is_empty():
                break
            if self.annotator and self.annotator.entries.misfits > MOST_MISFITS:
                layout = self.annotator.layout
                finding = f"in over {MOST_MISFITS:,} records, {layout.key} has another number of columns"
                raise misfit_error(self.vcf.path, layout, finding)
            if len(result.kept) > most:
                raise LimitError(
                    f"{self.vcf.path}: more than the limit of {most:,} candidate variants. "
                    "Add population frequencies (--frequencies), or give a gene panel (--genes)."
                )
        if result.has_small_variants and not self._annotated:
            raise RawFile(self.vcf.path)
        result.has_small_variants |= bool(result.counts[rules.CONSEQUENCE])  # those that were never parsed
        result.lacks_frequencies = len(result.kept) >= min(ENOUGH_TO_TELL, most) and self._promise_is_empty()
        if not result.lacks_frequencies:
            self._waiting.settle(self.context.joins)
        return result

    def _undecided(self) -> Iterator[bytes]:
        """The lines that are left to the parser, gathered from several blocks where each has few."""
        result, text, calls = self.result, bytearray(), GrowingCalls()
        for block in self.vcf.scan_blocks(self._scan):
            result.counts.update(block.counts)
            calls.extend(block.snv_calls)
            result.haplotypes |= block.haplotypes
            result.packed += block.packed
            text += block.undecided
            while len(text) > PARSED_AT_ONCE:
                end = text.index(b"\n", PARSED_AT_ONCE) + 1
                yield bytes(text[:end])
                del text[:end]
        result.snv_calls = [calls.whole(len(self.samples))]
        yield bytes(text)

    def _scan(self, text: bytes) -> ScannedBlock:
        """All that can be done to a block without parsing it."""
        block = ScannedBlock(text)
        if self.annotator and not self._annotated:
            layouts = filter(None, (self.annotator.layout, self.annotator.layout.second))
            if any(layout.key.encode() + b"=" in text for layout in layouts):
                self._annotated.set()
        if self.all_structural or self.samples[0] is None or not (lines := self.vcf.table(text)):
            return block
        calls = BlockCalls(lines, self.samples)
        snvs, snv_lines = calls.snv_calls()
        block.snv_calls = [snvs]
        block.haplotypes = neighbours_haplotypes(snvs, snv_lines, lines, self.samples[0], self.zones)
        if self.fast_path and self._annotated:
            self.fast_path.decide(calls, block, packing=bool(self._waiting.packing))
        return block

    def _promise_is_empty(self) -> bool:
        if (
            not self.own_frequencies
            or self.all_structural
            or self.filter.suspects
            or self.result.counts[rules.FREQUENCY]
        ):
            return False
        return all(candidate.frequency is None for candidate in self.result.kept)
