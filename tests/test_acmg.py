import numpy as np
import pytest
from families import AFFECTED_DAD, AFFECTED_SIB, MOM, SON, TRIO, acmg_of, background, genome_of, rows_of, variant
from hypothesis import given
from hypothesis import strategies as st

from avp.evidence.acmg.criteria import label
from avp.evidence.acmg.pvs1 import truncations
from avp.evidence.acmg.secondary import reporting_rules
from avp.evidence.features.predictors import MISSENSE, calibration, predictor_scores
from avp.records.structural import Structural

STOP, SILENT = "stop_gained", "synonymous_variant"
SEIZURE = ("HP:0001250",)
COFFIN_SIRIS = ("HP:0008398", "HP:0004227", "HP:0000998", "HP:0001274", "HP:0000280", "HP:0000574", "HP:0002209")


def criteria(knowledge, site, family=(SON,), others=(), fields=(), hpo=()):
    return acmg_of(knowledge, genome_of(family, [site, *others], fields), hpo)[0].criteria


@pytest.mark.parametrize(
    ("points", "name"),
    [(10, "pathogenic"), (9, "likely_pathogenic"), (6, "likely_pathogenic"), (5, "uncertain"), (0, "uncertain")]
    + [(-1, "likely_benign"), (-6, "likely_benign"), (-7, "benign")],
)
def test_classes(points, name):
    assert label(points) == name


@pytest.mark.parametrize(
    ("consequence", "scores", "expected"),
    [
        ("missense_variant", {"revel": 0.932}, {"PP3": 4}),
        ("missense_variant", {"revel": 0.773}, {"PP3": 2}),
        ("missense_variant", {"revel": 0.644}, {"PP3": 1}),
        ("missense_variant", {"revel": 0.29}, {"BP4": -1}),
        ("missense_variant", {"revel": 0.003}, {"BP4": -8}),
        ("missense_variant", {"revel": 0.5, "alphamissense": 0.999, "cadd": 35}, {}),
        ("missense_variant", {"alphamissense": 0.09, "cadd": 35}, {"BP4": -2}),
        ("missense_variant", {"cadd": 45}, {"PP3": 2}),
        ("missense_variant", {"revel": 0.1, "spliceai": 0.2}, {"PP3": 1}),
        ("missense_variant", {"spliceai": 0.0}, {}),
        (SILENT, {"spliceai": 0.1}, {"BP4": -1, "BP7": -1}),
        (SILENT, {"spliceai": 0.15}, {}),
        (SILENT, {"spliceai": 0.9}, {"PP3": 1}),
        (SILENT, {"cadd": 35}, {}),
        ("splice_region_variant", {"spliceai": 0.0}, {"BP4": -1}),
        ("non_coding_transcript_exon_variant", {"spliceai": 0.0}, {}),
        ("inframe_deletion", {"cadd": 1}, {"PM4": 2}),
        ("stop_lost", {}, {"PM4": 2}),
        ("start_lost", {}, {"PVS1": 2}),
        (STOP, {"spliceai": 0.9, "cadd": 40}, {"PVS1": 8}),
    ],
)
def test_consequence_and_predictions(knowledge, consequence, scores, expected):
    assert criteria(knowledge, variant("PAH", "0/1", consequence=consequence, scores=scores)) == expected


@pytest.mark.parametrize(
    ("gene", "fields", "expected"),
    [
        ("PAH", {}, {"PM2": 1}),
        ("PAH", {"frequency": 1e-4}, {"PM2": 1}),
        ("ARID1B", {"frequency": 1e-4}, {}),
        ("PAH", {"frequency": 1e-4, "popmax": 1e-3}, {}),
        ("ARID1B", {"frequency": 0.002}, {"BS1": -4}),
        ("PAH", {"frequency": 0.002}, {}),
        ("PAH", {"frequency": 0.002, "homozygotes": 9}, {"BS2": -4}),
        ("PAH", {"frequency": 0.01, "homozygotes": 9, "clinvar": "pathogenic"}, {}),
        ("PAH", {"popmax": 0.05, "allele_number": 2000, "homozygotes": 9}, {"BA1": -8}),
        ("PAH", {"popmax": 0.05, "allele_number": 100}, {}),
        ("GJB2", {"chrom": "13", "pos": 20189473, "popmax": 0.08, "homozygotes": 90}, {}),
        ("HBB", {"chrom": "11", "pos": 5227002, "ref": "T", "alt": "A", "popmax": 0.045}, {}),
        ("MT-TL1", {}, {}),
        ("PAH", {"structural": Structural("INV", 102_852_900)}, {}),
    ],
)
def test_population(knowledge, gene, fields, expected):
    assert criteria(knowledge, variant(gene, "0/1", 0, SILENT, **fields), fields=["frequency"]) == expected


