"""What is said of the case as a whole: related parents, and chromosomes from one parent."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from avp.evidence.arrays import CandidateArrays
from avp.evidence.events.fit import SyndromeFit
from avp.genome.structural.events import place
from avp.genome.structural.homozygosity import LONG_RUN, WELL_SEEN, related_share
from avp.genome.structural.windows import SHIFT
from avp.knowledge import Knowledge
from avp.knowledge.regions import ImprintingDisorder, imprinting_disorders
from avp.records.genome import Candidate, Genome
from avp.records.structural import Disomy, HomozygousRun

ADJECTIVES = {"father": "paternal", "mother": "maternal"}
OTHER_PARENT = {"father": "mother", "mother": "father"}
# Halfway, on a log scale, between the shares that these relationships give on average.
KINSHIPS = ((0.177, "close relatives"), (0.088, "closer than first cousins"), (0.044, "first cousins"), (0, "cousins"))
FITS = {
    True: 1.0,
    False: 3.0,
}  # the evidence from which a disorder explains the findings, by whether the parent is known
MOST_LISTED = 5
SLACK = 1 << SHIFT  # a run's ends are known to a window


def isodisomy_at(genome: Genome, candidate: Candidate) -> str:
    """The parent who gave both copies of this place, where it is known to be one; else empty."""
    for disomy in genome.disomies:
        inside = disomy.whole or disomy.start - SLACK <= candidate.pos <= disomy.end + SLACK
        if disomy.chrom == candidate.chrom and inside and disomy.kind != "deletion" and not disomy.may_be_deletion:
            return disomy.parent
    return ""


def in_homozygous_run(genome: Genome, arrays: CandidateArrays) -> np.ndarray:
    """By candidate: whether it is homozygous, inside a run."""
    inside, rows = np.zeros(arrays.count, bool), (arrays.copies[0] == 2).nonzero()[0]
    chrom, pos = arrays.chrom.at(rows), arrays.pos[rows]
    for run in genome.homozygous_runs:
        inside[rows[chrom.among({run.chrom}) & (run.start - SLACK <= pos) & (pos <= run.end + SLACK)]] = True
    return inside


def disorders_of(disomy: Disomy, genome: Genome, knowledge: Knowledge) -> list[ImprintingDisorder]:
    models = knowledge.genes.models(genome.build)

    def covers(symbol: str) -> bool:
        # Few variants lie near an imprinted gene, so a stretch's last one can fall short of it.
        middle = models.start[knowledge.genes.index[symbol]]
        return disomy.whole or disomy.start - 4 * SLACK <= middle <= disomy.end + 4 * SLACK

    return [
        disorder
        for disorder in imprinting_disorders()
        if disorder.chrom == disomy.chrom
        and disomy.parent in ("", disorder.parent)
        and any(map(covers, disorder.genes))
    ]


class Observations:
    """`answered` says whether a disomy explains the findings, so that no variant need."""

    def __init__(self, genome: Genome, disomies: list[Disomy], fit: SyndromeFit, knowledge: Knowledge) -> None:
        self.genome, self.fit, self.knowledge, self.answered = genome, fit, knowledge, False
        apart = {disomy.chrom for disomy in disomies}
        self.sentences = [self._disomy(disomy) for disomy in disomies]
        self.sentences += _runs([run for run in genome.homozygous_runs if run.chrom not in apart])

    def _disomy(self, disomy: Disomy) -> str:
        parent, other = disomy.parent, OTHER_PARENT.get(disomy.parent)
        where = f"chromosome {disomy.chrom}" if disomy.whole else place(disomy.chrom, disomy.start, disomy.end)
        if disomy.kind == "deletion":
            return f"The deletion of {where} is on the {other}'s copy."
        if not parent:
            causes = "uniparental isodisomy" + " or a deletion" * disomy.may_be_deletion
            said = f"{where.capitalize()} is homozygous throughout, which suggests {causes}."
        elif disomy.may_be_deletion:
            said = f"No allele at {where} is the {other}'s: a deletion of that copy, or {ADJECTIVES[parent]} isodisomy."
        else:
            kind = {"disomy": "partly isodisomy"}.get(disomy.kind, disomy.kind)
            said = f"{ADJECTIVES[parent].capitalize()} uniparental disomy of {where} ({kind})."
        disorders = disorders_of(disomy, self.genome, self.knowledge)
        said += "".join(self._consequence(disorder, bool(parent)) for disorder in disorders)
        if not disorders and disomy.kind != "heterodisomy":
            said += " A recessive disease there needs only one carrier parent."
        return f"{said} Confirm it by {'a methylation test' if disorders else 'a SNP array'}."

    def _consequence(self, disorder: ImprintingDisorder, parent_known: bool) -> str:
        fits = self.fit(disorder.diseases).evidence >= FITS[parent_known]
        self.answered |= fits or (parent_known and not self.fit.match.terms)
        start = "It causes" if parent_known else f"If {ADJECTIVES[disorder.parent]}, it causes"
        return f" {start} {disorder.name} ({disorder.diseases[0]}){', which fits the findings' * fits}."


def _runs(runs: list[HomozygousRun]) -> Iterator[str]:
    found = [run for run in runs if not run.called]
    long = [run for run in found if run.end - run.start >= LONG_RUN]
    if share := related_share(found):
        kinship = next(words for least, words in KINSHIPS if share >= least)
        yield (
            f"{len(long)} runs of homozygosity cover {share:.1%} of the autosomes, as when the parents are {kinship}. "
            f"A recessive cause is likelier inside them. The longest: {_listed(long)}."
        )
    elif long := [run for run in long if run.end - run.start >= 2 * LONG_RUN and run.windows >= WELL_SEEN]:
        yield f"Homozygous over 10 Mb or more, with too little elsewhere to show related parents: {_listed(long)}."
    if called := [run for run in runs if run.called]:
        yield f"The CNV caller reports loss of heterozygosity, which is no deletion, at {_listed(called)}."


def _listed(runs: list[HomozygousRun]) -> str:
    longest = sorted(runs, key=lambda run: run.start - run.end)[:MOST_LISTED]
    more = f" and {len(runs) - MOST_LISTED:,} more" * (len(runs) > MOST_LISTED)
    return ", ".join(place(run.chrom, run.start, run.end) for run in longest) + more
