"""The records of all of a case's files as one VCF, with the ranking added to INFO."""

from __future__ import annotations

import functools
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from isal import igzip

from avp.files import atomic_path
from avp.genome.sites import chromosome
from avp.genome.vcf.records import COLUMNS
from avp.genome.vcf.streams import BGZF_END
from avp.records.case import Case
from avp.records.errors import InputError
from avp.records.genome import Candidate, Person
from avp.records.ranking import NOTICE, RankedVariant, Ranking
from avp.report import table, wording
from avp.report.changes import Reanalysis
from avp.report.family_vcf import FamilyVcf, Row, Source

Scored = tuple[RankedVariant, str]  # with its entry in AVP

DETAILS = (
    *("gene", "rank", "score", "inheritance", "acmg_class", "acmg_criteria", "disease_id", "partner", "flags"),
    *("classification", "classification_source", "event", "runner_up_id", "in_house_alleles", "in_house_families"),
)
OWN_HEADER = (
    '##INFO=<ID=AVP_NORMALISED,Number=0,Type=Flag,Description="Added by avp: the input spells this allele otherwise">',
    '##INFO=<ID=END,Number=1,Type=Integer,Description="End position">',
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
)
BGZF_BLOCK = 60_000  # under 64 KiB even if it grows
BYTES_AT_ONCE = 1 << 20
_OURS = re.compile(r"(?:^|;)AVP(?:_RANK|_SCORE)?=[^;]*")
_OUR_HEADER = re.compile(r"##(?:INFO=<ID=AVP(?:_RANK|_SCORE)?,|avp_)")
_ESCAPES = str.maketrans({" ": "_", ",": "&"} | {c: f"%{ord(c):02X}" for c in "%;=|\t\r\n"})


def write_vcf(ranking: Ranking, source: Case, path: Path, top: int | None, reanalysis: Reanalysis | None) -> None:
    """One file, of the records of `source.vcf` and `source.sv` and the genotypes of the family alone."""
    family = ranking.genome.family
    sources = [Source(file, family) for file in dict.fromkeys(source.vcf)]
    sources.sort(key=lambda file: family[0].name not in file.columns)  # the proband's annotation leads
    sources += [Source(source.sv, family, structural=True)] if source.sv else []
    if not sources:
        raise InputError(f"{path}: a VCF can only be written from a VCF. Use .tsv, .json or .html.")
    variants = ranking.variants[:top]
    unplaced = {variant.rank: variant for variant in variants}
    zipped = path.name.lower().endswith(".gz")
    with atomic_path(path) as draft, tempfile.TemporaryDirectory(prefix="avp-") as scratch:
        _write(_lines(FamilyVcf(sources), ranking, variants, reanalysis, unplaced), draft, zipped)
        if unplaced and source.vcf and draft.is_file():
            sources.append(_own_records(unplaced.values(), family, Path(scratch, "normalised.vcf")))
            _write(_lines(FamilyVcf(sources), ranking, variants, reanalysis, unplaced), draft, zipped)


def _own_records(variants: Iterable[RankedVariant], family: Sequence[Person], path: Path) -> Source:
    """For candidates that no record spells, such as a breakend whose mate is missing from the file."""
    lines = [*OWN_HEADER, "\t".join([*COLUMNS, "FORMAT", *(person.name for person in family)])]
    for variant in variants:
        c = variant.candidate
        info = "AVP_NORMALISED" + (f";END={c.structural.end}" if c.structural else "")
        (pos, ref, alt), calls = c.as_written or (c.pos, c.ref, c.alt), map(wording.genotype, c.calls)
        lines.append("\t".join([c.chrom, str(pos), ".", ref, alt, ".", ".", info, "GT", *calls]))
    path.write_text("".join(f"{line}\n" for line in dict.fromkeys(lines)), encoding="utf-8")
    return Source(path, family)


def _write(lines: Iterator[bytes], path: Path, zipped: bool) -> None:
    packed, waiting = _bgzf if zipped else bytes, bytearray()
    with path.open("wb") as stream:
        for text in lines:
            waiting += text
            if len(waiting) >= BYTES_AT_ONCE:
                stream.write(packed(waiting))
                waiting.clear()
        stream.write(packed(waiting) + BGZF_END * zipped)


def _bgzf(content: bytearray) -> bytes:
    """As blocks that tabix can index. pysam's BGZFile takes 12 times the CPU: 0.70 s for 30 MB, against 0.06 s."""
    blocks = []
    for start in range(0, len(content), BGZF_BLOCK):
        body = igzip.compress(content[start : start + BGZF_BLOCK], compresslevel=2, mtime=0)[10:]
        blocks += [BGZF_END[:16], (len(body) + 17).to_bytes(2, "little"), body]
    return b"".join(blocks)