def test_a_file_without_frequencies_has_no_novel_variants(knowledge):
    assert criteria(knowledge, variant("PAH", "1/1")) == {}


def test_ba1_stands_alone(knowledge):
    acmg = acmg_of(knowledge, genome_of([SON], [variant("PAH", "0/1", 0, STOP, popmax=0.2)]))[0]
    assert (acmg.points, acmg.label) == (0, "benign")


def test_gene_mechanisms(knowledge):
    assert criteria(knowledge, variant("SCN2A", "0/1")) == {"PP2": 1}
    assert criteria(knowledge, variant("OR4F5", "0/1", 0, STOP)) == {}
    assert criteria(knowledge, variant("PCSK9", "0/1", 0, STOP, chrom="1", pos=55_046_549)) == {}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"consequence": STOP, "loftee": "LC"}, {"PVS1": 4}),
        ({"consequence": STOP, "shares_codon": True}, {}),
        ({"same_change": "p.Ile269Leu (12-102852852-T-A), pathogenic in ClinVar", "same_codon": "p"}, {"PS1": 4}),
        ({"same_codon": "p.Ile269Asn (12-102852851-A-T), pathogenic in ClinVar"}, {"PM5": 2}),
        ({"same_codon": "p.Ile269Asn (12-102852851-A-T), likely pathogenic in ClinVar"}, {"PM5": 1}),
        ({"popmax": 0.06, "frequency_in_doubt": True}, {}),
    ],
)
def test_what_annotators_add(knowledge, fields, expected):
    assert criteria(knowledge, variant("PAH", "0/1", **fields)) == expected


@pytest.mark.parametrize(("offset", "given"), [(-10, False), (-20, False), (-21, True), (6, False), (7, True)])
@pytest.mark.parametrize("gene", ["PAH", "CFTR"])
def test_bp7_keeps_clear_of_splice_sites(knowledge, gene, offset, given):
    transcript, exons = exons_of(knowledge, gene, "GRCh38")
    pos = exons[2][offset > 0] + offset * (1 if transcript.forward else -1)
    for place in ({"hgvs_c": f"NM_1.1:c.100{offset:+}C>T"}, {"pos": pos}):
        site = variant(gene, "0/1", 0, "intron_variant", scores={"spliceai": 0.01}, **place)
        assert ("BP7" in criteria(knowledge, site)) == given


@pytest.mark.parametrize(("hgvs_p", "points"), [("p.Gly2722ValfsTer30", 2), ("p.G2722Vfs*2", 8), ("p.Gly2722fs", 8)])
def test_decay_is_judged_at_a_frameshifts_new_stop(knowledge, hgvs_p, points):
    site = variant("FBN1", "0/1", 0, "frameshift_variant", chrom="15", pos=48412628, ref="CA", alt="C", hgvs_p=hgvs_p)
    assert criteria(knowledge, site) == {"PVS1": points}


def test_family_criteria(knowledge):
    new = variant("ARID1B", "0/1 0/0 0/0", 0, SILENT)
    assert criteria(knowledge, new, TRIO, hpo=SEIZURE) == {"PM6": 1}
    assert criteria(knowledge, new, TRIO, background(), hpo=SEIZURE) == {"PS2": 2}
    assert criteria(knowledge, new, TRIO, background(), hpo=COFFIN_SIRIS) == {"PS2": 4, "PP4": 1}
    assert criteria(knowledge, new, TRIO) == criteria(knowledge, new, TRIO, hpo=("HP:0001997",)) == {}  # gout
    assert criteria(knowledge, variant("OR4F5", "0/1 0/0 0/0"), TRIO, hpo=SEIZURE) == {}
    assert criteria(knowledge, new, (SON, AFFECTED_DAD, MOM)) == {}
    assert criteria(knowledge, variant("PAH", "0/1 0/0 0/0"), TRIO) == {}
    assert criteria(knowledge, variant("OR4F5", "0/1 0/1 0/0"), (SON, AFFECTED_DAD, MOM)) == {"PP1": 1}
    assert criteria(knowledge, variant("PAH", "1/1 1/1"), (SON, AFFECTED_SIB)) == {"PP1": 2}
    assert criteria(knowledge, variant("PAH", "1/1 1/1 0/1"), TRIO) == {"BS2": -1}


