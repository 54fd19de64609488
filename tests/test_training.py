"""`train` and `eval` on a small corpus of real repositories, and the labelling rules."""

import json
import random
import re
import shutil
from collections import Counter

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from codeaudit.core.changes import FileChange, to_lines
from codeaudit.detection.header import ModelFile
from codeaudit.detection.messages import MessageModel, message_keys
from codeaudit.detection.model import load_model
from codeaudit.git.repository import Repository
from codeaudit.plumbing.text import split_lines
from codeaudit.training.formatters import format_files
from codeaudit.training.labelling import CAPS, Project, cap_owners, label_history
from codeaudit.training.linear import INTERCEPT, descend
from codeaudit.training.pasting import paste
from codeaudit.training.rewrites import rename_identifiers, revise_lines, shorten, strip_comments
from tests.support import AI_PYTHON, STDLIB, Repo, assert_one_line_error, codeaudit, stdlib

IN_2020, IN_2023, IN_2024 = 1_590_000_000, 1_690_000_000, 1_720_000_000
IN_2025, IN_2026 = 1_750_000_000, 1_780_000_000
CLAUDE = "Change\n\nCo-authored-by: Claude <noreply@anthropic.com>\n"
MODULES = [path for path in sorted(STDLIB.glob("*.py")) if 15_000 < path.stat().st_size < 60_000]


def human_code(number):
    return "".join(MODULES[number].read_text("utf-8").splitlines(keepends=True)[60:200])


def ai_code(number):
    """No two share most of their lines, or they would count as duplicates."""
    return re.sub(
        r"(?m)^(.+)$", rf"\1  # case{chr(97 + number % 26)}{chr(97 + number // 26)}", AI_PYTHON
    )


def make_history(path, commits):
    """Each commit is (ref, time, author, message, code); returns their ids."""
    repo = Repo.create(path, "--bare")
    stream = "commit refs/heads/main\nmark :1000\ncommitter A <a@example.com> 1 +0000\ndata 0\n"
    for mark, (ref, time, author, message, code) in enumerate(commits, 1):
        stream += (
            f"commit {ref}\nmark :{mark}\ncommitter {author} <a@example.com> {time + mark} +0000\n"
        )
        stream += f"data {len(message)}\n{message}\n" + ("" if "heads" in ref else "from :1000\n")
        stream += (
            f"M 100644 inline m{mark}.py\ndata {len(code.encode())}\n{code}\nget-mark :{mark}\n"
        )
    return repo.git("fast-import", "--quiet", stdin=stream).split()


@pytest.fixture
def corpus(tmp_path):
    """Six owners to train on, and one to test on. Their AI commits are on pull-request refs."""
    for owner in range(7):
        numbers = range(owner * 6, owner * 6 + 6)
        commits = [("refs/heads/main", IN_2020, "A", f"{n}", human_code(n)) for n in numbers]
        commits += [(f"refs/pull/{n}/head", IN_2025, "A", CLAUDE, ai_code(n)) for n in numbers]
        ids = make_history(tmp_path / "remote" / f"owner{owner}" / "code", commits)
    labels = ["human"] * 6 + ["ai"] * 6
    rows = [
        f"owner6/code\t{id_}\tpython\t{label}\r\n" for id_, label in zip(ids, labels, strict=True)
    ]
    (tmp_path / "test.tsv").write_text(
        "\ufeffrepo\tcommit\tlanguage\tlabel\r\n\r\n" + "".join(rows), "utf-8"
    )
    shutil.copytree(tmp_path / "remote" / "owner6", tmp_path / "remote" / "fork")
    names = [*(f"owner{n}" for n in range(7)), "fork", "Reserved"]
    (tmp_path / "repos.tsv").write_text("repo\n" + "".join(f"{name}/code\n" for name in names))
    (tmp_path / "reserved.txt").write_text("reserved\n")
    return [
        "--clones=clones/{owner}/{name}",
        f"--remote={tmp_path}/remote/{{owner}}/{{name}}",
        "-j1",
    ]


