"""Writing results. The ending of the path picks the format; with no path a terminal gets a table and a pipe TSV."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from avp.files import write_text
from avp.guard import guarded, is_stream, protect, protect_case
from avp.records.case import Case
from avp.records.errors import InputError
from avp.records.ranking import Account, GeneRanking, Ranking
from avp.report import document, table

if TYPE_CHECKING:
    from avp.report.changes import Reanalysis

ENDINGS = (".tsv", ".json", ".html", ".vcf", ".vcf.gz")
WITHOUT_VCF = ENDINGS[:3]


def check_output(path: Path | None, endings: Sequence[str] = ENDINGS) -> str:
    """The format that a path asks for. Call it before the work, so that a mistyped name costs nothing."""
    if path is None:
        return "terminal" if sys.stdout.isatty() else ".tsv"
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Name a file that ends in {', '.join(endings)}.")
    for ending in endings:
        if path.name.lower().endswith(ending):
            return ending
    if is_stream(path):
        return ".tsv"
    raise InputError(f"{path}: the ending picks the format. Use one of {', '.join(endings)}.")


def write_ranking(
    ranking: Ranking,
    path: Path | None,
    *,
    top: int | None = None,
    secondary_findings: bool = False,
    since: Path | None = None,
    source: Case | None = None,
    pheval: Path | None = None,
) -> None:
    """`since` is an earlier result. `source` gives a VCF output's records, PhEval's answer and the files to keep."""
    source = source or Case()
    with guarded([path, pheval]):
        protect_case(source)
        protect(since)
        reanalysis = _compared(ranking, since) if since else None
        _write_ranking(ranking, path, top, secondary_findings, reanalysis, source)
        if pheval:
            from avp.report.pheval import write_variant_results

            write_variant_results(ranking, pheval, source)


def _compared(ranking: Ranking, since: Path) -> Reanalysis:
    from avp.report.changes import compare, read_earlier

    return compare(ranking, read_earlier(since))


def structural_path(path: Path | None, source: Case) -> Path | None:
    """Beside a VCF output, the records of --sv also get a file of their own, for viewers that take them apart."""
    if path and source.sv and (name := re.sub(r"(?i)\.vcf(\.gz)?$", r".sv\g<0>", path.name)) != path.name:
        return path.with_name(name)
    return None


def _write_ranking(
    ranking: Ranking,
    path: Path | None,
    top: int | None,
    secondary_findings: bool,
    reanalysis: Reanalysis | None,
    source: Case,
) -> None:
    ending = check_output(path)
    if path and ending in (".vcf", ".vcf.gz"):
        from avp.report.vcf import write_vcf

        if beside := structural_path(path, source):
            write_vcf(ranking, Case(sv=source.sv), beside, top, reanalysis)
        write_vcf(ranking, source, path, top, reanalysis)
    elif ending == ".html":
        from avp.report.html import ranking_report

        _emit(ranking_report(ranking, top, secondary_findings, reanalysis), path)
    elif ending == ".json":
        _emit(map(bytes.decode, document.ranking_json(ranking, top, reanalysis)), path)
    elif ending == ".tsv":
        _emit(table.variants_tsv(ranking.variants[:top], reanalysis), path)
    else:
        from avp.report import terminal

        _emit(terminal.ranking(ranking, top, reanalysis), path)


def write_genes(
    ranking: GeneRanking,
    path: Path | None,
    *,
    top: int | None = None,
    source: Case | None = None,
    pheval: Path | None = None,
) -> None:
    source = source or Case()
    with guarded([path, pheval]):
        protect_case(source)
        _write_genes(ranking, path, top)
        if pheval:
            from avp.report.pheval import write_gene_results

            write_gene_results(ranking, pheval, source)


def _write_genes(ranking: GeneRanking, path: Path | None, top: int | None) -> None:
    ending = check_output(path, WITHOUT_VCF)
    if ending == ".html":
        from avp.report.html import genes_report

        _emit(genes_report(ranking, top), path)
    elif ending == ".json":
        _emit(document.text(document.genes(ranking, top)), path)
    elif ending == ".tsv":
        _emit(table.genes_tsv(ranking.genes[:top]), path)
    else:
        from avp.report import terminal

        _emit(terminal.genes(ranking, top), path)


def write_account(account: Account, path: Path | None) -> None:
    """An account is read, not parsed, so a pipe gets the same sentences as a terminal."""
    ending = check_output(path, WITHOUT_VCF) if path else "terminal"
    if ending == ".html":
        from avp.report.html import account_report

        _emit(account_report(account), path)
    elif ending == ".json":
        _emit(document.text(document.account(account)), path)
    elif ending == ".tsv":
        _emit(table.account_text(account), path)
    else:
        from avp.report import terminal

        _emit(terminal.account(account), path)


def _emit(text: str | Iterable[str], path: Path | None) -> None:
    if path:
        write_text(path, text)
    else:
        sys.stdout.writelines([text] if isinstance(text, str) else text)
