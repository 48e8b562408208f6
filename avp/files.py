"""Reading text and tables as people save them, and writing files atomically."""

from __future__ import annotations

import contextlib
import csv
import errno
import functools
import gzip
import itertools
import os
import re
import shutil
import time
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

from avp.guard import check_replaceable, is_stream, release
from avp.records.errors import InputError, OutputError

TITLE_ROWS = 30  # how far down a table's header may stand
EMPTY_CELLS = {"", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_TOTAL = re.compile(r"(?i)(grand |sub-?)?totals?:?[\d\s.,%+-]*")
DRAFTS, REPLACED = ".avp-draft-", ".replaced"
_HOST = f"{zlib.crc32(os.fsencode(os.uname().nodename)):08x}"


@contextlib.contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """A UTF-8 text file, gzipped if its name says so."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as stream:
            yield stream
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as plain text in UTF-8.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path}: the compressed file is truncated or damaged. Copy it again.") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{error.filename}: {error.strerror}. Check the path.") from None


def read_text(path: Path) -> str:
    with open_text(path) as stream:
        return stream.read()


def column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().lstrip("#").strip().lower())


def read_table(path: Path, required: Collection[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and cells, by lower-case column name. Empty cells are ""."""
    with open_text(path) as stream:
        yield from table_rows(stream, path, required)


def table_rows(stream: IO[str], path: Path, required: Collection[str]) -> Iterator[tuple[int, dict[str, str]]]:
    start, separator, header = _find_header(stream, path, required)
    columns = [column_name(cell) for cell in header]
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=separator != "\t", strict=True)
    try:
        for row in reader:
            cells = ["" if (text := cell.strip()).lower() in EMPTY_CELLS else text for cell in row]
            if not any(cells) or cells[0].startswith(("# ", "```")) or row == header or _is_total(cells):
                continue
            if any(cells[len(columns) :]):
                raise InputError(
                    f"{path}, line {start + reader.line_num}: {len(cells)} cells under {len(columns)} columns. "
                    f"Quote any cell that holds {separator!r}."
                )
            yield start + reader.line_num, dict(itertools.zip_longest(columns, cells[: len(columns)], fillvalue=""))
    except csv.Error as error:
        raise InputError(f"{path}, line {start + reader.line_num}: {error}. Check the quotes.") from None


def _is_total(cells: list[str]) -> bool:
    """A spreadsheet's sum row: that word, and otherwise only numbers."""
    return cells[0][:1] in "TtGgSs" and bool(_TOTAL.fullmatch("\t".join(cells)))


def _find_header(stream: IO[str], path: Path, required: Collection[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(itertools.islice(stream, TITLE_ROWS), 1):
        for separator in "\t,;|":
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=separator != "\t"), [])
            columns = [column_name(cell) for cell in cells]
            if set(required) <= set(columns):
                if repeated := {name for name in columns if name and columns.count(name) > 1}:
                    raise InputError(f"{path}, line {number}: the column {min(repeated)!r} stands twice. Keep one.")
                return number, separator, cells
    raise InputError(f"{path}: no header with the column{'s' * (len(required) > 1)} {', '.join(required)}. Add one.")


def split_list(text: str) -> tuple[str, ...]:
    """The items of a list typed with commas, semicolons, bars or spaces."""
    return tuple(item for item in re.split(r"[\s,;|]+", text) if item)


def check_writable(path: Path) -> None:
    """Call it before long work whose output is written at the end."""
    target = Path(os.path.realpath(path))
    folder = next(folder for folder in target.parents or [target] if folder.exists())
    if os.path.ismount(target):
        raise OutputError(f"{path}: is a mount point, which can't be replaced. Name a new folder inside it.")
    if not is_stream(path) and not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise OutputError(f"{path}: can't be written, as {folder} is no writable folder. Name another place.")


@contextlib.contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A temporary name to write a file or folder under, which becomes `path` only if the block ends well.

    A symbolic link is followed, and what is replaced keeps its permissions, as far as the guard allows.
    """
    try:
        if is_stream(path):
            yield path
            return
        target = Path(os.path.realpath(path))
        check_replaceable(path)
        (folder := target.parent).mkdir(parents=True, exist_ok=True)
        _clear_drafts_once(folder)
        holder = folder / f"{DRAFTS}{_HOST}-{os.getpid()}-{os.urandom(4).hex()}"
        try:
            holder.mkdir(0o700)
            yield (draft := holder / target.name)
            if target.exists():
                shutil.copymode(target, draft)
            release(draft, path, target)
            is_folder = draft.is_dir()
            for written in [*draft.rglob("*"), draft] if is_folder else [draft]:
                flush(written)
            if is_folder and target.is_dir():
                (holder / REPLACED).mkdir()
                target.rename(holder / REPLACED / target.name)
            draft.replace(target)
            flush(folder)
        finally:
            _discard(holder)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"{path}: can't be written ({error.strerror or error}). Check the folder and disk.") from None


def flush(path: Path) -> None:
    """To the disk, or a power cut could leave the new name on an empty file."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except PermissionError:  # a folder that may be written but not listed
        return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network disks can't flush a folder
            raise
    finally:
        os.close(descriptor)


def _discard(holder: Path) -> None:
    """A folder is replaced in two steps. If only the first was taken, the old one goes back."""
    with contextlib.suppress(OSError):
        holder.rmdir()  # as a rule it is empty
        return
    with contextlib.suppress(OSError):
        for old in holder.glob(f"{REPLACED}/*"):
            if not (holder.parent / old.name).exists():
                old.rename(holder.parent / old.name)
        shutil.rmtree(holder)


def clear_drafts(folder: Path, seconds: float = 7 * 86_400) -> None:
    """Remove what killed writers left here. Whether another machine's writer lives can only be told by its age."""
    for holder in folder.glob(f"{DRAFTS}*"):
        with contextlib.suppress(OSError, ValueError):
            host, process, _ = holder.name.removeprefix(DRAFTS).split("-")
            if (host == _HOST and not _is_running(int(process))) or time.time() - holder.stat().st_mtime > seconds:
                _discard(holder)


_clear_drafts_once = functools.lru_cache(clear_drafts)  # listing a batch's folder for each result would be quadratic


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    return True


def write_text(path: Path, text: str | Iterable[str]) -> None:
    with atomic_path(path) as draft, open(draft, "wb") as stream:
        stream.writelines(part.encode(errors="replace") for part in ([text] if isinstance(text, str) else text))


FORMULA_SIGNS = '=+-@"'
_BREAKS = str.maketrans("\t\r\n", "   ")


def cell(value: object) -> str:
    """A TSV cell. Text stays text: a spreadsheet must not run it as a formula or read it as a quote."""
    if not isinstance(value, str):
        return "" if value is None else str(value)
    if not value.isprintable():
        value = value.translate(_BREAKS)
    return "'" + value if len(value) > 1 and value[0] in FORMULA_SIGNS else value


def table_text(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    return "".join("\t".join(map(cell, row)) + "\n" for row in itertools.chain([columns], rows))
