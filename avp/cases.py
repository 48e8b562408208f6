"""CASES.tsv, and the values that people type for a case."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from avp.files import read_table, split_list
from avp.guard import protect
from avp.panels import Panel, read_panel
from avp.records.case import NOVELTY, Build, Case, Sex
from avp.records.errors import InputError, OutputError

SEXES: dict[str, Sex | None] = {
    **dict.fromkeys(("male", "m", "1", "xy"), "male"),
    **dict.fromkeys(("female", "f", "2", "xx"), "female"),
    **dict.fromkeys(("", "0", "u", "unknown", "unknown_sex", "other", "other_sex")),
}
BUILDS: dict[str, Build | None] = {
    **dict.fromkeys(("grch37", "hg19", "b37", "37"), "GRCh37"),
    **dict.fromkeys(("grch38", "hg38", "b38", "38"), "GRCh38"),
    "": None,
}
PATH_COLUMNS = ("ped", "sv", "notes", "phenopacket", "field_map", "frequencies", "clinvar")
TEXT_COLUMNS = ("proband", "subtype")
REFERENCE_COLUMNS = ("genes", "field_map", "frequencies", "clinvar")  # their files are of no patient
LIST_COLUMNS = ("vcf", "genes", "gene", "hpo", "excluded_hpo", "variants")
COLUMNS = ("case", "sex", "build", "disease", "pmid", "novelty", *PATH_COLUMNS, *TEXT_COLUMNS, *LIST_COLUMNS)


class BadCase(NamedTuple):
    name: str
    problem: str


def read_cases(path: Path | str) -> list[Case]:
    rows = scan_cases(Path(path))
    if problems := [row.problem for row in rows if isinstance(row, BadCase)]:
        raise InputError("\n".join(problems[:10]) + (f"\n...and {len(problems) - 10} more" if problems[10:] else ""))
    return [row for row in rows if isinstance(row, Case)]


def scan_cases(path: Path) -> list[Case | BadCase]:
    """Each row's case, or what is wrong with the row."""
    rows: list[Case | BadCase] = []
    lines: dict[str, int] = {}
    shared_panel = functools.cache(read_panel)  # many cases share one
    for line, row in read_table(path, ["case"]):
        if not rows:
            _check_columns(path, list(row))
        name = row["case"]
        if (first := lines.setdefault(name.casefold(), line)) != line and name:
            raise InputError(f"{path}, lines {first} and {line}: two cases are named {name!r}. Rename one.")
        try:
            rows.append(case_from_row(row, path.parent, shared_panel))
        except OutputError:
            raise
        except InputError as error:
            rows.append(BadCase(name or f"line {line}", f"{path}, line {line}: {error}"))
    if not rows:
        raise InputError(f"{path}: no case below the header.")
    return rows


def _check_columns(path: Path, columns: list[str]) -> None:
    """Other columns may follow, but one that is nearly ours would lose its data unseen."""
    import difflib

    missing = [name for name in COLUMNS if name not in columns]
    for column in set(columns).difference(COLUMNS):
        stem = re.sub(r"_(files?|paths?|ids?|terms?)$", "", column)
        if meant := difflib.get_close_matches(stem, missing, 1, 0.85):
            raise InputError(
                f"{path}: the column {column!r} is not read. Name it {meant[0]!r}, or something unlike it."
            )


