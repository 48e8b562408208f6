"""Every constant that the phenotype match learns or assumes. A model stores its own, as `match.json`."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

import orjson

from avp.assets import asset_folder

VERSION = 1
LARGEST = 1e3


class ProfileWeights(NamedTuple):
    """How one kind of profile explains a finding through an ancestor of the finding, or through the finding itself."""

    share: float
    itself: float  # factor for the finding itself
    backoff: float  # power of the finding's share of the ancestor's background mass
    rarity: float  # power of the ancestor's rarity
    dilution: float  # power by which a long profile counts less
    padding: float  # added to a profile's length


class FindingWeights(NamedTuple):
    """How much each of a patient's findings counts."""

    temperature: float
    crowding: float  # power by which each of many findings counts less
    redundancy: float  # the same for findings that are alike
    commonness: float  # power by which a common finding counts more
    clinic_background: float  # the share of the background that comes from solved cases, and not from annotations


class PartWeights(NamedTuple):
    """Of the four scores, in their sum."""

    ontology: float
    closeness: float
    keywords: float
    graph: float


class PriorWeights(NamedTuple):
    """Of the logs of a link's sizes. Mostly they offset how much a long profile matches by chance."""

    disease_findings: float
    gene_findings: float
    solved_cases: float
    any_solved_case: float
    orphanet: float
    genes_of_disease: float
    diseases_of_gene: float
    coding_length: float


class DiseaseWeights(NamedTuple):
    """For a disease's score among all diseases, by its own annotations alone."""

    ontology: float
    closeness: float
    disease_findings: float
    orphanet: float
    genes_of_disease: float


class ChoiceWeights(NamedTuple):
    """For choosing among one gene's diseases. Only published patients can teach this, and the embedding was trained
    on their papers' annotations, so `closeness` would look better than it is and has no part here."""

    ontology: float
    disease_findings: float
    orphanet: float
    genes_of_disease: float


class Assumed(NamedTuple):
    """What a list of solved patients' findings can't teach. Fitting leaves these as they are."""

    named: float  # log odds for a disease or gene that the note names
    named_crowding: float  # power by which a name that fits many genes says less of each
    relative: float  # the weight of a relative's finding or diagnosis, where the patient's own has 1
    resolved: float  # that of a finding that has gone
    other_mode: float  # the weight left to a disease whose inheritance the genotype doesn't fit
    known_disease: float  # the shares of patients, before any variant is seen
    new_disease: float
    new_gene: float


POSITIVE = {"share", "itself", "padding", "temperature"}
SHARES = {"clinic_background", "relative", "resolved", "other_mode", "known_disease", "new_disease", "new_gene"}


class MatchWeights(NamedTuple):
    below: ProfileWeights  # the disease's annotations at or below the ancestor
    exactly: ProfileWeights  # its annotation with the ancestor itself
    of_gene: ProfileWeights  # all of the gene's diseases together
    reported: ProfileWeights  # what clinics report for the gene
    findings: FindingWeights
    parts: PartWeights
    prior: PriorWeights
    disease: DiseaseWeights
    choice: ChoiceWeights
    assumed: Assumed

    @classmethod
    def from_json(cls, stored: Any) -> MatchWeights:
        """Raises ValueError, naming the first weight that is missing, unknown or impossible."""
        if not isinstance(stored, dict) or stored.get("version") != VERSION:
            raise ValueError(f"the weights of the phenotype match are not of version {VERSION}")
        _check_names("", stored, ("version", *cls._fields))
        groups = []
        for group, kind in get_type_hints(cls).items():
            _check_names(f"{group}.", stored[group], kind._fields)
            groups.append(kind(**{name: _checked(group, name, value) for name, value in stored[group].items()}))
        return cls(*groups)

    def replaced(self, group: str, name: str, value: float) -> MatchWeights:
        return self._replace(**{group: getattr(self, group)._replace(**{name: value})})

    def to_json(self) -> dict[str, Any]:
        return {"version": VERSION} | {group: getattr(self, group)._asdict() for group in self._fields}


@cache
def shipped_weights() -> MatchWeights:
    """Those of the shipped model, for what has no model of its own."""
    return _read(asset_folder("models") / "default" / "match.json")


def weights_of_format_1() -> MatchWeights:
    """Those that avp 0.1.0 had in its code, and that every model of format 1 was trained with."""
    return _read(Path(__file__).with_name("weights_0.1.0.json"))


def _read(path: Path) -> MatchWeights:
    return MatchWeights.from_json(orjson.loads(path.read_bytes()))


def _check_names(prefix: str, stored: Any, names: tuple[str, ...]) -> None:
    given = set(stored) if isinstance(stored, dict) else set()
    if wrong := sorted(given ^ set(names)):
        raise ValueError(f"the match weight {prefix}{wrong[0]} is {'unknown' if wrong[0] in given else 'missing'}")


def _checked(group: str, name: str, value: Any) -> float:
    lowest, highest = (0, 1) if name in SHARES else (0 if name in POSITIVE else -LARGEST, LARGEST)
    if type(value) not in (int, float) or not lowest < value < highest:
        raise ValueError(f"the match weight {group}.{name} is {value!r}, not a number between {lowest} and {highest:g}")
    return float(value)
