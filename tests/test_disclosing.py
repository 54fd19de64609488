"""What helps people to disclose: `declare`, prepare-commit-msg, and hooks that say little."""

import re
import shlex

import pytest

from tests.support import (
    AI_JAVA,
    AI_PYTHON,
    DECLARING,
    HUMAN_PYTHON,
    Repo,
    assert_one_line_error,
    run,
    statuses,
)

AGENT = {"CLAUDE_CODE_CHILD_SESSION": "1"}
GATE = 'fail-on = "undeclared"\n'


def install(repo, *hooks):
    for hook in hooks:
        assert repo.codeaudit("hook", "install", hook).returncode == 0


@pytest.fixture
def server(repo, tmp_path):
    """A remote whose `main` has a gate in its settings. The clone is on a new branch."""
    server = Repo.create(tmp_path / "server.git", "--bare")
    repo.commit({".codeaudit.toml": GATE})
    repo.git("remote", "add", "origin", server.path)
    repo.git("push", "-q", "-u", "origin", "main")
    repo.git("checkout", "-q", "-b", "feature")
    return server


def commit(repo, files, *options, env=None):
    repo.write(files)
    repo.git("add", "-A")
    return run("git", "commit", "-q", *(options or ["-m", "change"]), cwd=repo.path, env=env)


def message(repo):
    return repo.git("log", "-1", "--format=%B")


