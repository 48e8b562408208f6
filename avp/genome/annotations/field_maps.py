"""Field maps: which annotator wrote a file, and where each field stands in it."""

from __future__ import annotations

import itertools
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from avp.assets import asset_folder
from avp.files import read_text
from avp.genome.vcf.file import VcfFile
from avp.genome.vcf.records import Definition, attributes
from avp.records.errors import InputError
from avp.records.genome import PREDICTORS

VERSION = 1
DIALECTS = ("vep", "snpeff", "annovar", "bcftools", "snpeff_eff", "info")  # of two in one file, the first leads
STYLES = ("columns", "effects", "haplotypes", "annovar", "info")
DESCRIPTIONS = (
    "consequence", "gene", "gene_id", "transcript", "biotype", "mane", "canonical", "hgvs_c", "hgvs_p",
    "allele", "allele_index", "loftee",
)  # fmt: skip
FREQUENCIES = ("frequency", "popmax", "max_frequency")  # the first that an allele has is its frequency
TEXTS = ("max_population", "frequency_filter", "clinvar", "clinvar_stars")
OF_ALLELE = (*FREQUENCIES, "allele_number", "popmax_allele_number", "homozygotes", *TEXTS)
VALUES = (*OF_ALLELE, *PREDICTORS)
ANNOVAR_COLUMNS = ("consequence", "gene", "transcript", "hgvs_c", "hgvs_p")
ANNOVAR_ALLELE = re.compile(r"ANNOVAR_DATE=[^;]*+;(.*?);ALLELE_END(?![^;\t\n])")
FIRST_ENTRIES = 9
INHERITED = ("...",)

Names = tuple[tuple[str, ...], ...]  # groups of names, the preferred group first


@dataclass(frozen=True)
class FieldMap:
    name: str
    style: str = ""  # "" in a lab's map that only adds names to the dialect that the file has
    keys: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # when the header doesn't list them
    trims_alleles: bool = False
    fields: tuple[tuple[str, Names], ...] = ()

    def over(self, base: FieldMap) -> FieldMap:
        fields = dict(base.fields)
        for name, groups in self.fields:
            at = groups.index(INHERITED) if INHERITED in groups else len(groups)
            fields[name] = groups[:at] + fields.get(name, ()) + groups[at + 1 :]
        return replace(self if self.style else base, fields=tuple(fields.items()))


class Source(NamedTuple):
    """A column of the annotation, or an INFO key."""

    key: str
    column: int | None = None
    number: str = "."
    annovar_only: bool = False  # not the caller's key of the same name


@dataclass
class Layout:
    """A field map applied to one file's header."""

    map: FieldMap
    key: str  # the INFO key with the consequences
    columns: tuple[str, ...]
    described: dict[str, int]  # those of DESCRIPTIONS that the file has, and their columns
    values: dict[str, list[list[Source]]]  # those of VALUES that the file has, in groups by preference
    warnings: list[str] = field(default_factory=list)
    second: Layout | None = None  # another annotator's consequences in the same file
    listed: bool = False  # only the header tells the columns, so an entry with another number of them is a misfit

    @property
    def frequency_groups(self) -> list[list[Source]]:
        return [group for name in FREQUENCIES for group in self.values.get(name, ())]

    @property
    def value_columns(self) -> list[int]:
        sources = (source for groups in self.values.values() for group in groups for source in group)
        return [source.column for source in sources if source.column is not None]

    def without_frequencies(self) -> Layout:
        return replace(self, values={k: v for k, v in self.values.items() if k not in FREQUENCIES})


def find_layout(vcf: VcfFile, field_map: Path | None) -> Layout | None:
    """None for a file without consequences."""
    first = ANNOVAR_ALLELE.search(vcf.head[:100_000].decode(errors="replace")) if b"ANNOVAR_" in vcf.head else None
    added = tuple(item.partition("=")[0] for item in first[1].split(";")) if first else ()
    own = read_field_map(field_map) if field_map else None
    keys = _info_keys(vcf)
    layout = _layout(own, tuple(keys.items()), added)
    if layout and (fitting := _refit(vcf, layout)):
        layout = _layout(own, tuple((keys | {layout.key: fitting}).items()), added)
    if own and own.style and not layout:
        raise InputError(f"{vcf.path}: no INFO key {' or '.join(own.keys)} with consequences, as {field_map} says.")
    return layout


