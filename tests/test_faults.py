"""Whatever breaks, a run ends in the right result, or in exit 2 with the cause."""

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support import AI_PYTHON, BIN, HUMAN_PYTHON, assert_one_line_error, run, script, stdlib


def in_shell(repo, script, **options):
    return run("bash", "-c", script, cwd=repo.path, **options)


@pytest.fixture
def running(repo, tmp_path):
    """A scan whose two workers have started, the workers, and the report that it is to replace."""
    repo.commit({f"m{n}.py": f"n = {n}\n{stdlib('_pydecimal')}" for n in range(100)})
    (report := tmp_path / "report.json").write_text("the previous report")
    command = [BIN / "codeaudit", "scan", "HEAD", "-j2", "--fail-on=any", f"--output=json={report}"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=repo.path, start_new_session=True, **pipes) as process:
        while len(workers := psutil.Process(process.pid).children()) < 2:
            assert process.poll() is None
            time.sleep(0.01)
        yield process, workers, report
        process.kill()


@pytest.mark.parametrize(
    ("fault", "code", "cause"),
    [("ctrl-c", 2, "interrupted"), ("worker", 2, "worker process died"), ("kill", -9, "")],
)
def test_a_run_that_is_cut_short_leaves_no_report_and_no_process(repo, running, fault, code, cause):
    process, workers, report = running
    if fault == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    else:
        (workers[0] if fault == "worker" else process).kill()
    # The pipes close only when the workers, which inherited them, are gone too.
    output, complaint = process.communicate(timeout=60)
    assert (process.returncode, output) == (code, "")
    assert cause in complaint
    assert len(complaint.splitlines()) == bool(cause)
    assert report.read_text() == "the previous report"
    assert repo.scan("HEAD", "--", "m1.py") == repo.scan("HEAD", "--no-cache", "--", "m1.py")


@pytest.mark.parametrize("format_name", ["terminal", "json"])
def test_a_closed_pipe_or_a_full_disk_on_standard_output(repo, format_name):
    repo.commit({"a.py": AI_PYTHON})
    assert_one_line_error(
        in_shell(repo, f"codeaudit scan --format={format_name} >/dev/full"), "No space"
    )
    reader, writer = os.pipe()
    os.close(reader)
    command = [BIN / "codeaudit", "scan", f"--format={format_name}"]
    result = subprocess.run(
        command, cwd=repo.path, stdout=writer, stderr=subprocess.PIPE, text=True
    )
    os.close(writer)
    result.stdout = ""
    assert_one_line_error(result, "pipe was closed")


def test_a_report_to_a_redirected_descriptor_lands_in_its_file(repo):
    assert in_shell(repo, "codeaudit scan --output json=/dev/fd/3 3>report").returncode == 0
    assert (repo.path / "report").read_text().startswith('{"schema": 1')


def test_a_disk_that_fills_up_keeps_the_previous_report(repo):
    repo.commit({"a.py": AI_PYTHON})
    full = "trap '' XFSZ; ulimit -f 1; codeaudit scan HEAD"
    assert in_shell(repo, full).stdout.startswith("Likely AI-written")
    (repo.path / "out").mkdir()
    (repo.path / "out/report").write_text("previous")
    assert_one_line_error(in_shell(repo, f"{full} --output sarif=out/report"), "cannot write")
    assert [file.read_text() for file in (repo.path / "out").iterdir()] == ["previous"]
    repo.commit({"a.py": AI_PYTHON + HUMAN_PYTHON})
    assert_one_line_error(in_shell(repo, full), "File too large")


@pytest.mark.parametrize("home", ["unset HOME", "export HOME=/dev/null/none", "export HOME="])
def test_no_home_directory(repo, home, tmp_path):
    # Only this much text is worth the cache.
    repo.commit({"a.py": AI_PYTHON + ("\n" + " " * 99) * 500})
    cache = "" if "none" in home else f"XDG_CACHE_HOME={tmp_path}/cache"
    result = in_shell(
        repo, f"{home}; unset CODEAUDIT_CACHE_DIR XDG_CACHE_HOME; {cache} codeaudit scan"
    )
    assert (result.stdout[:17], result.stderr) == ("Likely AI-written", "")
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("name", ["HEAD:src/a.py", "HEAD~1:src/a.py", "HEAD:src", "HEAD~1"])
def test_a_missing_object_is_never_a_pass(repo, name):
    repo.commit({"src/a.py": HUMAN_PYTHON})
    repo.commit({"src/a.py": HUMAN_PYTHON + AI_PYTHON})
    missing = repo.git("rev-parse", name)
    (repo.path / ".git/objects" / missing[:2] / missing[2:]).unlink()
    for command in (["scan", "HEAD"], ["history"], *[["audit"]] * name.startswith("HEAD:")):
        assert_one_line_error(repo.codeaudit(*command), missing[:12])