def test_a_rejection_prints_the_command_that_gets_through_every_gate(repo, server):
    install(repo, "pre-push")
    assert server.codeaudit("hook", "install", "pre-receive", "--time-budget=60").returncode == 0
    human, first = repo.commit({"h.py": HUMAN_PYTHON}), repo.commit({"a.py": AI_PYTHON})
    touch_up = repo.commit({"a.py": AI_PYTHON.replace("import json", "import json, os")})
    second = repo.commit({"A.java": AI_JAVA})
    said = run("git", "push", "origin", "feature", cwd=repo.path).stderr
    assert sum(len(line) // 80 + 1 for line in said.splitlines()) <= 24, said
    command = shlex.split(re.search(r"codeaudit (declare .*)", said)[1])
    assert command[1:-2] == [first[:12], second[:12]]

    repo.write({"staged.txt": "text"})
    repo.git("add", "-A")
    assert repo.codeaudit(*command).returncode == 0
    assert (repo.git("rev-parse", "HEAD^"), repo.git("status", "-s")) == (second, "A  staged.txt")
    assert repo.try_git("push", "origin", "feature")[0] == 0
    verdicts = {c["commit"]: c["verdict"] for c in server.changes("history", "main..feature")}
    assert verdicts[first] == verdicts[second] == "declared"
    assert "declared" not in (verdicts[human], verdicts[touch_up])
    assert statuses(repo.changes("audit")[0], "A.java") == {"declared"}


def test_declare_covers_the_named_commits_and_no_others(repo, server):
    named = repo.commit({"a.py": AI_PYTHON})
    repo.commit({"A.java": AI_JAVA})
    assert repo.codeaudit("declare", named, "--agent", "Some Tool").returncode == 0
    assert "Nothing to do" in repo.codeaudit("declare", named, "--agent", "Some Tool").stdout

    def declared():
        change = repo.gate("main..feature")[1]
        return [statuses(change, path) == {"declared"} for path in ("a.py", "A.java")]

    assert declared() == [True, False]
    repo.git("checkout", "-q", "main")
    repo.commit({"README.md": "Moved on.\n"})
    repo.git("rebase", "-q", "main", "feature")
    assert declared() == [True, False]
    # Other code under the same date and subject is another commit.
    later = repo.git("rev-list", "--reverse", "-2", "HEAD").split()
    repo.git("reset", "-q", "--hard", "HEAD~2")
    repo.commit({"a.py": f"{AI_PYTHON}more = 1\n"}, "change", "--amend")
    repo.git("cherry-pick", "--allow-empty", *later)
    assert declared() == [False, False]
    assert repo.codeaudit("declare", "--agent", "Codex:gpt-5").returncode == 0
    assert declared() == [True, True]


def test_declare_refuses_what_could_not_work(repo):
    assert_one_line_error(repo.codeaudit("declare", "--agent=Kiro"), "no commits")
    assert_one_line_error(repo.codeaudit("declare", "HEAD", "--agent=none"), "denial")
    elsewhere = repo.commit()
    repo.git("reset", "-q", "--hard", "HEAD^")
    assert_one_line_error(
        repo.codeaudit("declare", elsewhere, "--agent=Kiro"), "not on this branch"
    )
    repo.write({".codeaudit.toml": '[policy]\nforbid = ["trailer"]\n'})
    assert_one_line_error(repo.codeaudit("declare", "HEAD", "--agent=Kiro"), "description")
    assert repo.git("rev-list", "--count", "HEAD") == "1"


@pytest.mark.parametrize(
    ("environment", "agent"),
    [
        (AGENT, "Claude Code"),
        ({"CODEX_THREAD_ID": "0a1b"}, "Codex"),
        ({"AI_AGENT": "github_copilot_vscode_agent"}, "Copilot"),
        ({"AI_AGENT": "zephyr"}, "zephyr"),
        ({"CLAUDECODE": "1", "CURSOR_TRACE_ID": "0a1b", "TERM_PROGRAM": "vscode"}, None),
        ({"GEMINI_CLI": "0", "AI_AGENT": ""}, None),
    ],
)
def test_an_agent_s_commit_gets_one_trailer_and_a_person_s_none(repo, environment, agent):
    install(repo, "prepare-commit-msg")
    result = commit(repo, {"a": "1"}, env=environment)
    expected = f"change\n\nAssisted-by: {agent}" if agent else "change"
    assert (message(repo), bool(result.stderr)) == (expected, bool(agent))
    commit(repo, {"a": "2"}, "--amend", "--no-edit", env=environment)
    assert message(repo) == expected


@pytest.mark.parametrize(
    ("settings", "draft", "added"),
    [
        ("", DECLARING, ""),
        ('[policy]\ndisclose-with = ["trailer"]', DECLARING, "\nAssisted-by: Claude Code"),
        ('[policy]\ntrailer = "Generated-by: {agent}"', "x", "\n\nGenerated-by: Claude Code"),
        ('[policy]\nforbid = ["trailer", "co-author"]', "x", ""),
        ('[policy]\ntrailer-patterns = ["Assisted-by: *:*"]', "x", ""),
        ('fail-on = "any"', "x", ""),
        ('fail-on = "broken', "x", ""),
    ],
)
def test_the_trailer_follows_the_policy_and_never_stops_a_commit(repo, settings, draft, added):
    install(repo, "prepare-commit-msg")
    assert commit(repo, {".codeaudit.toml": settings}, "-m", draft, env=AGENT).returncode == 0
    assert message(repo) == draft + added


def test_an_agent_that_only_moves_a_person_s_commit_adds_nothing(repo):
    repo.git("checkout", "-q", "-b", "feature")
    person = repo.commit({"a": "1"})
    repo.git("checkout", "-q", "main")
    repo.commit({"b": "1"})
    install(repo, "prepare-commit-msg")
    for command in (
        "rebase main feature",
        "commit --amend -m reworded",
        "revert --no-edit HEAD",
        f"cherry-pick {person}",
        "checkout main",
        "merge --no-ff --no-edit feature",
    ):
        repo.git(*command.split(), env=AGENT)
    assert "Assisted-by" not in repo.git("log", "--all")
    assert commit(repo, {"c": "1"}, "--edit", env=AGENT | {"GIT_EDITOR": "true"}).returncode == 1


def test_an_overrule_at_commit_time_counts_at_push_but_not_on_the_server(repo, server):
    install(repo, "pre-commit", "pre-push")
    assert commit(repo, {"a.py": AI_PYTHON}).returncode == 1
    assert commit(repo, {}, env={"CODEAUDIT_OVERRULE": "typed by hand"}).returncode == 0
    repo.git("checkout", "-q", "main")
    repo.commit({"README.md": "Moved on.\n"})
    repo.git("push", "-q")
    repo.git("rebase", "-q", "main", "feature")

    repo.commit({"A.java": AI_JAVA}, "change", "--no-verify")
    assert repo.try_git("push", "origin", "feature")[0] == 1
    repo.git("reset", "-q", "--hard", "HEAD^")
    assert server.codeaudit("hook", "install", "pre-receive", "--time-budget=60").returncode == 0
    code, output = repo.try_git("push", "origin", "feature")
    assert "Overruled: typed by hand (given at commit time)" in output
    assert (code, "pre-receive hook declined" in output) == (1, True)
    server.codeaudit("hook", "uninstall", "pre-receive")
    assert repo.try_git("push", "origin", "feature")[0] == 0


def test_hooks_say_one_line_when_all_is_well_and_a_screen_when_not(repo, server):
    install(repo, "pre-commit", "prepare-commit-msg")
    files = {"a.py": AI_PYTHON, "vendor/b.py": "b = 1\n", "notes.txt": "text"}
    result = commit(repo, files, "-m", DECLARING)
    assert (result.returncode, len((result.stdout + result.stderr).splitlines())) == (0, 1)

    many = {f"A{n}.java": AI_JAVA.replace("example", f"example{n}") for n in range(12)}
    result = commit(repo, many)
    rows = sum(len(line) // 80 + 1 for line in (result.stdout + result.stderr).splitlines())
    assert (result.returncode, rows <= 24) == (1, True), result.stderr
    option = shlex.split(re.search("--trailer .*", result.stderr)[0])
    assert commit(repo, {}, "-m", "change", *option).returncode == 0


def test_a_rejection_of_many_commits_still_fits_a_screen(repo, server):
    repo.git("checkout", "-q", "main")
    repo.commit({".codeaudit.toml": '[policy]\ntrailer-patterns = ["Assisted-by: *:*"]\n'})
    repo.git("push", "-q")
    install(repo, "pre-push")
    for number in range(30):
        repo.commit({"a": str(number)}, "change\n\nAssisted-by: Kiro")
    result = run("git", "push", cwd=repo.path)
    assert (result.returncode, "and 25 more" in result.stderr) == (1, True)
    assert sum(len(line) // 80 + 1 for line in result.stderr.splitlines()) <= 24, result.stderr
