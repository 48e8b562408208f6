"""Genes: names, constraint, and where their exons lie."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from avp.knowledge.store import Arrays, Lookup, Ragged, bundled_columns, pack, unpack
from avp.records.case import Build

CONSTRAINT = (
    "loeuf",
    "pli",
    "prec",
    "mis_z",
    "oe_lof",
    "oe_mis",
    "obs_lof",
    "exp_lof",
    "obs_mis",
    "exp_mis",
    "obs_syn",
)
CHROMOSOMES = ("", *map(str, range(1, 23)), "X", "Y", "M")
BUILDS: tuple[Build, ...] = ("GRCh37", "GRCh38")


class Transcript(NamedTuple):
    """Coordinates are 0-based and half-open; exons are rows of start and end, in the genome's order."""

    name: str
    chrom: str
    forward: bool
    cds_start: int
    cds_end: int  # equal to cds_start in a non-coding transcript
    exons: np.ndarray


class GeneModels:
    """One transcript a gene on one build. The arrays are by gene; `end` is 0 for a gene without a model."""

    def __init__(self, arrays: Arrays, build: Build) -> None:
        self._names = arrays[f"{build}_names"]
        self.chrom_code, self.forward, self.cds_start, self.cds_end, self.start, self.end = arrays[f"{build}_places"]
        self.bounds = Ragged.load(arrays, f"{build}_bounds")  # start, end, start, end...

    @cached_property
    def names(self) -> list[str]:
        return unpack(self._names)

    def transcript(self, gene: int) -> Transcript | None:
        if not self.end[gene]:
            return None
        cds = int(self.cds_start[gene]), int(self.cds_end[gene])
        chrom = CHROMOSOMES[self.chrom_code[gene]]
        return Transcript(self.names[gene], chrom, bool(self.forward[gene]), *cds, self.bounds[gene].reshape(-1, 2))

    def overlapping(self, chrom: str, start: int, end: int) -> np.ndarray:
        """The genes whose transcript overlaps the 0-based, half-open span."""
        code = CHROMOSOMES.index(chrom) if chrom in CHROMOSOMES else -1
        return np.flatnonzero((self.chrom_code == code) & (self.start < end) & (self.end > start))


