"""What is said of a candidate: its disease, flags, criteria and class. The right answers are model-labelled."""

from dataclasses import replace

import numpy as np
import pytest
from families import AFFECTED_DAD, DAD, DAUGHTER, MOM, SON, TRIO, features_of, genome_of, judge, rows_of, variant
from hypothesis import given, settings
from hypothesis import strategies as st

from avp.evidence.disease.flags import NOT_BY_LOSS
from avp.evidence.inheritance.rules import LONE_ALLELE
from avp.knowledge import Mode
from avp.knowledge.curations import dosage_scores
from avp.knowledge.mechanisms import ESTABLISHED, Links, curated, mechanisms

STOP, FRAMESHIFT = "stop_gained", "frameshift_variant"
MEN2, HIRSCHSPRUNG = ("HP:0002865", "HP:0002666"), ("HP:0002251",)
ANGELMAN, DYSKINESIA = ("HP:0001344", "HP:0000749", "HP:0001251"), ("HP:0007166", "HP:0002268")
N1868I = {"chrom": "1", "pos": 94010911, "ref": "T", "alt": "A", "frequency": 0.06, "homozygotes": 364}


@pytest.fixture(scope="session")
def coding(knowledge):
    """A variant this far along the gene's protein."""

    def make(gene, samples, consequence="missense_variant", share=0.3, **fields):
        model = knowledge.genes.models("GRCh38").transcript(knowledge.genes.index[gene])
        bases = np.concatenate([np.arange(*exon) for exon in model.exons.clip(model.cds_start, model.cds_end)])
        pos = int(bases[:: 1 if model.forward else -1][int(len(bases) * share)]) + 1
        return variant(gene, samples, 0, consequence, **{"chrom": model.chrom, "pos": pos} | fields)

    return make


def said(knowledge, *sites, family=(SON,), hpo=()):
    return rows_of(knowledge, genome_of(family, sites), hpo)


def flagged(row, words):
    return any(words in flag for flag in row.flags)


@pytest.mark.parametrize("table", ["altered", "loss", "shortened"])
def test_every_curated_disease_exists(knowledge, table):
    links = Links(knowledge)
    entries = [(gene, word) for gene, words in curated()[table]["diseases"].items() for word in words]
    assert [entry for entry in entries if not links.of_diseases({entry[0]: entry[1:]}).any()] == []


def test_a_hidden_gene_loses_its_facts(knowledge):
    gene, hidden = knowledge.genes.index["UBE3A"], knowledge.without(genes=["UBE3A"])
    assert dosage_scores(knowledge)[gene].haploinsufficiency == 3 and gene not in dosage_scores(hidden)
    facts, whole = mechanisms(hidden), mechanisms(knowledge)
    kept = knowledge.diseases.of_gene.rows != gene
    assert whole.expressed_from[~kept].all() and np.array_equal(facts.expressed_from, whole.expressed_from[kept])


def test_mechanisms_of_a_genes_diseases_differ(knowledge):
    facts, links = mechanisms(knowledge), Links(knowledge)
    by_loss = facts.null_one_allele >= ESTABLISHED
    assert by_loss[links.of_diseases({"RET": ["Hirschsprung"], "SCN5A": ["Brugada"], "NF1": ["type 1"]})].all()
    assert not by_loss[links.of_diseases({"RET": ["neoplasia"], "SCN5A": ["long QT"], "PPP2R1A": [""]})].any()


def test_a_stop_follows_the_mechanism_of_the_patients_disease(knowledge, coding):
    genome = genome_of([SON], [coding("RET", "0/1", STOP), coding("RET", "0/1", share=0.6)])
    stop, missense = rows_of(knowledge, genome, MEN2)
    assert "neoplasia" in stop.disease_name and NOT_BY_LOSS in stop.flags and "PVS1" not in stop.acmg.criteria
    assert NOT_BY_LOSS not in missense.flags
    features = features_of(knowledge, genome, hpo=MEN2)
    assert features["mechanism_fit"][0] < 0.1 and features["match_one_allele"][0] < features["match_one_allele"][1] - 2
    stop, _ = rows_of(knowledge, genome, HIRSCHSPRUNG)
    assert "Hirschsprung" in stop.disease_name and stop.acmg.criteria["PVS1"] == 8


