"""A VCF's header and records, as values."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

COLUMNS = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO"]
LAST_POSITION = 2**31 - 1
NO_ALLELE = frozenset({".", "*", "<*>", "<NON_REF>", "<X>"})  # "*" is a deletion that has a record of its own
PASSING = frozenset({"PASS", "pass", ".", ""})
STRUCTURAL_BASES = 50
REPEAT_KEYS = frozenset({"REPID", "TRID", "STR_STATUS", "RUS_REF", "RUL_REF", "REF_MOTIF"})
MOST_ALLELES = 1000
ILLEGIBLE = "\N{REPLACEMENT CHARACTER}"
_ATTRIBUTE = re.compile(r'[<,]\s*(\w+)=("(?:[^"\\]|\\.)*+"|[^,>]*+)')
_CONTROL = re.compile("[\x00-\x08]")
_SYMBOLIC = re.compile(r"[<\[\].]")


class Definition(NamedTuple):
    number: str = "."
    description: str = ""
    type: str = "String"


@dataclass
class Header:
    lines: list[str]  # those that start with ##
    samples: list[str]
    info: dict[str, Definition]
    columns: int


class Record(NamedTuple):
    chrom: str
    pos: int
    id: str
    ref: str
    alts: list[str]
    quality: float | None
    failed_filter: str
    info: dict[str, str]  # a flag's value is ""
    format: str
    samples: list[str]


def lines_of(block: bytes) -> list[str]:
    """The records of a block, less blank lines and comments. A second header is left in, to be refused."""
    lines = block.decode(errors="replace").split("\n")
    return [line for line in lines if line and not line.isspace() and (line[0] != "#" or line.startswith("#CHROM"))]


def legible(text: str) -> str:
    """Control characters would be taken for the ends of fields, so they are treated as bytes that aren't UTF-8 are."""
    return _CONTROL.sub(ILLEGIBLE, text)


def attributes(line: str) -> dict[str, str]:
    """The keys and values of a header line such as ##INFO=<ID=AF,Number=A>."""
    return {key: value.strip('"') for key, value in _ATTRIBUTE.findall(line)}


def positions(texts: list[str]) -> list[int] | None:
    """None unless every text is a position."""
    digits = "".join(texts) or "0"
    if not (digits.isascii() and digits.isdigit() and all(texts) and max(map(len, texts), default=0) < 11):
        return None
    numbers = list(map(int, texts))
    return numbers if max(numbers, default=0) <= LAST_POSITION else None


def alternates(text: str) -> list[str]:
    return [alt.upper() if alt.isalpha() else alt or "." for alt in text.split(",")]


def call_quality(text: str) -> float | None:
    try:
        quality = -1 if text == "." else float(text)
    except ValueError:
        return None
    return quality if 0 <= quality < 1e30 else None


def failed_filter(text: str) -> str:
    return "" if text in PASSING else text


def is_symbolic(alt: str) -> bool:
    return not alt.isalpha() and alt not in NO_ALLELE and bool(_SYMBOLIC.search(alt))


def is_structural(record: Record) -> bool:
    if any(map(is_symbolic, record.alts)):
        return True
    info = record.info
    if "SVTYPE" in info and (info["SVTYPE"] == "STR" or max(map(len, [record.ref, *record.alts])) >= STRUCTURAL_BASES):
        return True
    return not info.keys().isdisjoint(REPEAT_KEYS)
