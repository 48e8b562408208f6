"""A variant file's bytes, whatever its compression, in blocks of whole lines."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from isal import igzip, isal_zlib

from avp.genome.limits import LIMITS
from avp.records.errors import InputError, LimitError

BLOCK = 2 << 20  # small enough for the processor's cache, and large enough for numpy to do most of the work
GZIP = b"\x1f\x8b"
BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
DAMAGE: tuple[Any, ...] = (EOFError, isal_zlib.error, igzip.BadGzipFile)
OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive or a spreadsheet. Unpack it, or use the VCF that it came from",
    b"BZh": "compressed with bzip2. Use bgzip or gzip",
    b"\xfd7zXZ": "compressed with xz. Use bgzip or gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Use bgzip or gzip",
    GZIP: "compressed twice. Run gunzip on it once",
    b"\xff\xfe": "UTF-16 text. Save it as UTF-8",
    b"\xfe\xff": "UTF-16 text. Save it as UTF-8",
    b"BAM\x01": "a BAM file of reads. Call variants from it first",
    b"CRAM": "a CRAM file of reads. Call variants from it first",
    b"TBI\x01": "an index. Give the VCF beside it",
    b"CSI\x01": "an index. Give the VCF beside it",
}


def local_path(path: Path) -> str:
    """A name that htslib can only take for a local file: it reads `https:...` as a URL and `##idx##` as two names."""
    name = os.path.abspath(path)
    if "##idx##" in name:
        raise InputError(f"{path}: a file name can't hold '##idx##'. Rename the file.")
    if not os.path.isfile(name):
        raise InputError(f"{path}: no such file. Check the path; avp reads local files only.")
    return name


@contextlib.contextmanager
def reading(name: object) -> Iterator[None]:
    """Failures to read or decompress, as errors that name the file."""
    try:
        yield
    except DAMAGE:
        raise InputError(f"{name}: the compressed file is truncated or damaged. Copy it again.") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}. Check the path; avp reads local files only.") from None


@contextlib.contextmanager
def open_bytes(path: Path, name: object = None) -> Iterator[IO[bytes]]:
    """The file's content, decompressed if it is gzip or BGZF. `name` stands for the path in messages."""
    with reading(name or path), open(path, "rb") as raw:
        magic = raw.peek(16)[:16]
        if not magic.startswith(GZIP):
            yield raw
            return
        # BGZF cut between two blocks is still valid gzip: only its end marker tells.
        if magic[12:14] == b"BC":
            end = max(0, os.fstat(raw.fileno()).st_size - len(BGZF_END))
            if os.pread(raw.fileno(), len(BGZF_END), end)[16:] != BGZF_END[16:]:
                raise EOFError
        with igzip.open(raw, "rb") as stream:
            yield stream


def blocks_of(stream: IO[bytes], name: object) -> Iterator[bytes]:
    """Blocks of whole lines with Unix endings. Only the last may lack its newline."""
    limits, total = LIMITS.get(), 0
    size = min(BLOCK, limits.line_bytes)
    while block := stream.read(size):
        if not block.endswith(b"\n"):
            room = limits.line_bytes - (len(block) - block.rfind(b"\n") - 1)
            rest = stream.readline(room + 1)
            if len(rest) > room and not rest.endswith(b"\n"):
                raise LimitError(
                    f"{name}: a line is longer than the limit of {limits.line_bytes:,} bytes. "
                    "Check that it is a VCF, or keep one family with `bcftools view -s`."
                )
            block = b"".join((block, rest))  # unlike +, this lets other threads run
        total += len(block)
        check_total(total, name)
        yield block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


def check_total(size: int, name: object) -> None:
    if size > (most := LIMITS.get().total_bytes):
        raise LimitError(
            f"{name}: more than the limit of {most:,} bytes once decompressed. "
            "Keep one family, or the rare variants, with `bcftools view`."
        )


def file_blocks(path: Path, name: object) -> Iterator[bytes]:
    with open_bytes(path, name) as stream:
        yield from blocks_of(stream, name)


def line_blocks(lines: Iterable[str]) -> Iterator[bytes]:
    batch, size = [], 0
    for line in lines:
        batch.append(line + "\n")
        size += len(line)
        if size >= BLOCK:
            yield "".join(batch).encode(errors="replace")
            batch, size = [], 0
    yield "".join(batch).encode(errors="replace")


def bcf_blocks(path: Path, name: object, samples: Sequence[str] = ()) -> Iterator[bytes]:
    """A BCF as VCF text. htslib can abort on a damaged file, so it runs in a process of its own."""
    import subprocess

    command = [sys.executable, "-P", str(Path(__file__).with_name("bcf.py")), *samples]
    with (
        open(path, "rb") as source,
        subprocess.Popen(command, stdin=source, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child,
    ):
        assert child.stdout
        try:
            for block in blocks_of(child.stdout, name):
                if block.endswith(b"\n"):
                    yield block
            if child.wait():
                raise InputError(f"{name}: the BCF file is truncated or damaged. Copy it again.")
        finally:
            child.kill()
