"""A labelled feature table, and the file in which a model keeps it for the next retraining."""

from __future__ import annotations

import dataclasses
import lzma
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from avp.evidence.features.catalogue import FEATURES, RENAMED, stand_in
from avp.evidence.features.formulas import Columns
from avp.ranking.migrations import row_weights_of_format_1
from avp.ranking.sampling import thin
from avp.ranking.scorer import SUMS
from avp.records.errors import InputError

FORMAT = 2
COMPRESSION = 2  # numpy's own level takes three times as long, to save 6%
LEVELS = ["case", "gene", "answer", "novelty"]


@dataclasses.dataclass
class SolvedTable:
    """Solved cases' candidates, one a row.

    Attributes
    ----------
    features : pandas.DataFrame
        Its index holds the case's fingerprint, the candidate's gene, the case's causal gene (`answer`) and its novelty.
    causal : ndarray of bool
    weights : ndarray of float
        How many rows each stands for, where the table is thinned. Give them to `fit` as `sample_weight`.
    problems : list of str
        The cases that were left out, and why.
    """

    features: pd.DataFrame
    causal: np.ndarray
    weights: np.ndarray
    problems: list[str] = dataclasses.field(default_factory=list)

    @classmethod
    def joined(cls, tables: Sequence[SolvedTable]) -> SolvedTable:
        return cls(
            with_stand_ins(pd.concat([table.features for table in tables])),
            np.concatenate([table.causal for table in tables]),
            np.concatenate([table.weights for table in tables]),
            [problem for table in tables for problem in table.problems],
        )

    def __getitem__(self, rows: np.ndarray) -> SolvedTable:
        return SolvedTable(self.features.iloc[rows], self.causal[rows], self.weights[rows])

    def thinned(self, evidence: np.ndarray, others: float, rng: np.random.Generator) -> SolvedTable:
        rows, weights = thin(evidence, self.causal, self.weights, others, rng)
        return SolvedTable(self.features.iloc[rows], self.causal[rows], weights)

    def level(self, name: str) -> np.ndarray:
        return self.features.index.get_level_values(name).to_numpy()

    @property
    def columns(self) -> Columns:
        return dict(zip(self.features.columns, self.features.to_numpy(np.float32).T, strict=True))

    @property
    def cases(self) -> int:
        return len(self.features.index.unique("case"))


def with_stand_ins(features: pd.DataFrame) -> pd.DataFrame:
    """With all of the catalogue's features, first, and a stand-in where a part of the table lacked one."""
    names = list(dict.fromkeys([*FEATURES, *features.columns]))
    values = features.reindex(columns=names).to_numpy(np.float32, copy=True)
    np.copyto(values, np.array([stand_in(name) for name in names], np.float32), where=np.isnan(values))
    return pd.DataFrame(values, features.index, names, copy=False)


def save_table(table: SolvedTable, path: Path) -> None:
    index = table.features.index.remove_unused_levels()
    arrays = {"format": np.array(FORMAT), "causal": table.causal, "names": np.array(list(table.features.columns))}
    arrays["weights"] = table.weights.astype(np.float32)
    for name, values, codes in zip(LEVELS, index.levels, index.codes, strict=True):
        arrays |= {f"{name}_values": values.to_numpy(str), f"{name}_codes": np.asarray(codes)}
    for number, column in enumerate(table.columns.values()):  # few distinct values, whose codes compress well
        codes, values = pd.factorize(column, sort=True, use_na_sentinel=False)
        arrays |= {f"{number}_values": values, f"{number}_codes": codes.astype(np.min_scalar_type(len(values)))}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=COMPRESSION) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)


def load_table(path: Path) -> SolvedTable:
    try:
        return _read_table(path)
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, lzma.LZMAError):
        raise InputError(f"{path}: the model's table is damaged. Copy the model again, or retrain it.") from None


def _read_table(path: Path) -> SolvedTable:
    with np.load(path, allow_pickle=False) as arrays:

        def column(key: str | int) -> np.ndarray:
            return arrays[f"{key}_values"][arrays[f"{key}_codes"]]

        names, causal = arrays["names"].tolist(), arrays["causal"]
        if arrays["format"] == 1:
            columns = {name: column(f"feature_{name}") for name in names if name not in SUMS}
            weights = row_weights_of_format_1(column("feature_total_evidence"), causal)
        elif arrays["format"] == FORMAT:
            columns, weights = {name: column(number) for number, name in enumerate(names)}, arrays["weights"]
        else:
            raise InputError(f"{path}: table format {arrays['format']}, but this avp reads {FORMAT}. Upgrade avp.")
        levels, codes = ([arrays[f"{name}_{part}"] for name in LEVELS] for part in ("values", "codes"))
        features = pd.DataFrame(columns, pd.MultiIndex(levels, codes, names=LEVELS), copy=False)
        return SolvedTable(with_stand_ins(features.rename(columns=RENAMED)), causal, weights.astype(float))
