import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from avp.knowledge import Knowledge, added
from avp.knowledge.store import pack, unpack
from avp.match.graph.genes import GeneGraph
from avp.match.graph.weights import SHIPPED, read_weights, write_weights
from avp.records.errors import AvpError

CILIOPATHY = ["HP:0002419", "HP:0000556", "HP:0100259", "HP:0000090", "HP:0001263"]
MITOCHONDRIAL = ["HP:0003128", "HP:0011923", "HP:0001639", "HP:0001252", "HP:0002490"]


@pytest.fixture(scope="module")
def graph(knowledge):
    return GeneGraph(knowledge)


def rank(scores, knowledge, symbol):
    return 1 + (scores[knowledge.genes.coding] > scores[knowledge.genes.index[symbol]]).sum()


@pytest.mark.parametrize("score", ["embedding", "propagation", "fit", "discovery"])
def test_a_gene_is_found_from_its_biology_for_its_own_kind_of_patient_only(graph, knowledge, score):
    cilia, mitochondria = (
        graph.scores(knowledge.ontology.phenotypes(ids))[score] for ids in (CILIOPATHY, MITOCHONDRIAL)
    )
    assert rank(cilia, knowledge, "TMEM67") < 300 < 1000 < rank(mitochondria, knowledge, "TMEM67")
    assert rank(mitochondria, knowledge, "NDUFS7") < 300 < 1000 < rank(cilia, knowledge, "NDUFS7")


def test_hiding_a_genes_diseases_changes_its_neighbours_scores_but_not_its_own(graph, knowledge):
    terms, gene = knowledge.ontology.phenotypes(CILIOPATHY), knowledge.genes.index["TMEM67"]
    hidden = GeneGraph(knowledge.without(genes=["TMEM67"]))
    before, after = graph.scores(terms), hidden.scores(terms)
    assert {name: scores[gene] for name, scores in before.items()} == {n: s[gene] for n, s in after.items()}
    assert (before["propagation"] != after["propagation"]).any()

    finding, *_, disease, last = graph.explain(terms, np.array([gene]))[1][0]
    assert disease in [knowledge.diseases.names[d] for d in knowledge.diseases.of_gene[gene]] and last == "TMEM67"
    attention, [(finding, *_, disease, neighbour, _, last)] = hidden.explain(terms, np.array([gene]))
    assert finding in attention and last == "TMEM67" != neighbour
    assert disease in [
        knowledge.diseases.names[d] for d in knowledge.diseases.of_gene[knowledge.genes.index[neighbour]]
    ]


def test_attention_sums_to_one_and_favours_the_telling_finding(graph, knowledge):
    attention, _ = graph.explain(knowledge.ontology.phenotypes(CILIOPATHY), np.array([0]))
    assert sum(attention.values()) == pytest.approx(1)
    assert attention["Molar tooth sign on MRI"] > attention["Global developmental delay"]


@pytest.mark.parametrize("count", [0, 1, 5000])
def test_every_gene_has_a_finite_score_for_any_number_of_findings(graph, knowledge, count):
    terms = knowledge.ontology.phenotypes(knowledge.ontology.ids)[::-1][:count]
    for scores in (*graph.scores(terms).values(), *graph.priors.values()):
        assert scores.shape == (len(knowledge.genes),) and scores.dtype == np.float32 and np.isfinite(scores).all()
    assert len(graph.explain(terms, np.array([knowledge.genes.index["RNU4-2"]]))[0]) == count


def test_priors_tell_dominant_from_recessive_genes(graph, knowledge):
    dominant, recessive = graph.priors["dominant"], graph.priors["recessive"]
    kmt2a, ndufs7, olfactory = (knowledge.genes.index[symbol] for symbol in ("KMT2A", "NDUFS7", "OR2T1"))
    assert dominant[kmt2a] > 2 * recessive[kmt2a] and recessive[ndufs7] > 2 * dominant[ndufs7]
    assert dominant[olfactory] + recessive[olfactory] < 0.03


def test_scoring_needs_no_training_library():
    code = (
        "import sys, numpy; from avp.knowledge import load_knowledge; from avp.match.graph.genes import GeneGraph\n"
        "graph = GeneGraph(load_knowledge()); graph.scores([500]); graph.explain([500], numpy.array([0]))\n"
        "print(*sys.modules.keys() & {'torch', 'scipy', 'sklearn', 'pandas'})"
    )
    runs = [subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True) for _ in range(2)]
    assert runs[1].stdout.strip() == ""  # the first may build the index


