"""How each gene causes each of its diseases: by loss of function or not, how surely, how late, and from which parent.

Every array is by link, in the order of `knowledge.diseases.of_gene`, so a hidden gene or link has no facts.
"""

from __future__ import annotations

import functools
import re
import tomllib
from collections.abc import Iterable, Mapping
from math import lgamma

import numpy as np

from avp.assets import asset_folder
from avp.files import read_table
from avp.knowledge import Knowledge, Mode, added
from avp.knowledge import curations as public
from avp.knowledge.curations import Curations
from avp.knowledge.store import Arrays

PARENTS = ("", "father", "mother")
# The chances from which loss of function is taken to be a disease's mechanism, and from which it is beyond doubt.
# Constraint alone never reaches the second.
ESTABLISHED, BEYOND_DOUBT = 0.5, 0.8
SURE, RECESSIVE_LOSS, DOUBTFUL = 0.98, 0.95, 0.4
RECESSIVE_GENE = 30  # as a haploinsufficiency score
DOSAGE = {
    3: 4.0,
    2: 2.0,
    1: 0.0,
    0: -1.0,
    RECESSIVE_GENE: -1.0,
    40: -3.0,
}  # log odds by ClinGen's haploinsufficiency score
# The truncating share of a gene's pathogenic alleles, as beta distributions: where they cause disease, and where not.
WITH_LOSS, WITHOUT_LOSS = (2.5, 1.2), (0.5, 7.0)
REDUCED_PENETRANCE = ("HP:0003829", "HP:0003831")  # incomplete, and age-related
ADULT_ONSET = "HP:0003581"
IN_OMIM, USUAL = 2.0, 3.0  # log odds of being the disease that its gene is known for
USUAL_ALLELES = 5  # added to that disease's, since laboratories mostly list all of a gene's diseases

_FEATURES = asset_folder("features")
_CURATED, _IMPRINTING = _FEATURES / "mechanisms.toml", _FEATURES / "imprinting.tsv"


class Mechanisms:
    def __init__(self, arrays: Arrays) -> None:
        # The chance that a null allele causes the disease. The two differ only for a disease with both modes.
        self.null_one_allele, self.null_biallelic = arrays["null_one_allele"], arrays["null_biallelic"]
        self.shortened = arrays["shortened"]  # caused by a truncation that escapes decay, and not by a null allele
        self.truncating_share = arrays["truncating_share"]  # expected, among the disease's causal alleles
        self.reduced_penetrance = arrays["reduced_penetrance"]  # of one allele
        self.adult_onset = arrays["adult_onset"]
        self.expressed_from = arrays["expressed_from"]  # a place in PARENTS: whose copy must be hit; 0 for either
        self.disputed = arrays["disputed"]  # ClinGen speaks against the link
        # 1 if ClinGen confirms it; -1 if it is disputed, dominant in a gene that ClinGen knows as recessive, or a
        # susceptibility with no allele in ClinVar
        self.standing = arrays["standing"]
        self.alleles = arrays["alleles"]  # ClinVar's pathogenic ones that name this disease alone
        self.prominence = arrays["prominence"]  # log odds among the gene's diseases, for a patient whom none fits


def mechanisms(knowledge: Knowledge) -> Mechanisms:
    sources = __file__, _CURATED, _IMPRINTING, public, public.TABLE
    return Mechanisms(knowledge.compiled("mechanisms", lambda: compile_mechanisms(knowledge, curated()), *sources))


@functools.cache
def curated() -> dict:
    return tomllib.loads(_CURATED.read_text("utf-8"))


