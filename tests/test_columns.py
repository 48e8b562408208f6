"""Records parsed column by column, against the same records parsed one at a time."""
# ruff: noqa: F811

import itertools
import random
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_fast_path import Draw, random_vcf
from vcf_text import VEP, entry, info_line, read, record, vcf_text  # noqa: F401

from avp.genome import find_removed, read_genome
from avp.genome.filter import file_filter
from avp.genome.vcf import alleles as columns
from avp.genome.vcf.alleles import first_alleles
from avp.genome.vcf.file import VcfFile
from avp.genome.vcf.records import is_structural, lines_of
from avp.genome.vcf.texts import Texts
from avp.genome.vcf.words import COMPARED
from avp.records.case import Case
from avp.records.errors import InputError

# Texts that differ only past a word, past the compared length, or in their length.
STEMS = st.sampled_from(
    ["", "a" * 7, "a" * 8, "missense_variant", "a" * (COMPARED - 1), "a" * COMPARED, "é" * COMPARED]
)
TEXTS = st.lists(st.builds(str.__add__, STEMS, st.text("a,|+é", max_size=3)), max_size=30)
seeded = settings(max_examples=60, derandomize=True, deadline=None)


def texts_of(strings):
    return Texts.blank(len(strings)).replaced(range(len(strings)), strings)


@seeded
@given(TEXTS, st.randoms(use_true_random=False))
def test_texts_give_what_their_strings_would(strings, rng):
    places = [rng.randrange(-1, len(strings)) for _ in range(20)]
    texts, strings = texts_of(strings).at(np.array(places)), [[*strings, ""][place] for place in places]
    assert texts.strings() == [texts[place] for place in range(len(texts))] == strings
    assert texts.map(str.upper).tolist() == [string.upper() for string in strings]
    assert list(texts.filled()) == [(place, string) for place, string in enumerate(strings) if string]
    assert texts.count(b",").tolist() == [string.count(",") for string in strings]
    assert texts.count(b"|+").tolist() == [string.count("|+") for string in strings]
    assert texts.replaced([3, 1, 4], ["x", "", "x"]).strings() == [strings[0], "", strings[2], "x", "x", *strings[5:]]


@pytest.mark.parametrize("seed", range(20))
def test_columns_hold_what_each_record_holds(tmp_path, seed):
    (path := tmp_path / "a.vcf").write_text(random_vcf(Draw(seed)))
    vcf = VcfFile(path)
    first, lines = first_alleles(vcf, vcf.head), lines_of(vcf.head)
    assert first.structural().tolist() == [is_structural(vcf.parse(line)) for line in lines]
    alleles = first.with_others()
    own = [(line, r, n, alt) for line in lines for r in [vcf.parse(line)] for n, alt in enumerate(r.alts, 1)]
    assert list(zip(*alleles.sites(), strict=True)) == [(r.chrom, r.pos, r.ref, alt) for _, r, _, alt in own]
    assert alleles.calls(0) == [vcf.call(line, record, 0, number) for line, record, number, _ in own]
    for key in ("DP", "AF", "gnomADg_AF", "gnomADg", "CSQ", "ALLELE_END"):
        assert alleles.values(key).strings() == [record.info.get(key, "") for _, record, _, _ in own]
        assert alleles.having(key).tolist() == [key in record.info for _, record, _, _ in own]


@pytest.mark.parametrize("seed", range(12))
def test_a_record_is_read_alike_whatever_is_parsed_with_it(tmp_path, knowledge, monkeypatch, seed):
    (path := tmp_path / "a.vcf").write_text(random_vcf(Draw(seed)))
    case = Case(vcf=(path,), proband="kid")
    together = read_genome(case, knowledge, fast=False)
    monkeypatch.setattr(file_filter, "PARSED_AT_ONCE", random.Random(seed).choice([1, 500]))
    monkeypatch.setattr(columns, "MOST_BYTES", random.Random(seed).choice([1, 300, 1000]))
    apart = read_genome(case, knowledge, fast=False)
    assert sorted(map(repr, apart.candidates)) == sorted(map(repr, together.candidates))
    assert (apart.records, apart.removed, apart.warnings) == (together.records, together.removed, together.warnings)


def test_a_header_may_keep_format_when_the_samples_were_cut_away(read):
    (candidate,) = read(record().rsplit("\t", 2)[0], samples="").candidates
    assert candidate.consequence == "missense_variant"
    with pytest.raises(InputError, match="line 5: POS"):
        read(record(pos="x").rsplit("\t", 2)[0], samples="")


@pytest.mark.parametrize("byte", [b"\0", b"\xff"])
def test_a_bad_line_is_named_whatever_bytes_it_holds(read, byte):
    with pytest.raises(InputError, match="line 6: POS"):
        read(text=vcf_text(record(), record(pos="1~2")).encode().replace(b"~", byte))


ALTS = ",".join("A" + "".join(bases) for bases in itertools.product("ACGT", repeat=3))
SHARED = {
    "a call, by alleles": record(alt=ALTS, keys="GT:PL", calls="0/1:" + "123," * 50_000),
    "entries, by alleles": record(*[entry(allele="X")] * 400, alt=ALTS),
    "a value, by genes": record(
        info=f"CSQ={','.join(entry(gene=f'G{n}') for n in range(100))};CLNSIG={'Benign,' * 10_000}"
    ),
}


@pytest.mark.parametrize("shared", SHARED)
def test_what_many_share_is_not_held_for_each(read, knowledge, monkeypatch, shared):
    monkeypatch.setattr(columns, "MOST_BYTES", 50_000 if "entries" in shared else 1 << 30)
    monkeypatch.setattr("avp.genome.filter.fast_path.keep_freed", lambda: None)
    assert read(SHARED[shared], header=[*VEP, info_line("CLNSIG")]).candidates
    tracemalloc.start()
    try:
        find_removed(read.case, knowledge, "CFTR")
        assert tracemalloc.get_traced_memory()[1] < 10 << 20
    finally:
        tracemalloc.stop()
