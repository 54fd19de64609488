"""A gate follows each line to its origin, and does not reject what its target has or had."""

import pytest

from tests.support import AI_JAVA, AI_PYTHON, BIN, DECLARING, HUMAN_PYTHON, Repo, run, statuses

GATE = ("--fail-on", "undeclared")


def reformat(repo, message="format"):
    options = ("--isolated", "--line-length=50", "--config=format.quote-style='single'")
    assert "1 file reformatted" in run(BIN / "ruff", "format", "-n", *options, cwd=repo.path).stdout
    return repo.commit({}, message)


@pytest.mark.parametrize(
    "later",
    [
        {"a.py": AI_PYTHON.replace('"', "'").replace("    ", "\t")},
        {"a.py": AI_PYTHON.replace("\n", "\r\n").encode("utf-8-sig")},
        {"a.py": AI_PYTHON.encode("utf-16")},
        {"a.py": AI_PYTHON.replace("\n", "\r")},
        {"a.py": AI_PYTHON.replace("self", "this")},
        {"a.py": None, "old.py": HUMAN_PYTHON + AI_PYTHON},
        {"b.py": AI_PYTHON},
        {"old.py": HUMAN_PYTHON + AI_PYTHON},
    ],
    ids=["layout", "crlf", "utf-16", "cr", "renamed names", "move", "copy", "paste"],
)
def test_a_declaration_outlasts_what_later_commits_do_to_its_code(repo, later):
    start = repo.commit({"old.py": HUMAN_PYTHON})
    declared = repo.commit({"a.py": AI_PYTHON}, DECLARING)
    repo.commit(later)
    code, change = repo.gate(f"{start}..", *GATE)
    assert (code, change["verdict"]) == (0, "declared")
    assert {group["origin"]["commit"] for group in change["groups"]} == {declared}
    (tree,) = repo.changes("audit")
    assert tree["summary"]["lines"]["inferred"] == 0
    assert {group["origin"]["commit"] for group in tree["groups"] if group["flagged"]} == {declared}


def test_a_formatter_neither_loses_a_declaration_nor_makes_one(repo):
    start = repo.git("rev-parse", "HEAD")
    repo.commit({"a.py": AI_PYTHON}, DECLARING)
    reformat(repo)
    assert repo.gate(f"{start}..", *GATE)[0] == 0
    repo.git("reset", "-q", "--hard", start)
    first = repo.commit({"a.py": AI_PYTHON})
    reformat(repo, DECLARING)
    code, change = repo.gate(f"{start}..", *GATE)
    assert (code, {own["origin"]["commit"] for own in change["findings"]}) == (1, {first})


def test_code_that_is_taken_back_and_added_again_with_a_declaration_passes(repo):
    start = repo.git("rev-parse", "HEAD")
    repo.commit({"a.py": AI_PYTHON})
    repo.git("revert", "--no-edit", "HEAD")
    repo.commit({"a.py": AI_PYTHON}, DECLARING)
    assert repo.gate(f"{start}..", *GATE)[0] == 0


@pytest.mark.parametrize("path", ["a.py", "elsewhere/b.py"])
def test_what_the_target_once_held_is_not_new_and_hides_nothing(repo, path):
    repo.commit({"a.py": HUMAN_PYTHON + AI_PYTHON})
    repo.commit({"a.py": HUMAN_PYTHON})
    repo.commit({"a.py": "import os\n" + HUMAN_PYTHON})
    repo.commit({path: "import os\n" + HUMAN_PYTHON + AI_PYTHON})
    code, change = repo.gate("HEAD", *GATE)
    assert (code, change["flagged"], change["verdict"]) == (0, True, "no-signal")
    assert "once held" in change["notices"][0]
    repo.commit({"A.java": AI_JAVA})
    code, change = repo.gate("HEAD~2..", *GATE)
    assert (code, {finding["path"] for finding in change["findings"]}) == (1, {"A.java"})


def test_a_revert_of_a_revert_is_not_new_to_a_gate_or_in_history(repo):
    repo.commit({"a.py": AI_PYTHON}, DECLARING)
    for _ in range(2):
        repo.git("revert", "--no-edit", "HEAD")
    assert repo.gate("HEAD", *GATE)[0] == 0
    assert "likely-ai" not in [change["verdict"] for change in repo.changes("history")]


def test_a_copy_passes_a_gate_and_is_advice_only_if_nobody_declared_it(repo):
    repo.commit({"a.py": AI_PYTHON}, DECLARING)
    repo.commit({"A.java": AI_JAVA})
    repo.commit({"b.py": "import os\n" + AI_PYTHON, "B.java": AI_JAVA})
    assert repo.gate("HEAD", *GATE)[0] == 0
    assert {finding["path"] for finding in repo.scan("HEAD")["findings"]} == {"B.java"}


@pytest.mark.parametrize(
    "files",
    [
        {"old/a.py": AI_PYTHON, ".codeaudit.toml": 'exclude = ["old/"]'},
        {"vendor/a.py": AI_PYTHON},
        {"a.txt": AI_PYTHON},
        {"a.py": "# @generated\n" + AI_PYTHON},
        {"a.py": AI_PYTHON, ".gitattributes": "a.py linguist-generated\n"},
    ],
)
@pytest.mark.parametrize("is_removed", [False, True])
def test_code_that_no_gate_scored_is_no_excuse(repo, files, is_removed):
    repo.commit(files)
    repo.commit({next(iter(files)): None} if is_removed else {})
    repo.commit({"b.py": AI_PYTHON})
    assert repo.gate("HEAD", *GATE)[0] == 1


