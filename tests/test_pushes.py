"""What each ref of a push is judged by, and which branch holds the rules."""

import json
import random
import time

import pytest

from codeaudit.git.gains import Held, Update, find_gains
from codeaudit.git.repository import Repository
from tests.support import (
    AI_JAVA,
    AI_PYTHON,
    DECLARING,
    HUMAN_PYTHON,
    Repo,
    assert_one_line_error,
    install,
)

GATE = ("--fail-on", "undeclared", "--time-budget", "120")
POLICY = {".codeaudit.toml": 'fail-on = "undeclared"\n'}
LOOPHOLE = {".codeaudit.toml": 'fail-on = "undeclared"\nexclude = ["*"]\n'}


@pytest.fixture(params=["pre-push", "pre-receive"])
def switch_on(request, repo, server):
    place = server if request.param == "pre-receive" else repo
    return lambda *options: install(place, request.param, *GATE, *options)


def rejected(repo, *arguments, **options):
    code, output = repo.try_git("push", *arguments, **options)
    assert bool(code) == ("Rejected" in output), output
    return bool(code)


def test_each_ref_is_a_change_of_its_own(repo, switch_on, tmp_path):
    switch_on(f"--output=json={tmp_path / 'report'}")
    repo.git("checkout", "-q", "-b", "human")
    repo.commit({"human.py": HUMAN_PYTHON})
    repo.git("checkout", "-q", "main")
    repo.commit({"a.py": AI_PYTHON})
    repo.git("checkout", "-q", "-b", "cleaned")
    repo.commit({"a.py": None})
    code, output = repo.try_git("push", "origin", "human", "cleaned", "main")
    assert (code, "fail the policy: refs/heads/main." in output) == (1, True), output
    changes = json.loads((tmp_path / "report").read_text())["changes"]
    assert [change["verdict"] for change in changes] == ["likely-ai", "no-signal", "too-small"]
    alone = repo.scan("main")
    assert (changes[0]["score"], changes[0]["groups"]) == (alone["score"], alone["groups"])


def test_code_that_a_branch_added_and_removed_is_new_to_every_ref(repo, switch_on):
    switch_on()
    repo.git("push", "-q", "origin", "main:release")
    repo.git("checkout", "-q", "-b", "branch")
    repo.commit({"a.py": AI_PYTHON})
    repo.commit({"a.py": None})
    assert not rejected(repo, "origin", "branch")
    for ref in ("heads/main", "heads/release", "heads/new", "tags/v1", "heads/branch"):
        assert rejected(repo, "origin", f"+branch~1:refs/{ref}"), ref


def test_other_branches_excuse_their_code_except_on_the_default_branch(repo, switch_on):
    repo.git("checkout", "-q", "-b", "release")
    repo.commit({"old.py": AI_PYTHON})
    repo.commit({"Declared.java": AI_JAVA}, DECLARING)
    repo.commit({"Declared.java": None})
    repo.git("checkout", "-q", "-b", "declared", "main")
    repo.commit({"Declared.java": AI_JAVA}, f"other {DECLARING}")
    repo.commit({"Declared.java": None})
    repo.git("push", "-q", "origin", "release", "declared")
    switch_on()
    repo.git("checkout", "-q", "-b", "fix", "release~2")
    repo.commit({"fix.py": HUMAN_PYTHON})
    assert not rejected(repo, "origin", "fix", "release:refs/heads/copy", "declared~:refs/tags/v1")
    assert rejected(repo, "origin", "release:main")


def test_a_rebase_brings_no_new_code(repo, switch_on):
    repo.git("checkout", "-q", "-b", "branch")
    repo.commit({"old.py": AI_PYTHON})
    repo.git("checkout", "-q", "main")
    repo.commit({"notes.txt": "words\n"})
    repo.git("push", "-q", "origin", "main", "branch")
    switch_on()
    repo.git("rebase", "-q", "main", "branch")
    assert not rejected(repo, "origin", "+branch")
    repo.commit({"A.java": AI_JAVA}, "change", "--amend")
    assert rejected(repo, "origin", "+branch")


