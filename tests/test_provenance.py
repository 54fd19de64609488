"""Declarations: who counts as an agent, and which lines a declaration covers."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeaudit.provenance.commits import read_statement
from codeaudit.provenance.notes import parse_note
from codeaudit.provenance.signatures import Signatures
from codeaudit.provenance.traces import parse_trace
from tests.support import AI_JAVA, AI_PYTHON, DECLARING, HUMAN_PYTHON, statuses

PERSON = "Test <test@example.com>"
SIGNATURES = Signatures()
AI_LINES = AI_PYTHON.count("\n")


@pytest.mark.parametrize(
    ("author", "body", "strong", "weak"),
    [
        ("Agent <CursorAgent@cursor.com>", "", "cursor", None),
        ("Test (aider) <test@example.com>", "", "aider", None),
        (PERSON, "CO-AUTHORED-BY: Codex <codex@openai.com>\n\n* the next commit", "codex", None),
        (PERSON, "🤖 Generated with [Claude Code](https://example.com/code)", "claude", None),
        (PERSON, "Assisted-by: Claude:claude-opus-4", "claude", None),
        (PERSON, "Assisted-by: AI (Foo)", "unnamed", None),
        (PERSON, "Amp-Thread-ID: T-1", "amp", None),
        (PERSON, "Co-authored-by: Copilot <copilot@github.com>", None, "copilot"),
        (PERSON, "Generated-by: protoc", None, "unnamed"),
        (PERSON, "Assisted-by: Claude Surname", None, "unnamed"),
        (PERSON, "Assisted-by: Ai Surname", None, "unnamed"),
        (PERSON, "Assisted-by: Devin <devin@example.com>", None, "unnamed"),
        (PERSON, "AI-used-for: none", None, None),
        (
            PERSON,
            "This was not generated with Claude Code, nor by noreply@anthropic.com",
            None,
            None,
        ),
        ("Claude <claude@example.com>", "Co-authored-by: Devin <devin@example.com>", None, None),
        ("Staff <staff@anthropic.com>", "Reviewed-by: Claude <noreply@anthropic.com>", None, None),
    ],
)
def test_signatures(author, body, strong, weak):
    statement = read_statement(author, f"subject\n\n{body}\n", SIGNATURES)
    assert [found.agent for found in statement.declarations] == ([strong] if strong else [])
    assert [found.agent for found in statement.weak_signals] == ([weak] if weak else [])


def test_a_weak_signal_is_shown_and_declares_nothing(repo):
    commit = repo.commit({"a.py": AI_PYTHON}, "x\n\nCo-authored-by: Copilot <copilot@github.com>")
    change = repo.scan(commit)
    assert (change["verdict"], change["declarations"]) == ("likely-ai", [])
    (signal,) = change["weak_signals"]
    assert (signal["agent"], signal["source"], signal["commit"]) == ("copilot", "trailer", commit)


def test_a_declaration_covers_its_own_lines_and_changes_no_score(repo):
    start = repo.git("rev-parse", "HEAD")
    repo.commit({"a.py": AI_PYTHON}, DECLARING)
    repo.commit({"A.java": AI_JAVA})
    repo.commit({"a.py": None, "sub/é b.py": "import os\n" + AI_PYTHON})
    repo.git("config", "blame.ignoreRevsFile", "absent")
    change = repo.scan(f"{start}..HEAD")
    assert statuses(change, "sub/é b.py") == {"declared"}
    assert "undeclared" in statuses(change, "A.java")

    whole = repo.scan(f"{start}..HEAD", "--declare", "helpful-tool")
    assert (whole["verdict"], whole["flagged"]) == ("declared", True)
    assert whole["score"] == change["score"]
    verdicts = [commit["verdict"] for commit in repo.changes("history", f"{start}..HEAD")]
    assert verdicts == ["too-small", "likely-ai", "declared"]


def test_uncommitted_work_is_not_covered_by_the_branch_s_declaration(repo):
    repo.git("checkout", "-q", "-b", "feature")
    repo.commit({"a.py": AI_PYTHON}, DECLARING)
    repo.write({"a.py": "import os\n" * 3 + AI_PYTHON, "A.java": AI_JAVA})
    change = repo.scan()
    assert statuses(change, "a.py") == {"declared"}
    assert "undeclared" in statuses(change, "A.java")


def test_declared_code_does_not_put_human_code_beside_it_under_suspicion(repo):
    repo.commit({"a.py": AI_PYTHON, "A.java": AI_JAVA}, DECLARING)
    repo.commit({"human.py": HUMAN_PYTHON})
    change = repo.scan("HEAD~2..HEAD")
    assert (change["verdict"], statuses(change, "human.py")) == ("declared", {"clear"})


def test_git_ai_notes_declare_line_by_line(repo):
    commit = repo.commit({"a b.py": AI_PYTHON, "A.java": AI_JAVA})
    facts = {"sessions": {"s_1a": {"agent_id": {"tool": "cursor", "model": "openai/gpt-5"}}}}
    note = (
        f'"a b.py"\n  s_1a::t_2b 1-10,11-{AI_LINES}\nA.java\n  h_3c 1-99\n---\n{json.dumps(facts)}'
    )
    repo.git("notes", "--ref=ai", "add", "-m", note, commit)
    repo.commit({"a b.py": "import os\n\n\n" + AI_PYTHON})
    change = repo.scan("HEAD~2..HEAD")
    (found,) = change["declarations"]
    assert (found["agent"], found["source"], found["commit"]) == ("cursor", "git-ai", commit)
    assert found["model"] == "gpt-5"
    assert statuses(change, "a b.py") == {"declared"}
    assert "undeclared" in statuses(change, "A.java")


def test_a_note_of_human_lines_or_a_broken_one_declares_nothing():
    assert parse_note("a.py\n  h_3c 1-9\n---\n{}\n", "c" * 40, SIGNATURES).claims == ()
    broken = parse_note("a.py\n  abcd one-two\n---\n{}\n", "c" * 40, SIGNATURES)
    assert (broken.claims, len(broken.problems)) == ((), 1)


def trace(path, writer, revision):
    talk = {"contributor": {"type": writer}, "ranges": [{"start_line": 1, "end_line": AI_LINES}]}
    files = [{"path": path, "conversations": [talk]}]
    return json.dumps({"vcs": {"revision": revision}, "tool": {"name": "cursor"}, "files": files})


def test_a_trace_speaks_for_the_commit_that_adds_it_or_else_for_its_revision(repo):
    start, log = repo.git("rev-parse", "HEAD"), ".agent-trace/traces.jsonl"
    records = [trace("a.py", "ai", start), trace("A.java", "human", start), "{broken"]
    repo.commit({"a.py": AI_PYTHON, "A.java": AI_JAVA, log: "\n".join(records)})
    repo.commit({"a.py": None, "A.java": None})
    again = repo.commit({"a.py": AI_PYTHON, "B.java": AI_JAVA})
    repo.commit({log: "\n".join([*records, trace("B.java", "mixed", again)])})
    _, later, _, first = repo.changes("history", f"{start}..")
    assert statuses(first, "a.py") == statuses(later, "B.java") == {"declared"}
    assert "undeclared" in statuses(first, "A.java") & statuses(later, "a.py")
    assert "unreadable" in first["notices"][0]


PIECES = [
    "\n",
    "\n---\n",
    "  ",
    "a.py",
    '"',
    "s_1::t_1 ",
    "ab ",
    "1-",
    "9" * 5,
    ",",
    "{}",
    "[",
    ":",
]
KEYS = st.sampled_from(["files", "conversations", "ranges", "path", "contributor", "type", "tool"])
JSON = st.recursive(
    st.none() | st.integers() | st.just("ai"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(st.sampled_from(PIECES)).map("".join), JSON)
def test_no_input_breaks_a_parser_or_declares_by_accident(text, record):
    note = parse_note(text, "c" * 40, SIGNATURES)
    assert not (note.claims and note.problems)
    assert read_statement(text, text, SIGNATURES).declarations == ()
    with suppress(ValueError):
        assert parse_trace(json.dumps(record)) == []


def test_an_uncommitted_rename_or_reindent_keeps_its_declaration(repo):
    repo.git("checkout", "-q", "-b", "feature")
    repo.commit({"a.py": AI_PYTHON}, DECLARING)
    repo.git("mv", "a.py", "b.py")
    assert repo.scan()["verdict"] == "declared"
    repo.git("reset", "-q", "--hard")
    repo.write({"a.py": AI_PYTHON.replace("    ", "\t")})
    assert repo.scan()["verdict"] == "declared"
