"""A VCF output holds all of a case's records, and nobody else's."""

import cyvcf2
import numpy as np
import pysam
import pytest

from avp.pipeline import Prioritizer
from avp.records.case import Case
from avp.records.genome import Person
from avp.report import write_ranking
from avp.report.family_vcf import FamilyVcf, Source, family_only

STOP = "chr15 48411000 . C T . . CSQ=T|stop_gained|FBN1"
FRAMESHIFT = "chr7 117559590 . AT A . . CSQ=-|frameshift_variant|CFTR"
PED = "f kid dad mum 1 2\nf dad 0 0 1 1\nf mum 0 0 2 1\ng other 0 0 1 2\n"


@pytest.fixture(scope="module")
def prioritizer():
    return Prioritizer()


def vcf(path, samples, *rows, header="", columns="Allele|Consequence|SYMBOL"):
    lines = [f"#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT {samples}", *rows]
    path.write_text(
        f'##fileformat=VCFv4.2\n##INFO=<ID=CSQ,Number=.,Type=String,Description="Format: {columns}">\n'
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n##FORMAT=<ID=DP,Number=1,Type=Integer,Description="">\n'
        + header
        + "".join(line.replace(" ", "\t") + "\n" for line in lines)
    )
    return path


def output(prioritizer, folder, *files, **given):
    case = Case(vcf=files, build="GRCh38", hpo=("HP:0001166",), **given)
    write_ranking(prioritizer.rank(case, explain=0), path := folder / "out.vcf.gz", source=case)
    pysam.tabix_index(str(path), preset="vcf")
    return cyvcf2.VCF(str(path))


def test_the_files_of_one_person_are_merged(prioritizer, tmp_path):
    snv = vcf(tmp_path / "snv.vcf", "kid", f"{STOP} GT 0/1")
    indel = vcf(
        tmp_path / "indel.vcf",
        "kid",
        "7 117559590 . AT A . . CSQ=CFTR|-|frameshift_variant GT 0/1",
        "15 48410000 . AT A . . CSQ=FBN1|-|frameshift_variant GT 0/1",
        columns="SYMBOL|Allele|Consequence",
    )
    records = list(output(prioritizer, tmp_path, snv, indel))
    assert [(r.CHROM, r.POS) for r in records] == [("chr15", 48410000), ("chr15", 48411000), ("7", 117559590)]
    assert all(r.INFO["AVP_RANK"] for r in records) and records[0].INFO["CSQ_2"].startswith("FBN1|")


@pytest.mark.parametrize("named", [True, False])
def test_one_file_a_person_becomes_one_record_a_variant(prioritizer, tmp_path, named):
    (tmp_path / "f.ped").write_text(PED.replace("other 0 0 1 2", "other 0 0 1 1"))
    rows = {"dad": [f"{FRAMESHIFT} GT 0/1"], "mum": [f"{STOP} GT:DP 0/1:30"], "kid": [f"{STOP} GT 1/1"]}
    files = [vcf(tmp_path / f"{name}.vcf", name if named else "SAMPLE", *rows[name]) for name in rows]
    merged = output(prioritizer, tmp_path, *files, ped=tmp_path / "f.ped")
    assert merged.samples == ["kid", "dad", "mum"]
    stop, frameshift = (str(record).split() for record in merged)
    assert stop[8:] == ["GT:DP", "1/1:.", ".:.", "0/1:30"] and "AVP_RANK=1" in stop[7] and "AVP" not in frameshift[7]


def test_other_families_stay_out_of_the_output_and_the_library(prioritizer, tmp_path):
    (ped := tmp_path / "f.ped").write_text(PED)
    rows = f"{FRAMESHIFT} GT 0/1 0/0 0/0 ./.", f"{STOP};denovo=other GT 1/1 0/1 0/0 0/0"
    joint = vcf(tmp_path / "joint.vcf", "other kid dad mum", *rows, header="##command=call other.bam kid.bam\n")
    merged = output(prioritizer, tmp_path, joint, ped=ped, proband="kid")
    text = merged.raw_header + "".join(map(str, merged))
    assert merged.samples == ["kid", "dad", "mum"] and "FBN1" in text
    case = Case(vcf=(joint,), ped=ped, proband="kid", build="GRCh38")
    genome = prioritizer.genome(case)
    own = family_only(case, genome.family, tmp_path / "own")
    assert prioritizer.genome(own).candidates == genome.candidates
    for kept in (text, own.vcf[0].read_text(), own.ped.read_text()):
        assert not any(trace in kept for trace in ("other.bam", "=other", "\tother", "CFTR"))


def test_a_candidate_that_no_record_spells_gets_its_own(prioritizer, tmp_path):
    case = Case(vcf=(vcf(tmp_path / "raw.vcf", "kid", f"{FRAMESHIFT} GT 0/1", f"{STOP} GT 0/1"),), build="GRCh38")
    ranking = prioritizer.rank(case, explain=0)
    shifted = next(v.candidate for v in ranking.variants if v.candidate.gene == "CFTR")
    shifted.pos -= 3  # as if left-aligned
    write_ranking(ranking, tmp_path / "out.vcf", source=case)
    records = [(r.CHROM, r.POS, "AVP=" in str(r)) for r in cyvcf2.VCF(str(tmp_path / "out.vcf"))]
    assert records == [("chr7", 117559587, True), ("chr7", 117559590, False), ("chr15", 48411000, True)]
    shifted.as_written = 117559590, "AT", "A"
    write_ranking(ranking, tmp_path / "out.vcf", source=case)
    assert ["AVP=" in str(record) for record in cyvcf2.VCF(str(tmp_path / "out.vcf"))] == [True, True]


@pytest.mark.parametrize(
    "odd",
    [
        "chr1 7 . A C . . . GT 0/1",
        "#chr1 7 . A C . . . GT 0/1",
        "chr1 7 . A C . . .  0/1",
        "chr1 7 . A C . . . GT 0/1 0/0",
        "chr1 7 . A C . . NAME=é GT 0/1",
        "chr1 7 . A C . . AVP_RANK=1 GT 0/1",
        "         ",
        "",
    ],
)
def test_records_that_are_copied_are_as_those_that_are_parsed(tmp_path, odd):
    rows = [f"chr1 {pos} . A C . . . GT 0/1" for pos in range(1, 7)]
    family = FamilyVcf([Source(vcf(tmp_path / "x.vcf", "kid", *rows[:3], odd, *rows[3:]), [Person("kid")])])
    parts = list(family.rows_or_text(np.array([1, 2, 6]), b"AVP"))
    parsed = [part for part in parts if not isinstance(part, bytes)]
    text = "".join(part.decode() if isinstance(part, bytes) else family.line(part) for part in parts)
    assert text == "".join(map(family.line, family.rows()))
    assert {row.pos for row in parsed} >= {1, 2, 6, *[7] * ("AVP" in odd)}
