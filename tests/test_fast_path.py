"""The fast path against the plain one, and both against damaged files."""

import collections
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vcf_text import CODING, CONTIG, DEEP, EXON_END, VEP, entry, info_line, record, vcf_text

from avp.genome import find_removed, read_genome
from avp.genome.filter import set_aside
from avp.genome.filter.deep_intronic import with_deep_intronic
from avp.genome.vcf import bars, file, spans, streams, workers
from avp.records.case import Case
from avp.records.errors import InputError

# In each list the first values are the usual ones, and are drawn most often.
PLACES = [("chr7", DEEP), ("7", CODING), ("7", EXON_END + 300), ("7", EXON_END + 301), ("chr7", EXON_END + 2)]
PLACES += [("chrM", 3243), ("6", 26092913), ("6", 26092912), ("chrUn_1", 5), ("X", 31_200_000), ("10", 78009515)]
ALLELES = [("A", "G"), ("G", "A"), ("C", "T"), ("AT", "A"), ("TG", "TA"), ("A", "AGGGGGGGGG"), ("A", "G,T"), ("a", "g")]
ALLELES += [("A", "G,<NON_REF>"), ("A", "<NON_REF>"), ("A", "*"), ("A", "."), ("A" * 60, "A"), ("A", "<DEL>")]
GENOTYPES = ["0/1", "1/1", "0/0", "1|0", "./.", "1", "0", ".", "./1", "0/.", "1/2", "0/2", "0/1/1", "0/10", "|1|0"]
TERMS = ["intron_variant", "missense_variant", "synonymous_variant", "upstream_gene_variant", "intergenic_variant"]
TERMS += ["intron_variant&splice_region_variant", "intron", "3_prime_UTR_variant", "brand_new", "", ".", "@12"]
TERMS += ["inframe_deletion", "frameshift_variant", "non_coding", "mnv&synonymous_variant"]
GENES = ["CFTR", "OR4F5", "", "C5orf42", "RNU4ATAC", "MT-TL1", "ENSG00000001626", "cftr", "HFE"]
FREQUENCIES = ["0.3", "", "0.005", "0.0001", ".", "0.02", "0.020000001", "0.001", "0.000999", "2.1e-02", "1", "0"]
FREQUENCIES += ["-1", "0.05"]
FREQUENCIES += ["1e-5", "0.3&0.0001", "G:0.3", "T:0.3", "-999", "12", "nan", "0.", "0.1234567891234", " 0.3", "0.3,0.4"]
CLASSES = ["", "", "benign", "Pathogenic", "likely_pathogenic", "Conflicting_classifications", "5", "."]
SPLICING = ["", "", "0.01", "0.2", "0.19", "0.9", "1", "."]
CHANGES = ["", "c.1+5000A>G", "c.1+12A>G", "c.5-300del", "c.5-301del", "c.-40A>G"]
REGIONS = ["intronic", "exonic", "intergenic", "UTR3", "splicing", "upstream\\x3bdownstream", "exonic,intronic", "."]
KEYS = {
    "vep": [],
    "snpeff": ["ANN"],
    "bcsq": ["BCSQ"],
    "eff": ["EFF"],
    "info": ["Consequence", "SYMBOL", "HGVSc"],
    "annovar": ["ANNOVAR_DATE", "Func.refGene", "Gene.refGene", "AAChange.refGene", "AF"],
}


class Draw(random.Random):
    def pick(self, values):
        return values[int(len(values) * self.random() ** 2)]


