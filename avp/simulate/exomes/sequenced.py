"""Reads a really sequenced exome, with every call that its proband carries, to serve as a background."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from avp.evidence.inheritance.family_checks import check_family
from avp.genome import read_genome
from avp.genome.annotations.alleles import Annotator
from avp.genome.annotations.field_maps import find_layout
from avp.genome.consequences import ALTERING, FLANKING, TRUNCATING
from avp.genome.formats.detect import open_variants
from avp.genome.vcf.alleles import first_alleles
from avp.genome.vcf.file import VcfFile
from avp.genome.vcf.records import Record
from avp.knowledge import Knowledge
from avp.knowledge.genes import CHROMOSOMES
from avp.records.case import Build, Case
from avp.records.errors import InputError, LimitError
from avp.records.genome import PREDICTORS, Call, Candidate, Genome, Person
from avp.simulate.exomes.laboratory import Laboratory
from avp.simulate.exomes.reads import NO_CALL, Calls
from avp.simulate.exomes.variants import CONSEQUENCES, KIND_OF, Kind, new_variants
from avp.simulate.exomes.vcf import Records

IMPACTS = dict.fromkeys(ALTERING, "MODERATE") | dict.fromkeys(TRUNCATING, "HIGH") | dict(CONSEQUENCES.values())
ESCAPES = str.maketrans({mark: f"%{ord(mark):X}" for mark in "=,;| "})
MOST_RECORDS = 500_000
UNKNOWN_FREQUENCY = "AF_RANGE"  # the INFO key that gives bounds in place of a frequency


@dataclass
class SequencedExome:
    name: str
    records: Records
    variants: np.ndarray  # the same rows
    bounds: np.ndarray  # the lowest and the highest frequency of each row; NaN where the file's own value stands
    family: tuple[Person, ...]
    build: Build
    lab: Laboratory  # one like it, to measure the spiked variants
    warnings: list[str]


def read_sequenced(case: Case, knowledge: Knowledge) -> SequencedExome:
    path, genome = case.vcf[0], read_genome(case, knowledge)
    if genome.records > MOST_RECORDS:
        raise LimitError(f"{path}: a background may have {MOST_RECORDS:,} records. Cut it down to the exome.")
    if not (sex := genome.family[0].sex or check_family(genome).sex):
        raise InputError(f"{path}: the background's sex can't be told from its calls. Give --sex or --ped.")
    warnings = list(genome.warnings)
    found = list(_carried(open_variants(path), genome, knowledge, warnings))
    if not found:
        raise InputError(f"{path}: the proband has no small variant in it, so it can't be a background. Give an exome.")
    kept = [candidate for candidate, _ in found]
    genes = [knowledge.genes.find(c.gene) for c in kept]
    records = _records(kept, [gene is None or knowledge.genes.coding[gene] for gene in genes], genome.fields)
    variants = new_variants(
        len(kept),
        gene=[gene or 0 for gene in genes],
        kind=[KIND_OF.get(c.consequence, Kind.INTRON) for c in kept],
        frequency=[c.frequency or 0 for c in kept],
        site=np.arange(len(kept)),
        own_call=True,
        **{name: getattr(records, name) for name in ("chrom", "pos", "ref", "alt")},
    )
    bounds = np.array([bounds for _, bounds in found]).T
    family = replace(genome.family[0], sex=sex), *genome.family[1:]
    lab = _laboratory(kept, records.calls, genome.fields)
    return SequencedExome(path.name.partition(".")[0], records, variants, bounds, family, genome.build, lab, warnings)


def _carried(
    vcf: VcfFile, genome: Genome, knowledge: Knowledge, warnings: list[str]
) -> Iterator[tuple[Candidate, tuple[float, float]]]:
    """Each small allele of the proband, for each gene that it lies in, with the bounds of its frequency."""
    layout = find_layout(vcf, None)
    if not layout or not vcf.header.samples:
        raise InputError(f"{vcf.path}: a background needs annotated small variants with genotypes. Give an exome.")
    annotator, left_out = Annotator(layout, knowledge, genome.build), 0
    columns = [vcf.header.samples.index(person.name) for person in genome.family]
    for first in filter(None, (first_alleles(vcf, block) for block in vcf.blocks())):
        small = ~first.structural() & [chrom in CHROMOSOMES for chrom in first.records.chrom]
        left_out += len(first) - int(small.sum())
        alleles = first.at(small).with_others()
        alleles = alleles.at(alleles.real & np.array([call.copies for call in alleles.calls(columns[0])], bool))
        family = list(map(alleles.calls, columns))
        found = annotator.candidates(alleles, family[0])
        for place, calls in enumerate(zip(*family, strict=True)):
            candidates, line = found.own(place), first.records.line(alleles.record[place])
            for candidate in [c for c in candidates if c.consequence not in FLANKING] or candidates[:1]:
                candidate.calls = calls
                yield candidate, _bounds(vcf, line, vcf.parse(line))
    if left_out:
        warnings.append(f"{vcf.path}: {left_out} structural or unplaced variants are left out of the background.")


def _bounds(vcf: VcfFile, line: str, record: Record) -> tuple[float, float]:
    if UNKNOWN_FREQUENCY not in record.info:
        return math.nan, math.nan
    try:
        low, high = map(float, record.info[UNKNOWN_FREQUENCY].split(","))
    except ValueError:
        low = high = math.nan
    if not (0 <= low <= high < 1 and high):
        raise vcf.error(line, f"{UNKNOWN_FREQUENCY} is not two frequencies like 0,0.0002. Mend it.")
    return low, high


def _laboratory(candidates: list[Candidate], calls: Calls, fields: frozenset[str]) -> Laboratory:
    counted = calls.reads[0] >= 0
    return Laboratory(
        fields=fields,
        depth=float(np.median(calls.depth[0][counted])) if counted.any() else Laboratory.depth,
        scores_indels=any(c.scores for c in candidates if len(c.ref) != len(c.alt)),
        read_counts=bool(counted.any()),
        genotype_quality=bool((calls.genotype_quality >= 0).any()),
        best_quality=int(np.percentile(calls.genotype_quality[0], 60).clip(20, 99)),
        haploid_x=bool(calls.haploid.any()),
        minor_transcripts=not all(c.canonical for c in candidates),
        common_variants=True,
    )


def _records(candidates: list[Candidate], coding: list[bool], fields: frozenset[str]) -> Records:
    def by_member(value: Callable[[Call], float | None]) -> np.ndarray:
        values = np.array([list(map(value, c.calls)) for c in candidates], float)
        return np.nan_to_num(values, nan=NO_CALL).T.astype(int)

    def text(name: str) -> np.ndarray:
        return np.array([getattr(c, name).translate(ESCAPES) for c in candidates], object)

    counted = [name for name in ("frequency", "popmax", "homozygotes") if name in fields]
    numbers = {
        name: [getattr(c, name) for c in candidates] for name in counted + ["allele_number"] * ("homozygotes" in fields)
    }
    numbers |= {name: [c.scores.get(name) for c in candidates] for name in PREDICTORS if name in fields}
    stars = np.array([-1 if c.clinvar_stars is None else c.clinvar_stars for c in candidates])
    depth, reads = by_member(lambda call: call.depth), by_member(lambda call: call.reads)
    phases = [c.calls[0].haplotype for c in candidates]
    sets: dict[tuple[str, str], int] = {}  # each is named by its first position
    return Records(
        chrom=np.array([CHROMOSOMES.index(c.chrom) for c in candidates]),
        pos=np.array([c.pos for c in candidates]),
        end=np.zeros(len(candidates), int),
        ref=text("ref"),
        alt=text("alt"),
        described={
            "Consequence": text("consequence"),
            "IMPACT": np.array([IMPACTS.get(c.consequence, "MODIFIER") for c in candidates], object),
            "SYMBOL": text("gene"),
            "Feature": text("transcript"),
            "BIOTYPE": np.array(["protein_coding" if is_coding else "ncRNA" for is_coding in coding], object),
            "CANONICAL": np.array(["YES" * c.canonical for c in candidates], object),
            "HGVSc": text("hgvs_c"),
            "HGVSp": text("hgvs_p"),
        },
        numbers={name: np.array(values, float) for name, values in numbers.items()},
        clinvar=(text("clinvar"), stars) if "clinvar" in fields else None,
        calls=Calls(
            copies=np.minimum(by_member(lambda call: call.copies), 2),
            haploid=by_member(lambda call: call.ploidy) == 1,
            depth=np.maximum(depth, reads),
            reads=reads,
            genotype_quality=by_member(lambda call: call.quality),
            quality=np.array([c.quality for c in candidates], float),
            filters=np.array([c.failed_filter or "PASS" for c in candidates], object),
            phase=np.array(
                [
                    sets.setdefault((c.chrom, phase[0]), c.pos) * (1 if phase[1] else -1) if phase else 0
                    for c, phase in zip(candidates, phases, strict=True)
                ]
            ),
        ),
    )