def _refit(vcf: VcfFile, layout: Layout) -> Definition | None:
    """A header from one run of the annotator over records from another shifts every value.

    Where the first records don't fit it, an earlier line for the same key may. Otherwise the file is refused.
    """
    if not layout.listed:
        return None
    first = re.finditer(rb"[\t;]%b=([^\t\n;,|]*\|[^\t\n;,]*)" % re.escape(layout.key).encode(), vcf.head)
    counts = [found[1].count(b"|") + 1 for found in itertools.islice(first, FIRST_ENTRIES)]
    if not counts or (count := max(counts, key=counts.count)) == len(layout.columns):
        return None
    lines = (attributes(line) for line in vcf.header.lines if line.startswith("##INFO="))
    described = {line.get("Description", "") for line in lines if line.get("ID") == layout.key}
    if len(fitting := [text for text in described if len(_listed_columns(text, "columns")) == count]) == 1:
        return Definition(description=fitting[0])
    raise misfit_error(vcf.path, layout, f"{layout.key} has {count} columns")


def misfit_error(path: object, layout: Layout, finding: str) -> InputError:
    return InputError(
        f"{path}: {finding} where its header lists {len(layout.columns)}, so values would be misread. "
        f"Annotate the file again, or put back the ##INFO line for {layout.key} that the annotator wrote."
    )


def _info_keys(vcf: VcfFile) -> dict[str, Definition]:
    """The header's keys. If the first records use others, the header can't be trusted, and every record is seen."""
    keys = dict(vcf.header.info)
    if not keys or not _keys_in([vcf.head[: vcf.head.rfind(b"\n", 0, 8192) + 1]]) <= keys.keys():
        keys = dict.fromkeys(sorted(_keys_in(vcf.blocks())), Definition()) | keys
    return keys


def _keys_in(blocks: Iterable[bytes]) -> set[str]:
    keys: set[bytes] = set()
    for block in blocks:
        texts = [cells[7] for line in block.split(b"\n") if len(cells := line.split(b"\t", 8)) > 7]
        keys.update(re.findall(rb";(\w[\w.+-]{0,79}(?==)|\w+_filter\b)", b";" + b";".join(texts)))
        if len(keys) > 5000:
            break
    return {key.decode() for key in keys}


@lru_cache(maxsize=32)
def _layout(own: FieldMap | None, keys: tuple[tuple[str, Definition], ...], added: tuple[str, ...]) -> Layout | None:
    found = _layouts(own, dict(keys), added)
    if layout := next(found, None):
        layout.second = next((other for other in found if other.key != layout.key), None)
    return layout


def _layouts(own: FieldMap | None, info: dict[str, Definition], added: tuple[str, ...]) -> Iterator[Layout]:
    for dialect in [own] if own and own.style else map(_shipped, DIALECTS):
        for key in (key for key in dialect.keys if key in info):
            listed = _listed_columns(info[key].description, dialect.style)
            if not listed and dialect.trims_alleles and key == "ANN":
                continue  # without a header line, ANN is SnpEff's
            whole = dialect if dialect is _shipped("info") else dialect.over(_shipped("info"))
            whole = own.over(whole) if own and not own.style else whole
            layout = _applied(whole, key, listed or dialect.columns, info, added)
            if "consequence" not in layout.described:
                continue
            # The dialect's own columns are the first in any run of the annotator, so nothing can shift them.
            last = max([*layout.described.values(), *layout.value_columns])
            layout.listed = dialect.style == "columns" and listed[: last + 1] not in ((), dialect.columns[: last + 1])
            if not listed and dialect.trims_alleles:
                layout.warnings.append(f"no header line lists the columns of {key}, so only the first were read.")
            for name, groups in own.fields if own else ():
                if not any(_sources(group, layout.columns, info, added) for group in groups):
                    layout.warnings.append(f"it has none of the names that the field map gives for {name}.")
            yield layout


def _listed_columns(description: str, style: str) -> tuple[str, ...]:
    """From `... Format: Allele|Consequence` or `Functional annotations: 'Allele | Annotation'`."""
    if "|" not in description or style not in ("columns", "effects"):
        return ()
    start = description.rfind(":", 0, description.index("|")) + 1
    text = description[start:].replace("(", "|", 1) if style == "effects" else description[start:]
    return tuple(name.strip(" '\"\\[]()") for name in text.split("|"))


