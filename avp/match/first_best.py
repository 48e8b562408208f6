"""`argmax` for many rows of unequal length at once."""

from __future__ import annotations

import numpy as np


def first_best(owner: np.ndarray, values: np.ndarray, owners: int) -> np.ndarray:
    """For each owner, the place of the first of its highest values, or -1 if it has none."""
    highest, first = np.full(owners, -np.inf, values.dtype), np.full(owners, -1)
    np.maximum.at(highest, owner, values)
    places = np.flatnonzero(values == highest[owner])[::-1]
    first[owner[places]] = places  # the last assignment stands
    return first
