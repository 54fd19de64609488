"""The wording of a message supports the code: only upwards, and only so far."""

import math
import random
import time

import numpy as np
import pytest
from msgspec.structs import replace

from codeaudit.detection.header import ModelFile
from codeaudit.detection.messages import MessageModel, message_keys
from codeaudit.detection.model import load_model, save_model
from codeaudit.provenance.agents import BUILT_IN
from codeaudit.training.messages import fit_message_model, with_cap
from tests.support import AI_PYTHON, DECLARING, HUMAN_PYTHON, SMALL_MODEL

POLISHED = "Add comprehensive validation\n\n- Ensure that inputs are handled gracefully"
TERSE = "oops, forgot a file"
CAP = 3


@pytest.fixture
def short_by(repo, tmp_path, monkeypatch):
    """Return a function that puts the bar this far above the logit of the sample's code."""
    repo.write({"a.py": AI_PYTHON})
    score = repo.scan()["score"]
    file = ModelFile.at(SMALL_MODEL)
    keys = np.setdiff1d(message_keys(POLISHED), message_keys(TERSE))
    message = MessageModel(
        keys, np.ones(len(keys), np.float16), np.array(1.0), np.array(float(CAP))
    )

    def install(gap):
        bar = math.log(score / (1 - score)) + gap
        points = tuple(replace(own, change=bar) for own in file.header.thresholds)
        model = replace(load_model(file), message=message)
        save_model(model, replace(file.header, thresholds=points), tmp_path / "model.npz")
        monkeypatch.setenv("CODEAUDIT_MODEL", str(tmp_path / "model.npz"))

    return install


def test_a_message_tips_a_near_miss_and_the_report_says_so(repo, short_by):
    short_by(1)
    terse = repo.scan(repo.commit(message=TERSE))
    polished = repo.scan(repo.commit(None, POLISHED, "--amend"))
    assert (terse["verdict"], polished["verdict"]) == ("no-signal", "likely-ai")
    assert (terse["tipped_by_message"], polished["tipped_by_message"]) == (False, True)
    assert terse["score"] == polished["score"]
    assert 0 < terse["message_score"] < polished["message_score"] < 1
    assert polished["rarity"]["one_in"] >= 100
    commands = [["scan", "HEAD", f"--format={name}"] for name in ("terminal", "markdown", "sarif")]
    for command in [*commands, ["history"], ["explain", "a.py:20"]]:
        text = " ".join(repo.codeaudit(*command).stdout.split())
        assert "the wording of the commit message tipped the verdict" in text, command

    repo.write({".codeaudit.toml": "message-support = false\n"})
    switched_off = repo.scan("HEAD")
    assert (switched_off["verdict"], switched_off["message_score"]) == ("no-signal", None)


def test_a_message_never_flags_alone(repo, short_by):
    short_by(CAP + 0.1)
    assert repo.scan(repo.commit(message=POLISHED * 20))["verdict"] == "no-signal"
    short_by(1)
    assert repo.scan(repo.commit({"b.py": HUMAN_PYTHON}, POLISHED))["verdict"] == "no-signal"
    assert repo.scan(repo.commit({"c.py": "x = 1\n"}, POLISHED))["verdict"] == "too-small"


def test_a_message_never_clears_nor_widens_a_finding(repo, short_by):
    short_by(-0.1)
    terse = repo.scan(repo.commit(message=TERSE))
    polished = repo.scan(repo.commit(None, POLISHED, "--amend"))
    assert (terse["verdict"], polished["tipped_by_message"]) == ("likely-ai", False)
    # The amended commit has another id.
    for group in (*terse["groups"], *polished["groups"]):
        del group["origin"]
    assert terse["groups"] == polished["groups"]


def test_more_commits_are_not_more_chances(repo, short_by):
    short_by(1)
    repo.commit(message=POLISHED)
    assert repo.scan("HEAD~1..HEAD")["flagged"]
    for _ in range(3):
        repo.commit(message=TERSE)
    assert not repo.scan("HEAD~4..HEAD")["flagged"]


def test_a_declared_commit_s_message_casts_no_suspicion_on_others(repo, short_by):
    short_by(1)
    repo.commit(message=TERSE)
    repo.commit({"notes.txt": "more\n"}, f"{POLISHED}\n{DECLARING}")
    assert not repo.scan("HEAD~2..HEAD")["flagged"]


