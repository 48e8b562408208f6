"""What ANNOVAR adds to INFO: a run of keys for each allele, from ANNOVAR_DATE to ALLELE_END."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from avp.genome.annotations.split_alleles import OTHER_ALLELE, Rows
from avp.genome.vcf.alleles import Alleles
from avp.genome.vcf.spans import Lines, Spans
from avp.genome.vcf.texts import Texts
from avp.genome.vcf.values import MISSING, intron_offset, number

ANNOVAR_LIST = re.compile(r"\\x3b|\\x2c|[,;]")
LONGEST_LIST = 200  # of genes or transcripts
_DESCRIBING = ("Func", "Gene", "ExonicFunc", "GeneDetail", "AAChange")


def runs_in(lines: Lines) -> tuple[Spans, np.ndarray]:
    """Every run, and the number on each line: 0 if one of them isn't closed."""
    opening, closing = lines.values("ANNOVAR_DATE"), lines.values("ALLELE_END")
    ends = np.append(closing.start, -1)[np.searchsorted(closing.start, opening.end)]
    following = np.minimum(np.append(opening.start[1:], len(lines.text)), lines.ends[opening.line])
    counts = np.bincount(opening.line, minlength=lines.count)
    counts[opening.line[(ends < 0) | (ends >= following)]] = 0
    return Spans(opening.line, opening.end, ends), counts


class AnnovarRuns:
    """An allele has a run only if its record has one for each allele."""

    def __init__(self, alleles: Alleles) -> None:
        self._records = records = alleles.records
        runs, counts = runs_in(records.lines)
        self.present = (counts == records.allele_count)[alleles.record]
        run = np.where(self.present, np.searchsorted(runs.line, alleles.record) + alleles.number - 1, -1)
        self._start, self._end = np.append(runs.start, 0)[run], np.append(runs.end, 0)[run]

    def values(self, key: str, otherwise: Texts) -> tuple[Texts, np.ndarray]:
        """Each allele's value, and whether its run has the key. Of the exomes' and genomes' AF, the higher stands."""
        if not self.present.any():
            return otherwise, self.present
        found = self._records.lines.values(key)
        first, last = np.searchsorted(found.start, self._start, "right"), np.searchsorted(found.start, self._end)
        given, every = last > first, self._records.texts(found)
        for place in np.flatnonzero(last > first + 1).tolist():
            for other in range(first[place] + 1, last[place]):
                text = every[first[place]]
                if text in MISSING or (number(every[other]) or 0) > (number(text) or 0):
                    first[place] = other
        places = np.flatnonzero(given)
        return otherwise.replaced(places, every.at(first[places]).strings()), given


def annovar_entries(alleles: Alleles, key: str) -> Iterator[tuple[Rows, tuple[str, ...]]]:
    """Each allele's rows, in the order of ANNOVAR_COLUMNS and with an empty cell after them, and its flags."""
    runs, columns = AnnovarRuns(alleles), []
    own_run = runs.present & alleles.among_several
    for name in (key.replace("Func", name) for name in _DESCRIBING):
        of_record, of_run = alleles.values(name).map(_items), runs.values(name, Texts.blank(len(alleles)))[0]
        columns.append(np.where(own_run, of_run.map(_items), of_record))
    for in_doubt, *lists in zip(alleles.among_several & ~own_run, *columns, strict=True):
        yield _rows(*lists), (OTHER_ALLELE,) if in_doubt else ()


def _items(text: str) -> list[str]:
    return [item for item in ANNOVAR_LIST.split(text) if item not in MISSING][:LONGEST_LIST]


def _rows(regions: list[str], genes: list[str], exonic: list[str], details: list[str], changes: list[str]) -> Rows:
    transcripts = [change.split(":") for change in changes if ":" in change]
    effect = "&".join(term for term in exonic if term != "unknown") or "exonic"
    rows = [[effect, parts[0], parts[1], _named(parts, "c."), _named(parts, "p."), ""] for parts in transcripts]
    paired = len(genes) == len(regions)
    for gene, region in zip(genes, regions, strict=True) if paired else ((g, r) for g in genes for r in regions[:4]):
        if region == "exonic":
            rows += [] if transcripts else [[effect, gene, "", "", "", ""]]
        else:
            rows += _region_rows(region, gene, details, "exonic" in regions)
    return rows


def _region_rows(region: str, gene: str, details: list[str], also_exonic: bool) -> Rows:
    rows = []
    for parts in (detail.split(":") for detail in details if region in ("splicing", "UTR5", "UTR3")):
        if change := _named(parts, "c."):
            term, offset = region, intron_offset(change)
            if region == "splicing" and (offset is None or offset > 2):  # a lab can widen ANNOVAR's "splicing"
                term = "splice_region"
            elif region == "splicing":
                term = "splice_donor" if f"+{offset}" in change else "splice_acceptor"
            rows.append([term, gene, parts[0], change, "", ""])
    return rows or [["splice_region" if region == "splicing" and also_exonic else region, gene, "", "", "", ""]]


def _named(parts: list[str], start: str) -> str:
    """The HGVS name among the parts of GENE:NM_1:exon2:c.T27C:p.W9R; ANNOVAR's c.T27C is c.27T>C."""
    name = next((part for part in parts if part.startswith(start)), "").replace("\\x3d", "=")
    return re.sub(r"^c\.([ACGT])(\d+)([ACGT])$", r"c.\2\1>\3", name)
