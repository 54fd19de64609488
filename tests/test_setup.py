"""Settings, models and baselines: what is asked for applies, or the run says why it cannot."""

import gc
import io
import json
import os
import shutil
import tempfile
import zipfile

import numpy as np
import pytest

from codeaudit import api
from codeaudit.config.files import parse_config
from codeaudit.core.errors import ConfigError
from codeaudit.detection.model import Model
from tests.support import (
    AI_JAVA,
    AI_PYTHON,
    HUMAN_PYTHON,
    SMALL_MODEL,
    Repo,
    assert_one_line_error,
    codeaudit,
    statuses,
)

POLICY = 'fail-on = "undeclared"\n'
BROKEN = {
    "pattern": {".codeaudit.toml": POLICY + 'exclude = ["[z-a]"]\n'},
    "key": {".codeaudit.toml": 'fial-on = "undeclared"\n'},
    "syntax": {".codeaudit.toml": "fail-on = undeclared\n"},
    "table": {"pyproject.toml": "[tool.git-codeaudit]\n" + POLICY},
    "model": {".codeaudit.toml": POLICY + 'model = "absent.npz"\n'},
}
MENDED = {".codeaudit.toml": POLICY}
LONG_LINE = f"x = '{'a' * 200_001}'\n" + "y = 1\n" * 20


def edited_model(path, edit):
    """Copy the small model, with `edit(name, content)` applied to each member."""
    with zipfile.ZipFile(SMALL_MODEL) as source, zipfile.ZipFile(path, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, edit(name, source.read(name)))
    return path


def with_bars(path, bar):
    def edit(name, content):
        if name != "header.json":
            return content
        header = json.loads(content)
        for point in header["thresholds"]:
            point |= {"change": bar, "group": bar, "tree": bar}
        return json.dumps(header | {"id": f"bar{bar}"})

    return edited_model(path, edit)


def with_array(path, member, change):
    def edit(name, content):
        if name != member:
            return content
        np.save(buffer := io.BytesIO(), change(np.load(io.BytesIO(content))))
        return buffer.getvalue()

    return edited_model(path, edit)


@pytest.mark.parametrize("hook", ["commit-msg", "pre-push", "pre-receive"])
@pytest.mark.parametrize("fault", BROKEN)
def test_a_policy_that_cannot_be_read_rejects_all_but_its_repair(repo, tmp_path, hook, fault):
    server = Repo.create(tmp_path / "server.git", "--bare")
    repo.git("remote", "add", "origin", server.path)
    host = server if hook == "pre-receive" else repo
    assert host.codeaudit("hook", "install", hook).returncode == 0
    script = host.path / host.git("rev-parse", "--git-path", f"hooks/{hook}")
    script.chmod(0o644)
    start = repo.commit(BROKEN[fault])
    repo.git("push", "-q", "origin", "main")
    script.chmod(0o755)

    def submit(files):
        repo.git("reset", "-q", "--hard", start)
        repo.write(files)
        repo.git("add", "-A")
        code, output = repo.try_git("commit", "-qm", "change")
        return (code, output) if code else repo.try_git("push", "-q", "origin", "main")

    code, output = submit({"a.py": AI_PYTHON})
    assert (code, "git goes on" in output) == (1, False), output
    assert submit(MENDED | {"a.py": AI_PYTHON})[0] == 1
    assert submit({".codeaudit.toml": POLICY + "still = 1\n"})[0] == 1
    assert submit(MENDED)[0] == 0


def test_a_typing_error_without_a_policy_leaves_a_hook_advice(repo):
    assert repo.codeaudit("hook", "install", "commit-msg").returncode == 0
    repo.write({".codeaudit.toml": '# fail-on = "any"\nexcludes = []\n', "a.py": AI_PYTHON})
    repo.git("add", "-A")
    code, output = repo.try_git("commit", "-qm", "change")
    assert (code, "git goes on" in output) == (0, True)


@pytest.mark.parametrize(
    "table",
    [
        "tool.git-codeaudit",
        "tool.CodeAudit",
        "tools.codeaudit",
        "codeaudit",
        "tool.code_audit",
        "tool.codaudit",
    ],
)
def test_a_misnamed_table_is_an_error(table):
    with pytest.raises(ConfigError, match=r"did you mean \[tool.codeaudit\]"):
        parse_config(f"[{table}]\n{POLICY}".encode(), "pyproject.toml")


def test_our_name_elsewhere_in_pyproject_is_no_table_of_ours():
    text = '[project.scripts]\ncodeaudit = "a:b"\n'
    text += '[tool.uv.sources]\ngit-codeaudit = {git = "x"}\n[tool.pip-audit]\n'
    assert not parse_config(text.encode(), "pyproject.toml").enforces


def report(*arguments):
    return json.loads(codeaudit(*arguments, "--format=json").stdout)


