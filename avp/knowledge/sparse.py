"""A sparse matrix in the index, and weighted sums of its rows."""

from __future__ import annotations

import numpy as np

from avp.knowledge.store import Arrays, Ragged

FULL = 1 / 5  # a row with this share of the columns is added up faster with its zeros than without


class SparseRows:
    """The few fullest rows, such as an organ system's diseases, hold most values, and are also stored whole."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        self.columns, self.values = Ragged.load(arrays, name), arrays[f"{name}_values"]
        self._whole, self._whole_row = arrays[f"{name}_whole"], arrays[f"{name}_whole_row"]

    def total(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each column, the weighted sum of its values in these rows."""
        weights, whole_rows = weights.astype(np.float32), self._whole_row.take(rows)
        is_whole = whole_rows >= 0
        # Not `@`, after which BLAS's threads would spin.
        total = np.einsum("i,ij->j", weights[is_whole], self._whole.take(whole_rows[is_whole], axis=0))
        if len(rows := rows[~is_whole]):
            first, last = self.columns.starts.take(rows), self.columns.starts[1:].take(rows)
            spans = list(map(slice, first.tolist(), last.tolist()))
            values = np.concatenate([self.values[span] for span in spans])
            values *= weights[~is_whole].repeat(last - first)
            np.add.at(total, np.concatenate([self.columns.values[span] for span in spans], dtype=np.intp), values)
        return total


def compile_rows(name: str, columns: Ragged, values: np.ndarray, width: int) -> dict[str, np.ndarray]:
    """`values` are in the order of `columns.values`."""
    full = np.flatnonzero(columns.lengths > FULL * width)
    whole, whole_row = np.zeros((len(full), width), np.float32), np.full(len(columns), -1, np.int32)
    row, place = columns.places(full)
    whole[row, columns.values[place]], whole_row[full] = values[place], np.arange(len(full))
    return {
        **Ragged(columns.starts, columns.values.astype(np.min_scalar_type(width))).stored(name),
        f"{name}_values": values.astype(np.float32),
        f"{name}_whole": whole,
        f"{name}_whole_row": whole_row,
    }
