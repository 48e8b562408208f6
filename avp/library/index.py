"""What is looked up across cases, in SQLite. It is made from the case folders, and can be deleted."""

from __future__ import annotations

import contextlib
import os
import re
import secrets
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import orjson

from avp.knowledge import Knowledge
from avp.library import case_folder
from avp.library.case_folder import SavedCase
from avp.library.connections import Connections
from avp.library.frequencies import TABLES, Frequencies
from avp.records.errors import AvpError
from avp.records.review import Verdict

INDEX = ".index"
DATABASE = "1.sqlite"  # the number goes up with any change to the tables, or to how alleles and families are keyed
CASES_A_COMMIT = 100
ORDERS = {"name": "name", "updated": "updated DESC, name"}
_TOTALS = {None: "SELECT cases FROM state", True: "SELECT solved FROM state", False: "SELECT cases - solved FROM state"}
_TABLES = """
CREATE TABLE state (salt TEXT, folder_stamp TEXT, changes INT, cases INT, solved INT);
CREATE TABLE cases (
    id INTEGER PRIMARY KEY, folder TEXT UNIQUE, stamp TEXT, name TEXT, solved INT, updated TEXT, listing BLOB);
CREATE INDEX by_name ON cases (name);
CREATE INDEX by_date ON cases (updated DESC, name);
CREATE INDEX by_state_and_name ON cases (solved, name);
CREATE INDEX by_state_and_date ON cases (solved, updated DESC, name);
CREATE TABLE words (word TEXT, id INT, PRIMARY KEY (word, id)) WITHOUT ROWID;
CREATE INDEX words_by_case ON words (id);
CREATE TABLE verdicts (allele TEXT, folder TEXT, record BLOB);
CREATE INDEX verdicts_by_allele ON verdicts (allele);
CREATE INDEX verdicts_by_case ON verdicts (folder);
"""


