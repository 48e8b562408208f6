"""An earlier result, read back for a reanalysis."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson

from avp.files import read_table, read_text
from avp.records.errors import InputError
from avp.records.ranking import Ranking
from avp.report.document import FORMAT_VERSION
from avp.report.wording import SECONDARY

IDENTITY = ("gene", "chrom", "pos", "ref", "alt")
# Shares of the candidates that two results have in common. Siblings have about half of theirs.
FEW, MANY = 3, 50
SAME_PERSON_AMONG_FEW, SAME_PERSON, SAME_PERSON_RENAMED = 0.4, 2 / 3, 0.9


@dataclass
class Earlier:
    """A TSV has the variants alone; a JSON also says what they were ranked with."""

    path: Path
    variants: list[dict[str, Any]]
    findings: dict[str, str] | None = None  # the present ones: id -> label
    versions: dict[str, str] = field(default_factory=dict)
    proband: str = ""
    build: str = ""
    cut: bool | None = None  # whether it lacks some of its candidates; a TSV doesn't say


def read_earlier(path: Path) -> Earlier:
    """A ranking's JSON or TSV."""
    text = read_text(path)
    try:
        if not text.lstrip().startswith(("{", "[")):
            rows = [_checked(row) for _, row in read_table(path, ("rank", "score", *IDENTITY))]
            if not text.endswith("\n") and text.rpartition("\n")[2].count("\t") < text.partition("\n")[0].count("\t"):
                raise ValueError
            return Earlier(path, rows, cut=max((row["rank"] for row in rows), default=0) > len(rows) or None)
        result = orjson.loads(text)
        if result["format"] != "avp ranking":
            raise KeyError
        if result["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path}: written by a newer avp (format {result['format_version']}). Upgrade avp.")
        return Earlier(
            path,
            [_checked(row) for row in result["variants"]],
            {f["hpo_id"]: f["label"] for f in result["findings"] if f["status"] == "present"},
            dict(result["versions"]),
            result["family"][0]["name"],
            result["build"],
            len(result["variants"]) < result["filters"]["candidates"],
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{path}: not a whole variant ranking. Give --since a .json or .tsv of `avp rank`.") from None


def _checked(row: dict[str, Any]) -> dict[str, Any]:
    effects = {group: float(effect) for group, effect in row.get("explanation", {}).get("effects", {}).items()}
    if not 0 < int(row["rank"]) < 10**9:
        raise ValueError
    identity = {name: str(row[name]) for name in IDENTITY} | {"pos": str(int(row["pos"]))}
    secondary = row.get("secondary") is True or SECONDARY in str(row.get("flags"))
    numbers = {"rank": int(row["rank"]), "score": float(row["score"]), "effects": effects}
    return row | identity | numbers | {"secondary": secondary}


def check_same_patient(ranking: Ranking, earlier: Earlier) -> None:
    """By the variants, since many samples are named SAMPLE and one person's may be named anew."""
    genome, remedy = ranking.genome, "Give --since an earlier result of this patient"
    if earlier.build and earlier.build != genome.build:
        raise InputError(f"{earlier.path}: is on {earlier.build}, not {genome.build}. {remedy}, on the same build.")
    in_scope = (old for old in earlier.variants if not genome.panel or old["gene"].upper() in genome.panel)
    before = {"-".join(old[name] for name in IDENTITY[1:]) for old in in_scope}
    now = {variant.candidate.key for variant in ranking.variants}
    shared, possible = len(before & now), min(len(before), len(now))
    proband = genome.family[0].name
    if earlier.proband not in ("", proband) and (possible < MANY or shared < SAME_PERSON_RENAMED * possible):
        raise InputError(
            f"{earlier.path}: is the result of another patient, {earlier.proband}, not {proband}. {remedy}."
        )
    if possible >= FEW and shared < (SAME_PERSON if possible >= MANY else SAME_PERSON_AMONG_FEW) * possible:
        raise InputError(
            f"{earlier.path}: only {shared:,} of {possible:,} variants are the same as {proband}'s, so it is the "
            f"result of another patient, or on another build. {remedy}."
        )