def _lines(
    vcf: FamilyVcf,
    ranking: Ranking,
    variants: list[RankedVariant],
    reanalysis: Reanalysis | None,
    unplaced: dict[int, RankedVariant],
) -> Iterator[bytes]:
    """A variant is taken out of `unplaced` when its record is met."""
    yield from (f"{line}\n".encode() for line in _header(vcf, ranking, reanalysis))
    proband = ranking.genome.family[0].name
    by_position: dict[int, list[Scored]] = {}
    for variant, details in zip(variants, _details(variants, reanalysis), strict=True):
        by_position.setdefault(_as_written(variant.candidate)[0], []).append((variant, details))
    for row in vcf.rows_or_text(np.array(sorted(by_position), np.int64), b"AVP"):
        if isinstance(row, bytes):
            yield row
            continue
        here = by_position.get(row.pos, []) if proband in row.calls or not row.calls else []
        if here or "AVP" in row.site[7]:
            kept = _OURS.sub("", row.site[7]).strip(";")
            row.site[7] = ";".join([kept] * (kept not in ("", ".")) + _scores(row, here, unplaced)) or "."
        yield vcf.line(row).encode()


def _header(vcf: FamilyVcf, ranking: Ranking, reanalysis: Reanalysis | None) -> Iterator[str]:
    yield from (line for line in vcf.header if not _OUR_HEADER.match(line))
    details = "|".join(("allele_number", *DETAILS, *(table.CHANGE_COLUMNS if reanalysis else ())))
    yield '##INFO=<ID=AVP_RANK,Number=A,Type=Integer,Description="The best rank of the allele in avp">'
    yield '##INFO=<ID=AVP_SCORE,Number=A,Type=Float,Description="The best score of the allele in avp">'
    yield f'##INFO=<ID=AVP,Number=.,Type=String,Description="One entry an allele and gene. Format: {details}">'
    facts = [
        ("case", ranking.case),
        ("proband", ranking.genome.family[0].name),
        ("versions", "; ".join(f"{name} {version}" for name, version in ranking.versions.items())),
        ("filters", wording.filter_summary(ranking.genome)),
        *(("observation", observation) for observation in ranking.observations),
        *([("reanalysis", reanalysis.summary)] if reanalysis else []),
        ("notice", f"{NOTICE} {wording.PROVISIONAL} {wording.hpo_credit(ranking.versions)}"),
    ]
    yield from (f"##avp_{name}={' '.join(text.split()).lstrip('<')}" for name, text in facts)
    yield vcf.columns


def _details(variants: list[RankedVariant], reanalysis: Reanalysis | None) -> Iterator[str]:
    """Each variant's entry in AVP, after its allele's number."""
    escaped = functools.cache(lambda text: text.replace("; ", ",").translate(_ESCAPES))
    for some in table.in_parts(variants):
        columns = table.variant_columns(some, reanalysis)
        cells = (
            table.as_texts(name, columns[name]) if name in table.NUMBERS else map(escaped, columns[name])
            for name in (*DETAILS, *(table.CHANGE_COLUMNS if reanalysis else ()))
        )
        yield from map("|".join, zip(*cells, strict=True))


def _scores(row: Row, here: list[Scored], unplaced: dict[int, RankedVariant]) -> list[str]:
    alts = row.site[4].upper().split(",")
    best: dict[int, RankedVariant] = {}
    entries = []
    for variant, details in here:
        if (allele := _allele(variant.candidate, row, alts)) is None:
            continue
        best.setdefault(allele, variant)
        unplaced.pop(variant.rank, None)
        entries.append(f"{allele + 1}|{details}")
    if not entries:
        return []
    alleles = [best.get(number) for number in range(len(alts))]
    return [
        "AVP_RANK=" + ",".join(str(variant.rank) if variant else "." for variant in alleles),
        "AVP_SCORE=" + ",".join(f"{variant.score:.6g}" if variant else "." for variant in alleles),
        "AVP=" + ",".join(entries),
    ]


def _as_written(candidate: Candidate) -> tuple[int, str, str]:
    pos, ref, alt = candidate.as_written or (candidate.pos, candidate.ref, candidate.alt)
    return pos, ref.upper(), alt.upper()


def _allele(candidate: Candidate, row: Row, alts: list[str]) -> int | None:
    """Which of the record's alleles the candidate is, if any."""
    _, ref, alt = _as_written(candidate)
    event = candidate.structural
    if (candidate.chrom, ref) != (chromosome(row.site[0]), row.site[3].upper()) or alt not in alts:
        return None
    # Two <DEL> records can start at one base and differ only in where they end.
    spans = event and event.kind in ("DEL", "DUP", "INV", "CNV") and len(alts) == 1 and alt[0] == "<"
    return None if event and spans and row.pos < (row.end or 0) != event.end else alts.index(alt)
