"""`doctor` must agree with what git really does."""

import json
import os
import shutil

import pytest

from tests.support import AI_PYTHON, PROJECT, install, needs, run, script
from tests.test_hook_managers import GATE, LEFTHOOK, set_up

POLICY = {".codeaudit.toml": 'fail-on = "undeclared"\n'}


def doctor(repo, **options):
    result = repo.codeaudit("doctor", **options)
    assert result.returncode in (0, 1), result.stderr
    return result.returncode, " ".join(result.stdout.split())


def lets_ai_through(repo):
    repo.commit({"a.py": AI_PYTHON}, "change", "--no-verify")
    return repo.try_git("push")[0] == 0


def test_a_working_gate_is_described(repo, server):
    assert doctor(repo)[1].endswith("No gate is configured here.")
    install(repo, "pre-push", *GATE)
    code, output = doctor(repo)
    assert (code, output.endswith("The gate is on: pre-push.")) == (0, True)
    assert ".git/hooks/pre-push: fail-on undeclared; rules from origin/main" in output
    assert repo.git("version").split()[2] in output and "notes are not fetched" in output
    assert not lets_ai_through(repo)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("chmod -x .git/hooks/pre-push", "not executable"),
        ("echo '#!/bin/sh' > .git/hooks/pre-push", "is gone"),
        ("git config core.hooksPath other", "takes its hooks from"),
        ("git config --global core.hooksPath /nowhere", "takes its hooks from /nowhere"),
    ],
)
def test_a_gate_that_git_would_not_run_is_a_problem(repo, server, command, cause):
    install(repo, "pre-push", *GATE)
    run("sh", "-c", command, cwd=repo.path)
    code, output = doctor(repo)
    assert (code, cause in output, "To do: run `" in output) == (1, True, True), output
    assert lets_ai_through(repo)


def test_broken_advice_is_only_a_note(repo):
    install(repo, "pre-push")
    (repo.path / ".git/hooks/pre-push").chmod(0o644)
    code, output = doctor(repo)
    assert (code, "not executable" in output) == (0, True)


def test_a_policy_needs_a_hook_or_a_job_and_a_target(repo):
    repo.commit(POLICY)
    assert "no hook or job here enforces it" in doctor(repo)[1]
    job = "on: pull_request\njobs:\n  a:\n    steps:\n      - uses: someone/codeaudit@v1\n"
    repo.commit({".github/workflows/a.yml": job})
    assert doctor(repo)[0] == 0
    repo.git("branch", "-m", "production")
    code, output = doctor(repo)
    assert (code, "default branch is not known" in output) == (1, True)


def test_a_server_s_hand_made_hook_is_read(server):
    hook = server.path / "hooks/pre-receive"
    text = (PROJECT / "hooks/pre-receive").read_text().replace("\nfail_on=", "\nfail_on=any")
    script(hook, text)
    assert "fail-on any; rules from main" in doctor(server)[1]
    path = os.path.dirname(shutil.which("git"))  # noqa: PTH120
    assert "not on the PATH" in doctor(server, env={"PATH": path})[1]
    script(hook, "codeaudit hook run pre-receive --fail-on everything")
    code, output = doctor(server)
    assert (code, "'everything' is not one of" in output) == (1, True)


@pytest.mark.parametrize("manager", ["husky", "lefthook"])
def test_a_fresh_clone_needs_its_manager_set_up(repo, tmp_path, manager):
    repo.commit({".husky/pre-commit": "true\n"} if manager == "husky" else {"lefthook.yml": ""})
    install(repo, "pre-push", *GATE)
    assert doctor(repo)[0] == 0
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    code, output = doctor(clone)
    assert (code, f"{manager} is not set up" in output) == (1, True)
    set_up(clone, manager)
    assert doctor(clone)[0] == 0
    assert doctor(clone, env={manager.upper(): "0"})[0] == 1


def test_lefthook_needs_use_stdin(repo):
    command = "codeaudit hook run pre-push --fail-on undeclared {1} {2}"
    repo.commit({"lefthook.yml": LEFTHOOK.replace("echo other hook", command)})
    set_up(repo, "lefthook")
    code, output = doctor(repo)
    assert (code, "use_stdin" in output) == (1, True)


def test_the_pre_commit_framework_must_be_installed_for_each_stage(repo):
    hooks = [{"id": "codeaudit"}, {"id": "codeaudit-pre-push", "args": list(GATE)}]
    repo.commit({".pre-commit-config.yaml": json.dumps({"repos": [{"repo": "x", "hooks": hooks}]})})
    run(needs("pre-commit"), "install", cwd=repo.path)
    code, output = doctor(repo)
    assert (code, "pre-commit install --hook-type pre-push" in output) == (1, True)
    run(needs("pre-commit"), "install", "--hook-type", "pre-push", cwd=repo.path)
    assert doctor(repo)[1].endswith("The gate is on: pre-push.")


def test_an_overwritten_hook_is_known_by_the_one_that_it_kept(repo):
    for name in ("pre-push", "pre-push.before-codeaudit"):
        script(repo.path / ".git/hooks" / name, "true")
    code, output = doctor(repo)
    assert (code, "installed, but is gone" in output) == (1, True)
    repo.codeaudit("hook", "uninstall", "pre-push")
    assert doctor(repo)[0] == 0
