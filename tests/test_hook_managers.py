"""Hooks beside husky, lefthook and a hooks folder that all repositories share."""

import json
import tomllib

import pytest
import yaml

from codeaudit.core.errors import CodeauditError
from codeaudit.diffs.loading import load_changes
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import parse_span
from codeaudit.integrations.hooks import lefthook
from tests.support import AI_PYTHON, DECLARING, Repo, install, needs, run, script, try_commit

GATE = ("--fail-on", "undeclared")
LEFTHOOK = "# Ours.\npre-push:\n    commands:\n        seen:\n            run: echo other hook\n"


def set_up(repo, manager):
    """This is what `npm install` does again and again."""
    result = run(needs(manager), *["install"] * (manager == "lefthook"), cwd=repo.path)
    assert result.returncode == 0, result.stdout + result.stderr


def push_another_branch(repo, name):
    """Lefthook skips commands when the branch that is checked out has nothing to push."""
    repo.git("checkout", "-q", "-b", name)
    repo.commit({"a.py": AI_PYTHON}, "change", "--no-verify")
    repo.git("checkout", "-q", "main")
    return repo.try_git("push", "origin", name)


@pytest.mark.parametrize("manager", ["husky", "lefthook"])
@pytest.mark.parametrize("is_set_up", [True, False], ids=["set up", "fresh clone"])
def test_a_gate_outlasts_its_manager_s_reinstall(repo, server, manager, is_set_up):
    theirs = (
        {".husky/pre-push": "cat > .git/seen\n"}
        if manager == "husky"
        else {"lefthook.yml": LEFTHOOK}
    )
    repo.commit(theirs)
    if is_set_up:
        set_up(repo, manager)
    for hook in ("pre-push", "pre-push", "pre-commit"):
        install(repo, hook, *GATE)
    repo.commit({}, "gates", "--no-verify")
    assert str(repo.path.parent) not in repo.git("show")
    assert repo.try_git("push")[0] == 0
    if manager == "husky" and is_set_up:
        assert (repo.path / ".git/seen").read_text().count("refs/heads/main") == 2

    for name in ("before", "after"):
        code, output = push_another_branch(repo, name)
        assert (code, output.count("Rejected")) == (1, 1), output
        set_up(repo, manager)
    assert "not told" not in repo.try_git("push")[1]
    assert try_commit(repo, {"b.py": AI_PYTHON})[0] == 1
    assert try_commit(repo, {}, DECLARING)[0] == 0

    for hook in ("pre-push", "pre-commit"):
        assert "Removed" in repo.codeaudit("hook", "uninstall", hook).stdout
    assert repo.git("diff", "--name-only", "HEAD~2") == "b.py"
    assert repo.try_git("push", "origin", "after")[0] == 0


def test_lefthook_without_use_stdin_is_no_pass(repo, server):
    command = "codeaudit hook run pre-push --fail-on undeclared -- {1} {2}"
    repo.commit({"lefthook.yml": LEFTHOOK.replace("echo other hook", command), "a.py": AI_PYTHON})
    set_up(repo, "lefthook")
    code, output = repo.try_git("push")
    assert (code, "use_stdin" in output) == (1, True), output


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lefthook.yml", ""),
        ("lefthook.yml", LEFTHOOK),
        ("lefthook.yml", LEFTHOOK.replace("\n", "\r\n")),
        ("lefthook.yml", "\ufeffpre-push:\n  piped: true\n"),
        ("lefthook.yml", '"pre-push": # c\n\n  scripts:\n# c\n   a.sh:\n     runner: sh\n\nx: 1\n'),
        ("lefthook.yml", "pre-push:\n  jobs:\n  - run: |\n      a\n\n      b\npre-commit: {}\n"),
        ("lefthook.toml", '[pre-push.commands.a]\nrun = "a"\n'),
        ("lefthook.json", '{"pre-push": {"scripts": {"a.sh": {"runner": "sh"}}}}'),
    ],
)
def test_lefthook_s_configuration_gains_one_entry_and_loses_it_again(tmp_path, name, text):
    parse = {"yml": yaml.safe_load, "toml": tomllib.loads, "json": json.loads}[name.split(".")[1]]
    (config := tmp_path / name).write_bytes(text.encode())
    lefthook.enter(config, "pre-push")
    expected = parse(text) or {}
    scripts = expected.setdefault("pre-push", {}).setdefault("scripts", {})
    scripts["codeaudit"] = {"runner": "sh", "use_stdin": True}
    assert parse(config.read_text()) == expected
    lefthook.remove(config, "pre-push")
    assert parse(config.read_text()) == parse(text)
    assert name.endswith("json") or config.read_bytes() == text.encode()


@pytest.mark.parametrize("text", ["pre-push: {piped: true}\n", "pre-push:\n  <<: *base\n", "{}\n"])
def test_yaml_that_an_edit_could_break_is_left_alone(tmp_path, text):
    (config := tmp_path / "lefthook.yml").write_text(text)
    with pytest.raises(CodeauditError, match="use_stdin"):
        lefthook.enter(config, "pre-push")
    assert config.read_text() == text


def test_a_manager_s_file_that_links_out_of_the_tree_is_not_written(repo, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (repo.path / ".husky").symlink_to(tmp_path / "elsewhere")
    assert repo.codeaudit("hook", "install", "pre-push").returncode == 2
    assert not list((tmp_path / "elsewhere").iterdir())


def test_a_hook_that_another_program_overwrote_can_be_installed_again(repo):
    hook = repo.path / ".git/hooks/commit-msg"
    for text in ("echo first", "echo second"):
        script(hook, text)
        install(repo, "commit-msg", *GATE)
    code, output = try_commit(repo, {"a.py": AI_PYTHON})
    assert (code, output.startswith("second")) == (1, True)
    assert "first" in hook.with_name("commit-msg.before-codeaudit.1").read_text()


def test_a_shared_hooks_folder_gates_no_other_repository(repo, tmp_path):
    shared, other = tmp_path / "shared hooks", Repo.create(tmp_path / "other")
    script(shared / "commit-msg", 'echo "shared $(basename "$0")"')
    repo.git("config", "--global", "core.hooksPath", shared)
    install(repo, "commit-msg", *GATE)
    assert [path.name for path in shared.iterdir()] == ["commit-msg"]
    script(shared / "pre-commit", "echo added later")
    assert try_commit(other, {"a.py": AI_PYTHON}) == (0, "added later shared commit-msg")
    code, output = try_commit(repo, {"a.py": AI_PYTHON})
    assert (code, output.startswith("added later shared commit-msg")) == (1, True)
    repo.codeaudit("hook", "uninstall", "commit-msg")
    assert "hookspath" not in repo.git("config", "--local", "--list")
    assert try_commit(repo, {}) == (0, "added later shared commit-msg")


@pytest.mark.parametrize("theirs", [".husky/post-merge", "lefthook.yml"])
def test_the_lines_that_install_writes_are_not_new_code(repo, theirs):
    def new_lines():
        repo.commit({}, "change", "--no-verify")
        repository = Repository(repo.path)
        (change,) = load_changes(repository, [parse_span(repository, "HEAD")])
        return {file.path: file.added for file in change.files}

    repo.commit({theirs: ""})
    for hook in ("pre-commit", "pre-push"):
        install(repo, hook, *GATE)
    added = new_lines()
    assert list(added.values()) == [((1, 1),)] * 3
    (path,) = (path for path in added if "pre-push" in path)
    text = (repo.path / path).read_text()
    repo.write({path: text.replace("\nelse\n", "\nelse\n    rm -rf build\n")})
    assert path in new_lines()