def test_code_from_a_path_without_a_policy_is_no_excuse(repo):
    rules = '[[paths]]\nmatch = ["core/"]\nfail-on = "undeclared"'
    repo.commit({"tools/a.py": AI_PYTHON, ".codeaudit.toml": rules})
    repo.commit({"core/a.py": AI_PYTHON})
    assert repo.gate("HEAD")[0] == 1


def test_code_that_a_merged_branch_added_and_removed_is_no_excuse(repo):
    repo.git("checkout", "-q", "-b", "side")
    repo.commit({"a.py": AI_PYTHON})
    removal = repo.commit({"a.py": None})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "side")
    repo.git("revert", "--no-edit", removal)
    assert repo.gate("HEAD", *GATE)[0] == 1


@pytest.mark.parametrize(("source", "expected"), [("main", 0), ("unjudged", 1)])
def test_a_cherry_pick_is_old_only_if_it_comes_from_the_default_branch(repo, source, expected):
    repo.git("branch", "release")
    repo.git("checkout", "-q", "-B", source)
    picked = repo.commit({"a.py": AI_PYTHON})
    repo.git("checkout", "-q", "-b", "backport", "release")
    repo.git("cherry-pick", "-x", picked)
    assert repo.gate("release..backport", *GATE)[0] == expected


def test_a_change_on_the_default_branch_cannot_excuse_itself_as_a_cherry_pick(repo):
    start = repo.git("rev-parse", "HEAD")
    repo.commit({"a.py": AI_PYTHON}, f"change\n\n(cherry picked from commit {start})")
    assert repo.gate("HEAD", *GATE)[0] == 1


def test_a_fixup_is_covered_by_the_commit_that_it_fixes(repo):
    start = repo.git("rev-parse", "HEAD")
    declared = repo.commit({"a.py": AI_PYTHON}, DECLARING)
    plain = repo.commit({"b.py": HUMAN_PYTHON}, "by hand")
    for fixed, expected in ((declared, 0), (plain, 1)):
        repo.git("reset", "-q", "--hard", plain)
        repo.write({"A.java": AI_JAVA})
        repo.git("add", "-A")
        repo.git("commit", "-q", "--fixup", fixed)
        assert [repo.gate(span, *GATE)[0] for span in (f"{start}..", "HEAD")] == [expected] * 2
        assert ("declared" in statuses(*repo.changes("audit"), "A.java")) == (fixed == declared)


def test_a_server_takes_a_revert_and_a_partly_declared_push(repo, tmp_path):
    repo.commit({"A.java": AI_JAVA})
    server = repo.clone(tmp_path / "server.git", "--bare")
    assert server.codeaudit("hook", "install", "pre-receive", *GATE).returncode == 0
    for files in ({"A.java": None}, {"A.java": AI_JAVA}):
        repo.commit(files)
        repo.git("push", "-q", server.path, "main")
    repo.commit({"a.py": AI_PYTHON}, DECLARING)
    reformat(repo)
    repo.git("push", "-q", server.path, "main")
    repo.git("checkout", "-q", "-b", "feature")
    repo.commit({"B.java": AI_JAVA})
    repo.git("push", "-q", server.path, "feature")


def test_a_change_without_a_finding_reads_no_history(repo, tmp_path):
    start = repo.commit({"a.py": AI_PYTHON})
    repo.commit({"b.py": HUMAN_PYTHON})
    repo.commit({"A.java": AI_JAVA}, DECLARING)
    repo.scan(f"{start}..", *GATE, env={"GIT_TRACE": str(tmp_path / "trace")})
    calls = (tmp_path / "trace").read_text().splitlines()
    assert all("--not" in call for call in calls if " rev-list " in call)
    assert not [call for call in calls if " grep " in call]


def test_declared_lines_in_a_file_past_the_size_limit_stay_declared(repo):
    large = "".join(f"NAME_{number} = {number:080}\n" for number in range(45_000))
    start = repo.commit({"large.py": large})
    repo.commit({"large.py": large + AI_PYTHON}, DECLARING)
    repo.commit({"b.py": HUMAN_PYTHON})
    code, change = repo.gate(f"{start}..", *GATE)
    assert (code, statuses(change, "large.py")) == (0, {"declared"})


def test_a_declared_file_is_traced_from_a_subfolder_and_with_long_ids(tmp_path):
    repo = Repo.create(tmp_path / "long", "--object-format=sha256")
    start = repo.commit({"sub/b.txt": "b\n"})
    repo.commit({"a.py": AI_PYTHON}, DECLARING)
    reformat(repo)
    assert Repo(repo.path / "sub").gate(f"{start}..", *GATE)[0] == 0
    repo.commit({"c.py": (repo.path / "a.py").read_text()})
    assert Repo(repo.path / "sub").gate("HEAD", *GATE)[0] == 0