@pytest.mark.parametrize(
    ("samples", "partner", "points"),
    [
        ("0/1 0/0 0/1", {"consequence": STOP}, 2),
        ("0/1 0/0 0/1", {"clinvar": "likely_pathogenic"}, 2),
        ("0/1 0/0 0/1", {"scores": {"revel": 0.99}}, None),  # five points, and only its own PM3 would make six
        ("0/1 0/1 0/0", {"consequence": STOP}, None),
        ("0/1 ./. ./.", {"clinvar": "pathogenic"}, 1),
        ("0/1 ./. ./.", {"clinvar": "likely_pathogenic"}, None),
    ],
)
def test_pm3(knowledge, samples, partner, points):
    site, other = variant("PAH", "0/1 0/1 0/0", 300, clinvar="pathogenic"), variant("PAH", samples, **partner)
    assert criteria(knowledge, site, TRIO, [other], ["frequency"]).get("PM3") == points


def null_strength(site, knowledge, build):
    return truncations([site], knowledge, build).strength[0]


def exons_of(knowledge, gene, build):
    """The transcript, and each exon's first and last base from the 5' end, 1-based."""
    transcript = knowledge.genes.models(build).transcript(knowledge.genes.find(gene))
    exons = [(start + 1, end) for start, end in transcript.exons.tolist()]
    return transcript, exons if transcript.forward else [exon[::-1] for exon in exons[::-1]]


@pytest.mark.parametrize("build", ["GRCh37", "GRCh38"])
@pytest.mark.parametrize("gene", ["PAH", "CFTR"])  # one on each strand
def test_decay_is_escaped_from_50_bases_before_the_last_junction(knowledge, gene, build):
    transcript, exons = exons_of(knowledge, gene, build)
    step = 1 if transcript.forward else -1
    for pos, escapes in [(exons[-2][1] - 50 * step, False), (exons[-2][1] - 49 * step, True), (exons[-1][0], True)]:
        site = variant(gene, "0/1", 0, STOP, chrom=transcript.chrom, pos=pos)
        assert truncations([site], knowledge, build).escapes_decay[0] == escapes
        assert null_strength(site, knowledge, build) == (2 if escapes else 8)
    intronic = variant(gene, "0/1", chrom=transcript.chrom, pos=exons[2][1] + 200 * step)
    assert np.isnan(truncations([intronic], knowledge, build).lost[0])


def test_real_null_variants(knowledge):
    def strength(gene, chrom, pos, consequence, **fields):
        return null_strength(variant(gene, "0/1", 0, consequence, chrom=chrom, pos=pos, **fields), knowledge, "GRCh38")

    assert strength("GJB2", "13", 20189546, "frameshift_variant", ref="AC", alt="A") == 4  # c.35del, one coding exon
    assert strength("CFTR", "7", 117587806, STOP) == 8  # p.Arg553Ter
    assert strength("CFTR", "7", 117587806, STOP, canonical=False) == 2
    assert strength("CFTR", "7", 117587738, "splice_acceptor_variant") == 8  # c.1585-1G>A: exon 12 has 95 bases
    assert strength("CFTR", "7", 117587738, "splice_site_variant") == 8
    assert strength("CFTR", "7", 117531115, "splice_donor_variant") == 2  # c.489+1G>T: exon 4 has 216