def random_annotation(rng, dialect, has_frequencies, change, alts):
    pick, frequency = rng.pick, rng.pick(FREQUENCIES)
    rows = [
        (pick(alts * 9 + ["T", ""]), pick(TERMS), pick(GENES), pick(CHANGES), pick([frequency] * 9 + ["", "0.4"]))
        for _ in range(pick([1, 2, 3]))
    ]
    if dialect == "vep":
        return "CSQ=" + ",".join(
            entry(t, g, a, HGVSc=c, gnomAD_AF=f, CLIN_SIG=pick(CLASSES), SpliceAI_pred_DS_AG=pick(SPLICING))
            for a, t, g, c, f in rows
        )
    if dialect == "annovar":
        own = f"AF={frequency};AF={pick(['.', *FREQUENCIES])};" if has_frequencies else ""
        return "AF=0.5;" + ";".join(
            f"ANNOVAR_DATE=1;Func.refGene={pick(REGIONS)};Gene.refGene={pick([*GENES, 'OR4F5,CFTR'])};{own}"
            f"AAChange.refGene={pick(['.'] * 5 + ['CFTR:NM_1:exon2:c.A1G:p.M1V'])};ALLELE_END"
            for _ in alts
        )
    if dialect == "info":
        return "Consequence={};SYMBOL={};HGVSc={}".format(*(",".join(row[i] for row in rows) for i in (1, 2, 3)))
    form = {
        "snpeff": "{0}|{1}|LOW|{2}|id|transcript|NM_1|protein_coding|1/2|{3}|",
        "bcsq": pick(["{1}|{2}||protein_coding", "{1}|{2}|E1|NMD|+|1A>1T|" + change + ">{0}+9A>C"]),
        "eff": "{1}(LOW||||1|{2}|protein_coding|CODING|NM_1|2|1)",
    }[dialect]
    return f"{KEYS[dialect][0]}=" + ",".join(form.format(*row) for row in rows)


def random_vcf(rng):
    dialect, has_frequencies, samples = rng.choice(list(KEYS)), rng.random() < 0.75, rng.pick([1, 3, 14])
    header = [CONTIG, *map(info_line, ["CLNSIG", "SpliceAI", "DP", "REPID", *KEYS[dialect]])]
    header += [info_line(key, number="A") for key in ("gnomADg_AF", "ExAC_AF", "AF_grpmax") if has_frequencies]
    if dialect == "vep":
        header.append(VEP[1] if has_frequencies else VEP[1].replace("gnomAD_AF", "other"))
    extras = [(key, FREQUENCIES, 0.3 * has_frequencies) for key in ("gnomADg_AF", "ExAC_AF", "AF_grpmax", "gnomADg_AF")]
    extras += [("SpliceAI", [f"G|CFTR|0.00|{score}|0.00|0.00|1|2|3|4" for score in ("0.01", "0.50")], 0.1)]
    extras += [("CLNSIG", CLASSES, 0.1), ("REPID", ["HTT"], 0.01)]
    extras += [("gnomADg_FILTER", ["PASS", "AC0", "", "."], 0.1), ("MAX_AF", FREQUENCIES, 0.2 * has_frequencies)]
    extras += [("MAX_AF_POPS", ["gnomADe_FIN", "AFR"], 0.2)]
    header += map(info_line, ["gnomADg_FILTER", "MAX_AF_POPS", *["MAX_AF"] * has_frequencies])
    second = rng.choice([None, None, "snpeff", "bcsq"]) if dialect == "vep" else None
    header += map(info_line, KEYS.get(second, ()))
    records = []
    for _ in range(rng.randint(1, 40)):
        (chrom, pos), (ref, alt), depth = rng.pick(PLACES), rng.pick(ALLELES), rng.pick([":9", ""])
        items = ["DP=9"]
        if rng.random() < 0.93:
            items.append(random_annotation(rng, dialect, has_frequencies, f"{pos}{ref}", alt.split(",")))
        if second:
            items.append(random_annotation(rng, second, False, f"{pos}{ref}", alt.split(",")))
        for key, values, share in extras:
            if rng.random() < share:
                items.insert(rng.randint(0, len(items)), f"{key}={rng.pick(values)}")
        calls, keys = " ".join(rng.pick(GENOTYPES) + depth for _ in range(samples)), "GT:DP" if depth else "GT"
        records.append(record(chrom=chrom, pos=pos, ref=ref, alt=alt, info=";".join(items), keys=keys, calls=calls))
    return vcf_text(*records, header=header, samples=" ".join(["kid", *(f"s{i}" for i in range(1, samples))]))


