"""Keyword match: BM25 between the note's words and four separate documents for each gene."""

from __future__ import annotations

import collections
import functools
import itertools
from collections.abc import Iterable

import numpy as np

from avp.knowledge import Knowledge, sparse
from avp.knowledge.sparse import SparseRows, compile_rows
from avp.knowledge.store import Arrays, Lookup, Ragged
from avp.notes import words
from avp.notes.words import stems

SOURCES = ("omim", "orphanet", "definitions", "function")
ADDED_TO = {"clingen": "omim", "orphanet": "orphanet", "refseq": "function", "reactome": "function"}
K1, B, K3 = 1.2, 0.75, 8.0


class KeywordMatch:
    """rank-bm25's index, frozen as a sparse matrix of word by document."""

    def __init__(self, knowledge: Knowledge) -> None:
        arrays = knowledge.compiled("bm25", lambda: _compile(knowledge), __file__, words, sparse)
        self._words, self._weights = Lookup(arrays, "words"), SparseRows(arrays, "weights")
        self._cells = arrays["cells"]  # of each document, in the table of source by gene
        self._genes = len(knowledge.genes)

    def scores(self, keywords: Iterable[str]) -> np.ndarray:
        """One row a source, one column a gene."""
        counts = collections.Counter(stems(" ".join(keywords)))
        known = [(row, count) for word, count in counts.items() if (row := self._words.get(word)) is not None]
        rows, count = np.array(known, int).reshape(-1, 2).T
        scores = np.zeros(len(SOURCES) * self._genes, np.float32)
        scores[self._cells] = self._weights.total(rows, (K3 + 1) * count / (K3 + count))
        return scores.reshape(len(SOURCES), -1)


def gene_documents(knowledge: Knowledge) -> dict[str, dict[int, list[str]]]:
    """Source -> gene -> stems."""
    from avp.knowledge.added import gene_texts

    ontology, diseases, genes, biology = knowledge.ontology, knowledge.diseases, knowledge.genes, knowledge.biology
    label = functools.cache(lambda term: stems(ontology.labels[term]))
    meaning = functools.cache(lambda term: set(stems(" ".join([ontology.definitions[term], *ontology.synonyms[term]]))))
    function = functools.cache(lambda term: stems(biology.go_labels[term]))
    documents: dict[str, dict[int, list[str]]] = {source: collections.defaultdict(list) for source in SOURCES}
    for gene in np.flatnonzero(genes.coding | (diseases.of_gene.lengths > 0)).tolist():
        findings: set[int] = set()
        for disease in diseases.of_gene[gene].tolist():
            terms = diseases.terms[disease].tolist()
            findings.update(terms)
            document = documents["orphanet" if diseases.ids[disease].startswith("ORPHA") else "omim"][gene]
            document += itertools.chain(stems(diseases.names[disease]), *map(label, terms))
        if findings:
            documents["definitions"][gene] += itertools.chain(*map(meaning, findings))
        name = stems(f"{genes.symbols[gene]} {genes.names[gene]}")
        documents["function"][gene] += itertools.chain(name, *map(function, biology.go[gene].tolist()))
    for source, texts in gene_texts(knowledge).items():
        for gene, text in texts.items():
            documents[ADDED_TO[source]][gene] += stems(text)
    return documents


def _compile(knowledge: Knowledge) -> Arrays:
    from rank_bm25 import BM25Okapi

    rows: dict[str, int] = collections.defaultdict(itertools.count().__next__)
    parts = []
    cells: list[int] = []
    for number, documents in enumerate(gene_documents(knowledge).values()):
        # Its IDF is the Robertson-Spärck-Jones weight with no document known to be relevant.
        index = BM25Okapi(list(documents.values()), k1=K1, b=B, epsilon=0)
        word = np.fromiter(map(rows.__getitem__, itertools.chain(*index.doc_freqs)), np.int32)
        count = np.fromiter(itertools.chain(*map(dict.values, index.doc_freqs)), np.float32)
        document = np.repeat(np.arange(len(documents)), list(map(len, index.doc_freqs)))
        saturation = K1 * (1 - B + B * np.array(index.doc_len) / index.avgdl)[document]
        weight = np.array([index.idf.get(name, 0) for name in rows])[word] * count * (K1 + 1) / (count + saturation)
        parts.append((word[weight > 0], document[weight > 0] + len(cells), weight[weight > 0].astype(np.float32)))
        cells += [number * len(knowledge.genes) + gene for gene in documents]
    word, document, weight = map(np.concatenate, zip(*parts, strict=True))
    order = Ragged.grouped(word, np.arange(len(word)), len(rows))
    return {
        **Lookup.stored("words", rows),
        "cells": np.array(cells),
        **compile_rows("weights", Ragged(order.starts, document[order.values]), weight[order.values], len(cells)),
    }
