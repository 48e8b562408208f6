import itertools
import json
import os
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from serving import MATCH_TOKEN, TOKEN, serving, uploads
from vcf_text import record, vcf_text

from avp.library import read_library
from avp.library.case_folder import SavedCase
from avp.library.store import Library
from avp.pipeline import Prioritizer
from avp.reanalysis import LibraryPrioritizer
from avp.records.case import Case
from avp.records.errors import InputError
from avp.records.review import Verdict

MARFAN = ["HP:0001166", "HP:0001083", "HP:0002616"]
MATCHMAKER = "application/vnd.ga4gh.matchmaker.v1.0+json"
QUERY = {
    "id": "1",
    "contact": {"name": "A lab", "href": "mailto:them@example.org"},
    "features": [{"id": term, "observed": "yes"} for term in MARFAN],
    "genomicFeatures": [{"gene": {"id": "FBN1"}}],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("library") / "cases"


@pytest.fixture(scope="module")
def server(folder):
    options = "--library", folder, "--contact-href", "mailto:us@example.org"
    with serving(folder.parent, *options, AVP_TOKEN=TOKEN, AVP_MATCH_TOKEN=MATCH_TOKEN) as running:
        for name, shareable in (("shared", True), ("private", False)):
            case = {"case": name, "gene": "FBN1", "hpo": MARFAN, "notes": "Jane is tall.", "shareable": shareable}
            assert running.post("/v1/cases", json=case).status_code == 201
        yield running


def match(server, patient=QUERY, **headers):
    headers = {"X-Auth-Token": MATCH_TOKEN, "Content-Type": MATCHMAKER, **headers}
    return server.post("/match", data=json.dumps({"patient": patient}), headers=headers)


def recorded(folder, name):
    return next(case for case in read_library(folder) if case.name == name)


def test_a_recorded_case_ranks_from_the_library(server, folder, samples):
    files = uploads(vcf=samples / "trio.vcf.gz", ped=samples / "trio.ped", phenopacket=samples / "phenopacket.json")
    answer = server.post("/v1/cases", files=files, data={"case": "trio", "gene": "COH1"}).json()
    assert (answer["gene"], answer["warnings"]) == ("VPS13B", [])
    best = Prioritizer().rank(recorded(folder, "trio"), explain=0).variants[0]
    assert (best.candidate.gene, best.inheritance.mode) == ("VPS13B", "compound heterozygous")
    assert server.leftovers() == []


def test_a_list_is_recorded_with_its_variants(server, folder):
    allele = {"chrom": "X", "pos": 31836804, "ref": "A", "alt": "T", "gene": "DMD", "consequence": "stop_gained"}
    body = {"case": "listed", "variants": [allele | {"genotype": "1"}], "build": "GRCh38", "hpo": ["HP:0003391"]}
    assert server.post("/v1/cases", json=body | {"causal_variants": ["chrX-31836804-A-T"]}).json()["gene"] == "DMD"
    assert [c.key for c in Prioritizer().genome(recorded(folder, "listed")).candidates] == ["X-31836804-A-T"]
    (warning,) = server.post("/v1/cases", json=body | {"case": "mistaken", "gene": "CFTR"}).json()["warnings"]
    assert "not among the candidates" in warning


@pytest.mark.parametrize(
    "case",
    [
        {"case": "x", "gene": "FNB1", "hpo": MARFAN},
        {"case": "x", "gene": "FBN1"},
        {"case": "../x", "gene": "FBN1", "hpo": MARFAN},
    ],
)
def test_a_case_that_is_of_no_use_is_refused(server, case):
    assert server.post("/v1/cases", json=case).status_code == 422


def test_concurrent_writers_lose_nothing(server, folder):
    def save(number):
        case = {"case": f"racer{number % 8}", "gene": "SCN1A", "hpo": ["HP:0001250"]}
        return server.post("/v1/cases", json=case).status_code

    with ThreadPoolExecutor(8) as clients:
        assert sorted(clients.map(save, sorted(range(24), key=lambda n: n % 8))) == [201] * 8 + [409] * 16
    assert sum(case.name.startswith("racer") for case in read_library(folder)) == 8


def test_similar_patients(server):
    nearest = server.post("/v1/similar", json={"hpo": MARFAN, "case": "shared"}).json()["patients"]
    assert (nearest[0]["match"], nearest[0]["gene"]) == ("private", "FBN1")
    assert {finding["hpo_id"] for finding in nearest[0]["shared"]} == set(MARFAN)
    assert "shared" not in [patient["match"] for patient in nearest]


def test_a_partner_sees_only_shareable_cases_and_only_until_they_are_withdrawn(server):
    server.post("/v1/cases", json={"case": "fleeting", "gene": "FBN1", "hpo": MARFAN, "shareable": True})
    reply = match(server)
    assert reply.headers["Content-Type"] == MATCHMAKER and "Jane" not in reply.text
    assert {result["patient"]["id"] for result in reply.json()["results"]} == {"shared", "fleeting"}
    assert server.request("DELETE", "/v1/cases/fleeting").status_code == 204
    (result,) = match(server).json()["results"]
    assert result["patient"]["contact"]["href"] == "mailto:us@example.org" and 0.5 < result["score"]["patient"] <= 1


def test_matchmaker_refusals(server):
    assert match(server, **{"X-Auth-Token": ""}).status_code == 401
    assert match(server, **{"Content-Type": "text/plain"}).status_code == 415
    assert match(server, Accept=MATCHMAKER.replace("1.0", "2.0")).status_code == 406
    refused = match(server, {"id": "1"})
    assert refused.status_code == 422 and refused.json()["message"]
    assert server.get("/v1/cases", headers={"X-Auth-Token": MATCH_TOKEN}).status_code == 401


def _killed_at(step, library, vcf):
    """A fork that dies at its nth use of a file, while it adds, corrects, judges and removes."""
    if not (child := os.fork()):
        steps = itertools.count()
        sys.addaudithook(
            lambda event, _: (
                event.startswith(("open", "os.", "shutil.", "sqlite3.")) and next(steps) == step and os._exit(9)
            )
        )
        try:
            saved = library.add(SavedCase(Case("new", vcf=(vcf,), note_text="A note.", build="GRCh38")))
            library.correct("new", replace(saved, case=replace(saved.case, vcf=(vcf,), note_text="Another.")), 1)
            library.add_verdict(Verdict("new", "7-1-A-G", None, "CFTR", "key", "causal", "", "", "Ann", ""))
            library.remove("old")
            os._exit(0)
        except Exception:
            traceback.print_exc()
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def test_a_kill_at_any_stage_leaves_each_case_whole_and_the_index_true(tmp_path, knowledge):
    (vcf := tmp_path / "kid.vcf").write_text(vcf_text(record()))
    seen = set()
    for step in range(0, 500, 5):
        library = Library.prepared(tmp_path / str(step), knowledge)
        library.add(SavedCase(Case("old", vcf=(vcf,), note_text="A note.", build="GRCh38")))
        status = _killed_at(step, library, vcf)
        cases = read_library(library.folder)
        assert all(case.vcf[0].read_bytes() == vcf.read_bytes() for case in cases)
        assert [(row["case"], row["gene"]) for row in library.index.cases()[0]] == [(c.name, c.gene) for c in cases]
        seen.add(" ".join(f"{case.name} {case.note_text} {case.gene}" for case in cases))
        Library.prepared(library.folder, knowledge)
        assert not list(library.folder.glob(".draft*"))
        if status != 9:
            break
    assert status == 0 and len(seen) == 5 and "new Another. CFTR" in seen


@pytest.mark.parametrize(("text", "cause"), [('{"format_version": 3}', "newer avp"), ('{"format_', "not a whole")])
def test_an_unreadable_case_is_named(tmp_path, knowledge, text, cause):
    Library.prepared(tmp_path, knowledge).add(SavedCase(Case("one", gene="FBN1")))
    next(tmp_path.glob("*/case.json")).write_text(text)
    with pytest.raises(InputError, match=f"case.json: .*{cause}"):
        read_library(tmp_path)


def _has_two_cases_after(change, library):
    """In a fork, since a connection whose mapped file was cut short ends its process."""
    if not (child := os.fork()):
        try:
            library.index.cases()
            change()
            os._exit(library.index.cases()[1] != 2)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("change", [os.unlink, lambda path: os.truncate(path, 0)], ids=["deleted", "emptied"])
def test_an_index_that_is_lost_between_two_questions_is_made_again(tmp_path, knowledge, change):
    library = Library.prepared(tmp_path, knowledge)
    for name in ("one", "two"):
        library.add(SavedCase(Case(name, gene="FBN1")))
    assert _has_two_cases_after(lambda: change(next(tmp_path.glob(".index/*.sqlite"))), library)


def test_an_empty_library_counts_the_first_case_that_another_writer_saves(tmp_path, knowledge, samples):
    writer = Library.prepared(tmp_path, knowledge)
    prioritizer, case = LibraryPrioritizer(tmp_path), Case(vcf=(samples / "patient.vcf",))
    assert not any(candidate.in_house for candidate in prioritizer.genome(case).candidates)
    writer.add(SavedCase(Case("other", vcf=(samples / "marfan.vcf.gz",), build="GRCh38")))
    assert all(candidate.in_house for candidate in prioritizer.genome(case).candidates)
