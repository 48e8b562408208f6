"""Sharing a file's annotation between processes, and finding a position in a bgzipped file."""

import itertools
import random
import shutil

import numpy as np
import orjson
import pysam
import pytest
from test_annotate import NUCLEAR, gene, indexed, write_vcf

from avp.bcftools import Bcftools
from avp.genome.annotations.indexed import IndexedVcf
from avp.genome.annotator import calling
from avp.genome.annotator.annotate import annotate
from avp.genome.annotator.genes import EXONS, write_genes
from avp.genome.annotator.reference import Fasta, Reference
from avp.genome.vcf.file import VcfFile
from avp.genome.vcf.streams import BGZF_END
from avp.records.case import Case
from avp.records.errors import InputError

SNVS = [f"{pos} . {NUCLEAR[pos - 1]} {'C' if NUCLEAR[pos - 1] == 'A' else 'A'} . . ." for pos in range(101, 117)]


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """Chromosome 3 has a line in the GFF, but no gene."""
    folder = tmp_path_factory.mktemp("reference")
    (folder / "genome.fa").write_text("".join(f">{chrom}\n{NUCLEAR}\n" for chrom in "213"))
    genes = gene(1, "SKI", [(101, 160)]) + gene(2, "TTN", [(101, 160)]) + "3\t.\tregion\t1\t900\t.\t.\t.\tID=3\n"
    (folder / "genes.gff3").write_text(genes)
    return Reference(folder / "genome.fa", folder / "genes.gff3")


def annotated(raw, reference, name):
    with Bcftools() as bcftools:
        annotate(VcfFile(raw), reference, raw.with_name(name), Case(), bcftools, lambda line: None)
    return [line for line in raw.with_name(name).read_text().split("\n")[:-1] if line[0] != "#"]


@pytest.mark.parametrize(
    "rows",
    [
        [f"{chrom} {snv}" for chrom in "12" for snv in SNVS],
        [f"{chrom} {snv}" for snv in SNVS for chrom in "12"][:-5],
        [*(f"1 {snv}" for snv in SNVS), "1 116 . AA A . . ."],
        [f"1 {snv}" for snv in SNVS[::-1]],
        [f"1 {SNVS[0]}", *(f"3 {snv}" for snv in SNVS)],
    ],
    ids=["in order", "interleaved", "left-aligned past the cut", "unsorted", "a share without genes"],
)
def test_sharing_the_records_changes_nothing(reference, tmp_path, monkeypatch, rows):
    raw = write_vcf(tmp_path / "raw.vcf", rows)
    whole = annotated(raw, reference, "whole.vcf")
    monkeypatch.setattr(calling, "WORTH_SHARING", 0)
    assert annotated(raw, reference, "shared.vcf") == whole and len(whole) == len(rows)


def test_a_stored_genome_need_not_say_where_each_chromosome_is(reference, tmp_path):
    names = Fasta(reference.fasta).names
    genes = write_genes(reference.genes, names, tmp_path)
    genes.find_exons(reference.genes, names)
    genes.store(tmp_path)
    raw, stored = write_vcf(tmp_path / "raw.vcf", [f"2 {SNVS[3]}"]), Reference(reference.fasta, tmp_path, "GRCh38")
    (record,) = annotated(raw, stored, "placed.vcf")
    (tmp_path / EXONS).write_bytes(orjson.dumps({"ends": genes.ends, "bounds": genes.bounds}))
    assert annotated(raw, stored, "unplaced.vcf") == [record] and "missense|TTN" in record


def test_a_spanning_deletion_beside_an_allele_is_kept(reference, tmp_path):
    raw = write_vcf(tmp_path / "raw.vcf", ["1 104 . G A,* . . DP=3", "1 700 . T <DEL> . . END=900"])
    rows = [line.split("\t") for line in annotated(raw, reference, "out.vcf")]
    assert [(row[4], row[7].split("|")[0]) for row in rows] == [
        ("*", "DP=3"),
        ("A", "DP=3;BCSQ=missense"),
        ("<DEL>", "END=900"),
    ]


def test_untidy_lines_reach_the_output(reference, tmp_path):
    raw = write_vcf(
        tmp_path / "raw.vcf", ["chr1 104 é g A . . NOTE=a\x01b", "# a b c d e f g", "", "1 105 . C A . . ."]
    )
    raw.write_text(raw.read_text().removesuffix("\n") + "\t\n")
    first, second = annotated(raw, reference, "out.vcf")
    assert first.startswith("1\t104\té\t") and "NOTE=a\x01b;BCSQ=missense" in first and "missense" in second


def test_bases_are_read_at_positions_in_any_order(tmp_path):
    draw = random.Random(0)
    bases = "".join(draw.choices("ACGTacgtN", k=200_000))
    (tmp_path / "genome.fa").write_text(f">1\n{bases}\n")
    scattered = draw.choices(range(1, 210_000), k=300)
    for positions in (scattered, sorted(scattered), []):
        found = Fasta(tmp_path / "genome.fa").bases_at("1", np.array(positions, int))
        assert found.tobytes().decode() == "".join(bases[pos - 1 : pos].upper() or " " for pos in positions)


@pytest.mark.parametrize("seed", range(4))
def test_every_position_of_a_bgzipped_file_is_found(tmp_path, seed):
    """With blocks that end anywhere, lines longer than a block, and comments among the records."""
    draw, path, records = random.Random(seed), tmp_path / "sites.vcf.gz", {}
    lines = ["##fileformat=VCFv4.2", "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"]
    for chrom in ("X", "10", "2"):
        lines.append("##another header")
        for pos in sorted(draw.choices([*range(1, 200), *[77] * 30], k=250)):
            length = draw.choices([2, 200, 50_000], [40, 60, 1])[0]
            lines.append(f"chr{chrom}\t{pos}\t.\tA\tC\t.\t.\tX={draw.randbytes(length).hex()}")
            records.setdefault((chrom, pos), []).append(lines[-1])
    text = ("\n".join(lines) + "\n" * (seed % 2)).encode()
    cuts = [0, *sorted(draw.sample(range(len(text)), 30 * seed)), len(text)]
    with path.open("wb") as stream:
        for start, end in itertools.pairwise(cuts):
            with pysam.BGZFile(str(tmp_path / "piece"), "wb") as piece:
                piece.write(text[start:end])
            stream.write((tmp_path / "piece").read_bytes()[: None if end == len(text) else -len(BGZF_END)])
    pysam.tabix_index(str(path), preset="vcf", csi=seed > 1)
    file, asked = IndexedVcf(path), [(chrom, pos) for chrom in ("2", "X", "10") for pos in range(202)]
    for place in [*asked, *draw.sample(asked, 200)]:
        assert file.lines_at(*place) == records.get(place, [])


def test_the_index_of_another_file_is_refused(tmp_path):
    one, other = (indexed(tmp_path / f"{order}.vcf", [f"{c} 5 . A C . . ." for c in order]) for order in ("12", "21"))
    shutil.copy(f"{one}.tbi", f"{other}.tbi")
    with pytest.raises(InputError, match="current index"):
        IndexedVcf(other)


def test_a_damaged_block_is_refused(tmp_path):
    path = indexed(tmp_path / "sites.vcf", [f"1 {pos} . A C . . X={pos**5}" for pos in range(1, 9000)])
    whole = path.read_bytes()
    path.write_bytes(whole[:-200] + bytes(20) + whole[-180:])
    with pytest.raises(InputError, match="current index"):
        IndexedVcf(path).lines_at("1", 8999)