def test_train_then_retrain_scan_and_eval(corpus, tmp_path, repo):
    holdout = ["--holdout=test.tsv", "--holdout=reserved.txt"]
    arguments = ("train", "repos.tsv", *corpus, *holdout, "--output=a.npz")
    first = codeaudit(*arguments, cwd=tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert first.returncode == 0, first.stderr
    assert "training.fit" in first.stderr and "training.published" not in first.stderr
    assert "Held out: owner6/code, fork/code, Reserved/code" in first.stdout
    used = (tmp_path / "a.tsv").read_text()
    assert (used.count("\tai\tclaude"), used.count("\thuman\t")) == (36, 36)

    (tmp_path / "more.tsv").write_text("repo\nowner0/code\ngone/code\n")
    arguments = ("train", "a.tsv", "more.tsv", "--offline", "--output=b.npz", "--work=fresh")
    again = codeaudit(*arguments, *corpus, cwd=tmp_path)
    assert "No clone: gone/code" in again.stdout, again.stderr
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()
    (tmp_path / "clones").rename(tmp_path / "away")
    resumed = codeaudit(
        "train",
        "a.tsv",
        "--remote=/nowhere",
        "--output=c.npz",
        "--work=fresh",
        "--clones=none",
        cwd=tmp_path,
    )
    assert resumed.returncode == 0, resumed.stderr
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "c.npz").read_bytes()

    repo.commit({"a.py": ai_code(99), "b.go": "package b\n"})
    report = json.loads(
        repo.codeaudit("scan", "--format=json", "--model", tmp_path / "a.npz").stdout
    )
    assert f"# Model {report['tool']['model']}" in (tmp_path / "a.md").read_text("utf-8")
    assert report["changes"][0]["verdict"] == "likely-ai"
    trained = ModelFile.at(tmp_path / "a.npz")
    assert trained.header.human_logits and trained.header.thresholds_at(0.01).recall_by_size
    assert load_model(trained).message and load_model(trained).pooling.run_groups
    assert report["changes"][0]["skipped"] == [{"path": "b.go", "reason": "unsupported"}]

    options = ["--model=a.npz", "--robustness", "--plots=roc.png", "--card=a.md"]
    figures = codeaudit("eval", "test.tsv", *corpus, *options, cwd=tmp_path)
    assert "| python | 6 / 6 / 0 / 0 | 1.000 | 100.0% | 100.0% |" in figures.stdout, figures.stderr
    for scenario in ("10 to 20 lines", "comments stripped", "formatted (python)", "4 lines in 40"):
        assert scenario in figures.stdout
    assert (tmp_path / "a.md").read_text("utf-8").endswith(figures.stdout)
    assert (tmp_path / "roc.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("name\nx\n", "columns named repo"),
        ("repo\n../x\n", "line 2: '../x' is not OWNER/NAME"),
        ("repo\tai_free\na/b\tmaybe\n", "not yes or no"),
        ("repo\tcommit\tlanguage\tlabel\n\na/b\tHEAD\tpython\tai\n", "line 3: 'HEAD'"),
        (
            f"repo\tcommit\tlanguage\tlabel\na/b\t{'a' * 40}\tpython\trobot\n",
            "'robot' is not one of",
        ),
    ],
)
def test_a_bad_table_names_the_cause(tmp_path, table, cause):
    (tmp_path / "data.tsv").write_text(table)
    assert_one_line_error(codeaudit("train", "data.tsv", "--remote=/nowhere", cwd=tmp_path), cause)


def test_a_damaged_clone_is_named(tmp_path):
    clone = Repo.create(tmp_path / "acme" / "billing")
    lost = clone.commit()
    clone.commit()
    (clone.path / ".git" / "objects" / lost[:2] / lost[2:]).unlink()
    (tmp_path / "repos.tsv").write_text("repo\nacme/billing\n")
    result = codeaudit("train", "repos.tsv", "--clones={owner}/{name}", cwd=tmp_path)
    assert_one_line_error(result, "cannot label acme/billing", lost)


def test_an_input_is_never_overwritten(tmp_path):
    (tmp_path / "ours.tsv").write_text("repo\na/b\n")
    result = codeaudit("train", "ours.tsv", "--output=ours.npz", "--remote=/nowhere", cwd=tmp_path)
    assert_one_line_error(result, "would replace")
    assert (tmp_path / "ours.tsv").read_text() == "repo\na/b\n"


def test_labels_follow_the_rules(tmp_path):
    main, pull = "refs/heads/main", "refs/pull/1/head"
    squash = "All (#1)\n\n* one\n\n* two\n\nCo-authored-by: Claude <noreply@anthropic.com>\n"
    weak = "Change\n\nCo-authored-by: Copilot <copilot@github.com>\n"
    agentlike = "Change\n\n" + "- Add comprehensive validation to ensure robust handling\n" * 2
    # Each case has its label in a project that bans AI, and in any other.
    cases = [
        ("human", "human", (main, IN_2020, "Claude Monet", "Change", human_code(0))),
        (None, None, (main, IN_2020, "dependabot[bot]", "Change", human_code(1))),
        (None, None, (main, IN_2020, "A", "Change", "tiny = 1\n")),
        ("recent", "recent", (main, IN_2023, "A", "Change", human_code(2))),
        (None, None, (main, IN_2023, "A", "As ChatGPT suggests", human_code(5))),
        ("modern", "unverified", (main, IN_2024, "A", "Change", human_code(6))),
        ("modern", None, (main, IN_2025, "A", "Change", human_code(3))),
        (None, None, (main, IN_2025, "A", weak, human_code(4))),
        (None, None, (main, IN_2025, "A", squash, ai_code(1))),
        ("ai", "ai", (pull, IN_2025, "A", CLAUDE, ai_code(2))),
        (None, None, (main, IN_2026, "A", "Mend the thing that broke. " * 5, ai_code(3))),
        (None, "presumed", (main, IN_2026, "A", agentlike, ai_code(4))),
    ]
    ids = make_history(tmp_path / "code", [case[2] for case in cases])
    keys = message_keys(agentlike)
    wording = MessageModel(keys, np.ones(len(keys), np.float16), np.array(1.0), np.array(2.0))
    for column, ai_free in enumerate((True, False)):
        rows = label_history(Repository(tmp_path / "code"), Project("a/b", ai_free), 0, wording)
        wanted = {id_: case[column] for id_, case in zip(ids, cases, strict=True) if case[column]}
        assert {row.commit: row.label for row in rows} == wanted


