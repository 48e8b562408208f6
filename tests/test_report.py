import copy
import csv
import dataclasses
import gzip
import itertools
import json
import math
import os
import pty
import random
import re
import subprocess
import sys

import cyvcf2
import numpy as np
import pysam
import pytest

from avp.cases import read_cases
from avp.files import table_text
from avp.pipeline import Prioritizer
from avp.records.case import Case
from avp.records.errors import InputError
from avp.records.genome import Call, InHouse
from avp.records.phenotype import Diagnosis, Finding
from avp.records.ranking import NOTICE
from avp.records.structural import Structural
from avp.report import document, table, terminal, wording, write_account, write_genes, write_ranking

DESIGNED = """rank gene score chrom pos ref alt genotype consequence inheritance acmg_class acmg_criteria disease
    transcript hgvs_c hgvs_p frequency depth allele_fraction clinvar partner flags"""


@pytest.fixture(scope="module")
def prioritizer():
    return Prioritizer()


@pytest.fixture(scope="module")
def case(samples):
    return read_cases(samples / "cases.tsv")[0]


@pytest.fixture(scope="module")
def whole(prioritizer, case):
    return prioritizer.rank(case)


@pytest.fixture
def ranking(whole):
    """A short copy that a test may change."""
    return dataclasses.replace(whole, variants=copy.deepcopy(whole.variants[:40]))


def written(ranking, path, **options):
    write_ranking(ranking, path, **options)
    return path.read_text()


def rows(text):
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


def test_tsv_and_json_hold_the_same_exact_values(whole, tmp_path):
    tsv, result = rows(written(whole, tmp_path / "x.tsv")), json.loads(written(whole, tmp_path / "x.json"))
    assert list(tsv[0])[:22] == DESIGNED.split()
    assert [float(row["score"]) for row in tsv] == [variant.score for variant in whole.variants]
    assert tsv == [{name: "" if v[name] is None else str(v[name]) for name in tsv[0]} for v in result["variants"]]
    assert result["format_version"] == 1 and result["versions"].keys() == {"avp", "model", "knowledge"}
    assert result["filters"]["candidates"] == len(tsv) and "clinvar" in result["fields"]["lacking"]
    assert ["explanation" in variant for variant in result["variants"][19:21]] == [True, False]


@pytest.mark.parametrize("gene", ["ANKRD11", "=cmd()", "-1+1", "a\tb", "a\nb", "a\rb", '"a'])
def test_a_files_text_stays_text_in_a_table(ranking, gene):
    ranking.variants[3].candidate.gene = gene
    columns = table.variant_columns(ranking.variants)
    assert "".join(table.variants_tsv(ranking.variants)) == table_text(list(columns), table.rows(columns))


def test_decimals_are_spelt_as_python_spells_them():
    rng = random.Random(1)
    values = [sign * rng.random() * 10.0**power for power in range(-320, 300) for sign in (1, -1)]
    values += [rng.random() * 10 ** rng.uniform(-12, 1) for _ in range(5000)]
    values += [0.0, -0.0, 1e-4, 1e-5, 1e-7, 1e-10, 1e15, 1e16, 1.0, math.inf, math.nan, np.float64(2e-6)]
    assert table.decimals([None, *values]) == ["", *map(str, values)]


@pytest.mark.parametrize("top", [0, 1, table.ROWS_AT_ONCE, table.ROWS_AT_ONCE + 1])
def test_json_in_parts_is_one_document(whole, top):
    result = json.loads(b"".join(document.ranking_json(whole, top)))
    assert [variant["rank"] for variant in result["variants"]] == list(range(1, top + 1))


@pytest.mark.parametrize(
    ("call", "genotype"),
    [(Call(1), "0/1"), (Call(2), "1/1"), (Call(1, 1), "1"), (Call(1, partial=True), "./1"), (Call(None), "./.")],
)
def test_genotypes(call, genotype):
    assert wording.genotype(call) == genotype


def test_a_criterion_names_an_unusual_strength():
    assert wording.criteria((("PVS1", 4), ("PS2", 4), ("PM2", 1), ("BP4", -2), ("BA1", -8))) == (
        "PVS1_Strong,PS2,PM2_Supporting,BP4_Moderate,BA1"
    )


def test_a_terminal_gets_a_short_table(samples):
    reader, terminal = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "avp",
        "rank",
        samples / "patient.vcf",
        "--notes",
        samples / "note.txt",
        "--top",
        "3",
    ]
    subprocess.run(command, stdout=terminal, check=True, env=os.environ | {"COLUMNS": "140"})
    text = os.read(reader, 1 << 16).decode()
    assert re.search(r"^1 +ANKRD11 ", text, re.MULTILINE) and "\t" not in text
    assert all(
        part in " ".join(text.split()) for part in ("KBG syndrome", "records read", "computed and provisional", NOTICE)
    )