def damaged(text, rng):
    data = bytearray(text.encode())
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data))
        new = rng.choice([b"", b"\t", b"\n", b"|", b",", b";", b"=", b"\0", b"\xff", b"#", b"9" * 30, b"-", b":", b"."])
        data[at : at + rng.randint(0, 3)] = new
    return bytes(data)


def outcome(case, knowledge, query, fast):
    try:
        genome = read_genome(case, knowledge, fast=fast)
        fitted = with_deep_intronic(genome, ["CFTR", "CPLANE1", "MT-TL1"], knowledge)
        return genome, find_removed(case, knowledge, query, fast=fast), fitted.candidates, fitted.removed
    except InputError as error:
        return str(error), []


def check(path, knowledge, seed, damage):
    rng = Draw(seed)
    text = random_vcf(rng)
    path.write_bytes(damaged(text, rng) if damage else text.encode())
    case, query = Case(vcf=(path,), proband="kid"), rng.choice(["CFTR", "CPLANE1", f"7:{DEEP}", "6-26092913-G-A"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(set_aside, "MOST_DEEP_INTRONIC", rng.choice([1, 100]))
        patch.setattr(streams, "BLOCK", rng.choice([2000, 1 << 20]))
        patch.setattr(workers, "FEW_BLOCKS", rng.choice([0, 1, 100]))
        patch.setattr(spans, "FEW_SPANS", rng.choice([0, 100]))
        if rng.random() < 0.5:  # as in a long block
            patch.setattr(bars, "COST_OF_START", -(1 << 30))
        fast = outcome(case, knowledge, query, fast=True)
        patch.setattr(file, "MANY_SAMPLES", 1000)
        plain = outcome(case, knowledge, query, fast=False)
    if not (isinstance(fast[0], str) and isinstance(plain[0], str)):  # of two faults, either may be named
        assert fast == plain
    return fast[0]


@settings(max_examples=150)
@given(seed=st.integers(0, 2**32), damage=st.booleans())
def test_the_fast_path_equals_the_plain_one(tmp_path_factory, knowledge, seed, damage):
    genome = check(tmp_path_factory.getbasetemp() / "random.vcf", knowledge, seed, damage)
    if isinstance(genome, str):
        assert damage or "no annotation" in genome
        assert "random.vcf" in genome
    else:
        assert 0 <= genome.records - sum(genome.removed.values()) <= len(genome.candidates)


def test_only_what_may_matter_is_parsed(tmp_path, knowledge, monkeypatch):
    intron = "intron_variant"
    kinds = {
        "frequency": record(entry(gnomAD_AF=0.3), entry(gnomAD_AF=0.3)),
        "consequence": record(entry(intron, gnomAD_AF=0.005), pos=DEEP + 9),
        "not carried": record(calls="0/0"),
        "no call": record(calls="./."),
    }
    flagged = [
        record(entry(intron, SpliceAI_pred_DS_AG=0.6), pos=DEEP + 1),
        record(entry(intron, gnomAD_AF=0.04), entry(intron, CLIN_SIG="pathogenic"), pos=DEEP + 2),
    ]
    path = tmp_path / "genome.vcf"
    path.write_text(vcf_text(*[*kinds.values(), record(entry(intron, gnomAD_AF=2e-4), pos=DEEP)] * 1000, *flagged))
    parsed, parse = collections.Counter(), file.VcfFile.parse
    monkeypatch.setattr(file.VcfFile, "parse", lambda self, line: parsed.update([line]) or parse(self, line))
    genome = read_genome(Case(vcf=(path,)), knowledge)
    assert [candidate.pos for candidate in genome.candidates] == [DEEP + 1, DEEP + 2]
    assert genome.removed == dict.fromkeys(kinds, 1000) | {"consequence": 2000}
    assert parsed.total() < 5
