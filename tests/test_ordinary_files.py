"""However a file was saved or named, and whatever state its code is in, it is scored alike."""

import json

import pytest

from tests.languages import SAMPLES, model_for
from tests.support import AI_JAVA, AI_PYTHON, DECLARING, HUMAN_PYTHON, scored_lines

UNTRAINED = ("c", "cpp", "cs", "kt", "swift", "php", "rb", "sh")
"""The small model never saw these languages, so it need not flag their samples."""


@pytest.mark.parametrize("suffix", SAMPLES)
def test_every_copy_scores_as_the_clean_file(repo, suffix, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEAUDIT_MODEL", str(model_for(tmp_path)))
    comment = "#" if suffix in ("py", "rb", "sh") else "//"
    text = SAMPLES[suffix].replace("—", "-") + f"{comment} déjà vu, café\n"
    crlf = text.replace("\n", "\r\n")
    copies = {
        "clean": text,
        "crlf": crlf,
        "mixed": text.replace("\n", "\r\n", 20),
        "cr": text.replace("\n", "\r"),
        "bom": text.encode("utf-8-sig"),
        "utf16": crlf.encode("utf-16"),
        "utf16be": f"\ufeff{text}".encode("utf-16-be"),
        "latin1": text.encode("latin-1"),
        "unended": text.rstrip(),
        "with space/é": text,
        "-dash": text,
    }
    files = {f"{name}.{suffix}": content for name, content in copies.items()}
    files[f"upper.{suffix.upper()}"] = text
    repo.commit(files)
    for command in ("scan", "audit"):
        (change,) = repo.changes(command, "--no-cache", env={"LC_ALL": "C", "PYTHONUTF8": "0"})
        by_path = {path: [] for path in files}
        for group in change["groups"]:
            by_path[group["path"]].append((group["ranges"], group["score"], group["reasons"]))
        assert by_path[f"clean.{suffix}"]
        assert change["verdict"] == "likely-ai" or suffix in UNTRAINED
        assert all(groups == by_path[f"clean.{suffix}"] for groups in by_path.values())


@pytest.mark.parametrize(
    "extra",
    [
        'print "old"\nexec "x" in d\ntry:\n    f(`x`, 0777L)\nexcept E, e:\n    raise E, "x"\n',
        'type A[T = int] = list[T]\nmatch x:\n    case [*_]: t"{x!r:{w}}"\nf"{"a"}"\n',
        "<<<<<<< HEAD\nx = 1\n=======\nx = 2\n>>>>>>> other\n",
        "def half(a,\n    if x ==\nclass\n",
    ],
    ids=["python2", "newest", "conflict", "half-written"],
)
def test_code_that_may_not_parse_is_still_scored(repo, extra):
    text = extra + AI_PYTHON
    change = repo.scan(repo.commit({"a.py": text}))
    assert scored_lines(change) >= {
        n for n, line in enumerate(text.splitlines(), 1) if line.strip()
    }
    assert change["verdict"] == "likely-ai"


def notebook(*cells, language="python"):
    output = {"output_type": "stream", "source": ["not code\n"], "text": ["x" * 300_000]}
    listed = [
        {"cell_type": kind, "outputs": [output], "source": code.splitlines(keepends=True)}
        for kind, code in cells
    ]
    return json.dumps(
        {"cells": listed, "metadata": {"kernelspec": {"language": language}}}, indent=1
    )


def test_a_notebook_s_code_cells_are_scored_on_their_own_lines(repo):
    old = [("markdown", AI_PYTHON), ("code", "%matplotlib inline\n" + HUMAN_PYTHON)]
    assert repo.scan(repo.commit({"a.ipynb": notebook(*old)}))["verdict"] == "no-signal"
    document = notebook(*old, ("code", AI_PYTHON))
    change = repo.scan(repo.commit({"a.ipynb": document}))
    lines = [
        json.loads(document.split("\n")[n - 1].rstrip(",")) for n in sorted(scored_lines(change))
    ]
    assert "".join(lines).split() == AI_PYTHON.split()
    assert change["score"] == pytest.approx(
        repo.scan(repo.commit({"b.py": AI_PYTHON}))["score"], abs=0.01
    )
    (audited,) = repo.changes("audit")
    assert {group["path"] for group in audited["groups"] if group["flagged"]} == {"a.ipynb", "b.py"}


def test_notebooks_of_other_shapes(repo):
    one_line = json.dumps({"cells": [{"cell_type": "code", "source": AI_PYTHON}]})
    files = {"r.ipynb": notebook(("code", AI_PYTHON), language="R"), "one.ipynb": one_line}
    change = repo.scan(repo.commit(files | {"bad.ipynb": one_line[:-9], "odd.ipynb": "[1]"}))
    assert {group["path"] for group in change["groups"] if group["flagged"]} == {"one.ipynb"}
    skipped = {file["path"]: file["reason"] for file in change["skipped"]}
    assert skipped == {"r.ipynb": "unsupported", "bad.ipynb": "malformed", "odd.ipynb": "malformed"}


def test_notebooks_that_are_empty_large_or_name_their_language_elsewhere(repo):
    cells = [{"cell_type": "code", "source": AI_PYTHON, "outputs": ["x" * 5_000_000]}]
    files = {
        "empty.ipynb": "",
        "lfs.ipynb": "version https://git-lfs.github.com/spec/v1\n",
        "plots.ipynb": json.dumps({"cells": cells, "metadata": {"kernelspec": {"language": ""}}}),
        "r.ipynb": json.dumps({"cells": cells, "metadata": {"language_info": {"name": "R"}}}),
    }
    change = repo.scan(repo.commit(files))
    assert {group["path"] for group in change["groups"]} == {"plots.ipynb"}
    assert change["skipped"] == [
        {"path": p, "reason": "unsupported"} for p in ("lfs.ipynb", "r.ipynb")
    ]


def test_a_cell_in_one_string_is_declared_and_baselined_like_any_code(repo, tmp_path):
    def in_strings(*codes):
        return json.dumps({"cells": [{"cell_type": "code", "source": code} for code in codes]})

    start = repo.commit({"A.java": AI_JAVA})
    repo.codeaudit("audit", "--save-baseline", tmp_path / "accepted.json")
    repo.commit({"declared.ipynb": in_strings(AI_PYTHON)}, DECLARING)
    repo.commit()
    gate = ("audit", "--baseline", tmp_path / "accepted.json", "--fail-on=undeclared")
    assert (repo.scan(f"{start}..")["verdict"], repo.codeaudit(*gate).returncode) == ("declared", 0)
    # With the declared notebook in its history, the next one would be a copy of declared code.
    repo.git("reset", "-q", "--hard", start)
    repo.commit({"new.ipynb": in_strings(HUMAN_PYTHON, AI_PYTHON)})
    assert repo.codeaudit(*gate).returncode == 1
