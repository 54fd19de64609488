"""What a report says of a finding: whole quotations, and no more rarity than was measured."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from codeaudit.core.changes import FileChange
from codeaudit.core.findings import Rarity
from codeaudit.core.results import ErrorRates
from codeaudit.detection.header import ModelFile
from codeaudit.detection.model import load_model, save_model
from codeaudit.detection.rarity import rarity
from codeaudit.detection.scorer import Scorer
from codeaudit.plumbing.phrases import misses
from tests.released.repositories import SAMPLES
from tests.support import AI_PYTHON, HUMAN_PYTHON, SMALL_MODEL

RELEASED = ModelFile.at(SMALL_MODEL).header
STANDARD = RELEASED.thresholds_at(0.01)
STEPS = {0.5: -6, 0.05: -2, 0.008: 0, 0.001: 3, 0.0002: 6}
MEASURED = replace(
    RELEASED, human_logits=tuple((rate, STANDARD.change + step) for rate, step in STEPS.items())
)
REASON = re.compile(r"Lines? (\d+)(?:-(\d+))?, “(.+)”: people write .+ \d+ times less often than")


def test_a_reason_quotes_whole_lines_of_its_group_as_they_are_written(repo):
    files = {f"a.{suffix}": text for suffix, text in SAMPLES.items()}
    files["b.py"] = re.sub(r"(?m)^( *# .*)$", r"\1 für Zoë", AI_PYTHON)
    flagged = [group for group in repo.scan(repo.commit(files))["groups"] if group["flagged"]]
    reasons = [(group, reason) for group in flagged for reason in group["reasons"]]
    assert len(reasons) > len(flagged) >= len(files)
    for group, reason in reasons:
        first, last, quote = REASON.match(reason).groups()
        first, last = int(first), int(last or first)
        assert group["start_line"] <= first <= last <= group["end_line"]
        lines = files[group["path"]].splitlines()[first - 1 : last]
        assert quote.split() == " ".join(lines).split()
        assert len(re.findall(r"\w+", quote)) >= 3


def test_code_without_a_rare_trait_is_not_said_to_have_one():
    file = FileChange.whole("a.py", "python", "qq = zzz + jjj\n" * 12)
    scorer = Scorer(ModelFile.at(SMALL_MODEL))
    (((reason,),),) = scorer.explain([(file, [file.added])])
    assert "“qq = zzz + jjj”: this weighs most, but nothing here is rare" in reason


def test_a_common_construct_is_not_called_rare_by_itself():
    file = FileChange.whole("a.py", "python", AI_PYTHON)
    lines = [((n, n),) for n, line in enumerate(AI_PYTHON.splitlines(), 1) if line]
    (explained,) = Scorer(ModelFile.at(SMALL_MODEL)).explain([(file, lines)])
    of_syntax = [reason for its in explained for reason in its if "syntax (" in reason]
    assert of_syntax and all("), at this length and place, " in reason for reason in of_syntax)


def test_a_long_comment_or_line_gives_a_short_reason(repo):
    comment = "# Ensure that the configuration is handled gracefully before it is used.\n"
    text = comment * 12 + comment.strip() * 12 + "\n" + AI_PYTHON
    groups = repo.scan(repo.commit({"a.py": text}))["groups"]
    assert 0 < max(len(reason) for group in groups for reason in group["reasons"]) < 500


@pytest.mark.parametrize(
    ("above", "expected"),
    [(0, Rarity(120, False)), (1.5, Rarity(350, False)), (3, Rarity(1_000, False))],
)
def test_rarity_follows_the_measured_quantiles(above, expected):
    assert rarity(MEASURED, STANDARD, STANDARD.change + above) == expected


def test_no_rarity_is_claimed_beyond_what_the_model_measured():
    assert rarity(MEASURED, STANDARD, 1e6) == Rarity(5_000, True)
    assert rarity(RELEASED, STANDARD, 1e6) == Rarity(1_000, True)
    assert all(rarity(RELEASED, STANDARD, STANDARD.change + n).is_bound for n in range(9))


@given(st.floats(-5, 20), st.floats(0.001, 20), st.sampled_from(RELEASED.thresholds))
def test_a_finding_is_always_as_rare_as_its_bar_promises(shift, above, standard):
    moved = replace(standard, change=standard.change + shift)
    for header in (MEASURED, RELEASED):
        weaker, stronger = (rarity(header, moved, moved.change + above * n) for n in (1, 2))
        assert 1 / standard.tolerated <= weaker.one_in <= stronger.one_in


def test_people_see_a_rarity_and_no_score(repo):
    repo.commit({"a.py": AI_PYTHON})
    commands = [["scan", f"--format={name}"] for name in ("terminal", "markdown", "github")]
    for command in [*commands, ["history"], ["explain", "a.py:20"]]:
        text = " ".join(repo.codeaudit(*command).stdout.split())
        assert re.search(r"1 in [\d,]+ human changes scores this high", text), command
        assert not re.search(r"score [01]\.\d", text), command
    assert repo.scan(repo.commit({"b.py": HUMAN_PYTHON}))["rarity"] is None


def test_no_signal_quotes_the_misses_of_its_size(repo, tmp_path):
    sizes = ((10, 0.4), (40, 0.75), (1_000, 0.9))
    points = tuple(replace(own, recall_by_size=sizes) for own in RELEASED.thresholds)
    header, path = replace(RELEASED, thresholds=points), tmp_path / "model.npz"
    save_model(load_model(ModelFile.at(SMALL_MODEL)), header, path)
    repo.commit({"a.py": HUMAN_PYTHON})
    text = " ".join(repo.codeaudit("scan", "--model", path).stdout.split())
    assert "about 25% of AI-written changes of this size go unnoticed" in text
    assert misses(ErrorRates(0.01, 0.7, recall_by_size=sizes), 39).startswith("about 60% ")
    assert misses(ErrorRates(0.01, 0.7), 39) == "about 30% of AI-written changes go unnoticed"


def test_history_prints_the_added_lines_and_not_those_between(repo):
    lines = AI_PYTHON.splitlines(keepends=True)
    filler = "".join(f"value_{n} = {n}\n" for n in range(500))
    repo.commit({"a.py": filler})
    commit = repo.commit({"a.py": "".join(lines[:8]) + filler + "".join(lines[8:])})
    text = " ".join(repo.codeaudit("history", f"{commit}~1..{commit}").stdout.split())
    spans = re.findall(r"(\d+)-(\d+)", text.partition("a.py lines")[2].partition("Month")[0])
    assert spans
    assert sum(int(last) - int(first) + 1 for first, last in spans) <= len(lines)
