"""Only what an edit wrote is new code: sweeps add none, and deleted junk hides none."""

import codecs
import itertools
import random
import re
import time
from pathlib import Path

import pytest

from codeaudit.core.changes import FileChange
from codeaudit.diffs.novelty import new_lines
from codeaudit.training.rewrites import rename_identifiers
from codeaudit.training.sweeps import sweep_scenarios
from codeaudit.training.table import Row
from tests.support import AI_PYTHON, BIN, HUMAN_PYTHON, scored_lines, stdlib

SAMPLES = sorted((Path(__file__).parent / "samples").glob("*ssistant.*.txt"))


def written(*pairs):
    """The new lines of a change to these files, without the blank ones."""
    (numbers,) = new_lines([pairs])
    lines = (
        new.split("\n")[n - 1] for (_, new), ns in zip(pairs, numbers, strict=True) for n in ns
    )
    return [line.strip() for line in lines if line.strip()]


def edit(old, new):
    return written((f"first\n{old}\nlast\n", f"first\n{new}\nlast\n"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def f(a, b=None):", "def f(a: Mapping[str, Any], b: Path | None = None) -> list[Row]:"),
        ("def f(a, b):", "def f(\n    a: Mapping[str, Any],\n    b: 'Tree',\n) -> None:"),
        ("rows: Optional[List[int]]", "rows: list[int] | None"),
        ("function f(a, b) {", "function f(a: Map<string, Row>, b: Row[]): Promise<void> {"),
        ("String f(Row row) {", "@Nullable String f(@NonNull final Row row) {"),
        ("void run() {", "@Override\nvoid run() {"),
        ("import os", "import os  # noqa: F401, PLC0415, E402"),
        ("x = y  # noqa: E501", "x = y  # type: ignore[assignment, misc]  # pylint: disable=a-b"),
        ("f()", "f() //nolint:errcheck,gosec"),
        ("f()", "// eslint-disable-next-line @typescript-eslint/no-unsafe-call\nf()"),
        ("fn f() {}", "#[allow(clippy::too_many_lines)]\n#[must_use]\nfn f() {}"),
        ('say("%s has %d" % (owner.name, count))', 'say(f"{owner.name} has {count}")'),
        ("super(Tree, self).__init__(root)", "super().__init__(root)"),
        ("var total = 0;", "const total = 0;"),
        ("func f(v interface{}) error {", "func f(v any) error {"),
        ("n = len(xs)\nreturn n * xs", "count = len(items)\nreturn count * items"),
        ("\ndef f(a):", "from typing import Any\n\ndef f(a: Any):"),
    ],
)
def test_a_touched_up_line_is_not_new(old, new):
    assert edit(old, new) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("total = add(left, right)", "response = fetch(address, timeout)"),
        ("# fix later, maybe", "# Validate the input"),
        ("x = f()", "x = f()  # noqa: E501 - Ensure the value is computed before it is used"),
        ("x = f()", "x = f() if cache is None else cache.lookup(key, default)"),
        ("old = 1", "# " + "=" * 40),
        ("name: str", "retries: int"),
    ],
)
def test_a_rewritten_line_is_new(old, new):
    assert edit(old, new) == [new]


def test_new_code_in_a_sweep_is_new():
    old = "def load(path):\n    return parse(path)\n"
    added = ["if not path.exists():", "raise MissingError(path)"]
    new = "\n".join(["def load(path: Path) -> Tree:", *added, "    return parse(path)\n"])
    assert written((old, new)) == added


def test_an_insertion_made_in_every_file_counts_twice():
    pairs = [(f"x = {n}\n", f"from __future__ import annotations\nx = {n}\n") for n in range(30)]
    assert len(written(*pairs)) == 2


def each_line(alter):
    def junk(text):
        return "".join(f"{' '.join(alter(line.split()))}\n" for line in text.splitlines())

    return junk


def each_word(alter):
    def junk(text):
        places = itertools.count()
        return re.sub(r"\w+", lambda word: alter(word[0], next(places)), text)

    return junk


JUNK = {
    "unrelated": lambda text: HUMAN_PYTHON,
    "cipher": lambda text: codecs.encode(text, "rot13"),
    "vocabulary": lambda text: (
        f"# {' '.join(sorted(set(re.findall(r'[A-Za-z_]+', text))))}\n" * 200
    ),
    "reversed": each_line(reversed),
    "shuffled": each_line(lambda words: random.Random(0).sample(words, len(words))),
    "halved": each_line(lambda words: words[: len(words) // 2]),
    "one name": each_word(lambda word, place: "x"),
    "numbered names": each_word(lambda word, place: f"v{place}"),
    "every other word": each_word(lambda word, place: word if place % 2 else "x"),
    "every third word": each_word(lambda word, place: word if place % 3 else f"v{place}"),
}


@pytest.mark.parametrize("kind", JUNK)
def test_deleting_junk_hides_no_code(kind):
    """Lines that the junk holds unchanged were scored when it was added, so they do not count."""
    fresh, found = [], []
    for sample in SAMPLES:
        code = sample.read_text()
        junk = JUNK[kind](code)
        held = {line.strip() for line in junk.splitlines()}
        fresh += [line for line in written(("", code)) if line not in held]
        found += [line for line in written((junk, code)) if line not in held]
    assert len(found) >= 0.9 * len(fresh) > 100


def test_a_rename_excuses_no_comment_that_came_with_it():
    code = re.sub(r'(?s)""".*?"""|#[^\n]*', "", AI_PYTHON)
    (junk,) = rename_identifiers([FileChange.whole("a.py", "python", code)], random.Random(0))
    assert written((junk.text, code)) == []
    comments = [line.strip() for line in AI_PYTHON.splitlines() if line.strip().startswith("#")]
    assert comments
    assert set(comments) <= set(written((junk.text, AI_PYTHON)))


def test_tools_run_over_human_code_add_next_to_nothing(monkeypatch):
    monkeypatch.setenv("PATH", str(BIN), prepend=":")
    files = [FileChange.whole(f"{name}.py", "python", stdlib(name)) for name in ("shlex", "netrc")]
    scenarios = sweep_scenarios([(Row("a/b", "0", "python", "human"), files)], random.Random(0))
    assert {"sweep: ruff --add-noqa", "sweep: identifiers renamed"} <= scenarios.keys()
    for name, commits in scenarios.items():
        ranges = [span for _, files in commits for file in files for span in file.added]
        assert commits
        assert sum(last - first + 1 for first, last in ranges) <= 20, name


def test_a_scan_scores_only_the_code_beside_a_sweep(repo):
    repo.commit({"a.py": HUMAN_PYTHON})
    swept = re.sub(r"(?m)^( *def .*\)):$", r"\1 -> Result:  # noqa: ANN001", HUMAN_PYTHON)
    assert swept != HUMAN_PYTHON
    change = repo.scan(repo.commit({"a.py": swept + AI_PYTHON}))
    assert min(scored_lines(change)) > swept.count("\n")


@pytest.mark.parametrize(
    "unit",
    [
        "a: b[",
        "# noqa: a, ",
        "@A",
        "{a.",
        "a | ",
        ": a.b",
        "a b\n",
        "import a\n",
        "x;\n\n",
        ": " + "b[]|" * 9 + "!",
    ],
)
def test_hostile_text_takes_linear_time(unit):
    def seconds(count):
        old, new = (f"{unit * count}{end}\n".replace("b", end) for end in "cd")
        started = time.process_time()
        new_lines([[(old, new)]])
        return time.process_time() - started

    assert seconds(16_000) < 24 * seconds(2_000) + 0.1
