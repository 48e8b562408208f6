"""Reanalysis: what a reviewer would look at again since an earlier result, and why."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from avp.records.ranking import RankedVariant, Ranking
from avp.report import wording
from avp.report.earlier import IDENTITY, Earlier, check_same_patient, read_earlier
from avp.report.wording import PATHOGENIC

__all__ = ["Change", "Reanalysis", "compare", "read_earlier"]

# A candidate is worth a review within these ranks and from this score. Below, any change shuffles the order.
REVIEWED, REVIEWED_SCORE = 20, 0.01
CLEAR_EFFECT = 0.5  # a change in log odds that is worth naming
WHOLE = 0.9  # a TSV with this share of today's number of rows was not cut by --top
WATCHED = {
    "clinvar": "ClinVar",
    "classification": "classification",
    "acmg_class": "ACMG class",
    "disease": "disease",
    "genotype": "genotype",
    "inheritance": "inheritance",
    "consequence": "consequence",
}
HARMLESS = {"benign", "likely_benign", ""}


class Change(NamedTuple):
    change: str = ""  # new, up, down, changed or empty
    previous_rank: int | None = None
    reason: str = ""

    def label(self, rank: int) -> str:
        if self.change not in ("up", "down"):
            return self.change
        moved = self.previous_rank is not None and (rank < self.previous_rank) == (self.change == "up")
        return f"{self.change} from {self.previous_rank}" if moved else f"score {self.change}"


@dataclass
class Reanalysis:
    changes: dict[int, Change]  # by today's rank
    causes: list[str]  # what differs between the two runs as a whole
    gone: list[dict[str, Any]]  # earlier leading variants that are no longer candidates
    secondary_before: list[int] = field(default_factory=list)  # the earlier ranks of secondary findings

    def of(self, variant: RankedVariant) -> Change:
        return self.changes[variant.rank]

    def to_review(self, variant: RankedVariant) -> bool:
        """Other callers and filters bring hundreds of new candidates, nearly all harmless."""
        change = self.of(variant).change
        if change != "new":
            return bool(change)
        return _is_reviewed(variant.rank, variant.score) or wording.classification(variant)[0] in PATHOGENIC

    @property
    def summary(self) -> str:
        counts = Counter(change.change for change in self.changes.values())
        parts = [f"{counts[kind]:,} {kind}" for kind in ("new", "up", "down", "changed") if counts[kind]]
        if self.gone:
            parts.append("gone: " + ", ".join(f"{old['gene']} (rank {old['rank']})" for old in self.gone))
        causes = "".join(f" {cause[0].upper()}{cause[1:]}." for cause in self.causes)
        return f"Since the earlier result: {', '.join(parts) or 'nothing to review again'}.{causes}"


def identity(variant: RankedVariant) -> tuple[str, ...]:
    candidate = variant.candidate
    return candidate.gene, candidate.chrom, str(candidate.pos), candidate.ref, candidate.alt


def earlier_rows(earlier: Earlier) -> dict[tuple[str, ...], list[dict[str, Any]]]:
    rows: dict[tuple[str, ...], list[dict[str, Any]]] = {}
    for old in earlier.variants:
        rows.setdefault(tuple(old[name] for name in IDENTITY), []).append(old)
    return rows


def compare(ranking: Ranking, earlier: Earlier) -> Reanalysis:
    check_same_patient(ranking, earlier)
    causes, listed = _causes(ranking, earlier), len(earlier.variants)
    cut = listed < WHOLE * len(ranking.variants) if earlier.cut is None else earlier.cut
    before, changes = earlier_rows(earlier), {}
    for variant in ranking.variants:
        if same := before.get(identity(variant)):
            changes[variant.rank] = _change(variant, same.pop(0), causes)
        elif not cut:
            changes[variant.rank] = Change("new", None, "not a candidate before")
        elif variant.rank <= listed and variant.score >= REVIEWED_SCORE:
            changes[variant.rank] = Change("new", None, f"not among the {listed:,} that the earlier result lists")
        else:
            changes[variant.rank] = Change()
    left = sorted((old for same in before.values() for old in same), key=lambda old: old["rank"])
    gone = [
        {"rank": old["rank"], "gene": old["gene"], "variant": "-".join(old[name] for name in IDENTITY[1:])}
        for old in left
        if old["rank"] <= REVIEWED
    ]
    partial = f"the earlier result lists only {wording.count(listed, 'candidate')}, so the others can't be compared"
    secondary = sorted(old["rank"] for old in earlier.variants if old["secondary"])
    return Reanalysis(changes, [*causes.values(), *[partial] * cut], gone, secondary)


def _causes(ranking: Ranking, earlier: Earlier) -> dict[str, str]:
    """What differs between the runs: in a word, and in full."""
    causes: dict[str, str] = {}
    if earlier.proband not in ("", proband := ranking.genome.family[0].name):
        causes["sample"] = f"the sample was named {earlier.proband} and is now {proband}, with the same variants"
    if earlier.findings is not None:
        now = {f.hpo_id: f.label for f in ranking.phenotype.findings if f.status == "present"}
        added = ", ".join(label for term, label in now.items() if term not in earlier.findings)
        removed = ", ".join(label for term, label in earlier.findings.items() if term not in now)
        if edits := [f"{verb} {labels}" for verb, labels in (("added", added), ("removed", removed)) if labels]:
            causes["findings"] = f"findings changed ({'; '.join(edits)})"
    for name, version in ranking.versions.items():
        if earlier.versions.get(name, version) != version:
            causes[name] = f"the {name} version changed from {earlier.versions[name]} to {version}"
    return causes


def _change(variant: RankedVariant, old: dict[str, Any], causes: dict[str, str]) -> Change:
    values = _changed_values(variant, old)
    reasons = [
        f"{WATCHED.get(name, name)} {wording.words(was) or 'none'} -> {wording.words(now) or 'none'}"
        for name, (was, now) in values.items()
    ]
    reviewed = _is_reviewed(variant.rank, variant.score) or _is_reviewed(old["rank"], old["score"])
    shift = _log_odds(variant.score) - _log_odds(old["score"])
    if reviewed and abs(shift) >= CLEAR_EFFECT and abs(variant.score - old["score"]) >= REVIEWED_SCORE:
        reasons += _phenotype_shift(variant, old) if "findings" in causes else []
        because = f" with the new {' and '.join(causes)}" if causes else ""
        reasons.append(f"score {old['score']:.2g} -> {variant.score:.2g}{because}")
        change = "changed" if variant.rank == old["rank"] else "up" if shift > 0 else "down"
        return Change(change, old["rank"], "; ".join(reasons))
    if (reviewed and values) or _matters_at_any_rank(variant, values):
        return Change("changed", old["rank"], "; ".join(reasons))
    return Change("", old["rank"])


def _changed_values(variant: RankedVariant, old: dict[str, Any]) -> dict[str, tuple[str, str]]:
    candidate = variant.candidate
    now = {
        "clinvar": candidate.clinvar,
        "classification": wording.classification(variant)[0],
        "acmg_class": variant.acmg.label,
        "disease": variant.disease_name,
        "genotype": wording.genotype(candidate.calls[0]),
        "inheritance": variant.inheritance.mode,
        "consequence": candidate.consequence,
    }
    values = {name: (str(old[name]), now[name]) for name in WATCHED if name in old and old[name] != now[name]}
    if any(verdict.own and verdict.stands for verdict in candidate.verdicts):  # the reviewer knows of their own
        values.pop("classification", None)
    if "classification" in values:
        values.pop("acmg_class", None)
    if old.get("disease_id") == variant.disease_id:  # only renamed
        values.pop("disease", None)
    if "frequency" in old and (was := _frequency(old["frequency"])) != (today := _frequency(candidate.frequency)):
        values["frequency"] = was, today
    return values


def _matters_at_any_rank(variant: RankedVariant, values: dict[str, tuple[str, str]]) -> bool:
    classes = [values[name] for name in ("classification", "acmg_class") if name in values]
    if any((was in PATHOGENIC) != (now in PATHOGENIC) for was, now in classes):
        return True
    if not HARMLESS.issuperset(values.get("clinvar", ())):
        return True
    first_disease = "disease" in values and not values["disease"][0]
    return (first_disease or "genotype" in values) and wording.classification(variant)[0] not in HARMLESS


def _phenotype_shift(variant: RankedVariant, old: dict[str, Any]) -> list[str]:
    """The effects of other evidence shift with the phenotype's, though none of their values did."""
    if not variant.explanation or not old["effects"]:
        return []
    shift = variant.explanation.effects.get("phenotype", 0) - old["effects"].get("phenotype", 0)
    return [f"phenotype evidence is {'stronger' if shift > 0 else 'weaker'}"] * (abs(shift) >= CLEAR_EFFECT)


def _is_reviewed(rank: int, score: float) -> bool:
    return rank <= REVIEWED and score >= REVIEWED_SCORE


def _frequency(value: object) -> str:
    try:
        return f"{float(value):.2g}"  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return "none"


def _log_odds(score: float) -> float:
    score = min(max(score, 1e-9), 1 - 1e-9)
    return math.log(score / (1 - score))
