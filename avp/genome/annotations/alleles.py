"""Alleles as candidates: one for each gene, with the transcript that speaks for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from avp.genome import consequences as so
from avp.genome.annotations.allele_values import AlleleValues
from avp.genome.annotations.entries import ANNOTATED_NEARBY, REFERENCE_MINOR, REFERENCE_MINOR_KEY, Entries
from avp.genome.annotations.entry_table import EntryTable
from avp.genome.annotations.field_maps import Layout
from avp.genome.annotations.found import Found, span_of
from avp.genome.annotations.split_alleles import OTHER_ALLELE
from avp.genome.annotations.transcripts import KIND, GeneEntries, first_given, is_mane, run_starts, says_canonical
from avp.genome.exons import Zones, coding_effects, effect_of_length, exon_distance
from avp.genome.vcf.alleles import Alleles
from avp.genome.vcf.texts import Texts
from avp.genome.vcf.values import coding_change, gains_stop, protein_change
from avp.knowledge import Knowledge
from avp.records.case import Build
from avp.records.genome import Call, Candidate

FROM_POSITION = "consequence inferred from the position"
_UNSPLICED = frozenset({"miRNA", "snRNA", "snoRNA", "scaRNA", "rRNA", "misc_RNA", "ribozyme", "vaultRNA", "vault_RNA"})
_BEFORE_A_STOP = frozenset({"missense_variant", "protein_altering_variant", "inframe_insertion", "inframe_deletion"})
_OF_TRANSCRIPT = ("consequence", "transcript", "canonical", "hgvs_c", "hgvs_p", "loftee")


class Annotator:
    def __init__(self, layout: Layout, knowledge: Knowledge, build: Build) -> None:
        self.layout, self.genes, self.models = layout, knowledge.genes, knowledge.genes.models(build)
        self.zones, self.diseases = Zones(knowledge, build), knowledge.whole.diseases.of_gene
        self.entries, self.values = Entries(layout), AlleleValues(layout, knowledge.genes)
        self._second = Annotator(layout.second, knowledge, build) if layout.second else None

    def candidates(self, alleles: Alleles, calls: Sequence[Call]) -> Found:
        """Every allele has one: that of an allele in no gene has the gene ""."""
        if not alleles:
            return Found.of([])
        found = _Annotated(self, alleles, calls).found()
        if not self._second:
            return found
        mild = np.ones(len(alleles), bool)
        mild[found.allele[list(map(_is_altering, found.candidates))]] = False
        places = np.flatnonzero(mild).tolist()
        others = self._second.candidates(alleles.at(mild), [calls[place] for place in places])
        return found.replaced({p: self._with_second(found.own(p), others.own(i)) for i, p in enumerate(places)})

    def _with_second(self, found: list[Candidate], others: list[Candidate]) -> list[Candidate]:
        assert self.layout.second
        disagreement = f"protein-altering by the file's {self.layout.second.key}, but not by its {self.layout.key}"
        by_gene = {candidate.gene: candidate for candidate in found}
        for other in filter(_is_altering, others):
            own = by_gene.get(other.gene) or replace(found[0], gene=other.gene, scores=other.scores, flags=other.flags)
            by_gene[other.gene] = replace(
                own,
                **{name: getattr(other, name) for name in _OF_TRANSCRIPT},
                flags=(*(flag for flag in own.flags if flag != FROM_POSITION), disagreement),
            )
        return _in_genes(list(by_gene.values()))


class _Annotated:
    """Some alleles, with what one annotator wrote of them."""

    def __init__(self, annotator: Annotator, alleles: Alleles, calls: Sequence[Call]) -> None:
        self.alleles, self.calls, self.layout, self.values = alleles, calls, annotator.layout, annotator.values
        self.genes, self.models, self.diseases = annotator.genes, annotator.models, annotator.diseases
        records, self.table = alleles.records, EntryTable(annotator.entries, self.layout, alleles)
        self.flags = self.table.flags
        for place in np.flatnonzero(alleles.having(REFERENCE_MINOR_KEY)).tolist():
            self.flags[place] = *self.flags.get(place, ()), REFERENCE_MINOR
        spans = records.place[alleles.record], records.ref_length[alleles.record]
        self.coding_genes = annotator.zones.coding_genes(*spans)
        self._flag_other_lengths()
        self.entries, self.shared = GeneEntries(self.table, self.layout, self.genes), self._shared_cells()

    def found(self) -> Found:
        named, entries = Found(self._named(), self.entries.allele), self.entries
        changed = {place: named.own(place) for place in entries.allele[entries.nameless].tolist()}
        added = self._passed_over(named)
        for (place, gene, term), new in zip(added, self._unnamed([a[0] for a in added], FROM_POSITION), strict=True):
            new.gene, new.consequence = self.genes.symbols[gene], term
            new.transcript, new.canonical = self.models.names[gene], True
            changed[place] = list({each.gene: each for each in (*changed.get(place, named.own(place)), new)}.values())
        bare = np.flatnonzero(np.bincount(entries.allele, minlength=len(self.alleles)) == 0).tolist()
        bare = [place for place in bare if place not in changed]
        changed |= {place: [candidate] for place, candidate in zip(bare, self._unnamed(bare), strict=True)}
        return named.replaced({place: _in_genes(own) for place, own in changed.items()})

    def _flag_other_lengths(self) -> None:
        """Where the entries speak only of indels of another length. bcftools adds up a haplotype's indels."""
        alleles, table = self.alleles, self.table
        indels = (alleles.shift != 0) & (self.coding_genes > 0)
        if self.layout.map.style == "haplotypes" or not indels.any():
            return
        terms, in_frame = table.consequences, (alleles.shift % 3 == 0)[table.allele]
        breaking = terms.map(lambda text: so.breaks_frame(so.worst(text)) is True, bool)
        keeping = terms.map(lambda text: so.breaks_frame(so.worst(text)) is False, bool)
        misfits = np.zeros(len(alleles), bool)
        misfits[table.allele[np.where(in_frame, breaking, keeping)]] = True
        misfits[table.allele[np.where(in_frame, keeping, breaking)]] = False
        for place in np.flatnonzero(indels & misfits).tolist():
            if alleles.alt[place].isalpha():
                self.flags.setdefault(place, (OTHER_ALLELE,))

    def _shared_cells(self) -> dict[int, Texts]:
        """Each allele's values in the columns that all its entries share."""
        starts, source = run_starts(self.table.allele), np.full(len(self.alleles), -1)
        source[self.table.allele[starts]] = np.arange(len(starts))
        source[[place for place, flags in self.flags.items() if OTHER_ALLELE in flags]] = -1
        return {cell: first_given(self.table.column(cell), starts).at(source) for cell in self.values.of_allele}

    def _candidates(self, places: np.ndarray, genes: list[str], terms: list[str]) -> list[Candidate]:
        own, calls = self.alleles.at(places), [(self.calls[place],) for place in places.tolist()]
        found = list(map(Candidate, *own.sites(), genes, terms, calls))
        for candidate, quality, failed in zip(found, own.qualities(), own.failed_filters(), strict=True):
            candidate.quality, candidate.failed_filter = quality, failed
        return found

    def _add_values(self, found: list[Candidate], places: np.ndarray, of_gene: dict[int, Texts]) -> None:
        shared = {cell: texts.at(places) for cell, texts in self.shared.items()}
        self.values.fill(found, self.alleles.at(places), of_gene | shared)

    def _named(self) -> list[Candidate]:
        """A candidate for each gene that the entries name."""
        entries = self.entries
        found = self._candidates(entries.allele, entries.symbol.tolist(), entries.term.tolist())
        for candidate, transcript in zip(found, entries.best("transcript").map(str).tolist(), strict=True):
            candidate.transcript = transcript
        for row in np.flatnonzero(~entries.canonical).tolist():
            found[row].canonical = False
        self._add_changes(found)
        for place, flags in self.flags.items():
            for candidate in found[span_of(entries.allele, place)]:
                candidate.flags = flags
                _distrust_other_length(candidate)
        self._add_values(found, entries.allele, {cell: entries.first_given(cell) for cell in self.values.of_gene})
        return found

    def _add_changes(self, found: list[Candidate]) -> None:
        best = self.entries.best
        for row, change in best("hgvs_c").filled():
            found[row].hgvs_c = coding_change(change)
        for row, change in best("hgvs_p").filled():
            found[row].hgvs_p = protein_change(change)
            if found[row].consequence in _BEFORE_A_STOP and gains_stop(change):
                found[row].consequence = "stop_gained"
        for row, loftee in best("loftee").filled():
            found[row].loftee = loftee if loftee in ("HC", "LC") else ""
        non_coding = np.flatnonzero(self.table.consequences.among({"non_coding"})[self.entries.best_rows])
        for row in non_coding[~best("biotype").at(non_coding).among(_UNSPLICED)].tolist():
            if found[row].chrom != "M":
                self._place_in_non_coding_gene(found[row])

    def _place_in_non_coding_gene(self, candidate: Candidate) -> None:
        """bcftools has one word for the exons and the introns of such a gene."""
        gene, site = self.genes.index.get(candidate.gene), (candidate.chrom, candidate.pos, len(candidate.ref))
        if gene is None or (away := exon_distance(self.models, gene, *site)) is None:
            candidate.consequence = "non_coding_transcript_variant"
        elif away:
            candidate.consequence = "intron_variant"

    def _unnamed(self, places: list[int], *flags: str) -> list[Candidate]:
        """A candidate in no gene for each of the places, with its allele's values."""
        if not places:
            return []
        found = self._candidates(np.array(places), [""] * len(places), ["intergenic_variant"] * len(places))
        for place, candidate in zip(places, found, strict=True):
            candidate.flags, candidate.canonical = self.flags.get(place, ()) + flags, not says_canonical(self.layout)
        self._add_values(found, np.array(places), dict.fromkeys(self.values.of_gene, Texts.blank(len(places))))
        return found

    def _passed_over(self, named: Found) -> list[tuple[int, int, str]]:
        """The alleles, genes and consequences where the annotator left out a gene, or was told to pick another."""
        entries, effects = self.entries, []
        unspoken = {
            place
            for place, flags in self.flags.items()
            if ANNOTATED_NEARBY in flags and all(KIND[candidate.consequence] for candidate in named.own(place))
        }
        counts = np.bincount(entries.allele[entries.coding], minlength=len(self.alleles))
        counts[list(unspoken)] = 0
        for place in np.flatnonzero(self.coding_genes > counts).tolist():
            own = () if place in unspoken else range(len(entries.allele))[span_of(entries.allele, place)]
            rows = {entries.symbol[row]: row for row in own}
            for gene, term in coding_effects(self.models, *self.alleles.site(place)):
                row = rows.get(self.genes.symbols[gene])
                # Many genes share exons with a neighbour. A second reading of an exon matters in a disease gene.
                wanted = not counts[place] or len(self.diseases[gene])
                if wanted and (row is None or not (entries.coding[row] or self._on_model(gene, row))):
                    effects.append((place, gene, term))
        return effects

    def _on_model(self, gene: int, row: int) -> bool:
        """Whether the annotator may have judged the gene's bundled transcript, so that its word stands."""
        names = {name.partition(".")[0] for name in self.entries.transcripts(row)}
        bundled = {"", self.models.names[gene].partition(".")[0]}
        return not names.isdisjoint(bundled) or any(is_mane(self.genes, name) for name in names)


def _in_genes(candidates: list[Candidate]) -> list[Candidate]:
    return [candidate for candidate in candidates if candidate.gene] or candidates


def _distrust_other_length(candidate: Candidate) -> None:
    shift = len(candidate.alt) - len(candidate.ref)
    if OTHER_ALLELE in candidate.flags and shift and so.breaks_frame(candidate.consequence) == (shift % 3 == 0):
        candidate.consequence, candidate.hgvs_c, candidate.hgvs_p = effect_of_length(shift), "", ""


def _is_altering(candidate: Candidate) -> bool:
    return candidate.consequence in so.ALTERING and FROM_POSITION not in candidate.flags