def test_a_wrong_ending_is_refused(avp, samples, tmp_path):
    assert ".vcf.gz" in avp("rank", samples / "patient.vcf", "-o", tmp_path / "x.xlsx", status=2).stderr


def test_a_vcf_keeps_every_record_and_can_be_indexed(avp, samples, whole, tmp_path):
    first, second = tmp_path / "x.vcf.gz", tmp_path / "y.vcf"
    options = "--notes", samples / "note.txt", "--sex", "male"  # as the case table gives them
    avp("rank", samples / "patient.vcf", *options, "-o", first)
    pysam.tabix_index(str(first), preset="vcf")
    lines = [line for line in gzip.decompress(first.read_bytes()).decode().splitlines() if not line.startswith("##")]
    source = [line for line in (samples / "patient.vcf").read_text().splitlines() if not line.startswith("##")]
    assert [re.sub(r";AVP[^\t]*", "", line) for line in lines] == source
    records = [record for record in cyvcf2.VCF(str(first)) if record.INFO.get("AVP")]
    assert sum(len(record.INFO["AVP"].split(",")) for record in records) == len(whole.variants)
    best = min(records, key=lambda record: record.INFO["AVP_RANK"])
    assert best.INFO["AVP"].startswith("1|ANKRD11|1|")
    assert best.INFO["AVP_SCORE"] == pytest.approx(whole.variants[0].score, rel=1e-5)
    avp("rank", first, *options, "--top", 1, "-o", second)
    assert second.read_text().count("AVP_RANK=") == second.read_text().count("ID=AVP_RANK") == 1


def test_a_vcf_scores_the_carried_allele_and_the_structural_calls(prioritizer, tmp_path):
    head = (
        '##fileformat=VCFv4.2\n##INFO=<ID=CSQ,Number=.,Type=String,Description="Format: Allele|Consequence|SYMBOL">\n'
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tkid\n"
    )
    small, large = tmp_path / "small.vcf", tmp_path / "large.vcf"
    small.write_text(head + "chr15\t48411000\t.\tC\tA,T\t.\t.\tCSQ=A|stop_gained|FBN1,T|stop_gained|FBN1\tGT\t0/2\n")
    deletion = "chr15\t48400000\t.\tN\t<DEL>\t.\t.\tSVTYPE=DEL;END={}\tGT\t{}\n"
    large.write_text(head + deletion.format(48450000, "0/0") + deletion.format(48500000, "0/1"))
    case = Case(vcf=(small,), sv=large, build="GRCh38", hpo=("HP:0001166",))
    assert re.search(r"AVP_RANK=\.,\d;.*AVP=2\|FBN1", written(prioritizer.rank(case), tmp_path / "x.vcf", source=case))
    assert ["1|FBN1|" in line for line in (tmp_path / "x.sv.vcf").read_text().splitlines()[-2:]] == [False, True]
    assert ["|FBN1|" in line for line in (tmp_path / "x.vcf").read_text().splitlines()[-3:]] == [False, True, True]


def test_the_report_stands_alone_and_escapes_text(ranking, tmp_path):
    ranking.case = ranking.variants[0].candidate.gene = '"><script>x</script>'
    ranking.phenotype = dataclasses.replace(
        ranking.phenotype, note="<b>short and broad thumbs", findings=[Finding("HP:1", "<i>", "present", 3, 25)]
    )
    ranking.phenotype.findings.append(Finding("HP:2", "Broad thumb", "present", 13, 25))
    report = written(ranking, tmp_path / "x.html")
    assert not re.search(r"<script|<link|<img|<b>|<i>|src=|url\(", report)
    assert "&lt;b&gt;short and broad thumbs" in re.sub("<[^>]*>", "", report)
    assert all(
        part in report for part in ("not a validated", "provisional", "gnomad.broadinstitute.org", "https://omim.org/")
    )


def test_the_report_leaves_out_secondary_findings_unless_asked(ranking, tmp_path):
    for variant, gene in ((ranking.variants[1], "SECONDARY1"), (ranking.variants[35], "SECONDARY2")):
        variant.secondary, variant.candidate.gene = True, gene
    report = written(ranking, tmp_path / "x.html")
    assert "SECONDARY" not in report and "are left out" in report
    report = written(ranking, tmp_path / "x.html", secondary_findings=True)
    assert "SECONDARY1" in report and "SECONDARY2" in report
    assert "secondary finding" in rows(written(ranking, tmp_path / "x.tsv"))[1]["flags"]


def test_the_report_shows_a_repeat_expansion_whatever_its_rank(ranking, tmp_path):
    ranking.variants[39].candidate.structural = Structural("STR", 1, expanded=True, detail="210 CGG repeats")
    assert "210 CGG repeats" in written(ranking, tmp_path / "x.html")


