"""Files and records as callers write them."""
# ruff: noqa: F811

import gzip
import io
import os
import random
import tarfile
import threading

import pytest
from vcf_text import CODING, CONTIG, FULL_HEADER, VEP, converted, entry, read, record, vcf_text  # noqa: F401

from avp.genome import find_removed, read_genome
from avp.genome.limits import Limits, lowered
from avp.genome.sites import chromosome, minimal, on_sex_chromosome
from avp.genome.vcf.calls import read_call
from avp.genome.vcf.file import VcfFile
from avp.genome.vcf.streams import BGZF_END, local_path
from avp.records.case import Case
from avp.records.errors import InputError, LimitError
from avp.records.genome import Call

RECORDS = [
    record(entry(gnomAD_AF=1e-5, REVEL=0.9), keys="GT:AD:DP", calls="0/1:10,12:22"),
    record(entry(gnomAD_AF=0.3), pos=CODING + 1),
    record(entry("stop_gained", "DMD"), chrom="chrX", pos=31_134_150, calls="1/1"),
    record(entry("non_coding_transcript_exon_variant", "MT-TL1"), chrom="chrM", pos=3243),
]
TEXT = vcf_text(*RECORDS, header=FULL_HEADER)


SAME = {
    "no chr": lambda _: TEXT.replace("chrM", "MT").replace("chr", ""),
    "accessions": lambda _: TEXT.replace("chr7\t", "NC_000007.14\t").replace("chrM\t", "NC_012920.1\t"),
    "CRLF": lambda _: TEXT.replace("\n", "\r\n"),
    "byte order mark": lambda _: "\ufeff" + TEXT,
    "Latin-1 in the header": lambda _: TEXT.replace("Ensembl", "Université").encode("latin-1"),
    "blank lines and trailing tabs": lambda _: TEXT.replace("1/1\n", "1/1\t\n\n") + "\n",
    "no last newline": lambda _: TEXT[:-1],
    "unsorted": lambda _: vcf_text(*reversed(RECORDS)),
    "FILTER is a dot": lambda _: TEXT.replace("\tPASS\t", "\t.\t"),
    "DPI": lambda _: TEXT.replace("GT:AD:DP", "GT:AD:DPI"),
    "lower-case bases": lambda _: TEXT.replace("\tA\tG\t", "\ta\tg\t"),
    "a scaffold": lambda _: TEXT + record(entry("intergenic_variant", ""), chrom="chrUn_KI270742v1", pos=9) + "\n",
    "a repeated record": lambda _: TEXT + RECORDS[0].replace("PASS", "LowQual") + "\n",
    "gVCF blocks": lambda _: TEXT + record(alt="<NON_REF>", info="END=117509999", calls="0/0") + "\n",
    "plain gzip": lambda _: gzip.compress(TEXT.encode()),
    "BGZF": lambda folder: converted(folder, TEXT, "z"),
    "BCF": lambda folder: converted(folder, TEXT, "b"),
    "uncompressed BCF": lambda folder: converted(folder, TEXT, "u"),
}


@pytest.mark.parametrize("form", SAME)
def test_the_form_of_a_file_changes_nothing(read, tmp_path, form):
    expected = read(text=TEXT).candidates
    assert [c.key for c in expected] == [f"7-{CODING}-A-G", "X-31134150-A-G", "M-3243-A-G"]
    assert read(text=SAME[form](tmp_path)).candidates == expected


def test_a_pipe_is_read(tmp_path, knowledge):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[gzip.compress(TEXT.encode())], daemon=True).start()
    assert len(read_genome(Case(vcf=(pipe,)), knowledge).candidates) == 3


