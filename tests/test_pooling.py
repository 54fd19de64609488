"""The parts of a change, and the families of features that describe comments."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from codeaudit.core.changes import Change, FileChange
from codeaudit.detection.detector import Detector
from codeaudit.detection.features.extract import extract_features, extract_groups
from codeaudit.detection.features.hashing import FAMILY_SHIFT, Family
from codeaudit.detection.flags import flag_changes
from codeaudit.detection.header import ModelFile
from codeaudit.detection.model import load_model, save_model
from codeaudit.detection.pooling import Pooling, Scores
from tests.support import AI_PYTHON, stdlib

# The score of any set of groups is the mean of their logits.
MEAN = Pooling(
    np.eye(8)[0], np.zeros(6), np.array([1e3, 0]), run_groups=(2, 4), part_allowance=(2, 1)
)


def judge(*changes, pooling=MEAN, commits=""):
    """Each change is a list of files, and each file a list of logits of groups of 30 lines."""
    scores = Scores.of(
        [[[((), 30, [x]) for x in file] for file in files] for files in changes], list(commits)
    )
    bars = replace(ModelFile.at().header.thresholds_at(0.01), change=3, group=0, tree=50)
    logits, flags = flag_changes(scores, pooling, bars)
    return logits.tolist(), np.flatnonzero(flags).tolist()


def test_a_file_or_a_run_of_groups_flags_its_change_and_nothing_beside_it():
    assert judge([[-5] * 4, [7], [-5] * 4]) == (pytest.approx([5]), [4])
    assert judge([[-5, -5, -5, 7, 7, -5, -5]]) == (pytest.approx([5]), [3, 4])
    assert judge([[-5] * 4, [7], [-5] * 4], pooling=replace(MEAN, run_groups=()))[1] == []


def test_a_part_must_score_higher_in_a_larger_change():
    assert judge([[-5] * 9, [6.5]]) == (pytest.approx([4.5]), [9])
    assert judge([[-5] * 39, [6.5]]) == (pytest.approx([2.5]), [])


def test_a_commit_is_a_part_wherever_its_groups_lie_and_must_score_higher_among_more():
    files, pooling = [[-5, 6], [-5, -5], [6, -5]], replace(MEAN, part_allowance=(9, 2))
    assert judge(files, pooling=pooling, commits="abaaba") == (pytest.approx([4]), [1, 4])
    assert judge(files, pooling=pooling, commits="abcdba") == (pytest.approx([2]), [])
    assert judge(files, pooling=pooling)[1] == []
    both = judge([[6]], files, pooling=pooling, commits="aabaaba")
    assert both == (pytest.approx([6, 4]), [0, 2, 5])


def test_a_range_is_flagged_for_a_commit_whose_lines_lie_among_peoples(repo, tmp_path):
    small = load_model(file := ModelFile.at())
    for name, allowance in (("without", 99), ("with", 1)):
        # No file, run or lone group can flag the change.
        pooling = replace(
            small.pooling, run_groups=(2,), part_allowance=(99, allowance), lone=MEAN.lone
        )
        save_model(replace(small, pooling=pooling), file.header, tmp_path / f"{name}.npz")
    start, pieces = repo.git("rev-parse", "HEAD"), AI_PYTHON.split("\n\n\n")
    by_ai = {"a.py": "\n\n\n".join(pieces[::2]) + "\n", "b.py": "\n\n\n".join(pieces[1::2]) + "\n"}
    repo.commit({"a.py": stdlib("shlex"), "b.py": stdlib("netrc")})
    repo.commit({path: f"{(repo.path / path).read_text()}\n\n{by_ai[path]}" for path in by_ai})
    writer = repo.git("rev-parse", "HEAD")

    def flagged(model):
        change = repo.scan(f"{start}..HEAD", "--model", tmp_path / f"{model}.npz")
        return [group for group in change["groups"] if group["status"] == "undeclared"]

    assert not flagged("without")
    assert {(it["path"], it["origin"]["commit"]) for it in flagged("with")} == {
        ("a.py", writer),
        ("b.py", writer),
    }


CHANGES = st.lists(st.lists(st.floats(-9, 9), min_size=1, max_size=7), min_size=1, max_size=4)


@given(CHANGES, CHANGES)
def test_no_part_reaches_into_the_next_change(first, second):
    assert judge(first, second)[0] == judge(first)[0] + judge(second)[0]


def comment_keys(*texts):
    """The features of the last group that the comment families give."""
    files = [FileChange.whole("a.py", "python", text) for text in texts]
    features = extract_features(extract_groups(files).batch)
    keys = features.keys[features.groups == features.groups.max()]
    return keys[keys >> FAMILY_SHIFT >= Family.COMMENT_LETTERS]


@given(st.lists(st.text("ab #=\n", max_size=30).map("{}\nx\n".format), min_size=2, max_size=2))
def test_comment_features_do_not_depend_on_the_file_before(texts):
    assert comment_keys(*texts).tolist() == comment_keys(texts[1]).tolist()


def test_stems_ignore_case_endings_and_line_breaks():
    texts = ("# Handles missing values\nx = 1\n", "# handled\n# missing value\nx = 1\n")
    first, second = (
        keys[keys >> FAMILY_SHIFT == Family.COMMENT_STEMS] for keys in map(comment_keys, texts)
    )
    assert len(first) == 9 and first.tolist() == second.tolist()
    assert not len(comment_keys("handles_missing = 'values'\n"))


@pytest.mark.bundled_model
def test_human_code_beside_ai_code_does_not_hide_it():
    texts = {"a.py": stdlib("shlex"), "b.py": AI_PYTHON, "c.py": stdlib("netrc")}
    files = [FileChange.whole(path, "python", text) for path, text in texts.items()]
    (result,) = Detector.of(ModelFile.at()).assess([Change(files)])
    assert {group.path for group in result.groups if group.flagged} == {"b.py"}
