"""The ranker as a scikit-learn estimator, and as a stored model."""

import doctest
import json
import shutil

import joblib
import numpy as np
import pytest
from conftest import ROOT
from scipy.special import expit
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

from avp import AvpError, EvidenceSums, PatientFolds, Prioritizer, VariantRanker, feature_table, read_cases
from avp.evidence.features import catalogue
from avp.evidence.features.formulas import Formula
from avp.ranking import evidence_sums, importances, patients, ranker
from avp.ranking.learners import LEARNERS
from avp.ranking.model import Model, checksum
from avp.ranking.sampling import thin
from avp.ranking.table import load_table, save_table
from avp.training.fitting import fit_with_folds, make_ranker, simplest

SAMPLED = "rows are drawn at random, so a weight equals repeated rows only on average"
CANNOT_APPLY = {
    VariantRanker: {"check_sample_weight_equivalence_on_dense_data": SAMPLED},
    EvidenceSums: {
        "check_sample_weight_equivalence_on_dense_data": "a user's column is scaled without regard to the weights",
    },
}


def small():
    return VariantRanker().set_params(learner__n_estimators=5, learner__min_samples_leaf=3)


@pytest.fixture(scope="module")
def table(lab):
    return feature_table(read_cases(lab))


@pytest.fixture(scope="module")
def fitted(table):
    return small().fit(table.features, table.causal)


@pytest.fixture(scope="module")
def patient(samples):
    return read_cases(samples / "cases.tsv")[0]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [small(), EvidenceSums()], ids=["ranker", "sums"])
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, expected_failed_checks=CANNOT_APPLY[type(estimator)], on_fail=None)
    assert [(r["check_name"], str(r["exception"])[:200]) for r in results if r["status"] == "failed"] == []
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("module", [ranker, evidence_sums, patients])
def test_the_docstrings_examples_run(module, monkeypatch):
    monkeypatch.chdir(ROOT)
    failed, tried = doctest.testmod(module)
    assert tried and not failed


def test_a_searched_ranker_ranks_from_the_command_line_as_in_python(avp, table, patient, samples, tmp_path):
    grid = {"percentile": [20, 100], "sums__shrinkage": [3.0]}
    search = GridSearchCV(small(), grid, cv=PatientFolds(2)).fit(table.features, table.causal)
    assert search.best_score_ > 0.6
    search.best_estimator_.save(tmp_path / "tuned")
    done = avp(
        "rank", samples / "patient.vcf", "--notes", patient.notes, "--sex", "male", "--model", tmp_path / "tuned"
    )
    stored = [float(line.split("\t")[2]) for line in done.stdout.splitlines()[1:]]
    unsaved = Prioritizer(search).rank(patient).variants
    assert unsaved[0].candidate.gene == "ANKRD11"
    np.testing.assert_allclose(stored, [variant.score for variant in unsaved], rtol=1e-3)
    with pytest.raises(AvpError, match="already holds a model"):
        search.best_estimator_.save(tmp_path / "tuned")


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_stored_model_scores_like_the_fitted_ranker(table, learner, tmp_path):
    fitted = make_ranker(learner, {}).fit(table.features, table.causal)
    fitted.save(tmp_path / "model")
    model, rows = Model(tmp_path / "model"), fitted.table_
    assert model.card["learner"] == learner
    np.testing.assert_allclose(model.log_odds(rows.columns), fitted.decision_function(rows.features), atol=0.01)


def test_the_sums_are_fitted_to_the_cases(table, fitted):
    """Told that synonymous variants are the causes, they follow."""
    synonymous = (table.features.synonymous > 0).to_numpy() & (np.arange(len(table.causal)) % 10 == 0)
    misled = small().fit(table.features, synonymous)
    row = list(fitted.scorer_.terms.formulas).index("synonymous")
    assert misled.scorer_.terms.weights[row].mean() > fitted.scorer_.terms.weights[row].mean() + 2


@pytest.mark.parametrize("shrinkage", [1.0, 0.0])
def test_the_sums_stop_only_at_the_minimum(table, shrinkage):
    """From weights that are far off. There, the constants make the rows' probabilities add up to the causal rows."""
    causal = np.random.default_rng(0).random(3000) < 0.1
    sums = EvidenceSums("plain", shrinkage).fit_transform(table.features[:3000], causal)
    assert expit(sums[:, -1]).sum() == pytest.approx(causal.sum(), rel=0.02)


def test_importances_are_those_of_shuffling_each_column_whole(fitted):
    rng, rows = np.random.default_rng(0), fitted.table_
    columns = rows[rng.permutation(len(rows.causal))[: importances.ROWS]].columns
    before = fitted.scorer_.log_odds(columns)
    moves = {
        name: np.abs(fitted.scorer_.log_odds(columns | {name: rng.permutation(values)}) - before).sum()
        for name, values in columns.items()
    }
    shares = {name: move / sum(moves.values()) for name, move in moves.items()}
    assert fitted.feature_importances_.to_dict() == pytest.approx(shares, abs=1e-6)


def test_only_forests_that_measure_lose_trees(table):
    fitted, _ = fit_with_folds(small(), table)
    assert len(fitted.pipeline_["learn"].estimators_) == fitted.learner.n_estimators == 5