def _applied(
    dialect: FieldMap, key: str, columns: tuple[str, ...], info: dict[str, Definition], added: tuple[str, ...]
) -> Layout:
    names = dict(dialect.fields)
    if dialect.style == "annovar":
        columns, described = (), {name: i for i, name in enumerate(ANNOVAR_COLUMNS)}
    elif dialect.style == "info":
        found = {n: _sources(sum(names.get(n, ()), ()), (), info, ()) for n in DESCRIPTIONS} | {
            "consequence": [Source(key)]
        }
        columns = tuple(sources[0].key for sources in found.values() if sources)
        described = {name: columns.index(sources[0].key) for name, sources in found.items() if sources}
    else:
        found = {name: _sources(sum(names.get(name, ()), ()), columns, {}, ()) for name in DESCRIPTIONS}
        described = {name: sources[0].column or 0 for name, sources in found.items() if sources}
    values = {}
    for name in VALUES:
        keys = {key: definition for key, definition in info.items() if _can_hold(name, definition)}
        groups = [
            _sources(group, () if dialect.style == "info" else columns, keys, added) for group in names.get(name, ())
        ]
        if any(groups):
            values[name] = [group for i, group in enumerate(groups) if group and group not in groups[:i]]
    if not values.keys().isdisjoint(FREQUENCIES):
        values.setdefault("frequency", [])
    return Layout(dialect, key, columns, described, values)


def _can_hold(name: str, definition: Definition) -> bool:
    """Whatever its name, a count is never a frequency, and a flag has no value."""
    if name in FREQUENCIES and definition.type == "Integer":
        return False
    return definition.number != "0" or name == "frequency_filter"


def _sources(
    names: Iterable[str], columns: tuple[str, ...], info: dict[str, Definition], added: tuple[str, ...]
) -> list[Source]:
    found = []
    for name in names:
        scope, _, rest = name.partition("/")
        scope, name = (scope, rest) if scope in ("COLUMN", "INFO", "ANNOVAR") else ("", name)
        matches = (
            _pattern(name).fullmatch if _is_pattern(name) else (lambda key, name=name: key.lower() == name.lower())
        )
        if scope in ("", "COLUMN"):
            found += [Source(key, i) for i, key in enumerate(columns) if matches(key)]
        if scope in ("", "INFO"):
            found += [Source(key, None, info[key].number) for key in info if matches(key)]
        if scope == "ANNOVAR" and any(key.startswith("Func") for key in added):
            found += [Source(key, annovar_only=True) for key in added if matches(key)]
    return list(dict.fromkeys(found))


def _is_pattern(name: str) -> bool:
    return len(name) > 2 and name[0] == name[-1] == "/"


def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(name[1:-1], re.IGNORECASE | re.ASCII)


@cache
def _shipped(name: str) -> FieldMap:
    return _field_map(tomllib.loads((asset_folder("features") / "dialects" / f"{name}.toml").read_text("utf-8")))


def read_field_map(path: Path) -> FieldMap:
    try:
        table = tomllib.loads(read_text(path))
        dialect = _field_map({"name": path.stem} | table)
        for name in (name for _, groups in dialect.fields for group in groups for name in group):
            if _is_pattern(pattern := re.sub("^(COLUMN|INFO|ANNOVAR)/", "", name)):
                _pattern(pattern)
    except (ValueError, re.error, RecursionError, OverflowError) as error:
        raise InputError(f"{path}: {error}. Mend the field map; docs/inputs.md has an example.") from None
    return dialect


def _field_map(table: dict[str, Any]) -> FieldMap:
    _check_keys(table, ("version", "name", "annotation", "fields"), "the top")
    if table.get("version", VERSION) != VERSION:
        raise ValueError(f"its version is {table['version']}, and this avp reads version {VERSION}")
    annotation, fields = table.get("annotation", {}), table.get("fields", {})
    _check_keys(annotation, ("style", "keys", "columns", "trims_alleles"), "[annotation]")
    _check_keys(fields, DESCRIPTIONS + VALUES, "[fields]")
    style = annotation.get("style", "columns") if annotation else ""
    if annotation and (style not in STYLES or not annotation.get("keys")):
        raise ValueError(f"[annotation] needs keys, and a style among {', '.join(STYLES)}")
    groups = {name: tuple(map(_names, v if isinstance(v, list) else [v])) for name, v in fields.items()}
    keys, columns = (_names(annotation.get(name, [])) for name in ("keys", "columns"))
    return FieldMap(str(table["name"]), style, keys, columns, bool(annotation.get("trims_alleles")), (*groups.items(),))


def _check_keys(table: object, allowed: tuple[str, ...], place: str) -> None:
    if not isinstance(table, dict):
        raise ValueError(f"{place} must be a table")
    if unknown := table.keys() - set(allowed):
        raise ValueError(f"{min(unknown)!r} is unknown at {place}, which takes {', '.join(allowed)}")


def _names(value: object) -> tuple[str, ...]:
    names: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) for name in names):
        raise ValueError(f"{value!r} is not a name in quotes or a list of them")
    return tuple(names)