def test_an_overruled_branch_can_be_merged(repo, server, switch_on):
    server.git("config", "receive.advertisePushOptions", "true")
    switch_on("--allow-overrule")
    repo.git("checkout", "-q", "-b", "branch")
    repo.commit({"a.py": AI_PYTHON})
    overrule = {"env": {"CODEAUDIT_OVERRULE": "typed"}}
    assert not rejected(repo, "-o", "codeaudit.overrule=typed", "origin", "branch", **overrule)
    assert not rejected(repo, "origin", "branch:main")
    repo.commit({"A.java": AI_JAVA})
    assert rejected(repo, "origin", "branch:main")


def test_three_hundred_branches_cost_few_git_processes(repo, server, tmp_path):
    repo.commit({"m.py": HUMAN_PYTHON})
    repo.git("push", "-q")
    install(server, "pre-receive", *GATE)
    texts = {n: f"{HUMAN_PYTHON}x = {n}\n" for n in range(299)} | {299: HUMAN_PYTHON + AI_PYTHON}
    stream = "".join(
        f"commit refs/heads/b{n}\ncommitter T <t@example.com> {int(time.time())} +0000\ndata 1\nx\n"
        f"from refs/heads/main\nM 644 inline m.py\ndata {len(text.encode())}\n{text}\n"
        for n, text in texts.items()
    )
    repo.git("fast-import", "--quiet", stdin=stream)
    repo.commit()
    repo.git("push", "-q")
    code, output = repo.try_git("push", "--all", env={"GIT_TRACE": str(tmp_path / "trace")})
    assert (code, "fail the policy: refs/heads/b299." in output) == (1, True), output
    assert (tmp_path / "trace").read_text().count("built-in: git") < 100


def test_pre_push_without_input_judges_the_current_branch(repo, server):
    repo.commit({"a.py": AI_PYTHON})
    result = repo.codeaudit("hook", "run", "pre-push", *GATE, "--", "origin", server.path)
    assert (result.returncode, "not told what is being pushed" in result.stdout) == (1, True)
    install(repo, "pre-push", *GATE)
    assert not rejected(repo, "origin", "main~:main")


@pytest.mark.parametrize("default", ["develop", "production"])
def test_without_origin_head_a_change_cannot_choose_its_rules(repo, tmp_path, default):
    remote = Repo.create(tmp_path / "remote.git", "--bare", "-b", default)
    repo.git("branch", "-m", default)
    repo.commit(POLICY)
    repo.git("remote", "add", "origin", remote.path)
    repo.git("push", "-q", "origin", default)
    install(repo, "pre-push")
    repo.git("checkout", "-q", "-b", "branch")
    repo.commit({"a.py": AI_PYTHON, ".codeaudit.toml": None})
    code, output = repo.try_git("push", "origin", "branch")
    assert (code, "Rejected" in output) == (1, default == "develop")
    if default != "develop":
        assert "git remote set-head origin --auto" in output
        assert_one_line_error(repo.codeaudit("scan"), "git remote set-head")
        repo.git("remote", "set-head", "origin", "--auto")
    repo.commit(LOOPHOLE)
    assert rejected(repo, "origin", "branch")
    assert repo.gate()[0] == 1


def test_a_server_with_an_unborn_head_keeps_its_policy(repo, tmp_path):
    remote = Repo.create(tmp_path / "remote.git", "--bare", "-b", "unborn")
    install(remote, "pre-receive", "--time-budget=120")
    repo.commit(POLICY)
    assert not rejected(repo, remote.path, "main:production")
    repo.commit({"a.py": AI_PYTHON} | LOOPHOLE)
    assert rejected(repo, remote.path, "main:production")
    assert not rejected(repo, remote.path, "main~:refs/heads/second")
    code, output = repo.try_git("push", remote.path, "main:second")
    assert (code, "git symbolic-ref HEAD" in output) == (1, True)


def test_a_gate_does_not_choose_between_usual_names_with_different_settings(repo):
    repo.git("checkout", "-q", "-b", "develop")
    repo.commit(POLICY)
    repo.git("checkout", "-q", "-b", "branch")
    repo.commit({"a.py": AI_PYTHON} | LOOPHOLE)
    assert_one_line_error(repo.codeaudit("scan"), "main or develop")


