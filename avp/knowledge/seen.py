"""The alleles that gnomAD's exomes (2.1.1) pass at a frequency of 0.02% or more.

The list has no frequencies, lacks many common alleles (indels above all), and holds pathogenic founder alleles. So
being listed is evidence, never a filter.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from avp.knowledge import Knowledge
from avp.knowledge import allele_keys as keying
from avp.knowledge.allele_keys import (
    CHANGE_BITS,
    Site,
    allele_keys,
    change_key,
    find_keys,
    joined_keys,
    length_changes,
    places,
)
from avp.knowledge.genes import CHROMOSOMES
from avp.knowledge.store import BUNDLED, Arrays, Ragged, unpack
from avp.records.case import Build

TABLE = BUNDLED / "seen.npz"
NEAR = 10  # bases

_TRUNCATING = ("stop_gained", "frameshift_variant", "splice_donor_variant", "splice_acceptor_variant")


class Listing(NamedTuple):
    """What the list says of each allele that was asked about."""

    listed: np.ndarray  # this allele; for a change of several bases, each of them
    # Another allele starts at this position, or an indel of this length NEAR it: often this one, aligned otherwise.
    alike: np.ndarray


class GeneCounts(NamedTuple):
    """Listed alleles, by gene number."""

    truncating: np.ndarray
    truncating_hc: np.ndarray  # in which LOFTEE has high confidence
    missense: np.ndarray
    synonymous: np.ndarray


class ListedSites:
    """The listed alleles of one build, as arrays in the genome's order."""

    def __init__(self, arrays: Arrays) -> None:
        self.chrom_code, self.pos = arrays["chrom"], arrays["pos"]
        self.gene = arrays["gene"]  # -1 where HGNC doesn't know the name
        self.consequence, self.consequence_names = arrays["consequence"], unpack(arrays["consequence_names"])
        self.loftee, self.loftee_names = arrays["loftee"], unpack(arrays["loftee_names"])
        self._change = arrays["change"]
        self._bases = np.array([name.partition(">")[::2] for name in unpack(arrays["change_names"])], object)

    def __len__(self) -> int:
        return len(self.pos)

    def having(self, *consequences: str) -> np.ndarray:
        """The rows with one of these consequences."""
        return np.flatnonzero(np.isin(self.consequence_names, consequences)[self.consequence])

    def alleles(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """REF and ALT, as arrays of strings."""
        ref, alt = self._bases[self._change[rows]].T
        return ref, alt

    def site(self, row: int) -> Site:
        ref, alt = self._bases[self._change[row]]
        return CHROMOSOMES[self.chrom_code[row]], int(self.pos[row]), ref, alt


class Seen:
    """Each part is compiled and mapped only when it is first asked for."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge.whole

    def look_up(self, sites: Sequence[Site], build: Build) -> Listing:
        """`sites` are trimmed, as `site_of` gives them."""
        listing = self.look_up_keys(allele_keys(sites), build)
        parts = [  # gnomAD lists a change of several bases base by base
            (row, (chrom, pos + n, ref[n], alt[n]))
            for row, (chrom, pos, ref, alt) in enumerate(sites)
            if len(ref) == len(alt) > 1
            for n in range(len(ref))
            if ref[n] != alt[n]
        ]
        rows = np.array([row for row, _ in parts], int)
        listing.listed[rows] = True
        listing.listed[rows[~find_keys(self.keys(build), allele_keys(part for _, part in parts))[1]]] = False
        return listing

    def look_up_keys(self, keys: np.ndarray, build: Build) -> Listing:
        """Each allele as a whole."""
        known = self.keys(build)
        first, listed = find_keys(known, keys)
        before, after = known.take(first - 1, mode="wrap"), known.take(first + listed, mode="wrap")
        distance = np.minimum(np.abs(places(before) - places(keys)), np.abs(places(after) - places(keys)))
        alike = distance == 0
        indels = keys[rows := ((distance <= NEAR) & (length_changes(keys) != 0)).nonzero()[0]]
        start, end = known.searchsorted((places(indels) + np.array([[-NEAR], [NEAR + 1]])) << CHANGE_BITS)
        owner, place = Ragged(np.column_stack([start, end]).ravel(), known).places(2 * np.arange(len(rows)))
        similar = (length_changes(known[place]) == length_changes(indels)[owner]) & (known[place] != indels[owner])
        alike[rows[owner[similar]]] = True
        return Listing(listed, alike)

    def keys(self, build: Build) -> np.ndarray:
        """Every listed allele, as `allele_keys` numbers it, in order."""
        return self._compiled(f"seen_{build}", lambda: _compile_keys(build))["keys"]

    @cached_property
    def gene_counts(self) -> GeneCounts:
        return GeneCounts(**self._compiled("seen_genes", self._compile_counts))

    def sites_on(self, build: Build) -> ListedSites:
        return ListedSites(self._compiled(f"seen_sites_{build}", lambda: self._compile_sites(build)))

    def _compiled(self, name: str, build: Callable[[], Arrays]) -> Arrays:
        return self._knowledge.compiled(name, build, __file__, keying)

    def _genes(self, table: Arrays) -> np.ndarray:
        numbers = map(self._knowledge.genes.find, unpack(table["gene_names"]))
        return np.array([-1 if gene is None else gene for gene in numbers], np.int32)[table["gene"]]

    def _compile_counts(self) -> Arrays:
        with np.load(TABLE) as table:
            genes = self._genes(table)

            def among(column: str, *names: str) -> np.ndarray:
                return np.isin(unpack(table[f"{column}_names"]), names)[table[column]]

            kinds = {
                "truncating": among("consequence", *_TRUNCATING),
                "truncating_hc": among("consequence", *_TRUNCATING) & among("loftee", "HC"),
                "missense": among("consequence", "missense_variant"),
                "synonymous": among("consequence", "synonymous_variant"),
            }
        size = len(self._knowledge.genes)
        return {
            kind: np.bincount(genes[rows & (genes >= 0)], minlength=size).astype(np.int16)
            for kind, rows in kinds.items()
        }

    def _compile_sites(self, build: Build) -> Arrays:
        with np.load(TABLE) as table:
            present = table["lifted"] | (build == "GRCh37")
            columns = _alleles(table, build) | {"gene": self._genes(table)[present]}
            columns |= {name: table[name][present] for name in ("consequence", "loftee")}
            names = {f"{name}_names": table[f"{name}_names"] for name in ("change", "consequence", "loftee")}
        order = np.lexsort((columns["pos"], columns["chrom"]))
        return {name: column[order] for name, column in columns.items()} | names


def _alleles(table: Arrays, build: Build) -> dict[str, np.ndarray]:
    columns = {"chrom": table["chrom"], "pos": table["pos_steps"].cumsum(dtype=np.int32), "change": table["change"]}
    if build == "GRCh37":
        return columns
    columns["pos"] += table["shift_steps"].cumsum(dtype=np.int32)
    columns["change"] += table["change_shift"]
    lifted = table["lifted"]
    return {name: column[lifted] for name, column in columns.items()}


def _compile_keys(build: Build) -> Arrays:
    with np.load(TABLE) as table:
        alleles = _alleles(table, build)
        changes = np.array([change_key(*name.split(">")) for name in unpack(table["change_names"])])
    keys = np.sort(joined_keys(alleles["chrom"], alleles["pos"], changes[alleles["change"]]))
    return {"keys": keys[np.diff(keys, prepend=0) > 0]}  # two sites can lift to one
