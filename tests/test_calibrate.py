import json
import re

import pytest

from tests.support import AI_PYTHON, HUMAN_PYTHON, STDLIB, assert_one_line_error

FILE = ".codeaudit-calibration.json"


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


def calibrate(repo):
    result = repo.codeaudit("calibrate")
    assert result.returncode == 0, result.stderr
    rates = [float(rate) for rate in re.findall(r"(?:before|after) +([\d.]+)%", result.stdout)]
    return json.loads((repo.path / FILE).read_text()), *rates


def test_a_house_style_that_looks_like_ai_stops_alarming(repo):
    add_history(repo, [f"{AI_PYTHON}\nnumber = {n}\n" for n in range(110)])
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
    calibration, _, after = calibrate(repo)
    assert after == 0
    assert calibration["thresholds"]["0.001"] > calibration["thresholds"]["0.01"] > 2
    assert repo.scan("HEAD")["verdict"] == "likely-ai"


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
    add_history(repo, [f"{AI_PYTHON}\nnumber = {n}\n" for n in range(110)])
    # On the other model's scale, this bar is too low to protect anything.
    stored = lenient(repo, model="other", thresholds=dict.fromkeys(["0.001", "0.01", "0.05"], 0))
    repo.commit({FILE: stored})
    repo.commit({"a.py": f"{AI_PYTHON}\nnumber = 0\n"})
    result = repo.codeaudit("scan", "HEAD", "--fail-on=undeclared")
    assert (
        result.returncode,
        "`codeaudit calibrate` again" in " ".join(result.stdout.split()),
    ) == (0, True)
    # No commit is old enough for this date, so only the low bar is left.
    repo.commit({FILE: stored.replace("2022-06-01", "2001-01-01")})
    assert repo.gate(repo.commit({"b.py": AI_PYTHON}), "--fail-on=undeclared")[0] == 1


def test_without_history_another_model_s_raised_bar_is_carried_over(repo):
    repo.commit({FILE: lenient(repo, model="other")})
    assert repo.gate(repo.commit({"a.py": AI_PYTHON}), "--fail-on=undeclared")[0] == 0


def test_another_model_s_lowered_bar_is_not_carried_over(repo):
    lowered = dict.fromkeys(["0.001", "0.01", "0.05"], -500)
    repo.commit({FILE: lenient(repo, model="other", thresholds=lowered)})
    assert repo.gate(repo.commit({"a.py": HUMAN_PYTHON}), "--fail-on=undeclared")[0] == 0


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"format": 2}, "upgrade"), ({"offset": "nan"}, "no number"), ({"thresholds": {}}, "lacks")],
)
def test_a_broken_calibration_names_the_cause(repo, fields, cause):
    repo.commit({FILE: lenient(repo, **fields)})
    assert_one_line_error(repo.codeaudit("scan"), FILE, cause)
