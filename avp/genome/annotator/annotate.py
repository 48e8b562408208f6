"""Annotating a raw VCF: bcftools normalises it and calls consequences, then frequencies and ClinVar are joined."""

from __future__ import annotations

import collections
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from avp.bcftools import WORKERS, Bcftools, Command
from avp.files import atomic_path
from avp.genome.annotations.joins import Joins
from avp.genome.annotator.calling import OLD_RECORD, Caller
from avp.genome.annotator.genes import GeneFiles, write_genes
from avp.genome.annotator.non_coding import placed
from avp.genome.annotator.prepare import prepare
from avp.genome.annotator.reference import Reference
from avp.genome.formats.vcf_lines import info_line
from avp.genome.limits import Limits, lowered
from avp.genome.sites import chromosome, minimal
from avp.genome.stored import Respelled
from avp.genome.vcf.file import VcfFile
from avp.genome.vcf.records import NO_ALLELE
from avp.records.case import Case
from avp.records.errors import InputError

OUTPUT_TYPES = {".vcf": "v", ".vcf.gz": "z", ".bcf": "b"}
POPULATION_KEYS = {  # in the order of Population: the field that each needs, its meaning, number and type
    "gnomAD_AF": ("frequency", "Allele frequency", "A", "Float"),
    "gnomAD_AF_popmax": ("popmax", "Highest frequency in one population", "A", "Float"),
    "gnomAD_AN": ("frequency", "Alleles counted for the highest frequency", "A", "Integer"),
    "gnomAD_nhomalt": ("homozygotes", "Homozygotes", "A", "Integer"),
    "gnomAD_FILTER": ("frequency", "Filters that the record failed", ".", "String"),
}
CLINVAR_KEYS = {"CLNSIG": "ClinVar's classification", "CLNREVSTAT": "ClinVar's review status"}
_CONSEQUENCES = re.compile(r"BCSQ=(?<![^;]BCSQ=)([^;]*+)")


def annotate(
    vcf: VcfFile, reference: Reference, output: Path, case: Case, bcftools: Bcftools, say: Callable[[str], None]
) -> None:
    """Every record reaches `output`, with or without annotation. The case names the files to join."""
    if not (kinds := [kind for ending, kind in OUTPUT_TYPES.items() if output.name.endswith(ending)]):
        raise InputError(f"{output}: can't tell the format. End the name with {', '.join(OUTPUT_TYPES)}.")
    with (
        atomic_path(output) as draft,
        tempfile.TemporaryDirectory(prefix=".avp-", dir=_beside(draft)) as scratch,
        bcftools,
    ):  # its processes end before their folder goes
        annotation = Annotation(vcf, reference, Path(scratch).resolve(), case)
        whole = annotation.write(bcftools, say)
        if annotation.in_order and kinds[0] == "v" and not draft.exists():
            whole.rename(draft)
        else:
            bcftools.start(_converting(whole, annotation.in_order, kinds[0], draft.absolute())).wait(vcf.path)
    for line in annotation.warnings:
        say(line)
    counts = annotation.counts
    found = ", ".join(f"{count:,} {name}" for name, count in counts.items() if name != "alleles")
    say(f"wrote {output}: {counts['alleles']:,} normalised alleles" + (f" ({found})" if found else ""))


def _converting(whole: Path, in_order: bool, kind: str, output: Path) -> list[Command]:
    """`sort` could write the output itself, but only `view` compresses on several threads."""
    ordered = whole if in_order else whole.with_name("ordered.bcf")
    sort = "sort", "-T", whole.with_name("sort"), "-Ou", "-o", ordered, whole
    view = "view", "--no-version", "--threads", WORKERS, "-O", kind, "-o", output, ordered
    return [view] if in_order else [sort, view]


def _beside(path: Path) -> Path | None:
    """A genome's working files may not fit in the system's temporary folder."""
    return None if path.exists() else path.parent


