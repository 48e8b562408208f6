"""How often each disease or gene has each finding, and how common a finding is by chance."""

from __future__ import annotations

import numpy as np

from avp.knowledge import Knowledge
from avp.knowledge.ontology import Ontology
from avp.knowledge.sparse import SparseRows, compile_rows
from avp.knowledge.store import Arrays, Ragged, stable_order
from avp.match.reported import Reported
from avp.match.weights import ProfileWeights

TYPICAL_MASS, TYPICAL_LENGTH = np.exp(-5), 20  # units, which keep the fitted weights near 1
UNSEEN_MASS = 0.05  # of every term, so that one that no disease has is rare and not impossible
HALF_TRUSTED = 500  # reported findings: a few cases say little of what is common


class Profiles(SparseRows):
    """The finding frequencies of diseases or of genes, which are the `owners`: a row a term, a column an owner."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        super().__init__(arrays, name)
        self.owners, self.mass = self.columns, self.values
        self.length = arrays[f"{name}_length"]  # by owner: the findings that a patient is expected to have


def ancestor_weights(
    weights: ProfileWeights, finding_mass: np.ndarray, ancestor_mass: np.ndarray, itself: np.ndarray
) -> np.ndarray:
    """How far a profile's mass at an ancestor of a finding explains it, given how common both are by chance."""
    share_of_ancestor = (finding_mass / ancestor_mass) ** weights.backoff
    rarity = (ancestor_mass / TYPICAL_MASS) ** -weights.rarity / TYPICAL_MASS
    return share_of_ancestor * rarity * np.where(itself, weights.itself, 1)


def owner_weights(weights: ProfileWeights, length: np.ndarray) -> np.ndarray:
    """A long profile explains each of its findings less."""
    return weights.share * ((length + weights.padding) / TYPICAL_LENGTH) ** -weights.dilution / TYPICAL_LENGTH


def compile_annotated(knowledge: Knowledge, link_owner: np.ndarray) -> Arrays:
    """The profiles `below`, `exactly` and `of_gene`, and the `background`. `link_owner` numbers the links' genes."""
    diseases, ontology = knowledge.diseases, knowledge.ontology
    frequency, patients = diseases.frequencies.values, diseases.patients.values
    smoothed = (frequency * patients + 0.5) / (patients + 1.2)  # one patient of one is not 100%
    frequency = np.where(patients > 0, smoothed, frequency)
    rows = diseases.terms.rows, diseases.terms.values, frequency
    link, place = diseases.terms.places(diseases.of_gene.values)
    share = diseases.genes.lengths[diseases.of_gene.values][link] ** -0.5  # a disease of many genes says less of each
    pooled = link_owner[link], diseases.terms.values[place], frequency[place] * share
    own = np.bincount(diseases.terms.values, frequency, len(ontology)) + UNSEEN_MASS * ontology.is_phenotype
    return {
        **_profiles("below", *rows, len(diseases), ontology, upwards=True),
        **_profiles("exactly", *rows, len(diseases), ontology, upwards=False),
        **_profiles("of_gene", *pooled, link_owner.max() + 1, ontology, upwards=True),
        "background": _share_below(own, ontology),
    }


def compile_reported(knowledge: Knowledge, reported: Reported, genes: np.ndarray, annotated: np.ndarray) -> Arrays:
    """The profile `reported` and the `cases` of these genes, and how far their background is from the `annotated`."""
    ontology, owners = knowledge.ontology, dict(zip(genes.tolist(), range(len(genes)), strict=True))
    cases, rows = np.zeros(len(genes), np.float32), []
    for symbol, findings in reported.findings.items():
        if (owner := owners.get(knowledge.genes.find(symbol))) is not None:
            cases[owner] += reported.cases[symbol]
            terms = zip(map(ontology.resolve, findings), findings.values(), strict=True)
            rows += [(owner, term, count) for term, count in terms if term is not None]
    owner_of, term, count = np.array(rows, np.int64).reshape(-1, 3).T
    shift = np.zeros(len(ontology))
    if ontology.is_phenotype[term].any():
        in_clinics = _share_below(np.bincount(term, count / np.sqrt(cases[owner_of]), len(ontology)), ontology)
        shift = (in_clinics - annotated) * len(rows) / (len(rows) + HALF_TRUSTED)
    profiles = _profiles("reported", owner_of, term, count, len(genes), ontology, upwards=True)
    return {**profiles, "cases": cases, "background_shift": shift}


def _profiles(
    name: str, owner: np.ndarray, term: np.ndarray, mass: np.ndarray, owners: int, ontology: Ontology, upwards: bool
) -> dict[str, np.ndarray]:
    length = np.bincount(owner, mass, owners).astype(np.float32)
    if upwards:
        row, place = ontology.ancestors.places(term)
        owner, term, mass = owner[row], ontology.ancestors.values[place], mass[row]
    cells = term.astype(np.int64) * owners + owner
    order = stable_order(cells)
    cells = cells[order]
    is_first = np.diff(cells, prepend=-1) > 0
    cells, totals = cells[is_first], np.bincount(is_first.cumsum() - 1, mass[order])
    by_term = Ragged(np.searchsorted(cells, np.arange(len(ontology) + 1) * owners), cells % owners)
    return {**compile_rows(name, by_term, totals, owners), f"{name}_length": length}


def _share_below(own: np.ndarray, ontology: Ontology) -> np.ndarray:
    below = np.bincount(ontology.ancestors.values, own[ontology.ancestors.rows], len(ontology))
    return below / below[ontology.root]
