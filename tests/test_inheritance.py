import dataclasses

import numpy as np
import pytest
from families import (
    AFFECTED_DAD,
    AFFECTED_SIB,
    DAD,
    DAUGHTER,
    GIRL_TRIO,
    HEALTHY_SIB,
    MOM,
    SON,
    TRIO,
    assess,
    background,
    deletion,
    genome_of,
    variant,
)
from hypothesis import given
from hypothesis import strategies as st

from avp.evidence.arrays import CandidateArrays
from avp.evidence.inheritance import pairs
from avp.evidence.inheritance.pairs import Origin, alleles_of, phase
from avp.evidence.shared import Shared
from avp.records.genome import Person
from avp.records.structural import Structural

PAIR, LONE = "compound heterozygous", "second allele not found"
FROM_FATHER, FROM_MOTHER = "inherited from the father", "inherited from the mother"


def expect(found, mode, flag=None, **fields):
    assert found.mode == mode
    assert flag is None or flag in " | ".join(found.flags), found.flags
    assert {name: getattr(found, name) for name in fields} == fields


# fmt: off
ONE_SITE = {
    "de novo": (TRIO, "ARID1B", "0/1 0/0 0/0", "de novo", {"de_novo": True, "flags": ()}),
    "singleton": ([SON], "ARID1B", "0/1", "dominant", {"de_novo": None, "flags": ()}),
    "gene without a disease": ([SON], "OR4F5", "0/1", "heterozygous", {"flags": ()}),
    "gene that HGNC lacks": ([SON], "LOC1", "1/1", "homozygous", {"biallelic": True}),
    "duo": ((SON, MOM), "ARID1B", "0/1 0/0", "dominant", {"de_novo": None}),
    "parents in another order": ((SON, MOM, DAD), "DMD", "1 0/1 0", "X-linked", {"de_novo": False}),
    "no call": (TRIO, "ARID1B", "0/1 ./. 0/0", "possibly de novo", {"flag": "father is not", "de_novo": None}),
    "parent half called": (TRIO, "ARID1B", "0/1 0/0 0/.", "possibly de novo", {"flag": "mother is not"}),
    "parent without reads": (TRIO, "ARID1B", "0/1 0/0:0,0:0:0 0/0", "possibly de novo", {"de_novo": None}),
    "parent thinly read": (TRIO, "ARID1B", "0/1 0/0:7,0:7:21 0/0", "de novo", {"flag": "call is weak"}),
    "mosaic parent": (TRIO, "ARID1B", "0/1 0/0 0/0:57,3:60:99", "de novo", {"flag": "mother has a few reads"}),
    "missed parent": (TRIO, "ARID1B", "0/1 0/0 0/0:14,6:20:5", "possibly de novo", {"de_novo": None}),
    "mosaic proband": (TRIO, "ARID1B", "0/1:88,12:100:99 0/0 0/0", "de novo", {"flag": "possible mosaic"}),
    "few reads are not mosaic": ([SON], "ARID1B", "0/1:8,2:10:40", "dominant", {"flags": ()}),
    "half call": ([SON], "PAH", "./1", "heterozygous", {"biallelic": False}),
    "unaffected carrier": (TRIO, "ARID1B", "0/1 0/1 0/0", "dominant", {"flag": "unaffected", "unaffected_carriers": 1}),
    "affected parent": ((SON, AFFECTED_DAD, MOM), "OR4F5", "0/1 0/1 0/0", "dominant", {"segregations": 1}),
    "affected parent lacks": ((SON, AFFECTED_DAD, MOM), "ARID1B", "0/1 0/0 0/1", "dominant", {"affected_without": 1}),
    "unknown status": ((SON, Person("mom")), "ARID1B", "0/1 0/1", "dominant", {"unaffected_carriers": 0}),
    "lone recessive allele": ([SON], "PAH", "0/1", "heterozygous", {"flags": (LONE,)}),
    "gene with both modes": ([SON], "CFTR", "0/1", "heterozygous", {"flags": (LONE,)}),
    "lone de novo": (TRIO, "PAH", "0/1 0/0 0/0", "de novo", {"flags": (LONE,)}),
    "homozygous": (TRIO, "PAH", "1/1 0/1 0/1", "homozygous", {"biallelic": True, "de_novo": False, "flags": ()}),
    "disomy": (TRIO, "PAH", "1/1 0/0 0/1", "homozygous", {"flag": "uniparental disomy", "biallelic": True}),
    "in neither parent": (TRIO, "PAH", "1/1 0/0 0/0", "homozygous", {"flag": "neither", "de_novo": None}),
    "homozygous parent": (TRIO, "PAH", "1/1 1/1 0/1", "homozygous", {"unaffected_biallelic": 1}),
    "affected sibling": ((SON, AFFECTED_SIB), "PAH", "1/1 1/1", "homozygous", {"segregations": 1}),
    "affected sibling is a carrier": ((SON, AFFECTED_SIB), "PAH", "1/1 0/1", "homozygous", {"affected_without": 1}),
    "haploid X": (TRIO, "DMD", "1 0 0/1", "X-linked", {"biallelic": True, "unaffected_carriers": 0}),
    "male 1/1 on X": (TRIO, "DMD", "1/1 0/0 0/1", "X-linked", {"flags": ("hemizygous", FROM_MOTHER)}),
    "male 0/1 on X": (TRIO, "DMD", "0/1 0/0 0/1", "X-linked", {"biallelic": True, "flag": "called heterozygous"}),
    "male 0/1 de novo": (TRIO, "DMD", "0/1 0/0 0/0", "de novo", {"biallelic": True, "de_novo": True}),
    "X needs only the mother": ((SON, MOM), "DMD", "1/1 0/0", "de novo", {"de_novo": True}),
    "a father gives no X to a son": (TRIO, "DMD", "1/1 1/1 0/0", "de novo", {"unaffected_biallelic": 1}),
    "healthy brother": ((SON, HEALTHY_SIB), "DMD", "1 0/1", "X-linked", {"unaffected_biallelic": 1}),
    "sex not known": ([Person("kid")], "DMD", "1/1", "X-linked", {"biallelic": True}),
    "pseudoautosomal": (TRIO, "SHOX", "0/1 0/1 0/0", "heterozygous", {"biallelic": False, "parent": "father"}),
    "female carrier": (GIRL_TRIO, "DMD", "0/1 0/0 0/1", "X-linked", {"biallelic": False}),
    "female de novo": (GIRL_TRIO, "DMD", "0/1 0 0/0", "de novo", {"biallelic": False}),
    "female homozygous": ([DAUGHTER], "DMD", "1/1", "homozygous", {"biallelic": True}),
    "Y": (TRIO, "SRY", "1 0 ./.", "de novo", {"biallelic": True}),
    "maternal mitochondria": (TRIO, "MT-TL1", "1 0 1", "mitochondrial", {"flags": (FROM_MOTHER,)}),
    "heteroplasmy": (TRIO, "MT-TL1", "0/1:900,100 1 0", "mitochondrial", {"flag": "heteroplasmic", "de_novo": True}),
}
TWO_SITES = {
    "one from each parent": (TRIO, "0/1 0/1 0/0", "0/1 0/0 0/1", PAIR, {"in_trans": True, "flags": (FROM_FATHER,)}),
    "both from one parent": (TRIO, "0/1 0/0 0/1", "0/1 0/0 0/1", "heterozygous", {"flag": LONE, "partner": None}),
    "singleton": ([SON], "0/1", "0/1", PAIR, {"in_trans": None, "flags": ("phase unknown",)}),
    "phased in trans": ([SON], "0|1:.:.:.:7", "1|0:.:.:.:7", PAIR, {"in_trans": True}),
    "phased in cis": ([SON], "0|1:.:.:.:7", "0|1:.:.:.:7", "heterozygous", {"biallelic": False}),
    "phased without a set": ([SON], "1|0", "1|0", "heterozygous", {"biallelic": False}),
    "different phase sets": ([SON], "0|1:.:.:.:7", "0|1:.:.:.:9", PAIR, {"in_trans": None}),
    "phase against parents": (TRIO, "0|1 0/1 0/0", "0|1 0/0 0/1", PAIR, {"in_trans": None, "flag": "disagree"}),
    "a parent not called": (TRIO, "0/1 ./. 0/0", "0/1 0/0 0/1", PAIR, {"flag": "phase from one parent"}),
    "neither parent called": (TRIO, "0/1 ./. ./.", "0/1 0/0 0/1", PAIR, {"in_trans": None}),
    "duo": ((SON, MOM), "0/1 0/0", "0/1 0/1", PAIR, {"in_trans": True}),
    "duo, both hers": ((SON, MOM), "0/1 0/1", "0/1 0/1", "heterozygous", {"partner": None}),
    "duo, neither hers": ((SON, MOM), "0/1 0/0", "0/1 0/0", PAIR, {"flag": "probably in cis"}),
    "one de novo": (TRIO, "0/1 0/0 0/0", "0/1 0/0 0/1", PAIR, {"in_trans": None, "de_novo": True}),
    "in both parents": (TRIO, "0/1 0/1 0/1", "0/1 0/0 0/1", PAIR, {"in_trans": None}),
    "sibling shares": ((SON, AFFECTED_SIB), "0/1 0/1", "0/1 0/1", PAIR, {"segregations": 1}),
    "sibling has one": ((SON, AFFECTED_SIB), "0/1 0/1", "0/1 0/0", PAIR, {"segregations": 0, "affected_without": 1}),
    "healthy sibling has both": ((SON, HEALTHY_SIB), "0/1 0/1", "0/1 0/1", PAIR, {"unaffected_biallelic": 1}),
}
# fmt: on