@pytest.mark.parametrize("gene", ["MYH7", "PCSK9", "FGFR3", "PIK3CA", "KCNT1", "TTR", "BRAF", "GFAP", "CBL", "EEF1A2"])
def test_no_pvs1_without_loss_of_function(knowledge, coding, gene):
    assert "PVS1" not in said(knowledge, coding(gene, "0/1", STOP))[0].acmg.criteria


@pytest.mark.parametrize("gene", ["PMS2", "OPA1", "GRN", "DSG2", "MAGEL2", "SHOX", "PALB2", "PKP2", "HNF1B", "SYNGAP1"])
def test_haploinsufficient_genes_even_with_a_recessive_disease(knowledge, gene):
    links = Links(knowledge)
    assert mechanisms(knowledge).null_one_allele[links.of_genes([gene]) & (links.modes == Mode.DOMINANT)].max() > 0.8


def test_only_a_late_truncation_suits_a_disease_of_a_shortened_protein(knowledge, coding):
    early, late = (coding("NOTCH2", "0/1", STOP, share) for share in (0.3, 0.93))
    fit = judge(knowledge, genome_of([SON], [early, late]), hpo=("HP:0009771", "HP:0002645", "HP:0002691"))
    assert fit.choice.mechanism_fit[1] > 0.9 and "PVS1" not in fit.acmg[1].criteria


def test_the_genotype_chooses_between_a_dominant_and_a_recessive_disease(knowledge, coding):
    one, both = (said(knowledge, coding("BRCA2", samples, STOP))[0] for samples in ("0/1", "1/1"))
    assert (one.inheritance.mode, one.disease_id, one.flags) == ("dominant", "OMIM:612555", ("secondary finding",))
    assert (both.inheritance.mode, both.disease_id) == ("homozygous", "OMIM:605724")


def test_a_close_second_disease_is_the_runner_up(knowledge, coding):
    (row,) = said(knowledge, coding("RET", "0/1"), hpo=MEN2)
    assert {row.disease_id, row.runner_up[0]} == {"OMIM:171400", "OMIM:162300"}
    assert said(knowledge, variant("PAH", "1/1"), hpo=("HP:0004923",))[0].runner_up is None


@pytest.mark.parametrize(
    ("samples", "flag", "silenced"),
    [
        ("0/1 0/1 0/0", "on the father's copy, which is silent", True),
        ("0/1 0/0 0/1", "on the mother's copy, which is the active one", False),
        ("0/1 0/0 0/0", "only on the mother's copy", False),
    ],
)
def test_imprinting(knowledge, coding, samples, flag, silenced):
    genome = genome_of(TRIO, [coding("UBE3A", samples, STOP)])
    assert flagged(rows_of(knowledge, genome, ANGELMAN)[0], flag)
    features = features_of(knowledge, genome, hpo=ANGELMAN)
    assert (features["silenced"][0], features["unexpected_carriers"][0]) == (silenced, silenced)


def test_a_healthy_carrier_is_expected_where_penetrance_is_reduced(knowledge, coding):
    genome = genome_of(TRIO, [coding(gene, "0/1 0/1 0/0", STOP) for gene in ("PRRT2", "BRCA1", "NIPBL")])
    assert features_of(knowledge, genome, hpo=DYSKINESIA)["unexpected_carriers"].tolist() == [0, 0, 1]
    assert flagged(rows_of(knowledge, genome, DYSKINESIA)[0], "reduced penetrance")


@pytest.mark.parametrize("father", ["0/1", "1/1"])
def test_a_hypomorphic_allele_in_trans_with_a_severe_one(knowledge, coding, father):
    sites = variant("ABCA4", f"0/1 {father} 0/0", **N1868I), coding("ABCA4", "0/1 0/0 0/1", STOP)
    mild, severe = said(knowledge, *sites, family=TRIO)
    assert (mild.classification, mild.acmg.label, mild.partner, severe.partner) == (
        "hypomorphic",
        "uncertain",
        *sites[::-1],
    )
    assert mild.flags == ("inherited from the father", "hypomorphic allele, in trans with a more damaging one")
    assert severe.flags == ("inherited from the mother",)


def test_a_hypomorphic_allele_is_not_enough_by_itself(knowledge):
    assert flagged(said(knowledge, variant("ABCA4", "1/1", **N1868I))[0], "only in trans with a severe one")


