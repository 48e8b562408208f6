"""Diseases: their findings, inheritance and genes."""

from __future__ import annotations

import enum
from functools import cached_property

import numpy as np

from avp.knowledge.genes import Genes
from avp.knowledge.hidden import Hidden, without_papers
from avp.knowledge.modes import modes_by_term, modes_of_links
from avp.knowledge.ontology import Ontology
from avp.knowledge.store import Arrays, Ragged, unpack

UNSTATED_FREQUENCY = 0.5
ONSET = "HP:0003674"


class Role(enum.IntEnum):
    CAUSAL = 0  # a germline or mosaic small variant in the gene can cause the disease
    SUSCEPTIBILITY = 1  # a risk factor or a modifier
    SOMATIC = 2  # mutated in the tumour
    BYSTANDER = 3  # lies in the region of a chromosomal syndrome


class Diseases:
    """Every annotated entry, numbered. A hidden disease keeps its number but has no findings and no genes.

    A link is a gene with a disease that its small variants can cause. Links are numbered in the order of `of_gene`.
    """

    def __init__(self, annotations: Arrays, links: Arrays, arrays: Arrays) -> None:
        self._annotations, self._mondo, self._titles = annotations, links["mondo"], links["titles"]
        self.group = links["group"]  # the entry that stands for the same disease: OMIM's, if there is one
        self.chromosomal = links["chromosomal"]  # a syndrome of a deletion, a duplication or a disomy
        self.ids = unpack(annotations["ids"])
        self.terms = Ragged.load(arrays, "terms")  # phenotypic abnormalities that occur in the disease
        self.frequencies = Ragged(self.terms.starts, arrays["frequencies"])
        self.stated = Ragged(self.terms.starts, arrays["stated"])  # False where the frequency is only assumed
        self.patients = Ragged(self.terms.starts, arrays["patients"])  # counted for the frequency; 0 for a class
        self.absent = Ragged.load(arrays, "absent")
        self.onsets = Ragged.load(arrays, "onsets")
        self.modifiers = Ragged.load(arrays, "modifiers")  # every term but findings: inheritance, penetrance, onset
        self.modes = arrays["modes"]
        self.genes = Ragged.load(arrays, "genes")
        self.of_gene = Ragged.load(arrays, "of_gene")
        self.associated = Ragged.load(arrays, "associated")  # genes of any role, the causal ones first
        self.roles = Ragged(self.associated.starts, arrays["roles"])
        self.link_shown = arrays["link_shown"]  # the same gene's link to OMIM's entry for the disease, or itself
        self.link_modes = arrays["link_modes"]
        self.gene_modes = arrays["gene_modes"]
        self.information = arrays["information"]  # -ln of the share of diseases with the term or one below it

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def names(self) -> list[str]:
        """As HPO has them, for matching."""
        return unpack(self._annotations["names"])

    @cached_property
    def titles(self) -> list[str]:
        """The names to show."""
        return unpack(self._titles)

    @cached_property
    def mondo(self) -> list[str]:
        """Empty for an entry that MONDO doesn't have."""
        return unpack(self._mondo)

    @cached_property
    def papers(self) -> frozenset[str]:
        """Those that the annotations cite."""
        return frozenset(unpack(self._annotations["papers"]))

    @cached_property
    def index(self) -> dict[str, int]:
        return {disease_id: disease for disease, disease_id in enumerate(self.ids)}


def compile_diseases(annotations: Arrays, links: Arrays, ontology: Ontology, genes: Genes, hidden: Hidden) -> Arrays:
    ids = unpack(annotations["ids"])
    disease, term, frequency = annotations["disease"], annotations["term"], annotations["frequency"]
    shown = np.array([name not in hidden.diseases for name in ids])[disease]
    finding = shown & ontology.is_phenotype[term]
    left, counts = without_papers(annotations, ontology, hidden)
    arrays = _pool({**annotations, **counts}, finding & left, len(ids), len(ontology))

    # A disease that only the hidden papers describe is not known at all.
    described = np.isin(np.arange(len(ids)), disease[ontology.is_phenotype[term]])
    exists = np.isin(np.arange(len(ids)), disease[shown]) & ((np.diff(arrays["terms_starts"]) > 0) | ~described)
    stated = exists[disease] & (frequency != 0)
    modes = np.zeros(len(ids), np.uint8)
    np.bitwise_or.at(modes, disease[stated], modes_by_term(ontology)[term[stated]])
    modes = np.where(modes, modes, modes[links["group"]]) * exists
    kept = [
        exists[d] and genes.symbols[g] not in hidden.genes and (genes.symbols[g], ids[d]) not in hidden.links
        for d, g in annotations["links"].tolist()
    ]
    pairs = dict(zip(("disease", "gene"), annotations["links"][kept].T, strict=True))
    pairs |= {name: links[name][kept] for name in ("role", "twin", "established", "curated_modes")}
    modifier = stated & ~ontology.is_phenotype[term]
    onset = stated & np.isin(term, ontology.descendants[ontology.index[ONSET]] if ONSET in ontology.index else [])
    return {
        **arrays,
        "modes": modes,
        "information": _information(Ragged.load(arrays, "terms"), ontology),
        **Ragged.grouped(disease[onset], term[onset], len(ids)).stored("onsets"),
        **Ragged.grouped(disease[modifier], term[modifier], len(ids)).stored("modifiers"),
        **_gene_links(pairs, modes, unpack(annotations["names"]), len(genes)),
    }


