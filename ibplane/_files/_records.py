"""A cache of many small records. If its file is damaged or lost, the records are just made again."""

import contextlib
import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

_DIGEST = 32  # bytes of SHA-256 before each record
# These errors do not mean that the file is damaged.
_TEMPORARY = sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN


def _digest(key: bytes, record: bytes) -> bytes:
    return hashlib.sha256(key + record).digest()


class RecordCache:
    """Bytes by key in an SQLite file, which several runs may share.

    SQLite does not notice a changed byte within a record, so each is stored with a digest.
    """

    def __init__(self, path: Path) -> None:
        self._path = path

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        """The records of those keys that have an undamaged one."""
        found = {}
        with self._surviving_errors(), self._opened() as database:
            for key in keys:
                for (stored,) in database.execute("SELECT record FROM records WHERE key = ?", [key]):
                    if stored[:_DIGEST] == _digest(key, stored[_DIGEST:]):
                        found[key] = stored[_DIGEST:]
        return found

    def put(self, records: Mapping[bytes, bytes]) -> None:
        rows = [(key, _digest(key, record) + record) for key, record in records.items()]
        with self._surviving_errors(), self._opened() as database:
            database.executemany("REPLACE INTO records VALUES (?, ?)", rows)

    @contextlib.contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(sqlite3.connect(self._path, timeout=10)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS records (key BLOB PRIMARY KEY, record BLOB)")
            yield database

    @contextlib.contextmanager
    def _surviving_errors(self) -> Iterator[None]:
        """Ends the block at an error. A damaged file is removed, so that the next `put` starts a new one."""
        try:
            yield
        except Exception as error:  # damage also shows as a wrong type, or as text that does not decode
            if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _TEMPORARY:
                with contextlib.suppress(OSError):
                    self._path.unlink()
