"""What users stored or built on must keep working. See released/README.md."""

import json
import os
import re
import shutil

import pytest

from codeaudit.audit.estimate import estimate_share, line_rates
from codeaudit.core.changes import FileChange
from codeaudit.core.shares import Lines
from codeaudit.detection.features.extract import extract_features, extract_groups
from codeaudit.detection.header import ModelFile
from tests.released import cases
from tests.released.repositories import SAMPLES, TERSE, build, commit, project
from tests.support import PROJECT, RELEASED

SNAPSHOTS = PROJECT / "tests" / "snapshots"
SOURCES = {
    "go": ("go", SAMPLES["go"]),
    "java": ("java", SAMPLES["java"]),
    "javascript": ("javascript", SAMPLES["js"]),
    "python": ("python", SAMPLES["py"]),
    "rust": ("rust", SAMPLES["rs"]),
    "typescript": ("typescript", SAMPLES["ts"]),
    "terse": ("python", TERSE),
}


def stored(name):
    return json.loads((RELEASED / "results" / f"{name}.json").read_text("utf-8"))


def differences(released, today, place=""):
    """Yield each place where a released value has changed. New keys are no difference."""
    if isinstance(released, dict) and isinstance(today, dict):
        for key, value in released.items():
            yield from differences(value, today.get(key, "<missing>"), f"{place}/{key}")
    elif isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        for index, pair in enumerate(zip(released, today, strict=True)):
            yield from differences(*pair, f"{place}/{index}")
    elif not is_same(released, today, place):
        yield f"{place}: was {released!r}, is {today!r}"


def is_same(released, today, place):
    if not (isinstance(released, float) and isinstance(today, float)):
        return released == today and isinstance(released, bool) == isinstance(today, bool)
    if place.endswith("/score"):
        # Scores lie very near 0 or 1, so the tolerance is 0.001 in log-odds.
        return abs(released - today) <= 1e-3 * min(released, 1 - released) + 3e-16 * released
    return today == pytest.approx(released)


def without_declared_files(value):
    """The review queue has gained files that hold declared code and no finding."""
    if isinstance(value, list):
        return list(map(without_declared_files, value))
    if not isinstance(value, dict):
        return value
    value = {key: without_declared_files(item) for key, item in value.items()}
    if "review_queue" in value:
        value["review_queue"] = [row for row in value["review_queue"] if row["lines"]]
    return value


def assert_as_released(name, today):
    changed = list(differences(stored(name), without_declared_files(today)))
    if name in ("audit", "baseline"):
        # An audit with history has other error rates now. The released ones have their own test.
        changed = [own for own in changed if not re.match(r"\S*/(error_rates|estimate)/", own)]
    assert not changed, "\n".join(changed)


def test_a_tree_without_history_is_judged_as_every_tree_was(tmp_path):
    released, repo = stored("audit")["report"], project(tmp_path)
    shutil.rmtree(repo.path / ".git")
    today = cases.json_report(repo, "audit")["report"]
    groups = [group | {"status": ""} for group in today["changes"][0]["groups"]]
    expected = [group | {"status": ""} for group in released["changes"][0]["groups"]]
    assert not list(
        differences([released["error_rates"], expected], [today["error_rates"], groups])
    )
    lines = Lines(*(released["summary"]["lines"][kind] for kind in Lines._fields))
    rates = line_rates(ModelFile.at().header.thresholds_at(0.01), 0, lines.scored)
    estimate = estimate_share(lines, 0, rates)._asdict()
    assert not list(differences(released["summary"]["estimate"], estimate))


def test_the_comparison_allows_new_keys_and_nothing_else():
    released = {"score": 1 - 1e-9, "flagged": True, "ranges": [[1, 2]], "error": None}
    assert not list(differences(released, released | {"new": 1}))
    for edit in ({"score": 1 - 1.01e-9}, {"flagged": 1}, {"ranges": [[1, 2], [3, 4]]}):
        assert len(list(differences(released, released | edit))) == 1
    assert len(list(differences(released, {}))) == len(released)


@pytest.mark.parametrize("name", SOURCES)
def test_released_features_keep_their_hashes(name):
    features = extract_features(extract_groups([FileChange.whole("a", *SOURCES[name])]).batch)
    assert not list(differences(stored("features")[name], cases.feature_digests(features)))


def test_a_stored_model_scores_as_it_did(tmp_path):
    assert_as_released("scores", cases.scores(tmp_path))


def test_a_stored_baseline_accepts_what_it_did(tmp_path):
    results = cases.baseline_results(tmp_path)
    assert (results["accepted"]["exit"], results["grown"]["exit"]) == (0, 1)
    assert_as_released("baseline", results)


def test_a_stored_calibration_protects_as_it_did(tmp_path):
    results = cases.calibration_results(tmp_path)
    flagged = [results[name]["report"]["changes"][0]["flagged"] for name in ("without", "1%")]
    assert flagged == [True, False]
    assert_as_released("calibration", results)


@pytest.mark.bundled_model
def test_every_key_of_a_stored_config_has_its_effect(tmp_path):
    """Nothing stands in for the bundled model here, so only the key `model` can replace it."""
    assert_as_released("config", cases.config_results(tmp_path))


@pytest.mark.parametrize("name", cases.COMMANDS)
def test_every_released_json_key_keeps_its_value(name, tmp_path):
    assert_as_released(name, cases.command_results(name, tmp_path))


@pytest.mark.parametrize("name", cases.COMMANDS)
def test_reports_match_their_snapshots(name, tmp_path):
    """After a deliberate change, run with UPDATE_SNAPSHOTS=1 and read the diff."""
    for file_name, text in cases.snapshots(name, tmp_path).items():
        if os.environ.get("UPDATE_SNAPSHOTS"):
            (SNAPSHOTS / file_name).write_text(text, "utf-8")
        assert text == (SNAPSHOTS / file_name).read_text("utf-8"), file_name


@pytest.mark.bundled_model
def test_the_bundled_model_finds_the_sample_of_each_language(tmp_path):
    files = [{f"a.{suffix}": text} for suffix, text in SAMPLES.items()]
    repo = build(tmp_path / "project", list(map(commit, files)))
    assert [change["verdict"] for change in repo.changes("history")] == ["likely-ai"] * len(files)
    (tree,) = repo.changes("audit")
    assert len({group["path"] for group in tree["groups"] if group["flagged"]}) == len(files)
