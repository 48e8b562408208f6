"""A record's annotation entries for one allele, as rows of columns: one row a transcript."""

from __future__ import annotations

import itertools
import re

from avp.genome.annotations.field_maps import Layout
from avp.genome.annotations.split_alleles import AlleleEntries, Rows
from avp.genome.vcf.records import Record
from avp.genome.vcf.values import MISSING

SHARED_CONSEQUENCE = "consequence shared with a nearby variant"
ANNOTATED_NEARBY = "annotated together with a nearby variant"
MISFIT = "annotation doesn't fit the header's columns, so its values were left out"
REFERENCE_MINOR_KEY = "RefMinor"
REFERENCE_MINOR = "the reference genome has this allele, and REF is the usual one"


class Entries:
    """A row has `width` cells: those up to the last that is read, and an empty one for the columns that are lacking."""

    def __init__(self, layout: Layout) -> None:
        self.key, self.columns = layout.key, layout.columns
        last_key = len(layout.columns) - 1 if layout.map.style == "info" else 0
        self.width = max([last_key, *layout.described.values(), *layout.value_columns]) + 2
        self._allele, self._index = (layout.described.get(name, self.width - 1) for name in ("allele", "allele_index"))
        self._term = layout.described["consequence"]
        self._listed, self._values, self.misfits = layout.listed, layout.value_columns, 0
        self._alleles = AlleleEntries(layout, self.width - 1)
        self._style = layout.map.style

    def read(self, record: Record, allele: int) -> tuple[Rows, tuple[str, ...]]:
        """The rows, and the doubts about them. ANNOVAR's have a reader of their own."""
        return getattr(self, f"_{self._style}")(record, allele)

    def _split(self, text: str) -> Rows:
        if text in MISSING:
            return []
        rows, width = [], self.width
        for entry in text.split(","):
            row = entry.split("|", width - 1)
            if len(row) == width:
                row[-1] = ""
            else:
                row += [""] * (width - len(row))
            rows.append(row)
        return rows

    def _columns(self, record: Record, allele: int) -> tuple[Rows, tuple[str, ...]]:
        rows = self._split(text := record.info.get(self.key, ""))
        if self._listed and text.count("|") != len(rows) * (len(self.columns) - 1):
            return self._of_misfit(rows, record, allele)
        return self._alleles.choose(rows, record, allele)

    def _of_misfit(self, rows: Rows, record: Record, allele: int) -> tuple[Rows, tuple[str, ...]]:
        """A stray | or comma shifts the cells after it, so no frequency or score is taken from such a record."""
        self.misfits += 1
        entries = record.info[self.key].split(",")
        rows = [row for row, entry in zip(rows, entries, strict=True) if "|" in entry]
        for row, column in itertools.product(rows, self._values):
            row[column] = ""
        rows, flags = self._alleles.choose(rows, record, allele)
        return rows, (*flags, MISFIT)

    def _effects(self, record: Record, allele: int) -> tuple[Rows, tuple[str, ...]]:
        text = re.sub(r"(^|,)([^(|,]*)\(", r"\1\2|", record.info.get(self.key, ""))
        rows = self._split(re.sub(r"\)(?=,|$)", "", text))
        for row in rows:
            row[self._term] = row[self._term].partition("[")[0]
            if row[self._allele].isdigit():  # SnpEff 3 numbers the alleles where SnpEff 4 names them
                row[self._allele] = {str(n): alt for n, alt in enumerate(record.alts, 1)}.get(row[self._allele], "")
        return self._alleles.choose(rows, record, allele)

    def _haplotypes(self, record: Record, allele: int) -> tuple[Rows, tuple[str, ...]]:
        """bcftools writes a haplotype's consequence on one of its records, and `@position` on the others."""
        text = record.info.get(self.key, "")
        rows = self._split(text)
        if len(record.alts) > 1:
            change = f"{record.pos}{record.ref}>{record.alts[allele - 1]}"
            rows = [row for row in rows if not row[self._allele] or change in row[self._allele].split("+")]
        if "@" in text:
            return [row for row in rows if not row[0].startswith("@")], (ANNOTATED_NEARBY,)
        shared = text.count("+") > text.count("|+|") and all("+" in (row[self._allele] or "+") for row in rows)
        return rows, (SHARED_CONSEQUENCE,) if shared and any(row[self._allele] for row in rows) else ()

    def _info(self, record: Record, allele: int) -> tuple[Rows, tuple[str, ...]]:
        """One list a key: an item for each transcript, or for each allele, or one for all."""
        lists = [record.info.get(key, "").split(",") for key in self.columns]
        count = len(lists[self._term])
        rows = [
            ["" if (cell := items[i if len(items) == count else 0]) in MISSING else cell for items in lists] + [""]
            for i in range(count)
        ]
        if count == len(record.alts) and not rows[0][self._allele] and not rows[0][self._index]:
            return [rows[allele - 1]], ()
        return self._alleles.choose(rows, record, allele)
