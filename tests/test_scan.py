"""`scan`: which lines each way of naming a change covers, and how it fails."""

import os

import pytest

from tests.support import (
    AI_JAVA,
    AI_PYTHON,
    HUMAN_PYTHON,
    Repo,
    assert_one_line_error,
    codeaudit,
    run,
    stdlib,
)


def paths(change):
    return {group["path"] for group in change["groups"]}


@pytest.mark.parametrize(
    ("name", "code"), [("a.py", AI_PYTHON), ("A.java", AI_JAVA)], ids=["py", "java"]
)
@pytest.mark.bundled_model
def test_ai_code_is_flagged_and_fails_nothing(repo, name, code):
    commit = repo.commit({name: code})
    change = repo.scan(commit)
    assert (change["verdict"], change["flagged"], change["commit"]) == ("likely-ai", True, commit)
    assert 0.9 < change["score"] <= 1
    flagged = [group for group in change["groups"] if group["flagged"]]
    assert flagged
    assert all(group["status"] == "undeclared" and group["reasons"] for group in flagged)


@pytest.mark.bundled_model
def test_human_code_has_no_signal(repo):
    change = repo.scan(repo.commit({"a.py": HUMAN_PYTHON}))
    assert (change["verdict"], change["flagged"]) == ("no-signal", False)
    assert {group["status"] for group in change["groups"]} == {"clear"}


@pytest.mark.parametrize(("lines", "verdict"), [(9, "too-small"), (10, "no-signal")])
def test_a_verdict_needs_ten_lines_that_are_not_blank(repo, lines, verdict):
    change = repo.scan(repo.commit({"a.py": "".join(f"x{n} = {n}\n\n" for n in range(lines))}))
    assert change["verdict"] == verdict
    assert (change["score"] is None) == (verdict == "too-small")


def test_only_the_ai_part_of_a_change_is_flagged(repo):
    change = repo.scan(
        repo.commit({"old.py": stdlib("fnmatch") + stdlib("glob"), "new.py": AI_PYTHON})
    )
    assert {group["path"] for group in change["groups"] if group["flagged"]} == {"new.py"}


@pytest.mark.parametrize("dots", ["..", "..."])
def test_a_range_starts_at_the_merge_base(repo, dots):
    repo.commit({"shared.py": stdlib("bisect")})
    repo.git("checkout", "-q", "-b", "feature")
    repo.commit({"one.py": HUMAN_PYTHON})
    repo.commit({"two.py": AI_PYTHON})
    repo.git("checkout", "-q", "main")
    repo.commit({"shared.py": None, "later.py": stdlib("glob")})
    assert paths(repo.scan(f"main{dots}feature")) == {"one.py", "two.py"}


def test_staged_reads_the_index_not_the_work_tree(repo):
    repo.write({"a.py": AI_PYTHON})
    repo.git("add", "a.py")
    repo.write({"a.py": HUMAN_PYTHON, "untracked.py": HUMAN_PYTHON})
    change = repo.scan("--staged")
    assert (paths(change), change["verdict"], change["commit"]) == ({"a.py"}, "likely-ai", None)


@pytest.mark.parametrize("arguments", [["--staged"], []])
def test_a_repository_without_commits(tmp_path, arguments):
    repo = Repo.create(tmp_path / "new")
    repo.write({"a.py": AI_PYTHON})
    repo.git("add", "a.py")
    assert repo.scan(*arguments)["verdict"] == "likely-ai"


def test_a_bare_scan_covers_the_branch_and_uncommitted_work(repo):
    repo.commit(
        {"base.py": stdlib("bisect"), "touched.py": stdlib("glob"), ".gitignore": "ignored.py\n"}
    )
    repo.git("checkout", "-q", "-b", "feature")
    repo.commit({"committed.py": HUMAN_PYTHON})
    repo.write({"base.py": stdlib("bisect") + AI_PYTHON, "untracked.py": stdlib("stat")})
    repo.write({"ignored.py": AI_PYTHON, "README.md": "A project.\n", "touched.py": stdlib("glob")})
    change = repo.scan()
    assert paths(change) == {"base.py", "committed.py", "untracked.py"}
    assert change["skipped"] == []
    assert "against main" in change["description"]


def test_a_bare_scan_falls_back_to_the_last_commit_and_says_so(repo):
    commit = repo.commit({"a.py": AI_PYTHON})
    assert repo.scan()["commit"] == commit
    assert f"the last commit {commit[:12]}" in repo.codeaudit("scan").stdout


