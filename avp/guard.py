"""The one guard on what avp writes. `files.atomic_path` asks it about every file, so a writer can't forget to.

Within `guarded(outputs)`, which every command runs in:
- no input is replaced, under any name or link;
- a side file (one beside a named output, or in a named folder) is replaced only if avp wrote it;
- an output is no more widely readable than the most private of the patients' inputs.
"""

from __future__ import annotations

import contextlib
import contextvars
import gzip
import os
import re
import stat
import zlib
from collections import ChainMap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from avp.records.case import Case
from avp.records.errors import OutputError

INDEXES = (".tbi", ".csi", ".fai", ".gzi")
# How avp's results show whose they are. Side files that can't, such as figures, have their checksums in LEDGER.
SIGNATURE = re.compile(rb'\Arank\tgene\tscore\t|\A\{"format":"avp |\n##avp_versions=|avp supports a clinician')
SIGNED_WITHIN = 1 << 22
LEDGER = ".avp-written"

Identity = tuple[int, int]  # device and inode, which every link to a file shares


@dataclass
class _Guard:
    outputs: list[Path] = field(default_factory=list)  # as the user named them, with links followed
    beside: set[Path] = field(default_factory=set)  # the folders that their names stand in
    inputs: ChainMap[Identity, Path] = field(default_factory=ChainMap)
    # One patient's input for each way of being private: its folder, mode and group.
    private: dict[tuple[str, int, int], str] = field(default_factory=dict)
    written: set[Path] = field(default_factory=set)


_current: contextvars.ContextVar[_Guard | None] = contextvars.ContextVar("guard", default=None)


@contextlib.contextmanager
def guarded(outputs: Iterable[Path | None], apart: bool = False) -> Iterator[None]:
    """`outputs` are the files and folders that the user named. What an outer block knows holds, unless `apart`."""
    outer = (None if apart else _current.get()) or _Guard()
    given = [path for path in outputs if path and not is_stream(path)]
    named, beside = [_real(path) for path in given], outer.beside | {_real(path.parent) for path in given}
    if twice := [path for path in named if named.count(path) > 1 and not path.is_dir() and path.suffix]:
        raise OutputError(f"{twice[0]}: is named for two outputs. Give each its own name.")
    guard = _Guard(outer.outputs + named, beside, outer.inputs.new_child(), dict(outer.private), outer.written)
    token = _current.set(guard)
    try:
        yield
    finally:
        _current.reset(token)


def protect(*paths: Path | None, private: bool = True) -> None:
    """Declare inputs: files with their indexes, or whole folders. Reference data is not `private`."""
    if not (guard := _current.get()):
        return
    for path in filter(None, paths):
        if not (status := _status(path)) or _is_stream(path, status):
            continue
        if private:
            real = os.path.realpath(path)
            guard.private[os.path.dirname(real), status.st_mode, status.st_gid] = real
        guard.inputs.setdefault((status.st_dev, status.st_ino), path)
        for index in (f"{path}{ending}" for ending in INDEXES):
            if identity := _identity(index):
                guard.inputs.setdefault(identity, Path(index))
    for output in guard.outputs:  # now, so that the refusal comes before the work
        if output.is_file():
            _check_not_input(guard, output)


def protect_case(case: Case) -> None:
    protect(*case.vcf, case.sv, case.ped, case.notes, case.phenopacket)
    protect(case.field_map, case.frequencies, case.clinvar, case.in_house, private=False)


def check_replaceable(path: Path) -> None:
    """Writing checks this too. Call it before long work that ends in a side file."""
    if not (guard := _current.get()) or is_stream(path) or not (target := _real(path)).exists():
        return
    if target in guard.written and target in guard.outputs:
        raise OutputError(f"{path}: two of the outputs have this name. Give each its own.")
    if target.is_dir():
        _check_holds_no_input(guard, target)
        return
    _check_not_input(guard, target)
    if _is_side_file(guard, path, target) and target.stat().st_size and not _written_by_avp(target):
        raise OutputError(f"{path}: exists, and avp didn't write it. Move it away, or name another output.")


