"""Which links can explain a germline small variant, and which entries are one disease. Model-labelled."""

import json

import numpy as np
import pytest

from avp.knowledge import Mode
from avp.knowledge.diseases import Role


def link(knowledge, symbol, disease):
    diseases = knowledge.diseases
    gene = knowledge.genes.index[symbol]
    return diseases.of_gene.starts[gene] + diseases.of_gene[gene].tolist().index(diseases.index[disease])


@pytest.mark.parametrize(
    ("symbol", "disease", "role"),
    [
        ("CFTR", "OMIM:219700", Role.CAUSAL),
        ("FCGR2A", "OMIM:219700", Role.SUSCEPTIBILITY),
        ("SLC26A9", "ORPHA:586", Role.SUSCEPTIBILITY),
        ("TGFB1", "ORPHA:586", Role.SUSCEPTIBILITY),
        ("PTPN22", "OMIM:152700", Role.SUSCEPTIBILITY),  # lupus
        ("IL23R", "ORPHA:117", Role.SUSCEPTIBILITY),  # Behçet disease
        ("GJB2", "OMIM:304400", Role.SUSCEPTIBILITY),  # X-linked deafness
        ("GJB2", "OMIM:220290", Role.CAUSAL),  # also digenic
        ("BRCA1", "OMIM:604370", Role.CAUSAL),  # "susceptibility to"
        ("RYR1", "OMIM:145600", Role.CAUSAL),  # the same
        ("ATM", "OMIM:114480", Role.CAUSAL),  # breast cancer
        ("KRAS", "OMIM:114480", Role.SOMATIC),
        ("NF1", "OMIM:607785", Role.SOMATIC),  # juvenile myelomonocytic leukemia
        ("RB1", "OMIM:180200", Role.CAUSAL),
        ("SMARCE1", "ORPHA:2495", Role.CAUSAL),  # meningioma
        ("AKT1", "ORPHA:2495", Role.SOMATIC),
        ("LIG4", "ORPHA:39041", Role.CAUSAL),  # Omenn syndrome
        ("PIK3CA", "OMIM:602501", Role.CAUSAL),  # mosaic, but no tumour
        ("TBL2", "ORPHA:904", Role.BYSTANDER),  # Williams syndrome
        ("ELN", "OMIM:194050", Role.BYSTANDER),
        ("ELN", "OMIM:185500", Role.CAUSAL),
        ("LETM1", "OMIM:194190", Role.BYSTANDER),  # Wolf-Hirschhorn syndrome
        ("MECP2", "ORPHA:1762", Role.BYSTANDER),  # its duplication
        ("MBD5", "ORPHA:228402", Role.CAUSAL),  # the driver of 2q23.1 deletion
        ("TBX1", "OMIM:188400", Role.CAUSAL),
        ("KRT86", "OMIM:158000", Role.CAUSAL),  # neighbours of one family are no deletion
        ("POLG", "OMIM:157640", Role.CAUSAL),  # "with mitochondrial DNA deletions"
    ],
)
def test_the_role_of_a_gene_in_a_disease(knowledge, symbol, disease, role):
    diseases, gene = knowledge.diseases, knowledge.genes.index[symbol]
    entry = diseases.index[disease]
    assert dict(zip(diseases.associated[entry], diseases.roles[entry], strict=True))[gene] == role
    assert (entry in diseases.of_gene[gene]) == (gene in diseases.genes[entry]) == (role == Role.CAUSAL)


@pytest.mark.parametrize(
    ("symbol", "entry", "shown", "modes"),
    [
        ("CFTR", "ORPHA:586", "OMIM:219700", Mode.RECESSIVE),
        ("PTPN11", "ORPHA:648", "OMIM:163950", Mode.DOMINANT),  # Noonan syndrome, type 1
        ("BRAF", "OMIM:163950", "OMIM:613706", Mode.DOMINANT),  # type 7
        ("BRCA1", "ORPHA:145", "OMIM:604370", Mode.DOMINANT),
        ("BRCA1", "ORPHA:84", "OMIM:617883", Mode.RECESSIVE),  # Fanconi anemia
        ("MLH1", "ORPHA:144", "ORPHA:144", Mode.DOMINANT),  # Lynch syndrome, by ClinGen
        ("GNAS", "OMIM:603233", "OMIM:603233", Mode.DOMINANT),  # type IB is not type IC
    ],
)
def test_an_entry_takes_its_omim_twins_name_and_inheritance(knowledge, symbol, entry, shown, modes):
    own = link(knowledge, symbol, entry)
    assert knowledge.diseases.link_shown[own] == link(knowledge, symbol, shown)
    assert knowledge.diseases.link_modes[own] == modes


def test_a_twin_is_of_the_same_gene_and_is_shown_as_itself(knowledge):
    for diseases in (knowledge.diseases, knowledge.without(diseases=["OMIM:219700"]).diseases):
        shown, gene = diseases.link_shown, diseases.of_gene.rows
        assert np.array_equal(gene[shown], gene) and np.array_equal(shown[shown], shown)


def test_diseases_lists_one_disease_once_with_its_causal_gene_first(avp, tmp_path):
    avp("diseases", "--hpo", "HP:0004401,HP:0001738,HP:0012236,HP:0002110", "-o", tmp_path / "out.json")
    first, *rest = json.loads((tmp_path / "out.json").read_text())["diseases"]
    assert (first["disease_id"], first["other_ids"]) == ("OMIM:219700", ["ORPHA:586", "MONDO:0009061"])
    assert first["causal_genes"] == first["genes"][:1] == ["CFTR"] and "TGFB1" in first["genes"]
    assert "ORPHA:586" not in [disease["disease_id"] for disease in rest]


def test_diseases_keeps_to_a_panel(avp, tmp_path):
    panel, arguments = tmp_path / "panel.txt", ("diseases", "--hpo", "HP:0001166,HP:0001083", "--genes")
    panel.write_text("CBS\nCOL3A1\nNOTAGENE1\n")
    done = avp(*arguments, panel, "-o", tmp_path / "out.json")
    listed = json.loads((tmp_path / "out.json").read_text())["diseases"]
    assert listed[0]["causal_genes"] == ["CBS"] and "NOTAGENE1" in done.stderr
    assert all({"CBS", "COL3A1"} & set(disease["causal_genes"]) for disease in listed)
    panel.write_text("TBL2\n")
    assert "no gene of the panel" in avp(*arguments, panel, status=2).stderr
