"""The header lines that bcftools needs for every id that the records use."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from avp.genome.formats.vcf_lines import info_line
from avp.genome.vcf.records import Header, attributes
from avp.genome.vcf.spans import FILTER, FORMAT, INFO, Lines

# Older callers declare these as lists of any length, and bcftools would not split them with the alleles.
FORMATS = {
    **dict.fromkeys(("AD", "ADF", "ADR"), "Number=R,Type=Integer"),
    **dict.fromkeys(("AO", "NV", "NR"), "Number=A,Type=Integer"),
    **dict.fromkeys(("AF", "VAF", "VF"), "Number=A,Type=Float"),
    "GT": "Number=1,Type=String",
    "PL": "Number=G,Type=Integer",
}
_VALUES = re.compile(rb"=[^;\n]*+")

Seen = dict[str, dict[str, bool]]  # kind of header line -> id -> whether it has a value


def note_ids(seen: Seen, table: Lines, chosen: np.ndarray, has_samples: bool) -> None:
    """Those in the chosen records' FILTER, INFO and FORMAT."""
    for kind, column, separator in (("FILTER", FILTER, ";"), ("FORMAT", FORMAT, ":"))[: 1 + has_samples]:
        texts, numbers = numbered(table, column)
        numbers = numbers[chosen]
        for number in dict.fromkeys(numbers[np.diff(numbers, prepend=-1) != 0].tolist()):
            seen[kind] |= dict.fromkeys(texts[number].split(separator), True)
    infos = b"\n".join(table.texts(table.filled(table.column(INFO).where(chosen))))
    shapes = dict.fromkeys(_VALUES.sub(b"=", infos).split(b"\n"))
    for item in dict.fromkeys(b";".join(shapes).decode().split(";")):
        key = item.removesuffix("=")
        seen["INFO"][key] = key != item or seen["INFO"].get(key, False)


def numbered(table: Lines, column: int) -> tuple[list[str], np.ndarray]:
    """A column's distinct texts in the file's order, and the number of each record's among them."""
    texts: dict[bytes, int] = {}
    runs = (spans := table.column(column)).where(table.changes(spans))
    numbers = [texts.setdefault(text, len(texts)) for text in table.texts(runs)]
    return [text.decode() for text in texts], np.repeat(numbers, np.diff(runs.line, append=table.count))


def declarations(header: Header, seen: Seen, lengths: dict[str, int], dropped: set[str]) -> Iterator[str]:
    declared = {("contig", name) for name in lengths} | {("INFO", key) for key in dropped}
    for line in header.lines:
        kind, key = line[2:].partition("=")[0], attributes(line).get("ID", "")
        if (
            kind in ("fileformat", "contig", "VEP")
            or line.startswith("##source=avp:")
            or (kind in seen and (kind, key) in declared)
        ):
            continue
        declared.add((kind, key))
        yield (
            re.sub(r"Number=\.,Type=\w+", FORMATS[key], line, count=1) if kind == "FORMAT" and key in FORMATS else line
        )
    for kind, keys in seen.items():
        for key in (key for key in keys if key not in ("", ".") and (kind, key) not in declared):
            if kind == "INFO":
                yield (
                    info_line(key, "", "1", "Integer")
                    if key == "END"
                    else info_line(key)
                    if keys[key]
                    else info_line(key, "", "0", "Flag")
                )
            elif kind == "FORMAT":
                yield f'##FORMAT=<ID={key},{FORMATS.get(key, "Number=.,Type=String")},Description="">'
            else:
                yield f"##contig=<ID={key}>" if kind == "contig" else f'##FILTER=<ID={key},Description="">'
