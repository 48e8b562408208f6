"""Free text to findings."""

from __future__ import annotations

import importlib
from functools import lru_cache
from typing import TYPE_CHECKING

from avp.knowledge import Knowledge
from avp.notes.documents import check_decoded, document_text, load_note
from avp.records.errors import InputError
from avp.records.phenotype import Phenotype

if TYPE_CHECKING:
    from avp.notes.reader import Extractor

__all__ = ["EXTRACTORS", "check_decoded", "document_text", "load_note", "read_note"]

# Each module has a class `Extractor`. All but the default need the extra of their name.
EXTRACTORS = {"default": "avp.notes.reader", "scispacy": "avp.notes.with_scispacy"}


def read_note(text: str, knowledge: Knowledge, extractor: str = "default", source: str = "the note") -> Phenotype:
    """`source` names the note in messages."""
    return load_extractor(extractor, knowledge.whole).read(text, source)


@lru_cache(maxsize=4)
def load_extractor(name: str, knowledge: Knowledge) -> Extractor:
    if name not in EXTRACTORS:
        raise InputError(f"--extractor {name}: no such extractor. Choose from {', '.join(EXTRACTORS)}.")
    try:
        module = importlib.import_module(EXTRACTORS[name])
    except ModuleNotFoundError as error:
        raise InputError(
            f"--extractor {name}: {error.name} is not installed. Install avp with its [{name}] extra."
        ) from None
    return module.Extractor(knowledge)
