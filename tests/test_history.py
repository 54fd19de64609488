import json

import pytest

from tests.support import AI_PYTHON, HUMAN_PYTHON, STDLIB, assert_one_line_error, stdlib


def test_each_commit_is_judged_as_scan_would(repo):
    human, ai = repo.commit({"a.py": HUMAN_PYTHON}), repo.commit({"b.py": AI_PYTHON}, "Add b")
    changes = repo.changes("history", "--no-cache")
    assert [change["verdict"] for change in changes] == ["likely-ai", "no-signal", "too-small"]
    assert changes[:2] == [repo.scan(ai, "--no-cache"), repo.scan(human, "--no-cache")]
    assert [change["commit"] for change in repo.changes("history", f"{human}..")] == [ai]
    text = repo.codeaudit("history").stdout
    assert "1 of 3 commits" in text
    assert f"{ai[:12]} Add b" in text


def test_stdin_judges_exactly_the_commits_given(repo):
    first, _, third = (
        repo.commit({f"{name}.py": stdlib(name)}) for name in ("glob", "stat", "bisect")
    )
    changes = repo.changes("history", "--stdin", stdin=f"\ufeff{first}\r\n\r\n{third[:10]}\r\n")
    assert [change["commit"] for change in changes] == [first, third]
    assert repo.changes("history", "--stdin", stdin="") == []
    assert_one_line_error(repo.codeaudit("history", "--stdin", stdin="f" * 40), "names no commit")


def test_a_shallow_boundary_is_an_error_and_the_rest_is_judged(repo, tmp_path):
    repo.commit({"a.py": HUMAN_PYTHON})
    repo.commit({"b.py": AI_PYTHON})
    shallow = repo.clone(tmp_path / "shallow", "--depth=2")
    result = shallow.codeaudit("history", "--format", "json")
    assert_one_line_error(result, "git fetch")
    newest, boundary = json.loads(result.stdout)["changes"]
    assert (newest["verdict"], boundary["verdict"], boundary["groups"]) == ("likely-ai", None, [])
    assert "shallow" in boundary["error"]
    shallow.git("fetch", "-q", "--unshallow")
    assert shallow.changes("history")[1]["verdict"] == "no-signal"


def test_a_stored_result_serves_only_while_all_that_decides_it_stays(repo):
    first = repo.commit({"a.py": HUMAN_PYTHON})
    ai = repo.commit({"b.py": AI_PYTHON})
    seen = []

    def judge(*options):
        fresh = repo.changes("history", "--no-cache", *options)
        assert [repo.changes("history", *options) for _ in range(2)] == [fresh, fresh]
        seen.append(json.dumps(next(own for own in fresh if own["commit"] == ai)))

    judge(f"{first}..")
    judge("--no-source")
    judge("--overrule=reviewed")
    repo.write({".codeaudit.toml": 'exclude = ["b.py"]\n'})
    judge()
    (repo.path / ".codeaudit.toml").unlink()
    repo.commit({"c.txt": "x"}, f"Declare\n\nAssisted-by: Claude\nDeclares-commit: {ai}")
    judge(f"{first}..")
    assert len(set(seen)) == len(seen)


@pytest.mark.bundled_model
def test_the_standard_library_rarely_alarms_with_any_number_of_jobs(repo):
    stream = ""
    modules = sorted(STDLIB.glob("*.py"))
    for number, module in enumerate(modules):
        code = module.read_text(encoding="utf-8")
        stream += "commit refs/heads/main\ncommitter A <a@example.com> 1 +0000\ndata 0\n"
        stream += "from refs/heads/main^0\n" if number == 0 else ""
        stream += f"M 100644 inline {module.name}\ndata {len(code.encode())}\n{code}\n"
    repo.git("fast-import", "--quiet", stdin=stream)
    changes = repo.changes("history", "--jobs", "2", "--no-cache")
    judged = [change for change in changes if change["score"] is not None]
    assert len(judged) > 0.9 * len(modules) > 100
    assert sum(change["flagged"] for change in judged) <= 0.02 * len(judged)
    assert changes == repo.changes("history", "--jobs", "1", "--no-cache")
