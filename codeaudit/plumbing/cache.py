"""A disposable SQLite cache: when it is broken, locked or read-only, it only costs time."""

import hashlib
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import platformdirs

from codeaudit import __version__

Item = TypeVar("Item")
Value = TypeVar("Value")

_SECONDS_BETWEEN_WRITES = 2
_MAX_BYTES = 1_000_000_000
_LOCK_WAIT_SECONDS = 0.25
_CORRUPT = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def cache_directory() -> Path | None:
    """It is made private to its owner. An account without a home has none."""
    with suppress(RuntimeError):
        chosen = os.environ.get("CODEAUDIT_CACHE_DIR")
        folder = Path(chosen).absolute() if chosen else platformdirs.user_cache_path("codeaudit")
        if folder.is_absolute():
            with suppress(OSError):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            return folder
    return None


def cache_key(*parts: str) -> bytes:
    joined = "\0".join((__version__, *parts))
    return hashlib.sha256(joined.encode("utf-8", "surrogatepass")).digest()[:20]


class Cache:
    """It holds no connection between calls, so it is safe across forks."""

    def __init__(self, enabled: bool = True) -> None:
        directory = cache_directory() if enabled else None
        self._path = directory / "scores.sqlite" if directory else None

    def map(
        self,
        compute: Callable[[list[Item]], Iterable[Value]],
        items: Sequence[Item],
        key: Callable[[Item], bytes],
        kind: Any = Any,
        is_lasting: Callable[[Item, Value], bool] = lambda item, value: True,
    ) -> list[Value]:
        """Compute only the values that are not stored yet. Stored ones are read as `kind`."""
        if not self._path or not items:
            return list(compute(list(items))) if items else []
        keys = [key(item) for item in items]
        values = self._read(self._path, keys, kind)
        if missing := {k: item for k, item in zip(keys, items, strict=True) if k not in values}:
            fresh, written = {}, time.monotonic()
            for its_key, value in zip(missing, compute(list(missing.values())), strict=True):
                values[its_key] = value
                if is_lasting(missing[its_key], value):
                    fresh[its_key] = value
                # As they come, so that an interrupted run resumes.
                if time.monotonic() - written > _SECONDS_BETWEEN_WRITES:
                    self._write(self._path, fresh)
                    fresh, written = {}, time.monotonic()
            self._write(self._path, fresh)
        return [values[k] for k in keys]

    def load(self, key: bytes, kind: type[Value]) -> Value | None:
        """Read one large value, which `store` keeps in a form that is quicker than JSON."""
        with suppress(msgspec.DecodeError):
            for stored in self._read_rows(self._path, [key]).values() if self._path else ():
                return msgspec.msgpack.decode(stored, type=kind)
        return None

    def store(self, key: bytes, value: object) -> None:
        if self._path:
            self._write_rows(self._path, {key: msgspec.msgpack.encode(value)})

    def _read(self, path: Path, keys: list[bytes], kind: Any) -> dict[bytes, Any]:
        values = {}
        for key, stored in self._read_rows(path, keys).items():
            with suppress(msgspec.ValidationError):
                try:
                    values[key] = msgspec.json.decode(stored, type=kind)
                except msgspec.DecodeError:
                    # Only the slower parser takes the name of a file that is not UTF-8.
                    values[key] = msgspec.convert(json.loads(stored), kind)
        return values

    def _read_rows(self, path: Path, keys: list[bytes]) -> dict[bytes, bytes]:
        values = {}
        with _forgiving(path), closing(_connect(path)) as database:
            database.execute("BEGIN")
            for key in keys:
                query = "SELECT CAST(value AS BLOB), checksum FROM entries WHERE key = ?"
                row = database.execute(query, (key,)).fetchone()
                if row and row[0] and zlib.crc32(key + row[0]) == row[1]:
                    values[key] = row[0]
        return values

    def _write(self, path: Path, values: dict[bytes, Any]) -> None:
        self._write_rows(path, {key: _to_json(value) for key, value in values.items()})

    def _write_rows(self, path: Path, values: dict[bytes, bytes]) -> None:
        rows = [(key, value, zlib.crc32(key + value)) for key, value in values.items()]
        with _forgiving(path):
            if path.exists() and path.stat().st_size > _MAX_BYTES:
                path.unlink()
            with closing(_connect(path)) as database, database:
                database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)


def _to_json(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return json.dumps(msgspec.to_builtins(value)).encode()


def _connect(path: Path) -> sqlite3.Connection:
    # It quotes source, and a folder that was there before may be open to others.
    if not path.exists():
        path.touch(0o600)
    elif path.stat().st_mode & 0o077:
        with suppress(OSError):
            path.chmod(0o600)
    database = sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS)
    # The checksums catch a torn write, so none needs to wait for the disk.
    database.execute("PRAGMA synchronous = OFF")
    database.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value, checksum)")
    return database


@contextmanager
def _forgiving(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError, sqlite3.Error) as error:
        if getattr(error, "sqlite_errorcode", None) in _CORRUPT:
            with suppress(OSError):
                path.unlink()