class Annotation:
    """One file's annotation, with its working files in `folder`. Without a case, nothing is joined."""

    def __init__(self, vcf: VcfFile, reference: Reference, folder: Path, case: Case | None = None) -> None:
        self._vcf, self._folder, self._reference = vcf, folder, reference
        replaced = [*(POPULATION_KEYS if case and case.frequencies else ())]
        replaced += CLINVAR_KEYS if case and case.clinvar else ()
        self._prepared = prepared = prepare(vcf, reference, folder, replaced)
        self._joins = Joins(case, prepared.build) if case else None
        if self._joins and any(line.startswith("##INFO=<ID=CLNSIG,") for line in prepared.lines):
            self._joins.clinvar = None  # the file has its own
        self._stored = reference.genes.is_dir() and reference.build
        self._genes = (
            GeneFiles.stored(reference.genes) if self._stored else write_genes(reference.genes, prepared.used, folder)
        )
        self.counts = collections.Counter[str]()
        self.warnings = prepared.warnings
        self.respelled = Respelled()
        self.in_order = len(prepared.parts) == 1 and not prepared.aside.stat().st_size

    def write(self, bcftools: Bcftools, say: Callable[[str], None] = lambda line: None) -> Path:
        """A plain VCF in the folder: the nuclear variants, the mitochondrial ones, and then what passes through."""
        prepared, whole = self._prepared, self._folder / "whole.vcf"
        caller = Caller(bcftools, prepared, self._genes, self._vcf.path)
        if not self._stored:
            self._genes.find_exons(self._reference.genes, prepared.used)
        with whole.open("wb") as stream, lowered(Limits()):
            stream.write("".join(line + "\n" for line in prepared.header(self._header())).encode())
            for part in prepared.parts:
                say(f"calling consequences on the {part} variants")
                for called in caller.called(part):
                    stream.writelines(map(self._finished, VcfFile(called).blocks()))
                    called.unlink()
            with prepared.aside.open("rb") as aside:
                shutil.copyfileobj(aside, stream)
        gff = self._reference.genes
        if absent := sorted(chrom for chrom in prepared.used.keys() - self._genes.ends if len(chrom) < 3):
            self.warnings.append(
                f"{gff} has no genes on chromosome {', '.join(absent)}: variants there have no consequence."
            )
        if self.counts["alleles"] and not self.counts["in genes"]:
            self.warnings.append(f"{gff}: no variant lies in any of its transcripts. Check its build.")
        self.warnings += self._joins.warnings if self._joins else []
        return whole

    def _header(self) -> Iterator[str]:
        yield info_line(
            "BCSQ", "BCFtools/csq. Format: Consequence|gene|transcript|biotype|strand|amino_acid_change|dna_change"
        )
        for key, (needed, meaning, *kind) in POPULATION_KEYS.items():
            if self._joins and needed in self._joins.fields:
                yield info_line(key, f"{meaning}, from the joined population VCF", *kind)
        if self._joins and self._joins.clinvar:
            yield from map(info_line, CLINVAR_KEYS, CLINVAR_KEYS.values())

    def _finished(self, block: bytes) -> bytes:
        """bcftools's records as they are written. Those that can't change are not split into cells."""
        lines, joining = block.decode(errors="replace").split("\n")[:-1], bool(self._joins)
        self.counts["alleles"] += len(lines)
        self.counts["in genes"] += len([line for line in lines if "BCSQ=" in line])
        lines = [
            self._edited(line) if joining or OLD_RECORD in line or "non_coding" in line else line for line in lines
        ]
        return "\n".join([*filter(None, lines), ""]).encode()

    def _edited(self, line: str) -> str:
        cells = line.split("\t", 8)
        old = _take_old_record(cells) if OLD_RECORD in cells[7] else ""
        if cells[4] in NO_ALLELE:  # it was split off, since a record with no other is not sent to bcftools
            self.counts["alleles"] -= 1
            self.counts["in genes"] -= "BCSQ=" in line
            # A gVCF's <NON_REF> is left out: alone it would say that the sample has no variant here.
            return "" if cells[4].startswith("<") else "\t".join(cells)
        if old:
            self._note_respelling(cells, old)
        if "non_coding" in cells[7]:
            self._place_non_coding(cells)
        if self._joins:
            self._join(cells, self._joins)
        return "\t".join(cells)

    def _note_respelling(self, cells: list[str], old: str) -> None:
        _, pos, ref, alts, *number = old.split("|")
        before = int(pos), ref.upper(), alts.upper().split(",")[int(number[0]) - 1 if number else 0]
        if before != (now := (int(cells[1]), cells[3].upper(), cells[4].upper())):
            self.respelled[chromosome(cells[0]), *now] = before

    def _place_non_coding(self, cells: list[str]) -> None:
        pos, ref, alt = minimal(int(cells[1]), cells[3], cells[4])
        where = self._genes.bounds.get(chromosome(cells[0]), {}), pos + (len(ref) > len(alt)), pos + len(ref) - 1
        cells[7] = _CONSEQUENCES.sub(lambda found: "BCSQ=" + placed(found[1], *where), cells[7])

    def _join(self, cells: list[str], joins: Joins) -> None:
        site = chromosome(cells[0]), *minimal(int(cells[1]), cells[3].upper(), cells[4].upper())
        pairs: list[tuple[str, object]] = []
        if joins.frequencies and (population := joins.frequencies.population(site)):
            failed = population.failed_filter.replace(";", ",")
            pairs += zip(POPULATION_KEYS, population._replace(failed_filter=failed), strict=True)
            self.counts["with a frequency"] += 1
        if joins.clinvar and (assertion := joins.clinvar.assertion(site)):
            pairs += zip(CLINVAR_KEYS, assertion, strict=True)
            self.counts["in ClinVar"] += 1
        if items := [f"{key}={value}" for key, value in pairs if value not in (None, "")]:
            cells[7] = ";".join([cells[7]] * (cells[7] != ".") + items)


def _take_old_record(cells: list[str]) -> str:
    """The INFO item that tells how bcftools found the record, which is taken out."""
    items = cells[7].split(";")
    old = items.pop(next(n for n, item in enumerate(items) if item.startswith(OLD_RECORD + "=")))
    cells[7] = ";".join(items) or "."
    return old
