"""The workflow that `init` writes, on a pull request from a fork."""

import itertools

import pytest
import yaml

from codeaudit.integrations.action.workflow import WORKFLOW_FILE
from tests.runner import Api, Runner
from tests.support import AI_PYTHON, copy_project, needs, run

ACTION = f"example/codeaudit@{'0123456789' * 4}"
SETTINGS = """\
fail-on = "undeclared"
[policy]
url = "https://example.com/ai (policy)"
message = "Please tell us, @everyone."
exempt = ["members", "bots"]
exempt-users = ["trusted"]
"""


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    return Runner(copy_project(tmp_path_factory.mktemp("action")), tmp_path_factory.mktemp("temp"))


@pytest.fixture
def api():
    with Api() as server:
        yield server
        server.shutdown()


@pytest.fixture
def act(repo, runner, api, tmp_path):
    """Run the workflow's only step in an empty workspace. The head is on no branch."""
    repo.commit({".codeaudit.toml": SETTINGS})
    repo.codeaudit("init", "--action", ACTION, "--replay=0")
    workflow = yaml.safe_load((repo.path / WORKFLOW_FILE).read_text())
    (step,) = workflow["jobs"]["codeaudit"]["steps"]
    inputs = {name: str(value).lower() for name, value in step["with"].items()}
    repo.commit()
    repo.git("checkout", "-q", "--detach")
    files = {"a.py": AI_PYTHON, ".codeaudit.toml": SETTINGS.replace("trusted", "visitor")}
    head = repo.commit(files, "change", "--author=trusted <trusted@example.com>")
    repo.git("update-ref", "refs/pull/7/head", head)
    repo.git("checkout", "-q", "main")
    url = f"http://127.0.0.1:{api.server_port}/owner/project"
    repo.git("config", "--global", f"url.{repo.path.as_uri()}.insteadOf", url)
    numbers = itertools.count()

    def act(user="visitor", association="NONE", fork_of=None, body=None):
        (workspace := tmp_path / f"workspace{next(numbers)}").mkdir()
        owner = fork_of or user
        fork = {"full_name": f"{owner}/project", "owner": {"login": owner}}
        pull = {
            "number": 7,
            "body": body,
            "user": {"login": user, "id": 1, "type": "Bot" if "[bot]" in user else "User"},
            "author_association": association,
            "base": {"ref": "main"},
            "head": {"sha": head, "repo": fork},
        }
        event = {"action": "opened", "pull_request": pull}
        job = runner.run(workspace, "pull_request_target", event, api, inputs)
        assert [path.name for path in workspace.iterdir()] == [".git"]
        return job

    return act


def test_a_fork_gets_a_question_and_a_label_and_nothing_is_checked_out(act, api):
    job = act()
    assert (job.code, api.labels) == (1, {"ai"}), job.log
    lead, evidence = api.comments[0]["body"].split("<details>")
    assert "Did an AI tool help to write it?" in lead.split("\n")[1]
    assert "(https://example.com/ai%20%28policy%29)" in lead and "codeaudit declare" in lead
    assert "Please tell us" in lead and "@everyone" not in lead
    assert "a.py" not in lead and "a.py" in evidence and evidence.endswith("</details>")

    assert act(body="Yes, I used Claude Code for this.").code == 0
    (comment,) = api.comments
    assert "Nothing more is needed" in comment["body"]


@pytest.mark.parametrize(
    ("user", "association", "fork_of", "is_exempt"),
    [
        ("visitor", "CONTRIBUTOR", None, False),
        ("Trusted", "NONE", None, True),
        ("colleague", "MEMBER", None, True),
        ("colleague", "MEMBER", "visitor", False),
        ("dependabot[bot]", "NONE", "owner", True),
        ("devin-ai-integration[bot]", "COLLABORATOR", "owner", False),
    ],
)
def test_only_github_s_word_wins_an_exemption(act, api, user, association, fork_of, is_exempt):
    job = act(user, association, fork_of)
    assert (job.code, "the policy exempts" in job.summary) == (int(not is_exempt), is_exempt)
    assert bool(api.comments) != is_exempt


@pytest.mark.parametrize("linter", ["zizmor --offline --persona=pedantic", "actionlint"])
def test_linters_accept_the_workflow(repo, linter):
    program, *options = linter.split()
    repo.codeaudit("init", "--policy=disclose", "--action", ACTION, "--replay=0")
    result = run(needs(program), *options, WORKFLOW_FILE, cwd=repo.path)
    assert result.returncode == 0, result.stdout + result.stderr