@pytest.mark.parametrize(("proband", "status"), [("s0", 0), ("nobody", 2)])
def test_a_piped_cohort_leaves_no_copy_behind(avp, tmp_path, proband, status):
    text = vcf_text(record(calls="0/1 " * 20), samples=" ".join(f"s{number}" for number in range(20)))
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    avp("rank", "/dev/stdin", "--proband", proband, "--hpo", "HP:0001250", input=text, env=environment, status=status)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "info",
    [
        "CSQ=G|missense_variant|MODERATE|CFTR|ENSG00000001626|Transcript|ENST00000003084|protein_coding",
        "ANN=G|missense_variant|MODERATE|CFTR|CFTR|transcript|NM_000492.4|protein_coding|3/27|c.231A>G|p.Ala1Gly",
        "BCSQ=missense|CFTR|ENST00000003084|protein_coding|+|1A>1G|117509100A>G",
    ],
)
def test_a_file_without_header_lines_is_read(read, info):
    common = record(info=f"{info};gnomAD_AF=0.3", pos=CODING + 1)
    genome = read(*[record(info=info)] * 200, common, header=[])
    assert [(c.gene, c.consequence) for c in genome.candidates] == [("CFTR", "missense_variant")]
    assert (genome.build, genome.removed["frequency"]) == ("GRCh38", 1)


LONG = vcf_text(
    *(record(entry(gnomAD_AF=random.Random(n).random()), pos=n + 1) for n in range(3000)), header=FULL_HEADER
)


def without_last_block(folder):
    data = converted(folder, LONG, "z")
    return data[: data.rindex(BGZF_END[:16], 0, -len(BGZF_END))]


REFUSED = {
    "gzip cut short": (lambda _: gzip.compress(LONG.encode())[:-200], "truncated"),
    "BGZF cut between blocks": (without_last_block, "truncated"),
    "BGZF with a wrong byte": (lambda f: (d := converted(f, LONG, "z"))[:9000] + b"\0\1\2" + d[9003:], "damaged"),
    "BCF cut short": (lambda folder: converted(folder, LONG, "b")[:-500], "truncated"),
    "uncompressed BCF cut short": (lambda folder: converted(folder, LONG, "u")[:-50], "truncated"),
    "text cut short": (lambda _: TEXT[:-30], "line 14: 8 tab-separated columns"),
    "empty": (lambda _: "", "is empty"),
    "only ## lines": (lambda _: "##fileformat=VCFv4.2\n", "ends before its #CHROM line"),
    "no header": (lambda _: RECORDS[0], "not a VCF"),
    "spaces for tabs": (lambda _: TEXT.replace("\t", " "), "with tabs"),
    "two files joined": (lambda _: TEXT + TEXT, "POS is 'POS'"),
    "UTF-16": (lambda _: TEXT.encode("utf-16"), "UTF-16"),
    "gzipped twice": (lambda _: gzip.compress(gzip.compress(TEXT.encode())), "twice"),
    "a spreadsheet's POS": (lambda _: TEXT.replace(str(CODING), "1.18E+08"), "line 11: POS is '1.18E"),
    "a spreadsheet's genotype": (lambda _: TEXT.replace("1/1", "01-Jan"), "line 13: kid has '01-Jan'"),
    "one name twice": (lambda _: vcf_text(samples="kid kid"), "two samples are named"),
    "no annotation": (lambda _: vcf_text(record(info="DP=9"), header=[]), "avp annotate .*case.vcf --fasta"),
    "annotation in the header only": (lambda _: vcf_text(record(info="DP=9")), "avp annotate"),
    "hg18": (lambda _: TEXT.replace("248956422", "247249719"), "NCBI36"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_faulty_file_is_refused_by_name(read, tmp_path, fault):
    make, message = REFUSED[fault]
    with pytest.raises(InputError, match=message) as error:
        read(text=make(tmp_path))
    assert "case.vcf" in str(error.value)


def test_the_command_refuses_a_raw_vcf(avp, tmp_path):
    (tmp_path / "raw.vcf").write_text(vcf_text(record(info="DP=9"), header=[CONTIG]))
    done = avp("rank", tmp_path / "raw.vcf", "--hpo", "HP:0001250", status=2)
    assert f"avp annotate {tmp_path / 'raw.vcf'} --fasta" in done.stderr
    assert not done.stdout


def test_a_name_that_looks_like_an_address_is_a_local_file(tmp_path, knowledge, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="local files only"):
        VcfFile("data:case.bcf")
    (tmp_path / "data:case.bcf").write_bytes(converted(tmp_path, TEXT, "b"))
    assert len(list(VcfFile("data:case.bcf").records())) == len(RECORDS)
    assert local_path("data:case.bcf") == str(tmp_path / "data:case.bcf")


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        (Limits(line_bytes=150), "line is longer"),
        (Limits(total_bytes=500), "decompressed"),
        (Limits(candidates=2), "2 c"),
    ],
)
def test_limits(read, limits, message):
    with lowered(limits), pytest.raises(LimitError, match=message):
        read(text=gzip.compress(TEXT.encode()))
    assert read(text=TEXT).candidates


