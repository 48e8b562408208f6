"""The library's routes: cases, verdicts and reanalysis."""

from __future__ import annotations

from typing import Any

import orjson
from flask import Blueprint, Response

from avp.library.case_folder import SavedCase
from avp.library.index import listing
from avp.notes import load_note
from avp.reanalysis import as_reviewed
from avp.service.guards import json_response
from avp.service.saving import to_save
from avp.service.submission import query
from avp.service.verdicts import verdict_of
from avp.service.work import requested, service

routes = Blueprint("cases", __name__, url_prefix="/v1")


@routes.get("/cases")
def cases() -> Response:
    index, asked = service().library.index, query("cases")
    found, total = index.search(asked.pop("q", ""), **asked)
    return json_response({"cases": orjson.Fragment(found), "total": total})


@routes.post("/cases")
def record() -> Response:
    library = service().library
    with requested("recordCase") as work:
        saved, warnings = to_save(work)
        has_variants = saved.case.vcf or saved.case.sv
        saved = library.add(saved, as_reviewed(work.ranking(explain=0)) if has_variants else None)
    return json_response(_whole(saved) | {"warnings": warnings}, 201)


@routes.get("/cases/<name>")
def reopen(name: str) -> Response:
    return json_response(_whole(service().library.get(name)))


@routes.patch("/cases/<name>")
def correct(name: str) -> Response:
    with requested("correctCase", saved=name) as work:
        saved, warnings = to_save(work)
        saved = service().library.correct(name, saved, work.sent.get("revision") or saved.revision)
    return json_response(_whole(saved) | {"warnings": warnings})


@routes.delete("/cases/<name>")
def withdraw(name: str) -> Response:
    service().library.remove(name)
    service().reanalysis.settle(name)
    return Response(status=204)


@routes.post("/cases/<name>/verdicts")
def give_verdict(name: str) -> Response:
    with requested("giveVerdict", saved=name) as work:
        return json_response(_whole(service().library.add_verdict(verdict_of(work))), 201)


@routes.post("/cases/<name>/reviewed")
def mark_reviewed(name: str) -> Response:
    library = service().library
    library.mark_reviewed(name, as_reviewed(service().reanalyser.rank(library.get(name))))
    service().reanalysis.settle(name)
    return Response(status=204)


@routes.post("/reanalysis")
def start_reanalysis() -> Response:
    service().reanalysis.start(service().reanalyser)
    return json_response(service().reanalysis.state(), 202)


@routes.get("/reanalysis")
def reanalysis() -> Response:
    _ = service().library  # 404 without one
    return json_response(service().reanalysis.state())


def _whole(saved: SavedCase) -> dict[str, Any]:
    case = saved.case
    fields = [*(("vcf", path) for path in case.vcf), ("sv", case.sv), ("ped", case.ped)]
    given = ("corrections", "hpo", "excluded_hpo", "proband", "sex", "build", "genes", "disease", "subtype")
    return listing(saved, service().knowledge) | {
        "given": {
            "notes": load_note(case.notes) if case.notes else case.note_text,
            **{name: getattr(case, name) for name in given},
            "gene": ",".join(filter(None, (case.gene, case.second_gene))),
            "causal_variants": case.variants,
        },
        "files": [{"id": path.name, "field": field, "name": saved.file_names[path]} for field, path in fields if path],
        "verdicts": saved.verdicts,
    }
