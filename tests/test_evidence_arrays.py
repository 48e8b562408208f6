"""Work on whole columns must give what work on each candidate would."""

from dataclasses import replace

import numpy as np
import pytest
from families import SON, TRIO, assess, deletion, genome_of, variant
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from avp import Prioritizer, pipeline, read_cases
from avp.evidence import arrays as candidate_arrays
from avp.evidence.features import catalogue, terms
from avp.evidence.features.formulas import Formula, calculation
from avp.evidence.shared import Shared, once_each
from avp.knowledge.allele_keys import allele_keys
from avp.knowledge.seen import Seen
from avp.records.phenotype import Finding, Phenotype

wide = st.sampled_from([-(2**20), -1, 0, 2**20])


@given(st.lists(st.tuples(st.booleans(), st.sampled_from(["", "a", "b"]), st.integers(-128, 127), *[wide] * 4)))
def test_a_rule_is_applied_once_to_each_situation(rows):
    truth, word, small, *large = list(zip(*rows, strict=True)) or [()] * 7
    columns = np.array(truth, bool), Shared.of(word), np.array(small, np.int8), *(np.array(x, int) for x in large)
    found = once_each(lambda *row: row, *columns)
    assert list(found) == rows and sorted(found.values) == sorted(set(rows))


@given(arrays(np.float32, st.integers(0, 40), elements=st.floats(width=32, allow_nan=False)))
def test_features_are_rounded_as_half_precision_stores_them(values):
    halves = np.arange(0x7B00, dtype=np.uint16).view(np.float16).astype(np.float32)[::7]
    ties = (halves + np.nextafter(halves.astype(np.float16), np.float16("inf"))) / 2
    values = np.concatenate([values, ties, -ties])
    assert np.array_equal(catalogue.filled({"cadd": values})["cadd"], values.clip(-6e4, 6e4).astype(np.float16))


def test_formulas_that_share_steps_keep_their_own_values():
    x = np.array([-1, 0.5, 3], np.float32)
    texts = "clip(x, 0, 1) * 2", "max(x, 0) - 2", "-(x > 0) + where(x, 2, 0)", "x", "2"
    found = calculation(*map(Formula, texts))({"x": x})
    assert [np.asarray(each).tolist() for each in found] == [[0, 1, 2], [-2, -1.5, 1], [2, 1, 1], x.tolist(), 2]


def test_a_genome_in_parts_is_ranked_as_it_is_whole(samples, monkeypatch):
    case = next(case for case in read_cases(samples / "cases.tsv") if case.ped)
    prioritizer = Prioritizer()
    genome, phenotype = prioritizer.genome(case), prioritizer.phenotype(case)
    whole = prioritizer.rank_genome(genome, phenotype)
    for module, name in ((candidate_arrays, "BLOCK"), (terms, "ROWS_AT_ONCE"), (catalogue, "MANY"), (pipeline, "MANY")):
        monkeypatch.setattr(module, name, 97)
    assert prioritizer.rank_genome(genome, phenotype).variants == whole.variants


def test_a_variants_effects_do_not_depend_on_which_others_are_explained():
    """The second frameshift restores the frame of the first, whether or not it is explained too."""
    shift = {"chrom": "15", "consequence": "frameshift_variant"}
    first = variant("FBN1", "0/1", pos=48_488_200, ref="CA", alt="C", clinvar="pathogenic", **shift)
    genome = genome_of([SON], [first, replace(first, pos=48_488_210, ref="C", alt="CA", clinvar="")])
    phenotype, prioritizer = Phenotype([Finding("HP:0001083", "")]), Prioritizer()
    alone, together = (prioritizer.rank_genome(genome, phenotype, explain=n).variants[0] for n in (1, 2))
    assert alone.explanation.effects == together.explanation.effects


@pytest.mark.parametrize("others", [0, 12])
def test_a_deletion_pairs_with_the_allele_under_it_however_crowded_the_gene(knowledge, others):
    sites = [deletion("PAH", "0|1:.:.:.:7 ./. ./.", -10, 50), variant("PAH", "0|1:.:.:.:7 ./. ./.")]
    sites += [variant("PAH", "0/1 ./. ./.", 100 * (i + 1)) for i in range(others)]
    assert assess(knowledge, genome_of(TRIO, sites))[0].partner == 1


def test_alleles_beside_listed_ones(knowledge):
    seen = Seen(knowledge)
    sites = seen.sites_on("GRCh38")
    chrom, pos, ref, alt = next(site for site in map(sites.site, range(999)) if len(site[2]) == 3 and len(site[3]) == 1)
    asked = [(chrom, pos, ref, alt), (chrom, pos, ref[0], "N"), (chrom, pos + 7, "NNN", "N"), ("Y", 5, "NNN", "N")]
    listed, alike = seen.look_up_keys(allele_keys(asked), "GRCh38")
    assert (listed.tolist(), alike[1:].tolist()) == ([True, False, False, False], [True, True, False])
