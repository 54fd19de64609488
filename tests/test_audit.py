"""Auditing one tree."""

import csv
import io
import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeaudit.audit.estimate import LineRates, estimate_share
from codeaudit.audit.owners import CodeOwners
from codeaudit.core.shares import Lines
from tests.support import (
    AI_JAVA,
    AI_PYTHON,
    DECLARING,
    HUMAN_PYTHON,
    Repo,
    assert_one_line_error,
    codeaudit,
    statuses,
    stdlib,
)


def audit(place, *arguments):
    (tree,) = Repo(place).changes("audit", *arguments)
    return tree


def files(tree):
    return {file["path"]: file for file in tree["summary"]["files"]}


def size(text):
    return sum(bool(line.strip()) for line in text.split("\n"))


def test_every_line_is_counted_once_by_file_directory_language_and_owner(repo):
    repo.commit({"src/first.py": AI_PYTHON}, DECLARING)
    repo.git("mv", "src/first.py", "src/declared.py")
    repo.commit()
    tail = "\n\nLIMIT = 3\n"
    head = repo.commit(
        {
            "src/declared.py": AI_PYTHON + tail,
            "src/deep/Hidden.java": AI_JAVA,
            "old.py": HUMAN_PYTHON,
            "vendor/lib.py": AI_PYTHON,
            "logo.png": b"\x89PNG\0\n\n1\n",
            ".github/CODEOWNERS": "* @zoe\n/src/ @core @adam\n",
        }
    )
    tree = audit(repo.path)
    summary, by_path = tree["summary"], files(tree)
    assert (tree["commit"], tree["verdict"]) == (head, "likely-ai")
    declared = by_path["src/declared.py"]
    assert (declared["declared"], declared["inferred"]) == (size(AI_PYTHON), 0)
    assert by_path["src/deep/Hidden.java"]["inferred"] > size(AI_JAVA) / 2
    assert by_path["old.py"]["no_signal"] == size(HUMAN_PYTHON)
    assert by_path["vendor/lib.py"]["not_scored"] == size(AI_PYTHON)
    assert by_path["logo.png"]["not_scored"] == 0
    assert summary["lines"]["scored"] == size(AI_PYTHON + tail + AI_JAVA + HUMAN_PYTHON)
    (src,) = (row for row in summary["directories"] if row["path"] == "src")
    (java,) = (row for row in summary["languages"] if row["language"] == "java")
    assert src["inferred"] == java["inferred"] == summary["lines"]["inferred"]
    owners = [(row["owner"], row["declared"]) for row in summary["owners"]]
    assert owners == [("@adam", size(AI_PYTHON)), ("@core", size(AI_PYTHON)), ("@zoe", 0)]
    assert summary["estimate"]["share"] > summary["declared_share"] + summary["inferred_share"]


def test_declared_work_in_an_old_file_covers_only_its_own_lines(repo):
    repo.commit({"old.py": HUMAN_PYTHON})
    repo.commit({"A.java": AI_JAVA}, DECLARING)
    repo.commit({"old.py": HUMAN_PYTHON + AI_PYTHON}, DECLARING)
    assert files(audit(repo.path))["old.py"]["declared"] == size(AI_PYTHON)


def test_a_clone_may_lack_a_file_that_is_not_scored(repo):
    repo.commit({"a.py": AI_PYTHON, "dump.gz": "data"})
    blob = repo.git("rev-parse", "HEAD:dump.gz")
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert files(audit(repo.path))["a.py"]["inferred"] == size(AI_PYTHON)


def test_lines_set_aside_are_shown(repo):
    repo.commit({"A.java": AI_JAVA}, DECLARING)
    repo.commit({"a.py": AI_PYTHON})
    assert "Set aside" in repo.codeaudit("audit", "--overrule=by hand").stdout
    scanned = repo.codeaudit("scan", "HEAD~2..", "--overrule=by hand").stdout
    assert scanned.startswith(f"Declared in part (claude); {size(AI_PYTHON)} more of")


