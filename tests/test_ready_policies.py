"""`init`, and what each policy accepts and rejects, with real commits and pushes."""

import pytest

from tests.support import AI_JAVA, AI_PYTHON, HUMAN_PYTHON, Repo, assert_one_line_error

CLAUDE = "Claude <noreply@anthropic.com>"
AI, HUMAN = {"a.py": AI_PYTHON}, {"h.py": HUMAN_PYTHON}
# Each has its files, the end of its message, and its description.
CHANGES = {
    "human": (HUMAN, "", ""),
    "undeclared": (AI, "", ""),
    "trailer": (AI, "Assisted-by: Kiro", ""),
    "co-author": (AI, f"Co-authored-by: {CLAUDE}", ""),
    "sign-off": (HUMAN, f"Assisted-by: Claude\nSigned-off-by: {CLAUDE}", ""),
    "footer": (HUMAN, "Generated with Claude Code", ""),
    "description": (AI, "", "I used Codex to write this."),
}
REJECTED = {
    "advise": {},
    "disclose": {"undeclared": {"undeclared"}, "sign-off": {"forbidden"}},
    "disclose-in-description": {
        "undeclared": {"undeclared"},
        "trailer": {"forbidden", "disclosure"},
        "co-author": {"forbidden", "disclosure"},
        "sign-off": {"forbidden", "disclosure"},
        "footer": {"disclosure"},
    },
    "ban": dict.fromkeys(CHANGES.keys() - {"human"}, frozenset({"declared"}))
    | {"undeclared": {"undeclared"}},
    "ban --declarations-only": dict.fromkeys(
        CHANGES.keys() - {"human", "undeclared"}, frozenset({"declared"})
    ),
}


def init(repo, *options, **more):
    result = repo.codeaudit("init", *options, **more)
    assert result.returncode == 0, result.stderr
    return result.stdout


def serve(repo, tmp_path):
    server = Repo.create(tmp_path / "server.git", "--bare")
    repo.git("remote", "add", "origin", server.path)
    repo.git("push", "-q", "-u", "origin", "main")
    assert server.codeaudit("hook", "install", "pre-receive", "--time-budget=60").returncode == 0


def branch(repo, name):
    files, ending, _ = CHANGES[name]
    repo.git("checkout", "-q", "-B", name, "main")
    return repo.commit(files, f"Change it\n\n{ending}")


def kinds(repo, *options):
    code, change = repo.gate("main..HEAD", *options)
    assert code == bool(change["violations"])
    return {violation["kind"] for violation in change["violations"]}


@pytest.mark.parametrize("policy", REJECTED)
def test_each_ready_policy_accepts_and_rejects_as_documented(repo, tmp_path, policy):
    init(repo, "--policy", *policy.split(), "--replay=0")
    repo.commit()
    serve(repo, tmp_path)
    for name, (_, _, description) in CHANGES.items():
        branch(repo, name)
        (file := tmp_path / "description").write_text(description)
        expected = REJECTED[policy].get(name, set())
        assert kinds(repo, "--description", file) == expected, name

        # A server sees no description. Where the policy relies on one, it waits for it.
        on_server = REJECTED[policy].get("undeclared", set()) if description else expected
        if policy == "disclose-in-description":
            on_server = on_server & {"forbidden"}
        code, output = repo.try_git("push", "origin", name)
        assert bool(code) == bool(on_server), (name, output)
        if policy.startswith("ban"):
            assert "To declare" not in output and "Assisted-by" not in output
        if policy == "disclose-in-description":
            assert "codeaudit declare" not in output and "--trailer" not in output


def test_a_trailer_can_be_required_and_must_match(repo):
    settings = '[policy]\ndisclose-with = ["trailer"]\ntrailer-patterns = ["Assisted-by: ?*:?*"]\n'
    own_words = 'message = "Tell us the model."\nurl = "https://example.com/ai"\n'
    repo.commit({".codeaudit.toml": settings + own_words})
    branch(repo, "undeclared")
    assert kinds(repo) == set()
    branch(repo, "trailer")
    assert kinds(repo) == {"trailer"}
    assert kinds(repo, "--fail-on=nothing") == kinds(repo, "--overrule=fine") == set()
    assert_one_line_error(repo.codeaudit("declare", "--agent=Kiro"), "does not match")
    assert repo.codeaudit("declare", "--agent=Kiro:auto").returncode == 0
    assert kinds(repo) == set()

    commit = branch(repo, "co-author")
    assert kinds(repo) == {"disclosure"}
    said = repo.codeaudit("scan", "main..HEAD").stderr
    assert f"codeaudit declare {commit[:12]} --agent claude" in said
    assert "Tell us the model." in said and said.endswith("https://example.com/ai\n")
    assert repo.codeaudit("audit", "--fail-on=undeclared").returncode == 0


