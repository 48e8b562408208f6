"""Normalising, sorting and calling consequences, with the records shared out between processes."""

from __future__ import annotations

import itertools
import mmap
from pathlib import Path
from typing import NamedTuple

from avp.bcftools import WORKERS, Bcftools, Command, Worker
from avp.genome.annotator.genes import MITOCHONDRIAL, GeneFiles
from avp.genome.annotator.prepare import Prepared
from avp.genome.annotator.spool import Span, Spool
from avp.records.errors import InputError

OLD_RECORD = "AVP_OLD_RECORD"  # CHROM|POS|REF|ALT, and the allele's number if it was split off
MITOCHONDRIAL_CODE = "2"  # NCBI's number for the vertebrate mitochondrial genetic code
WORTH_SHARING = 1 << 17  # bytes of records


class Job(NamedTuple):
    worker: Worker
    output: Path


class Caller:
    """The work starts at once. `subject` names the VCF in a message."""

    def __init__(self, bcftools: Bcftools, prepared: Prepared, genes: GeneFiles, subject: object) -> None:
        self._bcftools, self._prepared, self._genes, self._subject = bcftools, prepared, genes, subject
        self._jobs: dict[str, list[Job]] = {}
        for part, records in prepared.parts.items():
            shares = records.shares(prepared.order, WORKERS if records.size >= WORTH_SHARING else 1)
            # Reading genes takes longer than calling an exome, so a share is given only those of its chromosomes.
            self._jobs[part] = [
                self._job(part, number, share, genes.spans(part, share.places)) for number, share in enumerate(shares)
            ]

    def called(self, part: str) -> list[Path]:
        """VCFs that follow one another in the FASTA's order. The part's other working files are deleted."""
        records, jobs = self._prepared.parts[part], self._jobs[part]
        if not self._succeed(jobs):
            for job in jobs:
                job.worker.stop()
            jobs = [self._job(part, len(jobs), records, self._genes.parts[part].whole())]
            jobs[0].worker.wait(self._subject)
        kept = [job.output for job in jobs]
        for path in set(records.path.parent.glob(f"{records.path.stem}.*")) - set(kept):
            if path.is_file():
                path.unlink()
        return kept

    def _succeed(self, jobs: list[Job]) -> bool:
        """Shares can fail where the whole would not: one has no usable gene, or its records belong before the cut."""
        try:
            for job in jobs:
                job.worker.wait(self._subject)
        except InputError:
            return False
        seams = ((_last_place(one.output), _first_place(other.output)) for one, other in itertools.pairwise(jobs))
        return all(last[0] != first[0] or last[1] < first[1] for last, first in seams)

    def _job(self, part: str, number: int, records: Spool, genes: list[Span]) -> Job:
        """Each allele alone, without regard to phase: a neighbour must not hide a damaging change."""
        steps = "raw", "split", "sort", "ordered", "called"
        raw, split, sort, ordered, called = (records.path.with_suffix(f".{number}.{step}") for step in steps)
        with raw.open("wb") as stream:
            stream.write("".join(line + "\n" for line in self._prepared.header()).encode())
            stream.writelines(records.texts(records.spans(records.places)))
        options = "--no-version", "--fasta-ref", self._prepared.fasta
        splitting = "--multiallelics", "-any", "--old-rec-tag", OLD_RECORD
        commands: list[Command] = [
            ("norm", *options, *splitting, "--force", "--check-ref", "w", "-Ou", "-o", split, raw),
            ("sort", "-T", sort, "-Ou" if genes else "-Ov", "-o", ordered, split),
        ]
        if genes:
            code = ["--genetic-code", MITOCHONDRIAL_CODE] * (part == MITOCHONDRIAL)
            alone = "--local-csq", "--samples", "-", "--force"
            commands.append(("csq", *options, *code, "--gff-annot", "-", *alone, "-Ov", "-o", called, ordered))
        worker = self._bcftools.start(commands, self._genes.parts[part].texts(genes))
        return Job(worker, called if genes else ordered)


def _first_place(path: Path) -> tuple[bytes, int]:
    with path.open("rb") as stream:
        return _place(next(line for line in stream if not line.startswith(b"#")))


def _last_place(path: Path) -> tuple[bytes, int]:
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as text:
        return _place(text[text.rfind(b"\n", 0, -1) + 1 :])


def _place(line: bytes) -> tuple[bytes, int]:
    chrom, pos, _ = line.split(b"\t", 2)
    return chrom, int(pos)
