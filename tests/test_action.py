"""The Action's own steps, after a depth-1 checkout from a local remote."""

import itertools
import json
import re
from pathlib import Path

import pytest
import yaml

from codeaudit.integrations.action.pulls import is_ticked
from tests.runner import Api, Runner
from tests.support import (
    AI_JAVA,
    AI_PYTHON,
    DECLARING,
    HUMAN_PYTHON,
    PROJECT,
    Repo,
    copy_project,
    needs,
    run,
    sample,
    script,
    statuses,
)
from tests.test_messages import POLISHED, TERSE, short_by  # noqa: F401

GATE = {"fail-on": "undeclared"}
BOX = "This change contains AI-written code"


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    return Runner(PROJECT, tmp_path_factory.mktemp("temp"))


@pytest.fixture
def api():
    with Api() as server:
        yield server
        server.shutdown()


@pytest.fixture
def act(repo, runner, api, tmp_path):
    """Check out the remote's HEAD as actions/checkout does, and run the Action."""
    numbers = itertools.count()

    def act(event_name, event, inputs=GATE, **options):
        workspace = Repo.create(tmp_path / f"workspace{next(numbers)}")
        workspace.git("remote", "add", "origin", repo.path.as_uri())
        workspace.git("fetch", "-q", "--no-tags", "--depth=1", "origin", "HEAD")
        workspace.git("checkout", "-q", "--detach", "FETCH_HEAD")
        event = {"repository": {"default_branch": "main"}, **event}
        return runner.run(workspace.path, event_name, event, api, inputs, **options)

    return act


def pull_request(repo, action="synchronize", base="main", labels=(), body=None):
    """Leave the trial merge of `feature` checked out, and return the payload."""
    repo.git("checkout", "-q", "--detach", base)
    repo.git("merge", "-q", "--no-ff", "--no-edit", "feature")
    pull = {
        "number": 7,
        "body": body,
        "labels": [{"name": name} for name in labels],
        "base": {"ref": base, "sha": "1" * 40},
        "head": {"sha": repo.git("rev-parse", "feature")},
    }
    return {"action": action, "pull_request": pull}


def feature(repo, files, message="change"):
    repo.git("checkout", "-q", "-B", "feature", "main")
    return repo.commit(files, message)


def paths(job):
    return {group["path"] for group in job.change["groups"]}


def test_the_text_of_a_pull_request_can_tip_it(repo, short_by, act):  # noqa: F811
    short_by(1)
    feature(repo, {}, TERSE)
    verdicts = [
        act("pull_request", pull_request(repo, body=body)).outputs["verdict"]
        for body in (None, POLISHED)
    ]
    assert verdicts == ["no-signal", "likely-ai"]


def test_a_pull_request_is_fetched_judged_and_published(repo, act):
    feature(repo, {"declared.py": AI_PYTHON}, DECLARING)
    noted = repo.commit({"Noted.java": AI_JAVA})
    repo.git("notes", "--ref=ai", "add", "-m", "Noted.java\n  abcd 1-999\n---\n{}", noted)
    for _ in range(101):
        repo.git("commit", "-q", "--allow-empty", "-m", "deeper than the first fetch")
    shadow = "raise SystemExit('imported from the change')\n"
    head = repo.commit(
        {"a.go": sample("assistant.go"), ".codeaudit.toml": 'exclude = ["*"]', "click.py": shadow}
    )
    base = "$(exit)`exit`;x"
    repo.git("checkout", "-q", "-b", base, "main")
    repo.commit({"upstream.py": AI_PYTHON})
    job = act("pull_request", pull_request(repo, base=base), upload_allowed=False)

    assert (job.code, job.outputs["verdict"], job.outputs["passed"]) == (1, "likely-ai", "false"), (
        job.log
    )
    assert statuses(job.change, "declared.py") == statuses(job.change, "Noted.java") == {"declared"}
    assert "upstream.py" not in paths(job)
    assert re.search(r"(?s)::stop-commands::(\w{32})\nLikely AI-written.*\n::\1::\n", job.log)
    assert "\n::warning file=a.go,line=" in job.log and "was not uploaded" in job.log
    assert "the-token" not in job.log
    assert "To dispute" in job.summary and "once merged" in job.summary
    assert (job.upload["ref"], job.upload["sha"]) == ("refs/pull/7/head", head)
    assert Repo(job.upload["checkout_path"]).git("rev-parse", "HEAD") == head
    assert "token" not in job.upload
    runs = json.loads(Path(job.upload["sarif_file"]).read_text())["runs"]
    sizes = {own["automationDetails"]["id"]: len(own["results"]) for own in runs}
    assert sizes == {"codeaudit/scan/": int(job.outputs["findings"]), "codeaudit/audit/": 0}
    assert sizes["codeaudit/scan/"] > 0


