"""Code groups and their features."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from codeaudit.core.changes import FileChange, to_lines, to_ranges
from codeaudit.detection.features.extract import extract_features, extract_groups
from codeaudit.detection.features.hashing import FAMILY_SHIFT, Family
from codeaudit.detection.header import ModelFile
from codeaudit.detection.model import load_model
from codeaudit.detection.scorer import Scorer
from codeaudit.languages.registry import LANGUAGES
from codeaudit.plumbing.text import split_lines
from tests.support import AI_JAVA, AI_PYTHON, HUMAN_PYTHON, stdlib

FRAGMENTS = st.sampled_from(
    [
        *"{}()[]\"'`#\\ \t\n\n\n\0é→😀",
        '"""',
        "/*",
        "*/",
        "//",
        "def f",
        "class A",
        "x = 1\n",
        "<<<<<<<",
        *(
            "#if A\n",
            "#else\n",
            "#endif\n",
            "<<A\n",
            "A\n",
            "${",
            "#{",
            "\\(",
            "@a",
            'R"(',
            "=begin",
        ),
    ]
)


def score(files):
    return Scorer(ModelFile.at()).score(files)


def groups_of(file):
    return extract_groups([file]).groups[0]


def check_partition(file):
    lines, groups = split_lines(file.text), groups_of(file)
    covered = [line for group in groups for line in to_lines(group.ranges)]
    filled = [line for line in to_lines(file.added) if lines[line - 1].strip(" \t\0")]
    assert [line for line in covered if lines[line - 1].strip(" \t\0")] == filled
    assert set(covered) <= set(to_lines(file.added))
    assert sum(group.lines for group in groups) == len(filled)
    assert all(min(10, len(filled)) <= group.lines <= 70 for group in groups)


@given(st.lists(st.tuples(st.integers(1, 600), st.integers(1, 200)), min_size=1, max_size=8))
def test_groups_partition_the_added_lines(hunks):
    added = to_ranges(sorted({line for at, size in hunks for line in range(at, at + size)}))
    check_partition(FileChange("a.py", "python", stdlib("ftplib"), added))


@given(st.sampled_from(list(LANGUAGES)), st.lists(FRAGMENTS, max_size=150))
def test_any_text_is_grouped_and_scored(language, fragments):
    fragments = ["<?php " * (language == "php"), *fragments]
    file = FileChange.whole("a", language, "".join(fragments) + "\n")
    check_partition(file)
    (scored,) = score([file])
    assert all(np.isfinite(logits).all() for _, _, logits in scored)


@pytest.mark.parametrize(
    ("language", "text", "openings"),
    [("python", AI_PYTHON, ('"""Util', "def ")), ("java", AI_JAVA, ("package", "/**", "private"))],
    ids=["python", "java"],
)
def test_groups_start_at_definitions(language, text, openings):
    groups = groups_of(FileChange.whole("a", language, text))
    assert len(groups) > 1 or language == "java"
    for group in groups:
        assert split_lines(text)[group.ranges[0][0] - 1].strip().startswith(openings)


def test_a_score_does_not_depend_on_the_rest_of_the_batch():
    texts = [("python", AI_PYTHON), ("java", AI_JAVA), ("python", HUMAN_PYTHON)]
    files = [FileChange.whole("a", *text) for text in texts]
    files.insert(1, FileChange("b", "python", stdlib("ftplib"), ((5, 9), (200, 260), (400, 401))))
    assert score(files) == [score([f])[0] for f in files]


def test_explanations_add_up_to_the_linear_score():
    file = FileChange.whole("a.py", "python", AI_PYTHON)
    lexicon, extraction = load_model(ModelFile.at()).lexicon, extract_groups([file])
    joint = lexicon.columns(lexicon.match(extract_features(extraction.batch)))[-1, 0]
    chosen = (file, [extraction.groups[0][-1].ranges])
    contributions = Scorer(ModelFile.at()).contributions([chosen])
    assert contributions.family_totals.sum() == pytest.approx(joint, abs=1e-4)
    assert sum(line.weight for line in contributions.lines(0)) == pytest.approx(joint, abs=1e-4)


@pytest.mark.parametrize("family", Family)
@pytest.mark.parametrize("is_kept", [True, False], ids=["only", "without"])
def test_only_the_families_that_a_model_uses_are_extracted(family, is_kept):
    model = load_model(ModelFile.at())
    batch = extract_groups([FileChange.whole("a.py", "python", AI_PYTHON)]).batch
    everything = extract_features(batch)
    keys = np.unique(everything.keys[(everything.keys >> FAMILY_SHIFT == family) == is_kept])
    weights = np.random.default_rng(0).integers(1, 256, len(keys), np.int16)
    arrays = dict.fromkeys(("joint", "bare", "alone"), weights)
    lexicon = replace(model.lexicon, keys=keys, odds=weights.astype(np.uint8), **arrays)
    model = replace(model, lexicon=lexicon)
    assert set(extract_features(batch, lexicon.used_families).keys) == set(keys)
    assert model.logits(batch) == model.score(everything).round(5).tolist()