def test_a_limit_holds_in_the_thread_that_decompresses(read):
    with lowered(Limits(total_bytes=3 << 20)), pytest.raises(LimitError):
        read(*[RECORDS[1]] * 60_000)


@pytest.mark.parametrize(
    ("keys", "sample", "allele", "call"),
    [
        ("GT", "1", 1, Call(1, ploidy=1)),
        ("GT", "./1", 1, Call(1, partial=True)),
        ("GT", "0/.", 1, Call(0, partial=True)),
        ("GT", "./.", 1, Call(None)),
        ("GT:DP", ".", 1, Call(None)),
        ("GT", "1|0", 1, Call(1, haplotype=("", 0))),
        ("GT", "|0|1", 1, Call(1, haplotype=("", 1))),
        ("GT", "1|1", 1, Call(2)),
        ("GT", "0/1/1", 1, Call(2, ploidy=3)),
        ("GT", "0/10", 1, Call(0)),
        ("GT:PS", "2|1:77", 2, Call(1, haplotype=("77", 0))),
        ("GT:PSL", "|0|1:a,b", 1, Call(1, haplotype=("b", 1))),
        ("GT:PSL", "1|0:.,.", 1, Call(1)),
        ("GT:LAA:LAD", "0/3:3:30,10", 3, Call(1, depth=40, reads=10, fraction=0.25)),
        ("GT:LAA:LAD", "0/3:3:30,10", 2, Call(0, depth=40, reads=0, fraction=0)),
        ("GT:LAA:LAD", "0/0::40", 1, Call(0, depth=40, reads=0, fraction=0)),
        ("GT:LAA:LAF", "0/2:2:0.3", 2, Call(1, fraction=0.3)),
        ("LGT:LA:LAD", "1/2:0,2,4:0,10,30", 4, Call(1, depth=40, reads=30, fraction=0.75)),
        ("GT", "0/" * 150 + "1", 1, Call(1, ploidy=151)),
        ("GT:PGT:PID", "0/1:0|1:77_A_G", 1, Call(1, haplotype=("77", 1))),
        ("GT:AD:DP:GQ", "0/2:10,0,30:41:99", 2, Call(1, depth=41, reads=30, quality=99, fraction=0.75)),
        ("GT:AD:DP:GQ", "0/1:.:.:.", 1, Call(1)),
        ("GT:DP:RO:AO", "1/2:40:0:30,10", 2, Call(1, depth=40, reads=10, fraction=0.25)),
        ("GT:NR:NV", "0/1:40:10", 1, Call(1, depth=40, reads=10, fraction=0.25)),
        ("GT:DP:RD:AD", "0/1:40:30:10", 1, Call(1, depth=40, reads=10, fraction=0.25)),
        ("GT:GQX:DPI:VF", "0/1:30:20:0.04", 1, Call(1, depth=20, quality=30, fraction=0.04)),
    ],
)
def test_calls(keys, sample, allele, call):
    assert read_call(keys, sample, allele) == call


def test_odd_calls_are_kept_and_shown(read):
    genome = read(
        record(status="LowQual;SnpGap"),
        record(entry(gene="MT-ND1"), chrom="MT", pos=3460, keys="GT:AD", calls="0/1:980,20"),
        record(pos=CODING + 1, calls="2/2"),
    )
    assert genome.candidates[0].failed_filter == "LowQual;SnpGap"
    assert genome.candidates[1].calls[0].fraction == 0.02
    assert genome.removed == {"no call": 1}
    assert "an allele that ALT lacks" in genome.warnings[0]


