"""What an audit learns from history: when lines were written, by which agent, and how they came."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeaudit.audit.topics import _BUILT_IN, topics_called
from codeaudit.core.changes import FileChange
from tests.released.repositories import build, commit
from tests.support import AI_JAVA, AI_PYTHON, DECLARING, HUMAN_PYTHON, Repo, sample
from tests.test_audit import audit, files, size
from tests.test_provenance_gates import reformat

IN_2015, IN_2025 = 1_430_000_000, 1_740_000_000
AI_GO = sample("assistant.go")


def dated(repo, changed, day, message="change"):
    repo.write(changed)
    repo.git("add", "-A")
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{day}T12:00Z")
    repo.git("commit", "-q", "-m", message, env=dates)
    return repo.git("rev-parse", "HEAD")


def test_an_old_line_is_never_inferred_and_the_date_is_a_setting(tmp_path):
    repo = build(tmp_path / "old", [commit({"a.py": AI_PYTHON})], start=IN_2015)
    build(repo.path, [commit({"A.java": AI_JAVA})], start=IN_2025)
    reformat(repo)
    tree = audit(repo.path)
    lines, old = tree["summary"]["lines"], size((repo.path / "a.py").read_text())
    assert (lines["before_ai"], lines["no_signal"], lines["inferred"]) == (old, old, size(AI_JAVA))
    assert {finding["origin"]["date"] for finding in tree["findings"]} == {"2025-02-19"}
    assert tree["summary"]["estimate"]["high"] <= size(AI_JAVA) / lines["scored"] + 1e-9
    assert [row["month"] for row in tree["summary"]["months"]] == ["2015-04", "2025-02"]
    repo.write({".codeaudit.toml": "assistants-since = 2010-01-01"})
    assert audit(repo.path)["summary"]["lines"]["before_ai"] == 0


def test_an_old_date_counts_only_where_the_default_branch_bears_it_out(tmp_path):
    repo = build(tmp_path / "old", [commit({"old.py": HUMAN_PYTHON})], start=IN_2015)
    repo.git("checkout", "-q", "-b", "side")
    dated(repo, {"a.py": AI_PYTHON}, "2016-01-01")
    assert files(audit(repo.path))["a.py"]["inferred"] > 0
    repo.git("checkout", "-q", "main")
    dated(repo, {"b.txt": "b\n"}, "2025-01-01")
    dated(repo, {"A.java": AI_JAVA}, "2016-01-01")
    repo.git("merge", "-q", "--no-edit", "side")
    tree = audit(repo.path)
    assert {finding["path"] for finding in tree["findings"]} == {"a.py", "A.java"}
    assert tree["summary"]["lines"]["before_ai"] == size(HUMAN_PYTHON)


def test_one_wrong_clock_does_not_make_the_commits_after_it_new(tmp_path):
    repo = build(tmp_path / "old", [commit({"old.py": HUMAN_PYTHON})], start=IN_2015)
    dated(repo, {"b.txt": "b\n"}, "2097-01-01")
    dated(repo, {"a.py": AI_PYTHON}, "2016-01-01")
    assert audit(repo.path)["summary"]["lines"]["before_ai"] == size(HUMAN_PYTHON + AI_PYTHON)


def test_an_audit_flags_the_lines_that_history_flags(repo):
    head, tail = HUMAN_PYTHON.split("# HLS: ")
    repo.commit({"a.py": HUMAN_PYTHON})
    repo.commit({"a.py": f"{head}{AI_PYTHON}# HLS: {tail}"})
    newest, *_ = repo.changes("history")
    flagged = [group for group in audit(repo.path)["groups"] if group["flagged"]]
    assert [g["ranges"] for g in flagged] == [g["ranges"] for g in newest["groups"]]
    assert {group["origin"]["commit"] for group in flagged} == {newest["commit"]}


def test_declarations_outlast_a_rename_on_another_branch_and_a_subtree(repo, tmp_path):
    repo.commit({"a.py": HUMAN_PYTHON})
    repo.git("checkout", "-q", "-b", "side")
    repo.commit({"a.py": HUMAN_PYTHON + AI_PYTHON}, DECLARING)
    repo.git("checkout", "-q", "main")
    repo.commit({"a.py": None, "b.py": "import os\n" + HUMAN_PYTHON})
    repo.git("merge", "-q", "--no-edit", "side")
    library = Repo.create(tmp_path / "library")
    library.commit({"A.java": AI_JAVA}, DECLARING)
    repo.git("fetch", "-q", library.path, "main")
    repo.git("merge", "-q", "-sours", "--no-commit", "--allow-unrelated-histories", "FETCH_HEAD")
    repo.git("read-tree", "--prefix=lib/", "-u", "FETCH_HEAD")
    repo.commit()
    found = files(audit(repo.path))
    assert found["b.py"]["declared"] == size(AI_PYTHON)
    assert found["lib/A.java"]["declared"] == size(AI_JAVA)


def test_a_baseline_outlasts_a_formatter_and_accepts_nothing_new(repo, tmp_path):
    gate = ("audit", "--baseline", tmp_path / "accepted.json", "--fail-on", "undeclared")
    repo.commit({"a.py": AI_PYTHON})
    repo.codeaudit("audit", "--save-baseline", tmp_path / "accepted.json")
    reformat(repo)
    assert repo.codeaudit(*gate).returncode == 0
    repo.commit({"copy.py": (repo.path / "a.py").read_text()})
    assert repo.codeaudit(*gate).returncode == 1


def test_agents_models_arrival_and_agents_files_are_in_every_format(repo):
    opus = "Add (#12)\n\nAssisted-by: Claude:claude-opus-4"
    dated(repo, {"a.py": AI_PYTHON, "CLAUDE.md": "Be brief.\n"}, "2025-03-01", opus)
    reviewed = "Add\n\nAssisted-by: Codex\nReviewed-by: A Person <a@example.com>"
    dated(repo, {"A.java": AI_JAVA, ".cursor/rules/a.mdc": "a\n"}, "2025-04-01", reviewed)
    found = dated(repo, {"a.go": AI_GO, "vendor/AGENTS.md": "a\n"}, "2025-05-02")
    summary = audit(repo.path)["summary"]
    python, java, go = map(size, (AI_PYTHON, AI_JAVA, AI_GO))
    assert [(own["agent"], own["lines"]) for own in summary["agents"]] == [
        ("claude", python),
        ("codex", java),
    ]
    assert summary["declared_by"][0] == {
        "agent": "claude", "model": "claude-opus-4", "month": "2025-03", "lines": python,
    }  # fmt: skip
    arrived = [(own["arrival"], own["declared"], own["inferred"]) for own in summary["arrivals"]]
    assert arrived == [("reviewed", java, 0), ("merged", python, 0), ("direct", 0, go)]
    assert summary["agent_files"] == [
        {"path": "CLAUDE.md", "agent": "claude", "date": "2025-03-01"},
        {"path": ".cursor/", "agent": "cursor", "date": "2025-04-01"},
    ]
    queue = {own["path"]: (own["lines"], own["declared"]) for own in summary["review_queue"]}
    assert queue == {"a.py": (0, python), "A.java": (0, java), "a.go": (go, 0)}
    for name in ("terminal", "markdown"):
        text = repo.codeaudit("audit", "--format", name).stdout
        for words in (
            "claude (claude-opus-4)",
            "Reviewed-by",
            "CLAUDE.md",
            f"2025-05-02 {found[:12]}",
        ):
            assert words in text, name
    rows = csv.DictReader(io.StringIO(repo.codeaudit("audit", "--format", "csv").stdout))
    cells = {row["path"]: (row["agents"], row["finding_origins"]) for row in rows}
    assert cells["a.py"] == (f"claude (claude-opus-4): {python}", "")
    assert cells["a.go"] == ("", f"2025-05-02 {found[:12]}")
    whole = audit(repo.path, "--declare", "bot")["summary"]
    assert sum(own["lines"] for own in whole["agents"]) == whole["lines"]["declared"]


def test_a_merge_brings_its_branch_and_its_review(repo):
    for name, text, message in (("a.py", AI_PYTHON, "m"), ("a.go", AI_GO, "m\n\nReviewed-by: A")):
        repo.git("checkout", "-q", "-B", "side")
        repo.commit({name: text})
        repo.git("checkout", "-q", "main")
        repo.git("merge", "-q", "--no-ff", "-m", message, "side")
    found = {group["path"]: group["origin"]["arrival"] for group in audit(repo.path)["groups"]}
    assert found == {"a.py": "merged", "a.go": "reviewed"}


def test_what_lies_beyond_a_clone_s_reach_has_no_origin_until_it_is_fetched(repo, tmp_path):
    repo.commit({"a.py": AI_PYTHON + "x = 1\n"}, DECLARING)
    blob = repo.git("rev-parse", "HEAD:a.py")
    repo.commit({"a.py": AI_PYTHON})
    repo.commit({"A.java": AI_JAVA}, DECLARING)
    shallow = repo.clone(tmp_path / "shallow", "--depth=2")
    stored = repo.path / ".git/objects" / blob[:2] / blob[2:]
    stored.rename(tmp_path / "blob")
    for clone, remedy in ((shallow, "--unshallow"), (repo, "--refetch")):
        tree = audit(clone.path)
        lines = tree["summary"]["lines"]
        assert (lines["without_history"], lines["declared"]) == (size(AI_PYTHON), size(AI_JAVA))
        assert [finding["origin"] for finding in tree["findings"]] == [None, None]
        assert remedy in tree["notices"][0]
    (tmp_path / "blob").rename(stored)
    shallow.git("fetch", "-q", "--unshallow")
    assert [audit(clone.path)["verdict"] for clone in (shallow, repo)] == ["declared"] * 2


def test_a_second_audit_reads_only_the_new_commit(repo, tmp_path):
    for number in range(3):
        repo.commit({"a.py": AI_PYTHON + f"x = {number}\n", "b\udce9 \n.py": HUMAN_PYTHON})
    audit(repo.path)
    first = repo.git("rev-parse", "HEAD~2:a.py")
    repo.commit({"a.py": AI_PYTHON + HUMAN_PYTHON})
    cold = audit(repo.path, "--no-cache")
    (repo.path / ".git/objects" / first[:2] / first[2:]).unlink()
    assert json.dumps(audit(repo.path)) == json.dumps(cold)


def test_a_notebook_keeps_its_origins(repo):
    def notebook(*cells):
        listed = [{"cell_type": "code", "source": text.splitlines(True)} for text in cells]
        return json.dumps({"cells": listed}, indent=1)

    repo.commit({"a.ipynb": notebook(AI_PYTHON)}, DECLARING)
    repo.commit({"a.ipynb": notebook(HUMAN_PYTHON, AI_PYTHON)})
    assert files(audit(repo.path))["a.ipynb"]["declared"] == size(AI_PYTHON)


@pytest.mark.parametrize(
    ("language", "header", "code", "expected"),
    [
        ("python", "import hashlib, os", "print(os.sep)", []),
        ("python", "import hashlib as h  # x", "h.sha256(data)", ["cryptography"]),
        ("python", "from subprocess import (\n  PIPE,\n  run,\n)", "run(command)", ["subprocess"]),
        ("python", "import os", 'query += " WHERE " + clause', ["sql"]),
        ("python", "import sqlite3", "# sqlite3 is slow", None),
        ("go", 'import (\n  "fmt"\n  "os/exec"\n)', "fmt.Println(1)", []),
        ("go", 'import (\n  "fmt"\n  "os/exec"\n)', "exec.Command(name)", ["subprocess"]),
        ("java", "import java.sql.Connection;", "Connection open() {}", ["sql"]),
        ("rust", "use std::{fs, process::Command};", "Command::new(name);", ["subprocess"]),
        ("typescript", "import {\n  sign,\n} from 'jsonwebtoken'", "sign(a)", ["authentication"]),
        ("typescript", "const cp = require('child_process')", "cp.spawn(a)", ["subprocess"]),
        ("c", "#include <openssl/evp.h>", "EVP_DigestInit(a, b);", ["cryptography"]),
    ],
)
def test_topics_follow_what_the_lines_call(language, header, code, expected):
    file, last = FileChange.whole("a", language, f"{header}\n{code}\n"), header.count("\n") + 1
    assert topics_called(file, [[(1, last)], [(last + 1, last + 1)]], ()) == [None, expected]


def test_imports_alone_come_last_in_the_queue(repo):
    repo.commit({"auth/__init__.py": "import hmac\nimport ssl\n", "z.py": "x = 1\n"}, DECLARING)
    queue = audit(repo.path)["summary"]["review_queue"]
    assert [(own["path"], own["topics"]) for own in queue] == [
        ("z.py", []),
        ("auth/__init__.py", []),
    ]


def test_a_long_old_history_is_not_searched_and_its_lines_stay_old(tmp_path):
    commits = [commit({"n.txt": str(number)}) for number in range(1_001)]
    commits += [commit({"a.py": text}) for text in (AI_PYTHON, AI_PYTHON.replace("    ", "\t"))]
    repo = build(tmp_path / "old", commits, start=IN_2015, step=60)
    old = set(repo.git("rev-list", "-2", "HEAD").split())
    reformat(repo)
    groups = audit(repo.path)["groups"]
    assert {(g["origin"]["commit"], g["status"]) for g in groups} == {(c, "clear") for c in old}
    repo.write({".codeaudit.toml": "assistants-since = 2010-01-01"})
    assert len({group["origin"]["commit"] for group in audit(repo.path)["groups"]}) == 1


@pytest.mark.parametrize("topic", [name for name, topic in _BUILT_IN.items() if topic.calls])
@given(data=st.data())
def test_every_call_of_a_topic_has_one_of_its_clues(topic, data):
    pattern, clues = _BUILT_IN[topic].calls, _BUILT_IN[topic].clues
    call = data.draw(st.from_regex(pattern, fullmatch=True, alphabet=st.characters(codec="ascii")))
    assert any(clue in call.casefold() for clue in clues)