def release(draft: Path, path: Path, target: Path) -> None:
    """Ready a finished draft to become `path`, whose links lead to `target`."""
    if not (guard := _current.get()):
        return
    is_side_file = _is_side_file(guard, path, target)
    if not (is_side_file or any(map(target.is_relative_to, guard.outputs))):
        return
    status = draft.stat()
    mode = stat.S_IMODE(status.st_mode)
    for source in guard.private.values():
        mode &= _audience(source, target, status.st_gid)
    draft.chmod(mode)
    guard.written.add(target)
    if is_side_file and draft.is_file() and not _is_signed(draft):
        with (target.parent / LEDGER).open("a") as ledger:
            ledger.write(_checksum(draft) + "\n")


def _written_by_avp(path: Path) -> bool:
    ledger = path.parent / LEDGER
    return _is_signed(path) or (ledger.is_file() and _checksum(path) in ledger.read_text(errors="replace"))


def is_stream(path: Path) -> bool:
    """A pipe, a device, or a name for a file that is already open: what can be written to, but not replaced."""
    return _is_stream(path, _status(path))


def _is_stream(path: Path, status: os.stat_result | None) -> bool:
    special = status is not None and not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode))
    return special or str(path).startswith(("/dev/std", "/dev/fd/"))


def _check_not_input(guard: _Guard, target: Path) -> None:
    if source := guard.inputs.get(_identity(target) or (0, 0)):
        other_name = "" if os.path.abspath(source) == str(target) else f" (as {source})"
        raise OutputError(f"{target}: is one of the inputs{other_name}. Write the result under another name.")
    for folder in target.parents:
        if source := guard.inputs.get(_identity(folder) or (0, 0)):
            raise OutputError(f"{target}: is in {source}, one of the inputs. Write the result somewhere else.")
        if folder in guard.outputs:
            return


def _check_holds_no_input(guard: _Guard, folder: Path) -> None:
    """A folder that is itself the input, as a model that is retrained in place, is replaced only on request."""
    if _identity(folder) not in guard.inputs:
        for source in guard.inputs.values():
            if any(place.is_relative_to(folder) for place in (_real(source), _real(source.parent))):
                raise OutputError(f"{folder}: holds {source}, one of the inputs. Name another folder.")


def _is_side_file(guard: _Guard, path: Path, target: Path) -> bool:
    """What a hidden folder holds, such as a batch's receipts, is avp's own."""
    if target in guard.outputs:
        return False
    folder = _real(path.parent)
    below = (folder.relative_to(output).parts for output in guard.outputs if folder.is_relative_to(output))
    return folder in guard.beside or any(not any(part.startswith(".") for part in parts) for parts in below)


def _audience(source: str, target: Path, group: int) -> int:
    """The permission bits that a file of `group` at `target` may have, if only readers of `source` are to read it."""
    allowed, shared = 0o777, _folders_above(str(target))
    for place in (source, *(folder for folder in _folders_above(source) if folder not in shared)):
        status = _status(place)
        needed = stat.S_IROTH if place == source else stat.S_IXOTH
        if status and not status.st_mode & needed:
            allowed &= 0o770 if status.st_mode & needed << 3 and status.st_gid == group else 0o700
    return allowed


def _folders_above(path: str) -> list[str]:
    return [path[:end] or "/" for end, letter in enumerate(path) if letter == "/"]


def _is_signed(path: Path) -> bool:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as stream:
            start = stream.read(64)  # enough for a table or JSON
            return bool(SIGNATURE.match(start) or SIGNATURE.search(start + stream.read(SIGNED_WITHIN)))
    except (OSError, EOFError, zlib.error):
        return False


def _checksum(path: Path) -> str:
    import hashlib  # which loads OpenSSL

    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _status(path: Path | str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (OSError, ValueError):
        return None


def _identity(path: Path | str) -> Identity | None:
    return (status.st_dev, status.st_ino) if (status := _status(path)) else None
