"""What a gene is to a disease. HPO's files link them without saying, so it is inferred, and ClinGen has the last word.

The word lists, and the exceptions in data/link_roles.tsv, are model-labelled.
benchmarks/disease_links.py checks the roles against Orphanet's own.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from avp.knowledge.diseases import Role
from avp.knowledge.genes import Genes


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


TUMOUR = _words(
    r"cancer|tumou?r\b|neoplasm|leuka?emia|(carcin|sarc|lymph|myel|blast|aden|gli|melan|meningi|thym|cyt|theli"
    r"|ependym|pharyngi|matrix|insulin|prolactin)oma\b|myelodysplas|myelofibrosis|mastocytosis|polycythemia vera"
    r"|essential thrombocythemia|macroglobulinemia|mycosis fungoides|sézary|keratosis, seborrheic"
)
HEREDITARY = _words(r"familial|hereditary|inherited|susceptib|predispos|(?<!myelodysplastic)(?<!sézary) syndrome")
RISK = _words(r"susceptib|modifier of|protection against|quantitative trait")
MULTIFACTORIAL = _words(
    r"arthritis|lupus eryth|diabetes mellitus, (non)?insulin|schizophrenia|^osteoporosis$|disease, late-onset"
    r"|degeneration, age-related|eclampsia|pregnancy loss|migraine,? with|leprosy|sarcoidosis|dyslexia"
    r"|attention deficit|kaposi|^isolated (cleft lip|.{2}encephaly)|^cleft lip(/palate| and alveolus)$"
)
DELETION = _words(r"(?<!DNA )deletion|monosomy(?! 7\b)|contiguous gene")  # monosomy 7 is acquired
OTHER_CHROMOSOMAL = _words(
    r"microduplication|duplication syndrome|trisomy|disomy|translocation|chromosomal rearrangement"
    r"|due to .*(imprinting|methylation)"
)
CONTIGUOUS_BASES = 6_000_000
MOST_GENES_WITH_A_DRIVER = 4  # a longer list says that no one gene gives the whole syndrome


@dataclass
class Entry:
    """One of OMIM's or Orphanet's, with what the entries for the same disease add."""

    name: str
    group: int  # the entry that stands for its disease
    genes: list[int]
    mendelian: bool
    recessive: bool
    x_linked: bool  # and nothing else
    somatic: bool
    polygenic: bool
    contiguous: bool
    established: set[int]  # the genes that ClinGen holds to cause it
    of_omim: set[int]  # the genes of its OMIM entry
    of_orphanet: set[int]


class Roles:
    def __init__(self, genes: Genes, established: set[int], haploinsufficient: set[int]) -> None:
        """`established` are the genes that ClinGen holds to cause any disease."""
        self._genes, self._established, self._haploinsufficient = genes, established, haploinsufficient

    def are_contiguous(self, genes: list[int]) -> bool:
        """Three or more neighbours that are not a cluster of one gene family, such as the keratins."""
        models = self._genes.models("GRCh38")
        placed = [gene for gene in genes if models.end[gene]]
        if len(placed) < 3 or len({self._genes.symbols[gene][:2] for gene in genes}) < 3:
            return False
        starts, chromosomes = models.start[placed], models.chrom_code[placed]
        near = (chromosomes == np.median(chromosomes)) & (abs(starts - np.median(starts)) < CONTIGUOUS_BASES / 2)
        return bool(near.mean() > 0.7)

    def role(self, entry: Entry, gene: int, has_own_type: bool) -> Role:
        """`has_own_type`: OMIM has a like disease under a number of its own for this gene."""
        if is_chromosomal(entry):
            return Role.CAUSAL if self._drives(entry, gene) else Role.BYSTANDER
        if gene in entry.established:
            return Role.CAUSAL
        if entry.x_linked and self._genes.chrom[gene] not in ("X", "Y", ""):
            return Role.SUSCEPTIBILITY
        if TUMOUR.search(entry.name):
            return self._role_in_tumour(entry, gene, has_own_type)
        if self._is_multifactorial(entry) or self._genes.symbols[gene].startswith("HLA-"):
            return Role.SUSCEPTIBILITY
        return Role.SUSCEPTIBILITY if self._modifies(entry, gene) and not has_own_type else Role.CAUSAL

    def _drives(self, entry: Entry, gene: int) -> bool:
        if OTHER_CHROMOSOMAL.search(entry.name):
            return False
        if entry.of_omim == {gene} and len(entry.genes) == 1 and self._genes.pli[gene] > 0.9:
            return True
        few = len(entry.of_omim | entry.of_orphanet) <= MOST_GENES_WITH_A_DRIVER
        return gene in entry.established or (few and self._haploinsufficient.intersection(entry.genes) == {gene})

    def _role_in_tumour(self, entry: Entry, gene: int, has_own_type: bool) -> Role:
        alone = len(entry.genes) == 1
        if HEREDITARY.search(entry.name) and not (entry.somatic and not alone):
            germline = gene in self._established or has_own_type or entry.mendelian or not RISK.search(entry.name)
            return Role.CAUSAL if germline else Role.SUSCEPTIBILITY
        inherited = entry.mendelian and (alone or entry.of_omim == {gene} or not entry.somatic)
        return Role.CAUSAL if inherited and "somatic" not in entry.name.lower() else Role.SOMATIC

    def _is_multifactorial(self, entry: Entry) -> bool:
        """OMIM also says "susceptibility" of one gene's Mendelian disease that needs a trigger, or is not fully
        penetrant, such as malignant hyperthermia."""
        monogenic = entry.mendelian and len(entry.genes) == 1
        if MULTIFACTORIAL.search(entry.name):
            return bool(RISK.search(entry.name)) or (len(entry.genes) > 2 and not entry.recessive)
        with_hla = any(self._genes.symbols[gene].startswith("HLA-") for gene in entry.genes)
        if with_hla and not (entry.mendelian and entry.of_omim):
            return True
        return not monogenic and (entry.polygenic or (bool(RISK.search(entry.name)) and len(entry.genes) != 2))

    def _modifies(self, entry: Entry, gene: int) -> bool:
        """Another gene is the one established cause, as CFTR is of cystic fibrosis, and the sources differ on this."""
        agreed = entry.of_omim & entry.of_orphanet
        one_cause = len(entry.established) == 1 and entry.established <= agreed
        return one_cause and gene not in agreed and self._genes.chrom[gene] != "M" and "digenic" not in entry.name


def is_chromosomal(entry: Entry) -> bool:
    named = DELETION.search(entry.name) or OTHER_CHROMOSOMAL.search(entry.name)
    return bool(named) or (entry.contiguous and not entry.recessive)