def case_from_row(row: dict[str, str], folder: Path, panel_in: Callable[[Path], Panel] = read_panel) -> Case:
    _protect_listed(row, folder)  # first, as a refused row's files are inputs too
    name = parse_case_name(row["case"])
    if (novelty := row.get("novelty", "").lower()) and novelty not in NOVELTY:
        raise InputError(f"the novelty {novelty!r} is not one of: {'; '.join(NOVELTY)}.")
    if len(answers := tuple(dict.fromkeys(split_list(row.get("gene", ""))))) > 2:
        raise InputError(f"`gene` names {len(answers)} genes. Give the causal one, or two for two diagnoses.")
    genes = row.get("genes", "")
    in_file = genes.lower().endswith((".txt", ".tsv", ".csv", ".json", ".bed", ".gz")) or "/" in genes or "\\" in genes
    panel = panel_in(_path(folder, genes)) if in_file else Panel(split_list(genes))
    given: dict[str, Any] = {column: _path(folder, row[column]) for column in PATH_COLUMNS if row.get(column)}
    given |= {column: row[column] for column in TEXT_COLUMNS if row.get(column)}
    given |= dict(zip(("gene", "second_gene"), answers, strict=False))
    return Case(
        name=name,
        vcf=_paths(folder, row.get("vcf", "")),
        sex=parse_sex(row.get("sex", "")),
        build=parse_build(row.get("build", "")),
        genes=panel.genes,
        panel_notes=panel.notes,
        hpo=parse_hpo_ids(row.get("hpo", "")),
        excluded_hpo=parse_hpo_ids(row.get("excluded_hpo", "")),
        variants=tuple(map(parse_variant, split_list(row.get("variants", "")))),
        disease=row.get("disease", "").upper() or None,
        pmid=_paper(row.get("pmid", "")),
        novelty=novelty or None,
        **given,
    )


def _protect_listed(row: dict[str, str], folder: Path) -> None:
    protect(*_paths(folder, row.get("vcf", "")))
    for column in (*PATH_COLUMNS, "genes"):
        if row.get(column):
            protect(_path(folder, row[column]), private=column not in REFERENCE_COLUMNS)


def _paths(folder: Path, text: str) -> tuple[Path, ...]:
    return tuple(_path(folder, item.strip()) for item in re.split("[,;]", text) if item.strip())


def _path(folder: Path, text: str) -> Path:
    if "\0" in text:
        raise InputError(f"{text!r} is not a path.")
    return folder / os.path.expanduser(text.replace("\\", "/"))


def _paper(text: str) -> str | None:
    """A PubMed id however a spreadsheet shows it, or any other name for the paper. Misread, it would not be hidden."""
    if re.fullmatch(r"(?i)\d[.,]\d+E\+?\d+", text):
        raise InputError(f"the pmid {text!r} was rounded by a spreadsheet. Write it as PMID:12345678.")
    number = re.fullmatch(r"(?i)(?:pmid)?[:_\s]*(\d+|\d{1,2}(?:[,.\s']\d{3}){2}|\d{1,3}[,.\s']\d{3})(?:[.,]00?)?", text)
    return "PMID:" + re.sub(r"\D", "", number[1]) if number else text or None


def parse_case_name(name: str) -> str:
    if (
        not name
        or name.startswith(".")
        or re.search(r"[/\\\x00-\x1f]", name)
        or len(name.encode(errors="replace")) > 200
    ):
        raise InputError(f"{name!r} can't be a case's name, which also names its files. Use letters and digits.")
    return name


def parse_sex(text: str) -> Sex | None:
    if (word := text.strip().lower().removesuffix(".0")) not in SEXES:
        raise InputError(f"the sex {text!r} is not male or female. Give one of them, or none.")
    return SEXES[word]


def parse_build(text: str) -> Build | None:
    if (word := text.strip().lower().partition(".")[0]) not in BUILDS:
        raise InputError(f"the build {text!r} is not GRCh37 or GRCh38. Give one of them, or none.")
    return BUILDS[word]


def parse_hpo_ids(text: str) -> tuple[str, ...]:
    ids = []
    for item in split_list(re.sub(r"(?<=:) +", "", text)):
        if not (match := re.fullmatch(r"(?i)HPO?[:_]?([0-9]{7})", item)):
            raise InputError(f"{item[:60]!r} is not an HPO id like HP:0001250. Give ids, or put words in a note.")
        ids.append(f"HP:{match[1]}")
    return tuple(dict.fromkeys(ids))


def parse_variant(text: str) -> str:
    """The variant as Candidate.key spells it."""
    if not (match := re.fullmatch(r"(?i)(?:chr)?([\w.]+?)[-:]([0-9]{1,10})[-:]?([ACGTN]+)[-:>/](\S+)", text.strip())):
        raise InputError(f"{text[:60]!r} is not a variant like 10-121496701-T-G (chrom-pos-ref-alt).")
    chrom, pos, ref, alt = (part.upper() for part in match.groups())
    return f"{'M' if chrom == 'MT' else chrom}-{int(pos)}-{ref}-{alt}"
