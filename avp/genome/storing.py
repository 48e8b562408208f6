"""Adding a genome or ClinVar to what `avp data` keeps. Each is read and checked in full before it replaces anything."""

from __future__ import annotations

import datetime
import itertools
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import orjson

from avp.files import atomic_path
from avp.genome.annotations.clinvar_table import load_clinvar
from avp.genome.annotator.genes import write_genes
from avp.genome.annotator.reference import Fasta
from avp.genome.builds import DEFAULT, NAMES, build_of
from avp.genome.stored import CARD, CLINVAR, FASTA, FORMAT, stored_card, stored_folder
from avp.genome.vcf.file import VcfFile
from avp.genome.vcf.streams import open_bytes
from avp.knowledge.fetch import Status, delete, downloaded, workplace
from avp.knowledge.genes import BUILDS
from avp.records.case import Build
from avp.records.errors import InputError

_ENSEMBL = "https://ftp.ensembl.org/pub"
ADDRESSES: dict[str, dict[Build, tuple[str, ...]]] = {
    "genome": {
        "GRCh37": (
            f"{_ENSEMBL}/grch37/release-111/fasta/homo_sapiens/dna/Homo_sapiens.GRCh37.dna.primary_assembly.fa.gz",
            f"{_ENSEMBL}/grch37/release-87/gff3/homo_sapiens/Homo_sapiens.GRCh37.87.gff3.gz",
        ),
        "GRCh38": (
            f"{_ENSEMBL}/release-113/fasta/homo_sapiens/dna/Homo_sapiens.GRCh38.dna.primary_assembly.fa.gz",
            f"{_ENSEMBL}/release-113/gff3/homo_sapiens/Homo_sapiens.GRCh38.113.gff3.gz",
        ),
    },
    "clinvar": {build: (f"https://ftp.ncbi.nlm.nih.gov/pub/clinvar/vcf_{build}/clinvar.vcf.gz",) for build in BUILDS},
}
TITLES = {"genome": "A genome and its genes, to annotate raw VCFs", "clinvar": "ClinVar's classifications"}
LICENCES = {"genome": "unrestricted (Ensembl)", "clinvar": "public domain"}


def status() -> Iterator[Status]:
    for source, title in TITLES.items():
        builds = [build for build in BUILDS if stored_folder(source, build).is_dir()]
        if not builds:
            yield Status(source, "not added", "", LICENCES[source], title)
        for build in builds:
            try:
                card = stored_card(source, build) or {}
            except InputError:
                yield Status(source, "damaged", build, LICENCES[source], f"run `avp data remove {source}`, then add it")
                continue
            release = f"{build}, {card['release'] or 'added ' + card['added']}"
            yield Status(source, "added", release, LICENCES[source], f"{title}: {card['holds']}")


def fetch(source: str, build: Build | None, mirror: str | None) -> str:
    addresses = {address.rpartition("/")[2]: address for address in ADDRESSES[source][build or DEFAULT]}
    with downloaded(addresses, mirror) as folder:
        return add(source, [folder / name for name in addresses], build)


def add(source: str, paths: Sequence[Path], build: Build | None) -> str:
    """Say what was added. `build` is needed only where the files don't show theirs."""
    with workplace() as scratch:
        (folder := scratch / source).mkdir()
        build, release, holds = (_add_genome if source == "genome" else _add_clinvar)(paths, build, folder)
        files = {path.name: path.stat().st_size for path in folder.iterdir()}
        card = {"format": FORMAT, "release": release, "added": datetime.date.today(), "holds": holds, "files": files}
        (folder / CARD).write_bytes(orjson.dumps(card))
        with atomic_path(stored_folder(source, build)) as draft:
            shutil.move(folder, draft)
    return f"{source}: {build}, {holds}"


def remove(source: str, build: Build | None) -> bool:
    """Of both builds, unless one is named."""
    return sum(delete(stored_folder(source, each)) for each in ([build] if build else BUILDS)) > 0


def _add_genome(paths: Sequence[Path], stated: Build | None, folder: Path) -> tuple[Build, str, str]:
    starts = {path: _start(path) for path in paths}
    sequences = [path for path in paths if starts[path].startswith(">")]
    if len(paths) != 2 or len(sequences) != 1:
        raise InputError(f"{paths[0]}: a genome is one FASTA file and one GFF3 file. Give both, and no others.")
    fasta_path, gff = sequences[0], next(path for path in paths if path not in sequences)
    with open_bytes(fasta_path) as source, (folder / FASTA).open("wb") as copy:  # plain, which is read fastest
        shutil.copyfileobj(source, copy, 1 << 20)
    try:
        fasta = Fasta(folder / FASTA)
    except InputError as error:
        raise InputError(str(error).replace(str(folder / FASTA), str(fasta_path))) from None
    comments = "".join(line for line in starts[gff].lower().splitlines(keepends=True) if line.startswith("#"))
    named = [build for build in BUILDS if re.search(NAMES[build], comments)]
    build = _settled({fasta_path: fasta.build, gff: named[0] if len(named) == 1 else None, "--build": stated})
    genes = write_genes(gff, fasta.names, folder)
    genes.find_exons(gff, fasta.names)
    genes.store(folder)
    for name, end in genes.ends.items():
        if end > fasta.lengths[fasta.names[name]] and name != "M":  # a gene may span the circle's seam
            raise InputError(f"{gff}: has genes past the end of {name} in {fasta_path}. Give whole files of one build.")
    holds = f"{len(fasta.lengths):,} sequences, {len(genes.ends):,} of them with genes"
    return build, gff.name.partition(".gff")[0], holds


def _add_clinvar(paths: Sequence[Path], stated: Build | None, folder: Path) -> tuple[Build, str, str]:
    paths = [path for path in paths if path.suffix not in (".tbi", ".csi", ".md5")] or paths
    if len(paths) > 1:
        raise InputError(f"{paths[1]}: ClinVar is added from one VCF at a time. Give clinvar.vcf.gz.")
    vcf = VcfFile(paths[0])
    build = _settled({paths[0]: build_of(vcf.header, paths[0]), "--build": stated})
    shutil.copyfile(paths[0], folder / CLINVAR)
    try:
        alleles = len(load_clinvar(folder / CLINVAR, build))
    except InputError as error:
        raise InputError(str(error).replace(str(folder / CLINVAR), str(paths[0]))) from None
    if not alleles:
        raise InputError(f"{paths[0]}: holds no classified allele. Give ClinVar's clinvar.vcf.gz.")
    release = next((line.partition("=")[2] for line in vcf.header.lines if line.startswith("##fileDate=")), "")
    return build, release, f"{alleles:,} alleles"


def _start(path: Path) -> str:
    with open_bytes(path) as stream:
        return stream.read(1 << 16).decode(errors="replace").lstrip()


def _settled(said: dict[object, Build | None]) -> Build:
    known = [(where, build) for where, build in said.items() if build]
    for (one, first), (other, second) in itertools.pairwise(known):
        if first != second:
            raise InputError(f"{one} is on {first}, but {other} says {second}. Give files of one build.")
    return known[0][1] if known else DEFAULT