def test_an_audit_quotes_the_model_and_the_rate_that_the_settings_choose(repo, tmp_path):
    with_bars(repo.path / "own.npz", 1)
    repo.commit(
        {".codeaudit.toml": 'false-alarm-rate = "5%"\nmodel = "own.npz"', "a.py": AI_PYTHON}
    )
    other = Repo.create(tmp_path / "other")
    other.commit({"a.py": AI_PYTHON})
    loose = report("audit", other.path, "--false-alarm-rate=5%")["error_rates"]
    assert loose != report("audit", other.path)["error_rates"]
    for targets in ([repo.path], [other.path, repo.path]):
        audited = report("audit", *targets)
        assert (audited["tool"]["model"], audited["error_rates"]) == ("bar1", loose)


def test_a_model_replaced_between_two_calls_is_the_one_that_scores(repo, tmp_path):
    repo.commit({"a.py": HUMAN_PYTHON})
    path = tmp_path / "model.npz"

    def score():
        request = api.Request(api.Settings(model=path))
        return api.scan(repo.path, request=request).changes[0].groups[0].score

    shutil.copy(SMALL_MODEL, path)
    first = score()
    with_array(path, "lexicon/joint.npy", np.negative)
    second = score()
    assert first < 0.5 < second
    for options in ((), ("--no-cache",)):
        assert repo.scan("--model", path, *options)["groups"][0]["score"] == second


def test_scans_with_a_repository_s_model_leave_no_copies(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    for bar in range(4):
        with_bars(repo.path / "own.npz", bar)
        repo.commit({".codeaudit.toml": 'model = "own.npz"', f"{bar}.py": AI_PYTHON})
        assert api.scan(repo.path, "HEAD").model == f"bar{bar}"
    gc.collect()
    assert sum(type(thing) is Model for thing in gc.get_objects()) == 1
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("member", "change"),
    [("trees/columns.npy", lambda a: a + 9_999), ("lexicon/odds.npy", lambda a: a[:5])],
)
def test_install_refuses_a_model_that_cannot_run(repo, tmp_path, member, change):
    model = with_array(tmp_path / "model.npz", member, change)
    assert_one_line_error(
        repo.codeaudit("hook", "install", "pre-push", "--model", model), "damaged"
    )
    assert not (repo.path / ".git/hooks/pre-push").exists()


@pytest.mark.parametrize(
    ("line", "counts"),
    [
        ("# codeaudit: ignore - porté à la main", True),
        ('é = "é"  # codeaudit: ignore - ported', True),
        ('x = "# codeaudit: ignore - no"  # codeaudit: ignore - yes', True),
        ('x = "# codeaudit: ignore - ported"', False),
        ('x = "# codeaudit: ignore - ported"  # A comment.', False),
        ('"""\n# codeaudit: ignore - ported\n"""', False),
    ],
)
def test_only_a_comment_ignores(repo, line, counts):
    repo.commit({"a.py": f"{line}\n{AI_PYTHON}"})
    for change in (repo.scan(), repo.changes("audit")[0]):
        assert ("ignored" in statuses(change, "a.py"), len(change["notices"])) == (counts, counts)


def as_format_1(path, flagged):
    """Keep only what format 1 held: the marks of the files with findings."""
    ((name, saved),) = json.loads(path.read_text())["repositories"].items()
    files = {file: saved["marks"][file] for file in flagged}
    path.write_text(json.dumps({"format": 1, "repositories": {name: files}}) + "\n")


@pytest.mark.parametrize(
    "case", ["2 plain", "2 shallow", "1 plain", "1 beside", "1 committed", "1 copied"]
)
def test_a_baseline_outlasts_its_model_and_still_stops_new_code(repo, tmp_path, case):
    version, place = case.split()
    old = {"flagged.py": AI_PYTHON, "human.py": HUMAN_PYTHON, "wide.py": LONG_LINE}
    # Only the commit that the listed files are from can be established for a copied file.
    for files in [old] if place == "copied" else [dict([item]) for item in old.items()]:
        repo.commit(files)
    if place == "plain":
        shutil.rmtree(repo.path / ".git")
    baseline = (repo.path if place == "committed" else tmp_path) / "accepted.json"
    assert repo.codeaudit("audit", "--save-baseline", baseline).returncode == 0
    if version == "1":
        as_format_1(baseline, ["flagged.py"])
    update = repo.write if place == "plain" else repo.commit
    update({"notes.txt": "Later.\n"})
    if place == "shallow":
        repo = repo.clone(tmp_path / "shallow", "--depth=1")
        update = repo.commit
    env = {"CI": "true"} if place in ("committed", "copied") else {}
    eager = with_bars(tmp_path / "eager.npz", -999)

    def rejected():
        options = (
            "--baseline",
            baseline,
            "--model",
            eager,
            "--fail-on=undeclared",
            "--format=json",
        )
        (tree,) = json.loads(repo.codeaudit("audit", *options, env=env).stdout)["changes"]
        assert statuses(tree, "human.py") == {"baselined"}
        return {violation["path"] for violation in tree["violations"]}

    assert rejected() == set()
    update({"New.java": AI_JAVA, "wider.py": LONG_LINE + AI_PYTHON})
    if place == "copied":
        os.utime(baseline)
    assert rejected() == {"New.java", "wider.py"}