def test_rare_agents_and_all_of_an_owners_repositories_share_its_cap(tmp_path, monkeypatch):
    monkeypatch.setitem(CAPS, "ai", 4)
    cursor = "Change\n\nCo-authored-by: Cursor Agent <cursoragent@cursor.com>\n"
    messages = enumerate([CLAUDE] * 20 + [cursor] * 2)
    commits = [("refs/heads/main", IN_2025, "A", text, ai_code(n)) for n, text in messages]
    make_history(tmp_path / "code", commits)
    repository = Repository(tmp_path / "code")
    rows = [
        row
        for name in ("a/one", "A/two", "b/one")
        for row in label_history(repository, Project(name), 0, None)
    ]
    assert Counter(row.agent for row in rows) == {"claude": 6, "cursor": 6}
    assert Counter(row.repo for row in cap_owners(rows)) == {"a/one": 2, "A/two": 2, "b/one": 4}


def test_the_regressions_allow_for_human_code_that_is_labelled_as_an_ais():
    draw = np.random.default_rng(0)
    values = np.column_stack([draw.normal(size=20_000), np.ones(20_000)]).astype(np.float32)
    is_ai = draw.logistic(size=(20_000, 1)) < 3 * values[:, :1] - 1
    labels = is_ai | (draw.random((20_000, 1)) < 0.12)
    weights, damping = np.full((20_000, 1), 1 / 20_000, np.float32), np.ones((2, 1), np.float32)
    slopes = [
        descend(values.__matmul__, values.T.__matmul__, damping, labels, weights, 30, share)[0, 0]
        for share in (0.12, 0)
    ]
    assert slopes[0] == pytest.approx(3, abs=0.15) and slopes[1] < 2


def test_the_regressions_reach_the_minimum_that_scikit_learn_finds():
    draw = np.random.default_rng(0)
    values = np.column_stack([draw.normal(size=(400, 5)), np.ones(400)]).astype(np.float32)
    is_ai = values[:, :1] + draw.normal(size=(400, 1)) > 0
    weights = draw.random((400, 2), np.float32) / 200
    damping = np.ones((6, 2), np.float32)
    fitted = descend(values.__matmul__, values.T.__matmul__, damping, is_ai, weights, 20, 0)
    for column in range(2):
        expected = LogisticRegression(C=1e6, tol=1e-8)
        expected.fit(values[:, :5], is_ai[:, 0], weights[:, column])
        found = [*fitted[:5, column], fitted[5, column] + INTERCEPT]
        assert found == pytest.approx([*expected.coef_[0], *expected.intercept_], abs=0.01)


def added_text(file):
    return [split_lines(file.text)[number - 1] for number in to_lines(file.added)]


def test_rewrites_keep_track_of_the_added_lines():
    text = 'old = 1  # kept out\ndef f(value):\n    """Doc."""\n'
    text += "    # why\n    return g( value )  # x\n"
    files, draw = [FileChange("a.py", "python", text, ((2, 5),))], random.Random(0)
    assert added_text(*strip_comments(files, draw)) == ["def f(value):", "    return g( value )"]
    assert added_text(*format_files(files, "python"))[-1] == "    return g(value)  # x"
    assert "old = 1  # kept out" not in added_text(*format_files(files, "python"))
    renamed = added_text(*rename_identifiers(files, draw))
    assert re.fullmatch(r"def [a-z]{6}\(([a-z]{6})\):.*return g\( \1 \)  # x", "".join(renamed))
    (mixed,), _, landed = paste(files, ["def h():\n    pass"], draw)
    assert [split_lines(mixed.text)[number - 1] for number in landed] == ["def h():", "    pass"]

    whole = [FileChange.whole("a.py", "python", stdlib("ftplib"))]
    assert 10 <= sum(bool(line.strip()) for line in added_text(*shorten(whole, draw))) <= 20
    forty = [FileChange.whole("a.py", "python", "x = 1\n" * 80)]
    assert revise_lines(forty, draw, ["y = 2"], 4)[0].text.count("y = 2") == 8
