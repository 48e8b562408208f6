"""The compiled index: named sets of arrays, built once and memory-mapped."""

from __future__ import annotations

import itertools
import json
import lzma
import mmap
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np
from isal.isal_zlib import crc32

from avp.files import atomic_path
from avp.records.errors import AvpError

Arrays = Mapping[str, np.ndarray]

BUNDLED = Path(__file__).parent / "data"
ARRAYS, CONTENTS = "arrays", "contents.json"  # a part's arrays end to end, and where each one stands
ALIGNMENT = 64  # bytes
KEPT_BUILDS = 4  # of each part, so that a few installs can share a home


def home() -> Path:
    """Where the index lives: a cache, which may be deleted at any time."""
    return _user_folder("XDG_CACHE_HOME", ".cache")


def added_folder() -> Path:
    """Where added data lives. What an earlier avp kept in the cache is brought here first."""
    folder, cached = _user_folder("XDG_DATA_HOME", ".local/share") / "data", home() / "data"
    if cached.is_dir() and cached.resolve() != folder.resolve():
        from avp.knowledge.migration import move_added

        return move_added(cached, folder)
    return folder


def _user_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get("AVP_HOME") or Path(os.environ.get(variable) or Path.home() / default, "avp"))


def bundled_columns(name: str) -> dict[str, tuple[str, ...]]:
    lines = lzma.decompress((BUNDLED / f"{name}.tsv.xz").read_bytes()).decode().split("\n")[:-1]
    return {column[0]: column[1:] for column in zip(*(line.split("\t") for line in lines), strict=True)}


def pack(strings: Iterable[str]) -> np.ndarray:
    return np.frombuffer("\0".join([*strings, ""]).encode(), np.uint8)


def unpack(array: np.ndarray) -> list[str]:
    return array.tobytes().decode().split("\0")[:-1]


def distinct(values: np.ndarray) -> np.ndarray:
    """As `np.unique`, which takes several times as long."""
    ordered = np.sort(values)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def stable_order(numbers: np.ndarray) -> np.ndarray:
    """As a stable `np.argsort` of whole numbers, which takes several times as long as a plain sort."""
    bits = len(numbers).bit_length()
    return np.sort(numbers.astype(np.int64) << bits | np.arange(len(numbers))) & (1 << bits) - 1


class Ragged:
    """Rows of unequal length, as in a CSR matrix: row i is values[starts[i]:starts[i + 1]]."""

    def __init__(self, starts: np.ndarray, values: np.ndarray) -> None:
        self.starts, self.values = starts, values

    @classmethod
    def of(cls, rows: Sequence[Iterable[float]], dtype: type = np.int32) -> Ragged:
        lists = [list(row) for row in rows]
        starts = np.fromiter(itertools.accumulate(map(len, lists), initial=0), np.int64)
        return cls(starts, np.fromiter(itertools.chain.from_iterable(lists), dtype))

    @classmethod
    def grouped(cls, rows: np.ndarray, values: np.ndarray, count: int) -> Ragged:
        """From pairs of row and value; values keep their order within a row."""
        order = stable_order(rows)
        return cls(np.searchsorted(rows[order], np.arange(count + 1)), values[order])

    @classmethod
    def load(cls, arrays: Arrays, name: str) -> Ragged:
        return cls(arrays[f"{name}_starts"], arrays[name])

    def stored(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}_starts": self.starts, name: self.values}

    def __getitem__(self, row: int) -> np.ndarray:
        return self.values[self.starts[row] : self.starts[row + 1]]

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[row] for row in range(len(self)))

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def rows(self) -> np.ndarray:
        """The row of each value."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def places(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For all values of the given rows: the position in `rows`, and the position in `values`."""
        first = self.starts[rows]
        lengths = self.starts[rows + 1] - first
        owner = np.arange(len(rows)).repeat(lengths)
        return owner, np.arange(len(owner)) + (first - lengths.cumsum() + lengths)[owner]

    def transposed(self, count: int) -> Ragged:
        return Ragged.grouped(self.values, self.rows, count)


