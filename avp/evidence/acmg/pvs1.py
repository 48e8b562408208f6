"""PVS1: how surely a variant destroys its gene's protein, from where it lies in the bundled transcript."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from avp.evidence.acmg.thresholds import thresholds
from avp.evidence.columns import first_of, given, spread
from avp.evidence.shared import Shared
from avp.genome.sites import minimal
from avp.knowledge import Knowledge
from avp.knowledge.allele_keys import CHROM_CODES
from avp.knowledge.genes import GeneModels
from avp.records.case import Build
from avp.records.genome import Candidate

PREMATURE_STOP = frozenset({"stop_gained", "frameshift_variant"})
SPLICE_SITE = frozenset({"splice_donor_variant", "splice_acceptor_variant", "splice_site_variant"})
NULL = PREMATURE_STOP | SPLICE_SITE | {"start_lost", "transcript_ablation", "exon_loss_variant"}
VERY_STRONG, STRONG, MODERATE = 8, 4, 2
SPLICE_REGION = 8  # bases
NO_EXON = 1 << 40  # past every coordinate
_NEW_STOP = re.compile(r"fs(?:Ter|\*|X)(\d+)")

Span = tuple[np.ndarray, np.ndarray]


class Truncations(NamedTuple):
    """By candidate. The first two are NaN without a coding model, or further than a splice region from it."""

    lost: np.ndarray
    escapes_decay: np.ndarray
    strength: np.ndarray  # PVS1's points, given that loss of function is the gene's mechanism


class _Position(NamedTuple):
    lost: np.ndarray  # the share of the protein from here on, which a stop here would remove
    escapes_decay: np.ndarray


class _Messengers:
    """Each candidate's transcript from its 5' end. On the reverse strand coordinates are negated, so that they rise."""

    def __init__(self, models: GeneModels, genes: np.ndarray) -> None:
        self.forward = models.forward[genes] > 0
        self.start, self.stop = _oriented(self.forward, models.cds_start[genes], models.cds_end[genes])
        owner, place = models.bounds.places(genes)
        self._owner, bounds = owner[::2].copy(), models.bounds.values[place].astype(np.int64)
        self._exon_start, self._exon_end = _oriented(self.forward[self._owner], bounds[::2], bounds[1::2])
        self._first_exon = self._owner.searchsorted(np.arange(len(genes)))
        self._last_junction = np.maximum.reduceat(self._exon_start, self._first_exon)
        self.length = self._bases(self.start, self.stop)

    def _bases(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        of_exon = np.minimum(self._exon_end, end[self._owner]) - np.maximum(self._exon_start, start[self._owner])
        return np.add.reduceat(np.maximum(of_exon, 0), self._first_exon)

    def coding_bases(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return self._bases(np.maximum(start, self.start), np.minimum(end, self.stop))

    def position(self, at: np.ndarray, resumes: np.ndarray | None = None, to_stop: np.ndarray | int = 0) -> _Position:
        """For a change at `at` that ends in a stop `to_stop` bases on. The message runs on from `resumes` if the
        part between is left out."""
        to_last_junction = self._bases(at if resumes is None else resumes, self._last_junction)
        escapes = (at >= self._last_junction) | (to_last_junction - to_stop <= thresholds()["pvs1"]["decay_bases"])
        return _Position(self.coding_bases(at, self.stop) / self.length, escapes)

    def exon_at(self, start: np.ndarray, end: np.ndarray) -> Span:
        """The first that touches the span, or NO_EXON."""
        touching = (self._exon_start <= end[self._owner]) & (start[self._owner] <= self._exon_end)
        return (
            np.minimum.reduceat(np.where(touching, self._exon_start, NO_EXON), self._first_exon),
            np.minimum.reduceat(np.where(touching, self._exon_end, NO_EXON), self._first_exon),
        )


def _oriented(forward: np.ndarray, start: np.ndarray, end: np.ndarray) -> Span:
    return np.where(forward, start, -end), np.where(forward, end, -start)


def truncations(candidates: Sequence[Candidate], knowledge: Knowledge, build: Build) -> Truncations:
    models, count = knowledge.genes.models(build), len(candidates)
    genes = np.array([knowledge.genes.index.get(c.gene, -1) for c in candidates], int)
    has_model = (genes >= 0) & (models.cds_start[genes] != models.cds_end[genes])
    rows = (has_model & (models.chrom_code[genes] == [CHROM_CODES.get(c.chrom, -1) for c in candidates])).nonzero()[0]
    modelled, messengers = [candidates[row] for row in rows.tolist()], _Messengers(models, genes[rows])
    start, end = _oriented(messengers.forward, *np.array(list(map(_changed, modelled)), int).reshape(-1, 2).T)
    position = messengers.position(start, to_stop=np.array(list(map(_to_new_stop, modelled)), int))
    coding = messengers.coding_bases(start - SPLICE_REGION, end + SPLICE_REGION) > 0
    lost, escapes_decay = (spread(np.where(coding, each, np.nan), rows, count, np.nan) for each in position)
    strength = np.array(list(map(_without_model, candidates)), int)
    strength[rows] = _null_strength(modelled, messengers, start, end, position)
    return Truncations(lost, escapes_decay, strength)


def _without_model(candidate: Candidate) -> int:
    if candidate.structural:
        return VERY_STRONG * (candidate.structural.kind == "DEL" and candidate.structural.whole_gene)
    return MODERATE if candidate.consequence == "start_lost" else STRONG  # decay can't be judged


def _null_strength(
    candidates: list[Candidate], messengers: _Messengers, start: np.ndarray, end: np.ndarray, position: _Position
) -> np.ndarray:
    consequence, canonical = Shared.of([c.consequence for c in candidates]), given([c.canonical for c in candidates])
    on_model = messengers.coding_bases(start - 3, end + 3) > 0  # an indel may be written a few bases off its exon
    exons_lost = _exons_lost(messengers, start, end)
    points = first_of(
        (consequence.among({"start_lost"}), MODERATE),
        (consequence.among(PREMATURE_STOP), np.where(on_model, _truncation(position), MODERATE)),
        (consequence.among(SPLICE_SITE), _splice_site(messengers, start, end)),
        otherwise=exons_lost,
    )
    points = np.where(canonical, points, np.minimum(points, MODERATE))
    if not (structural := given([c.structural for c in candidates])).any():
        return points
    kind = Shared.of([c.structural.kind if c.structural else "" for c in candidates])
    whole_gene = given([c.structural and c.structural.whole_gene for c in candidates])
    return first_of(
        (~structural, points),
        (~canonical, MODERATE * kind.among({"DEL"})),
        (kind.among({"DEL"}), np.where(whole_gene, VERY_STRONG, exons_lost)),
        (kind.among({"DUP"}), _duplication(messengers, start, end)),
    )


def _changed(candidate: Candidate) -> tuple[int, int]:
    """The bases that change, 0-based and half-open; the base after the anchor for an insertion."""
    if candidate.structural:
        return candidate.pos, max(candidate.structural.end, candidate.pos + 1)
    pos, ref, alt = minimal(candidate.pos, candidate.ref, candidate.alt)
    start = pos - 1 + (ref[:1] == alt[:1])
    return start, max(pos - 1 + len(ref), start + 1)


def _to_new_stop(candidate: Candidate) -> int:
    """The bases from a frameshift to its stop, which is where decay is decided; 0 if the annotator doesn't say."""
    found = candidate.hgvs_p and _NEW_STOP.search(candidate.hgvs_p)
    return 3 * (int(found[1]) - 1) if found else 0


