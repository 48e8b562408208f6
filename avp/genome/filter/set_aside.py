"""One file's deep intronic records as the filter meets them: the first are parsed, and the rest packed."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from avp.genome.annotations.joins import Joins
from avp.genome.filter import rules
from avp.genome.filter.results import MOST_DEEP_INTRONIC, FilteredFile, PackedBlock
from avp.genome.vcf.packed import pack
from avp.genome.vcf.workers import SharedFlag
from avp.records.genome import Candidate, SetAside


class WaitingRecords:
    """Fills the result's `deep_intronic`, `packed` and `knows_introns`. Those of suspected genes are all parsed."""

    def __init__(self, result: FilteredFile, filter: rules.Filter) -> None:
        self._result, self._filter = result, filter
        self._most = math.inf if filter.suspects else MOST_DEEP_INTRONIC
        self._to_pack: list[tuple[str, list[Candidate]]] = []
        self.packing = SharedFlag()  # the processes that scan the file ask it too

    def add(self, line: str, record: SetAside) -> None:
        if self.packing:
            self._to_pack.append((line, record.candidates))
        else:
            self._result.deep_intronic.append(record)
            if len(self._result.deep_intronic) > self._most:
                self.packing.set()

    def end_block(self) -> None:
        records, self._to_pack = self._to_pack, []
        if records:
            genes = frozenset(candidate.gene for _, found in records for candidate in found)
            positions = np.array([found[0].pos for _, found in records], np.int32)
            text = "".join(line + "\n" for line, _ in records).encode()
            self._result.packed.append(PackedBlock(genes, positions, pack(text)))

    def settle(self, joins: Joins | None) -> None:
        """Look the parsed ones up, and see whether the frequencies reach introns: there, most variants have one."""
        result, records = self._result, self._result.deep_intronic
        if joins:
            for record in records:
                for candidate in record.candidates:
                    joins.fill(candidate)
        unseen = _without(records, lambda candidate: candidate.frequency)
        covered = 2 * len(unseen) < len(records) or 2 * result.counts[rules.FREQUENCY] > result.counts.total()
        result.knows_introns = result.has_frequencies and (covered or not self.packing)
        rare = _without(records, lambda candidate: not rules.is_ultra_rare(candidate))
        result.deep_intronic = _without(rare, self._filter.optional_removal)
        if not result.knows_introns:
            mark_unmeasured(result.deep_intronic)


def mark_unmeasured(records: list[SetAside]) -> None:
    for record in records:
        for candidate in record.candidates:
            if candidate.frequency is None:
                candidate.unmeasured = candidate.frequency_in_doubt = True


def _without(records: list[SetAside], goes: Callable[[Candidate], object]) -> list[SetAside]:
    rest = (SetAside([c for c in found if not goes(c)], reason) for found, reason in records)
    return [record for record in rest if record.candidates]
