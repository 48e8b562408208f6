"""What a call says about a person, allowing for half-calls, thin coverage and stray reads."""

from __future__ import annotations

import math
from functools import lru_cache

from avp.records.genome import Call, Candidate, Genome

HOMOZYGOUS = "homozygous"  # or haploid
HETEROZYGOUS = "heterozygous"
ABSENT = "absent"
WEAKLY_ABSENT = "weakly absent"  # called as reference, on few reads or with low quality
TRACE = "trace"  # called as reference, but a few reads show the allele
UNLISTED = "unlisted"  # missing from a file that lists only the person's variants
UNKNOWN = "unknown"
CARRIES = frozenset({HOMOZYGOUS, HETEROZYGOUS})
LACKS = frozenset({ABSENT, WEAKLY_ABSENT, TRACE, UNLISTED})

GOOD_DEPTH, GOOD_QUALITY = 10, 20
LEAST_DEPTH = 5  # a reference call on fewer reads misses one heterozygote in 16 or more
BALANCED = 0.3  # the lowest allele fraction of a sound heterozygote


def genotype(call: Call) -> str:
    copies, ploidy, depth, reads, quality, partial, _, fraction = call
    if copies:
        return HOMOZYGOUS if copies >= ploidy and not partial else HETEROZYGOUS
    if copies is None or partial or (depth is not None and depth < LEAST_DEPTH):
        return UNKNOWN
    if fraction and fraction >= 0.03 and (reads is None or reads >= 2):
        return TRACE if fraction < 0.2 else UNKNOWN
    weak = (depth is not None and depth < GOOD_DEPTH) or (quality is not None and quality < GOOD_QUALITY)
    return WEAKLY_ABSENT if weak else ABSENT


def well_called(call: Call) -> bool:
    """For a call that carries the allele. A figure that the file doesn't give is not held against it."""
    _, _, depth, _, quality, partial, _, fraction = call
    return (
        not partial
        and (depth is None or depth >= GOOD_DEPTH)
        and (quality is None or quality >= GOOD_QUALITY)
        and (fraction is None or fraction >= BALANCED)
    )


def looks_mosaic(call: Call) -> bool:
    """Too few reads for a heterozygote, and by more than chance."""
    if call.fraction is None or call.fraction >= BALANCED or not call.depth:
        return False
    return chance_of_at_most(round(call.fraction * call.depth), call.depth, 0.5) < 0.001


def is_deletion(candidate: Candidate) -> bool:
    return candidate.structural is not None and candidate.structural.kind == "DEL"


def parents(genome: Genome) -> tuple[int | None, int | None]:
    """The places of the proband's father and mother in the family, if they were sequenced."""
    places = {person.name: place for place, person in enumerate(genome.family) if place}
    return places.get(genome.family[0].father or ""), places.get(genome.family[0].mother or "")


@lru_cache(maxsize=4096)  # calls have few distinct counts of reads
def chance_of_at_most(count: int, trials: int, rate: float) -> float:
    """The binomial lower tail. At or above the mean it is at least a half, and is given as 1."""
    if count >= trials * rate:
        return 1.0
    ways = math.lgamma(trials + 1) - math.lgamma(count + 1) - math.lgamma(trials - count + 1)
    term = total = math.exp(ways + count * math.log(rate) + (trials - count) * math.log1p(-rate))
    while count and term > total * 1e-6:
        term *= count * (1 - rate) / ((trials - count + 1) * rate)
        total, count = total + term, count - 1
    return total