def test_a_healthy_homozygote_speaks_against_any_other_allele(knowledge):
    one, _ = said(knowledge, variant("PAH", "0/1 1/1 0/0"), variant("PAH", "0/1 0/0 0/1", 500), family=TRIO)
    assert one.inheritance.unaffected_biallelic == 1
    assert flagged(one, "homozygous for one of the two") and not flagged(one, "has this genotype")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"clinvar": "pathogenic", "clinvar_stars": 2}, ("pathogenic", "ClinVar")),
        ({"clinvar": "likely_benign", "clinvar_stars": 3}, ("likely_benign", "ClinVar")),
        ({"clinvar": "pathogenic", "clinvar_stars": 1}, ("uncertain", "computed")),
        ({"clinvar": "conflicting", "clinvar_stars": 2}, ("uncertain", "computed")),
        ({"clinvar_qualifier": "risk allele", "clinvar_stars": 2}, ("risk_allele", "ClinVar")),
        (N1868I | {"clinvar": "benign", "clinvar_stars": 2}, ("hypomorphic", "known alleles")),
        ({"chrom": "1", "pos": 94008251, "frequency": 0.005}, ("pathogenic", "known alleles")),
    ],
)
def test_the_class_to_read(knowledge, fields, expected):
    (row,) = said(knowledge, variant("ABCA4", "0/1", **fields))
    assert (row.classification, row.classification_source, row.acmg.label) == (*expected, "uncertain")


def test_a_secondary_finding_lies_outside_the_reason_for_testing(knowledge, coding):
    genome, unrelated = genome_of([DAUGHTER], [coding("BRCA2", "0/1", STOP)]), ("HP:0002099", "HP:0000821")

    def secondary(genome=genome, hpo=unrelated, score=0.3):
        return rows_of(knowledge, genome, hpo, score)[0].secondary

    assert secondary() and secondary(hpo=(), score=0.1)
    assert rows_of(knowledge, genome, unrelated)[0].disease_id == "OMIM:612555"  # not Fanconi anemia, by hypothyroidism
    assert not secondary(replace(genome, panel=frozenset({"BRCA2"})))
    assert not secondary(hpo=("HP:0003002", "HP:0100615"))
    assert not secondary(hpo=())


# fmt: off
NEIGHBOURS = {  # two records of PAH: their samples and the bases between, and whether they are one event
    "reads agree": ("0/1:20,19:39", "0/1:20,19:39", 12, True),
    "no read counts": ("0/1", "0/1", 12, True),
    "both in few reads": ("0/1:80,20:100", "0/1:70,30:100", 25, True),
    "phased in cis": ("0|1:12,28:40:.:7", "0|1:28,12:40:.:7", 12, True),
    "homozygous": ("1/1", "1/1", 5, True),
    "far apart": ("0/1:20,19:39", "0/1:20,19:39", 45, False),
    "complementary reads": ("0/1:16,24:40", "0/1:24,16:40", 12, False),
    "phased in trans": ("0|1:.:.:.:7", "1|0:.:.:.:7", 12, False),
    "one from each parent": ("0/1 0/1 0/0", "0/1 0/0 0/1", 12, False),
}
# fmt: on


@pytest.mark.parametrize("case", NEIGHBOURS)
def test_a_complex_event_is_never_its_own_partner(knowledge, case):
    first, second, apart, one_event = NEIGHBOURS[case]
    family = TRIO[: len(first.split())]
    for row in said(knowledge, variant("PAH", first), variant("PAH", second, apart), family=family):
        assert (flagged(row, "one complex change"), row.partner is None) == (one_event, one_event)


def test_a_complex_event_pairs_with_another_allele(knowledge):
    sites = [variant("PAH", "0/1", offset) for offset in (*range(0, 100, 10), 900)]
    assert [row.partner.pos - sites[0].pos for row in said(knowledge, *sites)] == [900] * 10 + [0]


@pytest.mark.parametrize(("inserted", "restored"), [("CA", True), ("CAAAA", True), ("CAA", False)])
def test_frameshifts_that_cancel_out(knowledge, inserted, restored):
    sites = variant("PAH", "0/1", 0, FRAMESHIFT, ref="CA", alt="C"), variant("PAH", "0/1", 45, FRAMESHIFT, alt=inserted)
    for row in said(knowledge, *sites):
        assert flagged(row, "keep the reading frame") == restored == ("PVS1" not in row.acmg.criteria)
        assert (row.partner is None) == restored


