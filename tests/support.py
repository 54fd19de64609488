"""Real repositories, the installed command, and code of known origin."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

PROJECT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
STDLIB = Path(sysconfig.get_path("stdlib"))
RELEASED = PROJECT / "tests" / "released"
TOOLS = os.pathsep.join(
    str(place) for place in (BIN, BIN.parent / "tools/bin", BIN.parent / "tools/node_modules/.bin")
)
SMALL_MODEL = RELEASED / "model.npz"


def sample(name):
    """Code that a language model wrote for these tests."""
    return (PROJECT / "tests" / "samples" / f"{name}.txt").read_text(encoding="utf-8")


def stdlib(module):
    """Code that people wrote."""
    return (STDLIB / f"{module}.py").read_text(encoding="utf-8")


AI_PYTHON = sample("assistant.py")
AI_JAVA = sample("Assistant.java")
HUMAN_PYTHON = stdlib("colorsys")
DECLARING = "change\n\nCo-authored-by: Claude <noreply@anthropic.com>"


def run(*command, cwd=None, stdin=None, env=None):
    return subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        input=stdin or "",
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=300,
    )


def codeaudit(*arguments, **options):
    return run(BIN / "codeaudit", *arguments, **options)


def needs(program):
    """Return the path of a program, or skip the test."""
    if not (found := shutil.which(program) or shutil.which(program, path=TOOLS)):
        pytest.skip(f"{program} is not installed; .ci/run installs it")
    return Path(found)


def assert_one_line_error(result, *words):
    assert result.returncode == 2, result.stdout + result.stderr
    assert len(result.stderr.splitlines()) == 1, result.stderr
    assert "internal error" not in result.stderr
    for word in words:
        assert word in result.stderr


def scored_lines(change, path=None):
    return {
        line
        for group in change["groups"]
        if path in (None, group["path"])
        for first, last in group["ranges"]
        for line in range(first, last + 1)
    }


def statuses(change, path):
    return {group["status"] for group in change["groups"] if group["path"] == path}


def copy_project(path):
    """Copy the installable files of the working tree.

    The copy holds the bundled model. Like any command, it scores with the small model unless the
    test has the marker `bundled_model`.
    """
    ignore = shutil.ignore_patterns("__pycache__", "*.tsv")
    for folder in ("codeaudit", "models"):
        shutil.copytree(PROJECT / folder, path / folder, ignore=ignore)
    for name in ("pyproject.toml", "README.md", "LICENSE", "action.yml", ".pre-commit-hooks.yaml"):
        shutil.copy(PROJECT / name, path)
    return path


def install(repo, *arguments):
    result = repo.codeaudit("hook", "install", *arguments)
    assert result.returncode == 0, result.stderr


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def try_commit(repo, files, message="change", **options):
    repo.write(files)
    repo.git("add", "-A")
    return repo.try_git("commit", "-qm", message, **options)


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, *options):
        Path(path).mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-q", "-b", "main", *options)
        return repo

    def git(self, *arguments, **options):
        result = run("git", *arguments, cwd=self.path, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    def write(self, files):
        """A content of None deletes the file."""
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files=None, message="change", *options):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, *options)
        return self.git("rev-parse", "HEAD")

    def clone(self, path, *options):
        self.git("clone", "-q", *options, self.path.as_uri(), path)
        return Repo(path)

    def try_git(self, *arguments, **options):
        """The exit code, and all that was printed on one line."""
        result = run("git", *arguments, cwd=self.path, **options)
        return result.returncode, " ".join(
            (result.stdout + result.stderr).replace("remote:", "").split()
        )

    def gate(self, *arguments):
        """The exit code and the change, from a scan that may fail its policy."""
        result = self.codeaudit("scan", "--format", "json", *arguments)
        assert result.returncode in (0, 1), result.stderr
        return result.returncode, json.loads(result.stdout)["changes"][0]

    def codeaudit(self, *arguments, **options):
        return codeaudit(*arguments, cwd=self.path, **options)

    def changes(self, command, *arguments, **options):
        result = self.codeaudit(command, "--format", "json", *arguments, **options)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)["changes"]

    def scan(self, *arguments, **options):
        (change,) = self.changes("scan", *arguments, **options)
        return change
