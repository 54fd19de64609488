"""The model file, and the trees in it."""

import json
import re
import zipfile

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from codeaudit.core.changes import Change, FileChange
from codeaudit.core.errors import CodeauditError
from codeaudit.detection.detector import Detector
from codeaudit.detection.header import ModelFile, bundled_model
from codeaudit.detection.model import group_logits, load_model, save_model
from codeaudit.languages.registry import FAMILIES
from codeaudit.training.boosting import export_trees, fit_booster
from tests.support import AI_PYTHON, assert_one_line_error, stdlib


def test_numpy_trees_equal_catboosts():
    draw = np.random.default_rng(0)
    columns = draw.normal(size=(3_000, 30)).astype(np.float32)
    is_ai = columns[:, 0] + columns[:, 11] * columns[:, 12] + draw.normal(size=3_000) > 0
    booster = fit_booster(columns[:1_500], is_ai[:1_500], np.ones(1_500), seed=0, jobs=1)
    trees = export_trees(booster)
    # A value that lies exactly on a border must go the same way in both.
    columns[np.arange(100), trees.columns[0, :100]] = trees.borders[0, :100]
    expected = booster.predict(columns, prediction_type="RawFormulaVal")
    assert np.ptp(expected) > 1
    np.testing.assert_allclose(trees.predict(columns), expected, rtol=0, atol=1e-9)
    np.testing.assert_allclose(
        group_logits(trees, columns, 9)[:, 0], expected + columns[:, 0], atol=1e-9
    )


@pytest.mark.bundled_model
def test_the_bundled_model_is_small_measured_and_described_by_its_card():
    header = ModelFile.at(bundled_model()).header
    assert bundled_model().stat().st_size < 12_000_000
    assert set(header.families) == set(FAMILIES)
    assert all(point.false_alarms <= point.tolerated for point in header.thresholds)
    card = bundled_model().with_suffix(".md").read_text("utf-8")
    assert card.startswith(f"# Model {header.id}\n")
    assert f"Model {header.id} on " in card


@pytest.mark.bundled_model
def test_a_model_survives_saving(tmp_path):
    file = ModelFile.at(bundled_model())
    saved = save_model(load_model(file), file.header, tmp_path / "a.npz")
    copy = ModelFile.at(tmp_path / "a.npz")
    assert copy.header == saved == save_model(load_model(copy), saved, tmp_path / "b.npz")
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()
    assert assess(copy) == assess(file)


@pytest.mark.bundled_model
def test_the_bundled_model_is_the_same_mapped_as_read(tmp_path):
    mapped, read = ModelFile.at(), ModelFile.at(bundled_model())
    for name, file in (("mapped", mapped), ("read", read)):
        save_model(load_model(file), file.header, tmp_path / name)
    assert mapped.digest != read.digest
    assert (tmp_path / "mapped").read_bytes() == (tmp_path / "read").read_bytes()


def test_a_saved_model_is_plain_npz_with_its_arrays_aligned(tmp_path):
    file = ModelFile.at()
    save_model(model := load_model(file), file.header, path := tmp_path / "a.npz")
    assert np.array_equal(np.load(path)["lexicon/keys"], model.lexicon.keys)
    starts = [found.start() for found in re.finditer(b"\x93NUMPY", path.read_bytes())]
    assert len(starts) > 10 and not any(start % 16 for start in starts)


def assess(file):
    files = [FileChange.whole("a.py", "python", text) for text in (AI_PYTHON, stdlib("shlex"))]
    return Detector.of(file).assess([Change(files[:1]), Change(files)], with_evidence=False)


@pytest.mark.parametrize(
    ("part", "field"),
    [("lexicon", "bin_width"), ("lexicon", "length_floor"), ("pooling", "typical_lines")],
)
def test_the_constants_that_decide_a_score_come_from_the_file(tmp_path, part, field):
    file = ModelFile.at(bundled_model())
    its = getattr(model := load_model(file), part)
    altered = replace(model, **{part: replace(its, **{field: getattr(its, field) * 3})})
    save_model(altered, file.header, tmp_path / "altered.npz")
    assert assess(ModelFile.at(tmp_path / "altered.npz")) != assess(file)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"", "damaged"), (slice(100_000), "damaged")],
    ids=["missing", "empty", "truncated"],
)
def test_a_bad_model_exits_2(repo, tmp_path, content, cause):
    repo.commit({"a.py": AI_PYTHON})
    if content is not None:
        data = bundled_model().read_bytes()[content] if isinstance(content, slice) else content
        (tmp_path / "model.npz").write_bytes(data)
    assert_one_line_error(repo.codeaudit("scan", "--model", tmp_path / "model.npz"), cause)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "new.npz", "w") as archive:
        archive.writestr("header.json", json.dumps({"format": 99}))
    with pytest.raises(CodeauditError, match="upgrade"):
        ModelFile.at(tmp_path / "new.npz")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(-6_000, 6_000) | st.integers(0, 3_000_000), st.integers(1, 255))
@pytest.mark.bundled_model
def test_a_damaged_byte_is_refused_or_harmless(tmp_path, position, mask):
    data = bytearray(bundled_model().read_bytes())
    data[position] ^= mask
    (path := tmp_path / "damaged.npz").write_bytes(data)
    try:
        model = load_model(file := ModelFile.at(path))
    except CodeauditError:
        return
    whole = ModelFile.at(bundled_model())
    assert save_model(model, file.header, path) == save_model(load_model(whole), whole.header, path)
