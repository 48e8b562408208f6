"""VCFs, annotation dialects, pedigrees and filters: from a case's files to its candidates."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from avp.genome.annotations.joins import joined_clinvar
from avp.genome.formats.detect import open_variants
from avp.genome.sites import minimal
from avp.genome.stored import Respelled, stored_card
from avp.genome.vcf.file import VcfFile
from avp.knowledge import Knowledge
from avp.knowledge.genes import BUILDS
from avp.records.case import Case
from avp.records.genome import Candidate, Genome, Removed

__all__ = ["find_removed", "read_genome"]

Result = TypeVar("Result")


def read_genome(case: Case, knowledge: Knowledge, vcf: VcfFile | None = None, fast: bool = True) -> Genome:
    """`vcf` stands in for the case's files. Without `fast`, every record is parsed, with the same result."""
    from avp.genome import reader  # not above, or `avp annotate` would wait for the filter's imports
    from avp.genome.annotations.codons import add_codon_evidence

    files = _opened(case, vcf)

    def read(annotated: list[VcfFile], respelled: Respelled) -> Genome:
        genome = reader.read_genome(case, knowledge, annotated, fast)
        for found in (*genome.candidates, *_set_aside(genome)) if respelled else ():
            found.as_written = respelled.get((found.chrom, found.pos, found.ref, found.alt))
        for introns in genome.packed_introns:
            introns.respelled = respelled
        return genome

    genome = _annotating(files, case, read)
    if clinvar := joined_clinvar(case, genome.build):
        add_codon_evidence(genome.candidates, clinvar, knowledge.genes, genome.build)
    if case.in_house:
        from avp.genome.in_house.others import add_in_house

        add_in_house([*genome.candidates, *_set_aside(genome)], genome, case, files, knowledge)
    return genome


def find_removed(
    case: Case, knowledge: Knowledge, query: str, vcf: VcfFile | None = None, fast: bool = True
) -> list[Removed]:
    """The variants of a gene, at a position, or of one name that a filter took out."""
    from avp.genome import reader
    from avp.genome.query import parse_query

    def read(annotated: list[VcfFile], respelled: Respelled) -> list[Removed]:
        asked = parse_query(query, knowledge)
        written = asked.chrom, *minimal(asked.start, asked.ref, asked.alt)
        names = ("-".join(map(str, new)) for new, old in respelled.items() if (new[0], *minimal(*old)) == written)
        return reader.find_removed(case, knowledge, next(names, query), annotated, fast)

    return _annotating(_opened(case, vcf), case, read)


def _set_aside(genome: Genome) -> list[Candidate]:
    return [candidate for record in genome.deep_intronic for candidate in record.candidates]


def _opened(case: Case, vcf: VcfFile | None) -> list[VcfFile]:
    return [vcf] if vcf else [open_variants(path) for path in dict.fromkeys(case.vcf)]


def _annotating(files: list[VcfFile], case: Case, read: Callable[[list[VcfFile], Respelled], Result]) -> Result:
    """Files that turn out to be raw are annotated, if a genome is stored, and read again."""
    from avp.genome.filter.results import RawFile

    try:
        return read(files, {})
    except RawFile as error:
        if not any(file.path == error.path for file in files) or not any(stored_card("genome", b) for b in BUILDS):
            raise
        raw = error.path
    import tempfile

    from avp.genome.annotator.raw import annotated

    with tempfile.TemporaryDirectory(prefix="avp-") as folder:
        return read(*annotated(files, raw, case, Path(folder)))
