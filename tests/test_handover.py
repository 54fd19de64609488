"""What a report says about itself, and reports for readers who may not see the code."""

import json
import re

import pytest

from codeaudit import __version__
from codeaudit.report import FORMATS
from tests.support import AI_JAVA, AI_PYTHON, DECLARING, assert_one_line_error, sample

SUBJECT = "Rename the zanzibar function"
REASON = "ported from quetzal"


def reports(repo, folder, *arguments, **options):
    outputs = (f"--output={name}={folder / name}" for name in FORMATS)
    result = repo.codeaudit(*arguments, *outputs, **options)
    assert result.returncode in (0, 1), result.stderr
    texts = {name: (folder / name).read_text("utf-8") for name in FORMATS}
    return texts | {"stderr": result.stderr}


def phrases(text):
    """Runs of four words, which survive every format's escapes and line breaks."""
    words = re.findall("[A-Za-z]{2,}", re.sub(r"\\u\w{4}|\\n|%0A", " ", text))
    return set(zip(words, words[1:], words[2:], words[3:], strict=False))


@pytest.mark.parametrize("command", [("audit",), ("history",), ("scan", "HEAD")], ids=str)
def test_no_format_holds_source_or_a_quotation_under_no_source(repo, tmp_path, command):
    ignored = f"// codeaudit: ignore {REASON}\n{sample('assistant.rs')}"
    repo.commit({"Declared.java": AI_JAVA}, DECLARING)
    repo.commit({"a.py": AI_PYTHON, "b.rs": ignored}, SUBJECT)
    secrets = phrases(AI_PYTHON + AI_JAVA + ignored + SUBJECT)
    usual = reports(repo, tmp_path, *command)
    quoting = {name for name, text in usual.items() if phrases(text) & secrets}
    assert quoting >= {"markdown", "html", "json", "sarif", "github", "gitlab"}

    bare = reports(repo, tmp_path, *command, "--no-source")
    for name, text in bare.items():
        assert not phrases(text) & secrets, name
        assert not re.search("zanzibar|quetzal|less often than", text), name
    assert bare["csv"] == usual["csv"]
    before, after = (json.loads(own["json"])["changes"][0] for own in (usual, bare))
    assert [f["fingerprint"] for f in after["findings"]] == [
        f["fingerprint"] for f in before["findings"]
    ]


def test_a_sentence_that_declares_is_not_quoted_under_no_source(repo, tmp_path):
    repo.commit({"a.py": AI_PYTHON})
    (description := tmp_path / "description").write_text("I used Claude to write zanzibar().")
    for options, is_quoted in (((), True), (("--no-source",), False)):
        change = repo.scan("HEAD", "--description", description, *options)
        assert (change["verdict"], "zanzibar" in json.dumps(change)) == ("declared", is_quoted)


@pytest.mark.parametrize("command", ["audit", "history", "scan"])
def test_the_page_and_markdown_say_what_they_are(repo, tmp_path, command):
    settings = 'exclude = ["drafts/"]\n[policy]\nforbid = ["footer"]'
    commit = repo.commit({"a.py": AI_PYTHON, ".codeaudit.toml": settings})
    arguments = (command, "--false-alarm-rate=5%")
    texts = reports(repo, tmp_path, *arguments, env={"SOURCE_DATE_EPOCH": "1700000000"})
    model = json.loads(texts["json"])["tool"]["model"]
    facts = ("2023-11-14", commit, __version__, model, "false-alarm-rate = 0.05", "drafts/")
    facts += ("policy.forbid", "never saw")
    for name in ("html", "markdown"):
        assert [fact for fact in facts if fact not in texts[name]] == [], name
    assert reports(repo, tmp_path, *arguments, env={"SOURCE_DATE_EPOCH": "1700000001"}) == texts


def test_a_malformed_date_is_named(repo):
    result = repo.codeaudit("audit", "--format=markdown", env={"SOURCE_DATE_EPOCH": "today"})
    assert_one_line_error(result, "SOURCE_DATE_EPOCH", "today")