def test_a_partial_clone_is_not_completed_behind_the_user_s_back(repo, tmp_path):
    old = repo.commit({"a.py": HUMAN_PYTHON})
    repo.commit({"a.py": AI_PYTHON})
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone(tmp_path / "partial", "--filter=blob:none")
    assert_one_line_error(clone.codeaudit("scan", old), "partial clone")
    clone.git("fetch", "-q", "--refetch", "--no-filter")
    assert clone.scan(old)["verdict"] == "no-signal"


def test_twenty_pushes_at_once(repo, tmp_path):
    server = repo.clone(tmp_path / "server.git", "--bare")
    options = ("--fail-on=undeclared", "--time-budget=120")
    assert server.codeaudit("hook", "install", "pre-receive", *options).returncode == 0
    commits = []
    for number in range(20):
        repo.git("checkout", "-q", "--detach", "main")
        commits.append(repo.commit({f"m{number}.py": AI_PYTHON if number % 2 else HUMAN_PYTHON}))

    def push(number):
        return repo.try_git("push", server.path, f"{commits[number]}:refs/heads/b{number}")

    with ThreadPoolExecutor(20) as threads:
        for number, (code, said) in enumerate(threads.map(push, range(20))):
            assert (code, "Rejected: likely" in said) == (number % 2, number % 2), said
    assert len(server.git("branch", "--list", "b*").split()) == 10


def test_nothing_in_the_repository_is_imported_or_run(repo, tmp_path):
    marker = tmp_path / "ran"
    trap = f"open({str(marker)!r}, 'w')\n"
    modules = [
        "numpy",
        "git",
        "click",
        "json",
        "sitecustomize",
        "tree_sitter_python",
        "codeaudit/__init__",
    ]
    repo.commit({f"{module}.py": trap for module in modules} | {"a.py": AI_PYTHON})
    for hook in ("post-index-change", "reference-transaction", "fsmonitor-watchman"):
        repo.write({f".git/hooks/{hook}": f"#!/bin/sh\ntouch {marker}\n"})
        (repo.path / ".git/hooks" / hook).chmod(0o755)
    repo.write({"a.py": AI_PYTHON + HUMAN_PYTHON})
    for command in (["scan"], ["history"], ["audit"], ["explain", "a.py:20"]):
        assert repo.codeaudit(*command).returncode == 0
    assert not marker.exists()


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_a_report_keeps_its_permissions_and_the_user_s_link(repo, tmp_path, mode):
    (report := tmp_path / "report").write_text("previous")
    report.chmod(mode)
    (repo.path / "latest").symlink_to(report)
    assert repo.codeaudit("scan", "HEAD", "--output=json=latest").returncode == 0
    assert (repo.path / "latest").is_symlink()
    assert (report.read_text()[:9], report.stat().st_mode & 0o777) == ('{"schema"', mode)


def test_a_link_that_the_repository_tracks_does_not_redirect_a_report(repo, tmp_path):
    (victim := tmp_path / "victim").write_text("previous")
    (repo.path / "report").symlink_to(victim)
    (repo.path / "out").symlink_to(tmp_path)
    repo.commit()
    assert repo.codeaudit("scan", "HEAD", "--output=json=report").returncode == 0
    assert_one_line_error(repo.codeaudit("audit", "--save-baseline=out/victim"), "links")
    assert victim.read_text() == "previous"


def test_a_git_that_is_too_old_is_refused_before_it_reads_a_repository(repo, tmp_path):
    # It answers as git 2.30 does, and records any command that it would have carried out.
    script(
        tmp_path / "git",
        'for word; do case $word in --config-env*) echo "unknown option: $word" >&2; exit 129;;\n'
        'esac; done; echo "$word" >> "$0.log"; echo git version 2.30.2',
    )
    for command in ("scan", "audit"):
        assert_one_line_error(
            repo.codeaudit(command, env={"PATH": str(tmp_path)}), "2.30.2", "2.31"
        )
    assert set((tmp_path / "git.log").read_text().split()) == {"version"}
