"""One person's genotype and read counts for one allele."""

from __future__ import annotations

import re
from functools import lru_cache

from avp.genome.vcf.values import number
from avp.records.genome import Call

NO_CALL = Call(None)
ASSUMED = Call(1, partial=True)  # a list of one patient's variants without genotypes


@lru_cache(maxsize=1 << 14)
def read_call(keys: str, sample: str, allele: int = 1, alleles: int = 1 << 30) -> Call:
    """`keys` is the FORMAT column; `allele` counts from 1 along ALT's `alleles`. A malformed GT is a ValueError."""
    values = dict(zip(_keys(keys), sample.split(":"), strict=False))
    if "LAA" in values or "LA" in values:
        values = _from_local(values, allele)
    copies, ploidy, partial, side = _genotype(values.get("GT", "."), allele, alleles)
    reads, total = _reads(values, allele)
    depth = _count(values.get("DP") or values.get("DPI") or values.get("MIN_DP"))
    fraction = min(1.0, reads / total) if reads is not None and total else _fraction(values, allele)
    if "GT" not in values and fraction is not None:
        copies, partial = int(fraction > 0), True
    haplotype = None
    if side is not None and "PSL" in values:
        name = _of_allele(values["PSL"], side + 1)
        haplotype = (name, side) if name not in ("", ".") else None
    elif side is not None and values.get("PS") != ".":
        haplotype = values.get("PS") or values.get("PID", ""), side
    elif copies == 1 == allele and values.get("PGT") in ("0|1", "1|0") and values.get("PID", ".") != ".":
        haplotype = values["PID"].partition("_")[0], values["PGT"].index("1") // 2
    quality = number(values.get("GQ") or values.get("GQX", ""))
    return Call(copies, ploidy, total if depth is None else depth, reads, quality, partial, haplotype, fraction)


def _from_local(values: dict[str, str], allele: int) -> dict[str, str]:
    """VCF 4.5's LAA lists the alleles that a sample's LAD and LAF are for. Hail's LA lists the reference too."""
    listed = values.get("LAA", values.get("LA", "")).split(",")
    local = ["0", *(number for number in listed if number not in ("", ".", "0"))]
    for key, own in (("AD", local), ("AF", local[1:])):
        given = dict(zip(own, values.get(f"L{key}", "").split(","), strict=False))
        if values.get(key, ".") == "." and values.get(f"L{key}", ".") not in ("", "."):
            before = [given.pop(str(number), "0") for number in range(key == "AF", allele + 1)]
            values[key] = ",".join([*before, *given.values()])
    if "GT" not in values and "LGT" in values:
        by_place = {str(place): number for place, number in enumerate(local)}
        values["GT"] = re.sub(r"\d+", lambda found: by_place.get(found[0], "."), values["LGT"])
    return values


@lru_cache(maxsize=256)
def _keys(keys: str) -> list[str]:
    return keys.split(":")


@lru_cache(maxsize=1024)
def _genotype(text: str, allele: int, alleles: int) -> tuple[int | None, int, bool, int | None]:
    """Copies, ploidy, whether it is a half-call, and the side of a phased heterozygote."""
    parts = [None if part == "." else int(part) for part in re.split(r"[/|]", text.strip().lstrip("/|") or ".")]
    called = [part for part in parts if part is not None and 0 <= part <= alleles]
    if not called:
        return None, max(len(parts), 2), False, None
    copies = called.count(allele)
    phased = copies == 1 and len(parts) == 2 and "|" in text[1:]
    return copies, len(parts), len(called) < len(parts), parts.index(allele) if phased else None


def _reads(values: dict[str, str], allele: int) -> tuple[int | None, int | None]:
    """The reads with the allele, and those with any allele."""
    if "," in (text := values.get("AD", "")):
        counts = list(map(_count, text.split(",")))
        if allele < len(counts) and counts[allele] is not None:
            return counts[allele], sum(filter(None, counts))
    # freebayes, Platypus, samtools and VarScan count the alternate alleles apart from the total.
    for key in ("AO", "NV", "DV", "AD"):
        if (reads := _count(_of_allele(values.get(key), allele))) is not None:
            return reads, _count(_of_allele(values.get("NR"), allele) or values.get("DP"))
    return None, _count(values.get("NR"))


def _fraction(values: dict[str, str], allele: int) -> float | None:
    for key in ("VAF", "AF", "VF", "HF"):
        if (value := number(_of_allele(values.get(key), allele))) is not None and 0 <= value <= 1:
            return value
    return None


def _of_allele(text: str | None, allele: int) -> str:
    items = text.split(",") if text else []
    return items[allele - 1] if allele <= len(items) else ""


@lru_cache(maxsize=4096)
def _count(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() and len(text) < 10 else None
