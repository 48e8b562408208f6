"""Population frequencies, looked up allele by allele in an indexed VCF."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from avp.genome.annotations.indexed import IndexedVcf
from avp.genome.builds import build_of
from avp.genome.sites import Site, minimal
from avp.genome.vcf.file import VcfFile
from avp.genome.vcf.streams import local_path
from avp.genome.vcf.values import number
from avp.records.case import Build
from avp.records.errors import InputError


class Names(NamedTuple):
    """The INFO keys of one kind of file."""

    frequency: str
    carried: str
    alleles: str
    homozygotes: tuple[str, ...]
    populations: tuple[str, ...] = ()  # those that had no founder event
    highest: tuple[str, ...] = ()


def _gnomad(cohort: str) -> Names:
    populations = tuple(f"AF{cohort}_{group}" for group in ("afr", "amr", "eas", "nfe", "sas"))
    highest = f"AF_grpmax{cohort}", f"AF_popmax{cohort}"
    return Names(f"AF{cohort}", f"AC{cohort}", f"AN{cohort}", (f"nhomalt{cohort}",), populations, highest)


_PLAIN = _gnomad("")
# A record is read by the first kind that it has, so gnomAD's mitochondrial file may be concatenated with the others.
KINDS = (
    _gnomad("_joint"),
    _PLAIN._replace(  # also ExAC and 1000 Genomes
        homozygotes=("nhomalt", "AC_Hom"),
        populations=(*_PLAIN.populations, *(f"{group}_AF" for group in ("AFR", "AMR", "EAS", "EUR", "SAS"))),
    ),
    Names("AF_hom", "AC_hom", "AN", ("AC_hom",)),
    Names("gnomAD_AF", "gnomAD_AC", "gnomAD_AN", ("gnomAD_nhomalt",), (), ("gnomAD_AF_grpmax", "gnomAD_AF_popmax")),
)
# In gnomAD's joint file these say that one cohort failed. The other may have passed.
OTHER_COHORT = {"EXOMES_FILTERED": _gnomad("_genomes"), "GENOMES_FILTERED": _gnomad("_exomes")}


class Population(NamedTuple):
    frequency: float
    popmax: float | None
    allele_number: int | None  # behind `popmax`, or else `frequency`
    homozygotes: int | None
    failed_filter: str


def check_build(joined: VcfFile, build: Build | None) -> None:
    if build and (own := build_of(joined.header, joined.path)) not in (None, build):
        raise InputError(f"{joined.path}: it is on {own}, but the variants are on {build}. Give the file for {build}.")


class Lookup:
    """The alleles of an indexed VCF."""

    def __init__(self, path: Path, build: Build | None) -> None:
        local_path(path)
        self.path, self.vcf = path, VcfFile(path)
        check_build(self.vcf, build)
        self._file = IndexedVcf(path)
        self.missed: set[str] = set()  # chromosomes that were asked for, and that the file lacks

    def find(self, site: Site) -> Iterator[tuple[str, dict[str, str]]]:
        """The failed FILTER and the INFO of each record with this allele, cut down to the allele's own values."""
        chrom, pos, ref, alt = site
        if chrom not in self._file.chromosomes:
            self.missed.add(chrom)
            return
        for record in map(self.vcf.parse, self._file.lines_at(chrom, pos)):
            for allele, other in enumerate(record.alts):
                at, other_ref, other_alt = minimal(record.pos, record.ref, other)
                if ref[0] == alt[0] == "N" and other_ref[0] == other_alt[0]:  # ANNOVAR's indels lack their first base
                    other_ref, other_alt = "N" + other_ref[1:], "N" + other_alt[1:]
                if (at, other_ref, other_alt) == (pos, ref, alt):
                    count = len(record.alts)
                    yield (
                        record.failed_filter,
                        record.info if count == 1 else self._of_allele(record.info, allele, count),
                    )

    def _of_allele(self, info: dict[str, str], allele: int, count: int) -> dict[str, str]:
        lists = {key: text.split(",") for key, text in info.items()}
        declared = self.vcf.header.info
        skip = {key: int(key in declared and declared[key].number == "R") for key in lists}
        return {k: items[allele + skip[k]] if len(items) == count + skip[k] else info[k] for k, items in lists.items()}


class Frequencies(Lookup):
    def __init__(self, path: Path, build: Build | None) -> None:
        super().__init__(path, build)
        first = next(self.vcf.records([self.vcf.head]), None)
        keys = {*self.vcf.header.info, *(first.info if first else ())}
        kinds = [kind for kind in KINDS if kind.frequency in keys or {kind.carried, kind.alleles} <= keys]
        if not kinds:
            raise InputError(f"{path}: no INFO/AF, nor AC and AN. Give a population's VCF, such as gnomAD's.")
        self.fields = {"frequency"}
        if any(keys.intersection(kind.populations + kind.highest) for kind in kinds):
            self.fields.add("popmax")
        if any(keys.intersection(kind.homozygotes) for kind in kinds):
            self.fields.add("homozygotes")

    def population(self, site: Site) -> Population | None:
        """Of several records for one allele, such as exomes' and genomes', the passing one with the most people."""
        found = filter(None, (_of_record(failed, info) for failed, info in self.find(site)))
        return max(found, key=lambda one: (not one.failed_filter, one.allele_number or 0), default=None)


def _of_record(failed: str, info: dict[str, str]) -> Population | None:
    if failed in OTHER_COHORT and (other := _read(info, OTHER_COHORT[failed], "")) and other.frequency:
        return other
    return next(filter(None, (_read(info, kind, failed) for kind in KINDS)), None)


def _read(info: dict[str, str], names: Names, failed: str) -> Population | None:
    frequency, total = _share(info, names.frequency), _count(info, names.alleles)
    if frequency is None and total and (count := _count(info, names.carried)) is not None and count <= total:
        frequency = count / total
    if frequency is None:
        return None
    # gnomAD 4's own highest group can be the Middle Eastern one, so the groups themselves come first.
    shares = _shares(info, names.populations) or _shares(info, names.highest)
    highest = max(shares, key=shares.__getitem__, default="")
    alleles = _count(info, re.sub(r"AF(?![A-Z])", "AN", highest)) or total
    homozygotes = next((_count(info, key) for key in names.homozygotes if key in info), None)
    return Population(frequency, shares.get(highest), alleles, homozygotes, failed if frequency else "")


def _shares(info: dict[str, str], keys: tuple[str, ...]) -> dict[str, float]:
    return {key: share for key in keys if key in info and (share := _share(info, key)) is not None}


def _share(info: dict[str, str], key: str) -> float | None:
    value = number(info.get(key, ""))
    return value if value is not None and 0 <= value <= 1 else None


def _count(info: dict[str, str], key: str) -> int | None:
    value = number(info.get(key, ""))
    return int(value) if value is not None and value >= 0 else None
