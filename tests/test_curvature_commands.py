"""`--curvature` through the installed command, with the default model."""

import csv
import json
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml

from codeaudit import api
from codeaudit.detection.curvature.settings import TABLE, CurvatureSettings, percentile
from tests.runner import Api
from tests.support import AI_PYTHON, BIN, HUMAN_PYTHON, PROJECT, assert_one_line_error, run

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="needs the curvature extra")

FAST = ("--curvature", "fast", "--curvature-budget", 2)


@pytest.fixture
def mixed(repo):
    repo.commit({"ai.py": AI_PYTHON, "human.py": HUMAN_PYTHON})
    return repo


def shadowing(folder, code):
    """An environment in which Python runs `code` first."""
    (folder / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": str(folder)}


@pytest.fixture
def without_torch(tmp_path):
    return shadowing(tmp_path, "import sys; sys.modules['torch'] = None")


def measured(change):
    return {
        (g["path"], g["start_line"]): g["curvature"] for g in change["groups"] if g["curvature"]
    }


def test_the_least_certain_groups_are_measured_once_and_reported_everywhere(mixed, tmp_path):
    plain, change = mixed.scan("HEAD"), mixed.scan("HEAD", *FAST)
    doubtful = sorted(plain["groups"], key=lambda group: abs(group["score"] - 0.5))[:2]
    assert measured(change).keys() == {(g["path"], g["start_line"]) for g in doubtful}
    assert {**change, "groups": [{**g, "curvature": None} for g in change["groups"]]} == plain
    for curvature in measured(change).values():
        assert curvature["mode"] == "fast" and 1 <= curvature["percentile"] <= 99

    # From here on the cache must answer: the model can no longer be imported.
    blocked = "import sys; sys.modules['codeaudit.detection.curvature.measure'] = None"
    env = shadowing(tmp_path, blocked)
    for command in ("history", "audit"):
        assert measured(mixed.changes(command, *FAST, env=env)[0]) == measured(change)
    request = api.Request(api.Settings(curvature=api.CurvatureSettings.of("fast", budget=2)))
    for report in (api.scan(mixed.path, request=request), api.audit(mixed.path, request=request)):
        assert measured(json.loads(api.render(report))["changes"][0]) == measured(change)
    kinds = ("terminal", "markdown", "github", "sarif", "html", "csv")
    outputs = [f"--output={kind}={tmp_path / kind}" for kind in kinds]
    assert mixed.codeaudit("scan", "HEAD", *FAST, *outputs, env=env).returncode == 0
    values = [curvature["value"] for curvature in measured(change).values()]
    for kind in kinds[:-1]:
        text = (tmp_path / kind).read_text(encoding="utf-8")
        assert all(f"{value:+.2f}" in text for value in values), kind
    rows = csv.DictReader((tmp_path / "csv").read_text().splitlines())
    assert max(float(row["top_curvature"] or "-inf") for row in rows) == max(values)

    mixed.git("reset", "-q", "--soft", "HEAD~")
    assert mixed.codeaudit("hook", "install", "pre-commit", *FAST).returncode == 0
    committed = run("git", "commit", "-m", "again", cwd=mixed.path, env=env)
    assert f"{max(values):+.2f}" in committed.stdout + committed.stderr
    assert mixed.codeaudit("scan", "HEAD", *FAST, "--curvature-gamma", 0.5, env=env).returncode == 2


def test_the_action_runs_perturb_and_a_finding_carries_it(repo, tmp_path):
    repo.commit({"ai.py": AI_PYTHON})
    before, head = repo.git("rev-parse", "HEAD~", "HEAD").split()
    repo.git("remote", "add", "origin", repo.path)
    event = {"before": before, "after": head, "ref": "refs/heads/main"}
    (tmp_path / "event").write_text(json.dumps(event | {"repository": {"default_branch": "main"}}))
    inputs = {"CURVATURE": "perturb", "CURVATURE_BUDGET": "1"}
    inputs |= {"CURVATURE_MASKED_LINES": "1", "CURVATURE_PERTURBATIONS": "2"}
    steps = yaml.safe_load((PROJECT / "action.yml").read_text())["runs"]["steps"]
    passed = next(step["env"] for step in steps if step.get("id") == "scan")
    env = {f"INPUT_{name}": value for name, value in inputs.items()}
    assert env.keys() <= passed.keys()
    env |= {
        "GITHUB_EVENT_NAME": "push",
        "GITHUB_EVENT_PATH": str(tmp_path / "event"),
        "GITHUB_OUTPUT": str(tmp_path / "output"),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
        "GITHUB_REPOSITORY": "owner/project",
        "RUNNER_TEMP": str(tmp_path),
    }
    with Api() as server:
        url = f"http://127.0.0.1:{server.server_port}"
        env |= {"GITHUB_API_URL": url, "GITHUB_SERVER_URL": url, "no_proxy": "127.0.0.1"}
        result = run(BIN / "codeaudit", "action", cwd=repo.path, env=env)
        server.shutdown()
    assert result.returncode == 0, result.stderr
    outputs = dict(line.split("=", 1) for line in (tmp_path / "output").read_text().splitlines())
    (change,) = json.loads(Path(outputs["json-file"]).read_text())["changes"]
    (curvature,) = measured(change).values()
    assert curvature["mode"] == "perturb" and curvature["percentile"] is None
    assert f"Curvature {curvature['value']:+.2f}." in result.stdout


def test_without_the_extra_only_the_option_fails(mixed, without_torch):
    assert mixed.codeaudit("scan", env=without_torch).returncode == 0
    for command in (["scan"], ["history"], ["audit"], ["hook", "install", "pre-push"]):
        result = mixed.codeaudit(*command, *FAST, env=without_torch)
        assert_one_line_error(result, "pip install '.[curvature]'")
    advice = mixed.codeaudit("hook", "run", "pre-commit", *FAST, env=without_torch)
    assert advice.returncode == 0 and ".[curvature]" in advice.stderr


def test_bad_settings_are_named(mixed):
    assert_one_line_error(mixed.codeaudit("scan", *FAST, "--curvature-model", "./none"), "none")
    for options in (("--curvature-gamma", "nan", *FAST), ("--curvature-seed", 0)):
        result = mixed.codeaudit("scan", *options)
        assert result.returncode == 2 and options[0] in result.stderr


@pytest.mark.parametrize("mode", ["fast", "perturb"])
def test_only_the_measured_settings_have_percentiles(mode):
    settings = CurvatureSettings.of(mode)
    table = json.loads(TABLE.read_text())[settings.method]
    assert [percentile(value, settings) for value in table["values"]] == table["percentiles"]
    assert percentile(1e9, settings) == table["percentiles"][-1] < 100
    assert percentile(0, CurvatureSettings.of(mode, gamma=0.3)) is None


def test_an_audit_measures_the_code_of_a_notebook(repo):
    cell = {"cell_type": "code", "source": AI_PYTHON.splitlines(True)}
    repo.commit({"a.ipynb": json.dumps({"cells": [cell]}, indent=1)})
    (tree,) = repo.changes("audit", *FAST)
    assert measured(tree) == measured(repo.scan("HEAD", *FAST))
    assert all(group["curvature"] for group in tree["groups"][:1])