def test_the_description_counts_like_a_message(repo, short_by, tmp_path):
    short_by(1)
    repo.commit(message=TERSE)
    (file := tmp_path / "body.md").write_text(POLISHED.replace("\n", "\r\n"), "utf-16")
    output = " ".join(repo.codeaudit("scan", "HEAD", "--description", file).stdout.split())
    assert "the wording of the description tipped" in output
    assert repo.scan("HEAD", "--description", "-", stdin=POLISHED)["flagged"]
    assert not repo.scan("HEAD", "--description", "-", stdin=f"<!-- {POLISHED} -->")["flagged"]
    missing = repo.codeaudit("scan", "--description", "gone.md")
    assert (missing.returncode, "'gone.md': No such file" in missing.stderr) == (2, True)


def test_the_commit_msg_hook_reads_the_message_being_written(repo, short_by):
    short_by(1)
    (repo.path / "a.py").unlink()
    repo.commit({".codeaudit.toml": 'fail-on = "undeclared"\n'})
    assert repo.codeaudit("hook", "install", "commit-msg").returncode == 0
    repo.write({"a.py": AI_PYTHON})
    repo.git("add", "a.py")
    code, output = repo.try_git("commit", "-m", POLISHED)
    assert (code, "tipped the verdict" in output) == (1, True)
    assert repo.try_git("commit", "-m", TERSE)[0] == 0


def test_a_model_without_a_message_part_ignores_messages(repo):
    assert repo.scan(repo.commit({"a.py": AI_PYTHON}, POLISHED))["message_score"] is None


def declaring_lines():
    for signature in BUILT_IN:
        yield from (f"{key}: yes" for key in signature.trailers)
        yield from signature.footers
        yield from (f"Written with {tool}" for tool in (*signature.tools, *signature.first_names))


@pytest.mark.parametrize(
    "extra",
    [
        *(f"\n{line}" for line in declaring_lines()),
        "\n\nCo-authored-by: Some One <one@example.com>\r\n",
        " (#1234)",
        " 2026 deadbeef01",
        "\n\nFixes #12",
        "\n<!-- Describe your change,\nand add tests. -->",
        "\n## Test plan\n- [x] I have added tests",
        "\n```\nensure comprehensive\n```",
        "\n- 修复: 输入验证。\nÄnderung für die Eingabe, sehr gründlich.",
    ],
)
def test_what_is_no_evidence_changes_no_feature(extra):
    assert message_keys(POLISHED + extra).tolist() == message_keys(POLISHED).tolist()


@pytest.mark.parametrize("unit", ["<!--", "a-", " ", "```\n", "A", "fix ", "#"])
def test_a_hostile_message_is_read_quickly(unit):
    started = time.process_time()
    message_keys(unit * 1_000_000)
    assert time.process_time() - started < 0.5


def test_the_fit_learns_a_style_but_not_a_language_that_only_agents_wrote():
    draw = random.Random(0)
    formal, casual = ["ensure", "robust", "implement"], ["oops", "wip", "meh"]
    foreign = ["zeile", "hinzu", "prufung"]
    is_ai, folds = np.arange(1_000) % 2 == 0, np.arange(1_000) // 200
    pools = {True: formal * 9 + casual + foreign * 3, False: casual * 9 + formal}
    messages = [" ".join(draw.choices(pools[bool(ai)], k=4)) for ai in is_ai]
    model, logits = fit_message_model(["#1", *messages[1:]], is_ai, np.ones(1_000), folds)
    support = replace(model, cap=np.array(3.0)).support(logits)
    assert (math.isnan(logits[0]), support[0]) == (True, 0)
    assert np.mean(support[is_ai] > 0) > 0.8 > 0.05 > np.mean(support[~is_ai] > 0)
    assert model.logit("zeile hinzu prufung zeile") <= model.floor

    human_code = np.random.default_rng(0).normal(-4, 3, 5_000)
    capped = with_cap(model, human_code, logits[is_ai], lambda its: 3 + its.cap / 10)
    swapped = human_code[:, None] + capped.support(logits[is_ai]) > 3 + capped.cap / 10
    assert 0.03 < swapped.mean() <= 0.04
