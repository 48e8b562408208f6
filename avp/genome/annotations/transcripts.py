"""Which transcript's entry speaks for each gene of an allele."""

from __future__ import annotations

from functools import cache, partial

import numpy as np

from avp.genome import consequences as so
from avp.genome.annotations.entry_table import EntryTable
from avp.genome.annotations.field_maps import Layout
from avp.genome.vcf.texts import Texts
from avp.genome.vcf.values import MISSING
from avp.knowledge.genes import Genes

KINDS = (so.ALTERING, so.SPLICE_REGION | {"coding_sequence_variant", so.UNKNOWN}, so.SILENT | so.UNTRANSLATED)
KIND = {term: next((i for i, kind in enumerate(KINDS) if term in kind), len(KINDS)) for term in so.SEVERITY}
CODING = KINDS[0] | KINDS[1] | so.SILENT
CODING_BIOTYPES = frozenset({"", "protein_coding", "Coding", "mRNA"})
NO = frozenset({"", ".", "-", "0", "NO", "no", "false", "False"})

# By severity.
_TERM, _KIND = np.array(list(so.SEVERITY), object), np.array(list(KIND.values()))
_CODING, _INTERGENIC, _OUTSIDE = (
    np.array([term in kind for term in so.SEVERITY])
    for kind in (CODING, so.INTERGENIC, so.FLANKING | {"coding_transcript_variant"})
)


class GeneEntries:
    """A table's entries by allele and gene, in the order of each gene's first. The arrays have an item for each."""

    def __init__(self, table: EntryTable, layout: Layout, genes: Genes) -> None:
        self._table, self._described, self._genes = table, layout.described, genes
        severity = table.consequences.map(lambda text: so.SEVERITY.get(so.worst(text), -1), int)
        rows = np.flatnonzero(severity >= 0)
        severity = severity[rows]
        symbols, numbers = self._symbols(rows, _INTERGENIC[severity])
        pairs = (table.allele[rows] << 32) + numbers  # one number for an allele and a gene
        _, first, group, sizes = np.unique(pairs, return_index=True, return_inverse=True, return_counts=True)
        mane, canonical = self._standing(rows, sizes[group] > 1)
        non_coding = ~canonical & ~self._column("biotype", rows).among(CODING_BIOTYPES)

        # The MANE or canonical transcript speaks for a gene, unless a coding one fares worse in kind.
        preference = _OUTSIDE[severity], non_coding, _KIND[severity], ~mane, ~canonical, severity
        order = np.lexsort((*reversed(preference), first[group]))
        self._rows, self._starts = rows[order], run_starts(group[order])  # each gene's together, the best first
        best = order[self._starts]
        self.best_rows = rows[best]
        self.allele, self.symbol, self.term = table.allele[self.best_rows], symbols[best], _TERM[severity[best]]
        self.nameless = numbers[best] == -1
        self.coding = np.logical_or.reduceat(_CODING[severity][order], self._starts)
        has_canonical = np.logical_or.reduceat(canonical[order], self._starts)
        self.canonical = canonical[best] | ~(has_canonical | says_canonical(layout))

    def best(self, name: str) -> Texts:
        """A described column of the entry that speaks for each gene."""
        return self._column(name, self.best_rows)

    def first_given(self, cell: int) -> Texts:
        """Each gene's value from its best entry that has one: a score may be on some transcripts only."""
        return first_given(self._table.column(cell).at(self._rows), self._starts)

    def transcripts(self, gene: int) -> list[str]:
        start, end = np.append(self._starts[gene : gene + 2], len(self._rows))[:2]
        return self._column("transcript", self._rows[start:end]).strings()

    def _column(self, name: str, rows: np.ndarray) -> Texts:
        cell = self._described.get(name)
        return Texts.blank(len(rows)) if cell is None else self._table.column(cell).at(rows)

    def _standing(self, rows: np.ndarray, rivalled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The MANE transcripts, and those that are MANE or canonical."""
        mane, canonical = (~self._column(name, rows).among(NO) for name in ("mane", "canonical"))
        asked = ~mane & (rivalled | ~canonical)  # where it makes a difference
        mane[asked] = self._column("transcript", rows[asked]).map(partial(is_mane, self._genes), bool)
        return mane, canonical | mane

    def _symbols(self, rows: np.ndarray, intergenic: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Today's symbols, or the file's names for genes that HGNC lacks, and a number for each: -1 for no name."""
        written, known = self._column("gene", rows), self._genes.index
        symbols, numbers = written.map(str), written.map(lambda symbol: known.get(symbol, -1), int)
        if (unknown := (numbers < 0) & ~intergenic).any():
            names = (self._column(name, rows[unknown]).strings() for name in ("gene", "gene_id", "transcript"))
            symbols[unknown] = found = list(map(cache(self._symbol), *names))
            others = {name: -number for number, name in enumerate(dict.fromkeys(["", *found]), 1)}
            numbers[unknown] = [known.get(name, others[name]) for name in found]
        symbols[intergenic], numbers[intergenic] = "", -1
        return symbols, numbers

    def _symbol(self, symbol: str, gene_id: str, transcript: str) -> str:
        for name in (gene_id if gene_id.startswith(("ENSG", "HGNC:")) else "", symbol, gene_id):
            if name not in MISSING and (gene := self._genes.find(name)) is not None:
                return self._genes.symbols[gene]
        return next((name for name in (symbol, gene_id, transcript) if name not in MISSING), "")


def is_mane(genes: Genes, transcript: str) -> bool:
    return transcript.partition(".")[0] in genes.mane_transcripts


def says_canonical(layout: Layout) -> bool:
    return "canonical" in layout.described or "mane" in layout.described


def run_starts(numbers: np.ndarray) -> np.ndarray:
    """The places where a number, from 0 up, differs from the one before."""
    return np.flatnonzero(numbers != np.append(-1, numbers[:-1]))


def first_given(texts: Texts, starts: np.ndarray) -> Texts:
    """For each run of texts, from one start to the next, the first that isn't missing, or else the first."""
    if len(starts) == len(texts):
        return texts
    given = np.append(np.flatnonzero(~texts.among(MISSING)), len(texts))
    first = given[np.searchsorted(given, starts)]
    return texts.at(np.where(first < np.append(starts[1:], len(texts)), first, starts))