def test_arrays_and_pickles_score_like_tables(table, fitted, tmp_path):
    assert fitted.feature_names_in_.tolist() == table.features.columns.tolist()
    of_array = small().fit(table.features.to_numpy(), table.causal)
    assert of_array.n_features_in_ == table.features.shape[1] and not hasattr(of_array, "feature_names_in_")
    scores = fitted.decision_function(table.features)
    assert np.corrcoef(of_array.decision_function(table.features.to_numpy()), scores)[0, 1] > 0.98
    joblib.dump(fitted, tmp_path / "ranker")
    np.testing.assert_array_equal(joblib.load(tmp_path / "ranker").decision_function(table.features), scores)


def test_a_users_own_column_is_used(lab, patient, tmp_path):
    cases = read_cases(lab)[:15]
    marked = {variant for case in cases for variant in case.variants}

    def own_features(genome):
        return {"our assay": [candidate.key in marked for candidate in genome.candidates]}

    table = feature_table(cases, own_features=own_features, others_a_case=50)
    small().fit(table.features, table.causal, table.weights).save(tmp_path / "model")
    before = Prioritizer(tmp_path / "model").rank(patient)
    assert "our assay" in before.warnings[-1]
    marked.add((runner_up := before.variants[1]).candidate.key)
    after = Prioritizer(tmp_path / "model", own_features=own_features).rank(patient)
    assert next(v.score for v in after.variants if v.candidate.key in marked) > 3 * runner_up.score
    assert not after.warnings
    with_gaps = Prioritizer(tmp_path / "model", own_features=lambda g: {"our assay": [None] * len(g.candidates)})
    assert [v.score for v in with_gaps.rank(patient).variants] == [v.score for v in before.variants]


def test_a_model_outlives_its_features(fitted, patient, tmp_path, monkeypatch):
    def scores():
        ranking = Prioritizer(tmp_path / "model").rank(patient, explain=0)
        return [variant.score for variant in ranking.variants], " ".join(ranking.warnings)

    def rename(old, new):
        card = json.loads((tmp_path / "model/card.json").read_text())
        for name in ("scoring.json", "harm.json"):
            content = (tmp_path / "model" / name).read_bytes().replace(old.encode(), new.encode())
            (tmp_path / "model" / name).write_bytes(content)
            card["files"][name] = checksum(content)
        (tmp_path / "model/card.json").write_text(json.dumps(card))

    fitted.save(tmp_path / "model")
    expected, _ = scores()
    rename("match_biallelic", "match_no_good_copy")
    assert scores() == (expected, "")
    rename("paralogs", "retired")
    assert "earlier version of retired" in scores()[1] and scores()[0][0] > 0.5
    monkeypatch.setitem(catalogue.CATALOGUE, "cadd", catalogue.CATALOGUE["cadd"]._replace(version=99))
    assert "earlier version of cadd" in scores()[1]


def test_a_changed_weight_is_noticed(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    for name in ("scoring.json", "harm.json", "match.json", "predictors.json"):
        copy = shutil.copytree(tmp_path / "model", tmp_path / name)
        (copy / name).write_text((copy / name).read_text().replace("0.", "1.", 1))
        with pytest.raises(AvpError, match=f"{name} is missing or not the file"):
            Model(copy)


@pytest.mark.parametrize("text", ["__import__('os')", "depth.real", "depth[0]", "2 ** 99", "lambda: 1", "(" * 999, ""])
def test_a_formula_is_only_arithmetic(text):
    with pytest.raises(ValueError, match="not a formula"):
        Formula(text)


def test_thinning_is_seeded_and_its_weights_make_up_for_it():
    evidence, causal = np.random.default_rng(0).normal(-9, 2, 50_000), np.arange(50_000) < 40
    (rows, weights), (again, _) = (
        thin(evidence, causal, np.ones(50_000), 4000, np.random.default_rng(1)) for _ in "ab"
    )
    assert rows.tolist() == again.tolist() and causal[rows].sum() == 40 and (weights[:40] == 1).all()
    assert len(rows) == pytest.approx(4040, rel=0.05) and weights.sum() == pytest.approx(50_000, rel=0.1)


def test_the_search_takes_the_fewest_features_within_one_standard_error():
    scores = {10: 0.80, 20: 0.846, 40: 0.85, 100: 0.848}
    results = [{"settings": {"percentile": share}, "score": score, "error": 0.005} for share, score in scores.items()]
    assert simplest(results) == {"percentile": 20}


def test_no_patient_or_gene_spans_folds(table):
    for train, test in PatientFolds().split(table.features):
        for level in ("case", "answer"):
            assert set(table.level(level)[train]).isdisjoint(table.level(level)[test])


def test_a_stored_table_loses_nothing(fitted, tmp_path):
    save_table(fitted.table_, tmp_path / "table.npz")
    loaded = load_table(tmp_path / "table.npz")
    assert loaded.features.equals(fitted.table_.features) and loaded.causal.tolist() == fitted.table_.causal.tolist()
    np.testing.assert_allclose(loaded.weights, fitted.table_.weights, rtol=1e-6)
    assert clone(fitted).get_params()["learner__n_estimators"] == 5