def test_a_record_that_cannot_be_used_is_counted_and_shown(read, knowledge):
    genome = read(record(), record(pos=CODING + 5, alt="G," * 1000 + "T"), record(pos=CODING + 9, alt="", calls="0/0"))
    assert (len(genome.candidates), genome.removed) == (1, {"unusable": 1, "not carried": 1})
    assert f"could not be used (first at 7:{CODING + 5}, where it has over 1,000 alleles)" in genome.warnings[0]
    assert find_removed(read.case, knowledge, f"7:{CODING + 5}")[0].filter == "unusable"


def test_a_file_without_genotypes_is_one_persons(read):
    genome = read(text=vcf_text(record().rsplit("\t", 2)[0], samples="").replace("\tFORMAT", ""))
    assert genome.candidates[0].calls == (Call(1, partial=True),)
    assert "no genotypes" in genome.warnings[0]


@pytest.mark.parametrize(
    ("header", "pos", "build"),
    [
        (["##contig=<ID=7,length=159138663>", "##reference=GRCh38"], CODING, "GRCh37"),
        (["##reference=file:///refs/human_g1k_v37.fasta"], CODING, "GRCh37"),
        (["##contig=<ID=chr7,assembly=hg38>"], 117_149_150, "GRCh38"),
        ([], 117_149_150, "GRCh37"),
        ([], CODING, "GRCh38"),
    ],
)
def test_the_build_is_found(read, header, pos, build):
    records, header = [record(pos=pos + step) for step in range(3)], [*header, VEP[1]]
    assert read(*records, header=header).build == read(*records, header=header, build=build).build == build
    with pytest.raises(InputError, match=f"it is on {build}, but"):
        read(*records, header=header, build={"GRCh37": "GRCh38", "GRCh38": "GRCh37"}[build])


def test_an_unknown_build_is_said_to_be_assumed(read):
    assert "GRCh38 was assumed" in read(record(pos=5), header=VEP[1:]).warnings[0]
    assert read(record(pos=5), header=VEP[1:], build="GRCh37").warnings == []


def test_sites():
    names = ["chr1", "Chr01", "chrx", "23", "chrMT", "NC_000024.10", "chr1_KI270706v1_random", "GL000192.1"]
    assert list(map(chromosome, names)) == ["1", "1", "X", "X", "M", "Y", "1_KI270706v1_random", "GL000192.1"]
    assert [minimal(9, "CTT", alt) for alt in ("CT", "CAT", "CTTT")] == [(9, "CT", "C"), (10, "T", "A"), (9, "C", "CT")]
    assert [on_sex_chromosome("X", 2_700_000, build) for build in ("GRCh37", "GRCh38")] == [True, False]


def test_the_formats_own_valid_files(read, shared):
    """Each is refused as raw or read, and read once its records are annotated."""
    with tarfile.open(shared / "data/vcf/hts_specs_valid.tar.gz") as archive:
        texts = [io.TextIOWrapper(archive.extractfile(m), "utf-8").read() for m in archive if m.name.endswith(".vcf")]
    assert len(texts) > 70
    for text in texts:
        rows = [line.split("\t") for line in text.splitlines()]
        samples = next(row[9:] for row in rows if row[0] == "#CHROM")
        records = [row for row in rows if not row[0].startswith("#") and len(row) > 7]
        try:
            read(text=text, proband=min(samples, default=None))
        except InputError as error:
            assert "avp annotate" in str(error)
        for row in records:
            row[7] += ";CSQ=|missense_variant|MODERATE|CFTR"
        genome = read(text="".join("\t".join(row) + "\n" for row in rows), proband=min(samples, default=None))
        assert genome.records == len(records)


def test_raw_files_are_refused(shared, knowledge):
    paths = list((shared / "data/vcf/raw").iterdir())
    assert paths
    for path in paths:
        with pytest.raises(InputError, match="avp annotate"):
            read_genome(Case(vcf=(path,)), knowledge)
