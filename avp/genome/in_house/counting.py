"""Counting a table's cases into an in-house file."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from avp.genome import read_genome
from avp.genome.builds import build_of, settle_build
from avp.genome.family.samples import family_of
from avp.genome.filter.results import RawFile
from avp.genome.formats.detect import open_variants
from avp.genome.in_house.carried import Carried, countable, read_carried
from avp.genome.in_house.counts import BuildCounts, Counts
from avp.genome.in_house.families import Family, describe_family
from avp.genome.vcf.file import VcfFile
from avp.knowledge import Knowledge, load_knowledge
from avp.knowledge.allele_keys import find_keys
from avp.knowledge.genes import BUILDS
from avp.knowledge.seen import Seen
from avp.parallel import run_parallel
from avp.records.case import Build, Case
from avp.records.errors import InputError

CASES_A_PASS = 100  # of one joint VCF
ENOUGH_LISTED = 10  # alleles on gnomAD's list, to tell the build


class Reading(NamedTuple):
    case: str
    build: Build
    family: Family
    patient: Carried


class Outcome(NamedTuple):
    case: str
    state: str  # counted, known (the case itself, or its family) or failed
    detail: str = ""


def count_cases(
    cases: Sequence[Case], counts: Counts, jobs: int | None = None, scheduler: str | None = None
) -> Iterator[Outcome]:
    """Add each case whose family isn't counted yet. One that fails doesn't stop the others."""
    by_files: dict[tuple[Path, ...], list[Case]] = {}
    for case in cases:
        by_files.setdefault(case.vcf, []).append(case)
    passes = [same[at : at + CASES_A_PASS] for same in by_files.values() for at in range(0, len(same), CASES_A_PASS)]
    few = len(passes) < 8 and not jobs and not scheduler  # quicker than starting workers
    counted_as: dict[tuple[Build, int], str] = {}
    for readings in run_parallel(functools.partial(_read, counts.salt), passes, 1 if few else jobs, scheduler):
        for reading in readings:
            yield reading if isinstance(reading, Outcome) else _add(reading, counts, counted_as)


def _add(reading: Reading, counts: Counts, counted_as: dict[tuple[Build, int], str]) -> Outcome:
    own = counts.builds.setdefault(reading.build, BuildCounts())
    if relatives := sorted(own.register.relatives(reading.family)):
        for number in () if own.register.knows(reading.family) else relatives:
            own.register.add(number, reading.family)
        return Outcome(reading.case, "known", counted_as.get((reading.build, relatives[0]), ""))
    counted_as[reading.build, len(own.register.counted)] = reading.case
    own.register.add(len(own.register.counted), reading.family)
    own.add(reading.patient)
    return Outcome(reading.case, "counted")


def _read(salt: str, cases: list[Case]) -> list[Reading | Outcome]:
    """The cases of one set of files, in one pass over them."""
    knowledge, names = load_knowledge(), {}
    results: dict[str, Reading | Outcome] = {}
    try:
        files = [open_variants(path) for path in dict.fromkeys(cases[0].vcf)]
        for case in cases:
            try:
                names[case.name] = [person.name for person in family_of(case, files, [])]
            except InputError as error:
                results[case.name] = Outcome(case.name, "failed", str(error))
        everyone = list(dict.fromkeys(name for family in names.values() for name in family))
        carried = read_carried(files, everyone)
    except InputError as error:
        return [Outcome(case.name, "failed", str(error)) for case in cases]
    for case in (case for case in cases if case.name in names):
        people = {name: carried[name] for name in names[case.name]}
        patient = people[names[case.name][0]]
        try:
            if not len(patient.keys):
                raise InputError(f"{files[0].path}: {names[case.name][0]} carries no small variant. Check the file.")
            build = _build(case, files, patient, knowledge)
            family = describe_family(people, case, Seen(knowledge).keys(build), salt)
            results[case.name] = Reading(case.name, build, family, countable(patient, knowledge, build))
        except InputError as error:
            results[case.name] = Outcome(case.name, "failed", str(error))
    return [results[case.name] for case in cases]


def _build(case: Case, files: list[VcfFile], patient: Carried, knowledge: Knowledge) -> Build:
    stated = {settle_build(build_of(file.header, file.path), case, file.path) for file in files} - {None}
    if len(stated) == 1 and (build := stated.pop()):
        return build
    listed = {build: find_keys(Seen(knowledge).keys(build), patient.keys)[1].sum() for build in BUILDS}
    worse, better = sorted(BUILDS, key=listed.__getitem__)
    if len(files) == 1 and listed[better] >= ENOUGH_LISTED + 4 * listed[worse]:
        return better
    try:
        return read_genome(case, knowledge).build
    except RawFile as error:
        raise InputError(
            f"{error.path}: nothing in it shows the build. Give that in the table's `build` column."
        ) from None
