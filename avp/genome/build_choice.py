"""The one build of a case's files, from their headers or from where their coding variants lie."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping

import numpy as np

from avp.genome import consequences as so
from avp.genome.annotations.alleles import Annotator
from avp.genome.annotations.field_maps import Layout
from avp.genome.builds import DEFAULT, build_of, settle_build
from avp.genome.exons import exon_distance
from avp.genome.vcf.alleles import first_alleles
from avp.genome.vcf.calls import NO_CALL
from avp.genome.vcf.file import VcfFile
from avp.knowledge import Knowledge
from avp.knowledge.genes import BUILDS
from avp.records.case import Build, Case
from avp.records.errors import InputError
from avp.records.genome import Candidate

ENOUGH_VOTES = 20
RECORDS_SEEN = 20_000
AT_ONCE = 500


def choose_build(
    files: Mapping[VcfFile, Layout | None], case: Case, knowledge: Knowledge, warnings: list[str]
) -> Build:
    found: dict[Build, object] = {}
    for file, layout in files.items():
        build = build_of(file.header, file.path)
        if not build and layout:
            build = build_from_records(file, layout, knowledge, case.build)
        if build := settle_build(build, case, file.path):
            found.setdefault(build, file.path)
    if len(found) > 1:
        raise InputError(f"{found['GRCh37']} is on GRCh37 and {found['GRCh38']} on GRCh38. Give files of one build.")
    if not found:
        warnings.append(f"Neither the header nor the variants show the build, so {DEFAULT} was assumed: see --build.")
    return next(iter(found), DEFAULT)


def build_from_records(vcf: VcfFile, layout: Layout, knowledge: Knowledge, stated: Build | None) -> Build | None:
    """Coding variants lie in their genes' exons on one build only. It takes more of them to overrule the user."""
    genes, annotator, votes = knowledge.genes, Annotator(layout, knowledge, DEFAULT), dict.fromkeys(BUILDS, 0)
    for candidates in itertools.islice(_candidates(vcf, annotator), RECORDS_SEEN):
        for found in candidates:
            gene = genes.index.get(found.gene)
            if gene is not None and not found.flags and found.consequence not in so.OUTSIDE_EXONS:
                distances = {b: exon_distance(genes.models(b), gene, found.chrom, found.pos) for b in BUILDS}
                fitting = [build for build, distance in distances.items() if distance is not None and distance < 10]
                if len(fitting) == 1 and None not in distances.values():
                    votes[fitting[0]] += 1
        if max(votes.values()) >= ENOUGH_VOTES:
            break
    worse, better = sorted(BUILDS, key=votes.__getitem__)
    return better if votes[better] > 4 * votes[worse] and votes[better] >= (3 if stated else 1) else None


def _candidates(vcf: VcfFile, annotator: Annotator) -> Iterator[list[Candidate]]:
    """Those of each record's first allele. The first records mostly settle it, so few are annotated at a time."""
    for alleles in filter(None, (first_alleles(vcf, block) for block in vcf.blocks())):
        usable = np.flatnonzero(alleles.records.ref_length)
        for some in np.split(usable, range(AT_ONCE, len(usable), AT_ONCE)):
            yield from map(annotator.candidates(alleles.at(some), [NO_CALL] * len(some)).own, range(len(some)))