def test_a_description_covers_nothing_where_the_policy_wants_a_trailer(repo, tmp_path):
    settings = 'fail-on = "undeclared"\n[policy]\ndisclose-with = ["trailer"]\n'
    repo.commit({".codeaudit.toml": settings})
    (file := tmp_path / "description").write_text("Assisted-by: Kiro")
    branch(repo, "human")
    assert kinds(repo, "--description", file) == {"disclosure"}
    branch(repo, "trailer")
    assert kinds(repo, "--description", file) == set()
    repo.commit({"A.java": AI_JAVA})
    assert kinds(repo, "--description", file) == {"undeclared"}


def test_only_the_server_s_word_wins_an_exemption(repo, tmp_path):
    settings = 'fail-on = "any"\n[policy]\nexempt = ["members", "bots"]\nexempt-users = ["{}"]\n'
    repo.commit({".codeaudit.toml": settings.format("Trusted")})
    serve(repo, tmp_path)
    repo.git("checkout", "-q", "-b", "feature")
    repo.commit(AI, "change", "--author=trusted <trusted@example.com>")
    repo.commit({".codeaudit.toml": settings.format("visitor")}, "x", "--author=a[bot] <b@c.d>")
    for pusher in ({}, {"GL_USERNAME": "visitor"}, {"GL_USERNAME": "members"}):
        assert repo.try_git("push", "origin", "feature", env=pusher)[0] == 1
    assert (kinds(repo), kinds(repo, "--contributor=trusted")) == ({"undeclared"}, set())
    code, output = repo.try_git("push", "origin", "feature", env={"GL_USERNAME": "trusted"})
    assert (code, "the policy exempts trusted" in output) == (0, True)

    repo.commit({".codeaudit.toml": "fail-on = 3"})
    assert kinds(repo, "--contributor=trusted") == {"config"}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('forbid = ["signoff"]', '"sign-off"'),
        ('forbids = ["trailer"]', "did you mean 'forbid'"),
        ('forbid = ["trailer"]\ndisclose-with = ["trailer"]', "under both"),
        ('trailer = "Assisted-by: AI"', "{agent}"),
        ('trailer = "Helper: {agent}"', "would declare nothing"),
        ('url = "javascript:x"', "https://"),
        ('exempt = ["somebody"]', '"members"'),
    ],
)
def test_a_bad_policy_is_a_clear_error(repo, line, words):
    repo.commit({".codeaudit.toml": f"[policy]\n{line}\n"})
    assert_one_line_error(repo.codeaudit("scan"), words)


def test_init_replays_history_with_a_merge_as_one_change(repo):
    repo.commit(HUMAN)
    repo.git("checkout", "-q", "-b", "feature")
    repo.commit(AI)
    repo.commit({"b.py": "b = 1\n"})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge the feature", "feature")
    repo.commit({"A.java": AI_JAVA})
    repo.codeaudit("declare", "HEAD", "--agent=Kiro")
    output = init(repo, "--policy=disclose")
    assert "Of the last 4 changes, 1 would have failed." in output
    (example,) = (line for line in output.split("\n") if "Merge the feature" in line)
    assert repo.gate(example.split()[0])[1]["verdict"] == "likely-ai"


def test_init_asks_and_installs(repo):
    assert_one_line_error(repo.codeaudit("init"), "--policy")
    assert not repo.git("status", "--short")
    init(repo, stdin="disclose\ny\ny\n")
    assert 'fail-on = "undeclared"' in (repo.path / ".codeaudit.toml").read_text()
    assert (repo.path / ".github/workflows/codeaudit.yml").is_file()
    repo.commit()
    repo.write(AI)
    repo.git("add", "-A")
    assert repo.try_git("commit", "-m", "change")[0] == 1
    assert repo.try_git("commit", "-m", "change", env={"CURSOR_AGENT": "1"})[0] == 0


@pytest.mark.parametrize(
    "files",
    [{".codeaudit.toml": ""}, {"pyproject.toml": '[tool.codeaudit]\nfail-on = "any"\n'}],
    ids=["own", "pyproject"],
)
def test_init_overwrites_and_shadows_nothing(repo, files):
    repo.commit(files | {".github/workflows/codeaudit.yml": "mine"})
    assert_one_line_error(repo.codeaudit("init", "--policy=advise"), *files)
    assert init(repo, "--workflow").count("Keeping") == 2
    assert not repo.git("status", "--short")


def test_init_works_before_the_first_commit_and_from_a_subfolder(tmp_path):
    repo = Repo.create(tmp_path / "new")
    repo.write({"sub/file": "", "pyproject.toml": "[project]\n"})
    assert "no past change" in init(Repo(repo.path / "sub"), "--policy=ban")
    assert (repo.path / ".codeaudit.toml").is_file()