def test_older_weights_serve_new_terms_and_renamed_genes(graph, knowledge, tmp_path):
    weights, view = read_weights(SHIPPED), knowledge.without(genes=["A1BG"])
    weights["terms"] = pack(name.replace("HP:0002419", "HP:9999999") for name in unpack(weights["terms"]))
    renamed = {"CPLANE1": "C5orf42", "A2M": "WITHDRAWN"}
    weights["genes"] = pack(renamed.get(symbol, symbol) for symbol in unpack(weights["genes"]))
    write_weights(tmp_path / "older", weights, {})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AVP_HOME", str(tmp_path))
        older = GeneGraph(view, tmp_path / "older")
    term, gene = knowledge.ontology.index["HP:0002419"], knowledge.genes.index["CPLANE1"]
    parents = older.term_embeddings[knowledge.ontology.parents[term]].astype(float).sum(axis=0)
    assert older.term_embeddings[term] == pytest.approx(parents / np.linalg.norm(parents), abs=0.01)
    terms = knowledge.ontology.phenotypes(MITOCHONDRIAL)
    assert older.scores(terms)["discovery"][gene] == pytest.approx(graph.scores(terms)["discovery"][gene], abs=0.01)
    assert older.scores(terms)["fit"][knowledge.genes.index["A2M"]] == 0


def test_damaged_weights_are_refused(tmp_path):
    folder = shutil.copytree(SHIPPED, tmp_path / "graph")
    (folder / "weights.npz").write_bytes((folder / "weights.npz").read_bytes()[:-1])
    with pytest.raises(AvpError, match="damaged"):
        read_weights(folder)


def test_added_pathways_and_interactions_carry_the_signal(graph, tmp_path, monkeypatch):
    monkeypatch.setenv("AVP_HOME", str(tmp_path))
    (tmp_path / "data").mkdir()
    sources = {"reactome": [["Made-up pathway", ["A1BG", "TMEM67"]]], "interactions": [["A1CF", "CEP290"]]}
    for source, rows in sources.items():
        stored = {"format": added.FORMAT, "release": "made up", "added": "2025-01-01", "rows": rows}
        (tmp_path / "data" / f"{source}.json").write_text(json.dumps(stored))
    knowledge = Knowledge(tmp_path / "data")
    joined, terms = GeneGraph(knowledge), knowledge.ontology.phenotypes(CILIOPATHY)
    for path in (["TMEM67", "pathway: Made-up pathway", "A1BG"], ["CEP290", "their proteins interact", "A1CF"]):
        gene = knowledge.genes.index[path[-1]]
        assert joined.scores(terms)["propagation"][gene] > graph.scores(terms)["propagation"][gene] + 0.5
        assert joined.explain(terms, np.array([gene]))[1][0][-3:] == path


def test_training_never_tells_a_gene_of_its_own_diseases(knowledge, tmp_path):
    pytest.importorskip("torch")
    from avp.training.graph.__main__ import Settings, train_graph

    gene = knowledge.genes.index["TMEM67"]
    genes = np.union1d(np.flatnonzero(knowledge.genes.coding)[::40], [gene])
    settings = Settings(patients_a_disease=1, finding_steps=(1, 1), gene_steps=(2, 2), trees=3)
    for name, view in {"with": knowledge, "without": knowledge.without(genes=["TMEM67"])}.items():
        train_graph(view, genes, settings, tmp_path / name)
    first, second, row = read_weights(tmp_path / "with"), read_weights(tmp_path / "without"), list(genes).index(gene)
    assert (first["term_embeddings"] == second["term_embeddings"]).all()
    for name in ("network_embeddings", "diffusion_embeddings", "dominant", "recessive"):
        assert first[name][row] == pytest.approx(second[name][row], abs=1e-5)
        assert np.abs(first[name] - second[name]).max() > 1e-4  # other genes do hear of it


def test_some_genes_score_as_they_do_among_all(graph, knowledge):
    terms = knowledge.ontology.phenotypes(CILIOPATHY)
    whole, rng = graph.scores(terms), np.random.default_rng(0)
    for count in (0, 1, 500):
        genes = rng.integers(len(knowledge.genes), size=count)
        for name, scores in graph.among(genes).scores(graph.place(terms)).items():
            np.testing.assert_allclose(scores, whole[name][genes], atol=1e-5)