def _gene_links(pairs: Arrays, modes: np.ndarray, names: list[str], genes: int) -> dict[str, np.ndarray]:
    """From gene-disease pairs of any role, in the order of their diseases."""
    by_role = np.lexsort((~pairs["established"], pairs["role"], pairs["disease"]))
    causal = np.flatnonzero(pairs["role"] == Role.CAUSAL)
    links = causal[np.argsort(pairs["gene"][causal], kind="stable")]
    disease, gene, itself = pairs["disease"][links], pairs["gene"][links], np.arange(len(links))
    link_of = {pair: link for link, pair in enumerate(zip(gene.tolist(), disease.tolist(), strict=True))}
    twins = zip(gene.tolist(), pairs["twin"][links].tolist(), strict=True)
    twin = np.array([link_of.get(pair, link) for link, pair in enumerate(twins)], np.int32)  # it may be hidden
    link_modes = modes_of_links(modes[disease], [names[d] for d in disease], pairs["curated_modes"][links], twin)
    shown = np.where((link_modes & link_modes[twin] > 0) | (link_modes[twin] == 0), twin, itself)
    gene_modes = np.zeros(genes, np.uint8)
    np.bitwise_or.at(gene_modes, gene, link_modes)
    return {
        **Ragged.grouped(pairs["disease"][causal], pairs["gene"][causal], len(modes)).stored("genes"),
        **Ragged.grouped(gene, disease, genes).stored("of_gene"),
        **Ragged.grouped(pairs["disease"][by_role], pairs["gene"][by_role], len(modes)).stored("associated"),
        "roles": pairs["role"][by_role],
        "link_shown": shown[shown],  # a twin may have one of its own
        "link_modes": np.where(link_modes, link_modes, gene_modes[gene]),
        "gene_modes": gene_modes,
    }


def _pool(annotations: Arrays, chosen: np.ndarray, diseases: int, terms: int) -> dict[str, np.ndarray]:
    """One frequency for each disease and finding, from all the rows that give one."""
    frequency, patients = annotations["frequency"][chosen], annotations["patients"][chosen]
    pairs, pair = np.unique(
        annotations["disease"][chosen].astype(np.int64) * terms + annotations["term"][chosen], return_inverse=True
    )
    weight = np.where(np.isnan(frequency), 0, np.maximum(patients, 1))
    total = np.bincount(pair, weight)
    pooled = np.bincount(pair, weight * np.nan_to_num(frequency)) / np.maximum(total, 1)
    stated = (total > 0) & ((pooled > 0) | (np.bincount(pair, np.isnan(frequency)) == 0))
    pooled[~stated] = UNSTATED_FREQUENCY
    disease, term, occurs = pairs // terms, (pairs % terms).astype(np.int32), pooled > 0
    return {
        **Ragged.grouped(disease[occurs], term[occurs], diseases).stored("terms"),
        **Ragged.grouped(disease[~occurs], term[~occurs], diseases).stored("absent"),
        "frequencies": pooled[occurs].astype(np.float32),
        "stated": stated[occurs],
        "patients": np.bincount(pair, patients)[occurs].astype(np.float32),
    }


def _information(terms: Ragged, ontology: Ontology) -> np.ndarray:
    owner, place = ontology.ancestors.places(terms.values)
    pairs = np.sort(terms.rows[owner].astype(np.int64) * len(ontology) + ontology.ancestors.values[place])
    counts = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % len(ontology), minlength=len(ontology))
    return -np.log((counts + 1) / (counts.max() + 1)).astype(np.float32)