@pytest.mark.parametrize("case", ONE_SITE)
def test_one_site(knowledge, case):
    family, gene, samples, mode, expected = ONE_SITE[case]
    expect(assess(knowledge, genome_of(family, [variant(gene, samples)]))[0], mode, **expected)


@pytest.mark.parametrize("case", TWO_SITES)
def test_two_sites(knowledge, case):
    family, first, second, mode, expected = TWO_SITES[case]
    found = assess(knowledge, genome_of(family, [variant("PAH", first), variant("PAH", second, 500)]))
    expect(found[0], mode, **expected)
    assert [each.partner for each in found] == ([1, 0] if mode == PAIR else [None, None])


def test_two_alternate_alleles_at_one_site_are_in_trans(knowledge):
    found = assess(knowledge, genome_of([SON], [variant("PAH", "0/1"), variant("PAH", "0/1", alt="G")]))
    expect(found[0], PAIR, in_trans=True)


def test_one_variant_in_two_genes_is_judged_for_each(knowledge):
    shared = variant("PAH", "0/1")
    sites = [shared, dataclasses.replace(shared, gene="OR4F5"), variant("PAH", "0/1", 500)]
    assert [each.partner for each in assess(knowledge, genome_of([SON], sites))] == [2, None, 0]


def test_a_deletion_pairs_with_a_small_variant(knowledge):
    sites = [deletion("PAH", "0/1 0/1 0/0", 2000, 500), variant("PAH", "0/1 0/0 0/1")]
    for found in assess(knowledge, genome_of(TRIO, sites)):
        expect(found, PAIR, in_trans=True)


