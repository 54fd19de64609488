"""What a small run pays for: its imports and its git processes. Nothing here is timed."""

import json
import random

import pytest

from codeaudit.git.entries import list_entries
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import Span, Uncommitted
from tests.support import AI_PYTHON, DECLARING, HUMAN_PYTHON


@pytest.fixture
def git_commands(tmp_path):
    """Run codeaudit, and list the arguments of each git process that it starts."""

    def commands(repo, *arguments, **options):
        (trace := tmp_path / "trace").write_text("")
        result = repo.codeaudit(*arguments, env={"GIT_TRACE": str(trace)}, **options)
        assert result.returncode == 0, result.stderr
        lines = trace.read_text().splitlines()
        return [line.partition("built-in: git ")[2] for line in lines if "built-in: git " in line]

    return commands


@pytest.fixture
def staged(repo):
    repo.commit({"a.py": "".join(HUMAN_PYTHON.splitlines(True)[:60])})
    repo.write({"a.py": HUMAN_PYTHON, ".git/message": "Convert colours\n"})
    repo.git("add", "a.py")
    return repo


@pytest.mark.parametrize(
    ("arguments", "most"),
    [
        (("hook", "run", "pre-commit"), 9),
        (("hook", "run", "commit-msg", ".git/message"), 11),
        (("hook", "run", "commit-msg", ".git/message", "--fail-on=undeclared"), 12),
        (("scan",), 12),
    ],
)
def test_uncommitted_work_takes_few_git_processes(staged, git_commands, arguments, most):
    assert 0 < len(git_commands(staged, *arguments)) <= most


def imports_of(repo, *arguments, **options):
    result = repo.codeaudit(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}, **options)
    assert result.returncode == 0, result.stderr
    names = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in names
    return names, result.stderr


@pytest.mark.parametrize("hook", ["pre-commit", "commit-msg", "pre-push", "pre-receive"])
@pytest.mark.parametrize("is_declared", [False, True], ids=["no code", "declared"])
@pytest.mark.bundled_model
def test_a_hook_with_nothing_to_score_imports_nothing_heavy(repo, server, hook, is_declared):
    message = DECLARING if is_declared else "Take notes"
    repo.write({"a.py" if is_declared else "notes.txt": AI_PYTHON, ".git/message": message})
    repo.git("add", "-A")
    arguments, line = [".git/message"] if hook == "commit-msg" else [], ""
    if hook == "pre-commit" and is_declared:
        arguments = ["--declare=Claude"]
    if hook in ("pre-push", "pre-receive"):
        old, new = server.git("rev-parse", "main"), repo.commit({}, message)
        repo.git("push", "-q", "origin", "main:refs/held/new")
        arguments, line = ["origin", "url"], f"refs/heads/main {new} refs/heads/main {old}\n"
    if hook == "pre-receive":
        repo, arguments, line = server, [], f"{old} {new} refs/heads/main\n"
    names, said = imports_of(
        repo, "hook", "run", hook, "--fail-on=undeclared", *arguments, stdin=line
    )
    assert ("Declared as AI-written" if is_declared else "Nothing to score") in said
    assert not names & {"numpy", "rich", "tree_sitter", "pathspec", "sqlite3", "tomllib"}


@pytest.mark.bundled_model
def test_a_small_change_is_scored_without_the_cache_or_other_grammars(staged):
    names, said = imports_of(staged, "hook", "run", "commit-msg", ".git/message")
    assert "scored lines" in said and "numpy" in names
    assert not names & {"rich", "sqlite3", "hashlib", "tomllib", "multiprocessing", "statistics"}
    grammars = {name.partition(".")[0] for name in names if name.startswith("tree_sitter_")}
    assert grammars == {"tree_sitter_python"}


def test_a_hook_scores_declared_code_for_a_report_that_shows_scores(staged):
    staged.write({".git/message": DECLARING})
    result = staged.codeaudit("hook", "run", "commit-msg", ".git/message", "--format=json")
    (change,) = json.loads(result.stdout)["changes"]
    assert change["verdict"] == "declared" and change["groups"]


def test_a_push_takes_few_git_processes(staged, server, git_commands):
    old, new = server.git("rev-parse", "main"), staged.commit()
    staged.git("push", "-q", "origin", "main:refs/held/new")
    line = f"refs/heads/main {new} refs/heads/main {old}\n"
    assert len(git_commands(staged, "hook", "run", "pre-push", "origin", "url", stdin=line)) <= 18
    line = f"{old} {new} refs/heads/main\n"
    assert len(git_commands(server, "hook", "run", "pre-receive", stdin=line)) <= 21


@pytest.mark.parametrize("files", [{}, {"a.py": AI_PYTHON, "new.py": "x = 1\n"}])
def test_a_bare_scan_has_git_look_at_every_file_once(repo, git_commands, files):
    repo.git("checkout", "-qb", "feature")
    repo.commit({"a.py": HUMAN_PYTHON})
    repo.write(files)
    commands = git_commands(repo, "scan")
    on_disk = (c for c in commands if c.startswith(("status", "diff-index", "ls-files")))
    whole = [c.split()[0] for c in on_disk if c.endswith(" --") and "--cached" not in c]
    assert whole == ["status"]


def test_a_bare_scan_sees_more_edits_than_fit_a_command_line(repo):
    names = [f"{'long' * 40}{number}.py" for number in range(60)]
    repo.commit(dict.fromkeys(names, "x = 1\n"))
    repo.write({name: f"x = 1\ny = {number}\n" for number, name in enumerate(names)})
    assert {group["path"] for group in repo.scan()["groups"]} == set(names)


@pytest.mark.parametrize("seed", range(12))
def test_naming_the_edited_files_to_git_changes_no_listing(repo, monkeypatch, seed):
    draw, names = random.Random(seed), ["a.py", "d/b.py", "*.py", ":(x) é.py", "d/e/c.py"]
    texts = {name: "".join(f"x{n} = {name!r}\n" for n in range(20)) for name in names}
    base = repo.commit(texts)
    steps = [
        lambda name: repo.write({name: f"{texts[name]}y = {draw.random()}\n"}),
        lambda name: repo.write({name: texts[name]}),
        lambda name: (repo.path / name).unlink(missing_ok=True),
        lambda name: repo.try_git("mv", name, f"moved{len(name)}.py"),
        lambda name: repo.try_git("rm", "-f", "--cached", f":(literal){name}"),
        lambda name: repo.try_git("add", f":(literal){name}"),
        lambda name: repo.try_git("add", "--intent-to-add", f":(literal){name}"),
        lambda name: repo.try_git("commit", "-m", "step"),
    ]

    def listed():
        span = Span((base,), Uncommitted.WORK_TREE, "")
        return list_entries(Repository(repo.path), [span])

    for _ in range(10):
        draw.choice(steps)(draw.choice(names))
        with monkeypatch.context() as patch:
            patch.setattr("codeaudit.git.entries._MAX_PATHSPEC_CHARACTERS", 0)
            whole = listed()
        assert listed() == whole
