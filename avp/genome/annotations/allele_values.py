"""Alleles' frequencies, scores and ClinVar classes, read from their annotation's cells and from INFO."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from avp.genome.annotations.annovar import AnnovarRuns
from avp.genome.annotations.clinvar import clinvar_class, clinvar_qualifier, clinvar_stars
from avp.genome.annotations.field_maps import FREQUENCIES, OF_ALLELE, TEXTS, Layout, Source
from avp.genome.vcf.alleles import Alleles
from avp.genome.vcf.texts import Texts
from avp.genome.vcf.values import MISSING, failed_filters, listed_number, splice_score
from avp.knowledge.genes import Genes
from avp.records.genome import PREDICTORS, Candidate

RANGES = dict.fromkeys((*FREQUENCIES, "revel", "alphamissense", "sift", "polyphen", "spliceai"), (0.0, 1.0))
RANGES |= {"cadd": (0, 100), "phylop": (-30, 30)}
COUNTS = (0, 1e9)
NEVER_ZERO = ("revel", "alphamissense", "cadd")  # in practice: where one is 0, that is the file's word for missing
FOUNDER_RANGE = (0.02, 0.1)  # high enough to remove an allele, and low enough for a founder effect to explain
UNCLEAR_FREQUENCY = "frequency unreadable or another allele's"
_OUTBRED = re.compile(r"(?<![a-z])(afr|amr|eas|eur|nfe|sas|aa|ea)(?![a-z])", re.IGNORECASE)
_AS_NUMBER = dict.fromkeys(MISSING, "nan")

Values = dict[str, np.ndarray]  # by field, then by candidate; NaN where it has none


class Column(NamedTuple):
    """One source's text for each candidate."""

    field: str
    group: int  # of a field's groups, the first with a value wins; within it, the highest value
    key: str
    texts: Texts


class AlleleValues:
    def __init__(self, layout: Layout, genes: Genes) -> None:
        self._genes = genes
        self._sources = [
            (name, rank, source)
            for name, groups in layout.values.items()
            for rank, group in enumerate(groups)
            for source in group
        ]
        cells = [(name, source.column) for name, _, source in self._sources if source.column is not None]
        self.of_allele = {cell for name, cell in cells if name in OF_ALLELE}  # all of an allele's entries share these
        self.of_gene = {cell for name, cell in cells if name not in OF_ALLELE}

    def fill(self, candidates: list[Candidate], alleles: Alleles, cells: dict[int, Texts]) -> None:
        """`alleles` and each of the annotation's `cells` have an item for each candidate."""
        runs = AnnovarRuns(alleles)
        columns = [
            Column(name, rank, source.key, self._info_texts(name, source, candidates, alleles, runs))
            if source.column is None
            else Column(name, rank, source.key, cells[source.column])
            for name, rank, source in self._sources
        ]
        texts = {name: [column for column in columns if column.field == name] for name in TEXTS}
        numbers = [column for column in columns if column.field not in TEXTS]
        values = _read(candidates, numbers)
        _replace_failed_records(candidates, values, numbers, texts["frequency_filter"])
        _add_population(candidates, values, texts["max_population"])
        _add_scores(candidates, {name: values[name] for name in PREDICTORS if name in values})
        _add_clinvar(candidates, texts["clinvar"], texts["clinvar_stars"])

    def _info_texts(
        self, name: str, source: Source, candidates: list[Candidate], alleles: Alleles, runs: AnnovarRuns
    ) -> Texts:
        if source.annovar_only:
            return runs.values(source.key, Texts.blank(len(alleles)))[0]
        texts, annovars = runs.values(source.key, alleles.values(source.key))
        listed = np.flatnonzero(~annovars & (alleles.among_several | (texts.count(b",") + texts.count(b"|") > 0)))
        own = {
            place: self._own_item(name, source, text, candidates[place], alleles, place)
            for place, text in zip(listed.tolist(), texts.at(listed).strings(), strict=True)
            if text not in MISSING
        }
        if name == "frequency_filter":  # slivar's is a flag
            flagged = alleles.having(source.key) & ~annovars & (texts.lengths == 0)
            own |= dict.fromkeys(np.flatnonzero(flagged).tolist(), "failed")
        return texts.replaced(list(own), list(own.values()))

    def _own_item(self, name: str, source: Source, text: str, candidate: Candidate, alleles: Alleles, at: int) -> str:
        """The part of an INFO value that is this allele's."""
        count = len(alleles.alts(at))
        if name == "spliceai" and "|" in text:
            return self._own_splice_score(text, candidate, count)
        if len(items := text.split(",")[source.number == "R" :]) == count:
            return items[alleles.number[at] - 1]
        if count > 1 and name in FREQUENCIES:  # a common neighbour must not remove it
            _flag(candidate, UNCLEAR_FREQUENCY)
            return ""
        return text

    def _own_splice_score(self, text: str, candidate: Candidate, alleles: int) -> str:
        """From SpliceAI's ALLELE|SYMBOL|scores entries: this allele's, and this gene's if it has one."""
        entries = [entry.split("|", 2) for entry in text.split(",") if entry.count("|") > 1]
        if alleles > 1:
            entries = [entry for entry in entries if entry[0] == candidate.alt]
        entries = [entry for entry in entries if self._genes.current(entry[1]) == candidate.gene] or entries
        scores = [score for entry in entries if (score := splice_score("|".join(entry))) is not None]
        return str(max(scores, default=""))


