"""The bcftools inside pysam, in processes of its own, since htslib can abort on a malformed record."""

from __future__ import annotations

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable

from avp.records.errors import InputError

Command = tuple[object, ...]

WORKERS = 2
# The first line of input is read without a buffer, since the rest is for bcftools.
_SCRIPT = """import json, os, sys, pysam.bcftools
for command, *arguments in json.loads(sys.stdin.buffer.raw.readline()):
    print(command, flush=True)
    try: getattr(pysam.bcftools, command)(*arguments, catch_stdout=False)
    except pysam.SamtoolsError as error: sys.exit(error.value.partition("stderr=")[2])
os._exit(0)"""
_NOISE = "[W::", "Writing to", "Cleaning"


class Bcftools(contextlib.ExitStack):
    """Make it early, so that its first processes load while other work is done. All end with the `with` block."""

    def __init__(self) -> None:
        super().__init__()
        self._folder = self.enter_context(tempfile.TemporaryDirectory(prefix="avp-"))
        self._idle = [self.enter_context(Worker(self._folder)) for _ in range(WORKERS)]

    def start(self, commands: list[Command], piped: Iterable[bytes] = ()) -> Worker:
        """A command reads `piped` as the file named `-`."""
        worker = self._idle.pop(0) if self._idle else self.enter_context(Worker(self._folder))
        worker.start(commands, piped)
        return worker


class Worker:
    """A process for one list of commands. pysam's own files go in `folder`, since a kill would leave them behind."""

    def __init__(self, folder: str) -> None:
        self._log = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        command = [sys.executable, "-P", "-c", _SCRIPT]
        pipe, environment = subprocess.PIPE, os.environ | {"TMPDIR": folder}
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self._log, env=environment)
        self._names: list[object] = []
        self._feeder: threading.Thread | None = None
        self._failure: OSError | None = None

    def __enter__(self) -> Worker:
        return self

    def __exit__(self, *_: object) -> None:
        with self._log, self._process:
            self.stop()

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        if self._feeder:
            self._feeder.join()

    def start(self, commands: list[Command], piped: Iterable[bytes]) -> None:
        self._names = [command[0] for command in commands]
        line = json.dumps([list(map(str, command)) for command in commands]).encode() + b"\n"
        self._feeder = threading.Thread(target=self._feed, args=(line, piped))
        self._feeder.start()

    def _feed(self, line: bytes, piped: Iterable[bytes]) -> None:
        assert self._process.stdin
        try:
            with contextlib.suppress(BrokenPipeError), self._process.stdin as pipe:  # `wait` says why it stopped
                pipe.write(line)
                pipe.flush()
                pipe.writelines(piped)
        except OSError as error:  # to bcftools it looks like the end of the file
            self._failure = error

    def wait(self, subject: object) -> None:
        """`subject` names the VCF in a message."""
        assert self._feeder and self._process.stdout
        begun = len(self._process.stdout.read().split())
        self._feeder.join()
        if self._failure:
            raise self._failure
        if not self._process.wait():
            return
        self._log.seek(0)
        log, command = self._log.read().decode(errors="replace"), self._names[max(begun, 1) - 1]
        lines = [line.strip() for line in log.splitlines() if line.strip() and not line.startswith(_NOISE)]
        cause = " ".join(lines[-3:])[:500].rstrip(".") or "it gave no reason"
        if re.search(r"(?i)close failed|(failed to|cannot|could not) write|No space left", log):
            raise OSError(f"bcftools {command} could not write its file")
        subject = "the GFF3 file" if command == "csq" else subject
        raise InputError(f"{subject}: bcftools {command} stopped: {cause}. Mend the file and try again.")
