"""How often the disease shown is the patient's own: python benchmarks/shown_disease.py COHORT.jsonl.gz [--list]

Each patient with a known disease is judged on the causal genotype alone, with the patient's own paper hidden.
"""

import gzip
import json
import sys

import numpy as np

from avp.evidence.arrays import CandidateArrays
from avp.evidence.assessment import assess
from avp.knowledge import load_knowledge
from avp.match.comparison import Comparison
from avp.match.genes import GeneMatcher
from avp.match.reported import Reported
from avp.records.genome import Call, Candidate, Genome, Person
from avp.records.phenotype import Finding, Phenotype

CALLS = {"heterozygous": Call(1), "homozygous": Call(2), "hemizygous": Call(1, 1)}


def genome_of(patient):
    candidates = [
        Candidate(v["chrom"], v["pos"], v["ref"], v["alt"], patient["gene"], v["consequence"], (CALLS[v["zygosity"]],))
        for v in patient["variants"]
    ]
    return Genome(candidates, (Person("proband", sex=patient.get("sex") or None),), "GRCh38", frozenset())


def patients_of(path):
    with gzip.open(path, "rt") as stream:
        return [patient for patient in map(json.loads, stream) if patient["novelty"] == "known" and patient["variants"]]


def shown_link(patient, match, matcher):
    genome = genome_of(patient | {"gene": matcher.knowledge.genes.current(patient["gene"])})
    judged = assess(genome, CandidateArrays(genome, matcher.knowledge), np.ones(len(genome.candidates)), match, matcher)
    return judged.links[0], judged.choice.runner_up[0]


def main():
    patients = patients_of(sys.argv[1])
    knowledge = load_knowledge().without(papers={patient["pmid"] for patient in patients})
    matcher, diseases = GeneMatcher(knowledge, Reported()), knowledge.diseases
    first = either = needless_zero = 0
    for patient in patients:
        match = matcher.match(Phenotype([Finding(hpo_id, "") for hpo_id in patient["hpo"]]))
        links = shown_link(patient, match, matcher)
        shown, runner_up = (diseases.ids[diseases.of_gene.values[link]] if link >= 0 else "" for link in links)
        first += shown == patient["disease"]
        either += patient["disease"] in (shown, runner_up)
        comparison = Comparison(knowledge, match.terms)
        own, any_of_gene = (
            any(found.match != "none" for found in comparison.findings(*entries))
            for entries in (matcher.entries(links[0]), diseases.of_gene[knowledge.genes.find(patient["gene"])])
        )
        needless_zero += any_of_gene and not own
        if "--list" in sys.argv and shown != patient["disease"]:
            names = (diseases.names[diseases.index[name]] for name in (patient["disease"], shown))
            print(patient["gene"], *names, shown, sep=" | ")
    print(f"{len(patients)} patients: own disease shown {first} ({first / len(patients):.1%}), or runner-up {either}")
    print(f"fits no finding while another of the gene's diseases does: {needless_zero}")


if __name__ == "__main__":
    main()