def _read(candidates: list[Candidate], columns: list[Column]) -> Values:
    values: Values = {}
    winner, placeholder = np.zeros(len(candidates), int), np.full(len(candidates), np.nan)
    for name, group, _, texts in columns:
        numbers, (lowest, highest) = _numbers(name, texts, candidates), RANGES.get(name, COUNTS)
        best = values.setdefault(name, np.full(len(candidates), np.nan))
        valid = (lowest <= numbers) & (numbers <= highest)
        better = valid & (np.isnan(best) | ((winner == group) & (numbers > best)))
        best[better], winner[better] = numbers[better], group
        lacking = ~valid & (numbers < 0)  # as slivar and echtvar write what they lack
        placeholder[lacking] = numbers[lacking]
        for place in np.flatnonzero(~valid & ~lacking & (texts.lengths > 0)).tolist() if name == "frequency" else ():
            if texts[place] not in MISSING and ":" not in texts[place]:
                _flag(candidates[place], UNCLEAR_FREQUENCY)
    if "phylop" in values:
        values["phylop"][values["phylop"] == placeholder] = np.nan
    return values


def _numbers(name: str, texts: Texts, candidates: list[Candidate]) -> np.ndarray:
    numbers, places = np.full(len(texts), np.nan), texts.lengths.nonzero()[0]
    written = texts.at(places).strings()
    try:
        numbers[places] = np.fromiter(map(float, map(_AS_NUMBER.get, written, written)), float, len(places))
    except ValueError:
        pairs = zip(written, _taken(candidates, places), strict=True)
        numbers[places] = np.array([_number(name, _AS_NUMBER.get(text, text), each.alt) for text, each in pairs], float)
    return numbers


