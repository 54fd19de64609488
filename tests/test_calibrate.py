import json
import re

import pytest
from msgspec.structs import replace

from codeaudit.detection.header import ModelFile
from codeaudit.detection.model import load_model, save_model
from tests.support import AI_PYTHON, HUMAN_PYTHON, SMALL_MODEL, STDLIB, assert_one_line_error

FILE = ".codeaudit-calibration.json"
IN_2024 = 1_720_000_000


def add_history(repo, texts, time=1_590_000_000):
    stream = ""
    for number, text in enumerate(texts):
        stream += (
            f"commit refs/heads/main\ncommitter A <a@example.com> {time + number} +0000\ndata 0\n"
        )
        stream += "from refs/heads/main^0\n" if number == 0 else ""
        stream += f"M 100644 inline m{time + number}.py\ndata {len(text.encode())}\n{text}\n"
    repo.git("fast-import", "--quiet", stdin=stream)
    repo.git("reset", "-q", "--hard")


def human_texts():
    modules = (path.read_text("utf-8").splitlines(True) for path in sorted(STDLIB.glob("*.py")))
    return ["".join(lines[:120]) for lines in modules if len(lines) > 120]


def house_style(count):
    return [f"{AI_PYTHON}\nnumber = {n}\n" for n in range(count)]


def bar(calibration):
    return calibration["thresholds"]["0.01"] + calibration["offset"]


def calibrate(repo, *options):
    """Return the file, and the percentages of false alarms before and after."""
    result = repo.codeaudit("calibrate", *options)
    assert result.returncode == 0, result.stderr
    rates = [float(rate) for rate in re.findall(r"(?:before|after) +([\d.]+)%", result.stdout)]
    return json.loads((repo.path / FILE).read_text()), *rates[:2]


def test_a_house_style_that_looks_like_ai_stops_alarming(repo):
    add_history(repo, house_style(110))
    uncalibrated = repo.scan("HEAD")
    calibration, before, after = calibrate(repo)
    assert (before, after, calibration["format"]) == (100, 0, 1)
    calibrated = repo.scan("HEAD")
    assert (uncalibrated["flagged"], calibrated["flagged"]) == (True, False)
    assert calibrated["score"] < uncalibrated["score"]


@pytest.mark.bundled_model
def test_an_ordinary_history_keeps_its_margin_and_still_finds_ai_code(repo):
    add_history(repo, human_texts())
    add_history(repo, [AI_PYTHON], time=1_750_000_000)
    calibration, before, after = calibrate(repo)
    # One stray commit never sets the bar, and one of these 149 is within the promise.
    assert after <= before < 1
    assert calibration["thresholds"]["0.001"] > calibration["thresholds"]["0.01"] > 2
    assert repo.scan("HEAD")["verdict"] == "likely-ai"


def test_recent_history_counts_and_reports_quote_the_measured_rate(repo):
    add_history(repo, [f"{HUMAN_PYTHON}number = {n}\n" for n in range(200)])
    add_history(repo, house_style(12), time=IN_2024)
    assert repo.scan("HEAD")["flagged"]
    calibration, before, after = calibrate(repo)
    assert (before, after) == (5.7, 0)
    assert not repo.scan("HEAD")["flagged"]
    assert "at least" in repo.codeaudit("scan", "HEAD").stdout

    measured = calibration | {"false_alarms": dict.fromkeys(calibration["thresholds"], 0.014)}
    repo.write({FILE: json.dumps(measured)})
    text = " ".join(repo.codeaudit("history", "HEAD~1..HEAD").stdout.split())
    assert "as calibrated, 1.4% of 212 earlier commits here get such a finding" in text
    report = json.loads(repo.codeaudit("scan", "HEAD", "--format=json").stdout)
    assert report["error_rates"]["false_alarms"] == 0.014


def test_commits_that_an_ai_may_have_written_raise_no_bar(repo):
    add_history(repo, [f"{HUMAN_PYTHON}number = {n}\n" for n in range(110)], time=IN_2024)
    add_history(repo, [AI_PYTHON], time=IN_2024 + 1_000)
    add_history(repo, house_style(5), time=1_750_000_000)
    output = repo.codeaudit("calibrate").stdout
    assert re.search(r"5 later commits.*\n +before +100.0% \(5\)\n +after +100.0%", output)
    assert "name a later --before" in output
    assert repo.scan("HEAD")["flagged"]


