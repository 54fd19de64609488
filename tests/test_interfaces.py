"""Installing, the Python API, help and completion."""

import json
import re
import sys
import zipfile

import pytest

from codeaudit import api
from codeaudit.cli.main import main
from tests.support import AI_PYTHON, BIN, Repo, assert_one_line_error, codeaudit, copy_project, run


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.bundled_model
def test_an_install_outside_the_checkout_scans(repo, tmp_path, source):
    project, venv = copy_project(tmp_path / "source"), tmp_path / "venv"
    package = f"git+{project.as_uri()}"
    if source == "git":
        Repo(project).git("init", "-q")
        Repo(project).commit()
    else:
        assert run(BIN / "uv", "build", "--wheel", project, "-o", tmp_path).returncode == 0
        (package,) = tmp_path.glob("git_codeaudit-*.whl")
        assert not [name for name in zipfile.ZipFile(package).namelist() if name.endswith(".tsv")]
    assert run(BIN / "uv", "venv", "--python", sys.executable, venv).returncode == 0
    installed = run(BIN / "uv", "pip", "install", "--python", venv, package)
    assert installed.returncode == 0, installed.stderr
    assert not re.search("torch|catboost|scipy", installed.stderr)

    repo.commit({"a.py": AI_PYTHON})
    env = {"PATH": f"{venv / 'bin'}:/usr/local/bin:/usr/bin:/bin"}
    for command in (["codeaudit"], ["git", "codeaudit"]):
        assert run(*command, "scan", cwd=repo.path, env=env).stdout.startswith("Likely AI-written")
    without_extra = run("codeaudit", "train", "README.md", cwd=repo.path, env=env)
    assert_one_line_error(without_extra, "pip install '.[train]'")


def test_the_api_gives_what_the_commands_do(repo):
    repo.commit({"a.py": AI_PYTHON})
    for command, report in (("scan", api.scan(repo.path)), ("audit", api.audit(repo.path))):
        assert report.changes[0].verdict is api.Verdict.LIKELY_AI
        assert json.loads(api.render(report))["changes"] == repo.changes(command)
    assert api.scan(repo.path, "HEAD", request=api.Request(fail_on=api.FailOn.ANY)).violations
    with pytest.raises(api.CodeauditError, match="names no commit"):
        api.scan(repo.path, "nope")


def commands(group, path=()):
    yield path, group
    for name in group.list_commands(None) if hasattr(group, "commands") else ():
        if not (command := group.get_command(None, name)).hidden:
            yield from commands(command, (*path, name))


def test_every_help_has_an_example():
    assert len(dict(commands(main))) > 10
    for path, command in commands(main):
        assert re.search(r"Examples?:\n.*codeaudit ", command.help), path


def test_completion():
    assert "complete -o" in codeaudit(env={"_CODEAUDIT_COMPLETE": "bash_source"}).stdout
    words = {"COMP_WORDS": "codeaudit scan --format sa", "COMP_CWORD": "3"}
    assert (
        codeaudit(env={"_CODEAUDIT_COMPLETE": "bash_complete", **words}).stdout == "plain,sarif\n"
    )
