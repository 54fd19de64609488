"""The hooks, under real `git commit` and `git push`."""

import json
import shutil
import sys
import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeaudit.core.errors import CodeauditError
from codeaudit.integrations.hooks.updates import parse_updates
from tests.support import (
    AI_JAVA,
    AI_PYTHON,
    BIN,
    DECLARING,
    HUMAN_PYTHON,
    PROJECT,
    Repo,
    assert_one_line_error,
    copy_project,
    install,
    run,
    sample,
    script,
    stdlib,
    try_commit,
)

FINDING = "Likely AI-written"


def import_commits(repo, edits):
    """Append one commit to main for each path and text."""
    stream = "reset refs/heads/imported\nfrom refs/heads/main\n" + "".join(
        "commit refs/heads/imported\ncommitter T <t@example.com> 1700000000 +0000\ndata 1\nx\n"
        f"M 644 inline {path}\ndata {len(text.encode())}\n{text}\n"
        for path, text in edits
    )
    repo.git("fast-import", "--quiet", stdin=stream)
    repo.git("reset", "-q", "--hard", "imported")


@pytest.mark.parametrize("hook", ["pre-commit", "pre-push", "pre-receive"])
@pytest.mark.parametrize("policy", ["declared", "undeclared", "any"])
def test_each_policy_accepts_and_rejects_as_documented(repo, server, hook, policy):
    install(server if hook == "pre-receive" else repo, hook, "--fail-on", policy)
    cases = [("undeclared", AI_PYTHON, "change"), ("declared", AI_PYTHON, DECLARING)]
    cases += [("human", HUMAN_PYTHON, "change")] if policy == "any" else []
    for kind, text, message in cases:
        before, refs = repo.git("rev-parse", "HEAD"), server.git("for-each-ref")
        code, output = try_commit(repo, {f"{kind}.py": text}, message)
        if hook != "pre-commit":
            code, output = repo.try_git("push")
        rejected = kind != "human" and policy in (kind, "any")
        assert (code != 0, "Rejected" in output) == (rejected, rejected), output
        assert ("Declared as AI-written" if kind == "declared" else "scored line") in output
        if rejected and kind == "undeclared":
            assert ("To declare" in output, "To dispute" in output) == (policy != "any", True)
        if rejected:
            assert server.git("for-each-ref") == refs
            assert hook != "pre-commit" or repo.git("rev-parse", "HEAD") == before
            repo.git("reset", "-q", "--hard", before)


def test_pre_commit_gives_advice_on_what_commit_a_is_about_to_commit(repo):
    repo.commit({"a.py": ""})
    install(repo, "pre-commit")
    repo.write({"a.py": AI_PYTHON})
    code, output = repo.try_git("commit", "-am", "change")
    assert (code, FINDING in output) == (0, True)
    code, output = try_commit(repo, {"notes.txt": "words\n"})
    assert (code, "Nothing to score" in output) == (0, True)


def test_a_subject_that_starts_with_a_hash_keeps_its_trailer(repo):
    install(repo, "commit-msg", "--fail-on", "undeclared")
    assert try_commit(repo, {"a.py": AI_PYTHON}, "#123 fix\n\nAssisted-by: Claude")[0] == 0


def test_a_commented_trailer_declares_nothing_and_the_author_can_dispute(repo):
    install(repo, "commit-msg", "--fail-on", "undeclared")
    repo.write({"a.py": AI_PYTHON})
    repo.git("add", "-A")
    message = "change\n\n# Generated with Claude Code"
    assert repo.try_git("commit", "-em", message, env={"GIT_EDITOR": "true"})[0] == 1
    code, output = try_commit(repo, {}, env={"CODEAUDIT_OVERRULE": "I typed it"})
    assert (code, "Overruled: I typed it" in output) == (0, True)


