"""Tick boxes, Y and N, (+) and (-): the answer that a form gives to each of its items."""

from __future__ import annotations

import itertools
import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from avp.notes.marks import BULLET, CROSS, EMPTY_BOX, TICK, TICKED_BOX
from avp.records.phenotype import Status

_YES, _NO = "yes|y|true", "no|n|false"
_UNSURE = "unknown|unsure|unk|uncertain|maybe|not known|not sure|don't know|n/a"
_MEANINGS: dict[Status, re.Pattern[str]] = {
    "present": re.compile(rf"(?i){_YES}|present|positive|\+ve|\++"),
    "absent": re.compile(rf"(?i){_NO}|absent|negative|-ve|-|none|never|not at all"),
}
_WORD = rf"(?i:{_UNSURE}|{_YES}|{_NO})(?![\w/'])"
_CHOICE = rf"(?:{_WORD}|(?i:present|absent|positive|negative|not assessed)\b)"
_TICKS = f"xX*{TICK}{CROSS}{BULLET}"
_TICKED = rf"[{TICKED_BOX}{TICK}●]|\[ ?[{_TICKS}] ?\]|\( ?[{_TICKS}] ?\)|(?<!_)_{{1,6}}[xX{TICK}]_{{1,6}}"
_EMPTY = rf"[{EMPTY_BOX}{CROSS}○]|\[[ _]?\]|\([ _]\)|(?<![\w*])_{{2,6}}(?= [A-Z])"
_BOX, _GAP = f"(?:{_TICKED}|{_EMPTY})", r"[ \t|/,]{0,4}"
_LETTER = r"(?:[YN]|Yes|No|YES|NO)\b"
_NEXT_ITEM = rf" [A-Z][^:\n.,]{{1,40}}?(?:[:?=]| -) ?{_WORD}"
_MARKS = (
    rf"(?P<choices>(?:{_BOX}[ \t]?{_CHOICE}{_GAP}){{2,4}}|(?<!\w)(?:{_CHOICE}:?[ \t]?{_BOX}{_GAP}){{2,4}})",
    rf"\(?\b(?P<blank>(?i:y(?:es)? ?/ ?no?))\b\)?(?:[ \t:=?-]+(?P<filled>{_WORD}))?",
    rf"(?P<ticked>{_TICKED})|(?P<empty>{_EMPTY})",
    r"[(\[] ?(?P<bracketed>[-+YN]|\+/-|(?i:yes|no|[-+]ve)) ?[)\]]",
    rf"(?:[:?=|\t]|(?<= )-|\.\.\.)[ \t*]{{0,4}}(?P<answer>{_WORD}|\+{{1,3}}|(?<=[:|] )-)"
    rf"(?=[ \t*]{{0,4}}(?:[,;|.(\t]|$|- )|{_NEXT_ITEM})",
    rf"(?<=[a-z)] )(?P<letter>{_LETTER}(?= [A-Z][^:\n.,]{{1,40}}? {_LETTER})|(?:[YN]|(?i:yes|no))(?= ?[,;|]|\.?$))",
    r"(?:(?<=[a-z]{3})|(?<=[a-z]{3} ))(?P<sign>\+{1,3}|-)(?= ?(?:[,;.]|$))",
    r"(?<![^\s,;:])(?P<prefix>\+|(?<=[^\n])-)(?=[A-Za-z]{3})",
    r"\? (?P<reply>None|Never|Not at all)\b",
    r"(?<=[a-z?:]\n)(?P<below>Yes|No|YES|NO|[YN])\.?$",
)
# What every form has, found quickly. The other patterns are compiled only for a note that has it.
_MAY_BE_FORM = re.compile(
    rf"[{EMPTY_BOX}{TICKED_BOX}{TICK}{CROSS}○+|\t\[(_YNyn:?=-](?:(?<=[{EMPTY_BOX}{TICKED_BOX}{TICK}{CROSS}○+|\t])"
    rf"|(?<=_)_|(?<=\[)\D|(?<=\()(?:[^\w<>]|[xX]\))|(?<=\b[YN])\b|(?<=\b[Yy])(?:es|ES)\b"
    rf"|(?<=\b[Nn])[Oo](?:[ *]*(?:[,;.(\n-]|\Z))|(?<=[:?=-]) ?(?:-|(?i:{_UNSURE}|true|false|none|never|not|[yn])\b))"
)
_COLUMNS = rf"(?m)^(?:[^\n.:{EMPTY_BOX}{TICKED_BOX}]{{0,40}}[ \t|])?(?<!\w)(?:{_CHOICE}[ \t|]*+){{2,4}}$"
_EDGE = re.compile(rf"[\n;{BULLET}]|\. ")
REACH = 200  # characters in an item


class Answer(NamedTuple):
    start: int  # of the item's words
    end: int
    status: Status


class _Mark(NamedTuple):
    start: int
    end: int
    status: Status
    kind: str


class Form:
    """`text` is the note with each mark turned into the end of a sentence, so that items don't run together."""

    def __init__(self, text: str) -> None:
        marks = sorted(_marks(text)) if _MAY_BE_FORM.search(text) else []
        self._answers = sorted(_answers(text, marks))
        pieces: list[str] = []
        at = 0
        for mark in marks:
            pieces += text[at : mark.start], BULLET.ljust(mark.end - mark.start)
            at = mark.end
        self.text = "".join([*pieces, text[at:]]).replace("\t", " ")

    def answer(self, place: int) -> Status | None:
        at = bisect_right(self._answers, (place + 1,))
        return self._answers[at - 1].status if at and place < self._answers[at - 1].end else None