class Lookup:
    """Names with their numbers. They are stored sorted, since a dictionary takes longer to build than to ask."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        self._names, self._numbers = arrays[name], arrays[f"{name}_numbers"]

    @staticmethod
    def stored(name: str, numbers: Mapping[str, int]) -> dict[str, np.ndarray]:
        names = np.array([*map(str.encode, numbers)], bytes)
        order = np.argsort(names)
        return {name: names[order], f"{name}_numbers": np.array([*numbers.values()], np.int32)[order]}

    def get(self, name: str) -> int | None:
        spelled = name.encode(errors="surrogatepass")
        at = self._names.searchsorted(spelled[: self._names.itemsize])  # or numpy would widen all the names
        return self._numbers.item(at) if at < len(self._names) and self._names.item(at) == spelled else None


def fingerprint(*contents: bytes) -> str:
    return f"{crc32(b'|'.join(contents)):08x}"


def load_or_build(name: str, key: str, build: Callable[[], Arrays]) -> Arrays:
    """The part's arrays. One process builds a missing or damaged part while the others wait."""
    folder = home() / "index" / f"{name}-{key}"
    if arrays := _load(folder):
        return arrays
    from filelock import FileLock

    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / f"{name}.lock"):
            if arrays := _load(folder):
                return arrays
            arrays = _with_progress(name, build)
            _save(folder, arrays)
            builds = sorted(folder.parent.glob(f"{name}-{'?' * len(key)}"), key=os.path.getmtime)
            for stale in builds[:-KEPT_BUILDS]:
                shutil.rmtree(stale, ignore_errors=True)
    except OSError as error:
        raise AvpError(
            f"{folder.parent}: the index can't be written ({error.strerror}). Set AVP_HOME to a writable folder."
        ) from None
    return _load(folder) or arrays


def release(arrays: Arrays) -> None:
    """Give back the memory of a part's mapped pages. Those that are read again come back from the file."""
    if isinstance(mapped := next(iter(arrays.values())).base, mmap.mmap):
        mapped.madvise(mmap.MADV_DONTNEED)


def _with_progress(name: str, build: Callable[[], Arrays]) -> Arrays:
    from tqdm import tqdm

    style = "{desc} {bar:20} {elapsed}"
    with tqdm(
        total=1, desc=f"Compiling the index, once: {name:<12}", bar_format=style, file=sys.stderr, disable=None
    ) as bar:
        arrays = build()
        bar.update()
    return arrays


def _save(folder: Path, arrays: Arrays) -> None:
    with atomic_path(folder) as draft:
        draft.mkdir()
        places = {}
        with (draft / ARRAYS).open("wb") as stream:
            for name, array in arrays.items():
                array = np.asarray(array, order="C")
                places[name] = array.shape, array.dtype.str, stream.tell()
                stream.write(array.ravel().view(np.uint8).data)
                stream.write(bytes(ALIGNMENT - stream.tell() % ALIGNMENT))
        with (draft / ARRAYS).open("rb") as stream:
            seal = {"stamp": _stamp(stream, places), "checksum": _checksum(stream, places)}
        (draft / CONTENTS).write_text(json.dumps({"places": places, **seal}))


def _load(folder: Path) -> Arrays | None:
    """A file that has not been touched since it was written isn't read through. A copied one is."""
    try:
        contents = json.loads((folder / CONTENTS).read_bytes())
        with (folder / ARRAYS).open("rb") as stream:
            places = contents["places"]
            if contents["stamp"] != _stamp(stream, places) and contents["checksum"] != _checksum(stream, places):
                return None
            mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        return {name: np.ndarray(shape, dtype, mapped, start) for name, (shape, dtype, start) in places.items()}
    except Exception:  # whatever the damage, the remedy is to build the part again
        return None


def _stamp(stream: BinaryIO, places: Mapping[str, object]) -> str:
    """By the time of change, which no write leaves as it was."""
    status = os.fstat(stream.fileno())
    return fingerprint(json.dumps([places, status.st_size, status.st_ctime_ns]).encode())


def _checksum(stream: BinaryIO, places: Mapping[str, object]) -> int:
    checksum = crc32(json.dumps(places).encode())
    while block := stream.read(1 << 18):
        checksum = crc32(block, checksum)
    return checksum