def test_a_deletion_makes_the_other_allele_look_homozygous(knowledge):
    sites = [deletion("PAH", "0/1 0/1 0/0", -100, 500), variant("PAH", "1/1 0/0 0/1")]
    lost, small = assess(knowledge, genome_of(TRIO, sites))
    expect(lost, PAIR, partner=1, in_trans=True)
    expect(small, PAIR, partner=0, flags=("hemizygous: the other copy is deleted", FROM_MOTHER))


def test_a_bystander_does_not_hide_a_dominant_allele(knowledge):
    bystander = variant("ARID1B", "0/1 0/0 0/1", 500)
    new = assess(knowledge, genome_of(TRIO, [variant("ARID1B", "0/1 0/0 0/0"), bystander]))[0]
    expect(new, "de novo", partner=1)
    passed_on = assess(knowledge, genome_of((SON, AFFECTED_DAD, MOM), [variant("ARID1B", "0/1 0/1 0/0"), bystander]))[0]
    expect(passed_on, "dominant", segregations=1, affected_without=0)


def test_a_harmless_partner_leaves_the_second_allele_wanting(knowledge):
    sites = [variant("PAH", "0/1"), variant("PAH", "0/1", 500, "synonymous_variant")]
    expect(assess(knowledge, genome_of([SON], sites))[0], "heterozygous", flag=LONE)