def test_an_empty_ranking_says_why(ranking, tmp_path):
    ranking.variants = []
    assert "No variant passed the filters" in written(ranking, tmp_path / "x.html")
    assert rows(written(ranking, tmp_path / "x.tsv")) == []


@pytest.mark.parametrize("ending", ["tsv", "json", "html"])
def test_genes_and_accounts_in_each_format(prioritizer, case, whole, tmp_path, ending):
    write_genes(prioritizer.rank_genes(whole.phenotype, ["ANKRD11", "CFTR"]), path := tmp_path / f"x.{ending}")
    assert "KBG syndrome" in path.read_text()
    write_account(prioritizer.why(case, "ANKRD11"), path)
    assert "KBG syndrome" in path.read_text()


@pytest.mark.parametrize("earlier", ["patient.json", "patient.tsv"])
def test_nothing_has_changed_since_the_same_run(whole, tmp_path, earlier):
    write_ranking(whole, tmp_path / earlier)
    table = rows(written(whole, tmp_path / "new.tsv", since=tmp_path / earlier))
    assert {row["change"] for row in table} == {""} and all(row["previous_rank"] == row["rank"] for row in table)


def test_reanalysis_says_what_moved_and_why(avp, prioritizer, case, samples, tmp_path):
    before = prioritizer.rank(dataclasses.replace(case, notes=None, hpo=("HP:0001166", "HP:0001083", "HP:0002616")))
    was = next(variant.rank for variant in before.variants if variant.candidate.gene == "ANKRD11")
    result = json.loads(written(before, old := tmp_path / "old.json"))
    result["versions"]["knowledge"] = "HPO 2020-01-01"
    unseen, reclassified = result["variants"].pop(), result["variants"][-1]
    reclassified["clinvar"] = "uncertain"
    result["variants"].append(unseen | {"gene": "GONE", "rank": 2})
    old.write_text(json.dumps(result))
    avp("rank", samples / "patient.vcf", "--notes", samples / "note.txt", "--since", old, "-o", tmp_path / "new.json")
    new = json.loads((tmp_path / "new.json").read_text())
    by_site = {(variant["gene"], variant["pos"]): variant for variant in new["variants"]}
    best = new["variants"][0]
    assert best["previous_rank"] == was and best["change"] == ("up" if was > 1 else "changed")
    assert "phenotype evidence is stronger" in best["change_reason"]
    assert by_site[unseen["gene"], unseen["pos"]]["change"] == "new"
    assert "ClinVar uncertain -> none" in by_site[reclassified["gene"], reclassified["pos"]]["change_reason"]
    assert [gone["gene"] for gone in new["reanalysis"]["gone"]] == ["GONE"]
    assert re.search("added .*Synophrys.*removed Arachnodactyly.*HPO 2020-01-01", " ".join(new["reanalysis"]["causes"]))


def test_a_batch_is_compared_case_by_case(avp, whole, samples, tmp_path):
    write_ranking(whole, tmp_path / "old" / "patient.json")
    cases = "".join(
        f"{name}\t{samples / 'patient.vcf'}\t{samples / 'note.txt'}\tmale\n" for name in ("patient", "later")
    )
    (tmp_path / "cases.tsv").write_text("case\tvcf\tnotes\tsex\n" + cases)
    avp("batch", tmp_path / "cases.tsv", "-o", tmp_path / "new", "--since", tmp_path / "old", "--jobs", 1)
    for name, change in (("patient", ""), ("later", None)):
        assert {row.get("change") for row in rows((tmp_path / "new" / f"{name}.tsv").read_text())} == {change}


@pytest.mark.parametrize("name", ["old.json", "old.tsv"])
def test_what_an_earlier_top_left_out_is_not_called_new(whole, tmp_path, name):
    write_ranking(whole, tmp_path / name, top=5)
    new = json.loads(written(whole, tmp_path / "new.json", since=tmp_path / name))
    assert {row["change"] for row in new["variants"]} == {""} and "only 5" in new["reanalysis"]["causes"][0]


@pytest.mark.parametrize(("name", "top"), [("old.json", None), ("old.tsv", None), ("old.tsv", 5)])
def test_another_patients_result_is_refused(whole, tmp_path, name, top):
    """Though the sample has the same name, and a third of the alleles are the same."""
    other = dataclasses.replace(whole, variants=copy.deepcopy(whole.variants[:90]))
    for variant in other.variants:
        variant.candidate.pos += variant.rank % 3
    write_ranking(other, tmp_path / name, top=top)
    with pytest.raises(InputError, match="another patient"):
        write_ranking(whole, tmp_path / "new.tsv", since=tmp_path / name)


def test_a_result_that_breaks_off_is_refused(ranking, tmp_path):
    text = written(ranking, old := tmp_path / "old.tsv")
    old.write_text(text[: text.rindex("\t0/1\t")])
    with pytest.raises(InputError, match="not a whole"):
        write_ranking(ranking, tmp_path / "new.tsv", since=old)


