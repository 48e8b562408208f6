"""HPO's disease annotations and gene links, row by row, as its files give them."""

from __future__ import annotations

import collections
import functools
import itertools
import operator
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from avp.files import open_text
from avp.knowledge.genes import Genes
from avp.knowledge.ontology import Ontology
from avp.knowledge.store import Arrays, Ragged, pack
from avp.records.errors import InputError

FREQUENCY_CLASSES = {
    "HP:0040280": 1.0,  # obligate
    "HP:0040281": 0.9,  # very frequent
    "HP:0040282": 0.55,  # frequent
    "HP:0040283": 0.17,  # occasional
    "HP:0040284": 0.025,  # very rare
    "HP:0040285": 0.0,  # excluded
}


def compile_annotations(folder: Path, ontology: Ontology, genes: Genes) -> Arrays:
    diseases: dict[str, int] = collections.defaultdict(itertools.count().__next__)
    papers: dict[str, int] = collections.defaultdict(itertools.count().__next__)
    names, rows, cited = {}, [], []
    path = folder / "phenotype.hpoa"
    columns = "database_id", "disease_name", "qualifier", "hpo_id", "reference", "frequency"
    for disease_id, name, qualifier, hpo_id, references, frequency in _rows(path, columns):
        if (term := ontology.resolve(hpo_id)) is not None:
            names[disease_id] = name
            try:
                share, patients = (0.0, 0) if qualifier == "NOT" else parse_frequency(frequency)
            except ValueError:
                raise InputError(f"{path}: {disease_id} has the frequency {frequency!r}. Get the file again.") from None
            rows.append((diseases[disease_id], term, share, patients))
            cited.append([papers[paper] for paper in references.split(";") if paper.startswith("PMID")])
    links = set()
    for entrez, symbol, disease_id in set(
        _rows(folder / "genes_to_phenotype.txt", ("ncbi_gene_id", "gene_symbol", "disease_id"))
    ):
        gene = genes.by_entrez[entrez] if entrez in genes.by_entrez else genes.find(symbol)
        if gene is not None and disease_id in diseases:
            links.add((diseases[disease_id], gene))
    if not rows or not links:
        raise InputError(f"{folder}: HPO's annotation files link no gene to a disease. Get them again.")
    table = np.array(rows).T
    return {
        "ids": pack(diseases),
        "names": pack(names[disease_id] for disease_id in diseases),
        "papers": pack(papers),
        "disease": table[0].astype(np.int32),
        "term": table[1].astype(np.int32),
        "frequency": table[2].astype(np.float32),
        "patients": table[3].astype(np.float32),
        "links": np.array(sorted(links), np.int32),
        **Ragged.of(cited).stored("cited"),
    }


@functools.cache
def parse_frequency(text: str) -> tuple[float, int]:
    """The share of patients with the finding (NaN if not stated), and how many were counted (0 if not stated)."""
    if not text:
        return np.nan, 0
    if text in FREQUENCY_CLASSES:
        return FREQUENCY_CLASSES[text], 0
    if text.endswith("%"):
        return float(text[:-1]) / 100, 0
    have, counted = map(int, text.split("/"))
    return (min(1, have / counted), counted) if counted else (np.nan, 0)


def _rows(path: Path, columns: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    with open_text(path) as stream:
        rows = (line.rstrip("\n").split("\t") for line in stream if line[0] not in "#\n")
        header = next(rows, [])
        if missing := [name for name in columns if name not in header]:
            raise InputError(f"{path}: no column {missing[0]}. Give the file as HPO publishes it.")
        try:
            yield from map(operator.itemgetter(*map(header.index, columns)), rows)
        except IndexError:
            raise InputError(f"{path}: a row is cut short. Get the file again.") from None