def _truncation(position: _Position) -> np.ndarray:
    return np.where(position.escapes_decay, _by_size(position.lost), VERY_STRONG)


def _by_size(lost: np.ndarray) -> np.ndarray:
    return np.where(lost > thresholds()["pvs1"]["protein_lost"], STRONG, MODERATE)


def _splice_site(messengers: _Messengers, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The exon beside the site is taken to be skipped. The first and last exons can't be: their intron stays."""
    exon_start, exon_end = messengers.exon_at(start - SPLICE_REGION, end + SPLICE_REGION)
    return first_of(
        (exon_start == NO_EXON, MODERATE),  # a site of another transcript
        ((exon_start >= messengers.stop) | (exon_end <= messengers.start), 1),  # an untranslated exon
        (exon_start <= messengers.start, _truncation(messengers.position(exon_end - 1))),
        otherwise=_exons_lost(messengers, exon_start, exon_end),
    )


def _exons_lost(messengers: _Messengers, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    lost = messengers.coding_bases(start, end)
    by_size = np.where(lost > messengers.length / 2, VERY_STRONG, _by_size(lost / messengers.length))
    return first_of(
        (lost == 0, 0),
        (start <= messengers.start, VERY_STRONG),
        ((end >= messengers.stop) | (lost % 3 == 0), by_size),
        otherwise=_truncation(messengers.position(start, resumes=end)),
    )


def _duplication(messengers: _Messengers, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """One inside the gene is presumed to be in tandem."""
    inside = (messengers.start < start) & (end < messengers.stop)
    return STRONG * (inside & (messengers.coding_bases(start, end) % 3 > 0) & ~messengers.position(end).escapes_decay)