class Links:
    """Finds the links that a row of a table speaks of."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge, diseases = knowledge, knowledge.diseases
        self.gene, self.disease = diseases.of_gene.rows, diseases.of_gene.values
        self.modes = diseases.link_modes
        self.names = [diseases.names[disease] for disease in self.disease.tolist()]

    def of_genes(self, symbols: Iterable[str]) -> np.ndarray:
        return np.isin(self.gene, [self.knowledge.genes.index[symbol] for symbol in symbols])

    def named(self, words: Iterable[str]) -> np.ndarray:
        return _named(self.knowledge.whole, tuple(words))[self.disease]

    def of_diseases(self, words_by_gene: Mapping[str, Iterable[str]]) -> np.ndarray:
        found, starts = np.zeros(len(self.gene), bool), self.knowledge.diseases.of_gene.starts
        for symbol, words in words_by_gene.items():
            gene, search = self.knowledge.genes.index[symbol], _any_of(words).search
            for link in range(starts[gene], starts[gene + 1]):
                found[link] = bool(search(self.names[link]))
        return found

    def any_of_gene(self, chosen: np.ndarray) -> np.ndarray:
        return np.isin(self.gene, self.gene[chosen])


@functools.lru_cache(maxsize=4)  # training hides a different part of the same knowledge many times
def _named(knowledge: Knowledge, words: tuple[str, ...]) -> np.ndarray:
    return np.array(list(map(bool, map(_any_of(words).search, knowledge.diseases.names))), bool)


def _any_of(words: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, words)), re.IGNORECASE)


def compile_mechanisms(knowledge: Knowledge, tables: dict) -> Arrays:
    links = Links(knowledge)
    of_gene, of_link = public.curations(knowledge)
    one, both = _loss_of_function(links, of_gene, of_link)
    x_linked = links.modes & Mode.X_LINKED > 0
    needs_two = links.modes == Mode.RECESSIVE

    one[links.of_genes(tables["altered"]["genes"])] = 1 - SURE
    one[links.of_genes(tables["loss"]["genes"])] = SURE
    shortened = links.of_diseases(tables["shortened"]["diseases"])
    loss, altered = (links.of_diseases(tables[name]["diseases"]) for name in ("loss", "altered"))
    one = np.where(links.any_of_gene(loss), np.minimum(one, DOUBTFUL), one)  # only the listed ones are known to be
    for chosen, chance in ((loss, SURE), (altered | shortened, 1 - SURE)):
        one[chosen] = both[chosen] = chance
    for link, is_loss in _gene2phenotype(links).items():
        one[link] = SURE if is_loss else 1 - SURE
    one = np.where(needs_two, both, one)
    both = np.where((links.modes & (Mode.RECESSIVE | Mode.MITOCHONDRIAL) > 0) & ~x_linked, both, one)

    truncating, altering = of_gene.truncating, of_gene.altering
    share = (truncating + WITH_LOSS[0]) / (truncating + altering + sum(WITH_LOSS))
    # In a gene of several mechanisms, the truncating alleles all belong to the diseases that loss of function causes.
    share = np.where(links.any_of_gene(np.maximum(one, both) < ESTABLISHED), np.maximum(share, 0.5), share)
    usual = links.of_diseases(tables["usual"]["diseases"])
    alleles = of_link.truncating + of_link.altering + USUAL_ALLELES * usual
    doubtful = (of_gene.haploinsufficiency == RECESSIVE_GENE) & (links.modes == Mode.DOMINANT)
    doubtful |= links.named(["susceptibility"]) & (alleles == 0)
    adult = _adult_onset(links, tables["penetrance"])
    return {
        "null_one_allele": one.astype(np.float32),
        "null_biallelic": both.astype(np.float32),
        "shortened": shortened,
        "truncating_share": np.where(shortened, 0.9, share * np.maximum(one, both)).astype(np.float32),
        "reduced_penetrance": _reduced_penetrance(links, tables["penetrance"]) & ~needs_two,
        "adult_onset": adult,
        "expressed_from": _imprinting(links),
        "disputed": of_link.validity < 0,
        "standing": np.where(of_link.validity, of_link.validity, -1 * doubtful).astype(np.int8),
        "alleles": alleles.astype(np.int32),
        "prominence": _prominence(links, usual).astype(np.float32),
    }


def _loss_of_function(links: Links, of_gene: Curations, of_link: Curations) -> tuple[np.ndarray, np.ndarray]:
    """The chance that one null allele causes a dominant or X-linked disease, and that two cause a recessive one."""
    genes = links.knowledge.genes
    alleles = _truncation_evidence(of_gene.truncating, of_gene.altering)
    # Where the gene also has a recessive disease, that alone would explain its truncating alleles.
    also_recessive = links.knowledge.diseases.gene_modes[links.gene] & Mode.RECESSIVE > 0
    constraint = np.interp(genes.loeuf[links.gene], (0.15, 0.35, 0.8, 1.3), (1.2, 0.6, -0.6, -1.2))
    log_odds = np.nan_to_num(constraint) + np.where(also_recessive, np.minimum(alleles, 0.5) - 1.5, alleles)
    log_odds += 1.2 * (links.modes & (Mode.X_LINKED | Mode.Y_LINKED) > 0)
    log_odds += np.array([DOSAGE.get(score, 0) for score in of_gene.haploinsufficiency.tolist()])
    own = _truncation_evidence(of_link.truncating, of_link.altering)
    log_odds = np.where(own < -2.5, np.minimum(log_odds, own), log_odds)
    # Laboratories often name the wrong disease, so its own alleles speak for loss only where ClinGen confirms the link.
    confirmed = (of_link.validity > 0) & (links.modes & Mode.RECESSIVE == 0) & (of_link.truncating >= 3)
    log_odds = np.where(confirmed, np.maximum(log_odds, own), log_odds)
    one = np.where(of_link.haploinsufficiency == 3, SURE, 1 / (1 + np.exp(-log_odds))).clip(1 - SURE, SURE)
    # Where many alleles are known and none truncates, two null alleles may be lethal or do nothing. Less so if the
    # known ones may all belong to a dominant disease.
    also_dominant = links.any_of_gene(links.modes == Mode.DOMINANT)
    return one, np.where(alleles < -2.5, np.where(also_dominant, 0.55, DOUBTFUL), RECESSIVE_LOSS)


def _gene2phenotype(links: Links) -> dict[int, bool]:
    """Whether loss of function causes a link's dominant or X-linked disease, once a user has added the source."""
    diseases, verdicts = links.knowledge.diseases, {}
    for gene, entries in added.gene2phenotype(links.knowledge).items():
        for link in range(diseases.of_gene.starts[gene], diseases.of_gene.starts[gene + 1]):
            stated = {
                entry.mechanism
                for entry in entries
                if diseases.ids[links.disease[link]] in entry.disease_ids
                and entry.allelic_requirement.startswith("monoallelic")
                and not entry.mechanism.startswith("undetermined")
            }
            if stated:
                verdicts[link] = "loss of function" in stated
    return verdicts