def test_declared_code_casts_no_suspicion_on_the_lines_beside_it(repo):
    start = "".join(HUMAN_PYTHON.partition("def rgb_to_yiq")[1:]).partition("# HLS")[0]
    repo.commit({"a.py": AI_PYTHON}, DECLARING)
    repo.commit({"a.py": AI_PYTHON + start})
    lines = files(audit(repo.path))["a.py"]
    assert (lines["declared"], lines["no_signal"]) == (size(AI_PYTHON), size(start))


def test_a_note_declares_only_its_lines(repo):
    repo.commit({"a.py": HUMAN_PYTHON})
    repo.git("notes", "--ref=ai", "add", "-m", "a.py\n  abcd 1-9\n---\n{}")
    first_nine = "\n".join(HUMAN_PYTHON.split("\n")[:9])
    assert files(audit(repo.path))["a.py"]["declared"] == size(first_nine)


def test_the_edge_of_a_shallow_clone_declares_nothing(repo, tmp_path):
    repo.commit({"old.py": HUMAN_PYTHON})
    repo.commit({"new.py": AI_PYTHON}, DECLARING)
    tree = audit(repo.clone(tmp_path / "shallow", "--depth=1").path)
    assert tree["summary"]["lines"]["declared"] == 0
    assert "shallow" in tree["notices"][0]


def test_the_ai_part_of_a_mixed_file_is_located(tmp_path):
    before = stdlib("shlex")
    (tmp_path / "mixed.py").write_text(before + AI_PYTHON + HUMAN_PYTHON)
    flagged = [group for group in audit(tmp_path)["groups"] if group["flagged"]]
    first, last = before.count("\n"), (before + AI_PYTHON).count("\n")
    assert flagged
    assert all(group["end_line"] > first and group["start_line"] <= last for group in flagged)


def test_a_revision_a_bare_repository_and_a_subdirectory(repo, tmp_path):
    first = repo.commit({"src/a.py": AI_PYTHON}, DECLARING)
    repo.commit({"b.py": HUMAN_PYTHON})
    repo.write({"loose/c.py": HUMAN_PYTHON})
    bare = repo.clone(tmp_path / "bare.git", "--bare")
    assert list(files(audit(bare.path, "--rev", first))) == ["README.md", "src/a.py"]
    assert files(audit(repo.path, "src")).keys() == {"src/a.py"}
    assert audit(repo.path, "src")["verdict"] == "declared"
    assert list(files(audit(repo.path, "loose"))) == ["c.py"]
    assert "uncommitted work" in audit(repo.path)["notices"][0]


def test_a_directory_honours_ignores_and_follows_no_link(tmp_path):
    folder = Repo(tmp_path / "plain")
    folder.write(
        {
            ".gitignore": "\ufeffbuild/\r\n*.gen.py\r\n!\r\n",
            ".codeaudit.toml": 'exclude = ["old/"]',
            ".gitattributes": "theirs.py linguist-vendored\n",
            "src/.gitignore": "!keep.gen.py\n",
            "../outside/secret.py": AI_PYTHON,
            "../outside/owners": "* @secret\n",
        }
        | dict.fromkeys(
            ["build/a.py", "x.gen.py", "src/keep.gen.py", "old/b.py", "theirs.py", "-é 1.py"],
            HUMAN_PYTHON,
        )
    )
    for link, target in {"link.py": "secret.py", "door": "", "CODEOWNERS": "owners"}.items():
        (folder.path / link).symlink_to(tmp_path / "outside" / target)
    os.mkfifo(folder.path / "pipe.py")
    tree = audit(folder.path)
    assert {group["path"] for group in tree["groups"]} == {"src/keep.gen.py", "-é 1.py"}
    reasons = {file["path"]: file["reason"] for file in tree["skipped"]}
    expected = {"link.py": "symlink", "door": "symlink", "old/b.py": "excluded"}
    assert reasons.items() >= (expected | {"theirs.py": "vendored"}).items()
    assert not {"build/a.py", "x.gen.py"} & files(tree).keys()
    assert (tree["commit"], tree["summary"]["owners"]) == (None, [])