def test_one_comment_and_a_label_follow_the_pull_request(repo, act, api):
    inputs = {"comment": "true", "label": "ai code", "upload-sarif": "false"}
    forged = {"user": {"type": "User", "login": "visitor"}, "body": "<!-- codeaudit report -->"}
    api.comments = [{"id": 0, **forged}, *({"id": n, "body": "talk"} for n in range(1, 100))]
    feature(repo, {"a.py": AI_PYTHON})
    job = act("pull_request", pull_request(repo), inputs)
    assert (job.code, job.upload, api.labels) == (0, None, {"ai code"})
    assert "Likely AI-written" in api.comments[100]["body"]

    feature(repo, {"a.py": HUMAN_PYTHON})
    act("pull_request", pull_request(repo, labels=api.labels), inputs)
    assert (len(api.comments), api.labels) == (101, set())
    assert "No signal" in api.comments[100]["body"]
    assert api.comments[0]["body"] == forged["body"]


def test_a_fork_s_read_only_token_costs_only_the_extras(repo, act, api):
    api.read_only = True
    feature(repo, {"a.py": AI_PYTHON})
    event = pull_request(repo, body=f"Hello\r\n- [X] {BOX}\r\n")
    job = act("pull_request", event, GATE | {"comment": "true"}, upload_allowed=False)
    assert (job.code, job.outputs["verdict"]) == (0, "declared")
    assert "comment could not be updated: GitHub answered 403" in job.log


@pytest.mark.parametrize(
    "body", ["- [ ] {}", "<!--\n- [x] {}\n-->", "```\n- [x] {}\n```", "> - [x] {}"]
)
def test_a_box_that_is_empty_hidden_or_quoted_declares_nothing(body):
    assert not is_ticked(body.format(BOX), BOX)


def test_an_overrule_is_recorded_and_does_not_outlast_the_next_push(repo, act, api):
    api.labels = {"codeaudit-overrule"}
    feature(repo, {"a.py": AI_PYTHON})
    label = {"label": {"name": "codeaudit-overrule"}}
    job = act("pull_request", pull_request(repo, "labeled", labels=api.labels) | label)
    assert (job.code, job.outputs["findings"], "Overruled" in job.summary) == (0, "0", True)
    job = act("pull_request", pull_request(repo, labels=api.labels))
    assert (job.code, api.labels) == (1, set())


@pytest.mark.parametrize(
    ("label", "setter", "pushed", "code"),
    [
        ("other", "User", "2026-01-01T10:00:00Z", 0),
        ("other", "User", "2026-01-01T12:00:00Z", 1),
        ("other", "User", None, 1),
        ("other", "Bot", "2026-01-01T10:00:00Z", 1),
        ("codeaudit-overrule", "Bot", "2026-01-01T10:00:00Z", 1),
    ],
)
def test_an_overrule_needs_a_person_after_the_last_push(
    repo, act, api, label, setter, pushed, code
):
    feature(repo, {"a.py": AI_PYTHON})
    event = pull_request(repo, "labeled", labels=["codeaudit-overrule", "other"])
    api.pull = {"head": {"repo": {"pushed_at": pushed}}}
    setting = {"event": "labeled", "label": {"name": "codeaudit-overrule"}}
    api.timeline = [setting | {"actor": {"type": setter}, "created_at": "2026-01-01T11:00:00Z"}]
    job = act("pull_request", event | {"label": {"name": label}, "sender": {"type": setter}})
    assert (job.code, "set it again" in job.summary) == (code, bool(code))


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        ((403, {"X-RateLimit-Remaining": "0"}), "rate limit"),
        ((429, {}), "rate limit"),
        ((404, {}), "gone"),
        ((422, {}), "invalid"),
    ],
)
def test_a_refused_call_is_not_blamed_on_permissions(repo, act, api, refusal, cause):
    api.refusal = refusal
    feature(repo, {"a.py": "x = 1\n"}, DECLARING)
    log = act("pull_request", pull_request(repo), {"comment": "true"}).log
    assert (cause in log, "pull-requests: write" in log) == (True, False)