@pytest.mark.parametrize(
    ("samples", "fields", "flag"),
    [
        ("0/1:20,20:40:99 0/0:40,0:40:99", {}, None),
        ("0/1 0/0", {"failed_filter": "LowQual"}, "failed FILTER: LowQual"),
        ("1/1:0,2:2:6 0/1", {}, "low depth: 2 reads"),
        ("0/1:20,20:40:9 0/0", {}, "low genotype quality: 9"),
        ("1/1:32,8:40:99 0/1", {}, "reads contradict the genotype: 8 of 40 show the allele"),
        ("0/1:0,40:40:99 0/1", {}, "reads contradict the genotype: 40 of 40 show the allele"),
        ("0/1 0/0:22,18:40:99", {}, "reads contradict the genotype in the father: 18 of 40 show the allele"),
        ("0/1 0/1:2,1:3", {}, "low depth in the father: 3 reads"),
        ("0/1:950,50:1000 0/0", {"chrom": "M"}, None),
    ],
)
def test_doubtful_calls(knowledge, samples, fields, flag):
    (row,) = said(knowledge, variant("OR4F5", samples, **fields), family=(SON, DAD))
    assert [each for each in row.flags if each.startswith(("failed", "low", "reads"))] == [flag] * bool(flag)


GENES = ["ABCA4", "RET", "BRCA2", "GJB2", "MYH7", "RYR1", "GNAS", "DMD", "MECP2", "PAH", "SHOX", "OR4F5"]
alleles = st.tuples(
    st.sampled_from([STOP, FRAMESHIFT, "missense_variant", "synonymous_variant", "known"]),
    st.sampled_from([0.1, 0.101, 0.5, 0.99]),
    st.tuples(
        st.sampled_from(["0/1", "0/1", "1/1", "0|1", "1|0"]), *[st.sampled_from(["0/0", "0/1", "1/1", "./."])] * 2
    ),
    st.fixed_dictionaries(
        {"frequency": st.sampled_from([None, 1e-4, 0.01, 0.2]), "clinvar_stars": st.sampled_from([1, 2])},
        optional={"clinvar": st.sampled_from(["pathogenic", "benign", "conflicting"])},
    ),
)


@settings(max_examples=250)
@given(
    st.sampled_from(GENES),
    st.lists(alleles, min_size=1, max_size=3),
    st.tuples(st.sampled_from([SON, DAUGHTER]), st.sampled_from([DAD, AFFECTED_DAD]), st.just(MOM)),
    st.sampled_from([(), MEN2, ANGELMAN]),
)
def test_no_row_contradicts_itself(knowledge, coding, gene, drawn, family, hpo):
    sites = {}
    for kind, share, samples, fields in drawn:
        if kind == "known":
            site = variant("ABCA4", " ".join(samples), **fields | N1868I)
        else:
            site = coding(gene, " ".join(samples), kind, share, **fields)
        sites[site.key] = site
    for row in said(knowledge, *sites.values(), family=family, hpo=hpo):
        mode, criteria = row.inheritance.mode, row.acmg.criteria
        assert len(set(row.flags)) == len(row.flags)
        assert (row.partner is not None) == (mode == "compound heterozygous")
        assert not (LONE_ALLELE in row.flags and mode in ("compound heterozygous", "homozygous", "dominant"))
        assert not (NOT_BY_LOSS in row.flags and ("PVS1" in criteria or row.secondary))
        assert not (flagged(row, "inherited from") and (row.inheritance.de_novo or criteria.keys() & {"PS2", "PM6"}))
        assert not (flagged(row, "hypomorphic") and "benign" in row.classification + row.acmg.label)
        assert not (row.classification.endswith("pathogenic") and "BA1" in criteria)
        assert not (flagged(row, "which is silent") and ("PP4" in criteria or row.secondary))
        assert "PM3" not in criteria or mode in ("compound heterozygous", "homozygous")
        assert not (row.secondary and not row.disease_id)
        assert row.runner_up is None or row.runner_up[0] != row.disease_id
        assert row.classification_source != "computed" or row.classification == row.acmg.label
