import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from codeaudit.plumbing.cache import Cache
from tests.support import AI_PYTHON, stdlib


@pytest.fixture
def database():
    return Path(os.environ["CODEAUDIT_CACHE_DIR"]) / "scores.sqlite"


@pytest.fixture
def expected(repo, database):
    repo.commit({"a.py": AI_PYTHON, "b.py": stdlib("argparse")})
    change = repo.scan("--no-cache")
    assert not database.exists()
    return change


def test_cached_and_uncached_runs_agree(repo, expected, database):
    assert repo.scan() == expected
    assert database.exists()
    assert repo.scan() == expected


def test_only_what_is_missing_is_computed():
    asked = []

    def double(items):
        asked.append(items)
        return [item * 2 for item in items]

    assert Cache().map(double, ["a", "b", "a"], str.encode) == ["aa", "bb", "aa"]
    assert Cache().map(double, ["b", "c"], str.encode) == ["bb", "cc"]
    assert asked == [["a", "b"], ["c"]]


def test_a_value_that_does_not_last_is_computed_again():
    Cache().map(list, ["a", "b"], str.encode, is_lasting=lambda item, _: item == "a")
    assert Cache().map(lambda items: ["new"] * len(items), ["a", "b"], str.encode) == ["a", "new"]


def test_an_interrupted_computation_keeps_what_it_had(monkeypatch):
    def interrupted(items):
        yield "done"
        raise KeyboardInterrupt

    monkeypatch.setattr("codeaudit.plumbing.cache._SECONDS_BETWEEN_WRITES", -1)
    with pytest.raises(KeyboardInterrupt):
        Cache().map(interrupted, ["a", "b"], str.encode)
    assert Cache().map(list, ["a", "b"], str.encode) == ["done", "b"]


@pytest.mark.parametrize("damage", ["garbage", "truncated", "edited", "locked", "unwritable"])
def test_a_broken_cache_costs_no_result(repo, expected, database, damage):
    repo.scan()
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        if damage == "garbage":
            database.write_bytes(b"not a database" * 500)
        elif damage == "truncated":
            os.truncate(database, 5_000)
        elif damage == "edited":
            connection.execute("UPDATE entries SET value = CAST(replace(value, '1', '2') AS BLOB)")
        elif damage == "locked":
            connection.execute("BEGIN EXCLUSIVE")
        env = {"CODEAUDIT_CACHE_DIR": "/dev/null/cache"} if damage == "unwritable" else {}
        assert repo.scan(env=env) == expected
