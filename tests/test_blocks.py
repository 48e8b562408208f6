"""A file's bytes as parts, and a block's as arrays, against plain Python."""
# ruff: noqa: F811

import os
import random
import re
import struct
import sys
import zlib

import numpy as np
import pytest
from vcf_text import DEEP, entry, read, record, vcf_text  # noqa: F401

from avp.genome.filter import file_filter, set_aside
from avp.genome.limits import Limits, lowered
from avp.genome.structural import windows
from avp.genome.vcf import bars, file, parts, streams, workers
from avp.genome.vcf.spans import INFO, Lines
from avp.records.errors import AvpError, InputError, LimitError

forking = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")


def bgzf(data, rng):
    """With members of any length, empty ones too."""
    members, at = [], 0
    while at < len(data):
        text = data[at : at + rng.choice([0, 1, 50, 700, 3000])]
        body = zlib.compress(text, wbits=-15)
        size, end = struct.pack("<H", len(body) + 25), struct.pack("<II", zlib.crc32(text), len(text))
        members.append(parts.MEMBER_START + size + body + end)
        at += len(text)
    return b"".join(members) + streams.BGZF_END


@pytest.mark.parametrize("seed", range(40))
def test_the_parts_hold_each_line_once(tmp_path, monkeypatch, seed):
    rng, path = random.Random(seed), tmp_path / "lines"
    monkeypatch.setattr(parts, "PART_BYTES", rng.choice([1, 7, 100]))
    monkeypatch.setattr(streams, "BLOCK", rng.choice([10, 1000]))
    lines = [rng.randbytes(rng.choice([0, 1, 20, 300])).hex().encode() for _ in range(30)]
    data = rng.choice([b"\n", b"\r\n"]).join(lines) + rng.choice([b"", b"\n"])
    path.write_bytes(bgzf(data, rng) if seed % 2 else data)
    found = parts.parts_of(path, path, 0)
    assert len(found) > 1
    assert b"".join(block for part in found for block in part.blocks(path)) == data.replace(b"\r\n", b"\n")


def genome_text(rng):
    terms, frequencies = ["intron_variant", "missense_variant"], [0.3, 0.005, 1e-5, ""]
    entries = (entry(rng.choice(terms), gnomAD_AF=rng.choice(frequencies)) for _ in range(300))
    return vcf_text(*(record(each, pos=DEEP + n) for n, each in enumerate(entries))).encode()


@pytest.fixture
def fork(monkeypatch):
    """After the call, even a short file is read by three processes."""

    def start():
        monkeypatch.setattr(file, "processes_allowed", lambda: 3)
        monkeypatch.setattr(file, "FEW_PARTS", 2)
        monkeypatch.setattr(parts, "PART_BYTES", 300)
        monkeypatch.setattr(streams, "BLOCK", 3000)

    return start


@forking
@pytest.mark.parametrize("compressed", [False, True])
def test_processes_read_what_one_does(read, fork, monkeypatch, compressed):
    rng = random.Random(0)
    text = genome_text(rng)[:-1]
    text = bgzf(text, rng) if compressed else text
    expected = read(text=text)
    assert any("no line break" in warning for warning in expected.warnings)
    fork()
    monkeypatch.setattr(file, "in_threads", None)
    assert read(text=text) == expected
    monkeypatch.setattr(os, "fork", lambda: (_ for _ in ()).throw(BlockingIOError()))
    assert read(text=text) == expected


@forking
def test_records_that_processes_pack_are_all_kept(read, fork, monkeypatch, knowledge):
    text = genome_text(random.Random(0))
    expected = sorted(record.candidates[0].pos for record in read(text=text).deep_intronic)
    fork()
    monkeypatch.setattr(set_aside, "MOST_DEEP_INTRONIC", 1)
    monkeypatch.setattr(file_filter, "PARSED_AT_ONCE", 1)
    genome = read(text=text)
    records = genome.deep_intronic + genome.packed_introns[0].take(["CFTR"], knowledge)[0]
    assert sorted(record.candidates[0].pos for record in records) == expected


