"""The `avp` command. Each subcommand is a module here with `add_arguments(parser)` and `run(args)`."""

from __future__ import annotations

import argparse
import atexit
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence

from avp import __version__
from avp.records.errors import AvpError

COMMANDS = {
    "rank": "rank a patient's variants",
    "why": "say where a gene or variant ranked, or which filter removed it",
    "genes": "rank genes by phenotype, without a VCF",
    "diseases": "list the closest known diseases",
    "phenotypes": "find HPO terms in clinical notes",
    "annotate": "annotate a raw VCF",
    "in-house": "count a lab's own calls, for --in-house",
    "batch": "rank every case of a table",
    "train": "train a model on solved cases",
    "evaluate": "measure a model on solved cases",
    "simulate": "simulate patients and their exomes",
    "serve": "start the API and the web page",
    "reanalyse": "list a library's unsolved cases that have something new",
    "data": "show, fetch or add knowledge sources",
    "similar": "find the most similar patients in a library",
    "screen": "screen a hospital's records for undiagnosed patients",
    "severity": "measure a disease's severity across a cohort",
}
MULTIPLYING = ("similar", "screen", "severity")  # their matrices are large enough to gain from threads
YOUNG_OBJECTS = 50_000  # between collections: more than an exome makes, nearly none of which are in cycles
ONE_CASE = ("rank", "why", "genes", "diseases")  # what they make is kept to the end, so they collect no garbage


def main(argv: Sequence[str] | None = None) -> int:
    """Without `argv` this is the process's own command, and one of ONE_CASE that succeeds exits without a teardown."""
    is_own, argv = argv is None, sys.argv[1:] if argv is None else argv
    if argv and argv[0] not in MULTIPLYING:  # idle threads spin, and nearly double a ranking's CPU time
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(0 if argv and argv[0] in ONE_CASE else YOUNG_OBJECTS)
    done: list[tuple[int, argparse.Namespace]] = []  # the arguments hold what the command kept
    atexit.register(_exit_quickly, done)  # the first to be registered is the last to run
    from avp.cli import options  # only now, or its imports would set off collections
    from avp.records.ranking import NOTICE

    parser = argparse.ArgumentParser(prog="avp", description="A rare-disease variant prioritizer.", epilog=NOTICE)
    parser.add_argument("--version", action="version", version=f"avp {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    chosen = argv[0] if argv and argv[0] in COMMANDS else None
    for name in [chosen] if chosen else COMMANDS:
        command = commands.add_parser(name, help=COMMANDS[name], description=COMMANDS[name])
        if chosen:  # only the chosen command pays for its imports
            module = importlib.import_module(f"avp.cli.{name.replace('-', '_')}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    _prepare_streams()
    args = parser.parse_args(argv)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwinds, so that drafts and workers are removed
    try:
        if getattr(args, "scheduler", None):
            from avp.cluster import check_workers

            check_workers(args.scheduler, _installation)
        with options.guard(args):
            status = args.run(args) or 0
        sys.stdout.flush()
        if is_own and argv[0] in (*ONE_CASE, "annotate"):
            done.append((_stop(status), args))
        return status
    except BrokenPipeError:
        return _stop(141)
    except AvpError as error:
        return _stop(2, str(error))
    except OSError as error:
        return _stop(2, f"{error.filename or 'the output'}: {error.strerror or error}. Check the path and the disk.")
    except UnicodeEncodeError as error:
        return _stop(2, f"{error.object[:200]!a} can't be spelled in this locale. Use a UTF-8 one, such as C.UTF-8.")
    except MemoryError:
        return _stop(2, "out of memory. Give it more, or split the input.")
    except ImportError as error:
        return _stop(2, f"a library can't be loaded ({error}). Give it more memory, or install avp again.")
    except KeyboardInterrupt:
        return _stop(130)


def _exit_quickly(done: list[tuple[int, argparse.Namespace]]) -> None:
    """Python would look through every object for garbage, and then free them one by one."""
    gc.freeze()
    for status, _ in done:
        os._exit(status)


def _prepare_streams() -> None:
    """A pipe gets the same bytes as a file, in any locale. With no standard error, print() would use the output."""
    sys.stdout, sys.stderr = (stream or io.StringIO() for stream in (sys.stdout, sys.stderr))
    # Opened again with a buffer, since under PYTHONUNBUFFERED a write that is cut short raises nothing.
    if sys.__stdout__ and sys.stdout is sys.__stdout__:
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout = open(sys.stdout.fileno(), "w", encoding=encoding, errors="replace", closefd=False)  # noqa: SIM115


def _stop(status: int, message: str = "") -> int:
    for stream, text in ((sys.stdout, ""), (sys.stderr, message and f"avp: {message}\n")):
        try:
            print(text, end="", file=stream, flush=True)
        except OSError:  # Python would try what is buffered again as it exits, and complain
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status


def _installation() -> str:
    from avp.knowledge import load_knowledge

    return f"avp {__version__} with {load_knowledge().version}"