@pytest.mark.parametrize(("options", "passes"), [((), True), (("--fail-on", "any"), False)])
def test_when_git_fails_advice_says_so_and_a_gate_rejects(repo, options, passes):
    blob = repo.git("rev-parse", repo.commit({"a.py": "x = 1\n"}) + ":a.py")
    install(repo, "commit-msg", *options)
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    code, output = try_commit(repo, {"a.py": AI_PYTHON})
    assert (code == 0, "nothing was checked" in output) == (passes, passes)
    assert "Traceback" not in output and blob in output


def test_an_existing_hook_is_chained_with_its_input_and_name_and_restored(repo, server):
    repo.git("config", "core.hooksPath", "my hooks")
    hook = repo.path / "my hooks/pre-push"
    script(hook, '{ basename "$0"; echo "$1"; cat; } > .git/seen; test ! -e .git/veto')
    original = hook.read_bytes()
    install(repo, "pre-push")
    install(repo, "pre-push", "--output", "json=.git/the report")
    old, new = repo.git("rev-parse", "HEAD"), repo.commit({"a.py": AI_PYTHON})
    (repo.path / ".git/veto").touch()
    assert repo.try_git("push")[0] == 1
    (repo.path / ".git/veto").unlink()
    assert repo.try_git("push")[0] == 0
    line = f"refs/heads/main {new} refs/heads/main {old}"
    assert (repo.path / ".git/seen").read_text() == f"pre-push\norigin\n{line}\n"
    assert "likely-ai" in (repo.path / ".git/the report").read_text()
    repo.codeaudit("hook", "uninstall", "pre-push")
    assert [path.read_bytes() for path in hook.parent.iterdir()] == [original]


def test_uninstalling_pre_commit_removes_the_hook_that_enforced_it(repo):
    install(repo, "pre-commit", "--fail-on", "any")
    repo.codeaudit("hook", "uninstall", "pre-commit")
    assert {path.suffix for path in (repo.path / ".git/hooks").iterdir()} == {".sample"}


@pytest.mark.parametrize("hook", ["pre-commit", "commit-msg", "pre-push", "pre-receive"])
def test_the_ready_scripts_scan(repo, server, hook):
    shutil.copy(
        PROJECT / "hooks" / hook,
        (server if hook == "pre-receive" else repo).git(
            "rev-parse", "--path-format=absolute", "--git-path", "hooks"
        ),
    )
    results = [try_commit(repo, {"a.py": AI_PYTHON}), repo.try_git("push")]
    assert [code for code, _ in results] == [0, 0]
    assert any(FINDING in output for _, output in results)


@pytest.mark.parametrize("hook", ["pre-push", "pre-receive"])
def test_only_new_commits_are_judged_whatever_the_refs(repo, server, hook):
    repo.commit({"old.py": AI_PYTHON})
    repo.git("push", "-q", "origin", "main", "main:doomed", "main:forced")
    install(server if hook == "pre-receive" else repo, hook, "--fail-on", "undeclared")
    repo.git("tag", "-a", "-m", "old", "v1")
    repo.git("tag", "blob", "HEAD:README.md")
    code, output = repo.try_git("push", "origin", "main:refs/heads/copy", "v1", "blob", ":doomed")
    assert (code, "no new commits" in output) == (0, True)

    repo.git("checkout", "-q", "-b", "clean", "main~")
    repo.commit({"human.py": HUMAN_PYTHON})
    repo.git("merge", "-q", "--no-edit", "main")
    repo.git("checkout", "-q", "--detach", "main~")
    repo.commit({"A.java": AI_JAVA})
    repo.git("tag", "-a", "-m", "new", "v2")
    refs = server.git("for-each-ref")
    for last in ("v2", "+HEAD:forced"):
        code, output = repo.try_git("push", "origin", "clean", last)
        assert (code, "in A.java." in output, "old.py" in output) == (1, True, False), output
    assert server.git("for-each-ref") == refs
    assert repo.try_git("push", "origin", "clean")[0] == 0


