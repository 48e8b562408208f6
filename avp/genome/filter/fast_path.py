"""The fast path: count the records that the filter is sure to remove, without parsing them.

It decides only plain cases, and leaves every doubt to the parser, so the result is the same with it or without.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from avp.genome import consequences as so
from avp.genome.annotations.clinvar import CLINVAR_FLAGS, PATHOGENIC, clinvar_class
from avp.genome.annotations.field_maps import Layout
from avp.genome.exons import Zones
from avp.genome.filter import rules
from avp.genome.filter.block_fields import BlockFields
from avp.genome.filter.results import PackedBlock, ScannedBlock
from avp.genome.query import Query
from avp.genome.sites import CODES
from avp.genome.vcf.packed import pack
from avp.genome.vcf.records import MOST_ALLELES, NO_ALLELE, REPEAT_KEYS, STRUCTURAL_BASES
from avp.genome.vcf.snv_calls import BlockCalls
from avp.genome.vcf.spans import ALT, CHROM, DOT, ZERO
from avp.genome.vcf.values import splice_score
from avp.memory import keep_freed

FIRST_ALLELE = ZERO + 1


class FastPath:
    """Records at the `protected` positions, and those asked about, are always parsed."""

    def __init__(
        self, layout: Layout, filter: rules.Filter, zones: Zones, protected: np.ndarray | None, query: Query | None
    ) -> None:
        self.layout, self.filter, self.zones, self.query = layout, filter, zones, query
        keep_freed()
        self.protected = np.array(sorted({*filter.known_positions, 1 << 40}))
        if protected is not None:
            self.protected = np.insert(protected, np.searchsorted(protected, self.protected), self.protected)

    def decide(self, block: BlockCalls, scanned: ScannedBlock, packing: bool) -> None:
        """Leave the lines that need parsing, and count the others. `packing` takes deep intronic ones too."""
        assert block.genotypes[0]
        fields, counts = BlockFields(block.lines, self.layout), scanned.counts
        plain, one_allele = self._plain(block, fields)
        readable, first, second = block.genotypes[0]
        plain &= readable & (np.maximum(first, second) <= FIRST_ALLELE)
        carried = plain & ((first == FIRST_ALLELE) | (second == FIRST_ALLELE))
        no_call = plain & (first == DOT) & (second == DOT)
        counts[rules.NO_CALL] += int(np.count_nonzero(no_call))
        counts[rules.NOT_CARRIED] += int(np.count_nonzero(plain & ~carried & ~no_call))
        decided = plain & ~carried
        conditions = BlockConditions(block, fields, self.filter, self.zones, carried & one_allele, packing)
        for rule in rules.RULES:
            removed = conditions.removed_by(rule, conditions.readable & ~decided)
            counts[rule.filter] += int(np.count_nonzero(removed))
            decided |= removed
        scanned.undecided = block.lines.lines(~decided)
        if conditions.waiting_genes:
            positions, text = (
                block.positions[conditions.waiting].astype(np.int32),
                block.lines.lines(conditions.waiting),
            )
            scanned.packed = [PackedBlock(frozenset(conditions.waiting_genes), positions, pack(text))]

    def _plain(self, block: BlockCalls, fields: BlockFields) -> tuple[np.ndarray, np.ndarray]:
        """The well-formed small variants and reference calls that nobody asked about, and those with one allele."""
        lines, positions = block.lines, block.positions
        chrom, alt, length = lines.column(CHROM), lines.column(ALT), block.ref_length
        plain = (positions >= 0) & (length > 0) & (length < STRUCTURAL_BASES)
        plain &= (chrom.end > chrom.start) & (lines.bytes.take(chrom.start) > ord("#"))
        first, last = self.protected.searchsorted((positions.min(), positions.max() + STRUCTURAL_BASES))
        if first < last:
            near = self.protected[first : last + 1]
            plain &= near.take(near.searchsorted(positions)) >= positions + length
        for key in (*REPEAT_KEYS, "SVTYPE"):
            plain[lines.values(key).line] = False
        one_allele = (block.alt_length == 1) & block.starts_with_base
        longer = alt.where(~one_allele)
        one_allele |= lines.any(longer, lambda text: text.isalpha() and len(text) < STRUCTURAL_BASES)
        plain &= one_allele | lines.any(longer.where(~one_allele[longer.line]), _is_small)
        if self.query:
            plain &= (positions > self.query.end) | (positions + length <= self.query.start)
            if self.query.gene:
                for annotation in filter(None, (fields, fields.second)):
                    plain &= ~annotation.any_gene(plain, self.filter.genes.index, self.query.is_gene)
        return plain, one_allele


class BlockConditions:
    """The rules' conditions, each taking the lines still in question and returning some of them.

    One that a rule needs returns the lines where it surely holds, for every gene of the record. One that spares an
    allele returns those where it may hold. `common` is both, since `readable` lines have one clear frequency.
    """

    def __init__(
        self,
        block: BlockCalls,
        fields: BlockFields,
        filter: rules.Filter,
        zones: Zones,
        carried: np.ndarray,
        packing: bool,
    ) -> None:
        self.block, self.fields, self.filter, self.zones = block, fields, filter, zones
        self._packing, self.waiting, self.waiting_genes = packing, np.zeros(len(carried), bool), set[str]()
        carried = carried & ~fields.doubtful
        shift = block.alt_length - block.ref_length
        if (indels := self._coding_genes(carried & (shift != 0)) > 0).any():
            in_frame = shift % 3 == 0  # a consequence that doesn't fit the indel's length is another allele's
            carried &= ~fields.any_term(indels & in_frame, lambda text: so.breaks_frame(so.worst(text)) is True)
            carried &= ~fields.any_term(indels & ~in_frame, lambda text: so.breaks_frame(so.worst(text)) is False)
        self._frequency = fields.frequency(carried)
        self.readable = carried & (self._frequency <= 1)

    def _coding_genes(self, lines: np.ndarray) -> np.ndarray:
        """How many there are at each of these lines; 0 at the others."""
        counts = np.zeros(len(lines), np.int64)
        if len(at := lines.nonzero()[0]):
            counts[at] = self.zones.coding_genes(self.block.places.take(at), self.block.ref_length.take(at))
        return counts

    def removed_by(self, rule: rules.Rule, lines: np.ndarray) -> np.ndarray:
        for name in (*rule.when, *rule.unless):
            if not np.count_nonzero(lines):
                break
            holding = getattr(self, name)(lines)
            lines = holding if name in rule.when else lines & ~holding
        return lines

    def common(self, lines: np.ndarray) -> np.ndarray:
        return lines & (self._frequency > rules.COMMON)

    def polymorphic(self, lines: np.ndarray) -> np.ndarray:
        return lines & (self._frequency >= rules.VERY_RARE) & ~self.common(lines)

    def mild(self, lines: np.ndarray) -> np.ndarray:
        fields = self.fields
        lines = lines & fields.annotated
        lines &= ~fields.any_term(lines, lambda text: (so.worst(text) or so.UNKNOWN) in rules.ANY_RARE)
        lines = self._undisputed(lines)
        genes = self._coding_genes(lines)  # the gene model adds a gene there, unless the annotation has one
        return lines & ((genes == 0) | fields.any_term(genes == 1, lambda text: so.worst(text) in so.SILENT))

    def intergenic(self, lines: np.ndarray) -> np.ndarray:
        return np.zeros_like(lines)  # `far_from_exons` takes nearly all of them, for less

    def frequency_unknown(self, lines: np.ndarray) -> np.ndarray:
        return lines & (self.block.chromosomes != CODES["M"]) & (not self.filter.has_frequencies)

    def outside_exons(self, lines: np.ndarray) -> np.ndarray:
        """Only those that no gene's exon is near, which is quicker to see than their consequences."""
        lines = lines & ~self.common(lines)
        lines[lines] = ~self.zones.near_exon(self.block.places[lines])
        return lines & ~self.fields.any_term(lines, lambda text: so.worst(text) not in so.OUTSIDE_EXONS)

    def far_from_exons(self, lines: np.ndarray) -> np.ndarray:
        lines = lines & ~self._any_gene(lines, self.filter.lacks_model)
        return self._undisputed(lines & ~self.fields.any("hgvs_c", lines, rules.hgvs_near_exon))

    def _any_gene(self, lines: np.ndarray, test: Callable[[int | None], bool]) -> np.ndarray:
        genes = self.filter.genes
        return self.fields.any_gene(lines, genes.index, lambda name: test(genes.find(name)))

    def _undisputed(self, lines: np.ndarray) -> np.ndarray:
        """Those that the file's second annotator, if it has one, doesn't call protein-altering."""
        if not lines.any() or not (second := self.fields.second):
            return lines
        return lines & ~second.any_term(lines, lambda text: so.worst(text) in rules.ANY_RARE)

    def pathogenic(self, lines: np.ndarray) -> np.ndarray:
        return self.fields.any("clinvar", lines, lambda text: clinvar_class(text) in PATHOGENIC)

    def flagged(self, lines: np.ndarray) -> np.ndarray:
        in_clinvar = self.fields.any("clinvar", lines, lambda text: clinvar_class(text) in CLINVAR_FLAGS)
        return in_clinvar | self.fields.any("spliceai", lines, _may_flag_splicing)

    def in_disease_gene(self, lines: np.ndarray) -> np.ndarray:
        return self._any_gene(lines, self.filter.causes_disease)

    def rare_in_disease_intron(self, lines: np.ndarray) -> np.ndarray:
        """While packing, these aren't spared for the parser, but noted as `waiting`."""
        rare = lines & (self._frequency <= rules.ULTRA_RARE)
        if not self._packing:
            return self._any_gene(rare, self.filter.may_be_suspected)
        self.waiting = self._any_gene(rare, self._waits)
        return np.zeros_like(lines)

    def _waits(self, gene: int | None) -> bool:
        if waits := self.filter.may_be_suspected(gene):
            self.waiting_genes.add(self.filter.genes.symbols[gene or 0])
        return waits


def _is_small(alts: str) -> bool:
    small = (alt in NO_ALLELE or (alt.isalpha() and len(alt) < STRUCTURAL_BASES) for alt in alts.split(","))
    return len(alts) < MOST_ALLELES and all(small)


def _may_flag_splicing(text: str) -> bool:
    return any((splice_score(part) or 0) >= rules.SPLICE_FLAG for part in {text, *text.split(",")})
