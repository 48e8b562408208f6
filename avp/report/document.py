"""Results as JSON: what `-o x.json` writes and the API returns. api/openapi.yaml describes each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import orjson

from avp import __version__
from avp.records.errors import InputError
from avp.records.genome import FIELDS, Genome
from avp.records.phenotype import Phenotype
from avp.records.ranking import NOTICE, Account, GeneRanking, RankedVariant, Ranking
from avp.report import summary, table, wording
from avp.report.entries import likely_answers

if TYPE_CHECKING:
    from avp.report.changes import Reanalysis

Document = dict[str, Any]
FORMAT_VERSION = 1
NOT_UTF8 = "JSON can't hold an input's name, which is not UTF-8. Rename the file."


def encode(document: object) -> bytes:
    try:
        return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)
    except orjson.JSONEncodeError as error:
        if "surrogates" not in str(error):
            raise
        raise InputError(NOT_UTF8) from None


def text(document: object) -> str:
    return encode(document).decode()


def ranking(result: Ranking) -> Document:
    return orjson.loads(b"".join(ranking_json(result)))


def ranking_json(result: Ranking, top: int | None = None, reanalysis: Reanalysis | None = None) -> Iterator[bytes]:
    """In parts, so that a genome's is never in memory whole."""
    document = _header("ranking", result) | reading(result.genome) | {"convincing": bool(result.convincing)}
    document["likely_answers"] = [entry.best.rank for entry in likely_answers(result)]
    document["observations"] = result.observations
    if reanalysis:
        document["reanalysis"] = {"causes": reanalysis.causes, "gone": reanalysis.gone}
    yield encode(document | {"variants": []}).removesuffix(end := b"]}\n")
    for number, some in enumerate(table.in_parts(result.variants[:top])):
        yield b"," * bool(number)
        yield _variants(some, result.genome, reanalysis)[1:-1]
    yield end


def genes(result: GeneRanking, top: int | None = None) -> Document:
    from avp.report.json_rows import genes_json

    return _header("genes", result) | {"genes": orjson.Fragment(genes_json(result.genes[:top]))}


def account(result: Account) -> Document:
    genome = result.ranking.genome
    return {
        **_header("account", result.ranking),
        **reading(genome),
        "query": result.query,
        "outcome": summary.outcome(result),
        "observations": result.ranking.observations,
        "variants": orjson.Fragment(_variants(result.ranked, genome)),
        "removed": result.removed,
    }


def _variants(shown: Sequence[RankedVariant], genome: Genome, reanalysis: Reanalysis | None = None) -> bytes:
    from avp.report.json_rows import variants_json

    return variants_json(shown, genome, reanalysis)


def phenotype(patient: Phenotype) -> Document:
    return {
        "findings": patient.findings,
        "diagnoses": patient.diagnoses,
        "corrections": patient.corrections,
        "note": patient.note,
        "warnings": patient.warnings,
    }


def warnings(result: Ranking | GeneRanking) -> list[str]:
    of_genome = result.genome.warnings if isinstance(result, Ranking) else []
    return list(dict.fromkeys([*result.warnings, *of_genome, *result.phenotype.warnings]))


def _header(kind: str, result: Ranking | GeneRanking) -> Document:
    return {
        "format": f"avp {kind}",
        "format_version": FORMAT_VERSION,
        "case": result.case,
        "versions": result.versions,
        "notice": f"{NOTICE} {wording.PROVISIONAL} {wording.hpo_credit(result.versions)}",
        "warnings": warnings(result),
        "findings": result.phenotype.findings,
        "diagnoses": result.phenotype.diagnoses,
        "corrections": result.phenotype.corrections,
    }


def versions(knowledge: str) -> dict[str, str]:
    return {"avp": __version__, "knowledge": knowledge}


def knowledge_header(kind: str, knowledge: str) -> Document:
    """Of a result that rests on no model."""
    return {
        "format": f"avp {kind}",
        "format_version": FORMAT_VERSION,
        "versions": versions(knowledge),
        "notice": f"{NOTICE} {wording.hpo_credit(versions(knowledge))}",
    }


def reading(genome: Genome) -> Document:
    return {
        "build": genome.build,
        "dialect": genome.dialect,
        "family": genome.family,
        "panel": sorted(genome.panel),
        "fields": {
            "found": [name for name in FIELDS if name in genome.fields],
            "lacking": [name for name in FIELDS if name not in genome.fields],
        },
        "filters": {"records": genome.records, "candidates": len(genome.candidates), "removed": genome.removed},
    }
