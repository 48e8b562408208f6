"""What is known of a gene apart from human disease: function, paralogs, expression and mouse phenotypes."""

from __future__ import annotations

from functools import cache, cached_property

import numpy as np

from avp.knowledge.genes import Genes
from avp.knowledge.store import Arrays, Ragged, bundled_columns, pack, unpack


class Biology:
    """Rows are genes, but for `go_parents`."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays
        self.go = Ragged.load(arrays, "go")
        self.go_parents = Ragged.load(arrays, "go_parents")  # is-a and part-of
        self.paralogs = Ragged.load(arrays, "paralogs")
        self.mouse = Ragged.load(arrays, "mouse")  # positions in mouse_ids, the top-level MP terms
        self.mouse_ids = unpack(arrays["mouse_ids"])
        self.tissues = unpack(arrays["tissues"])
        self.expression = arrays["expression"]  # log2(TPM + 1) by tissue; NaN where not measured

    @cached_property
    def go_labels(self) -> list[str]:
        return unpack(self._arrays["go_labels"])


def compile_biology(genes: Genes) -> Arrays:
    terms, table = bundled_columns("go_terms"), bundled_columns("biology")
    go_index = {go_id: number for number, go_id in enumerate(terms["go_id"])}
    mouse_ids = sorted({name for cell in table["mouse"] if cell for name in cell.split("|")})
    rows = np.array([genes.index[symbol] for symbol in table["symbol"]])

    def lists(cells: tuple[str, ...], index: dict[str, int]) -> Ragged:
        return Ragged.of([[index[name] for name in cell.split("|") if name in index] for cell in cells])

    tissues = list(table)[4:]
    expression = np.full((len(genes), len(tissues)), np.nan, np.float16)
    number = cache(lambda cell: float(cell or "nan"))  # a million cells hold a few hundred values
    expression[rows] = np.array([[*map(number, table[tissue])] for tissue in tissues]).T
    arrays = {
        "go_labels": pack(terms["term"]),
        "mouse_ids": pack(mouse_ids),
        "tissues": pack(tissues),
        "expression": expression,
        **lists(terms["parent"], go_index).stored("go_parents"),
    }
    mouse_index = {name: number for number, name in enumerate(mouse_ids)}
    for name, index in (("go", go_index), ("mouse", mouse_index), ("paralogs", genes.index)):
        listed = lists(table[name], index)
        arrays |= Ragged.grouped(rows[listed.rows], listed.values, len(genes)).stored(name)
    return arrays
