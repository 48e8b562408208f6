"""A note's text, from a plain-text, Word, RTF or PDF file of a sane size."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from avp.files import open_text
from avp.notes.marks import EMPTY_BOX, LOST, TICKED_BOX
from avp.records.errors import AvpError, InputError, LimitError

LONGEST = 2_000_000  # characters
LARGEST = 50_000_000  # bytes of a document, and of a Word document's text once it is unpacked
MOST_PAGES = 300
_REFUSED = {
    b"\xd0\xcf\x11\xe0": "an old (.doc) or password-protected Word document. Save it as .docx, without a password",
    b"##fileformat=VCF": "a VCF, not a note. Give the clinical note",
    **dict.fromkeys(
        (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF8"),
        "an image, which has no text to read. Run text recognition (OCR) on it, or type the findings",
    ),
}
_PAGE_NUMBER = re.compile(r"(?im)^[ \t]*(?:page \d+(?: of \d+)?|\d+ of \d+|- ?\d+ ?-)[ \t]*(?:\n|\Z)")
# The XML elements of a Word document: those that stand for a character, and those whose text is not shown.
_WORD_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "numPr": "- "}
_WORD_UNSEEN = ("del", "moveFrom", "Fallback", "tabs")


def load_note(path: Path) -> str:
    stream: Any
    with open_text(path) as stream:
        return document_text(stream.buffer.read(LARGEST + 1), str(path))


def document_text(content: bytes, source: str) -> str:
    """The text of a file, whose kind is told by its first bytes. `source` names it in messages."""
    if len(content) > LARGEST:
        raise LimitError(f"{source}: over {LARGEST // 10**6} MB, the limit for a note. Keep the clinical summary.")
    _refuse_others(content, source)
    if reader := next((reader for start, reader in _READERS.items() if content.startswith(start)), None):
        kind, read = reader
        try:
            text = read(content, source)
        except AvpError:
            raise
        except Exception:  # each library has errors of its own for a damaged file
            raise InputError(f"{source}: not {kind} that can be opened. Save it again, or as plain text.") from None
        if not any(map(str.isalpha, text)):
            raise _a_scan(source, "no text")
    else:
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{source}: not UTF-8 text. Save it as plain text in UTF-8.") from None
    check_text(text, source)
    return text


def check_text(text: str, source: str) -> None:
    if len(text) > LONGEST:
        raise _too_long(source)
    head = text[:32].encode(errors="replace")
    _refuse_others(head, source)
    if head.startswith(tuple(_READERS)):
        raise InputError(f"{source}: a document's raw content, not its text. Give the document as a file.")
    if "\0" in text:
        raise InputError(f"{source}: not plain text (it holds NUL bytes). Save it as plain text in UTF-8.")


def check_decoded(text: str, source: str) -> None:
    """For text from a decoder that replaces what it can't read, as a web form's does."""
    if LOST in text:
        line = text.count("\n", 0, text.index(LOST)) + 1
        raise InputError(f"{source}, line {line}: not UTF-8 text, so characters were lost. Send it in UTF-8.")


def _refuse_others(head: bytes, source: str) -> None:
    for signature, problem in _REFUSED.items():
        if head.startswith(signature):
            raise InputError(f"{source}: {problem}.")


def _too_long(source: str) -> LimitError:
    return LimitError(f"{source}: over {LONGEST:,} characters, the limit for a note. Keep the clinical summary.")


def _a_scan(source: str, cause: str) -> InputError:
    return InputError(f"{source}: {cause}, so it looks like a scan. Run text recognition (OCR) on it, or type it.")


def _pdf(content: bytes, source: str) -> str:
    import logging

    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its remarks can quote the letter
    try:
        reader = pypdf.PdfReader(io.BytesIO(content))
        count = len(reader.pages)
    except (pypdf.errors.FileNotDecryptedError, pypdf.errors.DependencyError):
        raise InputError(f"{source}: an encrypted PDF. Save a copy without a password.") from None
    if count > MOST_PAGES:
        raise LimitError(f"{source}: {count:,} pages, over the {MOST_PAGES} for a note. Keep the clinical summary.")
    if any("/V" in field for field in (reader.get_fields() or {}).values() if field.get("/FT") != "/Sig"):
        raise InputError(f"{source}: a filled-in PDF form, whose answers are not in its text. Print it to a new PDF.")
    pages, size = [], 0
    for number, page in enumerate(reader.pages, 1):
        text = _PAGE_NUMBER.sub("", page.extract_text()).strip()
        if len(text) < 40 and len(page.images):  # a scan may carry a stamp or a fax line
            raise _a_scan(source, f"page {number} has a picture and no text")
        pages.append(text)
        if (size := size + len(text)) > LONGEST:
            raise _too_long(source)
    return "\n".join(pages)


def _word(content: bytes, source: str) -> str:
    import zipfile

    import docx

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not any(name.startswith("word/") for name in archive.namelist()):
            raise InputError(f"{source}: a zipped file, but no Word document. Save the note as .docx, PDF or text.")
        if sum(part.file_size for part in archive.infolist() if part.filename.endswith(("xml", "rels"))) > LARGEST:
            raise _too_long(source)
    document = docx.Document(io.BytesIO(content))
    # Footers come first too: after the body, they would fall under its last heading, such as the family history.
    margins = dict.fromkeys(_PAGE_NUMBER.sub("", _shown(part.element)).strip() for part in _margins(document))
    return "\n\n".join([*filter(None, margins), _shown(document.element.body)])


def _margins(document: Any) -> Iterator[Any]:
    """The page headers and footers in use. Word also keeps those that have been switched off."""
    for section in document.sections:
        used = [section.header, section.footer]
        if section.different_first_page_header_footer:
            used += [section.first_page_header, section.first_page_footer]
        if document.settings.odd_and_even_pages_header_footer:
            used += [section.even_page_header, section.even_page_footer]
        yield from (margin.part for margin in used if not margin.is_linked_to_previous)


def _shown(element: Any) -> str:
    """What Word shows. The library's own `text` leaves out tick boxes, text boxes and tracked insertions."""
    name = str(element.tag).rpartition("}")[2]
    if name in _WORD_UNSEEN or (name == "r" and _is_on(element, "rPr/{*}strike", "rPr/{*}vanish")):
        return ""
    if name == "t":
        return element.text or ""
    if name == "sym":
        return chr(int(element.get(element.tag.replace("}sym", "}char")), 16))
    if name == "checkBox":
        state = "default" if element.find("{*}checked") is None else "checked"
        return TICKED_BOX if _is_on(element, state) else EMPTY_BOX
    if name == "tr":
        return " | ".join(_shown(cell).strip() for cell in element.iterfind("{*}tc")) + "\n"
    return _WORD_CHARACTERS.get(name) or "".join(map(_shown, element)) + "\n" * (name == "p")


def _is_on(element: Any, *settings: str) -> bool:
    found = (element.find(f"{{*}}{setting}") for setting in settings)
    return any(setting is not None and {"0", "false", "off"}.isdisjoint(setting.values()) for setting in found)


def _rtf(content: bytes, source: str) -> str:
    from striprtf.striprtf import rtf_to_text

    return str(rtf_to_text(content.decode("cp1252")))


_READERS: dict[bytes, tuple[str, Callable[[bytes, str], str]]] = {
    b"%PDF-": ("a PDF", _pdf),
    b"PK\x03\x04": ("a Word document (.docx)", _word),
    b"{\\rtf": ("a rich-text (RTF) document", _rtf),
}
