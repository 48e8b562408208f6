"""From a note's text to its findings, diagnoses and keywords."""

from __future__ import annotations

import itertools
from dataclasses import replace

from avp.knowledge import Knowledge
from avp.notes.abbreviations import Abbreviations, defined_in, short_forms
from avp.notes.diagnoses import Namer
from avp.notes.documents import check_text
from avp.notes.features import describe
from avp.notes.forms import Form
from avp.notes.language import check_language
from avp.notes.lexicon import load_lexicon
from avp.notes.marks import LOST
from avp.notes.matching import Mention, find_matches
from avp.notes.reading import Reading
from avp.notes.scoring import Scorer, choose, shipped_scorer, sure_and_doubtful
from avp.notes.sentences import Sentence, Span, read_sentences, sentence_spans
from avp.notes.typography import in_plain_characters, without_markup
from avp.notes.wrapping import unwrapped
from avp.records.phenotype import Phenotype

BATCH = 200  # sentences scored at once


class Extractor:
    """The default extractor. Another overrides `parse` or `mentions`; context is read alike for all."""

    def __init__(self, knowledge: Knowledge, scorer: Scorer | None = None) -> None:
        self.lexicon = load_lexicon(knowledge)
        self.namer = Namer(knowledge, self.lexicon.speller.english | short_forms())
        self.scorer = scorer or shipped_scorer()

    def parse(self, text: str) -> tuple[list[Span], dict[str, str]]:
        """The sentences, and the abbreviations that the note defines."""
        return list(sentence_spans(text)), defined_in(text)

    def mentions(self, text: str, sentences: list[Sentence]) -> list[list[Mention]]:
        matches = [find_matches(sentence, self.lexicon) for sentence in sentences]
        sorted_out = [sure_and_doubtful(row) for row in matches]
        features = []
        for (_, doubtful), rivals, sentence in zip(sorted_out, matches, sentences, strict=True):
            features += describe(doubtful, rivals, sentence, self.lexicon)
        scores = iter(self.scorer.probabilities(features))
        return [choose(sure, zip(doubtful, scores, strict=False), self.lexicon) for sure, doubtful in sorted_out]

    def read(self, note: str, source: str = "the note") -> Phenotype:
        check_text(note, source)
        clean = without_markup(note)
        warnings = check_language(clean.text, self.lexicon, source)
        clean = unwrapped(in_plain_characters(clean), self.lexicon)
        form = Form(clean.text)
        spans, defined = self.parse(form.text)
        abbreviations = Abbreviations(form.text, defined)
        reading = Reading(form, self.lexicon, self.namer, abbreviations)
        sentences = read_sentences(form.text, spans, self.lexicon, abbreviations)
        while batch := list(itertools.islice(sentences, BATCH)):
            for sentence, mentions in zip(batch, self.mentions(form.text, batch), strict=True):
                reading.add(sentence, mentions)
        warnings += [f"{source}: {problem}" for problem in reading.problems()]
        if LOST in clean.text:
            warnings.append(f"{source}: some characters were lost ({LOST}). Values beside them are not read.")
        findings = reading.findings
        if form.text != note:
            spans = [clean.original(finding.start or 0, finding.end or 0) for finding in findings]
            findings = [
                f if (f.start, f.text) == (a, note[a:b]) else replace(f, start=a, end=b, text=note[a:b])
                for f, (a, b) in zip(findings, spans, strict=True)
            ]
        return Phenotype(findings, reading.keywords, note, warnings, diagnoses=list(reading.diagnoses))