def test_the_first_push_to_an_empty_sha256_server_is_judged(tmp_path):
    repo = Repo.create(tmp_path / "work", "--object-format=sha256")
    server = Repo.create(tmp_path / "server.git", "--object-format=sha256", "--bare")
    install(server, "pre-receive", "--fail-on", "undeclared")
    repo.commit({"a.py": AI_PYTHON})
    repo.commit({".codeaudit.toml": 'exclude = ["*"]'})
    code, output = repo.try_git("push", server.path, "main")
    assert (code, "in a.py." in output, server.git("for-each-ref")) == (1, True, "")


def test_the_server_follows_its_default_branch_and_reads_notes_of_the_same_push(repo, server):
    repo.commit({".codeaudit.toml": 'fail-on = "undeclared"'})
    repo.git("push", "-q")
    install(server, "pre-receive")
    repo.commit({"a.py": AI_PYTHON, ".codeaudit.toml": None})
    # As a forge does for a fork's pull request, which passes no hook.
    server.git("fetch", "-q", repo.path, "main:refs/pull/1/head")
    code, output = repo.try_git("push", env={"GL_ID": "user-1"})
    assert (code, "GL-HOOK-ERR: codeaudit: Rejected" in output) == (1, True)
    repo.git("notes", "--ref=ai", "add", "-m", "a.py\n  abcd 1-999\n---\n{}")
    assert repo.try_git("push", "origin", "main", "refs/notes/ai")[0] == 0

    repo.commit({"A.java": AI_JAVA, ".codeaudit.toml": 'fail-on = "undeclared"'}, DECLARING)
    repo.git("push", "-q")
    repo.commit({"a.ts": sample("assistant.ts")})
    repo.git("notes", "--ref=ai", "add", "-m", "a.ts\n  abcd 1-999\n---\n{}")
    assert "push refs/notes/ai first" in repo.try_git("push")[1]
    assert [repo.try_git("push", "origin", ref)[0] for ref in ("refs/notes/ai", "main")] == [0, 0]


def test_only_a_maintainer_can_overrule_with_a_push_option(repo, server):
    server.git("config", "receive.advertisePushOptions", "true")
    install(server, "pre-receive", "--fail-on", "undeclared", "--maintainer", "keeper")
    repo.commit({"a.py": AI_PYTHON})
    push = ("push", "-o", "codeaudit.overrule=typed by hand")
    code, output = repo.try_git(*push, env={"GL_USERNAME": "visitor"})
    assert (code, "does not count" in output) == (1, True)
    code, output = repo.try_git(*push, env={"GL_USERNAME": "keeper"})
    assert (code, "Overruled: typed by hand (push option of keeper)" in output) == (0, True)


def test_out_of_time_is_said_aloud_and_rejects_unless_allowed(repo, server):
    budget = ("pre-receive", "--time-budget", "0", "--fail-on", "any")
    install(server, *budget)
    repo.commit({"a.py": HUMAN_PYTHON})
    code, output = repo.try_git("push")
    assert (code, "a.py (time-budget)" in output) == (1, True)
    install(server, *budget, "--allow-unscored")
    code, output = repo.try_git("push")
    assert (code, "Out of time" in output, "a.py" in output) == (0, True, True)
    repo.commit({"b.py": "x = 1\n"}, DECLARING)
    code, output = repo.try_git("push")
    assert (code, "some is declared" in output) == (1, True)


def test_importing_ten_thousand_commits_does_not_hang(repo, server):
    install(server, "pre-receive")
    import_commits(repo, ((f"m{n % 10}.py", f"x = {n}\n") for n in range(10_000)))
    start = time.monotonic()
    code, output = repo.try_git("push")
    assert (code, "codeaudit:" in output) == (0, True)
    assert time.monotonic() - start < 30


