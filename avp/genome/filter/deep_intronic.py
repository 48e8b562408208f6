"""Very rare variants deep in a disease gene's introns: too many to list, until their gene is suspected."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Collection
from dataclasses import replace

from avp.genome import consequences as so
from avp.genome.annotations.clinvar import PATHOGENIC
from avp.genome.sites import known_alleles, site_of, with_inserted
from avp.knowledge import Knowledge, Mode
from avp.records.case import Build
from avp.records.genome import Candidate, Genome, Removed, SetAside

FITS = "deep intronic, kept since the gene fits the findings"
SECOND_ALLELE = "deep intronic, kept as a possible second allele"
UNMEASURED = "deep intronic and of unknown frequency, kept since the gene fits the findings"
NO_CANDIDATES = "No variant passed the filters."
DAMAGING = {"revel": 0.773, "alphamissense": 0.906, "spliceai": 0.5}


def with_deep_intronic(genome: Genome, fitting: Collection[str], knowledge: Knowledge) -> Genome:
    """The genome with those of the `fitting` genes as candidates, and those beside a lone damaging recessive allele.

    The genome given is left as it is, so it can be ranked again with other findings.
    """
    waiting = {candidate.gene for record in genome.deep_intronic for candidate in record.candidates}
    waiting = waiting.union(*(introns.genes for introns in genome.packed_introns))
    flags = dict.fromkeys(_lacking_second_allele(genome, waiting, knowledge), SECOND_ALLELE)
    flags |= dict.fromkeys(waiting.intersection(fitting), FITS)
    if not flags:
        return genome
    taken = [introns.take(flags if introns.measured else fitting, knowledge) for introns in genome.packed_introns]
    added: dict[object, Candidate] = {}
    removed, left = collections.Counter(genome.removed), []
    for record in itertools.chain(genome.deep_intronic, *(records for records, _ in taken)):
        before, rest = len(added), []
        for candidate in record.candidates:
            flag = flags.get(candidate.gene)
            if candidate.unmeasured:  # every gene has some, so one is no sign of a second allele
                flag = UNMEASURED if flag == FITS else None
            if flag:
                added.setdefault(
                    (site_of(candidate), candidate.gene), replace(candidate, flags=(*candidate.flags, flag))
                )
            else:
                rest.append(candidate)
        if len(added) > before:
            removed[record.filter] -= 1
        left.append(SetAside(rest, "" if len(added) > before else record.filter))
    if not added:
        return genome
    return replace(
        genome,
        candidates=with_inserted(genome.candidates, added.values()),
        removed=dict(+removed),
        warnings=[warning for warning in genome.warnings if not warning.startswith(NO_CANDIDATES)],
        deep_intronic=left,
        packed_introns=[introns for _, introns in taken],
    )


def still_removed(removed: list[Removed], genome: Genome) -> list[Removed]:
    """What `find_removed` found, less the variants that `with_deep_intronic` has brought back."""
    back = {(c.key, c.gene) for c in genome.candidates if not {FITS, SECOND_ALLELE, UNMEASURED}.isdisjoint(c.flags)}
    return [variant for variant in removed if (variant.variant, variant.gene) not in back]


def _lacking_second_allele(genome: Genome, genes: set[str], knowledge: Knowledge) -> list[str]:
    copies = collections.Counter[str]()
    for candidate in genome.candidates:
        if candidate.gene in genes and _is_damaging(candidate, genome.build):
            copies[candidate.gene] += candidate.calls[0].copies or 0
    modes, index = knowledge.diseases.gene_modes, knowledge.genes.index
    return [gene for gene, count in copies.items() if count == 1 and modes[index[gene]] & Mode.RECESSIVE]


def _is_damaging(candidate: Candidate, build: Build) -> bool:
    if candidate.consequence in so.TRUNCATING or candidate.clinvar in PATHOGENIC:
        return True
    if site_of(candidate) in known_alleles(build):
        return True
    return any(candidate.scores.get(name, 0) >= limit for name, limit in DAMAGING.items())
