"""A block's annotations as arrays over its lines, by the names of the field map."""

from __future__ import annotations

from collections.abc import Callable, Container
from functools import cached_property

import numpy as np

from avp.genome.annotations.allele_values import FOUNDER_RANGE
from avp.genome.annotations.annovar import ANNOVAR_LIST, runs_in
from avp.genome.annotations.field_maps import FREQUENCIES, Layout, Source
from avp.genome.vcf.bars import BAR
from avp.genome.vcf.spans import ALT, NO_SPANS, REF, Lines, Spans
from avp.genome.vcf.values import failed_filters


class BlockFields:
    """`annotated` lines have consequences. On `doubtful` ones, only the parser can tell which allele's they are."""

    def __init__(self, lines: Lines, layout: Layout) -> None:
        self.lines, self.layout = lines, layout
        self._in_columns = layout.map.style in ("columns", "haplotypes")
        self.entries = lines.entries(layout.key)
        keyed = self._keyed = self.entries.line.take(self.entries.heads)
        self.annotated = lines.having(keyed)
        self.doubtful = _repeated(lines, keyed)
        if layout.listed:
            self.doubtful[self.entries.line[self.entries.widths() != len(layout.columns)]] = True
        if "allele_index" in layout.described and layout.map.style == "columns":
            self.doubtful |= self._differing(self.entries.column(layout.described["allele_index"]))
        if "allele" in layout.described and layout.map.style != "haplotypes":
            self.doubtful |= self._of_other_alleles(layout.described["allele"])
        if layout.map.style == "annovar":  # its consequences come from several keys, and need a gene
            self.annotated &= lines.having(lines.filled(lines.values(layout.key.replace("Func", "Gene"))).line)

    @cached_property
    def second(self) -> BlockFields | None:
        return BlockFields(self.lines, self.layout.second) if self.layout.second else None

    @cached_property
    def _annovar_runs(self) -> tuple[Spans, np.ndarray]:
        return runs_in(self.lines)

    def _differing(self, column: Spans) -> np.ndarray:
        """The lines whose entries may not all agree on a column."""
        line = column.line[1:]
        later = line == column.line[:-1]
        return self.lines.having(line[later & self.lines.changes(column)[1:]] if later.any() else line[later])

    def _of_other_alleles(self, column: int) -> np.ndarray:
        """The lines whose entries name several alleles, or another base than a single-base variant's."""
        lines = self.lines
        if self.layout.map.style == "effects":
            return self.annotated
        ref, alt = lines.column(REF), lines.column(ALT)
        base = lines.bytes.take(alt.start)
        if self._in_columns:
            start, line = self.entries.starts(column), self.entries.line
            others = (lines.bytes.take(start) != base.take(line)) | (lines.bytes[1:].take(start) != BAR)
            if not len(line := line[others]):  # nearly all entries name just that base
                return lines.having(line)
            spans = self.entries.column(column, self.entries.of(lines.having(line).take(self._keyed)))
            found = self._differing(spans)
        else:
            spans = lines.values(self.layout.columns[column])
            found = lines.any(spans, lambda text: "," in text)
        line, start, end = spans
        single = (ref.end - ref.start == 1) & (alt.end - alt.start == 1)
        differing = (lines.bytes.take(start) != base.take(line)) & (end > start)
        return found | (single & lines.having(line[differing]))

    def _spans(self, source: Source, chosen: np.ndarray) -> Spans:
        if source.column is not None:
            return self.entries.column(source.column, self.entries.of(chosen.take(self._keyed)))
        spans = self.lines.values(source.key)
        return spans.where(chosen.take(spans.line))

    def _filled(self, source: Source, chosen: np.ndarray) -> Spans:
        if not source.column:
            return self.lines.filled(self._spans(source, chosen))
        if 2 * np.count_nonzero(chosen) < len(chosen):
            entries = self.entries.of(chosen.take(self._keyed))
            entries = entries[self.entries.reach(source.column, entries)]
        else:  # choosing most takes longer than asking all
            entries = self.entries.reach(source.column).nonzero()[0]
            entries = entries[chosen.take(self.entries.line.take(entries))]
        return self.lines.filled(self.entries.column(source.column, entries)) if len(entries) else NO_SPANS

    def _sources(self, name: str) -> list[Source]:
        layout = self.layout
        if name not in layout.described:
            return [source for group in layout.values.get(name, ()) for source in group]
        if layout.map.style == "annovar":
            keys = {"consequence": ["Func"], "gene": ["Gene", "AAChange"]}.get(name, [])
            return [Source(layout.key.replace("Func", key)) for key in keys]
        column = layout.described[name]
        return [Source(layout.columns[column], column if self._in_columns else None)]

    def any(self, name: str, chosen: np.ndarray, test: Callable[[str], object]) -> np.ndarray:
        """The chosen lines on which some value of the field passes the test."""
        found = np.zeros(len(chosen), bool)
        for source in self._sources(name) if chosen.any() else ():
            if source.column is not None and not self._in_columns:
                return chosen.copy()
            found |= self.lines.any(self._filled(source, chosen), test)
        return found

    def any_term(self, chosen: np.ndarray, test: Callable[[str], object]) -> np.ndarray:
        if self.layout.map.style == "effects" or not chosen.any():
            return chosen
        if self.layout.map.style == "annovar":
            spans = self._filled(Source(self.layout.key.replace("Func", "AAChange")), chosen)
            return self.lines.having(spans.line) | self.lines.any(
                self._spans(Source(self.layout.key), chosen), lambda text: any(map(test, ANNOVAR_LIST.split(text)))
            )
        spans = self._spans(self._sources("consequence")[0], chosen)
        return self.lines.any(spans, lambda text: any(map(test, text.split(","))))

    def any_gene(self, chosen: np.ndarray, symbols: Container[str], test: Callable[[str], object]) -> np.ndarray:
        """The test sees every name that may stand for a gene. An id can't overrule one of today's `symbols`."""
        if self.layout.map.style == "effects" or not chosen.any():
            return chosen

        def listed(text: str) -> bool:
            names = () if text.isalnum() else ANNOVAR_LIST.split(text)
            return any([test(text), *(test(name.partition(":")[0]) for name in names)])

        if not (self._in_columns and "gene" in self.layout.described):
            return self.any("gene", chosen, listed) | self.any("gene_id", chosen, listed)
        spans = self._spans(self._sources("gene")[0], chosen)
        passes = self.lines.map(spans, lambda text: bool(test(text)) if text in symbols else np.nan, float)
        found, others = (self.lines.having(spans.line[each]) for each in (passes == 1, np.isnan(passes)))
        return found | self.any("gene", others, listed) | self.any("gene_id", others, listed)

    def frequency(self, chosen: np.ndarray) -> np.ndarray:
        """Each line's frequency: -1 where it has none, and infinity where only the parser can tell."""
        result = np.full(self.lines.count, -1.0)
        failed = self._failed_in_population(chosen)
        groups = [(name, group) for name in FREQUENCIES for group in self.layout.values.get(name, ())]
        for name, group in groups:
            for source in group if chosen.any() else ():
                spans, doubtful = self._frequency_spans(source, chosen)
                np.maximum.at(result, spans.line, self.lines.fractions(spans))
                result[doubtful] = np.inf
            if name == "max_frequency":
                result[chosen & (result > FOUNDER_RANGE[0]) & (result <= FOUNDER_RANGE[1])] = np.inf
            chosen = chosen & (result < 0)
        result[failed] = np.inf
        return result

    def _failed_in_population(self, chosen: np.ndarray) -> np.ndarray:
        failed = self.any("frequency_filter", chosen, failed_filters)
        for source in self._sources("frequency_filter"):
            if source.column is None:
                spans = self._spans(source, chosen)
                failed[spans.line[spans.start == spans.end]] = True  # a flag
        return failed

    def _frequency_spans(self, source: Source, chosen: np.ndarray) -> tuple[Spans, np.ndarray]:
        lines = self.lines
        if source.column is not None:
            if not self._in_columns:
                return NO_SPANS, chosen
            spans = lines.filled(self.entries.column(source.column, self.entries.heads[chosen.take(self._keyed)]))
            lacking = chosen & ~lines.having(spans.line)
            if len(self.entries.line) == len(self._keyed) or not lacking.any():
                return spans, NO_SPANS.line
            return spans, self._filled(source, lacking).line
        spans = self._spans(source, chosen)
        if not source.annovar_only:
            return lines.filled(spans), _repeated(lines, spans.line)
        runs, counts = self._annovar_runs
        start, end = np.zeros((2, lines.count), int)
        start[runs.line], end[runs.line] = runs.start, runs.end
        inside = (spans.start > start[spans.line]) & (spans.start < end[spans.line])
        return lines.filled(spans.where(inside)), (counts != 1) & chosen


def _repeated(lines: Lines, line: np.ndarray) -> np.ndarray:
    return lines.having(line[1:][line[1:] == line[:-1]])