def _number(name: str, text: str, alt: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return listed_number(name, text, alt)


def _replace_failed_records(
    candidates: list[Candidate], values: Values, numbers: list[Column], filters: list[Column]
) -> None:
    """Where the exomes' record failed and the genomes' passed, the genomes speak."""
    failed: dict[int, dict[str, str]] = collections.defaultdict(dict)
    for _, _, key, texts in filters:
        cohort = re.split(r"_(?:popmax|grpmax|af|filter|qc)", key.lower())[0]
        names = texts.map(failed_filters)
        for place in names.nonzero()[0].tolist():
            failed[place][cohort] = names[place]
    by_cohorts = collections.defaultdict(list)
    for place in failed:
        if any(values[name][place] > 0 for name in FREQUENCIES if name in values):
            by_cohorts[tuple(failed[place])].append(place)
    for cohorts, places in ((cohorts, np.array(places)) for cohorts, places in by_cohorts.items()):
        others = [n for n in numbers if n.field in PREDICTORS or not n.key.lower().startswith(cohorts)]
        passing = _read(_taken(candidates, places), [n._replace(texts=n.texts.at(places)) for n in others])
        absent = np.full(len(places), np.nan)
        replaced = ~np.isnan(passing.get("frequency", absent))
        for name, column in values.items():
            column[places] = np.where(replaced, passing.get(name, absent), column[places])
        for place in places[~replaced].tolist():
            candidates[place].frequency_in_doubt = True
            listed = ", ".join(sorted(set(failed[place].values())))
            _flag(candidates[place], f"population record failed its filters ({listed})")


def _add_population(candidates: list[Candidate], values: Values, populations: list[Column]) -> None:
    absent = np.full(len(candidates), np.nan)
    overall, popmax, highest = (values.get(name, absent) for name in FREQUENCIES)
    frequency = np.where(np.isnan(overall), popmax, overall)  # seen in some population, so not novel
    founders = np.isnan(frequency) & (FOUNDER_RANGE[0] < highest) & (highest <= FOUNDER_RANGE[1])
    for place in np.flatnonzero(founders).tolist():
        names = "&".join(column.texts[place] for column in populations if column.texts[place] not in MISSING)
        if not _OUTBRED.search(names):
            candidates[place].frequency_in_doubt = True
            _flag(candidates[place], f"frequency is one population's ({names or 'unnamed'}), perhaps from a founder")
    for candidate, value in _given(candidates, np.where(np.isnan(frequency), highest, frequency)):
        candidate.frequency = value
    for candidate, value in _given(candidates, popmax):
        candidate.popmax = value
    population = values.get("popmax_allele_number", absent)
    alleles = np.where(np.isnan(population + popmax), values.get("allele_number", absent), population)
    for candidate, value in _given(candidates, alleles):
        candidate.allele_number = int(value)
    for candidate, value in _given(candidates, values.get("homozygotes", absent)):
        candidate.homozygotes = int(value)
    for candidate in candidates:
        if candidate.flags and UNCLEAR_FREQUENCY in candidate.flags and not candidate.frequency:
            candidate.frequency_in_doubt = True  # unknown, which is not absent


def _add_scores(candidates: list[Candidate], scores: Values) -> None:
    zero_is_missing = np.any([scores[name] == 0 for name in NEVER_ZERO if name in scores], axis=0)
    for name, values in scores.items():
        for candidate, value in _given(candidates, np.where(zero_is_missing & (values == 0), np.nan, values)):
            candidate.scores[name] = value


def _add_clinvar(candidates: list[Candidate], classes: list[Column], reviews: list[Column]) -> None:
    for column in classes:
        for place, text in column.texts.filled():
            candidate = candidates[place]
            if text not in MISSING and not candidate.clinvar:
                candidate.clinvar_qualifier = candidate.clinvar_qualifier or clinvar_qualifier(text)
                if label := clinvar_class(text):
                    stars = (clinvar_stars(review.texts[place]) for review in reviews)
                    candidate.clinvar, candidate.clinvar_stars = label, next((n for n in stars if n is not None), None)


def _given(candidates: list[Candidate], values: np.ndarray) -> Iterator[tuple[Candidate, float]]:
    """The candidates that have a value, each with it."""
    places = np.flatnonzero(~np.isnan(values))
    return zip(_taken(candidates, places), values[places].tolist(), strict=True)


def _taken(candidates: list[Candidate], places: np.ndarray) -> list[Candidate]:
    return [candidates[place] for place in places.tolist()]


def _flag(candidate: Candidate, flag: str) -> None:
    if flag not in candidate.flags:
        candidate.flags += (flag,)