class Genes:
    """Every HGNC gene, numbered. Constraint is gnomAD's, and NaN where it has none."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays
        self.symbols = unpack(arrays["symbols"])
        self.index = dict(zip(self.symbols, range(len(self.symbols)), strict=True))
        self.coding, self.rna = arrays["coding"], arrays["rna"]
        self.chrom_code, self.coding_length = arrays["chrom_code"], arrays["coding_length"]
        self.loeuf, self.pli, self.prec, self.mis_z, self.oe_lof, self.oe_mis = arrays["constraint"][:6]
        self.obs_lof, self.exp_lof, self.obs_mis, self.exp_mis, self.obs_syn = arrays["constraint"][6:]
        self._by_other, self._by_id = Lookup(arrays, "other_symbols"), Lookup(arrays, "ids")
        self._models = {build: GeneModels(arrays, build) for build in BUILDS}

    def __len__(self) -> int:
        return len(self.symbols)

    def find(self, name: str) -> int | None:
        """The gene with this symbol, unambiguous previous symbol or alias, or HGNC or Ensembl id, in any case."""
        if name in self.index:
            return self.index[name]
        name = name.strip().upper()
        if name in self.index:
            return self.index[name]
        return (
            self._by_id.get(name.partition(".")[0]) if name.startswith(("ENSG0", "HGNC:")) else self._by_other.get(name)
        )

    def current(self, name: str) -> str:
        """Today's symbol, or the name itself if HGNC doesn't know it."""
        return name if (gene := self.find(name)) is None else self.symbols[gene]

    def models(self, build: Build) -> GeneModels:
        return self._models[build]

    @cached_property
    def by_entrez(self) -> dict[str, int]:
        return dict(zip(unpack(self._arrays["entrez"]), self._arrays["entrez_genes"].tolist(), strict=True))

    @cached_property
    def names(self) -> list[str]:
        return unpack(self._arrays["names"])

    @cached_property
    def ensembl_ids(self) -> list[str]:
        return unpack(self._arrays["ensembl_ids"])

    @cached_property
    def chrom(self) -> list[str]:
        return [CHROMOSOMES[code] for code in self.chrom_code.tolist()]

    @cached_property
    def mane_transcripts(self) -> frozenset[str]:
        """MANE Select and Plus Clinical, by Ensembl and RefSeq id without the version."""
        return frozenset(unpack(self._arrays["mane"]))


def compile_genes() -> Arrays:
    table = bundled_columns("genes")
    symbols = table["symbol"]
    index = {symbol: gene for gene, symbol in enumerate(symbols)}
    others = _unambiguous(table["alias_symbol"]) | _unambiguous(table["prev_symbol"])
    others |= {symbol.upper(): gene for symbol, gene in index.items() if symbol != symbol.upper()}
    others |= {symbol[3:]: gene for symbol, gene in index.items() if symbol.startswith(("MT-ND", "MT-ATP"))}
    arrays = {
        "symbols": pack(symbols),
        "names": pack(table["name"]),
        "ensembl_ids": pack(table["ensembl_gene_id"]),
        "mane": pack(name.partition(".")[0] for cell in table["mane"] if cell for name in cell.split("|")),
        "coding": np.array(table["locus_group"]) == "protein-coding gene",
        "rna": np.array(table["locus_group"]) == "non-coding RNA",
        "constraint": np.array([[float(cell or "nan") for cell in table[name]] for name in CONSTRAINT], np.float32),
        **_compile_models(index),
    }
    ids = _unambiguous(table["hgnc_id"]) | _unambiguous(table["ensembl_gene_id"])
    entrez = _unambiguous(table["entrez_id"])
    arrays |= {"entrez": pack(entrez), "entrez_genes": np.array(list(entrez.values()), np.int32)}
    return arrays | Lookup.stored("other_symbols", others) | Lookup.stored("ids", ids)


def _unambiguous(cells: tuple[str, ...]) -> dict[str, int]:
    owners: dict[str, int] = {}
    for gene, cell in enumerate(cells):
        for name in cell.upper().split("|") if cell else ():
            if owners.setdefault(name, gene) != gene:
                owners[name] = -1
    return {name: gene for name, gene in owners.items() if gene >= 0}


def _compile_models(index: dict[str, int]) -> dict[str, np.ndarray]:
    rows = list(zip(*bundled_columns("models").values(), strict=True))
    chrom_code = np.array([CHROMOSOMES.index("M") * symbol.startswith("MT-") for symbol in index], np.int8)
    coding_length = np.zeros(len(index), np.int32)
    arrays: dict[str, np.ndarray] = {"chrom_code": chrom_code, "coding_length": coding_length}
    for build in BUILDS:
        names, places = [""] * len(index), np.zeros((len(index), 6), np.int32)
        bounds: list[list[int]] = [[]] * len(index)
        for _, symbol, transcript, chrom, strand, cds_start, cds_end, steps in (r for r in rows if r[0] == build):
            gene, edge = index[symbol], 0
            names[gene], bounds[gene] = transcript, [edge := edge + int(step) for step in steps.split(",")]
            places[gene] = CHROMOSOMES.index(chrom), strand == "+", int(cds_start), int(cds_end), bounds[gene][0], edge
        ragged = Ragged.of(bounds)
        coding = np.diff(ragged.values.clip(*places[ragged.rows, 2:4].T).reshape(-1, 2)).ravel()
        modelled = places[:, 5] > 0
        chrom_code[modelled] = places[modelled, 0]
        coding_length[modelled] = np.bincount(ragged.rows[::2], coding, len(index))[modelled]
        arrays |= {f"{build}_names": pack(names), f"{build}_places": places.T, **ragged.stored(f"{build}_bounds")}
    return arrays