@pytest.mark.parametrize("box", ["1. [x] {}", "- [x] **{}**"])
def test_a_box_may_be_numbered_or_bold(box):
    assert is_ticked(box.format(BOX), BOX)


@pytest.mark.parametrize(("extra", "code"), [({}, 0), ({"A.java": AI_JAVA}, 1)])
def test_a_squashing_queue_keeps_the_notes_of_a_fork(repo, act, api, tmp_path, extra, code):
    head = feature(repo, {"a.py": AI_PYTHON})
    fork = repo.clone(tmp_path / "fork")
    fork.git("notes", "--ref=ai", "add", "-m", "a.py\n  abcd 1-999\n---\n{}")
    api.pull = {"head": {"sha": head, "repo": {"clone_url": fork.path.as_uri()}}}
    repo.git("checkout", "-q", "main")
    base = repo.commit({"notes.txt": "words\n"})
    squashed = repo.commit({"a.py": AI_PYTHON, **extra})
    ref = f"refs/heads/gh-readonly-queue/main/pr-7-{base}"
    group = {"base_sha": base, "head_sha": squashed, "head_ref": ref}
    assert act("merge_group", {"merge_group": group}).code == code


def test_a_merge_group_takes_the_labels_of_its_pull_request(repo, act, api):
    base, head = repo.git("rev-parse", "HEAD"), feature(repo, {"a.py": AI_PYTHON})
    api.pull = {"labels": [{"name": "AI-assisted"}]}
    ref = f"refs/heads/gh-readonly-queue/main/pr-7-{base}"
    job = act("merge_group", {"merge_group": {"base_sha": base, "head_sha": head, "head_ref": ref}})
    assert (job.code, job.outputs["verdict"], paths(job)) == (0, "declared", {"a.py"})


@pytest.mark.parametrize(
    ("branch", "before", "expected"),
    [
        ("feature", "kept", {"two.py"}),
        ("feature", "0" * 40, {"one.py", "two.py"}),
        ("feature", "1" * 40, {"one.py", "two.py"}),
        ("main", "1" * 40, {"one.py", "two.py"}),
        ("main", "0" * 40, {"old.py", "one.py", "two.py"}),
    ],
    ids=["plain", "new branch", "forced", "forced on default", "first push"],
)
def test_a_push_covers_its_new_commits(repo, act, branch, before, expected):
    repo.commit({"old.py": "old = 1\n"})
    repo.git("checkout", "-q", "-B", branch)
    one, two = repo.commit({"one.py": "one = 1\n"}), repo.commit({"two.py": "two = 2\n"})
    event = {
        "ref": f"refs/heads/{branch}",
        "before": one if before == "kept" else before,
        "after": two,
        "commits": [{"id": one}, {"id": two}],
    }
    job = act("push", event)
    assert (paths(job), job.upload) == (expected, None)


@pytest.mark.parametrize(
    ("label", "merged_at", "code"),
    [("ai-assisted", None, 0), ("codeaudit-overrule", None, 1), ("codeaudit-overrule", "2026", 0)],
)
def test_a_push_takes_the_labels_of_its_pull_request(repo, act, api, label, merged_at, code):
    before, after = repo.git("rev-parse", "HEAD"), repo.commit({"a.py": AI_PYTHON})
    api.pull = {"labels": [{"name": label}], "head": {"sha": after}}
    api.pull |= {"merged_at": merged_at, "merge_commit_sha": after}
    assert act("push", {"ref": "refs/heads/main", "before": before, "after": after}).code == code


def idle_commits(repo, count):
    stream = "commit refs/heads/main\ncommitter A <a@example.com> now\ndata 0\n"
    start = f"{stream}from {repo.git('rev-parse', 'main')}\n"
    repo.git("fast-import", "--quiet", "--date-format=now", stdin=start + stream * (count - 1))


def fetched_commits(tmp_path):
    """Count the commits in the first workspace, whether or not a ref leads to them."""
    kinds = Repo(tmp_path / "workspace0").git("cat-file", "--batch-check", "--batch-all-objects")
    return kinds.count(" commit ")


@pytest.mark.parametrize("event_name", ["pull_request", "push"])
def test_a_change_without_findings_fetches_little_history(repo, act, tmp_path, event_name):
    idle_commits(repo, 150)
    before, after = repo.git("rev-parse", "main"), feature(repo, {"a.py": HUMAN_PYTHON})
    idle_commits(repo, 3)
    push = {"ref": "refs/heads/feature", "before": before, "after": after}
    job = act(event_name, push if event_name == "push" else pull_request(repo))
    assert (job.code, paths(job)) == (0, {"a.py"})
    assert fetched_commits(tmp_path) <= 15


