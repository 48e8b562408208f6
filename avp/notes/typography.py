"""A note without its markup and typography, and the way back to the characters that were typed."""

from __future__ import annotations

import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from avp.notes.marks import BULLET, CROSS, EMPTY_BOX, LOST, TICK, TICKED_BOX

_ENTITY = re.compile(r"&(?:amp;){0,2}(?:#\d{1,7};|#[xX][\da-fA-F]{1,6};|[A-Za-z][A-Za-z\d]{1,30};|nbsp)")
_ATTRIBUTES = r"(?:\s[^<>]{0,2000})?/?>"
_BLOCK = rf"</?(?:p|div|br|hr|li|[uod]l|d[dt]|tr|t[dh]|table|tbody|thead|h[1-6]|section|body|html|pre){_ATTRIBUTES}"
_INLINE = "a|b|i|u|em|strong|span|font|su[bp]|small|mark|label|code|o:p|img|input|meta|link|col|colgroup|wbr|!doctype"
_MARKUP = re.compile(
    rf"(?is)(?P<blocks>(?:{_BLOCK}\s*+)+)|</?(?:{_INLINE}){_ATTRIBUTES}"
    r"|<(?P<hidden>style|script|head)\b[^<>]{0,200}>(?:[^<]++|<(?!/?(?P=hidden)\b))*+</(?P=hidden)>|<!--[^<>]*+-->"
    r"|\x1b\[[\d;]{0,20}m"
)
_MISDECODED = re.compile(r"â[€ˆ˜‰][^\x00-\x7f]|[ÂÃ][\xa0-\xbf]")  # UTF-8 that was read as Windows-1252
_ODD = re.compile(r"\r\n?|[^\t\n -_a-~]")
_SPACING = re.compile(r"(?m)^(?: *> )+|^ +|(?<! ) ++$|(?<= ) +")
_OWN = {
    **dict.fromkeys(("\r", "\r\n", "\v", "\x85", "\u2028"), "\n"),
    **dict.fromkeys("\f\u2029", "\n\n"),
    **dict.fromkeys("☐□▢◻◽❏❐❑❒⬜\uf0a8\uf06f\uf071", EMPTY_BOX),  # the last ones are Wingdings, from Word
    **dict.fromkeys("☒☑⊠⌧▣■◼⬛✅🗹🗷◉⦿\uf0fe\uf0fd\uf078", TICKED_BOX),
    **dict.fromkeys("✓✔√🗸\uf0fc", TICK),
    **dict.fromkeys("✗✘❌\uf0fb", CROSS),
    **dict.fromkeys("•·▪◦‣➢➤►▶◆❖\uf0b7\uf0a7", BULLET),
    **{kept: kept for kept in f"↑↓≤≥°±○●{LOST}"},
    **{"\uf02d": "-", "\uf0ad": "↑", "\uf0af": "↓", "\uf06d": "u"},  # Word's Symbol font
    **{"`": "'", "μ": "u", "α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "º": "°", "→": " - ", "×": "x"},
    "∅": "no ",
}
_HYPHENATED = re.compile(r"(?i)(?:\b[^\W\d_]{1,4}|o|ic|ly)[—―]|[—―](?:[^\W\d_]{1,3}|\w+ed)\b")


@dataclass(frozen=True, slots=True)
class Edited:
    """A text, and the edits that made it of an earlier one."""

    text: str
    earlier: Edited | None = None
    edits: tuple[tuple[int, int, int, int], ...] = ()  # start and end here, then in the earlier text

    def sub(self, pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str]) -> Edited:
        edits, shift = [], 0

        def noted(found: re.Match[str]) -> str:
            nonlocal shift
            new, (start, end) = replace(found), found.span()
            if len(new) != end - start:
                edits.append((start + shift, start + shift + len(new), start, end))
                shift += len(new) - (end - start)
            return new

        text = pattern.sub(noted, self.text)
        return Edited(text, self, tuple(edits)) if edits else Edited(text, self.earlier, self.edits)

    def original(self, start: int, end: int) -> tuple[int, int]:
        if self.earlier is None:
            return start, end
        return self.earlier.original(self._source(start)[0], self._source(end - 1)[1])

    def _source(self, place: int) -> tuple[int, int]:
        if at := bisect_right(self.edits, (place + 1,)):
            _, new_end, start, end = self.edits[at - 1]
            if place < new_end:
                return start, end
            place += end - new_end
        return place, place + 1


def without_markup(note: str) -> Edited:
    text = Edited(note)
    if "&" in note:
        text = text.sub(_ENTITY, lambda found: html.unescape(found[0].replace("amp;", "", found[0].count(";") - 1)))
    if "<" in text.text or "\x1b" in note:
        text = text.sub(_MARKUP, _layout)
    return text if text.text.isascii() else text.sub(_MISDECODED, _decoded)


def in_plain_characters(text: Edited) -> Edited:
    text = text.sub(_ODD, _plain)
    spaced = text.text.startswith((" ", ">")) or any(odd in text.text for odd in ("  ", " \n", "\n ", "\n>"))
    return text.sub(_SPACING, lambda _: "") if spaced else text


def _layout(found: re.Match[str]) -> str:
    """The line breaks, bullets, cells and tick boxes that tags stand for."""
    tags = found[0].lower()
    if not found["blocks"]:
        is_box = tags.startswith("<input") and ("checkbox" in tags or "radio" in tags)
        return (TICKED_BOX if "checked" in tags else EMPTY_BOX) if is_box else ""
    names = re.findall(r"</?(\w+)", tags)
    if re.search(r"<li\b", tags):
        return f"\n{BULLET} "
    if {"td", "th"} & {*names} and "table" not in names:
        return "\n" if "tr" in names else " | "
    return "\n" if {*names} <= {"div", "br"} and names.count("br") < 2 else "\n\n"


def _decoded(found: re.Match[str]) -> str:
    return found[0].encode("cp1252", "replace").decode(errors="replace")


def _plain(found: re.Match[str]) -> str:
    letter, (start, end) = found[0], found.span()
    before, after = found.string[max(0, start - 6) : start], found.string[end : end + 12]
    if letter in "—―" and before[-1:].isalpha() and after[:1].isalpha():
        return "-" if _HYPHENATED.search(before + letter + after) else " - "  # "low—set", but "no fever—seizures only"
    if letter == "·" and before[-1:].isdigit() and after[:1].isdigit():
        return "."
    if letter == LOST and before[-1:] in "nN" and after[:1] in "tT":
        return "'"
    if letter in "¹²³⁰⁴⁵⁶⁷⁸⁹" and before.rstrip("¹²³⁰⁴⁵⁶⁷⁸⁹")[-3:].isalpha():
        return " "  # a footnote
    return _OWN.get(letter) or _ascii(letter)


@lru_cache(maxsize=10_000)
def _ascii(letter: str) -> str:
    from anyascii import anyascii

    if unicodedata.category(letter) in ("So", "Cc", "Cs", "Co"):
        return " "
    return " " * (letter in "¼½¾") + anyascii(letter)
