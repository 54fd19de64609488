"""Past a limit a file is skipped by name, within capped memory and processor time."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeaudit.core.errors import CodeauditError
from codeaudit.git.entries import parse_raw
from codeaudit.languages.notebooks import notebook_code
from tests.languages import SAMPLES, model_for, skipped
from tests.support import AI_PYTHON, BIN, HUMAN_PYTHON, run, scored_lines

CAPS = "ulimit -v 1500000 -t 60"


def capped_gate(repo):
    command = [BIN / "codeaudit", "scan", "HEAD", "--fail-on=undeclared", "--format=json", "-j1"]
    result = run("bash", "-c", f'{CAPS}; exec "$@"', "-", *command, cwd=repo.path)
    assert result.returncode in (0, 1), result.stderr
    return result.returncode, json.loads(result.stdout)["changes"][0]


def test_source_past_a_limit_fails_a_gate_by_name(repo):
    nested = "x = " + "[\n" * 50_000 + "]\n" * 50_000
    files = {
        "huge.py": ("x = 1\n" * 17_000_000, "oversized"),
        "line.js": ("x" * 5_000_000, "oversized"),
        "shorter-line.js": ("x" * 1_000_000, "long-line"),
        "nested.py": (nested, "too-deep"),
        "nested.java": (f"class A {{ int x = {'(' * 50_000}1{')' * 50_000}; }}", "too-deep"),
        "nested.ts": (nested, "too-deep"),
        "indented.py": ("".join(f"{' ' * n}if 'x':\n" for n in range(2_000)), "too-deep"),
    }
    repo.commit({path: text for path, (text, _) in files.items()})
    code, change = capped_gate(repo)
    assert code == 1
    assert {f["path"]: f["reason"] for f in change["skipped"]} == {
        p: r for p, (_, r) in files.items()
    }
    assert {violation["path"] for violation in change["violations"]} == set(files)


def test_brackets_that_never_close_are_dealt_with(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEAUDIT_MODEL", str(model_for(tmp_path)))
    files = {f"a.{suffix}": "([{\n" * 17_000 for suffix in SAMPLES}
    repo.commit(files | {"a.php": "<?php\n" + files["a.php"]})
    _, change = capped_gate(repo)
    assert {group["path"] for group in change["groups"]} ^ set(skipped(change)) == set(files)


def test_text_that_would_crash_or_stall_a_parser_is_skipped_by_name(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEAUDIT_MODEL", str(model_for(tmp_path)))
    nested = f"x = {'(' * 20_000}1{')' * 20_000};\n"
    files = {f"nested.{suffix}": nested for suffix in ("c", "cpp", "cs", "kts", "swift", "rb")}
    files |= {
        "nested.php": f"<?php ${nested}",
        "nested.sh": f"{'$(' * 20_000}a{')' * 20_000}\n",
        "heredoc.rb": f"x = <<{'A' * 1019}\nx\n",
        "heredocs.rb": "<<A\n#{" * 102 + "<<AAAA\nx\n",
        "pipeline.sh": "a |\n" * 20_000,
        "comments.c": "/*\n" * 60_000,
    }
    repo.commit(files)
    code, change = capped_gate(repo)
    assert (code, skipped(change)) == (1, dict.fromkeys(files, "too-deep"))


def test_a_change_of_100_000_files(repo):
    stream = "blob\nmark :1\ndata 6\nx = 1\n\ncommit refs/heads/main\n"
    stream += "committer A <a@example.com> 1 +0000\ndata 0\nfrom refs/heads/main^0\n"
    stream += "".join(f"M 100644 :1 d{n % 100}/m{n}.py\n" for n in range(100_000))
    repo.git("fast-import", "--quiet", stdin=stream)
    code, change = capped_gate(repo)
    assert (code, len(change["groups"]), len(change["skipped"])) == (1, 50_000, 50_000)
    assert {file["reason"] for file in change["skipped"]} == {"too-many-files"}


FIELDS = [b":100644 100644 a b M", b":0 100644 0 b R90", b":1 2 3 4 U", b":", b":9 x", b"a.py", b""]


@given(st.lists(st.sampled_from(FIELDS) | st.binary(max_size=8)))
def test_any_diff_listing_is_read_or_refused(fields):
    try:
        entries = [entry for listing in parse_raw(b"\0".join(fields)) for entry in listing]
    except CodeauditError:
        return
    assert all(isinstance(entry.path, str) for entry in entries)


KEYS = st.sampled_from(
    ["cells", "source", "cell_type", "metadata", "kernelspec", "language", "code"]
)
VALUES = st.recursive(
    KEYS | st.text() | st.none() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(VALUES | VALUES.map(lambda source: {"cells": [{"cell_type": "code", "source": source}]}))
def test_any_notebook_is_read_or_refused(value):
    try:
        code = notebook_code(json.dumps(value, indent=1))
    except ValueError:
        return
    assert not code or code.encode().endswith(b"\n")


@pytest.mark.parametrize(
    ("reason", "text"),
    [
        ("long-line", f"DATA = '{'x' * 200_001}'\n"),
        ("binary", "# " + "\0" * 500 + "\n"),
        ("oversized", "".join(f"name_{n} = '{'x' * 200}'\n" for n in range(20_000))),
    ],
    ids=["long-line", "binary", "oversized"],
)
def test_a_gate_scores_what_is_added_to_a_file_that_was_past_a_limit(repo, reason, text):
    start = text.count("\n")
    repo.commit({"a.py": text})
    for addition, expected in ((HUMAN_PYTHON, 0), (AI_PYTHON, 1)):
        repo.commit({"a.py": text + addition})
        code, change = repo.gate("HEAD", "--fail-on=undeclared")
        assert (code, change["skipped"][0]["reason"]) == (expected, reason)
        assert min(scored_lines(change)) == start + 1
        repo.git("reset", "-q", "--hard", "HEAD~")


def test_a_gate_rejects_an_oversized_script_but_no_oversized_program(repo):
    padding = "# padding\n" * 400_001
    repo.commit({"tool": f"#!/usr/bin/env python3\n{padding}", "program": f"\x7fELF\0{padding}"})
    code, change = repo.gate("HEAD", "--fail-on=undeclared")
    reasons = {file["path"]: file["reason"] for file in change["skipped"]}
    assert (code, reasons) == (1, {"tool": "oversized", "program": "unsupported"})