def test_the_partner_is_the_heaviest_in_trans_that_affected_siblings_share(knowledge):
    samples = ["0/1 0/1 0/0 0/1", "0/1 0/1 0/0 0/1", "0/1 0/0 0/1 0/0", "0/1 0/0 0/1 0/1", "0/1 0/0 0/1 0/1"]
    genome = genome_of((*TRIO, AFFECTED_SIB), [variant("PAH", each, 100 * i) for i, each in enumerate(samples)])
    assert assess(knowledge, genome, [1, 9, 8, float("nan"), 2])[0].partner == 4


def test_de_novo_is_confirmed_only_by_sound_calls_and_verified_parents(knowledge):
    sound, thin = variant("ARID1B", "0/1:20,20:40:99 0/0 0/0"), variant("OR4F5", "0/1:4,2:6:15 0/0 0/0")
    assert not assess(knowledge, genome_of(TRIO, [sound]))[0].confirmed
    assert [each.confirmed for each in assess(knowledge, genome_of(TRIO, [sound, thin, *background()]))[:2]] == [1, 0]


def test_parents_called_in_separate_files(knowledge):
    sites = [variant("ARID1B", "0/1 . ."), variant("PAH", "0/1 0/1 ."), variant("PAH", "0/1 . 0/1", 500)]
    found = assess(knowledge, genome_of(TRIO, sites + background(("0/1 0/1 .", "0/1 . 0/1"))))
    expect(found[0], "de novo", flag="file has no call", de_novo=True, confirmed=False)
    expect(found[1], PAIR, in_trans=True)


def test_a_wrong_parent_makes_no_de_novo_variants(knowledge):
    found = assess(knowledge, genome_of(TRIO, background(("0/1 0/0 0/0", "0/1 0/0 0/1"))))
    assert {each.de_novo for each in found} == {None}


@pytest.mark.parametrize("consequence", ["transcript_amplification", "feature_elongation"])
def test_a_duplication_that_leaves_the_gene_whole_is_no_recessive_allele(knowledge, consequence):
    event = Structural("DUP", 103_000_000, exons=13)
    gain = variant("PAH", "0/1 0/1 0/0", -50_000, consequence, alt="<DUP>", structural=event)
    of_gain, of_missense = assess(knowledge, genome_of(TRIO, [gain, variant("PAH", "0/1 0/0 0/1")]))
    assert (of_gain.mode, of_gain.partner, of_gain.flags) == ("heterozygous", None, (FROM_FATHER,))
    assert of_missense.partner is None and LONE in of_missense.flags


@pytest.mark.parametrize("genotypes", ["0/1 0/0 0/1", "0|1:.:.:.:7 ./. ./.", "0|1:.:.:.:{} 0/1 0/0"])
def test_pairing_is_linear(knowledge, monkeypatch, genotypes):
    compared = []
    monkeypatch.setattr(pairs, "phase", lambda alleles, *pair: compared.extend(pair[0]) or phase(alleles, *pair))
    found = assess(knowledge, genome_of(TRIO, [variant("PAH", genotypes.format(i), 30 * i) for i in range(3000)]))
    assert not any(each.biallelic for each in found)
    assert 0 < len(compared) < 10 * len(found)