@pytest.mark.parametrize("name", ["feature", "develop"])
def test_a_gate_in_a_single_branch_clone_says_what_to_fetch(repo, tmp_path, name):
    repo.git("checkout", "-q", "-b", name)
    repo.commit({"a.py": AI_PYTHON})
    repo.commit({"notes.txt": "words\n"})
    repo.git("checkout", "-q", "main")
    clone = repo.clone(tmp_path / "clone", "--single-branch", "-b", name)
    assert "no default branch" in clone.scan()["description"]
    result = clone.codeaudit("scan", "--fail-on=undeclared")
    assert_one_line_error(result, "set-branches")
    clone.git("-c", f"alias.mend=!{result.stderr.split('`')[1]}", "mend")
    assert clone.gate("--fail-on=undeclared")[0] == 1


@pytest.mark.parametrize(
    ("project", "fork"), [("upstream", "origin"), ("origin", "mine"), ("parent", "origin")]
)
def test_a_fork_that_is_behind_is_not_blamed_for_its_project(repo, tmp_path, project, fork):
    behind = repo.clone(tmp_path / "fork.git", "--bare")
    repo.commit({"Theirs.java": AI_JAVA})
    clone = behind.clone(tmp_path / "clone", "--origin", fork)
    clone.git("remote", "add", "-f", project, repo.path)
    clone.git("checkout", "-q", "-b", "work", f"{project}/main")
    clone.commit({"mine.py": HUMAN_PYTHON})
    install(clone, "pre-push", *GATE)
    code, change = clone.gate("--fail-on=undeclared")
    assert (code, {group["path"] for group in change["groups"]}) == (0, {"mine.py"})
    assert not rejected(clone, fork, "work", f"{project}/main:main")
    clone.commit({"a.py": AI_PYTHON})
    clone.git("push", "-q", "--no-verify", fork, "work:main")
    assert rejected(clone, project, "work")


@pytest.mark.parametrize("seed", range(5))
def test_in_any_history_only_a_tip_or_the_default_branch_excuses_code(repo, seed):
    draw, stream = random.Random(seed), ""
    history = {0: {0}}
    for mark in range(1, 26):
        first, *others = dict.fromkeys(draw.choices(range(max(mark - 6, 0), mark), k=2))
        others = others if draw.random() < 0.3 else []
        history[mark] = {mark}.union(*(history[parent] for parent in (first, *others)))
        names = [
            f"refs/all/{parent}" if parent else "refs/heads/main" for parent in (first, *others)
        ]
        stream += (
            f"commit refs/all/{mark}\ncommitter T <t@example.com> {1_900_000_000 + mark} +0000\n"
        )
        stream += f"data 0\nfrom {names[0]}\n" + "".join(f"merge {name}\n" for name in names[1:])
    repo.git("fast-import", "--quiet", stdin=stream)
    ids = repo.git("rev-parse", "main", *(f"refs/all/{mark}" for mark in range(1, 26))).split()
    tips = {"main": draw.randrange(8), "a": draw.randrange(26), "b": draw.randrange(26)}
    for name, mark in tips.items():
        repo.git("update-ref", f"refs/heads/{name}", ids[mark])
    target, settled = ids[tips["main"]], history[tips["main"]]
    held = Held(target, ["refs/heads/main"], [target], ["refs/heads/"])
    repository = Repository(repo.path)
    for name in ("main", "a", "new"):
        trusted = settled if name == "main" else settled | set(tips.values())
        old = ids[tips[name]] if name in tips else None
        updates = [Update(f"refs/heads/{name}", old, commit) for commit in ids]
        gains = {ids.index(g.span.head): g for g in find_gains(repository, updates, held)}
        assert set(gains) == set(history) - trusted
        known = set().union(*(history[mark] for mark in trusted))
        for head, gain in gains.items():
            assert gain.span.bases and set(map(ids.index, gain.span.bases)) <= trusted
            assert set(map(ids.index, gain.commits)) == history[head] - known