@pytest.mark.parametrize(
    ("kind", "first", "last", "points"),
    [("DEL", 12, 12, 8), ("DEL", 4, 4, 2), ("DEL", 1, 1, 8), ("DEL", 27, 27, 2), ("DUP", 12, 12, 4), ("DUP", 4, 4, 0)],
)
def test_exon_deletions_and_duplications(knowledge, kind, first, last, points):
    _, exons = exons_of(knowledge, "CFTR", "GRCh38")
    event = Structural(kind, exons[last - 1][1] + 100, exons=1)
    site = variant("CFTR", "0/1", chrom="7", pos=exons[first - 1][0] - 100, structural=event)
    assert null_strength(site, knowledge, "GRCh38") == points


def test_the_secondary_findings_list(knowledge):
    assert len(reporting_rules()) == 84
    assert all(gene in knowledge.genes.index for gene in reporting_rules())


@pytest.mark.parametrize(
    ("site", "partner", "reported"),
    [
        (variant("BRCA1", "0/1", clinvar="pathogenic"), None, True),
        (variant("BRCA1", "0/1", 0, STOP, chrom="17", pos=43_093_000), None, True),
        (variant("PKP2", "0/1", 0, STOP, chrom="12", pos=32_878_000), None, True),
        (variant("BRCA1", "0/1", 0, STOP, chrom="17", pos=43_093_000, clinvar="benign"), None, False),
        (variant("BRCA1", "0/1"), None, False),
        (variant("PAH", "1/1", clinvar="pathogenic"), None, False),
        (variant("MUTYH", "0/1", clinvar="pathogenic"), None, False),
        (variant("MUTYH", "1/1", clinvar="pathogenic"), None, True),
        (variant("MUTYH", "0/1", clinvar="pathogenic"), variant("MUTYH", "0/1", 99), False),
        (variant("MUTYH", "0/1", clinvar="pathogenic"), variant("MUTYH", "0/1", 99, clinvar="pathogenic"), True),
        (variant("ABCD1", "1", chrom="X", pos=153_725_400, clinvar="pathogenic"), None, True),
        (variant("RYR1", "0/1", clinvar="pathogenic"), None, True),
        (variant("RYR1", "0/1", 0, STOP, clinvar="pathogenic"), None, False),
        (variant("TTN", "0/1", clinvar="pathogenic"), None, False),
        (variant("TTN", "0/1", 0, STOP, clinvar="pathogenic"), None, True),
        (variant("HFE", "1/1", chrom="6", pos=26092913, ref="G", alt="A"), None, True),
        (variant("HFE", "0/1", chrom="6", pos=26092913, ref="G", alt="A", clinvar="pathogenic"), None, False),
        (variant("HFE", "1/1", chrom="6", pos=26090951, alt="G", clinvar="pathogenic"), None, False),
    ],
)
def test_secondary_findings(knowledge, site, partner, reported):
    genome = genome_of([SON], filter(None, [site, partner]))
    assert rows_of(knowledge, genome)[0].secondary == reported


def missense_evidence(candidates):
    scores = predictor_scores(candidates)
    return calibration().combined(np.column_stack([scores[name] for name in MISSENSE]))


def splice_evidence(candidates):
    return calibration().evidence("spliceai", predictor_scores(candidates)["spliceai"])


def evidence(**scores):
    return missense_evidence([variant("PAH", "0/1", scores=scores)])[0]


def test_predictors_share_one_scale():
    assert np.isnan(evidence()) and np.isnan(splice_evidence([variant("PAH", "0/1")])[0])
    assert missense_evidence([]).shape == splice_evidence([]).shape == (0,)
    assert min(evidence(revel=0.95), evidence(alphamissense=0.99), evidence(cadd=32), evidence(sift=0)) > 2
    assert max(evidence(revel=0.05), evidence(alphamissense=0.07), evidence(cadd=5), evidence(sift=1)) < -2
    assert evidence(cadd=30) < evidence(cadd=30, revel=0.9) < evidence(cadd=30) + evidence(revel=0.9)
    low, high = splice_evidence([variant("PAH", "0/1", scores={"spliceai": score}) for score in (0.0, 0.9)])
    assert low < -1 and high > 3


@given(st.dictionaries(st.sampled_from(MISSENSE), st.floats(0, 1), min_size=1), st.floats(0, 30))
def test_a_worse_score_never_lowers_the_evidence(scores, step):
    for name, score in scores.items():
        assert (
            evidence(**scores | {name: score - step if name == "sift" else score + step}) >= evidence(**scores) - 1e-9
        )
