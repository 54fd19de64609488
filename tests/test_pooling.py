"""The parts of a change, and the families of features that describe comments."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeaudit.core.changes import Change, FileChange
from codeaudit.detection.detector import Detector
from codeaudit.detection.features.extract import extract_features, extract_groups
from codeaudit.detection.features.hashing import FAMILY_SHIFT, Family
from codeaudit.detection.flags import flag_changes
from codeaudit.detection.header import ModelFile
from codeaudit.detection.pooling import Pooling, Scores
from tests.support import AI_PYTHON, stdlib

# The score of any set of groups is the mean of their logits.
MEAN = Pooling(
    np.eye(8)[0], np.zeros(6), np.array([1e3, 0]), run_groups=(2, 4), part_allowance=(2, 1)
)


def judge(*changes, pooling=MEAN):
    """Each change is a list of files, and each file a list of logits of groups of 30 lines."""
    scores = Scores.of([[[((), 30, [x]) for x in file] for file in files] for files in changes])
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
