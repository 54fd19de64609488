"""The server hook and the Action's own step, against a real Gitea."""

import itertools
import json
import time
from contextlib import suppress
from urllib.error import HTTPError

import pytest

from tests.forge import running_gitea
from tests.support import AI_JAVA, AI_PYTHON, DECLARING, HUMAN_PYTHON, Repo, codeaudit, needs

OVERRULE = "codeaudit-overrule"


@pytest.fixture(scope="module")
def gitea():
    needs("gitea")
    with running_gitea() as server:
        yield server


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def eventually(call):
    """Gitea learns of a branch, and of whether it can be merged, in the background."""
    for _ in range(300):
        with suppress(HTTPError):
            return call()
        time.sleep(0.1)
    return call()


def create_project(gitea, repo, name):
    gitea.call("keeper", "POST", "user/repos", {"name": name, "default_branch": "main"})
    repo.git("push", "-q", gitea.remote("keeper", f"keeper/{name}"), "main")
    gitea.call("keeper", "PUT", f"repos/keeper/{name}/collaborators/robot", {"permission": "write"})
    return f"keeper/{name}"


def open_pull(gitea, user, project, head):
    pull = {"head": head, "base": "main", "title": "A change"}
    eventually(lambda: gitea.call(user, "POST", f"repos/{project}/pulls", pull))


@pytest.mark.xdist_group("gitea")
def test_the_server_rejects_and_accepts_pushes_and_a_maintainer_overrules(gitea, repo):
    project = create_project(gitea, repo, "hooked")
    command = (gitea.codeaudit, "-C", gitea.home / f"repositories/{project}.git")
    options = ("--fail-on=undeclared", "--maintainer=keeper", "--time-budget=120")
    assert "push options" not in gitea.run(*command, "hook", "install", "pre-receive", *options)
    # This rewrites the hooks that Gitea owns.
    gitea.run(*gitea.command, "admin", "regenerate", "hooks")
    assert "The gate is on: pre-receive" in gitea.run(*command, "doctor")

    def push(user, *arguments):
        return repo.try_git("push", gitea.remote(user, project), *arguments)

    repo.commit({"human.py": HUMAN_PYTHON})
    repo.commit({"Declared.java": AI_JAVA}, DECLARING)
    assert push("robot", "main")[0] == 0
    head = repo.commit({"a.py": AI_PYTHON})
    overrule = ("-o", "codeaudit.overrule=typed by hand", "main:feature")
    code, output = push("robot", *overrule)
    assert (code, "in a.py" in output, "does not count" in output) == (1, True, True), output
    assert "To dispute" in output
    code, output = push("keeper", *overrule)
    assert (code, "typed by hand (push option of keeper)" in output) == (0, True), output

    # The merge button pushes through the hook too, with no push option.
    open_pull(gitea, "robot", project, "feature")
    eventually(
        lambda: gitea.call("robot", "POST", f"repos/{project}/pulls/1/merge", {"Do": "merge"})
    )
    repo.git("fetch", "-q", gitea.remote("robot", project), "main")
    assert repo.git("rev-parse", "FETCH_HEAD^2") == head


@pytest.fixture
def action(gitea, tmp_path):
    """Run the step for the next event of a kind, after the checkout that Gitea's runner makes."""
    numbers = itertools.count()

    def action(project, kind, label=None, user="robot"):
        event, job = gitea.next_event(kind, label), tmp_path / f"job{next(numbers)}"
        workspace = Repo.create(job / "workspace")
        workspace.git("remote", "add", "origin", f"{gitea.url}/{project}")
        workspace.git("fetch", "-q", "--depth=1", "origin", f"refs/pull/{event['number']}/head")
        workspace.git("checkout", "-q", "FETCH_HEAD")
        (job / "EVENT_PATH").write_text(json.dumps(event))
        env = {f"GITHUB_{n}": str(job / n) for n in ("EVENT_PATH", "OUTPUT", "STEP_SUMMARY")} | {
            "GITHUB_EVENT_NAME": "pull_request",
            "GITHUB_REPOSITORY": project,
            "GITHUB_SERVER_URL": gitea.url,
            "GITHUB_API_URL": f"{gitea.url}/api/v1",
            "RUNNER_TEMP": str(job),
            "INPUT_TOKEN": gitea.tokens[user],
            "INPUT_FAIL_ON": "undeclared",
            "INPUT_COMMENT": "true",
            "INPUT_UPLOAD_SARIF": "true",
            "INPUT_LABEL": "ai code",
            "INPUT_OVERRULE_LABEL": OVERRULE,
        }
        result = codeaudit("action", cwd=workspace.path, env=env)
        assert result.returncode in (0, 1), result.stderr
        assert "upload=false" in (job / "OUTPUT").read_text()
        return result

    return action


@pytest.mark.xdist_group("gitea")
def test_the_comment_and_the_labels_follow_a_pull_request_from_a_fork(gitea, repo, action):
    project = create_project(gitea, repo, "forked")
    gitea.send_events(project)
    gitea.call("visitor", "POST", f"repos/{project}/forks", {})
    fork, issue = gitea.remote("visitor", "visitor/forked"), f"repos/{project}/issues/1"

    def labels():
        return {label["name"] for label in gitea.call("keeper", "GET", f"{issue}/labels")}

    def reports():
        comments = gitea.call("keeper", "GET", f"{issue}/comments")
        return [c["body"] for c in comments if c["user"]["login"] == "robot"]

    def set_label(name):
        gitea.call("keeper", "POST", f"repos/{project}/labels", {"name": name, "color": "#000000"})
        gitea.call("keeper", "POST", f"{issue}/labels", {"labels": [name]})

    repo.commit({"a.py": AI_PYTHON})
    repo.git("push", "-q", fork, "main:feature")
    open_pull(gitea, "visitor", project, "visitor:feature")
    gitea.call("visitor", "POST", f"{issue}/comments", {"body": "<!-- codeaudit report -->"})
    assert (action(project, "opened").returncode, labels()) == (1, {"ai code"})
    assert ["Likely AI-written" in report for report in reports()] == [True]

    set_label(OVERRULE)
    assert action(project, "label_updated", OVERRULE).returncode == 0
    assert ["Overruled" in report for report in reports()] == [True]

    gitea.call("visitor", "PATCH", f"repos/{project}/pulls/1", {"title": "A better title"})
    assert action(project, "edited").returncode == 0

    # A token that may not write leaves the label in place, and another label must not revive it.
    repo.commit({"a.py": f"{AI_PYTHON}x = 1\n"})
    repo.git("push", "-q", fork, "main:feature")
    result = action(project, "synchronized", user="visitor")
    assert (result.returncode, "403" in result.stdout, OVERRULE in labels()) == (1, True, True)
    set_label("other")
    assert action(project, "label_updated", "other").returncode == 1

    # git-ai pushes its notes to the fork.
    repo.commit({"a.py": AI_PYTHON})
    repo.git("notes", "--ref=ai", "add", "-m", "a.py\n  abcd 1-999\n---\n{}", "HEAD~2")
    repo.git("push", "-q", fork, "main:feature", "refs/notes/ai")
    assert action(project, "synchronized").returncode == 0
    assert ["Declared as AI-written" in report for report in reports()] == [True]
    assert OVERRULE not in labels()
