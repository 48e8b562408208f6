from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from avp.cli import options
from avp.files import check_writable
from avp.records.errors import InputError

LEARNERS = ("forest", "logistic", "bayes", "svm", "boosting", "ranking")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cases", type=Path, nargs="*", metavar="CASES.tsv", help="solved cases, or a server's library")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL_DIR")
    parser.add_argument("--overwrite", action="store_true", help="replace the model in that folder")
    base = parser.add_mutually_exclusive_group()
    base.add_argument("--model", type=Path, metavar="DIR", help="the model to add to; default: the shipped one")
    base.add_argument("--from-scratch", action="store_true", help="learn from the given cases alone")
    parser.add_argument("--learner", choices=LEARNERS, help="default: the base model's, or a forest")
    parser.add_argument("--search", action="store_true", help="search for hyperparameters instead of reusing them")
    parser.add_argument(
        "--findings", type=Path, metavar="CASES.tsv", help="learn genes' findings from these cases, which need no VCF"
    )
    options.add_call_filters(parser)
    options.add_extractor(parser)
    options.add_jobs(parser)


def run(args: argparse.Namespace) -> None:
    from avp.ranking.model import Model, check_model_folder

    check_model_folder(args.output, args.overwrite)
    check_writable(args.output)
    from avp.training.solved import read_solved
    from avp.training.train import Training, train

    if not args.cases and not (args.learner or args.search or args.findings):
        raise InputError("nothing to learn. Give a table of solved cases, or another --learner.")
    base = None if args.from_scratch else Model(args.model)
    learner = args.learner or (base.card["learner"] if base else "forest")
    if learner not in LEARNERS:
        raise InputError(f"the base model's learner {learner!r} is not one of {', '.join(LEARNERS)}. Give --learner.")
    how = Training(base, learner, args.search, args.extractor, args.jobs, args.scheduler)
    cases, findings = read_solved(args.cases), read_solved([args.findings] if args.findings else [])
    card = train(options.with_call_filters(cases, args), args.output, how, findings)
    options.warn(card["problems"])
    print(_summary(card, args.output))


def _summary(card: dict[str, Any], folder: Path) -> str:
    def shares(figures: dict[str, float]) -> str:
        return ", ".join(f"top {k} {figures[f'top{k}']}%" for k in (1, 5, 10, 20))

    cases = card["cases"]
    lines = [f"Wrote {folder}: {card['learner']}, from {cases['all']:,} cases, {cases['added']:,} of them yours."]
    if comparison := card["comparison"]:
        lines += [f"Your cases, {which} model: {shares(comparison[which])}." for which in ("old", "new")]
        advice = f"Use the new model, with --model {folder}" if comparison["use"] == "new" else "Keep the old model"
        lines.append(advice + ("." if comparison["clear"] else ", though the difference is within chance."))
    else:  # a base model keeps only some of each case's other variants
        among = " and ranked among its stored variants only" if card["base"] else ""
        lines.append(f"All cases, each held out with its gene{among}: {shares(card['held_out']['all'])}.")
    return "\n".join(lines)
