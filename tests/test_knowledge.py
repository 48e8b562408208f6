import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from rank_bm25 import BM25Okapi

from avp.knowledge import Mode, store
from avp.knowledge.hpoa import parse_frequency
from avp.match import bm25
from avp.notes.words import stems
from avp.records.case import Case
from avp.records.errors import AvpError


@pytest.mark.parametrize("name", ["CPLANE1", "C5orf42", "c5orf42", "HGNC:25801", "ENSG00000197603.15"])
def test_a_gene_is_found_under_any_of_its_names(knowledge, name):
    assert knowledge.genes.current(name) == "CPLANE1"


def test_both_builds_have_gene_models(knowledge):
    gene = knowledge.genes.find("FGFR2")
    assert gene in knowledge.genes.models("GRCh37").overlapping("10", 123256214, 123256215)
    assert gene in knowledge.genes.models("GRCh38").overlapping("10", 121496700, 121496701)
    assert knowledge.genes.coding_length[gene] == 3 * (821 + 1)


def test_modes_of_inheritance(knowledge):
    modes = {name: knowledge.diseases.gene_modes[knowledge.genes.find(name)] for name in ("PAH", "NF1", "F8")}
    assert (modes["PAH"], modes["NF1"]) == (Mode.RECESSIVE, Mode.DOMINANT)
    assert modes["F8"] & Mode.X_RECESSIVE


@pytest.mark.parametrize(
    ("text", "expected"), [("3/4", (0.75, 4)), ("0/7", (0, 7)), ("HP:0040285", (0, 0)), ("25%", (0.25, 0))]
)
def test_annotation_frequencies(text, expected):
    assert parse_frequency(text) == expected


@pytest.mark.parametrize(("column", "value"), [(2, "NOT"), (7, "0/7")])
def test_a_finding_annotated_as_absent_is_not_one_of_the_disease(knowledge, column, value):
    rows = [line.split("\t") for line in (knowledge.hpo_folder / "phenotype.hpoa").read_text().splitlines()[5:]]
    row = next(row for row in rows if row[column] == value and sum(other[:4:3] == row[:4:3] for other in rows) == 1)
    disease, term = knowledge.diseases.index[row[0]], knowledge.ontology.index[row[3]]
    assert term in knowledge.diseases.absent[disease]
    assert term not in knowledge.diseases.terms[disease]


def test_hiding_a_paper_hides_a_disease_that_only_it_describes(knowledge):
    gene = knowledge.diseases.genes[disease := knowledge.diseases.index["OMIM:619340"]][0]
    hidden = knowledge.hiding([Case(pmid="PMID:31675180")])
    assert len(hidden.diseases.terms[disease]) == 0
    assert disease not in hidden.diseases.of_gene[gene]
    assert disease in knowledge.diseases.of_gene[gene]


def test_frozen_bm25_equals_rank_bm25(knowledge):
    keywords = ["seizures", "hypotonia", "Marfan", "kinase"]
    frozen = bm25.KeywordMatch(knowledge).scores(keywords)
    for scores, documents in zip(frozen, bm25.gene_documents(knowledge).values(), strict=True):
        index = BM25Okapi(list(documents.values()), k1=bm25.K1, b=bm25.B, epsilon=0)
        assert scores.any()
        np.testing.assert_allclose(scores[list(documents)], index.get_scores(stems(" ".join(keywords))), rtol=1e-4)


def test_released_knowledge_is_read_again(knowledge):
    before = knowledge.diseases.terms.values.copy()
    knowledge.release()
    assert (knowledge.diseases.terms.values == before).all()


@pytest.fixture
def part(tmp_path, monkeypatch):
    monkeypatch.setenv("AVP_HOME", str(tmp_path))
    return lambda: store.load_or_build("numbers", "0" * 8, lambda: {"values": np.arange(5000)})


@pytest.mark.parametrize(
    "damage", [lambda b: b[:20], lambda b: b.replace(b"0", b"1", 1), lambda b: b"", lambda b: b"x" + b[1:]]
)
@pytest.mark.parametrize("name", [store.ARRAYS, store.CONTENTS])
def test_a_damaged_index_is_built_again(part, tmp_path, damage, name):
    part()
    (path,) = tmp_path.rglob(name)
    content, status = path.read_bytes(), path.stat()
    time.sleep(0.02)  # a file's time of change moves in ticks
    path.unlink()
    path.write_bytes(damage(content))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert part()["values"].tolist() == list(range(5000))


def test_a_copied_index_is_not_built_again(part, tmp_path, monkeypatch):
    part()
    shutil.copytree(tmp_path / "index", tmp_path / "copy" / "index")
    monkeypatch.setenv("AVP_HOME", str(tmp_path / "copy"))
    assert store.load_or_build("numbers", "0" * 8, pytest.fail)["values"].tolist() == list(range(5000))


def test_a_home_that_cannot_be_written_names_the_remedy(part, tmp_path):
    (tmp_path / "index").write_text("in the way")
    with pytest.raises(AvpError, match="AVP_HOME"):
        part()


def test_two_processes_starting_at_once_share_one_index(tmp_path):
    code = "from avp.knowledge import load_knowledge as k; print(len(k().ontology), len(k().diseases))"
    environment = os.environ | {"AVP_HOME": str(tmp_path)}
    runs = [subprocess.Popen([sys.executable, "-c", code], env=environment, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (run.communicate()[0] for run in runs)
    assert [run.returncode for run in runs] == [0, 0]
    assert first == second
    assert len(list((tmp_path / "index").glob("*ontology-*"))) == 1
    shutil.rmtree(tmp_path)