@forking
def test_a_fault_in_a_later_part_is_named(read, fork):
    rng = random.Random(0)
    text = genome_text(rng)
    fork()
    with pytest.raises(InputError, match=r"line \d{3}: 2 tab-separated columns"):
        read(text=text + b"7\t1\n" + text[text.rindex(b"\nchr") + 1 :])
    packed = bytearray(bgzf(text, rng))
    packed[packed.index(parts.MEMBER_START, len(packed) * 2 // 3) - 6] ^= 1  # in a checksum
    with pytest.raises(InputError, match="damaged"):
        read(text=bytes(packed))
    with lowered(Limits(total_bytes=len(text) * 2 // 3)), pytest.raises(LimitError, match="decompressed"):
        read(text=text)
    with lowered(Limits(line_bytes=4000)), pytest.raises(LimitError, match="line is longer"):
        read(text=text + b"7" * 9000 + b"\n")


@forking
def test_no_process_outlives_an_error_that_is_kept(read, fork, monkeypatch):
    children, real = [], os.fork
    fork()
    monkeypatch.setattr(os, "fork", lambda: children.append(real()) or children[-1])
    monkeypatch.setattr(file_filter, "PARSED_AT_ONCE", 1)
    with pytest.raises(InputError) as kept:
        read(text=genome_text(random.Random(0)).replace(b"%d" % (DEEP + 100), b"x"))
    assert "line 105: POS" in str(kept.value) and len(children) == 3
    assert not any(os.path.exists(f"/proc/{child}") for child in children)


@forking
def test_a_process_that_dies_is_missed_and_the_others_are_ended():
    results = workers.in_processes(range(9), lambda item: os._exit(1) if item == 4 else os.getpid(), 3)
    children = {next(results) for _ in range(4)}
    with pytest.raises(AvpError, match="died"):
        next(results)
    assert len(children) == 3
    assert not any(os.path.exists(f"/proc/{child}") for child in children)


def lines_with(infos):
    return Lines("".join(f"1\t1\t.\tA\tG\t.\tq;1\t{info}\n" for info in infos).encode(), 8)


@pytest.mark.parametrize("cost", [0, 1 << 30])
@pytest.mark.parametrize("count_bits", [bars.count_bits, bars._count_bits])
def test_columns_are_those_of_split(monkeypatch, cost, count_bits):
    monkeypatch.setattr(bars, "COST_OF_ONE", cost)
    monkeypatch.setattr(bars, "COST_OF_START", cost)
    monkeypatch.setattr(bars, "PIECE", 1000)
    monkeypatch.setattr(bars, "count_bits", count_bits)
    rng = random.Random(0)
    values = ["".join(rng.choices(["|", ",", "a", "b" * 90], [9, 1, 4, 1], k=rng.randrange(90))) for _ in range(99)]
    lines = lines_with(f"A=1,2|3;CSQ={value}{rng.choice(['', ';B=|'])}" for value in values)
    entries, rows = lines.entries("CSQ"), [each.split("|") for value in values for each in value.split(",")]
    assert entries.widths().tolist() == list(map(len, rows))
    for index in (0, 1, 7, 80):
        assert lines.texts(entries.column(index)) == ["".join(row[index : index + 1]).encode() for row in rows]
    for index in (1, 7, 80):
        assert entries.reach(index).tolist() == [any(row[index:]) for row in rows]


def test_integers_are_those_of_int():
    rng = random.Random(0)
    texts = ["".join(rng.choices("0123456789/:é ", [9] * 10 + [1] * 4, k=rng.randrange(12))) for _ in range(3000)]
    lines = lines_with(texts)
    expected = [int(text) if re.fullmatch("[0-9]{1,9}", text) else -1 for text in texts]
    assert np.array_equal(lines.integers(lines.column(INFO)), expected)


@pytest.mark.parametrize("at_once", [1, 7, 1000])
def test_windows_hold_only_the_counted_sites(monkeypatch, at_once):
    monkeypatch.setattr(windows, "AT_ONCE", at_once)
    rng = np.random.default_rng(0)
    places = np.sort(rng.integers(1, 4, 500) << 32 | rng.integers(0, 40 << windows.SHIFT, 500))
    counted, chosen = rng.random((2, 500)) < 0.5
    found = windows.Windows(places, counted)
    own = [counted & (places >> windows.SHIFT == each) for each in np.unique(places[counted] >> windows.SHIFT)]
    assert (found.chrom << 32 | found.start).tolist() == [places[sites][0] for sites in own]
    assert (found.chrom << 32 | found.end).tolist() == [places[sites][-1] for sites in own]
    assert found.share(chosen).tolist() == [chosen[sites].mean() for sites in own]