def test_path_filters_are_relative_to_the_directory(repo):
    repo.commit({"src/a.py": AI_PYTHON, "src/deep/b.py": HUMAN_PYTHON, "c.py": stdlib("glob")})
    assert paths(repo.scan("HEAD", "--", "src")) == {"src/a.py", "src/deep/b.py"}
    assert paths(repo.scan("--", ":!src")) == {"c.py"}
    inside = Repo(repo.path / "src")
    assert paths(inside.scan("HEAD", "--", "deep")) == {"src/deep/b.py"}
    assert len(paths(inside.scan("HEAD"))) == 3
    assert_one_line_error(repo.codeaudit("scan", "HEAD", "--", "scr"), "'scr' matches no file")


def test_a_path_filter_does_not_make_moved_code_new(repo):
    repo.commit({"old/a.py": AI_PYTHON})
    repo.commit({"old/a.py": None, "new/a.py": AI_PYTHON})
    assert repo.scan("HEAD", "--", "new")["groups"] == []


def test_dash_c_and_git_subcommand(repo):
    repo.commit({"a.py": AI_PYTHON})
    direct = codeaudit("-C", repo.path, "scan", "--format", "json")
    assert (
        direct.stdout == run("git", "-C", repo.path, "codeaudit", "scan", "--format", "json").stdout
    )
    assert '"likely-ai"' in direct.stdout


@pytest.mark.parametrize(
    "revision", ["nope", "nope..HEAD", "HEAD..nope", "HEAD^{tree}", "", "^HEAD"]
)
@pytest.mark.parametrize("command", ["scan", "history"])
def test_a_bad_revision_exits_2(repo, command, revision):
    assert_one_line_error(repo.codeaudit(command, revision), "names no commit")


def test_a_missing_repository_exits_2(tmp_path):
    assert_one_line_error(codeaudit("-C", tmp_path, "scan"), "not a git repository")
    assert_one_line_error(codeaudit("-C", tmp_path / "absent", "scan"), "No such file")


@pytest.mark.parametrize("subcommand", ["diff-tree", "cat-file", "diff"])
@pytest.mark.parametrize("command", ["scan", "history"])
def test_a_failing_git_exits_2(repo, tmp_path, monkeypatch, command, subcommand):
    repo.commit({"a.py": HUMAN_PYTHON})
    repo.commit({"a.py": HUMAN_PYTHON + AI_PYTHON})
    real = run("sh", "-c", "command -v git").stdout.strip()
    script = f'case " $* " in *" {subcommand} "*) echo "fatal: broken" >&2; exit 1;; esac'
    (tmp_path / "git").write_text(f'#!/bin/sh\n{script}\nexec {real} "$@"\n')
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    assert_one_line_error(repo.codeaudit(command, "HEAD"), "broken")


def test_a_missing_git_exits_2(repo):
    assert_one_line_error(repo.codeaudit("scan", env={"PATH": "/nowhere"}), "git is not installed")


def test_a_shallow_clone_says_what_to_fetch(repo, tmp_path):
    base = repo.commit({"a.py": HUMAN_PYTHON})
    repo.commit({"b.py": AI_PYTHON})
    clone = repo.clone(tmp_path / "shallow", "--depth=1")
    for arguments in (["HEAD"], [], [f"{base}..HEAD"], ["HEAD~1..HEAD"]):
        assert_one_line_error(clone.codeaudit("scan", *arguments), "shallow", "git fetch")
    clone.git("fetch", "-q", "--deepen=1")
    assert paths(clone.scan("HEAD")) == {"b.py"}


def test_touched_files_and_a_stray_report_are_no_uncommitted_work(repo):
    commit = repo.commit({"a.py": AI_PYTHON})
    for name in ("a.py", "README.md"):
        os.utime(repo.path / name, (1, 1))
    repo.write({"report.sarif": "{}"})
    assert repo.scan()["commit"] == commit
    repo.write({"staged.py": HUMAN_PYTHON})
    repo.git("add", "staged.py")
    os.utime(repo.path / "staged.py", (1, 1))
    assert paths(repo.scan()) == {"staged.py"}


def test_without_a_default_branch_a_bare_scan_says_so(repo):
    repo.git("branch", "-m", "other")
    assert "no default branch was found" in repo.scan()["description"]


def test_history_takes_three_dots_as_scan_does(repo):
    repo.git("branch", "feature")
    repo.commit()
    assert repo.changes("history", "main...feature") == []