def test_no_bar_goes_down_unless_that_is_asked_for(repo, tmp_path, monkeypatch):
    model = ModelFile.at(SMALL_MODEL)
    points = tuple(replace(own, calibrated=own.change - 1) for own in model.header.thresholds)
    header = replace(model.header, thresholds=points, typical_logit=10)
    header = save_model(load_model(model), header, tmp_path / "model.npz")
    monkeypatch.setenv("CODEAUDIT_MODEL", str(tmp_path / "model.npz"))
    standard = header.thresholds_at(0.01).change
    add_history(repo, [f"{HUMAN_PYTHON}number = {n}\n" for n in range(110)], time=IN_2024)
    assert standard <= bar(calibrate(repo)[0]) < standard + 0.002
    repo.write({FILE: lenient(repo)})
    assert bar(calibrate(repo)[0]) == 500
    assert bar(calibrate(repo, "--allow-lower")[0]) < standard - 1


def test_too_little_history_writes_nothing(repo):
    add_history(repo, human_texts()[:20])
    add_history(repo, human_texts(), time=1_750_000_000)
    assert_one_line_error(repo.codeaudit("calibrate"), "too little history", "100 are needed")
    assert not (repo.path / FILE).exists()


def lenient(repo, **fields):
    model = json.loads(repo.codeaudit("scan", "--format=json").stdout)["tool"]["model"]
    thresholds = dict.fromkeys(["0.001", "0.01", "0.05"], 500)
    stored = {"format": 1, "model": model, "before": "2022-06-01", "commits": 100, "offset": 0}
    return "\ufeff" + json.dumps(stored | {"thresholds": thresholds} | fields, indent=1).replace(
        "\n", "\r\n"
    )


def test_a_change_cannot_bring_its_own_calibration_to_a_gate(repo):
    repo.commit({FILE: lenient(repo), "a.py": AI_PYTHON})
    result = repo.codeaudit("scan", "HEAD", "--fail-on=undeclared")
    assert result.returncode == 1
    assert f"edits {FILE}" in result.stdout
    repo.commit({"b.py": AI_PYTHON})
    assert repo.codeaudit("scan", "HEAD", "--fail-on=undeclared").returncode == 0


def test_another_model_s_calibration_is_refitted_from_its_date(repo):
    add_history(repo, house_style(110))
    # On the other model's scale, this bar is too low to protect anything.
    stored = lenient(repo, model="other", thresholds=dict.fromkeys(["0.001", "0.01", "0.05"], 0))
    repo.commit({FILE: stored})
    # Unlike `scan`, `history` does not excuse a copy of code that the repository already holds.
    gate = ("history", "HEAD~1..HEAD", "--fail-on=undeclared")
    repo.commit({"a.py": AI_PYTHON})
    result = repo.codeaudit(*gate)
    assert result.returncode == 0
    assert "`codeaudit calibrate` again" in " ".join(result.stdout.split())
    # No commit is old enough for this date, so only the low bar is left.
    repo.commit({FILE: stored.replace("2022-06-01", "2001-01-01")})
    repo.commit({"b.py": AI_PYTHON})
    assert repo.codeaudit(*gate).returncode == 1


def test_without_history_another_model_s_raised_bar_is_carried_over(repo):
    repo.commit({FILE: lenient(repo, model="other")})
    assert repo.gate(repo.commit({"a.py": AI_PYTHON}), "--fail-on=undeclared")[0] == 0


def test_another_model_s_lowered_bar_is_not_carried_over(repo):
    lowered = dict.fromkeys(["0.001", "0.01", "0.05"], -500)
    repo.commit({FILE: lenient(repo, model="other", thresholds=lowered)})
    assert repo.gate(repo.commit({"a.py": HUMAN_PYTHON}), "--fail-on=undeclared")[0] == 0


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"format": 2}, "upgrade"),
        ({"offset": "nan"}, "no number"),
        ({"thresholds": {}}, "lacks"),
        ({"false_alarms": dict.fromkeys(["0.001", "0.01", "0.05"], 7)}, "no share"),
    ],
)
def test_a_broken_calibration_names_the_cause(repo, fields, cause):
    repo.commit({FILE: lenient(repo, **fields)})
    assert_one_line_error(repo.codeaudit("scan"), FILE, cause)
