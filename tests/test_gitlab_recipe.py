"""The script of the manual's GitLab job, in a directory that the runner uses again."""

import json
import re

import pytest
import yaml

from tests.support import AI_JAVA, AI_PYTHON, PROJECT, run


@pytest.mark.parametrize("from_fork", [False, True])
def test_the_job_outlasts_a_force_push_to_the_target(repo, tmp_path, from_fork):
    manual = (PROJECT / "docs/action.md").read_text().partition("## GitLab CI")[2]
    jobs = yaml.safe_load(re.search(r"(?s)```yaml\n(.*?)```", manual)[1])
    origin = repo.clone(tmp_path / "fork") if from_fork else repo
    runner = origin.clone(tmp_path / "runner")
    env = {
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        "CI_MERGE_REQUEST_PROJECT_URL": repo.path.as_uri() if from_fork else "",
        "CI_MERGE_REQUEST_PROJECT_ID": "1",
        "CI_PROJECT_ID": "2" if from_fork else "1",
    }

    def run_job(name):
        script = "\n".join(line for line in jobs[name]["script"] if "pip install" not in line)
        code = run("bash", "-ec", script, cwd=runner.path, env=env).returncode
        report = runner.path / jobs[name]["artifacts"]["reports"]["codequality"]
        paths = {entry["location"]["path"] for entry in json.loads(report.read_text())}
        report.unlink()
        return code, paths

    for options in ((), ("--amend",)):
        repo.commit({"Theirs.java": AI_JAVA}, f"change {options}", *options)
        runner.git("fetch", "-q", repo.path, "main")
        runner.git("checkout", "-q", "FETCH_HEAD")
        runner.commit({"a.py": AI_PYTHON})
        assert run_job("codeaudit") == (1, {"a.py"})
    env["CI_MERGE_REQUEST_DESCRIPTION"] = "Add a loader.\r\n\r\nI used Kiro to write it."
    assert run_job("codeaudit") == (0, set())
    assert run_job("codeaudit-target") == (0, set())
