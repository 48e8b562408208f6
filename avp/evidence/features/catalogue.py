"""The features, as features/catalogue.tsv lists them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from avp.assets import asset_folder
from avp.evidence.columns import MANY, compact, row_count
from avp.evidence.features.formulas import Columns

FILTER_VALUE = "FILTER="  # starts the name of a feature that is 1 for the calls with one value of FILTER
EXPONENT_BITS = 0x7F800000  # of a float32


class Feature(NamedTuple):
    name: str
    version: int  # raised when the same input comes to give another value
    group: str
    unit: str
    missing: float  # stands in where the file or the knowledge has no value
    harmless: float | None  # what an explanation compares with; None for what it leaves as it is
    meaning: str
    formerly: str  # the name that older models know it by


def _read() -> dict[str, Feature]:
    _, *lines = asset_folder("features").joinpath("catalogue.tsv").read_text("utf-8").splitlines()
    features = {}
    for name, version, group, unit, missing, harmless, formerly, meaning in (line.split("\t") for line in lines):
        stand_in, baseline = float(np.float16(missing or 0)), float(harmless) if harmless else None
        features[name] = Feature(name, int(version), group, unit, stand_in, baseline, meaning, formerly)
    return features


CATALOGUE = _read()
FEATURES = list(CATALOGUE)
RENAMED = {feature.formerly: feature.name for feature in CATALOGUE.values() if feature.formerly}


def stand_in(name: str) -> float | None:
    """What a feature is where it has no value. None for a user's own."""
    return CATALOGUE[name].missing if name in CATALOGUE else 0.0 if name.startswith(FILTER_VALUE) else None


def filled(columns: Columns) -> Columns:
    """With stand-ins for NaN, and rounded to half precision, so that a stored table loses nothing.

    MANY candidates' are held as float16 too: read them with `rows_of`, since numpy would calculate in that precision.
    """
    if row_count(columns) < MANY:
        return _filled(columns)
    return {name: compact(_filled({name: values})[name].astype(np.float16)) for name, values in columns.items()}


def _filled(columns: Columns) -> Columns:
    measured = [name for name, values in columns.items() if values.dtype != bool]
    values = np.array([columns[name] for name in measured], np.float32)
    if measured:
        np.copyto(values, np.array([[stand_in(name)] for name in measured], np.float32), where=np.isnan(values))
        _round_to_half(values.clip(-6e4, 6e4, out=values))
    rounded = dict(zip(measured, values, strict=True))
    return {name: rounded[name] if name in rounded else column.astype(np.float32) for name, column in columns.items()}


def _round_to_half(values: np.ndarray) -> None:
    """As a cast to float16 and back, which numpy does slowly: a sum with a number 2^13 times larger loses 13 bits."""
    power_of_two = (values.view(np.int32) & EXPONENT_BITS).view(np.float32)
    large = np.maximum(power_of_two, 2**-14, out=power_of_two)  # below this, float16's steps get no finer
    large *= 1.5 * 2**13
    values += large
    values -= large
