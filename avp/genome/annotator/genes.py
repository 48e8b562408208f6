"""A GFF3 made fit for bcftools."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from avp.genome.annotator.non_coding import Bounds, Features
from avp.genome.annotator.spool import Span, Spool
from avp.genome.limits import Limits, lowered
from avp.genome.sites import chromosome
from avp.genome.vcf.streams import file_blocks
from avp.records.errors import InputError

NUCLEAR, MITOCHONDRIAL = PARTS = "nuclear", "mitochondrial"  # each has its own genetic code
EXONS = "non_coding_exons.json"
_ONE_SEQUENCE = re.compile(rb"^([^#\t\n][^\t\n]*+)\t.*+\n(?:\1\t.*+\n|###\n)*+", re.MULTILINE)
# bcftools would take GENCODE's start codons for transcripts.
_GENCODE_EXTRA = re.compile(rb"^[^\t]*\t[^\t]*\t(?!(?:gene|transcript|exon|CDS|\w+_prime_UTR)\t).*\n", re.MULTILINE)


def part_of(chrom: str) -> str:
    return MITOCHONDRIAL if chrom == "M" else NUCLEAR


def renamed(lines: bytes, name: bytes, own: bytes) -> bytes:
    """Lines on one sequence, under the FASTA's own name for it."""
    return lines if name == own else (b"\n" + lines).replace(b"\n%b\t" % name, b"\n%b\t" % own)[1:]


@dataclass
class GeneFiles:
    """A folder that `write_genes` has filled."""

    parts: dict[str, Spool]
    ends: dict[str, int] = field(default_factory=dict)  # of the last feature, by chromosome
    bounds: dict[str, Bounds] = field(default_factory=dict)

    @classmethod
    def stored(cls, folder: Path) -> GeneFiles:
        noted = orjson.loads((folder / EXONS).read_bytes())
        parts = {part: Spool(folder / f"{part}.gff3", noted.get("places", {}).get(part)) for part in PARTS}
        return cls(parts, noted["ends"], noted["bounds"])

    def store(self, folder: Path) -> None:
        places = {name: part.places for name, part in self.parts.items()}
        (folder / EXONS).write_bytes(orjson.dumps({"ends": self.ends, "bounds": self.bounds, "places": places}))

    def spans(self, part: str, chroms: Collection[str]) -> list[Span]:
        """Of these chromosomes' features, or of all in a stored genome that doesn't say where they are."""
        spool = self.parts[part]
        return spool.spans(chroms) if spool.places else spool.whole()

    def find_exons(self, gff: Path, names: Mapping[str, str]) -> None:
        """Fills `ends` and `bounds`. It is a step of its own so that bcftools can run meanwhile."""
        has_genes = False
        for spool in self.parts.values():
            for chrom, spans in spool.places.items():
                found = Features(spool.texts(spans))
                self.ends[chrom], self.bounds[chrom] = found.end, found.bounds(spool.texts(spans))
                has_genes |= bool(found.names)
        if names and not has_genes:
            some = ", ".join(list(names.values())[:3])
            raise InputError(f"{gff}: no genes on {some}. Give Ensembl's or GENCODE's GFF3.")


def write_genes(gff: Path, names: Mapping[str, str], folder: Path) -> GeneFiles:
    """Keep the features on the chromosomes in `names`, under the FASTA's names for them."""
    spools = {part: Spool(folder / f"{part}.gff3") for part in PARTS}
    with contextlib.ExitStack() as stack:
        stack.enter_context(lowered(Limits()))
        streams = {part: stack.enter_context(spool.path.open("wb")) for part, spool in spools.items()}
        for name, text in _sequences(gff):
            if (chrom := chromosome(name.decode(errors="replace"))) not in names:
                continue
            part = part_of(chrom)
            if chrom not in spools[part].places and b'gene_id "' in text:
                raise InputError(f"{gff}: this is GTF. Give the same genes as GFF3, from Ensembl or GENCODE.")
            if b";gene_type=" in text:
                text = _GENCODE_EXTRA.sub(b"", text.replace(b"###\n", b""))
                text = text.replace(b";gene_name=", b";Name=").replace(b";transcript_type=", b";biotype=")
            spools[part].add(chrom, renamed(text, name, names[chrom].encode()), streams[part])
    return GeneFiles(spools)


def _sequences(gff: Path) -> Iterator[tuple[bytes, bytes]]:
    """Runs of lines on one sequence, with its name."""
    for block in file_blocks(gff, gff):
        features, fasta, _ = block.removeprefix(b"\xef\xbb\xbf").partition(b"##FASTA")
        lines = features if features.endswith(b"\n") else features + b"\n"
        yield from ((run[1], run[0]) for run in _ONE_SEQUENCE.finditer(lines))
        if fasta:
            return
