"""The oldest git for real, and what Windows and macOS lack, by simulation."""

import os
import shutil

import pytest

from codeaudit.git.repository import OLDEST_GIT
from tests.support import (
    AI_PYTHON,
    BIN,
    DECLARING,
    assert_one_line_error,
    install,
    run,
    stdlib,
    try_commit,
)

GATE = ("--fail-on=undeclared", "--time-budget=120")
WITHOUT_FORK = """
import os, signal
import codeaudit.plumbing.workers as workers
workers._START_METHOD = "spawn"
for name in ("fork", "killpg", "setpgid", "sched_getaffinity"):
    delattr(os, name)
"""


@pytest.fixture
def without_fork(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(WITHOUT_FORK)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))


@pytest.fixture
def oldest_git(monkeypatch):
    if not (folder := BIN.parent / "oldest-git/bin").is_dir():
        pytest.skip("the oldest git is not installed; .ci/run installs it")
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    # It does not know GIT_CONFIG_GLOBAL.
    config = os.environ["GIT_CONFIG_GLOBAL"]
    monkeypatch.setenv("HOME", home := config.rpartition("/")[0])
    shutil.copy(config, f"{home}/.gitconfig")
    assert "version {}.{}.".format(*OLDEST_GIT) in run("git", "version").stdout


@pytest.mark.parametrize("platform", ["oldest_git", "without_fork"])
def test_the_hooks_and_an_audit_work(request, repo, server, platform):
    request.getfixturevalue(platform)
    for place, hook in ((repo, "commit-msg"), (repo, "pre-push"), (server, "pre-receive")):
        install(place, hook, *GATE)
    assert "Rejected" in try_commit(repo, {"a.py": AI_PYTHON})[1]
    repo.commit({}, "change", "--no-verify")
    for options in ((), ("--no-verify",)):
        assert "Rejected" in repo.try_git("push", *options)[1]
    repo.commit({}, DECLARING, "--amend")
    assert repo.try_git("push")[0] == repo.codeaudit("doctor").returncode == 0
    trees = repo.changes("audit", ".", server.path.as_uri(), "-j2")
    assert [tree["verdict"] for tree in trees] == ["declared"] * 2


def test_the_oldest_git_runs_no_filter_and_fetches_nothing(repo, oldest_git, tmp_path):
    old = repo.commit({"a.py": "x = 1\n", ".gitattributes": "*.py filter=trap\n"})
    repo.commit({"a.py": "x = 2\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone(tmp_path / "partial", "--filter=blob:none")
    assert_one_line_error(clone.codeaudit("scan", old), "partial clone")
    for key in ("filter.trap.clean", "core.fsmonitor"):
        repo.git("config", key, f"touch {tmp_path / 'ran'}; cat")
    repo.write({"a.py": AI_PYTHON})
    assert repo.scan()["groups"] and not (tmp_path / "ran").exists()


def test_workers_that_start_afresh_give_the_same_result(repo, request):
    repo.commit({f"m{n}.py": f"n = {n}\n{stdlib('_pydecimal')}" for n in range(6)})
    alone = repo.scan("HEAD", "-j1", "--no-cache")
    request.getfixturevalue("without_fork")
    assert repo.scan("HEAD", "-j2", "--no-cache") == alone


def test_install_finds_a_launcher_that_hides_its_suffix(repo, tmp_path):
    shutil.copy(BIN / "codeaudit", launcher := tmp_path / "codeaudit.exe")
    assert run(launcher, "hook", "install", "commit-msg", cwd=repo.path).returncode == 0
    assert str(launcher) in (repo.path / ".git/hooks/commit-msg").read_text()