def _meaning(word: str) -> Status:
    return next((status for status, words in _MEANINGS.items() if words.fullmatch(word)), "uncertain")


def _chosen(choices: list[str], cells: list[str]) -> Status:
    """Nothing is known of an item with no tick, or with two."""
    ticked = [
        choice
        for choice, cell in zip(choices, cells, strict=False)
        if re.fullmatch(f"{_TICKED}|[xX{CROSS}]", cell.strip())
    ]
    return _meaning(ticked[0]) if len(ticked) == 1 else "hypothetical"


def _marks(text: str) -> Iterator[_Mark]:
    at = 0
    signed = re.search(r"[a-z] ?\+ ?(?:[,;.\n]|\Z)|(?<!\S)\+[A-Za-z]{3}", text)  # else a minus is only a dash
    radio = re.search(f"○[^\n]{{1,60}}●|●[^\n]{{1,60}}○|{TICKED_BOX}", text)  # else circles are only bullets
    lined = re.search(f"_[xX{TICK}]_", text)  # else underscores are only a blank to write in
    for row in [*_table_rows(text), _Mark(len(text), len(text), "present", "")]:
        for found in re.compile("|".join(_MARKS), re.MULTILINE).finditer(text, at, row.start):
            kind, typed = found.lastgroup or "", found[0]
            if (typed == "-" and not signed) or (typed in "○●" and not radio):
                continue
            if kind == "empty" and typed[0] == "_" and not lined:
                continue
            if typed[0] == "+" and text.endswith(("protein ", "blood ", "glucose ", "ketones "), 0, found.start()):
                continue  # a dipstick's grade
            if kind == "choices":
                status = _chosen(re.findall(_CHOICE, typed), re.findall(_BOX, typed))
            elif kind in ("ticked", "empty", "blank"):
                status = "present" if kind == "ticked" else "absent" if kind == "empty" else "hypothetical"
            else:
                status = _meaning(found[kind])
            yield _Mark(found.start() - (kind == "below"), found.end(), status, kind)
        if row.kind:
            yield row
        at = row.end


def _table_rows(text: str) -> Iterator[_Mark]:
    """The rows under a header such as "Finding | Yes | No", whose column gives a tick its meaning."""
    at = 0
    while header := re.compile(_COLUMNS).search(text, at):
        at, choices = header.end(), re.findall(_CHOICE, header[0])
        names = [cell.strip() for cell in re.split(r"[|\t]", header[0])]
        while (end := (text.find("\n", at + 1) + 1 or len(text) + 1) - 1) > at + 1:
            start, line, cells = at + 1, text[at + 1 : end], re.split(r"[|\t]", text[at + 1 : end])
            boxes = list(re.finditer(_BOX, line))
            if len(boxes) == len(choices):
                yield _Mark(start + boxes[0].start(), end, _chosen(choices, [box[0] for box in boxes]), "row")
            elif choices[0] in names[1:] and len(cells) > (first := names.index(choices[0], 1)):
                yield _Mark(start + len("|".join(cells[:first])), end, _chosen(choices, cells[first:]), "row")
            elif _EDGE.search(line) or ":" in line:
                break
            at = end


def _answers(text: str, marks: list[_Mark]) -> Iterator[Answer]:
    """A run of marks all stand before their items, or all after them."""
    runs: list[list[_Mark]] = []
    for mark in marks:
        if not runs or _EDGE.search(text, runs[-1][-1].end, mark.start):
            runs.append([])
        runs[-1].append(mark)
    for run in runs:
        first, last = run[0].start, run[-1].end
        start = max([max(0, first - REACH), *(e.end() for e in _EDGE.finditer(text, max(0, first - REACH), first))])
        end = edge.start() if (edge := _EDGE.search(text, last, last + REACH)) else min(len(text), last + REACH)
        leads = _marks_lead(text[start:first].strip(" \t|*-"), text[last:end].strip(" \t|."), run[0].kind)
        gaps = list(itertools.pairwise([_Mark(0, start, "present", ""), *run, _Mark(end, 0, "present", "")]))
        for mark, (before, _), (_, after) in zip(run, gaps, gaps[1:], strict=False):
            if mark.kind == "prefix":
                comma = text.find(",", mark.end, after.start)
                yield Answer(mark.end, after.start if comma < 0 else comma, mark.status)
            elif (
                leads
                and mark.kind in ("ticked", "empty", "bracketed")
                or leads
                and mark.kind == "choices"
                and text[last:end].strip(" \t|.")
            ):
                yield Answer(mark.end, after.start, mark.status)
            else:
                comma = text.rfind(",", before.end, mark.start) if mark.kind in ("bracketed", "sign", "letter") else -1
                yield Answer(max(before.end, comma), mark.start, mark.status)


def _marks_lead(before: str, after: str, kind: str) -> bool:
    if not any(map(str.isalpha, before)):
        return True
    if not after or after[0] in ",(" or kind == "choices":
        return False
    return before[-1] in ":,?" or kind != "bracketed"