class Index:
    def __init__(self, library: Path, knowledge: Knowledge) -> None:
        self._library, self._knowledge = library, knowledge
        self.frequencies = Frequencies(knowledge)
        self._folder = library / INDEX
        if not os.access(library, os.W_OK):  # an archive, or another user's
            self._temporary = tempfile.TemporaryDirectory(prefix="avp-")
            self._folder = Path(self._temporary.name)
        self._connections = Connections(self._folder / DATABASE)

    @property
    def lock(self) -> Any:
        """Held by whoever changes the library or its index."""
        from filelock import FileLock

        self._folder.mkdir(mode=0o700, exist_ok=True)
        return FileLock(self._folder / "lock")

    @contextlib.contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._connections.borrowed() as database:
                yield database
        except sqlite3.DatabaseError as error:
            raise AvpError(
                f"{self._folder}: the library's index can't be used ({error}). "
                "Check the disk, or delete that folder: it is made again from the cases."
            ) from None

    @contextlib.contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One state of the library: today's, though another process changed it or a folder was copied in."""
        with self._connected() as database:
            if not self._is_current(database):
                with self.lock:
                    if not self._is_current(database):
                        self.update_all()
            database.execute("BEGIN")
            yield database

    def _is_current(self, database: sqlite3.Connection) -> bool:
        if not database.execute("PRAGMA user_version").fetchone()[0]:
            return False
        return database.execute("SELECT folder_stamp FROM state").fetchone() == (_stamp(self._library),)

    @contextlib.contextmanager
    def changing(self, folders: Iterable[str]) -> Iterator[None]:
        """Meanwhile the index is marked as out of date, so that it stays so if the writer is killed."""
        with self.lock, self._connected() as database:
            if not self._is_current(database):
                self.update_all()
            database.execute("UPDATE state SET folder_stamp = ''")
            database.commit()
            try:
                yield
            finally:
                self._update(database, set(folders), _stamp(self._library))

    def update_all(self) -> None:
        """Call it with the lock."""
        with self._connected() as database:
            if not database.execute("PRAGMA user_version").fetchone()[0]:
                start = f"INSERT INTO state VALUES ('{secrets.token_hex(16)}', '', 0, 0, 0); PRAGMA user_version = 1"
                database.executescript(f"BEGIN; {_TABLES} {TABLES} {start}; COMMIT")
            stamp, known = _stamp(self._library), dict(database.execute("SELECT folder, stamp FROM cases"))
            found = {name: self._case_stamp(name) for name in case_folder.case_folders(self._library)}
            self._update(database, {name for name in known | found if known.get(name) != found.get(name)}, stamp)

    def _case_stamp(self, folder: str) -> str:
        return f"{_stamp(self._library / folder)} {_stamp(self._library / folder / case_folder.CASE)}"

    def _update(self, database: sqlite3.Connection, folders: set[str], library_stamp: str) -> None:
        names: Iterable[str] = sorted(folders)
        if len(folders) > CASES_A_COMMIT:
            from tqdm import tqdm

            names = tqdm(names, desc="Indexing the library", unit="case", disable=None)
        for number, folder in enumerate(names, 1):
            stamp, saved = self._case_stamp(folder), case_folder.read_case(self._library / folder)
            self.frequencies.update(database, folder, saved.case if saved else None)
            database.execute("DELETE FROM words WHERE id = (SELECT id FROM cases WHERE folder = ?)", [folder])
            for table in ("cases", "verdicts"):
                database.execute(f"DELETE FROM {table} WHERE folder = ?", [folder])
            if saved:
                self._insert(database, folder, stamp, saved)
            if number % CASES_A_COMMIT == 0:
                database.commit()
        database.execute("UPDATE state SET folder_stamp = ?, changes = changes + ?", [library_stamp, len(folders)])
        database.execute("UPDATE state SET (cases, solved) = (SELECT count(*), ifnull(sum(solved), 0) FROM cases)")
        database.commit()

    def _insert(self, database: sqlite3.Connection, folder: str, stamp: str, saved: SavedCase) -> None:
        row = listing(saved, self._knowledge)
        values = folder, stamp, saved.case.name, saved.solved, row["updated"], orjson.dumps(row)
        number = database.execute("INSERT INTO cases VALUES (NULL, ?, ?, ?, ?, ?, ?)", values).lastrowid
        database.executemany("INSERT INTO words VALUES (?, ?)", [(word, number) for word in _words(row, saved)])
        records = [(verdict.allele, folder, orjson.dumps(verdict)) for verdict in saved.verdicts]
        database.executemany("INSERT INTO verdicts VALUES (?, ?, ?)", records)

    def changes(self) -> tuple[str, int]:
        """Differs after any change."""
        with self.reading() as database:
            return database.execute("SELECT salt, changes FROM state").fetchone()

    def cases(self, solved: bool | None = None) -> tuple[list[dict[str, Any]], int]:
        listings, total = self.search(solved=solved)
        return orjson.loads(listings), total

    def search(
        self, search: str = "", solved: bool | None = None, order: str = "name", top: int | None = None, skip: int = 0
    ) -> tuple[bytes, int]:
        """As JSON, some of the cases that have a word starting as each of the search's does; and how many do."""
        words = [
            bound for word in search.casefold().split() for bound in (word.strip(","), f"{word.strip(',')}\U0010ffff")
        ]
        conditions = ["id IN (SELECT id FROM words WHERE word BETWEEN ? AND ?)"] * (len(words) // 2)
        if solved is not None:
            conditions.append(f"{'+' * bool(words)}solved = {int(solved)}")  # the + has SQLite start from the words
        chosen = f"FROM cases WHERE {' AND '.join(conditions)}" if conditions else "FROM cases"
        with self.reading() as database:
            (total,) = database.execute(f"SELECT count(*) {chosen}" if words else _TOTALS[solved], words).fetchone()
            page = f"SELECT listing {chosen} ORDER BY {ORDERS[order]} LIMIT ? OFFSET ?"
            listings = [row for (row,) in database.execute(page, [*words, top or -1, skip])]
        return b"[%b]" % b",".join(listings), total

    def has_any(self, table: Literal["families", "verdicts"]) -> bool:
        with self.reading() as database:
            return database.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchall() != []

    def verdicts(self, alleles: Sequence[str]) -> list[Verdict]:
        """Every verdict on these alleles, in any case, the newest first."""
        query = "SELECT record FROM verdicts WHERE allele IN (SELECT value FROM json_each(?)) ORDER BY rowid DESC"
        with self.reading() as database:
            rows = database.execute(query, [orjson.dumps(alleles).decode()]).fetchall()
        return sorted((Verdict(**orjson.loads(record)) for (record,) in rows), key=lambda v: v.date, reverse=True)


def listing(saved: SavedCase, knowledge: Knowledge) -> dict[str, Any]:
    case, ontology = saved.answered, knowledge.ontology
    return {
        "case": case.name,
        "solved": saved.solved,
        **{name: getattr(case, name) for name in ("gene", "second_gene", "disease", "subtype", "sex", "build")},
        "causal_variants": case.variants,
        "hpo": saved.present,
        "labels": [ontology.labels[term] for term in ontology.phenotypes(saved.present)],
        "excluded_hpo": saved.absent,
        "proband": saved.proband,
        "has_variants": bool(case.vcf or case.sv),
        "verdict_count": sum(verdict.stands for verdict in saved.verdicts),
        **{name: getattr(saved, name) for name in ("shareable", "recorded", "revision")},
        "updated": max([saved.updated, *(verdict.date for verdict in saved.verdicts)]),
    }


def _words(row: dict[str, Any], saved: SavedCase) -> set[str]:
    """What a search finds the case by. Any part of its name will do, since names are often codes."""
    texts = [row[key] for key in ("proband", "gene", "second_gene", "disease", "subtype")]
    texts += [*row["causal_variants"], *row["hpo"], *row["labels"]]
    texts += [text for verdict in saved.verdicts for text in (verdict.gene, verdict.variant, verdict.reviewer)]
    text, name = " ".join(filter(None, texts)).casefold(), saved.case.name.casefold()
    endings = (part[start:] for part in name.split() for start in range(len(part)))
    return {*text.split(), *re.findall(r"[^\W_]+", text), *endings}


def _stamp(path: Path) -> str:
    """A folder's changes whenever a name in it does."""
    with contextlib.suppress(FileNotFoundError):
        status = path.stat()
        return f"{status.st_ino} {status.st_mtime_ns}"
    return ""
