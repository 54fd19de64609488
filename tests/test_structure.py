"""A rule or a format is one file, and only one package runs git."""

import ast
import json

from tests.support import AI_PYTHON, BIN, PROJECT, copy_project, run

RULE = """
from codeaudit.core.findings import Finding, Rule, Standing

RULE = Rule("no-drafts", "draft", "A draft", "A draft is not ready.", "Finish it.", "drafts: {}.")

def check(case, setup):
    for path in case.result.groups_by_path:
        yield Finding(RULE, Standing.VIOLATION, "This is a draft.", path, remedies=("Finish it.",))
"""
FORMAT = """
def write(report, stream):
    stream.write(" ".join(finding.rule.id for finding in report.violations))
"""


def test_a_new_rule_and_a_new_format_need_no_other_change(repo, tmp_path):
    project = copy_project(tmp_path / "source")
    (project / "codeaudit/engine/rules/drafts.py").write_text(RULE)
    (project / "codeaudit/report/formats/names.py").write_text(FORMAT)
    repo.commit({"a.py": AI_PYTHON})
    formats = ("json", "sarif", "gitlab", "github", "markdown")
    outputs = (f"--output={name}={tmp_path / name}" for name in formats)
    command = (BIN / "python", "-Pm", "codeaudit", "-C", repo.path, "scan", "--format=names")
    result = run(*command, *outputs, env={"PYTHONPATH": str(project)})
    assert (result.returncode, result.stdout) == (1, "no-drafts"), result.stderr
    assert result.stderr == "codeaudit: Rejected: drafts: a.py.\ncodeaudit: Finish it.\n"
    for name in formats:
        assert "draft" in (tmp_path / name).read_text(), name
    (sarif,) = json.loads((tmp_path / "sarif").read_text())["runs"]
    rules = [rule["id"] for rule in sarif["tool"]["driver"]["rules"]]
    assert sorted(rules) == ["no-drafts", "undeclared-ai-code"]
    assert all(rules[found["ruleIndex"]] == found["ruleId"] for found in sarif["results"])


def runs_git(call):
    name, receiver = ast.unparse(call.func).rpartition(".")[::-2]
    is_method = name in ("run", "text", "query") and receiver.endswith("repository")
    return name == "run_git" or is_method


def test_only_the_git_package_runs_git():
    packages = {
        path.relative_to(PROJECT).parts[1]
        for path in (PROJECT / "codeaudit").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and runs_git(node)
    }
    assert packages == {"git"}
