from __future__ import annotations

import argparse
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from avp.cli import options
from avp.cli.ahead import done_ahead
from avp.guard import check_replaceable, is_stream
from avp.records.case import Case
from avp.records.phenotype import Phenotype


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("vcf", nargs="+", type=Path, metavar="VCF", help="an annotated VCF, or one for each person")
    options.add_phenotype(parser)
    options.add_family(parser)
    options.add_variant_sources(parser)
    options.add_library(parser)
    options.add_model(parser)
    options.add_output(parser, "write .tsv, .json, .html, .vcf or .vcf.gz")
    options.add_reporting(parser)


def run(args: argparse.Namespace) -> None:
    case = options.case_from(args)
    with _note_read_ahead(case, args.extractor) as phenotype:
        import avp.genome.reader  # noqa: F401
        from avp import report
        from avp.ranking.onnx_learner import import_runtime

        ending = report.check_output(args.output)
        if beside := report.structural_path(args.output, case):
            check_replaceable(beside)
        prioritizer = options.prioritizer(args)
        import_runtime()  # this and the reader are loaded now, rather than after a wait for the note
        ranking = prioritizer.rank(case, options.explained(ending, args.top), phenotype())
    options.name_after_proband(ranking, args)
    options.warn(report.document.warnings(ranking))
    report.write_ranking(ranking, args.output, source=case, **options.reporting(args))
    args.kept = prioritizer, ranking  # to the process's end, which frees them all at once


def _note_read_ahead(case: Case, extractor: str) -> AbstractContextManager[Callable[[], Phenotype | None]]:
    """The note reader takes as long to start as all the rest. A stream is left alone, as it can be read only once."""

    def read() -> Phenotype:
        from avp.knowledge import load_knowledge
        from avp.match.profile import patient_phenotype

        return patient_phenotype(case, load_knowledge(), extractor)

    if not case.notes or any(map(is_stream, filter(None, (case.notes, case.phenopacket)))):
        return nullcontext(lambda: None)
    return done_ahead(read)
