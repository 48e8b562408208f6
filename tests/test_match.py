"""The phenotype match: histories, the choice among a gene's diseases, and its weights."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avp.match.comparison import Comparison
from avp.match.genes import GeneMatcher
from avp.match.ontology import Likelihood
from avp.match.reported import Reported
from avp.match.weights import MatchWeights, shipped_weights, weights_of_format_1
from avp.ranking import model
from avp.records.case import Case
from avp.records.errors import InputError
from avp.records.phenotype import Diagnosis, Finding, Phenotype
from avp.training.match_weights import fit_match_weights
from avp.training.match_weights.fit import OF_GENES, fit_to_sample
from avp.training.match_weights.losses import gene_loss
from avp.training.match_weights.sample import draw_sample

BREAST, OVARIAN, PROSTATE, PANCREATIC = "HP:0003002", "HP:0100615", "HP:0012125", "HP:0002894"
HCM, SUDDEN_DEATH, DEAFNESS, SEIZURE = "HP:0001639", "HP:0001645", "HP:0000407", "HP:0001250"
NF1 = ("HP:0000957", "HP:0000997", "HP:0009737", "HP:0009732")


@pytest.fixture(scope="module")
def matcher(knowledge):
    return GeneMatcher(knowledge, Reported())


def patient(*present, family=(), relative="", **others):
    findings = [Finding(hpo_id, "") for hpo_id in present]
    return Phenotype(findings + [Finding(hpo_id, "", "family", relative=relative) for hpo_id in family], **others)


def place(matcher, phenotype, symbol):
    probability = matcher.match(phenotype).probability
    return (probability >= probability[matcher.knowledge.genes.index[symbol]]).sum()


def link(matcher, symbol, disease):
    likelihood, knowledge = matcher.likelihood, matcher.knowledge
    of_gene = likelihood.link_gene == knowledge.genes.index[symbol]
    return np.flatnonzero(of_gene & (likelihood.link_disease == knowledge.diseases.index[disease])).item()


@pytest.mark.parametrize(
    ("phenotype", "symbol", "within"),
    [
        (patient(BREAST, OVARIAN), "BRCA1", 3),
        (patient(PROSTATE, family=(BREAST, OVARIAN, PANCREATIC), relative="mother"), "BRCA2", 5),
        (patient(family=(BREAST, OVARIAN), relative="maternal aunt"), "BRCA1", 3),
        (patient(HCM, family=(SUDDEN_DEATH,), relative="brother"), "MYH7", 20),
    ],
)
def test_a_hereditary_history_fits_its_genes(matcher, phenotype, symbol, within):
    assert place(matcher, phenotype, symbol) <= within


def test_a_finding_counts_by_whose_it_is_and_whether_it_is(matcher):
    def score(*statuses):
        findings = [Finding(PROSTATE, ""), *(Finding(BREAST, "", status) for status in statuses)]
        return matcher.match(Phenotype(findings)).link_ratio[link(matcher, "BRCA2", "OMIM:612555")]

    assert score("present") > max(score("resolved"), score("family"))
    assert min(score("resolved"), score("family")) > score() == score("hypothetical") == score("absent")


RECESSIVE, DOMINANT = ("GJB2", "OMIM:220290"), ("GJB2", "OMIM:601544")
X_LINKED, MITOCHONDRIAL = ("PRPS1", "OMIM:311070"), ("MT-TL1", "OMIM:540000")


@pytest.mark.parametrize(
    ("relative", "shared"),
    [
        ("sister", {RECESSIVE, DOMINANT, X_LINKED, MITOCHONDRIAL}),
        ("", {RECESSIVE, DOMINANT, X_LINKED, MITOCHONDRIAL}),
        ("maternal uncle", {DOMINANT, X_LINKED, MITOCHONDRIAL}),
        ("half-brother", {DOMINANT, X_LINKED, MITOCHONDRIAL}),
        ("father", {DOMINANT}),
        ("stepmother", set()),
    ],
)
def test_a_relatives_finding_counts_for_the_diseases_that_they_could_share(matcher, relative, shared):
    alone = matcher.match(patient(SEIZURE, sex="male"))
    match = matcher.match(patient(SEIZURE, family=(DEAFNESS,), relative=relative, sex="male"))
    for disease in (RECESSIVE, DOMINANT, X_LINKED, MITOCHONDRIAL):
        own = link(matcher, *disease)
        assert (match.link_ratio[own] > alone.link_ratio[own]) == (disease in shared), disease
    assert (link(matcher, *DOMINANT) in match.family_links) == bool(shared)
    assert link(matcher, "BRCA1", "OMIM:604370") not in match.family_links


def test_a_named_diagnosis_raises_its_gene_and_a_relatives_less(matcher):
    def match(*statuses):
        named = [Diagnosis("Marfan syndrome", status, ("OMIM:154700",), ("FBN1",)) for status in statuses]
        return matcher.match(patient("HP:0000098", diagnoses=named))

    marfan, orphanets = link(matcher, "FBN1", "OMIM:154700"), link(matcher, "FBN1", "ORPHA:284979")
    own, relatives, unnamed = match("uncertain"), match("family"), match()
    assert own.link_probability[marfan] > relatives.link_probability[marfan] > unnamed.link_probability[marfan]
    assert {marfan, orphanets} <= set(own.suspected) and marfan in relatives.family_links
    assert link(matcher, "FBN1", "OMIM:102370") not in own.suspected


def test_a_named_gene_without_a_disease_comes_first(matcher, knowledge):
    match = matcher.match(patient(SEIZURE, diagnoses=[Diagnosis("NRXN2", "uncertain", (), ("NRXN2",))]))
    gene = knowledge.genes.index["NRXN2"]
    assert not len(knowledge.diseases.of_gene[gene]) and match.overall(knowledge.genes.coding).argmax() == gene


@pytest.mark.parametrize(
    ("findings", "symbol", "disease"),
    [
        (NF1, "NF1", "OMIM:162200"),
        ((HCM, "HP:0001670"), "MYH7", "OMIM:192600"),
        (("HP:0001644",), "MYH7", "OMIM:613426"),
        (("HP:0002047",), "RYR1", "OMIM:145600"),
        (("HP:0002251",), "RET", "OMIM:142623"),
    ],
)
def test_the_findings_choose_among_a_genes_diseases(matcher, findings, symbol, disease):
    links = np.flatnonzero(matcher.likelihood.link_gene == matcher.knowledge.genes.index[symbol])
    best = links[[matcher.match(patient(*findings)).link_choice[links].argmax()]]
    assert matcher.knowledge.diseases.link_shown[best].tolist() == [link(matcher, symbol, disease)]


def test_a_deletion_syndrome_is_scored_but_lends_a_bystander_nothing(matcher, knowledge):
    match = matcher.match(patient("HP:0004381", "HP:0003072", "HP:0001249"))
    scores = matcher.disease_scores(match)
    assert scores[knowledge.diseases.index["ORPHA:904"]] == scores.max()
    assert match.probability[knowledge.genes.index["TBL2"]] == 0


def test_what_the_first_answer_leaves_unexplained(matcher):
    named = [Diagnosis("NF1", "present", (), ("NF1",)), Diagnosis("GJB2", "uncertain", (), ("GJB2",))]
    whole = patient(*NF1, "HP:0000510", diagnoses=named, keywords=["freckling"])
    rest = matcher.unexplained(whole, link(matcher, "NF1", "OMIM:162200"))
    assert (rest.terms(), rest.diagnoses, rest.keywords) == (["HP:0000510"], named[1:], [])
    assert matcher.unexplained(whole, -1) == whole


@given(st.data())
def test_the_terms_that_fit_are_those_that_a_reader_is_shown(knowledge, data):
    diseases = knowledge.diseases
    source, disease = (data.draw(st.integers(0, len(diseases) - 1)) for _ in range(2))
    comparison = Comparison(knowledge, diseases.terms[source][:4].tolist())
    matched = any(finding.match != "none" for finding in comparison.findings(disease))
    assert comparison.fitting()[diseases.terms[disease]].any() == matched


def test_weights_survive_json():
    for weights in (shipped_weights(), weights_of_format_1()):
        assert MatchWeights.from_json(json.loads(json.dumps(weights.to_json()))) == weights


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "not of version 1"),
        ({"parts": {"ontology": 1}}, "parts.closeness is missing"),
        ({"extra": {}}, "extra is unknown"),
        ({"below": shipped_weights().below._asdict() | {"share": -1}}, "below.share is -1"),
        ({"parts": shipped_weights().parts._asdict() | {"graph": float("nan")}}, "parts.graph is nan"),
        ({"parts": shipped_weights().parts._asdict() | {"graph": "1"}}, "parts.graph is '1'"),
    ],
)
def test_impossible_weights_are_refused_by_name(change, message):
    with pytest.raises(ValueError, match=message):
        MatchWeights.from_json(shipped_weights().to_json() | change)


@pytest.fixture(scope="module")
def sample(knowledge):
    """Patients drawn from the annotations, with one finding in three at random."""
    rng, diseases, ids = np.random.default_rng(0), knowledge.diseases, knowledge.ontology.ids
    cases = []
    for own in rng.choice(np.flatnonzero(diseases.terms.lengths[diseases.of_gene.values] > 8), 60):
        disease, gene = diseases.of_gene.values[own], knowledge.genes.symbols[diseases.of_gene.rows[own]]
        terms = [*rng.choice(diseases.terms[disease], 2, replace=False), rng.choice(diseases.terms.values)]
        cases.append(Case(hpo=tuple(ids[term] for term in terms), gene=gene, disease=diseases.ids[disease]))
    return draw_sample(cases, knowledge, shipped_weights(), rng)


def test_the_fits_slopes_are_those_of_its_loss(sample):
    weights = shipped_weights()
    slopes = gene_loss(sample, weights)[1]
    for group in OF_GENES:
        for name, value in getattr(weights, group)._asdict().items():
            lower, higher = (gene_loss(sample, weights.replaced(group, name, value + s))[0] for s in (-0.002, 0.002))
            assert slopes[group, name] == pytest.approx((higher - lower) / 0.004, rel=0.02, abs=0.02), (group, name)


def test_fitting_mends_a_wrong_weight_and_leaves_the_assumed_ones(sample):
    wrong = shipped_weights().replaced("parts", "ontology", -0.5)
    fitted = fit_to_sample(sample, wrong)
    assert fitted.parts.ontology > 0 and gene_loss(sample, fitted)[0] < gene_loss(sample, wrong)[0] / 2
    assert fitted.assumed == wrong.assumed and MatchWeights.from_json(fitted.to_json()) == fitted


def test_fitting_needs_a_patient_with_a_known_disease():
    with pytest.raises(InputError, match="no solved case"):
        fit_match_weights([Case(hpo=(SEIZURE,), gene="TBL2")], shipped_weights())


def test_only_the_default_models_counts_go_into_the_index(tmp_path, monkeypatch):
    for name in ("default", "lab"):
        (tmp_path / name).symlink_to(model.SHIPPED / "default")
    (tmp_path / "graph").symlink_to(model.SHIPPED / "graph")
    monkeypatch.setattr(model, "SHIPPED", tmp_path)
    assert model.Model().weights.reported.shipped_version
    assert not model.Model(tmp_path / "lab").weights.reported.shipped_version


def test_a_default_model_that_is_replaced_while_avp_runs_brings_its_own_counts(knowledge):
    view = knowledge.without(papers=["PMID:0"])  # which keeps its parts out of the index
    for cases in (1, 2):
        reported = Reported({"FBN1": cases}, {"FBN1": {SEIZURE: 1}})
        reported.shipped_version = str(cases)
        assert Likelihood(view, reported, shipped_weights()).cases.sum() == cases