haplotypes = st.none() | st.tuples(st.sampled_from("abc"), st.integers(0, 1))
origins = st.just(Origin()) | st.builds(Origin, st.sampled_from(["father", "mother"]), st.booleans(), st.booleans())


@given(st.lists(origins, min_size=1, max_size=3), st.lists(st.tuples(st.integers(0, 2), haplotypes), min_size=9))
def test_pairing_agrees_with_trying_every_pair(knowledge, kinds, drawn):
    sites = [variant("PAH", "0/1", 100 * i) for i in range(len(drawn))]
    for site, (_, haplotype) in zip(sites, drawn, strict=True):
        site.calls = (site.calls[0]._replace(haplotype=haplotype),)
    origins = Shared.of([kinds[kind % len(kinds)] for kind, _ in drawn])
    alleles = alleles_of(CandidateArrays(genome_of([SON], sites), knowledge), origins)
    one, other = np.nonzero(~np.eye(len(sites), dtype=bool))
    tried = zip(one, other, phase(alleles, one, other), strict=True)
    best = {a: b for a, b, found in reversed(list(tried)) if found.in_trans is not False}
    rows, partners, _ = pairs.pairs(alleles, np.arange(len(sites)))
    assert dict(zip(rows, partners, strict=True)) == best


@given(st.lists(st.tuples(st.integers(0, 1), st.booleans(), st.booleans(), st.booleans()), min_size=2, max_size=12))
def test_alleles_truly_in_trans_are_always_paired(knowledge, drawn):
    """Each allele lies on one parent's haplotype; phase and either parent's call may be missing."""
    sites = []
    for i, (side, phased, *called) in enumerate(drawn):
        parents = [("0/1" if side == parent else "0/0") if called[parent] else "./." for parent in (0, 1)]
        sites.append(variant("PAH", " ".join([("1|0", "0|1")[side] if phased else "0/1", *parents]), 100 * i))
    sides = [side for side, *_ in drawn]
    for side, found in zip(sides, assess(knowledge, genome_of(TRIO, sites)), strict=True):
        assert not found.de_novo
        assert found.biallelic or 1 - side not in sides
        assert not found.in_trans or sides[found.partner] != side


carried = st.sampled_from(["0/1", "1/1", "1", "./1", "1|0", "0|1", "0/0/1", "0/1:95,5:100:9"])
anything = carried | st.sampled_from(["0/0", "0", "./.", ".", "0/.", "0/0:0,0:0:0", "0/0:40,3:43:50"])
genes = st.sampled_from(["PAH", "ARID1B", "OR4F5", "DMD", "SHOX", "SRY", "MT-TL1"])


@given(
    st.sampled_from([SON, DAUGHTER, dataclasses.replace(SON, sex=None)]),
    st.lists(st.tuples(genes, carried, anything, anything, anything), max_size=7),
    st.randoms(),
)
def test_any_genotypes_are_judged_the_same_in_any_order(knowledge, proband, drawn, random):
    sites = [variant(gene, " ".join(samples), 100 * i) for i, (gene, *samples) in enumerate(drawn)]

    def judged(sites):
        found = assess(knowledge, genome_of((proband, DAD, MOM, AFFECTED_SIB), sites), [site.pos for site in sites])
        for site, each in zip(sites, found, strict=True):
            assert each.mode and (each.partner is None or sites[each.partner].gene == site.gene)
            assert not (each.de_novo and site.chrom != "Y" and site.calls[2].copies)
            each.partner = None if each.partner is None else sites[each.partner].pos
        return {site.key: each for site, each in zip(sites, found, strict=True)}

    assert judged(sites) == judged(random.sample(sites, len(sites)))
