"""What the library knows of a patient's candidates: the lab's verdicts, and how often it has seen each allele."""

from __future__ import annotations

import collections
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from avp.genome.sites import minimal
from avp.genome.vcf.file import VcfFile
from avp.library.frequencies import read_people
from avp.library.store import Library
from avp.records.case import Build, Case
from avp.records.genome import Candidate, Genome, SetAside
from avp.records.review import VERDICT_FLAG, WITHDRAWN, Verdict

Judged = Callable[[list[Candidate]], list[Candidate]]

_BY_SPAN = ("DEL", "DUP", "INV")  # which callers write in several ways


def allele_of(candidate: Candidate, build: Build) -> str:
    """Stored with each verdict, so a change here needs a new version of that format."""
    if span := candidate.structural:
        kind = span.kind if span.kind in _BY_SPAN else f"{span.kind} {candidate.alt}"
        return f"{build} {candidate.chrom}:{candidate.pos}-{span.end} {kind}"
    pos, ref, alt = minimal(candidate.pos, candidate.ref, candidate.alt)
    if len(ref) != len(alt) and ref[0] == alt[0]:  # ANNOVAR's tables lack the base that anchors an indel
        return f"{build} {candidate.chrom}:{pos + 1} {ref[1:]}>{alt[1:]}"
    return f"{build} {candidate.chrom}:{pos} {ref}>{alt}"


def add_in_house(library: Library, genome: Genome, case: Case, files: Sequence[VcfFile] = ()) -> None:
    """`files` stand in for the case's. A file of counts that was asked for comes before the library's."""
    if not case.in_house and (files or case.vcf) and library.index.has_any("families"):
        people = read_people(case, files)
        with library.index.reading() as database:
            library.index.frequencies.add_in_house(database, genome, case, people)


def with_verdicts(library: Library, genome: Genome, own_case: str | None = None) -> Genome:
    """A copy, since a genome in memory is ranked again after the next verdict."""
    if not library.index.has_any("verdicts"):
        return replace(genome, candidates=genome.candidates.copy())

    def judged(candidates: list[Candidate]) -> list[Candidate]:
        alleles, by_allele = [allele_of(c, genome.build) for c in candidates], collections.defaultdict(list)
        for verdict in library.index.verdicts(alleles) if alleles else ():
            by_allele[verdict.allele].append(replace(verdict, own=verdict.case == own_case))
        return [_judged(c, by_allele[a]) if a in by_allele else c for c, a in zip(candidates, alleles, strict=True)]

    return replace(
        genome,
        candidates=judged(genome.candidates),
        deep_intronic=_judged_records(genome.deep_intronic, judged),
        packed_introns=[_JudgedWhenTaken(records, judged) for records in genome.packed_introns],
    )


def _judged_records(records: list[SetAside], judged: Judged) -> list[SetAside]:
    each = iter(judged([candidate for record in records for candidate in record.candidates]))
    return [SetAside([next(each) for _ in record.candidates], record.filter) for record in records]


@dataclass
class _JudgedWhenTaken:
    """A genome's packed intronic records, of which only the suspected genes' are ever read."""

    packed: Any
    judged: Judged

    def __getattr__(self, name: str) -> Any:
        return getattr(self.packed, name)

    def take(self, genes: Collection[str], knowledge: Any) -> tuple[list[SetAside], Any]:
        records, rest = self.packed.take(genes, knowledge)
        return _judged_records(records, self.judged), _JudgedWhenTaken(rest, self.judged)


def _judged(candidate: Candidate, verdicts: list[Verdict]) -> Candidate:
    verdicts = sorted(verdicts, key=lambda verdict: not verdict.own)
    return replace(candidate, verdicts=tuple(verdicts), flags=(*_flags(verdicts), *candidate.flags))


def _flags(verdicts: list[Verdict]) -> list[str]:
    """They go into every output, so they name no other patient's case."""
    groups = collections.defaultdict(list)
    for verdict in verdicts:
        if verdict.stands:
            groups[verdict.own, verdict.verdict].append(verdict)
    flags = []
    for (own, word), (last, *others) in groups.items():
        where = "" if own else f" in {len(others) + 1:,} library case{'s' * bool(others)}"
        flags.append(f"{VERDICT_FLAG}{word}{where} ({'last ' * bool(others)}by {last.reviewer}, {last.date[:10]})")
    last_words = {verdict.reviewer.casefold(): verdict for verdict in reversed(verdicts) if verdict.own}
    if len({verdict.verdict for verdict in last_words.values()} - {WITHDRAWN}) > 1:
        flags.append("reviewers disagree")
    return flags
