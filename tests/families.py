"""Small families, written as they stand in a VCF."""

import functools

import numpy as np

from avp.evidence import assessment
from avp.evidence.arrays import CandidateArrays
from avp.evidence.features.genes import phenotype_features
from avp.evidence.features.genotype import disease_features, family_features
from avp.evidence.variants import ranked_variants
from avp.genome.vcf.calls import read_call
from avp.match.genes import GeneMatcher
from avp.match.reported import Reported
from avp.records.genome import Candidate, Genome, Person
from avp.records.phenotype import Finding, Phenotype
from avp.records.structural import Structural

DAD, MOM = Person("dad", sex="male", affected=False), Person("mom", sex="female", affected=False)
SON, DAUGHTER = (Person("kid", "dad", "mom", sex, True) for sex in ("male", "female"))
AFFECTED_DAD = Person("dad", sex="male", affected=True)
AFFECTED_SIB, HEALTHY_SIB = (Person("sib", "dad", "mom", "male", affected) for affected in (True, False))
TRIO, GIRL_TRIO = (SON, DAD, MOM), (DAUGHTER, DAD, MOM)

PLACES = {
    "PAH": ("12", 102_852_851),  # recessive
    "ARID1B": ("6", 157_100_000),  # dominant
    "OR4F5": ("1", 69_100),  # no disease
    "DMD": ("X", 32_000_000),
    "SHOX": ("X", 630_900),  # pseudoautosomal
    "SRY": ("Y", 2_787_000),
    "MT-TL1": ("M", 3243),
}


def variant(gene, samples, offset=0, consequence="missense_variant", **fields):
    """`samples` are GT:AD:DP:GQ:PS columns, the proband's first, with spaces between."""
    chrom, pos = PLACES.get(gene, ("1", 1000))
    calls = tuple(read_call("GT:AD:DP:GQ:PS", sample) for sample in samples.split())
    site = {"chrom": chrom, "pos": pos + offset, "ref": "C", "alt": "T"} | fields
    return Candidate(gene=gene, consequence=consequence, calls=calls, **site)


def deletion(gene, samples, offset, length):
    event = Structural("DEL", PLACES[gene][1] + offset + length, exons=1)
    return variant(gene, samples, offset, "exon_loss_variant", alt="<DEL>", structural=event)


def background(samples=("0/1 0/1 0/0", "0/1 0/0 0/1"), count=400, chrom="2", start=10_000_000):
    """Sites in genes of their own, whose genotypes cycle through `samples`."""
    return [
        variant(f"G{chrom}.{start + i}", samples[i % len(samples)], chrom=chrom, pos=start + i * 1000, frequency=0.01)
        for i in range(count)
    ]


def genome_of(family, candidates, fields=("frequency",)):
    return Genome(list(candidates), tuple(family), "GRCh38", frozenset(fields))


@functools.lru_cache(maxsize=2)
def _matcher(knowledge):
    return GeneMatcher(knowledge, Reported())


@functools.cache
def _match(knowledge, hpo):
    return _matcher(knowledge).match(Phenotype([Finding(hpo_id, "") for hpo_id in hpo]))


def judge(knowledge, genome, weights=None, hpo=()):
    weights = np.array([1.0] * len(genome.candidates) if weights is None else weights, float)
    arrays = CandidateArrays(genome, knowledge)
    return assessment.assess(genome, arrays, weights, _match(knowledge, hpo), _matcher(knowledge))


def features_of(knowledge, genome, hpo=()):
    judged, rows = judge(knowledge, genome, hpo=hpo), np.arange(len(genome.candidates))
    fit = phenotype_features(judged, rows, _match(knowledge, hpo), _matcher(knowledge))
    return fit | disease_features(judged) | family_features(judged)


def rows_of(knowledge, genome, hpo=(), score=0.0):
    """What is said of each candidate, in their own order and all with one score."""
    judged, order = judge(knowledge, genome, hpo=hpo), np.arange(len(genome.candidates))
    context = _match(knowledge, hpo), _matcher(knowledge), np.full(len(order), score), order
    return ranked_variants(genome, judged, *context)


def assess(knowledge, genome, weights=None):
    return list(judge(knowledge, genome, weights).inheritances)


def acmg_of(knowledge, genome, hpo=()):
    return list(judge(knowledge, genome, hpo=hpo).acmg)
