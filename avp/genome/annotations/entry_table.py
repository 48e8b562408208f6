"""Many alleles' annotation entries as one table, with a row for each transcript."""

from __future__ import annotations

import numpy as np

from avp.genome.annotations.annovar import annovar_entries
from avp.genome.annotations.entries import Entries
from avp.genome.annotations.field_maps import Layout
from avp.genome.vcf.alleles import Alleles
from avp.genome.vcf.spans import ranges
from avp.genome.vcf.texts import Texts
from avp.genome.vcf.values import MISSING


class EntryTable:
    """Most records' entries are plainly those of their one allele, and stay where they are in the file's bytes.

    `entries` reads the others one by one. `allele` gives each row's, and `flags` the doubts about some alleles.
    """

    def __init__(self, entries: Entries, layout: Layout, alleles: Alleles) -> None:
        self._layout, self._records, self._columns = layout, alleles.records, dict[int, Texts]()
        self._written = alleles.records.lines.entries(layout.key)
        heads = self._written.heads
        annotation = alleles.last_of(self._written.line[heads])
        first, counts = (np.append(each, 0)[annotation] for each in (heads, self._written.counts))  # 0 without one
        self._read: list[list[str]] = []
        self.flags: dict[int, tuple[str, ...]] = {}
        unclear = self._unclear(alleles, annotation, first)
        places = np.flatnonzero(unclear).tolist()
        if layout.map.style == "annovar":
            read = annovar_entries(alleles, layout.key)
        else:
            read = (entries.read(alleles.parsed(place), alleles.number.item(place)) for place in places)
        for place, (rows, flags) in zip(places, read, strict=True):
            self._read += rows
            counts[place] = len(rows)
            if flags:
                self.flags[place] = flags
        self.allele = np.repeat(np.arange(len(alleles)), counts)
        self._read_rows = np.flatnonzero(unclear[self.allele])
        self._source = ranges(first, counts)
        self._source[self._read_rows] = -1
        self.consequences = self.column(layout.described["consequence"])

    def column(self, cell: int) -> Texts:
        if cell not in self._columns:
            read = [row[cell] for row in self._read]
            self._columns[cell] = self._as_written(cell).at(self._source).replaced(self._read_rows, read)
        return self._columns[cell]

    def _as_written(self, cell: int) -> Texts:
        return self._records.texts(self._written.column(cell))

    def _unclear(self, alleles: Alleles, annotation: np.ndarray, first: np.ndarray) -> np.ndarray:
        """The alleles whose entries may be missing, misfit or another allele's."""
        layout, written = self._layout, self._written
        if layout.map.style not in ("columns", "haplotypes") or not len(written.line):
            return np.ones(len(alleles), bool)
        texts = alleles.values(layout.key)
        unclear = alleles.among_several | (texts.lengths <= max(map(len, MISSING)))
        if layout.map.style == "haplotypes":  # @ points to another record, and + joins several
            return unclear | (texts.count(b"@") > 0) | (texts.count(b"+") > texts.count(b"|+|"))
        odd = written.widths() != len(layout.columns) if layout.listed else np.zeros(len(written.line), bool)
        for name in layout.described.keys() & {"allele", "allele_index"}:
            names = self._as_written(layout.described[name]).map(str)
            odd |= names != names[written.head]
            if name == "allele":
                unclear |= (alleles.shift == 0) & (names[first] != alleles.alt)
        return unclear | np.logical_or.reduceat(odd, written.heads)[annotation]
