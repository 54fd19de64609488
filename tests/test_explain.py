import math
import re

import pytest

from codeaudit.plumbing.phrases import line_ranges
from tests.support import AI_JAVA, AI_PYTHON, HUMAN_PYTHON, assert_one_line_error, codeaudit


def test_it_explains_the_group_that_scan_found(repo):
    repo.commit({"src/a.py": HUMAN_PYTHON})
    repo.commit({"src/a.py": HUMAN_PYTHON + AI_PYTHON})
    group = repo.scan()["groups"][-1]
    text = repo.codeaudit("explain", f"src/a.py:{group['end_line']}").stdout
    assert text.startswith(f"src/a.py, lines {group['start_line']}-{group['end_line']}: flagged")
    assert "human changes scores this high" in text
    assert all(reason in " ".join(text.split()) for reason in group["reasons"])
    shaded = [int(number) for number in re.findall(r"(?m)^ +(\d+) [+-]\d", text)]
    assert shaded == list(range(group["start_line"], group["end_line"] + 1))
    assert max(map(len, text.splitlines())) <= 80

    parts = text.partition("What adds up")[2].partition("Raised it most")[0]
    total = sum(map(float, re.findall(r"(?m)^ +([+-][\d.]+)", parts)))
    assert total == pytest.approx(math.log(group["score"] / (1 - group["score"])), abs=0.06)
    quotes = re.findall(r"“(.+?)…?”", " ".join(text.split()))
    assert len(quotes) > 5
    assert all(quote in " ".join(AI_PYTHON.split()) for quote in quotes)
    from_inside = codeaudit("explain", f"a.py:{group['end_line']}", cwd=repo.path / "src")
    assert from_inside.stdout == text


def test_an_old_line_is_explained_as_an_audit_sees_it(repo, tmp_path):
    first = repo.commit({"a.py": HUMAN_PYTHON})
    repo.commit({"b.py": AI_PYTHON})
    text = " ".join(repo.codeaudit("explain", "a.py:50").stdout.split())
    assert "not flagged. Judged as part of the audit" in text and f"commit {first[:12]}" in text
    assert "part of the whole file" in repo.codeaudit("explain", "a.py:50", "--whole-file").stdout
    assert f"commit {first[:12]}" in repo.codeaudit("explain", "a.py:50", "--change", first).stdout
    shallow = repo.clone(tmp_path / "shallow", "--depth=1")
    assert ": flagged." in shallow.codeaudit("explain", "b.py:20").stdout
    (tmp_path / "loose.py").write_text(AI_PYTHON, "utf-8")
    assert ": flagged." in codeaudit("explain", "loose.py:20", cwd=tmp_path).stdout


def test_it_agrees_with_an_audit_on_a_file_of_several_origins(repo, tmp_path):
    lines = HUMAN_PYTHON.splitlines(True)
    repo.commit({"a.py": HUMAN_PYTHON})
    ai = repo.commit({"a.py": "".join([*lines[:73], AI_PYTHON, *lines[73:]]), "B.java": AI_JAVA})
    scanned = repo.scan()["rarity"]
    repo.commit({"c.py": "x = 1\n"})
    (tree,) = repo.changes("audit")
    groups = [group for group in tree["groups"] if group["path"] == "a.py"]
    found = next(group for group in groups if group["flagged"])
    assert (found["origin"]["commit"], found["rarity"]) == (ai, scanned)
    rarity = f"1 in {scanned['one_in']:,} human changes scores this high"
    assert all(rarity in finding["message"] for finding in tree["findings"])
    bare = repo.clone(tmp_path / "bare", "--bare")
    for group in (found, groups[0], groups[-1]):
        first = group["start_line"]
        text = repo.codeaudit("explain", f"a.py:{first}").stdout
        ranges = line_ranges(map(tuple, group["ranges"]))
        assert text.startswith(f"a.py, lines {ranges}: {'not ' * (not group['flagged'])}flagged")
        assert all(reason in " ".join(text.split()) for reason in group["reasons"])
        assert (rarity in text) == group["flagged"]
        assert bare.codeaudit("explain", f"a.py:{first}", "--rev=HEAD").stdout == text
    # Lines on disk are followed to their places in the audited commit.
    repo.write({"a.py": "\n" * 500 + (repo.path / "a.py").read_text("utf-8")})
    assert repo.codeaudit("explain", f"a.py:{first + 500}").stdout == text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a.py:9999"], "not among the scored lines"),
        (["a.py:0"], "not among the scored lines"),
        ([".:1"], "is a directory"),
        (["vendor/b.py:1"], "not scored: vendored"),
        (["gone.py:1"], "No such file"),
        (["README.md:1"], "not scored: unsupported"),
        (["a.py:5", "--change=HEAD~1"], "not among the scored lines of commit"),
        (["a.py:9999", "--rev=HEAD"], "not among the scored lines of the audit"),
        (["gone.py:1", "--rev=HEAD"], "HEAD has no file gone.py"),
    ],
)
def test_a_bad_place_names_the_cause(repo, arguments, cause):
    repo.commit({"a.py": AI_PYTHON, "vendor/b.py": AI_PYTHON})
    assert_one_line_error(repo.codeaudit("explain", *arguments), cause)