def test_warm_cold_and_parallel_audits_are_equal_and_see_every_edit(tmp_path):
    folder = Repo(tmp_path)
    folder.write({f"m{n}.py": stdlib("argparse") + f"n = {n}\n" for n in range(9)})
    folder.write({"ai.py": AI_PYTHON})
    cold = audit(tmp_path, "--jobs", "2")
    assert cold == audit(tmp_path) == audit(tmp_path, "--no-cache", "--jobs", "1")
    folder.write({"ai.py": HUMAN_PYTHON, ".codeaudit.toml": 'exclude = ["m0.py"]'})
    edited = audit(tmp_path)
    assert "undeclared" in statuses(cold, "ai.py") - statuses(edited, "ai.py")
    assert not statuses(edited, "m0.py")


def test_the_queue_puts_configured_topics_first_and_tests_last(tmp_path):
    Repo(tmp_path).write(
        {
            "a_plain.py": AI_PYTHON,
            "a_test.py": "import hmac\n" + AI_PYTHON + "hmac.new(KEY)\n",
            "runner.py": "import os, subprocess\n" + AI_PYTHON + "subprocess.run(os.sep)\n",
            "web/auth/views.py": AI_PYTHON,
            "z/pay.py": "from stripe import Charge\n" + AI_PYTHON,
            ".codeaudit.toml": '[[review]]\nname = "money"\nimports = ["stripe"]',
        }
    )
    queue = audit(tmp_path)["summary"]["review_queue"]
    order = ["z/pay.py", "web/auth/views.py", "runner.py", "a_plain.py", "a_test.py"]
    assert [row["path"] for row in queue] == order
    assert (queue[0]["topics"][0], queue[-1]["test"]) == ("money", True)


def test_codeowners_follows_github_and_gitlab():
    owners = CodeOwners("* @all # c\ndocs/* @docs\nfree/\na\\ b.py @x\n[Db] @dba\n*.sql\n")
    found = map(owners.of, ["docs/a.py", "docs/deep/a.py", "free/a.py", "a b.py", "q.sql"])
    assert list(found) == [("@docs",), ("@all",), (), ("@x",), ("@all", "@dba")]


def test_a_baseline_survives_moves_and_renames_and_lets_no_copy_through(repo, tmp_path):
    baseline = tmp_path / "accepted.json"
    gate = ("audit", "--baseline", baseline, "--fail-on", "undeclared")
    repo.commit({"a.py": AI_PYTHON, ".codeaudit.toml": 'fail-on = "any"'})
    assert repo.codeaudit("audit", "--save-baseline", baseline).returncode == 0
    baseline.write_bytes(b"\xef\xbb\xbf" + baseline.read_bytes().replace(b"\n", b"\r\n"))
    repo.commit({"a.py": None, "z/moved.py": "\n\nimport os\nimport re\n" + AI_PYTHON})
    passed = repo.codeaudit(*gate)
    assert (passed.returncode, "0 new findings" in " ".join(passed.stdout.split())) == (0, True)

    repo.commit({"a.py": AI_PYTHON, "New.java": AI_JAVA})
    assert repo.codeaudit(*gate).returncode == 1
    tree = audit(repo.path, "--baseline", baseline)
    assert {row["path"] for row in tree["summary"]["review_queue"]} == {"New.java", "z/moved.py"}
    assert "baselined" in statuses(tree, "a.py")


@pytest.mark.parametrize(
    ("content", "word"),
    [
        ('{"format": 9}', "format 9"),
        ("[", "no baseline"),
        ('{"format": 1, "repositories": {"a": {"b": 3}}}', "no baseline"),
    ],
)
def test_a_bad_baseline_is_one_line(repo, content, word):
    repo.write({"bad.json": content})
    assert_one_line_error(repo.codeaudit("audit", "--baseline", "bad.json"), word)


