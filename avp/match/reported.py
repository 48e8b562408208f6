"""Which findings clinics really report for each gene, pooled over solved cases."""

from __future__ import annotations

import collections
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field


@dataclass
class Reported:
    """By symbol and HPO id, so that it outlives a release of HPO."""

    cases: dict[str, int] = field(default_factory=dict)  # gene -> solved cases
    findings: dict[str, dict[str, int]] = field(default_factory=dict)  # gene -> finding -> cases that report it
    _shipped_version: str = field(default="", init=False, compare=False)  # JSON leaves out a name like this

    def __post_init__(self) -> None:
        for gene, counts in self.findings.items():
            whole = isinstance(sum(counts.values(), self.cases[gene]), int)
            if not (whole and 0 < min(counts.values()) <= max(counts.values()) <= self.cases[gene] < 1e9):
                raise ValueError(f"the counts of {gene} are impossible")

    @property
    def shipped_version(self) -> str:
        """The checksum of their file if these are the default model's counts, and empty for any others."""
        return self._shipped_version

    @shipped_version.setter
    def shipped_version(self, checksum: str) -> None:
        self._shipped_version = checksum

    def plus(self, patients: Iterable[tuple[str, Sequence[str]]]) -> Reported:
        """With these patients, each a gene and its findings, counted too."""
        cases = collections.Counter(self.cases)
        findings = {gene: collections.Counter(counts) for gene, counts in self.findings.items()}
        for gene, hpo_ids in patients:
            if hpo_ids:
                cases[gene] += 1
                findings.setdefault(gene, collections.Counter()).update(set(hpo_ids))
        return Reported(dict(sorted(cases.items())), {g: dict(sorted(c.items())) for g, c in sorted(findings.items())})
