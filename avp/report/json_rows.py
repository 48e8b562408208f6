"""A ranking's rows as JSON. msgspec makes and encodes them in a third of the time that dicts take."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from avp.records.errors import InputError
from avp.records.genome import Genome
from avp.records.ranking import RankedGene, RankedVariant
from avp.report import table, wording
from avp.report.document import NOT_UTF8

if TYPE_CHECKING:
    from avp.report.changes import Reanalysis

OPTIONAL = ("verdicts", "explanation", "evidence", *table.CHANGE_COLUMNS)
_ENCODER = msgspec.json.Encoder(enc_hook=lambda number: number.item())  # of numpy


def variants_json(variants: Sequence[RankedVariant], genome: Genome, reanalysis: Reanalysis | None = None) -> bytes:
    """A list, with each variant's columns and, for an explained one, all of its evidence."""
    columns = table.variant_columns(variants) | {"secondary": [bool(variant.secondary) for variant in variants]}
    rows = _rows(columns)
    for row, variant in zip(rows, variants, strict=True):
        if variant.candidate.verdicts:
            row.verdicts = variant.candidate.verdicts
        if variant.explanation:
            row.explanation, row.evidence = variant.explanation, _evidence(variant, genome)
        if reanalysis:
            row.change, row.previous_rank, row.change_reason = reanalysis.of(variant)
    return _encoded(rows)


def genes_json(genes: Sequence[RankedGene]) -> bytes:
    rows = _rows(table.gene_columns(genes))
    for row, gene in zip(rows, genes, strict=True):
        if gene.explanation:
            row.explanation = gene.explanation
    return _encoded(rows)


def _encoded(rows: list[Any]) -> bytes:
    try:
        return _ENCODER.encode(rows)
    except UnicodeEncodeError:
        raise InputError(NOT_UTF8) from None


def _rows(columns: table.Columns) -> list[Any]:
    return list(map(_row_type(*columns), *columns.values()))


@functools.cache
def _row_type(*columns: str) -> Any:
    """An optional key is left out until it is set."""
    return msgspec.defstruct("Row", [*columns, *((name, Any, msgspec.UNSET) for name in OPTIONAL)], gc=False)


def _evidence(variant: RankedVariant, genome: Genome) -> dict[str, Any]:
    candidate = variant.candidate
    return {
        "acmg": variant.acmg.criteria,
        "scores": candidate.scores,
        "popmax": candidate.popmax,
        "homozygotes": candidate.homozygotes,
        "clinvar_stars": candidate.clinvar_stars,
        "failed_filter": candidate.failed_filter,
        "in_trans": variant.inheritance.in_trans,
        "structural": candidate.structural,
        "calls": [
            {
                "sample": person.name,
                "genotype": wording.genotype(call),
                "depth": call.depth,
                "reads": call.reads,
                "quality": call.quality,
            }
            for person, call in zip(genome.family, candidate.calls, strict=False)
        ],
    }