def test_a_better_rank_with_a_lower_score_is_not_up(ranking, tmp_path):
    fallen, drifted = ranking.variants[1:3]
    (fallen.rank, fallen.score), (drifted.rank, drifted.score) = (3, 0.2), (9, 1e-4)
    write_ranking(ranking, tmp_path / "old.json")
    (fallen.rank, fallen.score), (drifted.rank, drifted.score) = (2, 0.002), (3, 1e-6)
    new = rows(written(ranking, tmp_path / "new.tsv", since=tmp_path / "old.json"))
    assert [row["change"] for row in new[:3]] == ["", "down", ""]


def test_a_withheld_finding_leaves_no_trace(ranking, tmp_path):
    """The report is the same whether the finding is new, gone or was never there."""
    none = dataclasses.replace(ranking, variants=ranking.variants[:30])
    secret = dataclasses.replace(ranking.variants[35], rank=1, score=0.9, secondary=True)
    one = dataclasses.replace(
        none, variants=[secret, *(dataclasses.replace(v, rank=v.rank + 1) for v in none.variants)]
    )
    reports = set()
    for before, after in itertools.product((none, one), repeat=2):
        before.genome = after.genome = dataclasses.replace(ranking.genome, candidates=[])
        write_ranking(before, tmp_path / "old.json")
        reports.add(written(after, tmp_path / "new.html", since=tmp_path / "old.json"))
    assert len(reports) == 1


def test_each_format_shows_the_class_the_event_and_the_observations(ranking, tmp_path):
    first, *of_event = ranking.variants[:4]
    first.classification, first.classification_source = "hypomorphic", "known alleles"
    first.runner_up, first.flags = ("OMIM:1", "The runner-up"), ("failed LowQual",)
    first.candidate.in_house = InHouse(3, 1, 250)
    for variant in of_event:
        variant.score, variant.candidate.chrom = 0.5, "21"
        variant.candidate.structural = Structural("DUP", 46_000_000, genes=3, event="trisomy 21")
    ranking.observations = ["Maternal disomy of chromosome 15."]
    ranking.phenotype = dataclasses.replace(
        ranking.phenotype,
        findings=[Finding("HP:1", "Seizure", "family", relative="uncle"), Finding("HP:2", "Jaundice", "resolved")],
        diagnoses=[Diagnosis("KBG", "uncertain")],
    )
    for text in (terminal.ranking(ranking), written(ranking, tmp_path / "x.html")):
        for part in (
            *("Two likely answers", "hypomorphic (known alleles)", "The runner-up", "failed LowQual", "3 genes"),
            *("3 alleles in 250 other families", "Maternal disomy", "Seizure (uncle)", "Resolved", "KBG (suspected)"),
            "Human Phenotype Ontology (version 20",
        ):
            assert part in " ".join(text.split())
    result = json.loads(written(ranking, tmp_path / "x.json"))
    assert result["likely_answers"] == [1, 2] and result["observations"] == ranking.observations
    assert [row["event"] for row in result["variants"][:5]] == ["", *["trisomy 21"] * 3, ""]


def test_a_pathogenic_variant_on_the_panel_is_a_result_whatever_its_score(ranking):
    low = ranking.variants[39]
    low.classification, low.inheritance.mode = "pathogenic", "dominant"
    assert "asked about" not in terminal.ranking(ranking)
    ranking.genome = dataclasses.replace(ranking.genome, panel=frozenset({low.candidate.gene}))
    assert f"asked about: {low.candidate.gene}" in terminal.ranking(ranking)


def test_why_says_what_holds_a_gene_back(prioritizer, case, whole):
    gene = next(v.candidate.gene for v in whole.variants[100:] if not v.disease_id)
    assert "scores low because the gene has no known disease" in " ".join(
        terminal.account(prioritizer.why(case, gene)).split()
    )


@pytest.mark.parametrize(
    "text", ["", "[]", '{"format": "avp genes"}', '{"format": "avp ranking", "format_version": 9}']
)
def test_a_wrong_earlier_result_is_refused(ranking, tmp_path, text):
    (tmp_path / "old.json").write_text(text)
    with pytest.raises(InputError, match="old.json: "):
        write_ranking(ranking, tmp_path / "new.tsv", since=tmp_path / "old.json")
    assert not (tmp_path / "new.tsv").exists()


def test_json_refuses_a_gene_whose_name_is_not_utf8(prioritizer, tmp_path):
    genes = prioritizer.rank_genes(prioritizer.phenotype(Case(hpo=("HP:0001166",))), ["FBN1"])
    genes.genes[0].gene = "b\udcff"
    with pytest.raises(InputError, match="not UTF-8"):
        write_genes(genes, tmp_path / "genes.json")