@pytest.mark.parametrize(
    ("text", "message", "verdict"),
    [(AI_PYTHON, "change", "no-signal"), (HUMAN_PYTHON, "fixup! change", "declared")],
    ids=["restored code", "fixup"],
)
def test_history_is_fetched_where_it_can_change_the_result(repo, act, text, message, verdict):
    repo.commit({"a.py": AI_PYTHON}, DECLARING)
    repo.commit({"a.py": ""}, "remove")
    idle_commits(repo, 30)
    feature(repo, {"a.py": text}, message)
    job = act("pull_request", pull_request(repo))
    assert (job.code, job.outputs["verdict"]) == (0, verdict), job.log


@pytest.mark.parametrize("behind", [20, 120])
def test_a_branch_far_behind_is_not_blamed_for_the_first_commits(repo, act, behind):
    repo.commit({"old.py": AI_PYTHON})
    feature(repo, {"a.py": HUMAN_PYTHON})
    idle_commits(repo, behind)
    job = act("pull_request", pull_request(repo))
    assert (job.code, paths(job)) == (0, {"a.py"})


def test_a_warm_cache_installs_nothing_until_the_source_changes(tmp_path):
    """The step runs as written, on an environment whose Python only records its calls."""
    project, calls, output = copy_project(tmp_path / "action"), tmp_path / "calls", tmp_path / "out"
    (tmp_path / "codeaudit-env").mkdir()
    script(tmp_path / "codeaudit-env/bin/python", f'echo "$@" >> {calls}; exit $STATUS')
    steps = yaml.safe_load((project / "action.yml").read_text())["runs"]["steps"]
    naming, installing = (step["run"] for step in steps[1:4] if "run" in step)

    def installs(curvature="", status=0):
        calls.write_text(""), output.write_text("")
        env = {"GITHUB_ACTION_PATH": str(project), "GITHUB_OUTPUT": str(output)}
        assert run("bash", "-eo", "pipefail", "-c", naming, env=env).returncode == 0
        env |= {"SOURCE": output.read_text().split("source=")[1].strip(), "CURVATURE": curvature}
        result = run("bash", "-ec", installing, cwd=tmp_path, env=env | {"STATUS": str(status)})
        assert result.returncode == status
        return calls.read_text().count("pip install")

    assert [installs(status=1), installs(), installs()] == [1, 1, 0]
    assert [installs("fast"), installs("perturb"), installs()] == [1, 0, 1]
    for name in ("codeaudit/api.py", "models/default.npz"):
        (project / name).write_bytes(b"changed")
        assert [installs(), installs()] == [1, 0]


def test_a_schedule_audits_the_tree_in_a_category_of_its_own(repo, act):
    repo.commit({"old.py": AI_PYTHON}, DECLARING)
    repo.commit({"New.java": AI_JAVA})
    job = act("schedule", {})
    assert (statuses(job.change, "old.py"), job.outputs["verdict"]) == ({"declared"}, "likely-ai")
    assert "Review first" in job.summary
    assert "codeaudit/audit/" in Path(job.upload["sarif_file"]).read_text()

    repo.codeaudit("audit", "--save-baseline", "accepted.json")
    repo.commit()
    job = act("schedule", {}, {"baseline": "accepted.json", "fail-on": "undeclared"})
    assert (job.code, job.outputs["findings"]) == (0, "0")


@pytest.mark.parametrize("inputs", [{"fail-on": "any; touch ran"}, {"comment": "$(touch ran)"}])
def test_a_bad_input_is_an_error_and_no_command(act, tmp_path, inputs):
    job = act("schedule", {}, inputs)
    assert (job.code, job.upload, "touch ran" in job.log) == (2, None, True)
    assert not list(tmp_path.glob("*/ran"))


@pytest.mark.parametrize(
    "command",
    [
        "actionlint .github/workflows/codeaudit.yml",
        "zizmor --offline --strict-collection action.yml .github/workflows",
        "check-jsonschema --builtin-schema vendor.github-actions action.yml",
    ],
    ids=lambda command: command.split()[0],
)
def test_linters_accept_the_action(command):
    program, *arguments = command.split()
    result = run(needs(program), *arguments, cwd=PROJECT)
    assert result.returncode == 0, result.stdout + result.stderr
