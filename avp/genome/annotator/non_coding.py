"""The exons of non-coding transcripts, which bcftools doesn't look at."""

from __future__ import annotations

import bisect
import collections
import re
from collections.abc import Iterable, Mapping

Bounds = dict[str, list[int]]  # gene -> start, end, start, end...; an end is the first base after the exon

COMMA = ord(",")  # between the transcripts that share an exon
_NAMED = re.compile(rb"\n[^\t\n]*+\t[^\t]*+\t(?!exon|CDS|five_|three_|biol)\w++\t\d++\t(\d++)\t[^\t]*+\t.\t.\t(.*)")
_ATTRIBUTE = re.compile(rb";(ID|Parent|Name|biotype)=([^;]*+)")
_EXON = re.compile(rb"\texon\t(\d++)\t(\d++)\t.*?Parent=([^;\n]*+)")


class Features:
    """One chromosome's genes, transcripts and exons, which may come in any order."""

    def __init__(self, texts: Iterable[bytes]) -> None:
        self.end = 0
        self.names: dict[bytes, bytes] = {}  # of genes, by id
        self._genes: dict[bytes, bytes] = {}  # of non-coding transcripts
        for text in texts:
            self._note(text)

    def _note(self, text: bytes) -> None:
        for end, attributes in _NAMED.findall(b"\n" + text):
            self.end = max(self.end, int(end))
            about = dict(_ATTRIBUTE.findall(b";" + attributes))
            if (own := about.get(b"ID")) is None:
                continue
            if b"Parent" not in about:
                self.names[own] = about.get(b"Name") or own.removeprefix(b"gene:")
            elif about.get(b"biotype") not in (b"protein_coding", b"nonsense_mediated_decay"):
                self._genes[own] = about[b"Parent"]

    def bounds(self, texts: Iterable[bytes]) -> Bounds:
        """`texts` are the same lines again."""
        names = {transcript: name for transcript, gene in self._genes.items() if (name := self.names.get(gene))}
        spans = collections.defaultdict(set)
        for text in texts if names else ():
            for start, end, parents in [exon for exon in _EXON.findall(text) if exon[2] in names or COMMA in exon[2]]:
                for transcript in parents.split(b","):
                    if transcript in names:
                        spans[names[transcript]].add((start, end))
        return {name.decode(errors="replace"): _merged(exons) for name, exons in spans.items()}


def _merged(exons: Iterable[tuple[bytes, bytes]]) -> list[int]:
    bounds: list[int] = []
    for start, end in sorted([(int(first), int(last) + 1) for first, last in exons]):
        if bounds and start <= bounds[-1]:
            bounds[-1] = max(bounds[-1], end)
        else:
            bounds += start, end
    return bounds


def placed(entries: str, genes: Mapping[str, list[int]], start: int, end: int) -> str:
    """BCSQ's entries, with `non_coding`, which stands for the whole transcript, told apart as exon or intron."""
    rows = [entry.split("|", 2) for entry in entries.split(",")]
    for row in rows:
        if "non_coding" in (terms := row[0].split("&")) and (bounds := genes.get(row[1])):
            first, last = bisect.bisect_right(bounds, start), bisect.bisect_right(bounds, end)
            terms[terms.index("non_coding")] = "non_coding_exon" if first % 2 or last > first else "intron"
            row[0] = "&".join(terms)
    return ",".join(map("|".join, rows))
