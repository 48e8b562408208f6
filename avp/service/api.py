"""The routes under /v1 that need no library. api/openapi.yaml describes them."""

from __future__ import annotations

from flask import Blueprint, Response, send_file

from avp.records.errors import InputError
from avp.report import document, html, table
from avp.report.chosen import only_chosen
from avp.report.diseases import diseases_text
from avp.report.vcf import write_vcf
from avp.service.guards import json_response
from avp.service.settings import RECENT_MINUTES
from avp.service.submission import query
from avp.service.work import requested, service

routes = Blueprint("api", __name__, url_prefix="/v1")

MEDIA_TYPES = {"tsv": "text/tab-separated-values", "html": "text/html"}


def _download(text: str, name: str, ending: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename={name}.{ending}"}
    return Response(text, mimetype=MEDIA_TYPES[ending], headers=headers)


@routes.get("/health")
def health() -> Response:
    return json_response({"status": "ok"})


@routes.get("/openapi.yaml")
def openapi() -> Response:
    return Response((html.ASSETS / "openapi.yaml").read_bytes(), content_type="application/yaml")


@routes.get("/model")
def model() -> Response:
    prioritizer = service().prioritizer
    return json_response({"versions": prioritizer.versions, "card": prioritizer.card})


@routes.post("/rank")
def rank() -> Response:
    with requested("rank") as work:
        wanted, top, secondary_findings = map(work.sent.get, ("format", "top", "secondary_findings"))
        if wanted == "vcf" and ("genome" in work.sent or not (work.case.vcf or work.case.sv)):
            raise InputError("format: a VCF can only be written from an uploaded VCF or a saved case.")
        ranking = work.ranking(work.sent.get("explain"))
        reanalysis = work.changes(ranking)
        if wanted == "html":
            report = html.ranking_report(ranking, top, secondary_findings, reanalysis, work.chosen)
            return _download(report, "ranking", wanted)
        if work.chosen:
            ranking = only_chosen(ranking, work.chosen)
        if wanted == "json":
            parts = document.ranking_json(ranking, top, reanalysis)
            answer = Response(b"".join(parts), content_type="application/json")
            answer.call_on_close([work, ranking].clear)  # to free them takes a while, which the client needn't wait for
            return answer
        if wanted == "tsv":
            return _download("".join(table.variants_tsv(ranking.variants[:top], reanalysis)), "ranking", wanted)
        write_vcf(ranking, work.case, path := work.sent.uploads.folder / "ranked.vcf", top, reanalysis)
        # An open file outlives its name, so the folder can go while the answer is still being sent.
        return send_file(path.open("rb"), "text/plain", as_attachment=True, download_name="ranking.vcf")


@routes.post("/genomes")
def keep_genome() -> Response:
    with requested("holdGenome") as work:
        genome = work.genome
        handle = service().recent.keep(work.name, genome)
    kept = {"genome": handle, "minutes": RECENT_MINUTES, "warnings": genome.warnings}
    return json_response(kept | document.reading(genome), 201)


@routes.delete("/genomes/<handle>")
def forget_genome(handle: str) -> Response:
    service().recent.forget(handle)
    return Response(status=204)


@routes.post("/why")
def why() -> Response:
    with requested("why") as work:
        return json_response(document.account(work.account()))


@routes.post("/phenotypes")
def phenotypes() -> Response:
    with requested("phenotypes") as work:
        return json_response(document.phenotype(work.phenotype))


@routes.post("/genes")
def genes() -> Response:
    with requested("genes") as work:
        ranking, wanted, top = work.genes(work.sent.get("explain")), work.sent.get("format"), work.sent.get("top")
    if wanted == "json":
        return json_response(document.genes(ranking, top))
    text = html.genes_report(ranking, top) if wanted == "html" else "".join(table.genes_tsv(ranking.genes[:top]))
    return _download(text, "genes", wanted)


@routes.post("/diseases")
def diseases() -> Response:
    with requested("diseases") as work:
        wanted = work.sent.get("format")
        text = diseases_text(work.diseases(), work.phenotype, service().knowledge.version, f".{wanted}", work.case.name)
    return Response(text, content_type="application/json") if wanted == "json" else _download(text, "diseases", wanted)


@routes.get("/terms")
def terms() -> Response:
    asked = query("terms")
    return json_response({"terms": service().terms.search(asked["q"], asked.get("top", 10))})
