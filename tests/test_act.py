"""action.yml under a real runner: act, on the host, with local stand-ins for nested actions."""

import json
import re
import sys

import yaml

from tests.runner import Api
from tests.support import AI_PYTHON, Repo, copy_project, needs, run
from tests.test_action import feature, pull_request

# Like setup-python's outside GitHub's own images, this one starts only if it can find its library.
PYTHON = """\
#!/bin/sh
case "$LD_LIBRARY_PATH" in "${{0%/*}}/../lib"*) exec {python} "$@" ;; esac
exit 127
"""
STAND_INS = {
    "actions/setup-python": 'echo "python-path=$SCENE/python/bin/python" >> "$GITHUB_OUTPUT"',
    "actions/cache": 'echo "$GIVEN" > "$SCENE/cache.json"',
    "github/codeql-action/upload-sarif": """
        echo "$GIVEN" > "$SCENE/upload.json"
        git -C "${{ inputs.checkout_path }}" rev-parse HEAD > "$SCENE/commit"
        cp "${{ inputs.checkout_path }}/a.py" "${{ inputs.sarif_file }}" "$SCENE"
        exit 1
    """,
}


def stand_ins(action, scene):
    """Yield act's option for each nested action. One without a stand-in is an error."""
    for step in yaml.safe_load((action / "action.yml").read_text())["runs"]["steps"]:
        if "uses" not in step:
            continue
        name, commit = step["uses"].split("@")
        assert re.fullmatch("[0-9a-f]{40}", commit)
        given = {"GIVEN": "${{ toJSON(inputs) }}"}
        only = {"id": "only", "shell": "bash", "env": given, "run": STAND_INS[name]}
        definition = {
            "inputs": {key: {} for key in step["with"]},
            "outputs": {"python-path": {"value": "${{ steps.only.outputs.python-path }}"}},
            "runs": {"using": "composite", "steps": [only]},
        }
        Repo(scene / name).write({"action.yml": json.dumps(definition)})
        project = "/".join(name.split("/")[:2])
        yield f"--local-repository={project}@{commit}={scene / project}"


def test_act_installs_the_action_and_fails_a_pull_request(repo, tmp_path):
    act, scene = needs("act"), tmp_path / "scene"
    action = copy_project(scene / "action")
    Repo(scene).write({"python/bin/python": PYTHON.format(python=sys.executable)})
    (scene / "python/bin/python").chmod(0o755)
    repo.commit({"a.py": "import os\n\n\n\n"})
    head = feature(repo, {"a.py": f"import os\n\n\n\n{AI_PYTHON}"})
    repo.git("checkout", "-q", "main")
    repo.commit({"a.py": "import sys\nimport os\n\n\n\n"})
    (scene / "event.json").write_text(json.dumps(pull_request(repo, "opened")))
    steps = [
        {"run": f"git clone -q --depth=1 {repo.path.as_uri()} project"},
        {
            "id": "audit",
            "uses": "local/codeaudit@v1",
            "with": {"fail-on": "undeclared", "comment": "true", "path": "project"},
        },
        {"if": "failure()", "run": 'echo "${{ steps.audit.outputs.verdict }}" > "$SCENE/verdict"'},
    ]
    workflow = {"on": "pull_request", "jobs": {"scan": {"runs-on": "host", "steps": steps}}}
    (scene / "workflow.yml").write_text(json.dumps(workflow))

    with Api() as api:
        url = f"http://127.0.0.1:{api.server_port}"
        variables = {"SCENE": scene, "GITHUB_API_URL": url, "GITHUB_REPOSITORY": "owner/project"}
        result = run(
            *(act, "pull_request", "--platform=host=-self-hosted", "--container-daemon-socket=-"),
            *("--action-offline-mode", "--no-cache-server", "--secret=GITHUB_TOKEN=the-token"),
            *(f"--workflows={scene / 'workflow.yml'}", f"--eventpath={scene / 'event.json'}"),
            f"--github-instance=127.0.0.1:{api.server_port}",
            f"--local-repository=local/codeaudit@v1={action}",
            *stand_ins(action, scene),
            *(f"--env={name}={value}" for name, value in variables.items()),
            cwd=repo.path,
            env={
                "ACT_DISABLE_VERSION_CHECK": "1",
                "XDG_CACHE_HOME": str(tmp_path / "cache"),
                "PIP_COMPILE": "0",
                "no_proxy": "127.0.0.1",
            },
        )
        api.shutdown()

    log = result.stdout + result.stderr
    assert (result.returncode, (scene / "verdict").exists()) == (1, True), log
    assert (scene / "verdict").read_text() == "likely-ai\n", log
    assert "Likely AI-written" in api.comments[0]["body"] and "was not uploaded" in log
    assert "codeaudit-env" in (scene / "cache.json").read_text()
    # The upload sees the head, whose lines the results name, and not the trial merge.
    assert (scene / "commit").read_text().strip() == head
    assert (scene / "a.py").read_text().strip() == repo.git("show", f"{head}:a.py")
    assert json.loads((scene / "upload.sarif").read_text())["runs"][0]["results"]