def _truncation_evidence(truncating: np.ndarray, altering: np.ndarray) -> np.ndarray:
    """The log likelihood ratio of these counts for loss of function."""

    def log_beta(a: float, b: float) -> float:
        return lgamma(a) + lgamma(b) - lgamma(a + b)

    @functools.cache
    def ratio(t: int, m: int) -> float:
        loss, other = (log_beta(a + t, b + m) - log_beta(a, b) for a, b in (WITH_LOSS, WITHOUT_LOSS))
        return loss - other

    return np.array(list(map(ratio, truncating.tolist(), altering.tolist()))).clip(-5, 5)


def _below(knowledge: Knowledge, hpo_ids: Iterable[str]) -> np.ndarray:
    ontology = knowledge.ontology
    roots = [term for hpo_id in hpo_ids if (term := ontology.resolve(hpo_id)) is not None]
    return ontology.ancestors.rows[np.isin(ontology.ancestors.values, roots)]


def _with_unannotated(links: Links, stated: np.ndarray) -> np.ndarray:
    """Orphanet's entries state neither penetrance nor onset: they take what all the gene's other entries agree on."""
    silent = links.knowledge.diseases.modes[links.disease] == 0
    return stated | (silent & links.any_of_gene(stated) & ~links.any_of_gene(~stated & ~silent))


def _reduced_penetrance(links: Links, table: dict) -> np.ndarray:
    modifiers = links.knowledge.diseases.modifiers
    reduced = modifiers.rows[np.isin(modifiers.values, _below(links.knowledge, REDUCED_PENETRANCE))]
    stated = _with_unannotated(links, np.isin(links.disease, reduced))
    return stated | links.of_genes(table["genes"]) | links.named([*table["diseases"], *table["adult"]])


def _adult_onset(links: Links, table: dict) -> np.ndarray:
    onsets = links.knowledge.diseases.onsets
    adult = np.bincount(onsets.rows, np.isin(onsets.values, _below(links.knowledge, [ADULT_ONSET])), len(onsets))
    mostly = (2 * adult > onsets.lengths)[links.disease]
    return _with_unannotated(links, mostly) | (links.named(table["adult"]) & (onsets.lengths[links.disease] == 0))


def _prominence(links: Links, usual: np.ndarray) -> np.ndarray:
    """The disease that a gene is known for is mostly the one in OMIM with the most findings."""
    diseases = links.knowledge.diseases
    findings = np.bincount(diseases.link_shown, diseases.terms.lengths[links.disease], len(links.disease))
    in_omim = np.array([diseases.ids[disease].startswith("OMIM") for disease in links.disease.tolist()], bool)
    return np.log1p(findings) / 2 + IN_OMIM * in_omim + USUAL * usual


def _imprinting(links: Links) -> np.ndarray:
    expressed = np.zeros(len(links.gene), np.int8)
    for _, row in read_table(_IMPRINTING, ["gene", "diseases", "expressed_from"]):
        expressed[links.of_diseases({row["gene"]: row["diseases"].split("|")})] = PARENTS.index(row["expressed_from"])
    return expressed