def test_fifty_human_commits_are_judged_as_the_one_change_they_add_up_to(repo, server):
    lines = stdlib("calendar").splitlines(keepends=True)
    import_commits(repo, (("a.py", "".join(lines[: len(lines) * n // 50])) for n in range(1, 51)))
    report = server.path / "report.json"
    install(server, "pre-receive", "--fail-on=any", "--time-budget=60", f"--output=json={report}")
    assert repo.try_git("push")[0] == 0
    repo.git("reset", "-q", "--soft", "HEAD~50")
    (pushed,), single = json.loads(report.read_text())["changes"], repo.scan("--staged")
    assert (pushed["score"], pushed["groups"]) == (single["score"], single["groups"])


def test_the_user_s_safe_directory_exception_is_honoured(repo):
    repo.write({"a.py": "x = 1\n"})
    repo.git("add", "a.py")
    command = ("hook", "run", "pre-commit", "--fail-on", "any")
    foreign = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    assert_one_line_error(repo.codeaudit(*command, env=foreign), "dubious ownership")
    repo.git("config", "--global", "safe.directory", repo.path)
    assert "1 scored line" in repo.codeaudit(*command, env=foreign).stderr


@pytest.mark.parametrize("stdin", ["", "nonsense\n", f"{'0' * 40} {'1' * 40} refs/heads/x\n"])
def test_pre_receive_refuses_input_that_git_would_not_give(server, stdin):
    assert_one_line_error(
        server.codeaudit("hook", "run", "pre-receive", "--fail-on=any", stdin=stdin)
    )


@given(st.lists(st.sampled_from([b"0" * 40, b"a" * 40, b" ", b"\n", b"refs/x", b"\xff", b"-"])))
def test_hook_input_is_refused_or_yields_only_ids(pieces):
    with suppress(CodeauditError):
        for update in parse_updates("pre-receive", b"".join(pieces)):
            assert {update.old, update.new} <= {None, "a" * 40}


def test_the_pre_commit_framework_runs_all_three_hooks(repo, server, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "store"))
    monkeypatch.setenv("PIP_COMPILE", "0")
    source = Repo.create(tmp_path / "source")
    copy_project(source.path)
    hooks = [
        {"id": name, "args": ["--fail-on", "undeclared"], "language_version": sys.executable}
        for name in ("codeaudit", "codeaudit-commit-msg", "codeaudit-pre-push")
    ]
    config = {"repos": [{"repo": source.path.as_uri(), "rev": source.commit(), "hooks": hooks}]}
    # This keeps the framework from passing the message file.
    config["files"] = "^src/"
    repo.commit({".pre-commit-config.yaml": json.dumps(config)})
    types = ("-t", "pre-commit", "-t", "commit-msg", "-t", "pre-push")
    assert run(BIN / "pre-commit", "install", *types, cwd=repo.path).returncode == 0

    code, output = try_commit(repo, {"a.py": AI_PYTHON})
    assert (code, "Not rejected here" in output, "To declare" in output) == (1, True, True), output
    assert try_commit(repo, {}, DECLARING)[0] == 0
    code, output = repo.try_git("push")
    assert (code, "Declared as AI-written" in output) == (0, True), output
    repo.commit({"A.java": AI_JAVA}, "change", "--no-verify")
    refs = server.git("for-each-ref")
    code, output = repo.try_git("push")
    assert (code, "in A.java." in output, server.git("for-each-ref")) == (1, True, refs)


def test_the_budget_ends_a_scan_that_is_under_way(repo, server):
    install(server, "pre-receive", "--time-budget", "1", "--fail-on", "undeclared", "--no-cache")
    repo.commit({f"m{n}.py": f"n = {n}\n" + stdlib("argparse") * 10 for n in range(40)})
    start = time.monotonic()
    code, output = repo.try_git("push")
    assert (code, "m0.py (time-budget)" in output) == (1, True)
    assert time.monotonic() - start < 10


def test_branches_that_share_a_commit_count_it_once(repo, tmp_path):
    server = repo.clone(tmp_path / "shared.git", "--bare")
    assert server.codeaudit("hook", "install", "pre-receive").returncode == 0
    shared = repo.commit({"a.py": AI_PYTHON})
    lines = sum(group["lines"] for group in repo.scan(shared)["groups"])
    for name in ("one", "two"):
        repo.git("checkout", "-q", "-b", name, shared)
        repo.commit({f"{name}.txt": name})
    assert f"of {lines} scored lines" in repo.try_git("push", server.path, "one", "two")[1]
