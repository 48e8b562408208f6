"""Which of OMIM's and Orphanet's entries are one disease, and the role of each gene that HPO links to them."""

from __future__ import annotations

import collections

import numpy as np

from avp.knowledge.diseases import Role
from avp.knowledge.genes import Genes
from avp.knowledge.modes import Mode
from avp.knowledge.ontology import Ontology
from avp.knowledge.roles import Entry, Roles, is_chromosomal
from avp.knowledge.store import BUNDLED, Arrays, Ragged, bundled_columns, pack, unpack
from avp.knowledge.titles import titles
from avp.knowledge.twins import Twins

MENDELIAN, DOMINANT, RECESSIVE, X_LINKED = "HP:0034345", "HP:0000006", "HP:0000007", "HP:0001417"
SOMATIC, NON_MENDELIAN, DIGENIC, CONTIGUOUS = "HP:0001442", "HP:0001426", "HP:0010984", "HP:0001466"
CURATED_MODES = {"AD": Mode.DOMINANT, "AR": Mode.RECESSIVE, "SD": Mode.DOMINANT | Mode.RECESSIVE}
EXCEPTIONS = BUNDLED / "link_roles.tsv"


def compile_links(annotations: Arrays, ontology: Ontology, genes: Genes) -> Arrays:
    """`mondo`, `titles`, `group`, `chromosomal`: by entry. The rest are by `annotations`' gene-disease pairs."""
    ids, names = unpack(annotations["ids"]), unpack(annotations["names"])
    mondo_of = dict(zip(*bundled_columns("mondo").values(), strict=True))
    mondo = [mondo_of.get(disease_id, "") for disease_id in ids]
    group = _groups(ids, mondo)
    links = annotations["links"].tolist()
    closure = _closure(annotations, ontology, len(ids))
    established, haploinsufficient, modes = _curated(genes)
    roles = Roles(genes, set().union(*established.values()), haploinsufficient)
    entries = _entries(ids, names, group, links, closure, ontology, roles, [established[name] for name in mondo])
    exceptions = _exceptions(mondo_of)

    def role(disease: int, gene: int, has_own_type: bool) -> Role:
        inferred = roles.role(entries[disease], gene, has_own_type)
        return exceptions.get((mondo[disease] or ids[disease], genes.symbols[gene]), inferred)

    omim_entries = collections.defaultdict(list)
    for disease, gene in links:
        if ids[disease].startswith("OMIM") and role(disease, gene, has_own_type=False) == Role.CAUSAL:
            omim_entries[gene].append(disease)
    twins = Twins(entries, closure, ontology)
    return {
        "mondo": pack(mondo),
        "titles": pack(titles(ids, names, ontology.labels)),
        "group": np.array(group, np.int32),
        "chromosomal": np.array([is_chromosomal(entry) for entry in entries]),
        "established": np.array([gene in entries[disease].established for disease, gene in links]),
        "curated_modes": np.array([modes[mondo[disease], gene] for disease, gene in links], np.uint8),
        "role": np.array([role(d, gene, twins.has_like(d, omim_entries[gene])) for d, gene in links], np.uint8),
        "twin": np.array([twins.twin(d, gene, genes.symbols[gene], omim_entries[gene]) for d, gene in links], np.int32),
    }


def _groups(ids: list[str], mondo: list[str]) -> list[int]:
    """For each entry, the one that stands for its disease. Two of OMIM's are never joined: they differ by gene."""
    omim = {mondo[d]: d for d in reversed(range(len(ids))) if mondo[d] and ids[d].startswith("OMIM")}
    return [d if ids[d].startswith("OMIM") else omim.get(mondo[d], d) for d in range(len(ids))]


def _curated(genes: Genes) -> tuple[dict[str, set[int]], set[int], dict[tuple[str, int], int]]:
    """ClinGen's established genes by MONDO id, its haploinsufficient genes, and the modes by MONDO id and gene."""
    modes: dict[tuple[str, int], int] = collections.defaultdict(int)
    established, haploinsufficient = collections.defaultdict(set), set()
    for symbol, mondo, evidence, mode in zip(*bundled_columns("curated_links").values(), strict=True):
        if evidence == "haploinsufficiency":
            haploinsufficient.add(genes.index[symbol])
        if mondo:
            established[mondo].add(genes.index[symbol])
            modes[mondo, genes.index[symbol]] |= CURATED_MODES.get(mode, 0)
    return established, haploinsufficient, modes


def _exceptions(mondo_of: dict[str, str]) -> dict[tuple[str, str], Role]:
    """By MONDO id where there is one, so that a row holds for OMIM's entry and for Orphanet's."""
    rows = (line.split("\t") for line in EXCEPTIONS.read_text(encoding="utf-8").splitlines()[1:])
    return {(mondo_of.get(disease, disease), gene): Role[role.upper()] for disease, gene, role, _ in rows}


def _closure(annotations: Arrays, ontology: Ontology, diseases: int) -> Ragged:
    """Each disease's terms with all their ancestors."""
    present = annotations["frequency"] != 0
    row, place = ontology.ancestors.places(annotations["term"][present])
    disease = annotations["disease"][present][row].astype(np.int64)
    pairs = np.sort(disease * len(ontology) + ontology.ancestors.values[place])
    return Ragged.grouped(*np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], len(ontology)), diseases)


def _entries(
    ids: list[str],
    names: list[str],
    group: list[int],
    links: list[list[int]],
    closure: Ragged,
    ontology: Ontology,
    roles: Roles,
    established: list[set[int]],
) -> list[Entry]:
    genes: list[list[int]] = [[] for _ in ids]
    of_omim: dict[int, set[int]] = collections.defaultdict(set)
    of_orphanet: dict[int, set[int]] = collections.defaultdict(set)
    for disease, gene in links:
        genes[disease].append(gene)
        (of_omim if ids[disease].startswith("OMIM") else of_orphanet)[group[disease]].add(gene)
    rows = closure.rows
    mendelian, dominant, recessive, x_linked, somatic, polygenic, digenic, contiguous = (
        {group[d] for d in rows[closure.values == ontology.resolve(hpo_id)].tolist()}
        for hpo_id in (MENDELIAN, DOMINANT, RECESSIVE, X_LINKED, SOMATIC, NON_MENDELIAN, DIGENIC, CONTIGUOUS)
    )
    polygenic -= digenic
    x_linked -= dominant | recessive
    contiguous |= {group[d] for d in range(len(ids)) if roles.are_contiguous(genes[d])}
    return [
        Entry(
            name=names[disease],
            group=same,
            genes=genes[disease],
            mendelian=same in mendelian,
            recessive=same in recessive,
            x_linked=same in x_linked,
            somatic=same in somatic,
            polygenic=same in polygenic,
            contiguous=same in contiguous,
            established=established[disease],
            of_omim=of_omim[same],
            of_orphanet=of_orphanet[same],
        )
        for disease, same in enumerate(group)
    ]