def test_bad_targets_are_one_line(repo, tmp_path):
    assert_one_line_error(repo.codeaudit("audit", "absent"), "absent", "no directory")
    assert_one_line_error(repo.codeaudit("audit", "README.md"), "--list")
    assert_one_line_error(repo.codeaudit("audit", "--rev", "nope"), "nope")
    assert_one_line_error(codeaudit("audit", tmp_path, "--rev", "HEAD"), "tracks nothing")
    assert_one_line_error(repo.codeaudit("audit", "--list", "-", stdin="\n"), "no repository")


def test_ignore_comments_overrules_and_declarations_apply(repo):
    code = AI_PYTHON.replace("\n\n\n", "\n\n\n# codeaudit: ignore - ported\n")
    repo.commit({"a.py": code, "B.java": AI_JAVA})
    assert files(audit(repo.path))["a.py"]["ignored"] > 0
    assert audit(repo.path, "--overrule", "reviewed")["summary"]["lines"]["inferred"] == 0
    assert audit(repo.path, "--declare", "bot")["summary"]["declared_share"] == 1


def test_the_trend_sets_declared_against_inferred_by_month(repo):
    repo.git("commit", "--amend", "--no-edit", "--date=2020-01-05T12:00Z")
    repo.commit({"a.py": AI_PYTHON}, DECLARING, "--date=2025-01-05T12:00Z")
    repo.commit({"B.java": AI_JAVA}, "change", "--date=2025-03-05T12:00Z")
    trend = json.loads(repo.codeaudit("history", "--format", "json").stdout)["trend"]
    months = [(row["month"], row["declared"] > 0, row["inferred"] > 0) for row in trend]
    assert months[1:] == [("2025-01", True, False), ("2025-03", False, True)]
    assert audit(repo.path, "--trend", "3")["summary"]["trend"] == trend[1:]


def test_names_stay_text_in_csv_markdown_and_the_terminal(repo):
    repo.commit({'=cmd|"x",\n[red]\x1b.py': AI_PYTHON, "CODEOWNERS": "* @team\n"})
    rows = csv.DictReader(io.StringIO(repo.codeaudit("audit", "--format", "csv").stdout))
    (row,) = (row for row in rows if row["language"])
    assert (row["path"], row["owners"]) == ('\'=cmd|"x",\\n[red]\\x1b.py', "'@team")
    assert int(row["inferred"]) > 0
    assert "=cmd|" in (text := repo.codeaudit("audit").stdout)
    assert "\x1b" not in text
    markdown = repo.codeaudit("audit", "--format", "markdown").stdout
    assert "| =cmd\\|" in markdown
    assert "@team" not in markdown


RATES = LineRates(0.01, 0.7, 0.01, 0.15)


@given(st.builds(Lines, *[st.integers(0, 10**7)] * 5))
def test_an_estimate_lies_in_its_interval_and_above_the_declared_share(lines):
    share, low, high = estimate_share(lines, 0, RATES)
    assert lines.share(lines.declared) <= low <= share <= high <= 1


@given(st.integers(0, 100))
def test_the_estimate_undoes_the_error_rates(true_percent):
    flagged = true_percent * 700 + (100 - true_percent) * 10
    estimate = estimate_share(Lines(inferred=flagged, no_signal=100_000 - flagged), 0, RATES)
    assert estimate.share == pytest.approx(true_percent / 100)


@pytest.mark.parametrize("command", ["audit", "history"])
def test_a_summary_leaves_the_reasons_to_a_format_that_shows_them(repo, tmp_path, command):
    repo.commit({"new.py": AI_PYTHON})
    summary = codeaudit(command, cwd=repo.path).stdout
    both = codeaudit(command, f"--output=json={tmp_path / 'out.json'}", cwd=repo.path).stdout
    changes = json.loads((tmp_path / "out.json").read_text("utf-8"))["changes"]
    assert "new.py" in summary and summary == both
    assert any(group["reasons"] for change in changes for group in change["groups"])
