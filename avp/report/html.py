"""The HTML views. The printable report and the web page draw on the same templates, in api/templates."""

from __future__ import annotations

import datetime
import functools
import itertools
import re
from collections.abc import Collection, Iterator, Mapping
from importlib import resources
from typing import Any
from urllib.parse import quote

import jinja2

from avp.records.annotations import FIELD_NAMES
from avp.records.genome import FIELDS, Candidate
from avp.records.phenotype import Finding, Phenotype
from avp.records.ranking import NOTICE, Account, GeneRanking, RankedVariant, Ranking
from avp.records.review import CANDIDATE, CAUSAL
from avp.report import document, summary, wording
from avp.report.changes import Reanalysis
from avp.report.chosen import disclosing, only_chosen
from avp.report.entries import entries, without_secondary_findings

ROWS = 20
ASSETS = resources.files("avp.assets.api")


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (ASSETS / "templates" / name).read_text("utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # to fold constants takes longer than to render a report
    )
    environment.globals.update(
        wording=wording,
        summary=summary,
        entries=entries,
        NOTICE=NOTICE,
        FIELDS=FIELDS,
        warnings=document.warnings,
        variant_links=variant_links,
        disease_link=disease_link,
        passages=passages,
        distinct=distinct,
        today=datetime.date.today,
        stylesheet=lambda: (ASSETS / "static" / "report.css").read_text("utf-8"),
    )
    environment.filters["field_name"] = FIELD_NAMES.get
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def view(name: str, *values: Any, **options: Any) -> str:
    """One macro of views.html: a part of the page, or the body of a report."""
    return getattr(_environment().get_template("views.html").module, name)(*values, **options)


def ranking_view(
    ranking: Ranking, top: int | None, secondary_findings: bool, reanalysis: Reanalysis | None, history: bool = False
) -> str:
    """`history` is for the page. It shows other cases' verdicts in full, which a patient's report must not."""
    if not secondary_findings:
        ranking, reanalysis = without_secondary_findings(ranking, reanalysis)
    every = entries(ranking.variants)
    leading = every[: top or ROWS]
    notable = [entry for entry in every[len(leading) :] if any(_is_notable(row, reanalysis) for row in entry.rows)]
    return view("ranking", ranking, leading, notable, secondary_findings, reanalysis, history)


def _chosen_view(ranking: Ranking, chosen: Collection[str], secondary_findings: bool) -> str:
    if not secondary_findings:  # so that the ranks are those on the page
        ranking, _ = without_secondary_findings(disclosing(ranking, chosen), None)
    ranking = only_chosen(ranking, chosen)
    return view("chosen", ranking, entries(ranking.variants))


def _is_notable(variant: RankedVariant, reanalysis: Reanalysis | None) -> bool:
    """Worth showing whatever its rank: what the model can't weigh, what was asked for, and new evidence."""
    event = variant.candidate.structural
    if variant.secondary or (
        event and (event.expanded or (event.kind in ("INV", "BND", "INS") and variant.disease_id))
    ):
        return True
    if any(v.stands and (v.own or v.verdict in (CAUSAL, CANDIDATE)) for v in variant.candidate.verdicts):
        return True
    return reanalysis is not None and reanalysis.to_review(variant)


def ranking_report(
    ranking: Ranking,
    top: int | None,
    secondary_findings: bool,
    reanalysis: Reanalysis | None,
    chosen: Collection[str] = (),
) -> str:
    if chosen:
        body = _chosen_view(ranking, chosen, secondary_findings)
        return _variants_report(f"Chosen variants: {ranking.case}", body, ranking)
    body = ranking_view(ranking, top, secondary_findings, reanalysis)
    return _variants_report(f"Variant ranking: {ranking.case}", body, ranking)


def account_report(account: Account) -> str:
    ranking = account.ranking
    body = view("account", account) + view("filters", ranking.genome)
    return _variants_report(f"{account.query} in {ranking.case}", body, ranking)


def _variants_report(title: str, body: str, ranking: Ranking) -> str:
    proband = ranking.genome.family[0]
    patient = f"Case {ranking.case} · Proband {proband.name}" + (f", {proband.sex}" if proband.sex else "")
    return _report(title, body, ranking.phenotype, ranking.versions, patient)


def genes_report(ranking: GeneRanking, top: int | None) -> str:
    body = view("genes", ranking, ranking.genes[: top or ROWS])
    return _report(f"Gene ranking: {ranking.case}", body, ranking.phenotype, ranking.versions, f"Case {ranking.case}")


def diseases_report(result: Any, phenotype: Phenotype, versions: Mapping[str, str], case: str) -> str:
    return _report(f"Closest known diseases: {case}", view("diseases", result), phenotype, versions, f"Case {case}")


def _report(title: str, body: str, phenotype: Phenotype, versions: Mapping[str, str], patient: str = "") -> str:
    return render("report.html", title=title, body=body, phenotype=phenotype, versions=versions, patient=patient)


def distinct(findings: list[Finding]) -> list[Finding]:
    return list({(finding.hpo_id, finding.status, finding.relative): finding for finding in findings}.values())


def passages(phenotype: Phenotype) -> Iterator[tuple[str, list[Finding]]]:
    """The note, cut wherever a finding starts or ends: each piece with the findings that cover it."""
    starting: dict[int, list[Finding]] = {}
    for finding in phenotype.findings:
        if finding.start is not None and finding.end is not None:
            starting.setdefault(finding.start, []).append(finding)
            starting.setdefault(finding.end, [])
    covering: list[Finding] = []
    for start, end in itertools.pairwise(sorted({0, len(phenotype.note), *starting})):
        covering = [finding for finding in covering + starting.get(start, []) if (finding.end or 0) > start]
        yield phenotype.note[start:end], covering


def variant_links(candidate: Candidate, build: str) -> dict[str, str]:
    gene = quote(candidate.gene, safe="")
    newer = build == "GRCh38"
    dataset = "gnomad_r4" if newer or candidate.chrom == "M" else "gnomad_r2_1"
    if candidate.structural:
        gnomad = f"region/{quote(candidate.chrom, safe='')}-{candidate.pos}-{candidate.structural.end}"
        dataset = "gnomad_sv_r4" if newer else "gnomad_sv_r2_1"
        clinvar = f"{candidate.gene}[gene]"
    else:
        gnomad = f"variant/{quote(candidate.key, safe='')}"
        chrom = "MT" if candidate.chrom == "M" else candidate.chrom
        span = f"{candidate.pos}:{candidate.pos + len(candidate.ref)}" if len(candidate.ref) > 1 else candidate.pos
        clinvar = f"{chrom}[chr] AND {span}[{'chrpos38' if newer else 'chrpos37'}]"
    return {
        "gnomAD": f"https://gnomad.broadinstitute.org/{gnomad}?dataset={dataset}",
        "ClinVar": f"https://www.ncbi.nlm.nih.gov/clinvar/?term={quote(clinvar, safe='')}",
        "OMIM": f"https://omim.org/search?search={gene}",
    }


def disease_link(disease_id: str) -> str:
    if match := re.fullmatch(r"OMIM:(\d+)", disease_id):
        return f"https://omim.org/entry/{match[1]}"
    if match := re.fullmatch(r"ORPHA:(\d+)", disease_id):
        return f"https://www.orpha.net/en/disease/detail/{match[1]}"
    return f"https://hpo.jax.org/browse/disease/{quote(disease_id, safe=':')}"
