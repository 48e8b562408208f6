"""The ranking's columns, and TSV."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import orjson

from avp.files import FORMULA_SIGNS, table_text
from avp.records.ranking import Account, RankedGene, RankedVariant
from avp.report import wording

if TYPE_CHECKING:
    from avp.report.changes import Reanalysis

Columns = dict[str, list[Any]]
Ranked = TypeVar("Ranked", RankedVariant, RankedGene)

CHANGE_COLUMNS = ("change", "previous_rank", "change_reason")
ROWS_AT_ONCE = 500  # so few stay in the processor's cache from one column to the next
_DECIMALS = {"score", "frequency", "allele_fraction"}
NUMBERS = _DECIMALS | {"rank", "pos", "depth", "acmg_points", "end", "previous_rank"}
NUMBERS |= {"in_house_alleles", "in_house_homozygotes", "in_house_families"}
_SHORT_EXPONENT = re.compile(r"e-(?=\d\b)")


def variant_columns(variants: Sequence[RankedVariant], reanalysis: Reanalysis | None = None) -> Columns:
    """The score keeps every digit, so that writing it makes no ties."""
    candidates, acmg = [v.candidate for v in variants], [v.acmg for v in variants]
    calls, in_house = [c.calls[0] for c in candidates], [c.in_house for c in candidates]
    classes = [wording.classification(v) for v in variants]
    shared = list(map(id, acmg))  # there are few sets of criteria, and each is worded once
    distinct = dict(zip(shared, acmg, strict=True))
    criteria = {key: wording.criteria(tuple(each.criteria.items())) for key, each in distinct.items()}
    fractions = [call.fraction for call in calls]
    columns: Columns = {
        "rank": [v.rank for v in variants],
        "gene": [c.gene for c in candidates],
        "score": [float(v.score) for v in variants],
        "chrom": [c.chrom for c in candidates],
        "pos": [c.pos for c in candidates],
        "ref": [c.ref for c in candidates],
        "alt": [c.alt for c in candidates],
        "genotype": [wording.genotype(call) for call in calls],
        "consequence": [c.consequence for c in candidates],
        "inheritance": [v.inheritance.mode for v in variants],
        "acmg_class": [each.label for each in acmg],
        "acmg_criteria": [criteria[key] for key in shared],
        "disease": [v.disease_name for v in variants],
        "transcript": [c.transcript for c in candidates],
        "hgvs_c": [c.hgvs_c for c in candidates],
        "hgvs_p": [c.hgvs_p for c in candidates],
        "frequency": [c.frequency for c in candidates],
        "depth": [call.depth for call in calls],
        "allele_fraction": [None if share is None else (share * 1000.0 + 0.5) // 1.0 / 1000.0 for share in fractions],
        "clinvar": [c.clinvar for c in candidates],
        "partner": [v.partner.key if v.partner else "" for v in variants],
        "flags": ["; ".join(wording.flags(v)) if v.flags or v.secondary else "" for v in variants],
        "disease_id": [v.disease_id for v in variants],
        "acmg_points": [each.points for each in acmg],
        "end": [c.structural and c.structural.end for c in candidates],
        "classification": [label for label, _ in classes],
        "classification_source": [source for _, source in classes],
        "event": [c.structural.event if c.structural else "" for c in candidates],
        "runner_up": [v.runner_up[1] if v.runner_up else "" for v in variants],
        "runner_up_id": [v.runner_up[0] if v.runner_up else "" for v in variants],
        "in_house_alleles": [seen and seen.alleles for seen in in_house],
        "in_house_homozygotes": [seen and seen.homozygotes for seen in in_house],
        "in_house_families": [seen and seen.families for seen in in_house],
    }
    if reanalysis:
        changes = [reanalysis.of(variant) for variant in variants]
        columns |= {name: [change[place] for change in changes] for place, name in enumerate(CHANGE_COLUMNS)}
    return columns


def gene_columns(genes: Sequence[RankedGene]) -> Columns:
    return {
        "rank": [g.rank for g in genes],
        "gene": [g.gene for g in genes],
        "score": [float(g.score) for g in genes],
        "disease": [g.disease_name for g in genes],
        "disease_id": [g.disease_id for g in genes],
    }


def rows(columns: Columns) -> Iterator[tuple[Any, ...]]:
    return zip(*columns.values(), strict=True)


def in_parts(ranked: Sequence[Ranked]) -> Iterator[Sequence[Ranked]]:
    return (ranked[start : start + ROWS_AT_ONCE] for start in range(0, len(ranked), ROWS_AT_ONCE))


def variants_tsv(variants: Sequence[RankedVariant], reanalysis: Reanalysis | None = None) -> Iterator[str]:
    """In parts, so that a genome's is never in memory whole."""
    yield table_text(list(variant_columns([], reanalysis)), [])
    for some in in_parts(variants):
        yield _lines(variant_columns(some, reanalysis), signed="acmg_points")


def genes_tsv(genes: Sequence[RankedGene]) -> Iterator[str]:
    yield table_text(list(gene_columns([])), [])
    for some in in_parts(genes):
        yield _lines(gene_columns(some), signed="score")


def account_text(account: Account) -> str:
    columns = variant_columns(account.ranked)
    lines = [(*row, "", "") for row in rows(columns)]
    for removed in account.removed:
        cells = dict(zip(("chrom", "pos", "ref", "alt"), removed.variant.rsplit("-", 3), strict=False))
        cells["gene"] = removed.gene
        lines.append((*map(cells.get, columns), removed.filter, removed.detail))
    return table_text((*columns, "filter", "filter_detail"), lines)


def _lines(columns: Columns, signed: str) -> str:
    """The rows that `table_text` gives, without a look at each cell unless some cell needs escaping."""
    cells = [as_texts(name, values) for name, values in columns.items()]
    text = "\n".join(map("\t".join, zip(*cells, strict=True))) + "\n"
    letters = np.frombuffer(text.encode(errors="replace"), np.uint8)
    breaks = np.flatnonzero(letters <= ord("\r"))
    # The first cell is a rank. Of the others, only a negative number may start with a sign.
    initials = letters[1:].take(breaks[:-1]).tobytes()
    like_formulas = len(initials) - len(initials.translate(None, FORMULA_SIGNS.encode()))
    negatives = len([value for value in columns[signed] if value < 0])
    if len(breaks) == len(cells) * len(cells[0]) and like_formulas == negatives:
        return text
    return table_text(list(columns), rows(columns)).partition("\n")[2]


def as_texts(name: str, values: list[Any]) -> list[str]:
    """A column's values, not yet escaped."""
    if name in _DECIMALS:
        return decimals(values)
    return ["" if value is None else f"{value}" for value in values] if name in NUMBERS else values


def decimals(values: list[float | None]) -> list[str]:
    """As `str` spells each. orjson finds the digits ten times as fast, but has 1e-7 for 1e-07 and 0.00001 for 1e-05."""
    texts = _SHORT_EXPONENT.sub("e-0", orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY).decode())[1:-1]
    return [
        "" if value is None else text if 1e-4 <= value < 1e16 or 0.0 <= value < 1e-5 else str(value)
        for value, text in zip(values, texts.split(","), strict=False)
    ]
